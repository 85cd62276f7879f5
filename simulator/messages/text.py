"""Measures and wraps text in a terminal's cells, of which a Chinese character takes two."""

import re
import unicodedata
from collections.abc import Iterator

__all__ = ["columns", "wrapped"]

_IDEOGRAPHS = r"\u3400-\u9fff"
_OPENING, _CLOSING = "（《「“", "，。、；：？！）》」”…"
# What stays on one line: an ideograph, or a word with its short `quoted code`, and the punctuation around it.
# A backtick before a space or a stop ends a longer quotation.
_PIECE = re.compile(
    rf"\s*[{_OPENING}]*"
    rf"(?:(?:`(?![\s,.;:)])[^`]{{1,40}}`|[^\s{_IDEOGRAPHS}{_OPENING}{_CLOSING}])+|\S)"
    rf"[{_CLOSING},.;:?!)]*"
)


def columns(text: str) -> int:
    """Returns how many cells the text takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def wrapped(text: str, width: int) -> Iterator[str]:
    """Breaks at spaces and between ideographs, which `textwrap` would count as narrow."""
    for paragraph in text.split("\n"):
        line = ""
        for piece in _PIECE.findall(paragraph):
            if line and columns(line + piece) > width:
                yield line
                line, piece = "", piece.lstrip()
            line += piece
        yield line
