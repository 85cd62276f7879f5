"""Finds the submissions in a teacher's folder. It follows no link."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.cohort.entries import Entry, is_documentation, is_source, readable
from grader.cohort.layouts import AnswersFolder, Course
from grader.cohort.store import is_store
from grader.course.challenge import Challenge
from grader.course.source import MAX_SOURCE_BYTES, read_bytes
from simulator.errors import KernelError

_MAX_DEPTH = 6
_MOST_FILES_READ = 16
_NAMES = re.compile(r"def\s+(\w+)|%%grade\s+(\w+)")


class Cohort(NamedTuple):
    entries: list[Entry]  # by id
    skipped: list[str]


def discover(root: Path, course: Course, only: Challenge | None, out: Path) -> Cohort:
    root = root.resolve()
    finder = _Finder(root, course, out.resolve())
    answers = course.answers_folder(root.parent.name, root.name)
    if not answers and (challenge := course.named_by(root.name)) and not (root / "PR_code").is_dir():
        answers = AnswersFolder(only or challenge)
    if answers:
        finder.take_answers(root, AnswersFolder(only) if only and not answers.challenge else answers)
    else:
        finder.take_all(only)
    entries = [entry for entry in finder.entries if not only or entry.challenge == str(only.folder)]
    return Cohort(sorted(entries), sorted(finder.skipped))


class _Finder:
    def __init__(self, root: Path, course: Course, out: Path) -> None:
        self.root, self.course, self.out = root, course, out
        self.entries: list[Entry] = []
        self.skipped: list[str] = []

    def id_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def take_answers(self, folder: Path, answers: AnswersFolder) -> None:
        if answers.foreign:
            self.skipped.append(self.id_of(folder))
            return
        for path in _listed(folder):
            self.take(path, answers)

    def take(self, path: Path, answers: AnswersFolder) -> None:
        if self.out.is_relative_to(path) or path == self.out / "reports":
            return
        is_folder = path.is_dir() or (path.is_symlink() and not is_source(path.name))
        if entry := answers.entry(self.id_of(path), is_folder):
            self.entries.append(entry)
        elif not is_documentation(path.name):
            self.skipped.append(self.id_of(path))

    def take_all(self, only: Challenge | None) -> None:
        """Each item of the root is a tree of answers, a learner's workspace, or a single submission."""
        loose: dict[Path, Challenge | None] = {}
        has_answers = False
        for path in _listed(self.root):
            if found := list(self.answers_below(path, self.root.name, depth=0)):
                has_answers = True
                for folder, answers in found:
                    self.take_answers(folder, answers)
            elif (challenge := self.answered(path)) or not self.take_workspace(path):
                loose[path] = challenge
        # A file too broken to say what it answers must still get its verdict.
        usual = Counter(filter(None, loose.values())).most_common(1)
        default = usual[0][0] if usual else None
        for path, challenge in loose.items():
            if only and not has_answers:
                challenge = only
            if challenge or default:
                self.take(path, AnswersFolder(challenge or default))
            elif path.is_dir() or not is_documentation(path.name):
                self.skipped.append(self.id_of(path))

    def take_workspace(self, folder: Path) -> bool:
        """Takes `NAME/challenge09/`, which is what `grade start` makes."""
        found = [
            Entry(self.id_of(path), readable(folder.name), str(challenge.folder))
            for path in _listed(folder)
            if (challenge := self.course.named_by(path.name)) and path.is_dir()
            if not os.path.lexists(path / "challenge.toml") and folder.name != "solutions"
        ]
        self.entries += found
        return bool(found)

    def answers_below(self, path: Path, parent: str, depth: int) -> Iterator[tuple[Path, AnswersFolder]]:
        if path.is_symlink() or not path.is_dir():
            return
        answers = self.course.answers_folder(parent, path.name)
        if not answers and not depth and (challenge := self.course.named_by(path.name)):
            is_submission = (path / challenge.file).is_file()
            answers = None if is_submission or (path / "PR_code").is_dir() else AnswersFolder(challenge)
        if answers:
            yield path, answers
        elif depth < _MAX_DEPTH:
            for inner in _listed(path):
                yield from self.answers_below(inner, path.name, depth + 1)

    def answered(self, path: Path) -> Challenge | None:
        """Returns the one challenge whose file or kernel a submission has, if there is just one."""
        files = [file for file in _listed(path) or [path] if is_source(file.name) and not file.is_symlink()]
        challenges = self.course.challenges.values()
        fitting = [challenge for challenge in challenges if challenge.file in (file.name for file in files)]
        if len(fitting) != 1:
            names = [name for file in files[:_MOST_FILES_READ] for name in _NAMES.findall(_start_of(file))]
            kernels, cells = {kernel for kernel, _ in names}, {cell for _, cell in names if cell}
            fitting = [
                c for c in fitting or challenges if c.kernel in kernels or any(map(c.is_called, cells))
            ]
        return fitting[0] if len(fitting) == 1 else None


def _listed(folder: Path) -> list[Path]:
    try:
        paths = [] if folder.is_symlink() else sorted(folder.iterdir())
        return [path for path in paths if not path.name.startswith((".", "__")) and not is_store(path)]
    except OSError:
        return []


def _start_of(file: Path) -> str:
    try:
        return read_bytes(file, MAX_SOURCE_BYTES).decode("latin-1") if file.is_file() else ""
    except (OSError, KernelError):
        return ""
