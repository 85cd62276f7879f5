"""Reads the work in an imported file: a zipped workspace, a script or a notebook. It runs none of it."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from grader.cohort.archives import Unpacker
from grader.course.challenge import Challenge
from grader.course.source import read_file
from grader.course.submission import read_submission
from grader.course.todos import defines
from grader.learning.copies import Cell, filled_todos, skeletons, tidy
from grader.learning.progress import Progress, Record, merged
from grader.learning.work import current_work
from grader.learning.workspace import STATE, TOUR, Workspace
from grader.messages import catalogue, fault
from grader.site.worker.limits import MOST_IMPORTED_FILES
from simulator.errors import KernelError

_KERNELS = (".py", ".ipynb")
_OF_CPP = (".asc", ".cpp")


def imported(
    file: Path, challenges: list[Challenge], records: dict[str, Record], language: str
) -> dict[str, Any]:
    """Returns the texts, each challenge's best first; `records` with the file's added; and what was left."""
    reader = _Reader(challenges, language)
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        try:
            if file.suffix.lower() == ".zip":
                Unpacker().unpack(file, root, file.name, 1)
            elif file.suffix.lower() in _KERNELS:
                file.rename(root / file.name)
            else:
                raise fault("usage.site-import-kind", path=file.name)
            reader.read(root, records)
        except KernelError as error:
            reader.complain(error)
    problems = [problem.replace(f"{scratch}/", "") for problem in reader.problems]
    return {"texts": reader.texts, "records": reader.records, "problems": problems}


class _Reader:
    def __init__(self, challenges: list[Challenge], language: str) -> None:
        self._challenges, self._words = challenges, catalogue(language)
        self.texts: list[dict[str, str | None]] = []  # With no id, it answers no challenge here.
        self.records: dict[str, Record] = {}
        self.problems: list[str] = []

    def complain(self, error: KernelError) -> None:
        self.problems.append(self._words.message(error.diagnostic))

    def read(self, root: Path, records: dict[str, Record]) -> None:
        files = sorted(path for path in root.rglob("*") if path.is_file() and path.name != TOUR)
        kernels = [path for path in files if path.suffix.lower() in _KERNELS]
        if len(kernels) > MOST_IMPORTED_FILES:
            raise fault("usage.site-import-many", limit=MOST_IMPORTED_FILES)
        graded = set()
        for state in sorted(root.rglob(STATE)):
            self._add_progress(Workspace(state.parent), records)
            graded |= {current_work(state.parent, challenge).path for challenge in self._challenges}
        graded = {path.resolve() for path in graded if path}

        found = []
        for path in kernels:
            try:
                found += [(path, *each) for each in self._answers(path)]
            except KernelError as error:
                self.complain(error)
        found.sort(key=lambda each: (each[0] not in graded, STATE in each[0].parts, -filled_todos(each[2])))
        for path, challenge, text in found:
            if not (challenge and tidy(text) in skeletons(challenge)):
                name = path.relative_to(root).as_posix()
                self.texts.append({"id": challenge.id if challenge else None, "name": name, "text": text})
        for path in files:
            if path.suffix.lower() in (*_OF_CPP, ".zip"):
                self.complain(fault("usage.site-import-kind", path=str(path)))

    def _add_progress(self, workspace: Workspace, records: dict[str, Record]) -> None:
        progress = Progress(workspace, self.complain)
        for challenge in self._challenges:
            if theirs := progress.of(challenge.id):
                ours = self.records.get(challenge.id) or records.get(challenge.id, {})
                # The file may be an export of this very progress, so attempts are not added up.
                attempts = max(each.get("attempts", 0) for each in (ours, theirs))
                self.records[challenge.id] = merged(theirs, ours) | {"attempts": attempts}

    def _answers(self, path: Path) -> list[tuple[Challenge | None, str]]:
        if path.suffix.lower() == ".py":
            text = read_file(path).text
            return [(self._challenge_of(path, text), text)]
        cells: list[tuple[Challenge | None, str]] = []
        errors = []
        for challenge in self._challenges:
            try:
                cells.append((challenge, Cell.parse(read_submission(path, challenge).text).text + "\n"))
            except KernelError as error:
                errors.append(error)
        if errors and not cells:
            is_others = errors[0].diagnostic.key.endswith(("other-cells", "no-cell"))
            raise fault("usage.site-import-notebook", path=str(path)) if is_others else errors[0]
        return cells

    def _challenge_of(self, path: Path, text: str) -> Challenge | None:
        if filed := re.match(r"challenge[0-9]+|playground$", path.parent.name):
            return next((each for each in self._challenges if each.id == filed[0]), None)
        lines = set(text.split("\n"))
        return max(
            (each for each in self._challenges if defines(text, each.kernel)),
            key=lambda each: (each.file == path.name, len(lines & set(each.skeleton().text.split("\n")))),
            default=None,
        )
