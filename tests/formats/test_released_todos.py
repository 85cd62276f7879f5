"""Work on the TODOs that were rewritten after the first release. Never update `released_todos/`."""

import json
import shutil
from pathlib import Path

import pytest

from grader.course.challenge import find_challenge
from grader.course.editions import edition_for, editions
from grader.course.todos import body_of, find_todos, with_bodies
from grader.judging.grading import Options, grade
from grader.learning.refreshing import refresh_notebook
from grader.runners.stagers import TrustingStager

SAMPLES = Path(__file__).with_name("released_todos")
REWRITTEN = {7: 4, 10: 3, 16: 5}


def released(number, opened=(), edit=("", "")):
    """Returns the released solution, with some TODOs open or one text replaced."""
    text = (SAMPLES / find_challenge(str(number)).file).read_text(encoding="utf-8")
    assert edit[0] in text
    bodies = {}
    for todo in opened:
        comments = [line for line in body_of(text, find_todos(text)[todo]) if line.lstrip().startswith("#")]
        bodies[todo] = [*comments, comments[0].partition("#")[0] + "pass"]
    return with_bodies(text, bodies).replace(*edit)


def states(number, text):
    challenge = find_challenge(str(number))
    verdict = grade(challenge, challenge.solution()._replace(text=text), 1, Options(stager=TrustingStager))
    assert verdict.passed == all(todo.state == "right" for todo in verdict.todos)
    return [todo.state for todo in verdict.todos]


@pytest.mark.parametrize("number", REWRITTEN)
def test_a_right_answer_still_passes(number):
    assert set(states(number, released(number))) == {"right"}


def test_a_blank_file_replaces_an_untouched_earlier_skeleton(command):
    challenge = find_challenge("7")
    command("start", "7")
    script = Path("challenge07", challenge.file)
    script.write_bytes(editions(challenge)[1].skeleton().text.encode())
    command("start", "7", "--blank")
    assert not find_todos(script.read_text(encoding="utf-8"))


@pytest.mark.parametrize("number", REWRITTEN)
def test_the_earlier_edition_is_the_released_one(number):
    _, earlier = editions(find_challenge(str(number)))
    assert earlier.solution().text == released(number)
    assert earlier.skeleton().text == released(number, opened=find_todos(released(number)))


@pytest.mark.parametrize(
    ("number", "opened", "expected"),
    [
        (7, [4, 5], "right right unknown open open"),
        (7, [5], "right right right right open"),
        (10, [3, 4], "right right open open"),
        (10, [4], "right right right open"),
        (16, [5], "right right right right open"),
    ],
)
def test_a_half_done_answer_keeps_its_checklist(number, opened, expected):
    assert states(number, released(number, opened)) == expected.split()


@pytest.mark.parametrize(
    ("number", "edit", "todo"),
    [
        (7, (", tla.params.CopyL0C2DstParams(unit_flag=0b11)", ""), 4),
        (7, ("step, j)", "j, step)"), 2),
        (10, ("m_extension=round_up(k, 16)", "m_extension=round_up(n, 16)"), 3),
        (10, ("mmad_k = round_up(k, 16)", "mmad_k = k"), 4),
        (16, ("init_c=step == 0", "init_c=True"), 5),
        (16, ("K_STEP // GROUP, 0, step)", "K_STEP // GROUP, 0, 0)"), 4),
    ],
)
def test_a_wrong_answer_is_blamed_on_its_own_todo(number, edit, todo):
    found = states(number, released(number, edit=edit))
    assert [n for n, state in enumerate(found, 1) if state == "wrong"] == [todo]


@pytest.mark.parametrize("number", REWRITTEN)
@pytest.mark.parametrize("edit", [("", ""), ("import", "import ("), ("    ", "\t"), (", ", ",")])
def test_an_edited_answer_is_known_by_its_skeleton(number, edit):
    challenge = find_challenge(str(number))
    for edition in editions(challenge):
        for text in (edition.solution().text, edition.skeleton("zh").text):
            assert edition_for(challenge, text.replace(*edit)).skeleton() == edition.skeleton()


