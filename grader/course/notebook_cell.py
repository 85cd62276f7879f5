"""Finds the kernel in a notebook. It is read as plain JSON, so Jupyter need not be installed."""

import json
import re
from pathlib import Path

from grader.course.challenge import Challenge
from grader.course.source import MAX_SOURCE_BYTES, Submission, read_bytes
from grader.messages import fault

MAX_NOTEBOOK_BYTES = 64 << 20  # It is large, because saved outputs contain viewers.
_MAGIC = re.compile(r"(\s*)%%grade(?!\S)([^\r\n]*)")
_WORD = re.compile(r"""--\w+[=\s]\s*\S+|"([^"]*)"|'([^']*)'|(\S+)""")  # An option has no group.


def read_notebook(path: Path, challenge: Challenge) -> Submission:
    """Takes the last `%%grade` cell for the challenge. Lines count from the top of that cell."""
    graded = {
        number: (source, _challenge_named(magic[2]))
        for number, source in _code_cells(path).items()
        if (magic := _MAGIC.match(source))
    }
    numbers = [number for number, (_, name) in graded.items() if challenge.is_called(name)]
    if not numbers:
        if others := sorted({name for _, name in graded.values() if name}):
            raise fault("invalid-kernel.other-cells", file=path.name, id=challenge.id, names=others[:8])
        raise fault("invalid-kernel.no-cell", file=path.name, id=challenge.id)
    file = f"{path.name}#{numbers[-1]}" if numbers[1:] else path.name
    return Submission(kernel_text(graded[numbers[-1]][0], path.name), file, str(path), path.resolve().parent)


def kernel_text(cell: str, file: str) -> str:
    """Turns the magic into a comment, so that each line keeps its number."""
    if len(cell.encode(errors="replace")) > MAX_SOURCE_BYTES:
        raise fault("limit-exceeded.source-size", file=file, limit=MAX_SOURCE_BYTES)
    return _MAGIC.sub(r"\1# %%grade\2", re.sub(r"\r\n?", "\n", cell), count=1)


def _challenge_named(arguments: str) -> str:
    return next(filter(None, map("".join, _WORD.findall(arguments))), "")


def _code_cells(path: Path) -> dict[int, str]:
    """Returns the code cells' texts, by their places among all cells, counted from 1."""
    data = read_bytes(path, MAX_NOTEBOOK_BYTES)
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise fault("limit-exceeded.notebook-size", file=path.name, limit=MAX_NOTEBOOK_BYTES >> 20)
    if not data.strip():
        raise fault("invalid-kernel.empty-file", file=path.name)
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise fault("invalid-kernel.broken-notebook", file=path.name, reason=str(error)) from None
    try:
        cells = enumerate(notebook["cells"], 1)
        return {number: "".join(cell["source"]) for number, cell in cells if cell["cell_type"] == "code"}
    except (KeyError, TypeError):
        raise fault("invalid-kernel.not-a-notebook", file=path.name) from None
