"""Writes to a terminal or a CI log. Text that a CI runner would run as a command is escaped."""

import json
import re
from collections.abc import Iterable
from typing import TextIO

from grader.messages import catalogue
from grader.messages.terminal import plain

_MODERN_COMMAND = re.compile(r"^([^\w\n]*?:)(?=:)", re.MULTILINE)
_OLD_COMMAND = re.compile(r"#(?=#\w*\[)")  # It counts anywhere in a line.


def inert(text: str) -> str:
    text = plain(text).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
    return _OLD_COMMAND.sub("# ", _MODERN_COMMAND.sub(r"\1 ", text))


def one_line(text: str) -> str:
    """Escapes line breaks too, so that a name cannot imitate a line of our output."""
    return plain(text).replace("\n", r"\n").replace("\t", r"\t")


def write_json_list(items: Iterable[object], stream: TextIO) -> None:
    stream.write("[")
    for index, item in enumerate(items):
        stream.write(",\n" * bool(index) + _OLD_COMMAND.sub(r"\\u0023", json.dumps(item)))
    stream.write("]")


class Log:
    def __init__(self, stream: TextIO, language: str) -> None:
        self.stream, self.words = stream, catalogue(language)

    def write(self, text: str = "") -> None:
        print(inert(text), file=self.stream, flush=True)

    def say(self, key: str, /, **fields: object) -> None:
        self.write(one_line(self.words.term(key, **fields)))

    def quote(self, text: str) -> None:
        """Marks each line as the submission's, so that it cannot imitate a verdict."""
        self.write("\n".join(f"  | {line}" for line in plain(text).splitlines()))
