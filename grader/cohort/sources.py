"""Tells which challenges a file answers, from its name and its text. Nothing here runs it."""

import re
from functools import cache
from typing import NamedTuple

from grader.cohort.entries import without_extra_suffix
from grader.cohort.layouts import Course
from grader.cohort.tree import Item
from grader.course.challenge import Challenge
from grader.course.notebook_cell import MAX_NOTEBOOK_BYTES
from grader.course.source import MAX_SOURCE_BYTES, read_bytes
from grader.learning.copies import skeletons, text_of
from simulator.errors import KernelError

_FUNCTION = re.compile(r"def\s+(\w+)")
_CELL = re.compile(r'"%%grade +(\w+)')  # in a notebook's JSON
_IMPORT = re.compile(r"(?:from|import) +(\w+)")
_COPY_NUMBER = re.compile(r"(?: ?[(（][0-9]+[)）]|-[0-9]+)(?=\.\w+$)")  # from a browser, or from Canvas
_skeletons = cache(skeletons)


class Source(NamedTuple):
    item: Item
    challenges: tuple[Challenge, ...]
    has_kernel: bool  # even if it is for no challenge of this course
    imports: frozenset[str]
    depth: int = 0  # in its hand-in

    def text(self, challenge: Challenge) -> str | None:
        return text_of(self.item.path, challenge)

    def is_blank(self, challenge: Challenge) -> bool:
        return self.text(challenge) in _skeletons(challenge)


def source_of(item: Item, course: Course, depth: int = 0) -> Source:
    name = without_extra_suffix(item.name).casefold()
    is_notebook = name.endswith(".ipynb")
    text = _start_of(item, MAX_NOTEBOOK_BYTES if is_notebook else MAX_SOURCE_BYTES)
    functions, cells = set(_FUNCTION.findall(text)), set(_CELL.findall(text) if is_notebook else [])
    known, plain_name = course.challenges.values(), _COPY_NUMBER.sub("", name)
    challenges = (
        [each for each in known if any(map(each.is_called, cells))]
        or [each for each in known if plain_name == each.file.casefold()]
        or _one_for_each_kernel([each for each in known if each.kernel in functions], text)
    )
    has_kernel = bool(challenges or cells) or any(function.endswith("kernel") for function in functions)
    return Source(item, tuple(challenges), has_kernel, frozenset(_IMPORT.findall(text)), depth)


def _one_for_each_kernel(challenges: list[Challenge], text: str) -> list[Challenge]:
    """Challenges in two dialects may share a kernel's name. The dialect that the text names most wins."""
    by_mentions = sorted(challenges, key=lambda challenge: text.count(challenge.dialect))
    return list({challenge.kernel: challenge for challenge in by_mentions}.values())


def _start_of(item: Item, limit: int) -> str:
    try:
        return read_bytes(item.path, limit).decode("latin-1") if item.is_file else ""
    except KernelError:
        return ""
