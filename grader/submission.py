"""Turns a path into source text. Nothing here runs the learner's code."""

import codecs
import contextlib
import importlib.util
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from simulator.diagnostics import Line
from simulator.errors import fault

if TYPE_CHECKING:
    from grader.challenge import Challenge

MAX_SOURCE_BYTES = 1 << 20
_DECLARED = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_SLOW_ENCODINGS = ("punycode", "idna")  # They are for host names, and take quadratic time.


class Submission(NamedTuple):
    text: str
    file: str  # the name under which diagnostics quote its lines
    path: str = ""  # where it came from, for the verdict
    folder: Path | None = None  # where the modules that it imports may lie


def read_bytes(path: Path, limit: int) -> bytes:
    """Returns one byte more than the limit if the file is too long."""
    try:
        with path.open("rb") as stream:
            return stream.read(limit + 1)
    except OSError as error:
        raise fault("invalid-kernel.unreadable-file", file=path.name, reason=error.strerror) from None


def read_file(path: Path) -> Submission:
    data = read_bytes(path, MAX_SOURCE_BYTES)
    if len(data) > MAX_SOURCE_BYTES:
        raise fault("limit-exceeded.source-size", file=path.name, limit=MAX_SOURCE_BYTES)
    try:
        _refuse_slow_encoding(data, path.name)
        text = importlib.util.decode_source(data)
    except (SyntaxError, UnicodeError, LookupError) as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise fault(
            "invalid-kernel.undecodable", (Line(path.name, line),), file=path.name, reason=str(error)
        ) from None
    return Submission(text, path.name, str(path), path.resolve().parent)


def _refuse_slow_encoding(data: bytes, file: str) -> None:
    """Not by `tokenize.detect_encoding`, which from Python 3.14 on decodes the lines that it reads."""
    for number, line in enumerate(data.split(b"\n", 2)[:2], 1):
        if declared := _DECLARED.match(line):
            with contextlib.suppress(LookupError):  # Python knows more spellings, and has its own complaint.
                if (name := codecs.lookup(declared[1].decode()).name) in _SLOW_ENCODINGS:
                    raise fault(
                        "invalid-kernel.odd-encoding", (Line(file, number),), file=file, encoding=name
                    )


def _read_notebook(path: Path, challenge: "Challenge") -> Submission:
    from grader.notebook_cell import read_notebook

    return read_notebook(path, challenge)


# By suffix. A file with any other suffix is read as Python.
READERS: dict[str, Callable[[Path, "Challenge"], Submission]] = {
    ".py": lambda path, challenge: read_file(path),
    ".ipynb": _read_notebook,
}


def read_submission(path: Path, challenge: "Challenge") -> Submission:
    """Reads a file, or the one file of a folder that holds the challenge's kernel."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long name)
        raise fault("usage.no-such-path", path=str(path))
    if path.is_dir():
        path = kernel_file(path, challenge)
    if not path.is_file():
        raise fault("invalid-kernel.not-a-file", path=str(path))
    return READERS.get(path.suffix.lower(), READERS[".py"])(path, challenge)


def kernel_file(folder: Path, challenge: "Challenge") -> Path:
    if (folder / challenge.file).is_file():
        return folder / challenge.file
    files = sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in READERS and path.is_file() and not path.name.startswith(".")
    )
    candidates = [path for path in files if _defines(path, challenge.kernel)] or files
    candidates = candidates or _one_folder_down(folder, challenge.file)
    if not candidates:
        raise fault("invalid-kernel.empty-folder", path=str(folder), file=challenge.file)
    if len(candidates) > 1:
        names = [path.relative_to(folder).as_posix() for path in candidates[:8]]
        raise fault("invalid-kernel.several-files", path=str(folder), files=names, file=challenge.file)
    return candidates[0]


def _one_folder_down(folder: Path, file: str) -> list[Path]:
    """Unpacking an archive leaves a folder in a folder. Only one that `checked_files` enters may count."""
    return [
        path
        for path in sorted(folder.glob(f"[!._]*/{file}"))
        if path.is_file()
        and not path.parent.is_symlink()
        and not os.path.lexists(path.with_name("pyvenv.cfg"))
    ]


def _defines(path: Path, kernel: str) -> bool:
    try:
        with path.open("rb") as stream:
            return bool(re.search(rb"def\s+%b\b" % kernel.encode(), stream.read(MAX_SOURCE_BYTES)))
    except OSError:
        return False