def work_and_hints(path):
    cells = json.loads(path.read_bytes())["cells"]
    (work,) = [text for cell in cells if (text := "".join(cell["source"])).startswith("%%grade")]
    return work.partition("\n")[2].strip(), "".join(cells[-1]["outputs"][0]["data"]["text/markdown"])


@pytest.mark.parametrize(
    ("number", "name", "language"),
    [(7, "tiled_matmul", "en"), (7, "tiled_matmul.zh", "zh"), (16, "mx_fp4_matmul.zh", "zh")],
)
def test_an_untouched_notebook_gets_the_new_todo(number, name, language, tmp_path):
    path, challenge = Path(shutil.copy(SAMPLES / f"{name}.ipynb", tmp_path)), find_challenge(str(number))
    assert refresh_notebook(path, challenge, None)
    work, hints = work_and_hints(path)
    assert work == challenge.skeleton(language).text.strip()
    assert challenge.hints(language).todos[REWRITTEN[number]].hints[0] in hints


def test_a_notebook_with_work_keeps_it_and_its_hints(tmp_path):
    path, challenge = tmp_path / "work.ipynb", find_challenge("7")
    stored = (SAMPLES / "tiled_matmul.ipynb").read_text(encoding="utf-8")
    path.write_text(stored.replace("  pass", "  steps = 1", 1), encoding="utf-8")
    assert refresh_notebook(path, challenge, None)
    work, hints = work_and_hints(path)
    assert work == released(7, opened=range(1, 6)).replace("  pass", "  steps = 1", 1).strip()
    assert "It is the copy of Challenge 06" in hints
    assert not refresh_notebook(path, challenge, None)


@pytest.fixture
def begun(command):
    """A workspace of the first release: an untouched notebook, and a script whose TODO 4 is wrong."""
    command("start", 7)
    Path("lab").mkdir(exist_ok=True)
    shutil.copy(SAMPLES / "tiled_matmul.ipynb", "lab/challenge07_tiled_matmul.ipynb")
    wrong = released(7, edit=(", tla.params.CopyL0C2DstParams(unit_flag=0b11)", ""))
    Path("challenge07/tiled_matmul.py").write_text(wrong, encoding="utf-8")
    progress = Path(".npu-dojo/progress.json")
    stored = json.loads(progress.read_bytes())
    stored["challenges"]["challenge07"] = {"hints": {"todo.4": 1}}
    progress.write_text(json.dumps(stored), encoding="utf-8")
    return command


def test_the_hints_go_on_where_they_were_and_fit_the_released_skeleton(begun):
    outcome = begun("hint", 7)
    assert "Your work from the script is now in" in outcome.err  # The untouched notebook is no rival copy.
    assert "1/2  It is the copy of Challenge 06" in outcome.out and "2/2  Pass" in outcome.out
    assert "outside" not in outcome.out


def test_the_solution_fits_the_released_skeleton(begun):
    assert "tla.copy(c_tile, l0_c, " in begun("solution", 7, "--todo", 4).out


def test_work_on_two_editions_is_never_merged(begun):
    notebook = Path("lab/challenge07_tiled_matmul.ipynb")
    stored = notebook.read_text(encoding="utf-8")
    notebook.write_text(stored.replace("  pass", "  steps = 1", 1), encoding="utf-8")
    challenge, script = find_challenge("7"), Path("challenge07/tiled_matmul.py")
    solution = challenge.solution().text
    own = with_bodies(challenge.skeleton().text, {4: body_of(solution, find_todos(solution)[4])})
    script.write_text(own, encoding="utf-8")
    begun(7)
    assert script.read_text(encoding="utf-8") == own
    assert "  steps = 1" in notebook.read_text("utf-8")
