"""`current_work` names the copy that `grade` grades, and writes nothing."""

import shutil
from pathlib import Path

import pytest

from grader.course.challenge import find_challenge
from grader.learning.work import current_work
from tests.learner.copies import NOTEBOOK, SCRIPT, done, files_in, save_cell


@pytest.mark.parametrize(
    ("script", "cell", "inner", "graded", "conflict"),
    [
        ((), (), None, SCRIPT, False),
        ((1,), (), None, SCRIPT, False),
        ((), (1,), None, NOTEBOOK, False),
        ((1, 2, 3), (1,), None, SCRIPT, False),
        ((1, 2), (3,), None, SCRIPT, True),
        ((1,), (2, 3), None, NOTEBOOK, True),
        ((), (), (1,), "lab" / SCRIPT, False),
        ((1,), (), (2, 3), "lab" / SCRIPT, True),
    ],
)
def test_it_names_the_copy_with_the_work(command, tmp_path, script, cell, inner, graded, conflict):
    command("start", 1)
    command("lab", "--copy-only")
    SCRIPT.write_text(done(*script), encoding="utf-8")
    save_cell(done(*cell))
    if inner:
        Path("lab/.npu-dojo").mkdir()
        shutil.copytree(SCRIPT.parent, "lab" / SCRIPT.parent)
        ("lab" / SCRIPT).write_text(done(*inner), encoding="utf-8")
    before = files_in(tmp_path)
    work = current_work(tmp_path, find_challenge("1"))
    assert (work.path, work.conflict, work.blank) == (
        tmp_path / graded,
        conflict,
        not (script or cell or inner),
    )
    assert current_work(tmp_path, find_challenge("2")).blank
    assert files_in(tmp_path) == before
    filled = [todo["number"] for todo in command(1, "--json").json["todos"] if todo["state"] != "open"]
    assert tuple(filled) == (inner or (script if graded == SCRIPT else cell))
