import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader.course.challenge import find_challenge
from grader.learning.progress import Progress
from grader.learning.workspace import Workspace

FILE = Path(".npu-dojo/progress.json")


def test_format_1_is_read_and_what_it_does_not_know_is_kept(command, kernel):
    record = {"attempts": 3, "passed": True, "best_cycles": 777, "later": [1]}
    FILE.write_text(
        json.dumps({"format": 1, "current": None, "challenges": {"challenge09": record}, "x": 2}),
        encoding="utf-8",
    )
    assert "~777" in command("list").out
    assert command(9).status == 1
    saved = json.loads(FILE.read_text(encoding="utf-8"))
    assert (saved["format"], saved["x"], saved["current"]) == (1, 2, "challenge09")
    assert saved["challenges"]["challenge09"].items() >= {**record, "attempts": 4}.items()


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "cannot be read"),
        (b'{"format": 1, "challen', "cannot be read"),
        (b"\xff\x00\xfe", "cannot be read"),
        (b"[]", "is damaged"),
        (b'{"format": 1, "challenges": {"challenge09": {"attempts": "many"}}}', "is damaged"),
        (b'{"format": 1, "challenges": {"challenge09": {"hints": {"todo.1": -1}}}}', "is damaged"),
        (b'{"format": 2, "challenges": {}}', "newer npu-dojo"),
    ],
)
def test_a_file_that_cannot_be_understood_is_reported_once_and_kept(command, kernel, data, said):
    FILE.write_bytes(data)
    for arguments in ((), ("list", "--json"), ("start", 9), ("hint", 9, "--todo", 1), ("reset", 9)):
        outcome = command(*arguments)
        assert outcome.status == 0
        assert " ".join(outcome.err.split()).count(said) == 1
    assert FILE.read_bytes() == data


def test_a_damaged_file_does_not_change_a_verdict(command, kernel, solution):
    FILE.write_text("{")
    kernel.write_text(solution, encoding="utf-8")
    outcome = command(9, "--json")
    assert outcome.json["passed"] and "progress.json" in outcome.err
    assert FILE.read_text(encoding="utf-8") == "{"


def test_a_write_that_is_interrupted_leaves_the_old_file(command, kernel, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    before = FILE.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupt)
    assert command("hint", "--todo", 1).status == 130
    assert FILE.read_bytes() == before


def test_writers_at_the_same_moment_lose_nothing(kernel, challenge09):
    def attempt(_):
        with Progress(Workspace.here(), pytest.fail).changing(challenge09) as record:
            record["attempts"] = record.get("attempts", 0) + 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(attempt, range(40)))
    assert json.loads(FILE.read_text(encoding="utf-8"))["challenges"]["challenge09"]["attempts"] == 40


def test_a_current_challenge_that_is_gone_does_not_stop_the_loop(command, kernel):
    FILE.write_text(json.dumps({"format": 1, "current": "challenge777", "challenges": {}}), encoding="utf-8")
    assert [command(*arguments).status for arguments in ((), ("lab", "--copy-only"), ("start",))] == [0] * 3


@pytest.mark.parametrize("is_same_par", [True, False])
def test_a_best_time_counts_only_against_the_par_of_its_day(command, is_same_par):
    challenge = find_challenge("1")
    command("start", 1)
    record = {"passed": True, "best_cycles": 777, "par_at_best": challenge.par + (not is_same_par)}
    FILE.write_text(json.dumps({"format": 1, "challenges": {challenge.id: record}}), encoding="utf-8")
    listing = command("list").out
    assert "~777" in listing and ("~777, par" in listing) == is_same_par
    Path(challenge.id, challenge.file).write_text(challenge.solution().text, encoding="utf-8")
    assert command(1).status == 0
    assert f"~{777 if is_same_par else challenge.par:,}, par" in command("list").out
