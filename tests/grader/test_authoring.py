"""`grade new`, `grade check`, and what an author is told about a faulty challenge."""

import shutil

import pytest

from grader.course.challenge import COURSE_VARIABLE, find_challenge
from grader.course.scaffold import scaffold
from grader.judging.soundness import problems, update_par

CHALLENGE, SOLUTION = "challenges/challenge100_twice/", "solutions/challenge100_twice/"
FEW_CASES = ("--random-cases", 4)


def test_a_bundled_challenge_is_sound():
    assert problems(find_challenge("1"), seeds=2) == []


@pytest.mark.parametrize("name", ["queues", "operator", "rms_norm"])
def test_a_teachers_name_wins_over_a_challenge_that_was_bundled_later(name, tmp_path):
    assert find_challenge(name).number < 100
    scaffold(tmp_path, name)
    assert find_challenge(name, tmp_path).number == 100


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
    reports = command("check", "--course", "my course", "--seeds", 2, *FEW_CASES, "--json").json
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
    options = ("--course", ".", "--seeds", 1, "--no-mutants", *FEW_CASES)
    outcome = command("check", *options, "--json")
    assert [found["problem"] for found in outcome.json[0]["problems"][:1]] == [problem] * bool(problem)
    assert outcome.status == command("check", *options).status == bool(problem)


def test_par_can_be_refreshed(command, edit, pristine, tmp_path):
    edit(CHALLENGE + "challenge.toml", "par = ", "par = 9")
    assert command("check", "100", "--course", ".", "--seeds", 1, *FEW_CASES, "--update-par").status == 0
    assert (tmp_path / CHALLENGE / "challenge.toml").read_text(encoding="utf-8") == (
        pristine / CHALLENGE / "challenge.toml"
    ).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (CHALLENGE + "challenge.toml", "format = 2", "format = 3", "`format`"),
        (CHALLENGE + "challenge.toml", "title", "titel", "`titel`"),
        (CHALLENGE + "challenge.toml", 'kernel = "twice_kernel"', "", "`kernel`"),
        (CHALLENGE + "challenge.toml", '"tla"', "3", "`dialect`"),
        (CHALLENGE + "challenge.toml", '"ascend950"', '"gpu"', "`chip`"),
        (CHALLENGE + "challenge.toml", '"twice.py"', '"../twice.py"', "`file`"),
        (CHALLENGE + "challenge.toml", '"tla"', "tla", "line 3"),
        (CHALLENGE + "hints.toml", 'title = "GM to UB"', "", "`todo.1.title`"),
        (SOLUTION + "wrong_answers.toml", '"tla.copy(ub, gm_x)"', '"nowhere"', "`wrong[2].replace`"),
        (CHALLENGE + "cases.py", '"f32"', '"float32"', "line 12"),
        (CHALLENGE + "cases.py", '"y": 2 * data.x', '"y": 2 * data.z', "line 14"),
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


def checked(command):
    outcome = command("check", "--course", ".", "--seeds", 1, *FEW_CASES, "--json")
    (report,) = outcome.json
    assert outcome.status == (not report["sound"])
    return report


def keys(found):
    return {each["problem"] for each in found}


@pytest.fixture
def weak(edit):
    """In the only case every element is 2, where `x + 2` and `x ** 2` look like `x * 2`."""
    edit(CHALLENGE + "cases.py", "scale * rng.standard_normal(SHAPE)", "draw(rng, scale)")
    draw = "def draw(rng, scale):\n    return rng.random(SHAPE) * (scale != 1) + 2"
    edit(CHALLENGE + "cases.py", "SHAPE = (4, 64)\n", f"SHAPE = (4, 64)\n{draw}")


def test_check_names_a_wrong_answer_that_the_cases_let_pass(command, weak):
    report = checked(command)
    (problem,) = report["problems"]
    assert problem["problem"] == "mutant-wrong"
    assert "TODO 2, `row.store(row.load() + 2.0)`" in problem["message"]
    counts = report["mutants"]
    assert counts["survived"] == 1
    assert counts["caught"] + counts["equivalent"] + 1 == counts["total"]


@pytest.mark.parametrize(
    ("line", "found"),
    [("row.load() + 2.0", {"many-excuses"}), ("row.load() * 3.0", {"mutant-wrong", "stale-excuse"})],
)
def test_an_excuse_must_fit_a_survivor_and_be_rare(command, weak, tmp_path, line, found):
    excuse = f'[[excused]]\ntodo = 2\nlines = ["row.store({line})"]\nreason = "Nobody writes this."\n'
    (tmp_path / SOLUTION / "mutants.toml").write_text(excuse, encoding="utf-8")
    assert keys(checked(command)["problems"]) == found


def test_an_excuse_needs_a_reason(command, edit, tmp_path):
    excuse = '[[excused]]\ntodo = 2\nlines = ["pass"]\nreason = " "\n'
    (tmp_path / SOLUTION / "mutants.toml").write_text(excuse, encoding="utf-8")
    outcome = command("check", "--course", ".", "--seeds", 1, "--json")
    assert outcome.status == 2
    assert "`excused[1].reason`" in outcome.json["diagnostics"][0]["message"]


def test_without_random_cases_nothing_counts_as_equivalent(command, edit, weak):
    edit(CHALLENGE + "cases.py", "def random_case", "def unused")
    report = checked(command)
    assert keys(report["problems"]) == {"mutant-survives"}
    assert report["mutants"]["equivalent"] == 0


def test_the_solution_must_pass_the_random_cases(command, edit):
    edit(CHALLENGE + "cases.py", '"y": 2 * data.x', '"y": (2 if scale == 1 else 3) * data.x')
    assert keys(checked(command)["problems"]) == {"random-case-fails"}


def test_in_format_1_survivors_and_a_drifted_par_are_only_notes(command, edit, weak):
    edit(CHALLENGE + "challenge.toml", "format = 2", "format = 1")
    edit(CHALLENGE + "challenge.toml", "par = ", "par = 9")
    report = checked(command)
    assert report["sound"]
    assert keys(report["notes"]) == {"par", "mutant-survives"}
