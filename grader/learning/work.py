"""Decides which copy holds a learner's newest work on a challenge. Nothing here writes a file."""

import contextlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.course.challenge import Challenge
from grader.course.editions import edition_for
from grader.course.submission import kernel_file, read_submission
from grader.learning.copies import (
    Cell,
    Fingerprint,
    combined,
    digest,
    fingerprint,
    furthest,
    is_blank,
    skeletons,
    text_of,
    tidy,
)
from grader.learning.workspace import Workspace
from simulator.errors import KernelError

SCRIPT, NOTEBOOK, SAME, CONFLICT = "script", "notebook", "same", "conflict"
HISTORY_VERSION = 1


class Work(NamedTuple):
    path: Path | None  # what `grade` grades, or None if the challenge has no copy here
    rivals: tuple[Path, ...] = ()  # other copies, with changes that `path` lacks
    blank: bool = True  # whether it is still the skeleton

    @property
    def conflict(self) -> bool:
        return bool(self.rivals)


def current_work(folder: Path, challenge: Challenge) -> Work:
    """Returns the copy that `grade` grades in a workspace's folder, even one that is split into lab/."""
    return Comparison(Workspace(folder), challenge).work()


@dataclass
class History:
    """What the copies held when they were last compared. Without it, the skeleton is their common base."""

    format: int = HISTORY_VERSION
    last: str = ""  # the side that was edited last
    script: str = ""  # a digest of the script
    cell: str = ""  # a digest of the cell's newest text
    saved: str = ""  # a digest of the cell in the notebook's file
    ran: str = ""  # the cell as it last ran, while the file holds an older one
    version: int = 0  # the highest that a cell has been given
    bases: dict[str, Fingerprint] = field(default_factory=dict)  # by version, what the script shared with it

    @classmethod
    def read(cls, file: Path) -> "History":
        try:
            history = cls(**json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError):
            return cls()
        sound = all(type(value) is type(getattr(cls(), key)) for key, value in vars(history).items())
        sound = sound and all(isinstance(base, dict) for base in history.bases.values())
        return history if sound and history.format == HISTORY_VERSION else cls()


class Comparison:
    """A challenge's script and notebook, as they are now."""

    def __init__(self, workspace: Workspace, challenge: Challenge) -> None:
        self.workspace, self.challenge = workspace, challenge
        self.history = History.read(workspace.history(challenge))
        places = list(filter(None, (workspace, workspace.split_part())))
        self._scripts = [path for place in places if (path := find_script(place, challenge))]
        self._notebooks = [path for place in places if (path := place.notebook(challenge)).is_file()]
        self.script = furthest(self._scripts, challenge) if self._scripts else None
        self.notebook = furthest(self._notebooks, challenge) if self._notebooks else None

        self.unreadable: dict[Path, KernelError] = {}
        text, source = self._read(self.script), self._read(self.notebook)
        self.text = None if text is None else tidy(text)
        self.saved = None if source is None else Cell.parse(source)
        self.newly_saved = not self.saved or digest(self.saved.source) != self.history.saved
        self.cell = Cell.parse(self.history.ran) if self.history.ran and not self.newly_saved else self.saved

    @cached_property
    def blanks(self) -> list[str]:
        """Translating them is slow, and most challenges have no copy to compare."""
        return list(skeletons(self.challenge))

    def _read(self, path: Path | None) -> str | None:
        if path:
            try:
                return read_submission(path, self.challenge).text
            except KernelError as error:
                self.unreadable[path] = error
        return None

    def bases(self) -> list[Fingerprint]:
        known = self.history.bases.get(self.cell.version) if self.cell else None
        return [known] if known else list(map(fingerprint, self.blanks))

    def combination(self) -> str | None:
        if not (self.text and self.cell):
            return None
        texts = self.text, self.cell.text
        if len({edition_for(self.challenge, text) is self.challenge for text in texts}) > 1:
            return None  # The TODOs of one edition do not fit into the other.
        return combined(*texts, self.bases())

    def ahead(self, blank_is_an_edit: bool = False) -> str:
        """Returns the side that has all the work, or SAME, or CONFLICT."""
        if not self.cell:
            return NOTEBOOK if self.notebook and (not self.script or self.text in self.blanks) else SCRIPT
        if not self.script:
            return NOTEBOOK
        if not self.text:
            return NOTEBOOK if self.text == "" and self.cell.text not in self.blanks else SCRIPT
        if self.text == self.cell.text or {self.text, self.cell.text} <= set(self.blanks):
            return SAME
        if fingerprint(self.cell.text) in self.bases():
            return SCRIPT
        if self.cell.text in self.blanks and not blank_is_an_edit:
            return SCRIPT
        if fingerprint(self.text) in self.bases() or self.text in self.blanks:
            return NOTEBOOK
        return {self.text: SCRIPT, self.cell.text: NOTEBOOK}.get(self.combination() or "", CONFLICT)

    def edited_last(self) -> str:
        """Saving or running a copy again is no edit, so only texts are compared where they are known."""
        ahead = self.ahead()
        if ahead in (SCRIPT, NOTEBOOK):
            return ahead
        if ahead == SAME:
            return self.history.last or SCRIPT
        assert self.script and self.notebook and self.text and self.cell
        in_script = digest(self.text) != self.history.script
        in_cell = digest(self.cell.text) != self.history.cell
        if in_script and in_cell:
            best = furthest([self.script, self.notebook], self.challenge)
            return SCRIPT if best == self.script else NOTEBOOK
        return SCRIPT if in_script else NOTEBOOK if in_cell else self.history.last

    def work(self) -> Work:
        is_saved = not (self.cell and self.saved) or self.cell.text == self.saved.text
        in_notebook = self.edited_last() == NOTEBOOK and (is_saved or not self.script)
        path, other = (self.notebook, self.script) if in_notebook else (self.script, self.notebook)
        rivals = [other] if other and self.ahead() == CONFLICT else []
        for best, copies in ((self.script, self._scripts), (self.notebook, self._notebooks)):
            if best and copies[1:]:
                known = (text_of(best, self.challenge), *self.blanks)
                rivals += [copy for copy in copies if text_of(copy, self.challenge) not in known]
        return Work(path, tuple(rivals), not path or is_blank(path, self.challenge))


def find_script(workspace: Workspace, challenge: Challenge) -> Path | None:
    with contextlib.suppress(KernelError):  # The learner may have renamed it.
        return kernel_file(workspace.folder(challenge), challenge)
    return None
