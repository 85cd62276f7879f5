"""Edits a workspace's copies of challenge 1, as a learner's editors would."""

import json
from pathlib import Path

from grader.course.challenge import find_challenge
from grader.course.todos import body_of, find_todos, with_bodies

SCRIPT = Path("challenge01/vector_add.py")
NOTEBOOK = Path("lab/challenge01_vector_add.ipynb")


def done(*numbers):
    """Returns the skeleton with these TODOs filled in."""
    challenge = find_challenge("1")
    answer = challenge.solution().text
    return with_bodies(
        challenge.skeleton().text, {n: body_of(answer, find_todos(answer)[n]) for n in numbers}
    )


def saved_cell(path=NOTEBOOK):
    return "".join(json.loads(path.read_bytes())["cells"][3]["source"])


def save_cell(text, path=NOTEBOOK):
    """Keeps the cell's first line."""
    notebook = json.loads(path.read_bytes())
    notebook["cells"][3]["source"] = saved_cell(path).partition("\n")[0] + "\n" + text.rstrip()
    path.write_text(json.dumps(notebook), encoding="utf-8")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
