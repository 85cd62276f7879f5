"""A challenge's short prose, from `hints.toml`: hints, likely causes and its own requirements."""

from pathlib import Path
from typing import NamedTuple

from grader.course.manifest import Table
from simulator.diagnostics import CODES


class TodoHints(NamedTuple):
    title: str
    hints: list[str]  # from a nudge to nearly the answer
    comment: str | None = None  # only a translation has one, in place of the skeleton's


class Advice(NamedTuple):
    message: str
    help: str


class Hints(NamedTuple):
    title: str | None  # only a translation has one, in place of the manifest's
    todos: dict[int, TodoHints]
    diagnostics: dict[str, list[str]]  # by code
    mistakes: dict[str, Advice]
    requirements: dict[str, Advice]
    comments: dict[str, str]  # a translation's words for the other comments and docstrings, by the original's


def read_hints(file: Path) -> Hints:
    top = Table.read(file).only(("title", "todo", "diagnostic", "mistake", "requirement", "comments"))
    todos = {}
    for number, table in top.table("todo").tables("title", "hints", "comment").items():
        if not number.isdecimal():
            raise top.error("todo-number", f"todo.{number}")
        todos[int(number)] = TodoHints(
            table.get("title", str), table.texts("hints"), table.get("comment", str, None)
        )
    by_code = top.table("diagnostic").only(CODES).tables("hints")
    comments = top.table("comments")
    return Hints(
        top.get("title", str, None),
        todos,
        {code: table.texts("hints") for code, table in by_code.items()},
        _advice(top.table("mistake")),
        _advice(top.table("requirement")),
        {original: comments.get(original, str) for original in comments.data},
    )


def _advice(section: Table) -> dict[str, Advice]:
    tables = section.tables(*Advice._fields)
    return {name: Advice(table.get("message", str), table.get("help", str)) for name, table in tables.items()}
