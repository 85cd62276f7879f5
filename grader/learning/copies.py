"""The two copies of a learner's kernel, a script and a notebook's cell, and how two texts compare."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.course.challenge import Challenge
from grader.course.editions import given_skeletons
from grader.course.submission import read_submission
from grader.course.todos import body_of, find_todos, with_bodies
from simulator.errors import KernelError

Fingerprint = dict[str, str]  # a digest of each TODO by its number, and of all the rest
_REST = "rest"
_VERSION = re.compile(r"\s+# v([0-9]{1,9})\s*$")


class Cell(NamedTuple):
    """Its first line may end in `# v3`. That tells which version of the script the cell was edited from."""

    heading: str
    version: str
    text: str

    @classmethod
    def parse(cls, source: str) -> "Cell":
        line, _, text = re.sub(r"\r\n?", "\n", source).lstrip().partition("\n")
        version = _VERSION.search(line)
        heading = _VERSION.sub("", line).removeprefix("# ").removeprefix("// ").rstrip()
        return cls(heading, version[1] if version else "", tidy(text))

    @property
    def source(self) -> str:
        return f"{self.heading}{f'  # v{self.version}' if self.version else ''}\n{self.text}"


def tidy(text: str) -> str:
    return text.lstrip("\n").rstrip()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def fingerprint(text: str) -> Fingerprint:
    todos = find_todos(text)
    parts = {str(number): "\n".join(body_of(text, todo)) for number, todo in todos.items()}
    parts[_REST] = with_bodies(text, {number: [] for number in todos})
    return {name: digest(part) for name, part in parts.items()}


def skeletons(challenge: Challenge) -> Iterator[str]:
    return map(tidy, given_skeletons(challenge))


def filled_todos(text: str) -> int:
    return sum(not todo.is_open for todo in find_todos(text).values())


def text_of(path: Path, challenge: Challenge) -> str | None:
    """Returns the kernel of a script or a notebook, or None if it cannot be read."""
    try:
        text = read_submission(path, challenge).text
    except KernelError:
        return None
    return Cell.parse(text).text if path.suffix == ".ipynb" else tidy(text)


def is_blank(path: Path, challenge: Challenge) -> bool:
    """Says whether a file holds the skeleton, untouched."""
    return (text := text_of(path, challenge)) is not None and text in skeletons(challenge)


def furthest(paths: list[Path], challenge: Challenge) -> Path:
    """Returns the edited copy with the most TODOs filled in. Of equals, it is the one saved last."""

    def progress(path: Path) -> tuple[int, ...]:
        text = text_of(path, challenge) or ""
        if text in skeletons(challenge):
            return (0,)
        return 1, filled_todos(text), path.stat().st_mtime_ns

    return max(paths, key=progress) if paths[1:] else paths[0]


def combined(first: str, second: str, bases: list[Fingerprint]) -> str | None:
    """Returns a text with the changes of both since a base, or None if both changed the same part."""
    ours, theirs = fingerprint(first), fingerprint(second)
    if ours.keys() != theirs.keys():
        return None
    frame, bodies = first, {}
    for part in ours:
        unchanged = {base.get(part) for base in bases}
        if theirs[part] == ours[part] or theirs[part] in unchanged:
            source = first
        elif ours[part] in unchanged:
            source = second
        else:
            return None
        if part == _REST:
            frame = source
        else:
            bodies[int(part)] = body_of(source, find_todos(source)[int(part)])
    return with_bodies(frame, bodies)
