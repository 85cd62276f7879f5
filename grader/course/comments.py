"""Translates a source text's comments and docstrings, and leaves its code as it is."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from grader.course.todos import RULE

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


class Remark(NamedTuple):
    """A docstring, a comment after code, or a run of comment lines. Positions are (line from 0, column)."""

    start: tuple[int, int]
    end: tuple[int, int]
    words: str  # on one line, with single spaces
    kind: str  # "docstring", "trailing" or "block"


def remarks(text: str) -> list[Remark]:
    """Returns them in the text's order, without the rules of TODOs. A text that is not Python has none."""
    try:
        return sorted(remark for remark in (*_docstrings(text), *_comments(text)) if remark.words)
    except (SyntaxError, tokenize.TokenError):
        return []


def with_remarks(text: str, translations: Mapping[str, str]) -> str:
    """Replaces each remark whose words are a key. The others stay."""
    wanted = {_one_line(original): words.strip() for original, words in translations.items()}
    lines = text.split("\n")
    for remark in reversed(remarks(text) if wanted else []):
        if wanted.get(remark.words):
            (first, start), (last, end) = remark.start, remark.end
            before, after = lines[first][:start], lines[last][end:]
            lines[first : last + 1] = [before + _spelled(wanted[remark.words], remark.kind, before) + after]
    return "\n".join(lines)


def _spelled(words: str, kind: str, indent: str) -> str:
    lines = words.splitlines()
    if kind == "trailing":
        return f"# {' '.join(lines)}"
    if kind == "block":
        return f"\n{indent}".join(f"# {line}".rstrip() for line in lines)
    margin = indent[: len(indent) - len(indent.lstrip())]
    first, *rest = (re.sub(r'\\|"(?=""|$)', r"\\\g<0>", line) for line in lines)
    more = "".join(f"\n{margin}{line}" if line else "\n" for line in rest)
    return f'"""{first}{more}\n{margin}"""' if rest else f'"""{first}"""'


def _docstrings(text: str) -> Iterator[Remark]:
    lines = text.split("\n")

    def position(line: int, offset: int) -> tuple[int, int]:
        return line - 1, len(lines[line - 1].encode()[:offset].decode())  # `ast` counts bytes.

    for node in ast.walk(ast.parse(text)):
        if isinstance(node, _DOCUMENTED) and (words := ast.get_docstring(node)):
            at = node.body[0]
            start, end = (
                position(at.lineno, at.col_offset),
                position(at.end_lineno or 0, at.end_col_offset or 0),
            )
            yield Remark(start, end, _one_line(words), "docstring")


def _comments(text: str) -> list[Remark]:
    found: list[Remark] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT or RULE.fullmatch(token.string):
            continue
        line, column = token.start[0] - 1, token.start[1]
        kind = "trailing" if token.line[:column].strip() else "block"
        start, words = (line, column), token.string[1:]
        last = found[-1] if found else None
        if last and kind == last.kind == "block" and (last.end[0] + 1, last.start[1]) == start:
            start, words = last.start, f"{found.pop().words} {words}"
        found.append(Remark(start, (line, token.end[1]), _one_line(words), kind))
    return found


def _one_line(words: str) -> str:
    return " ".join(words.split())
