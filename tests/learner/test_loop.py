"""From `grade start` to a pass, with no work lost on the way."""

import errno
import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

from grader.cli.parser import COMMANDS
from grader.course.todos import body_of, find_todos, with_bodies
from grader.files.paths import CONTENT

NOTEBOOK = Path("lab/challenge09_matmul_add_relu.ipynb")
WORK = "# 我的工作\r\n".encode("gbk")


def listed(command):
    return next(entry for entry in command("list", "--json").json if entry["id"] == "challenge09")


def test_a_learner_goes_from_the_skeleton_to_a_pass_one_todo_at_a_time(command, kernel, solution):
    assert "grade hint 9" in command().out
    for number, todo in find_todos(solution).items():
        assert f"TODO {number} is next" in command("hint").out
        kernel.write_text(
            with_bodies(kernel.read_text(encoding="utf-8"), {number: body_of(solution, todo)}),
            encoding="utf-8",
        )
        outcome = command(9, "--json")
        assert [todo["state"] for todo in outcome.json["todos"]] == ["right"] * number + ["open"] * (
            5 - number
        )
        assert listed(command)["todos_right"] == number
    assert (outcome.status, listed(command)["state"], listed(command)["attempts"]) == (0, "passed", 5)
    assert listed(command)["best_cycles"] == outcome.json["cycles"]
    assert "need no hint" in command("hint").out
    assert "grade hint 9" not in command().out


def test_a_pass_above_par_is_told_where_to_look(command, kernel, solution):
    slow = solution.replace("tla.mmad(", "tla.pipe_barrier(tla.pipes.ALL), tla.mmad(")
    kernel.write_text(slow, encoding="utf-8")
    assert "grade 9 --report" in " ".join(command("hint").out.split())


def test_hints_come_a_step_at_a_time_and_end_with_the_way_to_the_answer(command, kernel):
    outputs = [command("hint", "--todo", 3).out for _ in range(4)]
    assert [output.count("/3  ") for output in outputs] == [1, 2, 3, 3]
    assert ["grade solution 9 --todo 3" in output for output in outputs] == [False, False, True, True]
    assert command("hint", "--todo", 6).status == 2


def test_a_hint_is_on_the_fault_at_hand(command, kernel, solution, racy):
    kernel.write_text(racy, encoding="utf-8")
    assert "What error[race] usually means" in command("hint").out
    kernel.write_text(solution.replace("init_c=k_tile == 0", "init_c=True"), encoding="utf-8")
    assert "TODO 3 is wrong" in command("hint").out
    kernel.write_text(solution.replace("tla.mmad(", "tla.mmad(("), encoding="utf-8")
    assert "no further hint" in command("hint").out


def test_start_and_lab_keep_what_is_there(command, kernel):
    assert command("lab", "--copy-only").status == 0
    own = [kernel, NOTEBOOK, kernel.with_name("README.md"), Path("lab/00_tour.ipynb")]
    for path in own:
        path.write_bytes(WORK)
    for arguments in (("start", 9), ("lab", "--copy-only"), ("solution", 9)):
        assert command(*arguments).status == 0
    assert [path.read_bytes() for path in own] == [WORK] * 4


def test_each_reset_keeps_a_backup_of_its_own(command, kernel):
    command("lab", "--copy-only")
    blanks = {path: path.read_bytes() for path in (kernel, NOTEBOOK)}
    versions = []
    for attempt in range(2):
        for path in blanks:
            versions.append(WORK + f"{attempt}{path}".encode())
            path.write_bytes(versions[-1])
        assert ".npu-dojo" in command("reset", 9).out
        assert {path: path.read_bytes() for path in blanks} == blanks
    command("reset", 9)
    assert sorted(path.read_bytes() for path in Path(".npu-dojo/backups").rglob("*.*")) == sorted(versions)


def test_reset_changes_nothing_if_it_cannot_back_up(command, kernel):
    kernel.write_bytes(WORK)
    Path(".npu-dojo/backups").write_text("in the way")
    assert command("reset", 9).status == 2
    assert kernel.read_bytes() == WORK


