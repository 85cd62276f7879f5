"""Finds the kernels in a source, for the launchers that a build generates around it."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from simulator.diagnostics import Line
from simulator.frontends.ascendc.cpp.rewrite import QUOTED

_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*|/\*.*?\*/|{QUOTED}", re.DOTALL)
_KERNEL = re.compile(
    r'(?:\btemplate\s*<([^;{}]*?)>[\w\s"(),]*?)?\b__global__\b[^;{}]*?\bvoid\s+(?:__\w+__\s+)*(\w+)\s*\(([^;{}]*)\)\s*\{'
)


class Kernel(NamedTuple):
    name: str
    line: Line
    template_parameters: list[str]  # the declaration of each
    parameters: list[str]


def code_of(path: Path) -> str:
    """Returns the text with no comments. Its lines keep their numbers."""
    return _COMMENT_OR_LITERAL.sub(
        lambda found: found[0] if found[0][0] != "/" else " " + "\n" * found[0].count("\n"),
        path.read_text(encoding="utf-8-sig", errors="replace"),
    )


def kernels_in(path: Path) -> list[Kernel]:
    code = code_of(path)
    return [
        Kernel(
            found[2],
            Line(str(path.absolute()), code.count("\n", 0, found.start(2)) + 1),
            _split(found[1] or ""),
            _split(found[3]),
        )
        for found in _KERNEL.finditer(code)
    ]


def _split(text: str) -> list[str]:
    parts = [part.partition("=")[0].strip() for part in re.split(r",(?![^<]*>)", text)]
    return [part for part in parts if part not in ("", "void")]


def including(path: Path) -> str:
    return f'#include "{path.absolute()}"\n'


def placed_at(line: Line) -> str:
    """Makes the compiler blame this line for the next one."""
    return f'#line {line.number} "{line.file}"\n'


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(text))
