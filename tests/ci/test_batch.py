import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from grader.cohort.discovery import discover
from grader.cohort.layouts import Course
from grader.cohort.tree import Tree
from grader.course.challenge import all_challenges, find_challenge
from grader.testing import NotJudgedError, assert_passes

ROOT = Path(__file__).parents[2]
FILE = "matmul_add_relu.py"
KERNEL = "def matmul_add_relu_kernel(): ..."
ORIGINAL = "A2026/Detective/Challenge09-MatmulAddRelu/PR_code"


def discovered(root, tmp_path):
    cohort = discover(Tree(root, tmp_path / ".scratch"), Course(all_challenges()), None, tmp_path / "out")
    return [entry for entry in cohort.entries if not entry.listed]


@pytest.mark.parametrize(
    ("files", "start", "expected"),
    [
        ([f"ada/{FILE}", "李雷/k.py", "bo.py", "README.md", ".git/x.py"], ".", ["ada", "bo", "李雷"]),
        (["submissions/challenge09/ada/k.py", "docs/index.md"], ".", ["ada"]),
        (["submissions/challenge09/ada/k.py", "submissions/challenge09/bo.py"], "submissions", ["ada", "bo"]),
        (["submissions/challenge09/ada/notes.md"], "submissions/challenge09", ["ada"]),
        ([f"{ORIGINAL}/ada/{FILE}", "A2026/Detective/Challenge13-Other/PR_code/bo/k.py"], ".", ["ada"]),
        ([f"{ORIGINAL}/ada/{FILE}"], ORIGINAL, ["ada"]),
        ([f"{ORIGINAL}/ada/{FILE}"], f"{ORIGINAL}/..", ["ada"]),
        ([f"ada/challenge09/{FILE}", f"bo/challenge09/{FILE}"], ".", ["ada", "bo"]),
        ([f"ada/{FILE}", "bo/photo.png"], ".", ["ada", "bo"]),
        ([f"ada/{FILE}", "eve/submissions/challenge09/eve/k.py"], ".", ["ada", "eve"]),
    ],
)
def test_layouts(files, start, expected, tmp_path, write):
    write(tmp_path, dict.fromkeys(files, KERNEL))
    entries = discovered(tmp_path / start, tmp_path)
    assert [entry.name for entry in entries] == expected
    assert {entry.challenge for entry in entries} == {str(find_challenge("9").folder)}


@pytest.fixture
def cohort(answers, write, tmp_path):
    faster = answers.right.replace("CHUNK_M = 64", "CHUNK_M = 32")
    texts = {
        "ada": answers.right,
        "李雷": faster,
        "bo": answers.wrong,
        "cy": answers.typo,
        "di": answers.typo,
    }
    return write(tmp_path / "class", {f"{name}/{answers.file}": text for name, text in texts.items()})