def test_reset_changes_nothing_if_the_disk_fills(command, kernel, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    kernel.write_bytes(WORK)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in command("reset", 9).err
    assert kernel.read_bytes() == WORK
    assert not list(Path().rglob("*.tmp"))


@pytest.mark.parametrize("folder", ["challenge09", "lab"])
def test_commands_find_the_workspace_from_inside_its_folders(command, kernel, solution, monkeypatch, folder):
    command("lab", "--copy-only")
    kernel.write_text(solution, encoding="utf-8")
    monkeypatch.chdir(folder)
    assert command(9).status == 0
    assert command("start", 9).status == 0
    assert listed(command)["state"] == "passed"
    assert not Path(".npu-dojo").exists() and not Path("challenge09").exists()


def test_grading_the_model_solution_is_no_progress(command, kernel, challenge09):
    assert command(9, challenge09.solution_folder).status == 0
    assert listed(command)["state"] == "started"


@pytest.mark.parametrize("arguments", [("hint",), ("watch", 9), ("reset", 9), ("solution",)])
def test_outside_a_workspace_a_command_says_how_to_start(command, arguments):
    outcome = command(*arguments)
    assert outcome.status == 2 and "grade start" in outcome.err
    assert not list(Path().iterdir())


def test_a_teachers_challenge_gets_a_notebook_and_a_broken_one_only_a_warning(command):
    for name in ("drawn", "broken"):
        command("new", name, "--course", "course")
    drawn, broken = sorted(Path("course/challenges").iterdir())
    (drawn / "plan.svg").write_text("<svg/>")
    (drawn / "README.md").write_text("![plan](plan.svg)")
    (broken / "README.md").write_bytes(WORK)
    outcome = command("lab", "--copy-only", "--course", "course")
    assert outcome.status == 0 and "saved as UTF-8" in outcome.err
    assert "data:image/svg+xml;base64," in Path(f"lab/{drawn.name}.ipynb").read_text(encoding="utf-8")
    assert command("start", "drawn", "--course", "course").status == 0
    assert Path("challenge100/plan.svg").is_file()
    assert command("start", "broken", "--course", "course").status == 2


def test_lab_names_the_command_that_installs_jupyterlab(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    outcome = command("lab")
    assert outcome.status == 2 and "-m pip install jupyterlab" in " ".join(outcome.err.split())


def test_a_failure_can_be_drawn_in_the_terminal_and_as_a_still_picture(command, kernel, racy):
    kernel.write_text(racy, encoding="utf-8")
    assert "at fault" not in command(9).out
    assert "X at fault" in command(9, "--timeline", "--report", "race.svg").out
    lines = ElementTree.parse("race.svg").getroot().itertext()
    assert any(line.startswith("race") and ": CUBE may read" in line for line in lines)


def test_watch_grades_each_save(kernel, solution):
    command = [sys.executable, "-X", "utf8", "-m", "grader", "watch"]
    environment = {**os.environ, "PYTHONPATH": str(CONTENT)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as watch:

        def next_verdict():
            lines = []
            for line in watch.stdout:
                if line.startswith("Graded at"):
                    break
                lines.append(line)
            return "".join(lines)

        try:
            assert "TODO 1 is still open" in next_verdict()
            kernel.write_text("def broken(")
            assert "error[invalid-kernel]" in next_verdict()
            Path("draft").write_text(solution, encoding="utf-8")
            Path("draft").replace(kernel)  # as many editors save
            assert "PASSED" in next_verdict()
        finally:
            watch.terminate()
    assert json.loads(Path(".npu-dojo/progress.json").read_text(encoding="utf-8"))["challenges"][
        "challenge09"
    ]["passed"]


def test_the_first_kernel_of_the_manual_goes_as_it_says(command):
    page = (CONTENT / "docs/learning.md").read_text(encoding="utf-8")
    assert command("start", 1).status == 0
    file = Path(re.search(r"`(challenge01/\w+\.py)`", page)[1])
    states = []
    for code in re.findall(r"(?s)```python\n(.*?)\n```", page):
        text = file.read_text(encoding="utf-8")
        blank = re.search(r"(?m)^( +)pass$", text)
        file.write_text(text.replace(blank[0], textwrap.indent(code, blank[1]), 1), encoding="utf-8")
        outcome = command(1, "--json")
        states.append([todo["state"] for todo in outcome.json["todos"]])
    assert (states[0][0], states[2][1], outcome.codes[0]) == ("right", "wrong", "wrong-result")
    file.write_text(file.read_text(encoding="utf-8").replace("() - y_part", "() + y_part"), encoding="utf-8")
    assert "PASSED" in command(1).out


def test_the_manual_names_every_command():
    page = (CONTENT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`grade {name}" not in page] == []


def test_the_solutions_prose_fits_the_terminal_and_loses_no_word(command, challenge09, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    prose = challenge09.explanation().read_text(encoding="utf-8")
    shown = command("solution", 9).out.partition(prose.partition("\n")[0].lstrip("# "))[2]
    words = re.findall(r"\w+", re.sub(r"```\w+", "", prose.partition("\n")[2]))
    assert sorted(re.findall(r"\w+", shown)) == sorted(words)  # A table's cells wrap side by side.
    assert max(len(line) for line in shown.split("\n") if not line.startswith("    ")) <= 60
    assert "\n|" in prose and "\n|" not in shown
    assert re.search(r"(?m)^  Object +Makes this .* Until$", shown)
