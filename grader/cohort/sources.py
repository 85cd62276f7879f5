"""Tells which challenges a file answers, from its name and its text. Nothing here runs it."""

import re
from functools import cache
from typing import NamedTuple

from grader.cohort.entries import is_cpp_source, without_extra_suffix
from grader.cohort.layouts import Course
from grader.cohort.tree import Item, Tree
from grader.course.challenge import CPP, Challenge
from grader.course.editions import given_files
from grader.course.notebook_cell import MAX_NOTEBOOK_BYTES
from grader.course.source import MAX_SOURCE_BYTES, read_bytes
from grader.learning.copies import text_of, tidy
from simulator.errors import KernelError

_FUNCTION = re.compile(r"def\s+(\w+)")
_CELL = re.compile(r'"%%grade +(\w+)')  # in a notebook's JSON
_IMPORT = re.compile(r"(?:from|import) +(\w+)")
_CPP_KERNEL = re.compile(
    r"__global__[^;{}]{0,200}?\bvoid\s+(?:__\w+__\s+)?(\w+)\s*\([^;{}()]*+\)[^;{}()]*+\{"
)
_MAIN = re.compile(r"\bmain\s*\(")
_MOST_KERNEL_FILES = 16  # that are read of a project
_COPY_NUMBER = re.compile(r"(?: ?[(（][0-9]+[)）]|-[0-9]+)(?=\.\w+$)")  # from a browser, or from Canvas


@cache
def _untouched(challenge: Challenge) -> list[str]:
    return list(map(tidy, given_files(challenge)))


class Source(NamedTuple):
    """A file, or the folder of an operator project."""

    item: Item
    challenges: tuple[Challenge, ...]
    has_kernel: bool  # even if it is for no challenge of this course
    imports: frozenset[str]
    depth: int = 0  # in its hand-in

    def is_in_language_of(self, challenge: Challenge) -> bool:
        is_cpp = is_cpp_source(self.item.name) or self.item.is_folder
        return is_cpp == (challenge.dialect == CPP) or _is_notebook(self.item)

    def text(self, challenge: Challenge) -> str | None:
        return text_of(self.item.path, challenge)

    def is_blank(self, challenge: Challenge) -> bool:
        return self.text(challenge) in _untouched(challenge)


def source_of(item: Item, course: Course, depth: int = 0, expected: Challenge | None = None) -> Source:
    """`expected` is the challenge that the file was handed in for, if that is known."""
    is_notebook = _is_notebook(item)
    text = _start_of(item, MAX_NOTEBOOK_BYTES if is_notebook else MAX_SOURCE_BYTES)
    plain_name = _COPY_NUMBER.sub("", without_extra_suffix(item.name).casefold())
    if is_cpp_source(item.name) or (plain_name.endswith(".txt") and _CPP_KERNEL.search(text)):
        form = "operator" if "OP_ADD" in text else "program" if _MAIN.search(text) else "kernel"
        return _cpp_source(item, plain_name, text, form, course, depth, expected)
    functions, cells = set(_FUNCTION.findall(text)), set(_CELL.findall(text) if is_notebook else [])
    known = course.challenges.values()
    in_python = [each for each in known if each.dialect != CPP]
    challenges = (
        [each for each in known if any(map(each.is_called, cells))]
        or [each for each in in_python if plain_name == each.file.casefold()]
        or _one_for_each_kernel([each for each in in_python if each.kernel in functions], text)
    )
    has_kernel = bool(challenges or cells) or any(function.endswith("kernel") for function in functions)
    return Source(item, tuple(challenges), has_kernel, frozenset(_IMPORT.findall(text)), depth)


def project_of(item: Item, tree: Tree, course: Course, depth: int, expected: Challenge | None) -> Source:
    parts = (part for part in tree.children(item) if part.name == "op_kernel")
    files = [file for part in parts for file in tree.children(part) if is_cpp_source(file.name)]
    text = "\n".join(_start_of(file, MAX_SOURCE_BYTES) for file in files[:_MOST_KERNEL_FILES])
    unpacked = item._replace(path=tree.folder_of(item) or item.path)
    return _cpp_source(unpacked, "", text, "operator", course, depth, expected)


def _cpp_source(
    item: Item, name: str, text: str, form: str, course: Course, depth: int, expected: Challenge | None
) -> Source:
    """A challenge and a task may share a file's name and a kernel's. Then the form tells them apart."""
    kernels = set(_CPP_KERNEL.findall(text))

    def signs(challenge: Challenge) -> tuple[bool, bool]:
        return challenge.file.casefold() == name, challenge.kernel in kernels

    fitting = [each for each in course.gradable if each.dialect == CPP and any(signs(each))]
    fitting.sort(key=lambda each: (each == expected, each.form == form, *signs(each)), reverse=True)
    return Source(item, tuple(fitting[:1]), bool(kernels), frozenset(), depth)


def _is_notebook(item: Item) -> bool:
    return without_extra_suffix(item.name).casefold().endswith(".ipynb")


def _one_for_each_kernel(challenges: list[Challenge], text: str) -> list[Challenge]:
    """Challenges in two dialects may share a kernel's name. The dialect that the text names most wins."""
    by_mentions = sorted(challenges, key=lambda challenge: text.count(challenge.dialect))
    return list({challenge.kernel: challenge for challenge in by_mentions}.values())


def _start_of(item: Item, limit: int) -> str:
    try:
        return read_bytes(item.path, limit).decode("latin-1") if item.is_file else ""
    except KernelError:
        return ""
