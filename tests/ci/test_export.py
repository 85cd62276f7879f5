"""`grade export`: a course for students."""

import contextlib
import shutil
from pathlib import Path

import pytest

from grader.course.challenge import COURSE_VARIABLE
from grader.course.export import export_course

FOLDER = "challenge100_twice"
CHALLENGE, SOLUTION = Path("course/challenges", FOLDER), Path("course/solutions", FOLDER)


@pytest.fixture
def solved(command):
    assert command("new", "twice", "--course", "course").status == 0
    return (SOLUTION / "twice.py").read_text(encoding="utf-8")


def test_students_can_start_grade_and_get_hints_but_no_solution(command, solved):
    assert "grade start 100 --course handout" in command("export", "course", "handout").out
    shutil.rmtree("course")
    Path("student").mkdir()
    course = ("--course", "../handout")
    with contextlib.chdir("student"):
        assert command("start", 100, *course).status == 0
        assert command("lab", "--copy-only", *course).status == 0
        assert command(100, *course, "--json").codes[0] == "todo-open"
        assert "X must be copied there first" in command("hint", 100, *course).out
        for language, says in (("en", "without the solution of challenge100"), ("zh", "不含 challenge100")):
            asked = command("solution", 100, *course, "--lang", language)
            assert (asked.status, asked.out) == (2, "") and says in asked.err
        assert not command("list", *course, "--json").json[-1]["solution_seen"]
        Path("challenge100/twice.py").write_text(solved.replace(" * 2.0", ""), encoding="utf-8")
        assert "never doubled" in command(100, *course).out
        Path("challenge100/twice.py").write_text(solved, encoding="utf-8")
        passed = command(100, *course)
        assert passed.status == 0 and "grade solution" not in passed.out


def test_answers_that_lie_beside_a_challenge_stay_behind(solved, write):
    wrong = (SOLUTION / "wrong_answers.toml").read_text(encoding="utf-8")
    answers = {
        "try.py": solved,
        "twice.py.bak": solved,
        "wrong_answers.toml": wrong,
        "SOLUTION.md": "Double.",
    }
    write(CHALLENGE, answers | {".ipynb_checkpoints/twice.py": solved, "pictures/path.svg": "<svg/>"})
    (challenge,), left_out = export_course(Path("course"), Path("handout"))
    assert challenge.folder == Path("handout/challenges", FOLDER)
    assert {path.name for path in left_out} == answers.keys()
    assert {path.name for path in Path("handout").rglob("*") if path.is_file()} == {
        *(
            "for-students.toml",
            "challenge.toml",
            "README.md",
            "twice.py",
            "cases.py",
            "hints.toml",
            "path.svg",
        )
    }


def test_what_cannot_be_exported_is_refused_and_nothing_is_written(command, solved, write):
    write(Path("taken"), {"mine.txt": "Keep"})
    for source, target in (("nowhere", "out"), ("course", "taken"), ("course", "course/challenges/out")):
        assert command("export", source, target).status == 2
    (CHALLENGE / "twice.py").write_text(solved, encoding="utf-8")
    assert "same as its solution" in " ".join(command("export", "course", "out").err.split())
    assert sorted(path.name for path in Path().iterdir()) == ["course", "taken"]
    assert [path.name for path in Path("taken").iterdir()] == ["mine.txt"]


def test_a_challenge_called_export_wins_when_its_course_is_given(command, monkeypatch):
    command("new", "export", "--course", "course")
    answer = "course/solutions/challenge100_export"
    assert command("export", answer, "--course", "course", "--json").json["passed"]
    assert command("export", "course", "handout").status == 0
    Path("student").mkdir()
    with contextlib.chdir("student"):
        command("start", 100, "--course", "../handout")
        assert command("export", "--json").codes[0] == "todo-open"
    monkeypatch.setenv(COURSE_VARIABLE, "course")
    assert command("export", answer, "--json").json["passed"]
