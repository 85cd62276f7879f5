"""The script and the notebook hold one piece of work, in one workspace. test_lab.py does it in a browser."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grader.course.challenge import find_challenge
from grader.files.paths import CONTENT
from tests.learner.cells import outputs_of, text_of
from tests.learner.copies import NOTEBOOK, SCRIPT, done, files_in, save_cell, saved_cell

RELEASED = Path(__file__).parents[1] / "formats/released_split"  # made by the first release; never update it


@pytest.fixture
def both(command):
    command("start", 1)
    command("lab", "--copy-only")


def write(text, path=SCRIPT):
    path.write_text(text, encoding="utf-8")


def read(path=SCRIPT):
    return path.read_text(encoding="utf-8")


def said(outcome):
    return " ".join((outcome.err + outcome.out).split())


def backups():
    return [read(path) for path in Path(".npu-dojo/backups").rglob("*.py")]


def sources(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def test_lab_alone_makes_one_workspace(command, monkeypatch):
    command("lab", "--copy-only")
    save_cell(done(1))
    assert command("list", "--json").json[0]["state"] == "started"
    monkeypatch.chdir("lab")
    assert "TODO 2 is next" in command("hint", 1).out
    command("start", 1)
    command("lab", "--copy-only")
    assert all(path.suffix == ".ipynb" for path in Path().iterdir())
    assert read(".." / SCRIPT) == done(1)


def test_a_workspace_may_itself_be_called_lab(command, monkeypatch, tmp_path):
    (tmp_path / "lab").mkdir()
    monkeypatch.chdir("lab")
    command("start", 1)
    command("lab", "--copy-only")
    monkeypatch.chdir("lab")
    assert command("list", "--json").json[0]["state"] == "started"
    assert [path.name for path in tmp_path.iterdir()] == ["lab"]


def test_work_goes_back_and_forth(command):
    command("start", 1)
    write(done(1).replace("ub_y, gm_y)", "ub_y, gm_x)"))
    command("lab", "--copy-only")
    assert "ub_y, gm_x)" in saved_cell()
    save_cell(done(1, 2))  # It mends the very line that came from the script.
    assert "Both copies" not in said(command(1)) and read() == done(1, 2)
    write(done(1, 2, 3))
    assert command(1).status == 0 and saved_cell().endswith(done(1, 2, 3).rstrip())


@pytest.mark.parametrize("old", [(), (1,)])
def test_saving_an_old_notebook_again_does_not_undo_a_pass(command, both, old):
    save_cell(done(*old))
    command(1)
    stale = NOTEBOOK.read_bytes()
    write(done(1, 2, 3))
    for _ in range(2):
        outcome = command(1)
        assert outcome.status == 0 and "Both copies" not in said(outcome)
        assert saved_cell().endswith(read().rstrip())
        NOTEBOOK.write_bytes(stale)


@pytest.mark.parametrize(("choice", "kept"), [("script", (1, 2)), ("notebook", (3,)), ("both", (1, 2, 3))])
def test_if_both_changed_both_stay_until_the_learner_chooses(command, both, choice, kept):
    write(done(1, 2))
    save_cell(done(3))
    before = SCRIPT.read_bytes(), NOTEBOOK.read_bytes()
    for arguments in ([1], ["hint", 1], ["start", 1], ["lab", "--copy-only"], []):
        text = said(command(*arguments))
        assert (
            "Both copies" in text
            and f"grade start 1 --keep {choice}" in text
            and "1/" not in text.replace("01/", "")
        )
    assert (SCRIPT.read_bytes(), NOTEBOOK.read_bytes()) == before
    assert command("start", 1, "--keep", choice).status == 0
    assert read() == done(*kept) and saved_cell().endswith(done(*kept).rstrip())
    assert {done(1, 2), done(3)} - {read()} == set(backups())
    assert "Both copies" not in said(command(1))


def test_changes_to_one_todo_are_never_combined_and_a_mere_save_does_not_switch_sides(command, both):
    save_cell(done(1, 2, 3).replace("tla.add(", "tla.sub("))
    os.utime(NOTEBOOK, (0, 0))
    write(done(1, 2, 3))
    assert "--keep both" not in said(command(1))
    NOTEBOOK.write_bytes(NOTEBOOK.read_bytes())
    assert command(1).status == 0
    assert "cannot be combined" in said(command("start", 1, "--keep", "both"))
    assert "nothing to choose" in said(command("start", 2, "--keep", "script"))


@pytest.mark.parametrize("lost", [SCRIPT, NOTEBOOK, Path(".npu-dojo/copies/challenge01.json")])
def test_a_deleted_file_takes_no_work_with_it(command, both, lost):
    save_cell(done(1))
    command(1)
    lost.unlink()
    command("start", 1)
    command("lab", "--copy-only")
    assert read() == done(1) and saved_cell().endswith(done(1).rstrip())


def test_work_that_a_copy_drops_is_backed_up(command, both):
    write(done(1, 2))
    command(1)
    write(done())
    assert "backed up" in said(command(1)) and backups() == [done(1, 2)]


def test_a_notebook_that_cannot_be_read_is_reported_and_kept(command, both):
    write(done(1, 2, 3))
    write(read(NOTEBOOK).replace("%%grade challenge01", ""), NOTEBOOK)
    before = NOTEBOOK.read_bytes()
    outcome = command(1)
    assert outcome.status == 0 and "starts with `%%grade challenge01`" in said(outcome)
    assert NOTEBOOK.read_bytes() == before


def test_a_reset_starts_both_copies_again(command, both):
    save_cell(done(1, 2))
    command(1)
    command("reset", 1)
    save_cell(done(3))
    assert "Both copies" not in said(command(1)) and read() == done(3)


def test_watch_follows_both_copies_and_grades_each_save_once(both):
    launch = [sys.executable, "-X", "utf8", "-m", "grader", "watch"]
    environment = {**os.environ, "PYTHONPATH": str(CONTENT)}
    with subprocess.Popen(launch, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as watch:
        try:
            for number, edit in enumerate((save_cell, write, save_cell), 1):
                assert f"TODO {number} is still open" in next(
                    line for line in watch.stdout if "still open" in line
                )
                next(line for line in watch.stdout if line.startswith("Graded at"))
                edit(done(*range(1, number + 1)))
            assert any("PASSED" in line for line in watch.stdout)
        finally:
            watch.terminate()


def test_a_run_that_was_never_saved_is_kept_and_an_undo_is_obeyed(jupyter_home, command, both):
    blank, solved = (f"%%grade challenge01\n{text}" for text in (done(), done(1, 2, 3)))
    outputs_of(["%load_ext grader", solved, blank], Path("lab"))
    assert read() == done() and done(1, 2, 3) in backups()
    outputs_of(["%load_ext grader", solved], Path("lab"))
    assert "PASSED" in text_of(outputs_of(["%load_ext grader", blank], Path("lab"))[1])  # opened again
    command("lab", "--copy-only")
    assert saved_cell().endswith(done(1, 2, 3).rstrip())


@pytest.mark.parametrize("conflict", [False, True])
def test_reopening_a_notebook_loses_no_run_that_was_never_saved(jupyter_home, command, both, conflict):
    if conflict:
        write(done(1) + "# script\n")
    ran, reopened = done(2) + "# an hour's work\n", done(3) + "# cell\n"
    cells = [f"%%grade challenge01\n{text}" for text in (done(), ran, reopened)]
    outputs_of(["%load_ext grader", *cells[conflict:]], Path("lab"))
    assert backups().count(ran) == 1


@pytest.mark.parametrize("folder", [".", "lab", "lab/challenge02"])
@pytest.mark.parametrize("outer", [True, False])
def test_a_released_workspace_that_was_split_is_merged(command, tmp_path, monkeypatch, folder, outer):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    script, answer = Path("challenge02/tiled_add.py"), find_challenge("2").solution().text
    write(answer, "lab" / script)
    write(read(script).replace("    pass", "    mine()", 1), script)
    write("notes", Path("lab/challenge02/notes.txt"))
    if not outer:
        shutil.rmtree(".npu-dojo")
        shutil.rmtree("challenge02")
    before = {
        data for path, data in files_in(tmp_path).items() if path != tmp_path / ".npu-dojo/progress.json"
    }

    monkeypatch.chdir(folder)
    listing = command("list", "--json")
    monkeypatch.chdir(tmp_path)
    assert "second workspace" in said(listing) and ("tiled_add.other.py" in said(listing)) == outer
    assert (listing.json[1]["attempts"], listing.json[1]["solution_seen"]) == (1 + outer, True)
    assert before <= set(files_in(tmp_path).values())
    assert all(path.suffix == ".ipynb" for path in files_in(Path("lab"))) and Path(folder).is_dir()
    assert 'language = "en"' in read(Path(".npu-dojo/settings.toml"))
    assert "2/3" in command("hint", 2, "--todo", 1).out
    outcome = command(2)
    assert outcome.status == 0 and "second workspace" not in said(outcome)


def test_a_split_workspace_with_damaged_progress_is_left_alone(command, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    write("{", Path("lab/.npu-dojo/progress.json"))
    before = files_in(tmp_path / "lab")
    assert "cannot be read" in said(command("list"))
    assert files_in(tmp_path / "lab") == before


def test_a_released_notebook_keeps_the_learners_cells_and_gets_hints_that_stay_folded(command, tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    save_cell(done(1))
    write(read(NOTEBOOK).replace("## Traps", "## My notes"), NOTEBOOK)
    before = sources(NOTEBOOK)
    command("lab", "--copy-only")
    after = sources(NOTEBOOK)
    assert (after[0], after[3], after[-1]) == (before[0], before[3], "%hints challenge01")
    assert "<details>" in before[-1] and "<details>" not in "".join(after)
    assert "<details>" in read(NOTEBOOK)


@pytest.mark.parametrize("released", [False, True])
def test_language_translates_what_is_unedited_even_after_a_save(command, tmp_path, released):
    if released:
        shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    else:
        command("lab", "--copy-only")
    command("start", 1)
    save_cell(done())
    for language, folder in (("zh", "notebooks/zh"), ("en", "notebooks")):
        command("language", language)
        for path in Path("lab").glob("*.ipynb"):
            assert sources(path) == sources(CONTENT / folder / path.name), path
        assert ("第 2 条提示" in read(NOTEBOOK)) == (language == "zh")
        assert read() == find_challenge("1").skeleton(language).text
    assert SCRIPT.with_name("README.zh.md").is_file()


def test_a_workspace_remembers_its_courses(command, tmp_path, monkeypatch):
    for name in ("first", "second"):
        command("new", name, "--course", f"class/{name}")
    for kind in ("challenges", "solutions"):
        Path(f"class/second/{kind}/challenge100_second").rename(f"class/second/{kind}/challenge101_second")
    Path("class/me").mkdir()
    monkeypatch.chdir("class/me")
    assert "grade start 1 --course ../first" in command("next", "--course", "../first").out
    assert "grade 100" in command("start", 100, "--course", "../first").out
    command("start", "../second/challenges/challenge101_second")
    (tmp_path / "class").rename(tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved/me/challenge100")
    assert [command(number, "--json").codes[0] for number in (100, 101)] == ["todo-open"] * 2
    for arguments in (["hint"], ["solution", 100], ["reset", 100], ["lab", 100, "--copy-only"]):
        assert command(*arguments).status == 0
    assert len(command("list", "--json").json) == len(list(Path("../lab").glob("challenge*")))
    assert command("batch", ".", "--challenge", 100).status == 2  # A hand-in cannot choose its own course.

    shutil.rmtree(tmp_path / "moved/first")
    outcome = command("list")
    assert outcome.status == 0 and "no longer there" in said(outcome) and "challenge101" in outcome.out
