"""Reads C++ as tokens. Any text has tokens, so a half-written answer can be read too."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

# The line that starts one file of an operator project.
SECTION = re.compile(r"(?m)^[ \t]*//[ \t]*={3,}[ \t]*(op_(?:host|kernel)/\w[\w.]{0,80})[ \t]*={3,}[ \t]*$")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=")
# An unclosed comment or literal runs to the end, so that no text is read twice. `>>` is two tokens.
_TOKEN = re.compile(
    r"""(?P<comment> //(?:\\\n|[^\n])* | /\*.*?(?:\*/|\Z) )
      | (?P<literal> R"(?P<tag>\w{0,16})\(.*?(?:\)(?P=tag)"|\Z)
                   | "(?:\\.|[^"\\\n])*"? | '(?:\\.|[^'\\\n])*'? )
      | (?P<number> \.?[0-9](?:[eEpP][-+]|'?[\w.])* )
      | (?P<name> \w+ )
      | (?P<symbol> :: | -> | \+\+ | -- | && | \|\| | <<=? | [-+*/%&|^<>=!]= | \S )""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str  # "comment", "literal", "number", "name" or "symbol"
    text: str
    start: int  # its offset in the source
    line: int  # from 1

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@lru_cache(maxsize=4)
def tokens(text: str) -> tuple[Token, ...]:
    found, line, counted = [], 1, 0
    for match in _TOKEN.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        found.append(Token(match.lastgroup or "", match[0], counted, line))
    return tuple(found)


def code_tokens(text: str) -> list[Token]:
    return [token for token in tokens(text) if token.kind != "comment"]


def masked(text: str, literal: str = " ") -> str:
    """Returns the text with spaces over its comments and `literal` over its literals. No offset changes."""
    code, covers = list(text), {"comment": " ", "literal": literal}
    for token in tokens(text):
        if token.kind in covers:
            code[token.start : token.end] = re.sub(r".", covers[token.kind], token.text)
    return "".join(code)


def partners(code: list[Token]) -> dict[int, int] | None:
    """Maps each bracket's index to its partner's, both ways. Returns None if they do not pair up."""
    pairs, opened = {}, []
    for index, token in enumerate(code):
        if token.text in CLOSERS:
            opened.append(index)
        elif token.text in CLOSERS.values():
            if not opened or CLOSERS[code[opened[-1]].text] != token.text:
                return None
            pairs[index], pairs[opened[-1]] = opened[-1], index
            opened.pop()
    return None if opened else pairs


def code_outside(text: str, lines: Container[int]) -> str | None:
    """Returns the tokens and section names on other lines, or None if the brackets do not pair up."""
    if partners(code_tokens(text)) is None:
        return None
    kept = []
    for token in tokens(text):
        if token.line in lines:
            continue
        if token.kind != "comment":
            kept.append(token.text)
        elif section := SECTION.fullmatch(token.text):
            kept.append(section[1])
    return " ".join(kept)


def changes_shared_name(text: str, lines: Container[int]) -> bool:
    """Says whether these lines return, or declare, assign or call a method of something named elsewhere."""
    code = code_tokens(text)
    elsewhere = {token.text for token in code if token.kind == "name" and token.line not in lines}
    for before, token, after, member in zip(code, code[1:], code[2:], [*code[3:], *code[:1]], strict=False):
        if token.line not in lines or token.kind != "name":
            continue
        is_declared = (before.kind == "name" or before.text == ">") and after.text in ("(", "{", "[", ";")
        is_changed = after.text in (*ASSIGNMENTS, "++", "--") or before.text in ("++", "--")
        is_called = after.text in (".", "->") and not member.text.startswith("Get")
        if token.text == "return" or (token.text in elsewhere and (is_declared or is_changed or is_called)):
            return True
    return False
