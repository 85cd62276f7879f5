"""Reads the names that Moodle and Canvas give to what they export."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# Ada Lovelace_17_assignsubmission_file is a folder. With `_vector_add.py` at its end, it is a file.
_MOODLE = re.compile(r"(.+?)(?:_([0-9]+))?_assignsubmission_([a-z]+)_?(.*)", re.DOTALL)
# lovelaceada_LATE_4021_88107_vector_add.py has the numbers of the user and of the upload.
_CANVAS = re.compile(
    r"(?:(?:LATE_)?anon_(?P<anonymous>[^\W_]+)|(?P<name>[^\W0-9A-Z_][^\WA-Z]*?)_(?:LATE_)?(?P<user>[1-9][0-9]*))"
    r"_(?:[1-9][0-9]*_(?P<file>.+)|(?P<page>(?:text|link)\.html))",
    re.DOTALL,
)
MOODLE, CANVAS = "moodle", "canvas"


class Upload(NamedTuple):
    platform: str
    learner: str
    number: str  # Canvas keeps it for a user. Moodle draws a new one for each assignment.
    file: str  # as the learner called it, or "" for a folder
    is_typed: bool = False  # into the platform's own editor, in place of a file


def uploads(names: Sequence[str], expected: Sequence[str]) -> dict[str, Upload]:
    """Returns those of a folder's names that a platform made. `expected` has the challenges' file stems."""
    moodle = {
        name: Upload(MOODLE, named[1], named[2] or "", named[4], named[3] != "file")
        for name in names
        if (named := _MOODLE.fullmatch(name))
    }
    canvas = {name: _canvas(named) for name in names if (named := _CANVAS.fullmatch(name))}
    # A teacher's hw_1_2026001_ada.py and hw_1_2026002_bo.py fit the pattern too, but are two learners.
    several = len({upload.learner for upload in canvas.values()}) > 1
    if several or any(upload.file.startswith(tuple(expected)) for upload in canvas.values()):
        return canvas | moodle
    return moodle


def _canvas(named: re.Match[str]) -> Upload:
    learner = named["name"] or f"anon_{named['anonymous']}"
    file = named["file"] or named["page"]
    return Upload(CANVAS, learner, named["user"] or named["anonymous"], file, bool(named["page"]))
