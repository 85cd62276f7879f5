"""Decides which entries are one learner's, and tells namesakes apart."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.cohort.entries import Entry


class Identity(NamedTuple):
    name: str
    tag: str  # a platform's number for the learner, or else a path
    roster: str | None = None  # a list of learners in which two tags are two people


def with_learners(found: Sequence[tuple[Identity, Entry]]) -> Iterator[Entry]:
    """One name is one learner, unless two of its tags answer one challenge or stand in one roster."""
    tags: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for who, entry in found:
        for kind, place in (("roster", who.roster), ("challenge", entry.challenge)):
            if place is not None:
                tags[_composed(who.name), kind, place].add(who.tag)
    shared = {name for (name, *_), met in tags.items() if len(met) > 1}
    for who, entry in found:
        name = _composed(who.name)
        yield entry._replace(learner=f"{name} ({who.tag})" if name in shared else name)


def _composed(name: str) -> str:
    """macOS spells é as two characters."""
    return unicodedata.normalize("NFC", name)
