"""The pieces of HTML that a cohort's page is made of. Each takes text, and keeps it text."""

from html import escape
from urllib.parse import quote

from grader.cohort.log import one_line

LONGEST_TEXT = 300


def text(value: object) -> str:
    whole = str(value)
    return escape(one_line(whole if len(whole) <= LONGEST_TEXT else f"{whole[:LONGEST_TEXT]}…"))


def link(words: str, report: str | None) -> str:
    return f'<a href="{quote(report)}">{text(words)}</a>' if report else text(words)
