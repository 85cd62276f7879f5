"""Sorts the paths that a change touches into submissions and the rest."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.cohort.entries import Entry, is_documentation
from grader.cohort.layouts import AnswersFolder, Course
from grader.messages import Catalogue

_HOSTS = (".github/", ".gitcode/")
_MOST_NAMED = 10


class Change(NamedTuple):
    entries: list[Entry]
    removed: list[str]
    foreign: list[str]  # answers to challenges that are not ours
    outside: list[str]
    misplaced: list[str]  # those of `outside` that were meant as answers

    def warnings(self, words: Catalogue) -> list[str]:
        """Returns the reasons why a passing check could mislead."""
        workflows = [path for path in self.outside if path.startswith(_HOSTS) and self.entries]
        return _each("ci-workflow", workflows, words) + _each("ci-misplaced", self.misplaced, words)

    def remarks(self, base: str, words: Catalogue) -> list[str]:
        """Returns all that a maintainer should know beside the verdicts."""
        remarks = [] if self.entries else [words.term("ci-nothing", base=base)]
        remarks += self.warnings(words)
        remarks += _each("cohort-skipped", self.foreign, words) + _each("ci-removed", self.removed, words)
        unnamed = [path for path in self.outside if path not in self.misplaced[:_MOST_NAMED]]
        if self.entries and unnamed:
            remarks.append(words.term("ci-outside", count=len(unnamed), paths=unnamed[:_MOST_NAMED]))
        return remarks


def classify_change(changed: Sequence[str], tracked: Sequence[str], root: Path, course: Course) -> Change:
    # Git decides what is left: the folder of a deleted submission may remain because of its __pycache__.
    present = {path for file in tracked if os.path.lexists(root / file) for path in _with_parents(file)}
    entries, removed, foreign, outside, misplaced = set(), set(), set(), [], []
    for path in changed:
        answers, item = _answers_above(path, course) or (None, path)
        # A link or a submodule stands where a folder should, and must not pass unseen.
        is_folder = item != path or (root / item).is_dir() or (root / item).is_symlink()
        entry = answers.entry(item, is_folder) if answers else None
        if not answers or not entry:
            outside.append(path)
            if path in present and _looks_handed_in(path):
                misplaced.append(path)
        elif answers.foreign:
            foreign.add(item)
        elif item in present:
            entries.add(entry)
        else:
            removed.add(item)
    # A path can have been a file and now be a folder.
    unique = {entry.id: entry for entry in sorted(entries)}
    return Change(list(unique.values()), sorted(removed), sorted(foreign), outside, misplaced)


def _answers_above(path: str, course: Course) -> tuple[AnswersFolder, str] | None:
    """Returns the outermost folder of answers above a path, and its item that holds the path."""
    parts = path.split("/")
    for index in range(len(parts) - 2):
        if answers := course.answers_folder(parts[index], parts[index + 1]):
            return answers, "/".join(parts[: index + 3])
    return None


def _with_parents(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _looks_handed_in(path: str) -> bool:
    *folders, name = path.casefold().split("/")
    return not is_documentation(name) and not {"submissions", "pr_code"}.isdisjoint(folders)


def _each(key: str, paths: list[str], words: Catalogue) -> list[str]:
    return [words.term(key, path=path) for path in paths[:_MOST_NAMED]]
