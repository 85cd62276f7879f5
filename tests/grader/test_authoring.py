"""`grade new`, `grade check`, and what an author is told about a faulty challenge."""

import shutil

import pytest

from grader.course.challenge import COURSE_VARIABLE, all_challenges
from grader.course.scaffold import scaffold
from grader.judging.soundness import problems, update_par

CHALLENGE, SOLUTION = "challenges/challenge100_twice/", "solutions/challenge100_twice/"
QUICK = {1, 2, 3, 4, 6, 8, 9, 10, 17}  # The others take several seconds each.


@pytest.mark.parametrize(
    "challenge",
    [pytest.param(each, marks=[] if each.number in QUICK else pytest.mark.slow) for each in all_challenges()],
    ids=lambda challenge: challenge.id,
)
def test_every_bundled_challenge_is_sound(challenge):
    assert problems(challenge, seeds=2) == []


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    update_par(scaffold(folder, "twice"))
    return folder


@pytest.fixture
def edit(pristine, tmp_path):
    """Copies a new course into the working folder, and returns a way to change its files."""
    shutil.copytree(pristine, tmp_path, dirs_exist_ok=True)

    def edit(files, old, new):
        for file in files.split():
            text = (tmp_path / file).read_text(encoding="utf-8")
            assert old in text
            (tmp_path / file).write_text(text.replace(old, new), encoding="utf-8")

    return edit


def test_a_new_challenge_works_at_once_in_a_teachers_folder(command, monkeypatch):
    assert command("new", "vector_scale", "--course", "my course").status == 0
    assert command("new", "second", "--course", "my course").status == 0
    assert command("new", "second", "--course", "my course").status == 2
    reports = command("check", "--course", "my course", "--seeds", 2, "--json").json
    assert [(report["challenge"], report["sound"]) for report in reports] == [
        ("challenge100", True),
        ("challenge101", True),
    ]
    answer = "my course/solutions/challenge100_vector_scale"
    assert command("vector_scale", answer).status == 2
    assert command("my course/challenges/challenge100_vector_scale", answer).status == 0
    monkeypatch.setenv(COURSE_VARIABLE, "my course")
    assert command("100", answer).status == 0
    assert {"challenge09", "challenge100"} <= {entry["id"] for entry in command("list", "--json").json}


@pytest.mark.parametrize(
    ("files", "old", "new", "problem"),
    [
        (CHALLENGE + "twice.py", "ROWS, LANES = 4, 64", "ROWS, LANES = 2, 64", "differs-outside"),
        (f"{CHALLENGE}twice.py {SOLUTION}twice.py", "TODO 2", "TODO 3", "todo-numbers"),
        (SOLUTION + "twice.py", "* 2.0", "* 3.0", "solution-fails"),
        (SOLUTION + "twice.py", "tla.copy(ub, gm_x)", "pass", "solution-open"),
        (
            CHALLENGE + "twice.py",
            "gm_x into ub.\n        pass",
            "gm_x into ub.\n        tla.copy(ub, gm_x)",
            "todo-not-needed",
        ),
        (CHALLENGE + "hints.toml", "[todo.2]", "[todo.7]", "few-hints"),
        (CHALLENGE + "hints.toml", "[mistake.unchanged]", "[mistake.other]", "no-advice"),
        (CHALLENGE + "cases.py", "[2 * data.x]", "[3 * data.x]", "checkpoint-rejects"),
        (CHALLENGE + "cases.py", 'stores(lambda data: {"ub": [2 * data.x]})', "lambda *_: True", None),
        (CHALLENGE + "challenge.toml", "par = ", "par = 9", "par"),
        (
            CHALLENGE + "challenge.toml",
            "par = ",
            'skeleton_fails_with = "race"\npar = ',
            "skeleton-fails-otherwise",
        ),
        (SOLUTION + "wrong_answers.toml", 'code = "race"', 'code = "deadlock"', "wrong-fails-otherwise"),
        (SOLUTION + "wrong_answers.toml", '"row.load()"]', '"row.load() + row.load()"]', "wrong-passes"),
        (SOLUTION + "wrong_answers.toml", '"row.load()"]', '"row.load() * 4.0"]', "wrong-unexplained"),
    ],
)
def test_check_finds_what_is_unsound(command, edit, files, old, new, problem):
    edit(files, old, new)
    outcome = command("check", "--course", ".", "--seeds", 1, "--json")
    assert [found["problem"] for found in outcome.json[0]["problems"][:1]] == [problem] * bool(problem)
    assert outcome.status == command("check", "--course", ".", "--seeds", 1).status == bool(problem)


def test_par_can_be_refreshed(command, edit, pristine, tmp_path):
    edit(CHALLENGE + "challenge.toml", "par = ", "par = 9")
    assert command("check", "100", "--course", ".", "--seeds", 1, "--update-par").status == 0
    assert (tmp_path / CHALLENGE / "challenge.toml").read_text(encoding="utf-8") == (
        pristine / CHALLENGE / "challenge.toml"
    ).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (CHALLENGE + "challenge.toml", "format = 1", "format = 2", "`format`"),
        (CHALLENGE + "challenge.toml", "title", "titel", "`titel`"),
        (CHALLENGE + "challenge.toml", 'kernel = "twice_kernel"', "", "`kernel`"),
        (CHALLENGE + "challenge.toml", '"tla"', "3", "`dialect`"),
        (CHALLENGE + "challenge.toml", '"ascend950"', '"gpu"', "`chip`"),
        (CHALLENGE + "challenge.toml", '"twice.py"', '"../twice.py"', "`file`"),
        (CHALLENGE + "challenge.toml", '"tla"', "tla", "line 3"),
        (CHALLENGE + "hints.toml", 'title = "GM to UB"', "", "`todo.1.title`"),
        (SOLUTION + "wrong_answers.toml", '"tla.copy(ub, gm_x)"', '"nowhere"', "`wrong[2].replace`"),
        (CHALLENGE + "cases.py", '"f32"', '"float32"', "line 11"),
        (CHALLENGE + "cases.py", '"y": 2 * data.x', '"y": 2 * data.z', "line 13"),
        (CHALLENGE + "cases.py", '"y": 2 * data.x', '"z": 2 * data.x', "`y`"),
        (CHALLENGE + "cases.py", "CASES", "TESTS", "CASES"),
    ],
)
def test_a_faulty_file_is_named_with_its_key(command, edit, file, old, new, named):
    edit(file, old, new)
    outcome = command("check", "--course", ".", "--seeds", 1, "--json")
    message = outcome.json["diagnostics"][0]["message"]
    assert outcome.status == 2
    assert file.rpartition("/")[2] in message
    assert named in message
