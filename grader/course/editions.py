"""A challenge whose TODOs were rewritten keeps its earlier skeleton, for the answers that began with it.

The folder `earlier/` holds that skeleton and the hints that differ. The solution's folder has one too.
"""

from collections.abc import Iterator
from pathlib import Path

from grader.course.challenge import Challenge
from grader.course.hints import Hints, read_hints
from grader.course.source import Submission, read_file
from grader.course.todos import find_todos, with_bodies
from grader.files.paths import translated
from grader.messages import languages

EARLIER = "earlier"


class _Earlier(Challenge):
    """It has the same cases, statement and numbers of TODOs."""

    def hints(self, language: str = "en") -> Hints:
        shared = super().hints(language)
        own = read_hints(translated(self.folder / EARLIER / "hints.toml", language))
        return shared._replace(todos=shared.todos | own.todos, comments=shared.comments | own.comments)

    def skeleton(self, language: str = "en") -> Submission:
        original = self._read(self.folder)
        return original._replace(text=self.in_language(original.text, language))

    def solution(self) -> Submission:
        super().solution()  # It says why a course has no solutions.
        return self._read(self.solution_folder)

    def _read(self, folder: Path) -> Submission:
        return read_file(folder / EARLIER / self.file)._replace(folder=None)


def editions(challenge: Challenge) -> list[Challenge]:
    """Returns the challenge, and then its earlier edition if it has one."""
    if isinstance(challenge, _Earlier) or not (challenge.folder / EARLIER / challenge.file).is_file():
        return [challenge]
    earlier = object.__new__(_Earlier)
    vars(earlier).update(vars(challenge))  # with the cases, if they are loaded
    return [challenge, earlier]


def given_skeletons(challenge: Challenge) -> Iterator[str]:
    """Yields every skeleton that a learner may have been given. A translated one is slow to make."""
    return (edition.skeleton(language).text for edition in editions(challenge) for language in languages())


def given_files(challenge: Challenge) -> list[str]:
    """Returns every file that a learner may have been given: the skeletons, and those of `--blank`."""
    from grader.course.blank import blank_files

    return [*given_skeletons(challenge), *blank_files(challenge)]


def edition_for(challenge: Challenge, text: str) -> Challenge:
    """Returns the edition that an answer began with. It may be edited anywhere, or not be valid code."""
    known = editions(challenge)
    if len(known) == 1 or not find_todos(text):
        return challenge
    given = _given_lines(text)
    return min(known, key=lambda edition: len(given ^ _given_lines(edition.skeleton().text)))


def _given_lines(text: str) -> set[str]:
    outside = with_bodies(text, {number: [] for number in find_todos(text)})
    return {"".join(line.partition("#")[0].split()) for line in outside.split("\n")}
