"""argparse's own words, for which Python ships no translation."""

import argparse
import re

from grader.messages import catalogue
from simulator.messages.text import columns, wrapped

_USAGE = "usage: "


def reworded(text: str, language: str) -> str:
    """Translates a sentence of argparse, if it matches a template of the English `argparse` table."""
    for key, template in catalogue("en").table("argparse").items():
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.*?)", re.escape(template))
        if match := re.fullmatch(pattern, text, re.DOTALL):
            fields = match.groupdict()
            if "complaint" in fields:
                fields["complaint"] = reworded(fields["complaint"], language)
            return catalogue(language).lookup("argparse", key).format(**fields)
    return text


def formatter(language: str) -> type[argparse.HelpFormatter]:
    class Formatter(argparse.HelpFormatter):
        def format_help(self) -> str:
            """The usage's further lines are indented by the English word, so ours is padded to match."""
            word = reworded(_USAGE.strip(), language)
            return super().format_help().replace(_USAGE, word + " " * (len(_USAGE) - columns(word)), 1)

        def start_section(self, heading: str | None) -> None:
            super().start_section(heading and reworded(heading, language))

        def _split_lines(self, text: str, width: int) -> list[str]:
            return list(wrapped(text, width))

        def _fill_text(self, text: str, width: int, indent: str) -> str:
            return "\n".join(indent + line for line in wrapped(text, width - len(indent)))

    return Formatter