def test_a_cohort_gets_the_verdicts_of_one_at_a_time_and_all_its_files(command, cohort, browser):
    outcome = command("batch", "class", "--json", "--seed", 7)
    assert outcome.status == 1
    assert "5/5" in outcome.err
    results = {result["name"]: result for result in outcome.json}
    for name in ("ada", "bo", "cy"):
        assert command("9", f"class/{name}", "--json", "--seed", 7).json.items() <= results[name].items()

    out = Path("grade-results").resolve()
    assert json.loads((out / "results.json").read_bytes()) == {
        "format": 1,
        "shard": None,
        "results": outcome.json,
    }
    assert (out / "results.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (out / "results.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = {row["Name"]: row for row in csv.DictReader(stream)}
    assert (rows["李雷"]["Result"], rows["bo"]["Code"]) == ("passed", "wrong-result")
    assert int(rows["ada"]["Estimated cycles"]) == results["ada"]["cycles"] != results["李雷"]["cycles"]

    page = browser.new_page()
    page.goto((out / "index.html").as_uri())
    by_cycles = sorted(("ada", "李雷"), key=lambda name: results[name]["cycles"])
    assert page.locator(".ranking a").all_inner_texts() == by_cycles
    assert page.locator(".mistakes td:first-child").all_inner_texts() == ["2", "1"]
    page.locator(".not-passed a", has_text="bo").click()
    page.get_by_text("y is wrong").first.wait_for()


def test_nested_folders_are_searched_and_hidden_ones_are_not(command, answers, write, tmp_path):
    texts = [
        f"ada/{FILE}",
        f"赵六/作业/{FILE}",
        "bo.zip",
        "cy.py.txt",
        "notes.md",
    ]
    unchecked = [f"hidden/.old/{FILE}", f"venv/env/lib/{FILE}", "venv/env/pyvenv.cfg"]
    write(tmp_path / "class", dict.fromkeys(texts + unchecked, answers.right))
    write(tmp_path / "class", {f"two/a/{FILE}": answers.right, f"two/b/{FILE}": answers.wrong})
    outcome = command("batch", "class", "--json")
    failed = dict.fromkeys(("hidden", "venv"), "invalid-kernel") | {"two/b": "wrong-result"}
    passed = dict.fromkeys(("ada", "赵六", "cy", "two/a"), "passed")
    assert outcome.verdicts == {**passed, "bo": "usage", **failed}


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a file's name any bytes")
def test_a_name_in_gbk_is_readable(write, tmp_path):
    write(tmp_path, {os.fsdecode("何雨".encode("gbk")) + f"/{FILE}": KERNEL})
    entries = discovered(tmp_path, tmp_path)
    assert [entry.name for entry in entries] == ["何雨"]


def test_a_second_run_grades_only_what_changed(command, cohort, answers):
    first = command("batch", "class", "--json")
    (cohort / "cy" / answers.file).write_text(answers.right, encoding="utf-8")
    shutil.rmtree(cohort / "bo")
    next(Path("grade-results/.records").glob("di-*")).write_text('{"format": 1, "ke')
    second = command("batch", "class", "--json")
    assert "earlier run: 2." in second.err
    assert second.verdicts == {"ada": "passed", "cy": "passed", "di": "invalid-kernel", "李雷": "passed"}
    assert {result["seed"] for result in first.json + second.json} == {first.json[0]["seed"]}
    for name in ("ada", "cy", "李雷"):
        shutil.rmtree(cohort / name)
    for option in (["--fresh"], ["--seed", 1]):
        assert "earlier run" not in command("batch", "class", *option).err


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture
def stalled(sandboxed, answers, write, tmp_path):
    """A run that has graded `a` and is busy with `b`, and the processes under it: worker, server, child."""
    texts = {"a.py": answers.right, "b.py": "import time; time.sleep(100)", "c.py": answers.right}
    write(tmp_path / "class", texts)
    command = [sys.executable, "-m", "grader", "batch", "class", "--jobs", "1", "--json"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    with psutil.Popen(
        command,
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as batch:
        wait_for(lambda: list(tmp_path.glob("grade-results/.records/a-*")))
        wait_for(lambda: len(batch.children(recursive=True)) == 3)
        yield batch, batch.children(recursive=True)


def all_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_for(lambda: all(map(ended, processes)))


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_an_interrupted_run_leaves_nothing_running_and_resumes(stalled, command, answers, tmp_path, how):
    batch, family = stalled
    batch.send_signal(getattr(signal, how))
    assert all_ended([batch, *family])
    assert not list(tmp_path.glob("grade-results/.records/b-*"))
    (tmp_path / "class/b.py").write_text(answers.right, encoding="utf-8")
    resumed = command("batch", "class", "--json")
    assert (resumed.status, len(resumed.json)) == (0, 3)
    assert "earlier run: 1." in resumed.err


@pytest.mark.parametrize("victim", [0, 1], ids=["worker", "server"])
@pytest.mark.slow
def test_the_death_of_our_own_process_is_status_3_and_stops_no_other(stalled, victim):
    batch, family = stalled
    family[victim].kill()
    results = json.loads(batch.communicate()[0])
    assert [result["status"] for result in results] == [0, 3, 0]
    assert batch.returncode == 3
    assert all_ended(family)


def test_shards_merge_into_the_whole(command, cohort):
    whole = command("batch", "class", "--json", "--seed", 3, "--out", "whole")
    shard = ("batch", "class", "--seed", 3, "--json", "--shard")
    assert len(command(*shard, "1/2").json) == 3
    assert "missing: 2" in command("batch", "--merge", "grade-results").err
    assert len(command(*shard, "2/2").json) == 2
    merged = command("batch", "--merge", "grade-results", "--out", "all", "--json")
    assert (merged.status, merged.json) == (1, whole.json)
    for name in ("results.csv", "index.html", "junit.xml", *(result["report"] for result in whole.json)):
        assert Path("all", name).read_bytes() == Path("whole", name).read_bytes()

    one, two = Path("grade-results/shard-1-of-2"), Path("grade-results/shard-2-of-2")
    assert "both shard 1" in command("batch", "--merge", one, one, two).err
    assert command(*shard, "9/9").json == []
    assert "not shards of the same run" in " ".join(command("batch", "--merge", "grade-results").err.split())
    (two / "results.json").write_text(
        (two / "results.json").read_text(encoding="utf-8").replace('"format": 1', '"format": 2'),
        encoding="utf-8",
    )
    assert "in format 1" in " ".join(command("batch", "--merge", one, two).err.split())


@pytest.mark.parametrize(
    "arguments",
    [["nowhere"], ["empty"], ["class", "class"], ["class", "--shard", "3/2"], ["class", "--out", "file/x"]],
)
def test_wrong_usage_is_still_a_list(command, cohort, arguments):
    Path("empty").mkdir()
    Path("file").touch()
    outcome = command("batch", *arguments, "--json")
    assert (outcome.status, [result["diagnostics"][0]["code"] for result in outcome.json]) == (2, ["usage"])


def test_junit_for_one_submission(command, cohort, answers):
    assert command("9", "class/cy", "--junit", "out/one.xml").status == 1
    suite = ElementTree.parse("out/one.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("1", "1", "0")
    assert f"{answers.file}:{answers.typo_line}: error[invalid-kernel]" in suite.find("testcase/failure").text


def test_the_pytest_entry(cohort):
    assert assert_passes("challenge09", cohort / "ada").cycles > 0
    with pytest.raises(AssertionError, match="tla.mmadd"):
        assert_passes(9, cohort / "cy")
    for challenge, name in (("challenge09", "nobody"), ("no such challenge", "ada")):
        with pytest.raises(NotJudgedError):
            assert_passes(challenge, cohort / name)
