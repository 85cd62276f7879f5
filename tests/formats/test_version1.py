"""What users have stored keeps opening whole. Never update `version1/`: a new format gets a new folder."""

import json
import shutil
from pathlib import Path

import pytest

from grader.course.challenge import COURSE_VARIABLE, find_challenge

SAMPLES = Path(__file__).with_name("version1")
PROGRESS = Path(".npu-dojo/progress.json")


@pytest.fixture
def grade(command, monkeypatch, tmp_path):
    """Runs `grade` in a copy of the stored workspace, with the stored course."""
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path / "workspace")
    monkeypatch.setenv(COURSE_VARIABLE, str(tmp_path / "course"))
    return command


def shape(data):
    """Returns the path of every key in some JSON."""
    if isinstance(data, list):
        return set().union(*map(shape, data))
    if isinstance(data, dict):
        return {(key, *path) for key, value in data.items() for path in {(), *shape(value)}}
    return set()


def stored_results():
    files = sorted(SAMPLES.glob("results/*/results.json"))
    return [result for file in files for result in json.loads(file.read_bytes())["results"]]


def test_a_challenge_is_still_sound_in_both_its_languages(grade):
    (report,) = grade("check", "--seeds", 1, "--json").json
    assert report["sound"]
    challenge = find_challenge("100")
    assert (challenge.title, challenge.par) == ("Twice", 2680)
    assert all(words in challenge.skeleton("zh").text for words in ("TODO 1: 把 gm_x 搬入", "共 4 x 64 个"))


def test_a_workspace_keeps_its_progress_and_its_language(grade):
    listing = grade("list", "--json")
    expected = {
        "state": "passed",
        "attempts": 2,
        "best_cycles": 2680,
        "todos_right": 2,
        "solution_seen": True,
    }
    assert listing.json[-1].items() >= expected.items()
    assert not listing.err
    # It knows the current challenge, the language, and that the first hint has been seen.
    assert "2/2  `row.load()` 得到一个寄存器" in grade("hint", "--todo", 2).out
    before = json.loads((SAMPLES / "workspace" / PROGRESS).read_bytes())
    before["challenges"]["challenge100"]["hints"]["todo.2"] = 2
    assert json.loads(PROGRESS.read_bytes()) == before


def test_a_half_done_notebook_is_found_and_graded(grade):
    verdict = grade(100, "--json").json
    assert Path(verdict["submission"]) == Path("lab/challenge100_twice.ipynb")
    assert [(todo["state"], todo["line"]) for todo in verdict["todos"]] == [("right", 17), ("open", 26)]


def test_the_shards_of_a_batch_merge_with_their_reports(grade):
    merged = grade("batch", "--merge", "../results", "--out", "all", "--json")
    assert (merged.status, merged.json) == (1, stored_results())
    assert all(Path("all", result["report"]).is_file() for result in merged.json)
    assert "X was copied, but never doubled" in Path("all/results.csv").read_text(encoding="utf-8")


def test_a_verdict_has_every_key_that_it_had(grade):
    answer = find_challenge("100").solution().text.replace(" * 2.0", "")
    Path("twice.py").write_text(answer, encoding="utf-8")
    verdict = grade(100, "twice.py", "--json").json
    only_in_a_batch = {(key,) for key in ("id", "name", "mistake", "report", "sandboxed")}
    assert verdict["schema"] == 1
    assert shape(stored_results()) - shape(verdict) == only_in_a_batch
