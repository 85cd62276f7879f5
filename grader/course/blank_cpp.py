"""The blank file of a C++ skeleton. It finds declarations by their brackets, with no compiler."""

import re
import textwrap
from collections.abc import Iterator
from itertools import filterfalse, takewhile
from typing import NamedTuple

from grader.course.cpp_text import SECTION, masked
from grader.course.todos import CPP_RULE, body_of, find_todos, with_bodies

# What ends without a semicolon: a directive, either end of a namespace, and a macro's call.
_SHORT = re.compile(
    r"#(?:.*\\\n)*.*|(?:inline\s+)?namespace\b[\w\s:]*\{|extern\s*\{|\};?"
    r"|[A-Z][A-Z0-9_]+\([^()]*\)(?=[ \t]*\n)"
)
_FUNCTION = re.compile(r"(?:template\s*<[^{}]*?>)?[^={}]*?\([^{}]*\)[^={}()]*")
_TYPE = re.compile(r"(?:template\s*<[^{}]*?>\s*)?(?:class|struct|union|enum)\s+(?:class\s+)?(\w+)[^{};()]*\{")
_DECLARED = re.compile(r"(\w+)\s*=")
_COMMENT_LINES = re.compile(r"(?m)(?:^[ \t]*//(?!\s*====).*\n)+")
_CORES = re.compile(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*\w+\s*\)\s*;")


class _Declaration(NamedTuple):
    lead: str  # the comments and empty lines above it
    text: str
    code: str  # the text, with spaces in place of comments and literals
    function: str | None  # its name, if it defines one

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.code))


def blank_cpp(skeleton: str, kernel_comment: str, host_comment: str) -> str | None:
    """Keeps what is not device code, and empties kernels and tiling functions. None means no kernel."""
    declarations = list(_declarations(_unfenced(skeleton)))
    tilers = set(re.findall(r"Tiling\s*\(\s*(?:\w+::)*(\w+)\s*\)", "".join(d.code for d in declarations)))
    kept: dict[int, _Declaration] = {}
    helpers: dict[int, _Declaration] = {}
    lost: set[str] = set()
    for index, each in enumerate(declarations):
        words = each.words
        if each.function and "__global__" in words:
            kept[index] = _emptied(each, [*_CORES.findall(each.code), textwrap.indent(kernel_comment, "// ")])
        elif each.function in tilers:
            kept[index] = _emptied(each, [textwrap.indent(host_comment, "// "), "return ge::GRAPH_FAILED;"])
        elif each.code.startswith("#") or each.function == "main":
            kept[index] = each
        elif each.function and ("__aicore__" not in words or "constexpr" in _head(each)):
            helpers[index] = each
        elif ("__aicore__" in words and "__global__" not in words) or words & lost:
            named = None if each.function else _TYPE.match(each.code) or _DECLARED.search(each.code)
            lost |= {named[1]} if named else set()
        else:
            kept[index] = each
    if not any(each.function and "__global__" in each.words for each in kept.values()):
        return None
    while True:  # A constant, an OpDef or `main` may need a helper.
        needed = set().union(*(each.words for each in kept.values()))
        more = {
            index: each for index, each in helpers.items() if index not in kept and each.function in needed
        }
        if not more:
            break
        kept |= more

    parts = [
        _without_todos(each.lead) + kept[index].text if index in kept else _sections(each.lead)
        for index, each in enumerate(declarations)
    ]
    return re.sub(r"\n{3,}", "\n\n", "".join(parts)).strip("\n") + "\n"


def _unfenced(skeleton: str) -> str:
    """Where a TODO stands in code that is kept, such as `main`, its task stays as a plain comment."""
    tasks = {}
    for number, todo in find_todos(skeleton).items():
        body = body_of(skeleton, todo)
        if not re.search("__aicore__|__global__", masked("\n".join(body))):  # It may hold whole functions.
            task = "\n".join(takewhile(lambda line: line.lstrip().startswith("//"), body))
            tasks[number] = [re.sub(r"TODO\s*[0-9]+[:：.]?\s*", "", task, count=1)]
    return "\n".join(filterfalse(CPP_RULE.fullmatch, with_bodies(skeleton, tasks).split("\n")))


def _declarations(text: str) -> Iterator[_Declaration]:
    """Those in a namespace come one by one. The last is empty, and has the comments at the end."""
    code, position = masked(text), 0
    while position < len(text):
        start = len(code) - len(code[position:].lstrip())
        short = _SHORT.match(code, start)
        end, function = (short.end(), None) if short else _end_of(code, start)
        rest = code[end:].partition("\n")[0]
        end += 0 if rest.strip() else len(rest)  # A comment on its last line belongs to it.
        yield _Declaration(text[position:start], text[start:end], code[start:end], function)
        position = end


def _end_of(code: str, start: int) -> tuple[int, str | None]:
    depth, function = 0, None
    for mark in re.compile(r"[;(){}]").finditer(code, start):
        if mark[0] == "{" and not depth and not function:
            function = _FUNCTION.fullmatch(code, start, mark.start())
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if not depth and (mark[0] == ";" or mark[0] == "}" and function):
            return mark.end(), _function_name(function[0]) if function else None
    return len(code), None


def _function_name(head: str) -> str:
    """Marks such as `__mix__(1, 2)` look like a name with parameters."""
    return next(iter(re.findall(r"\b(?!__)(\w+)\s*\(", head)), "operator")


def _head(function: _Declaration) -> str:
    return function.code[: function.code.index("{") + 1]


def _emptied(function: _Declaration, lines: list[str]) -> _Declaration:
    head, body = _head(function), textwrap.indent("\n".join(lines), "    ")
    return function._replace(text=f"{function.text[: len(head)]}\n{body}\n}}", code=head)


def _without_todos(lead: str) -> str:
    return _COMMENT_LINES.sub(lambda run: "" if "TODO" in run[0] else run[0], lead)


def _sections(lead: str) -> str:
    return "".join(f"\n\n{line}" for line in lead.split("\n") if SECTION.fullmatch(line))
