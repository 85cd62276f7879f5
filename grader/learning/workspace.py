"""A workspace is the folder that holds a learner's copies of the challenges, and their progress."""

import itertools
import os
import re
from contextlib import AbstractContextManager
from pathlib import Path

from grader.course.challenge import Challenge
from grader.course.manifest import Table
from grader.files import storage
from grader.messages import languages

STATE = ".npu-dojo"
NOTEBOOKS = "lab"  # not "notebooks", which in a checkout holds the originals
TOUR = "00_tour.ipynb"
SETTINGS_VERSION = 1
_NOTEBOOK_NAME = re.compile(r"challenge[0-9]{2,}_\w+\.ipynb")
CHALLENGE_FOLDER = re.compile(r"challenge[0-9]{2,}")


class Workspace:
    def __init__(self, root: Path, inside: str | None = None) -> None:
        self.root = root
        self.inside = inside  # the id of the challenge whose folder holds the working folder
        self.state = root / STATE

    @classmethod
    def here(cls) -> "Workspace":
        """It is the working folder, unless that lies in one of the folders that a workspace holds."""
        cwd = Path.cwd()
        for depth, folder in enumerate((cwd, *cwd.parents), 1):
            root = Path(*[".."] * depth)
            outer = root / ".." if _is_lab(folder.parent) else root  # A split workspace has folders in lab/.
            if _is_lab(folder):
                return cls(outer)
            if _is_dir(folder / STATE):
                break
            if CHALLENGE_FOLDER.fullmatch(folder.name) and (depth == 1 or cls(root).exists):
                return cls(outer, folder.name)
            if folder.name == NOTEBOOKS and _is_dir(root / STATE):
                return cls(root)
        return cls(Path())

    @property
    def exists(self) -> bool:
        return _is_dir(self.state) or _is_lab(self.root / NOTEBOOKS)

    def folder(self, challenge: Challenge) -> Path:
        return _short(self.root / challenge.id)

    def script(self, challenge: Challenge) -> Path:
        return self.folder(challenge) / challenge.file

    def notebook(self, challenge: Challenge) -> Path:
        return _short(self.root / NOTEBOOKS) / f"{challenge.folder.name}.ipynb"

    def notebooks(self, challenges: list[Challenge]) -> dict[Path, Challenge | None]:
        """None stands for the tour."""
        return {_short(self.root / NOTEBOOKS) / TOUR: None} | {self.notebook(c): c for c in challenges}

    def lock(self) -> AbstractContextManager[None]:
        """Keeps two commands from moving a learner's work at the same moment."""
        return storage.locked(self.state / "copies.lock")

    def history(self, challenge: Challenge) -> Path:
        return self.state / "copies" / f"{challenge.id}.json"

    def split_part(self) -> "Workspace | None":
        """Returns the second workspace that an earlier release made if a command ran inside lab/."""
        inner = Workspace(self.root / NOTEBOOKS)
        return inner if _is_lab(inner.root) and inner.exists else None

    def owns(self, path: Path, challenge: Challenge) -> bool:
        """Says whether a verdict on a path is the learner's own, and so counts towards their progress."""
        path = path.resolve()
        given = any(map(path.is_relative_to, (challenge.folder, challenge.solution_folder)))
        return self.exists and path.is_relative_to(self.root.resolve()) and not given

    def back_up(self, path: Path, challenge: Challenge, data: bytes | None = None) -> Path:
        """Keeps a file's contents, or other data, under a numbered form of its name."""
        if data is None:
            with storage.writing(path):
                data = path.read_bytes()
        folder = self.state / "backups" / challenge.id
        names = (folder / f"{path.stem}.{number}{path.suffix}" for number in itertools.count(1))
        return next(name for name in names if storage.create(name, data))

    def language(self) -> str | None:
        """Returns the workspace's setting, or raises `KernelError` if its file cannot be understood."""
        files = (place.state / "settings.toml" for place in (self, self.split_part()) if place)
        if not (file := next(filter(os.path.isfile, files), None)):
            return None
        settings = Table.read(file)
        settings.choice("format", (SETTINGS_VERSION,))
        return settings.only(("format", "language")).choice("language", languages(), None)

    def set_language(self, language: str | None) -> None:
        """Raises `KernelError`, and keeps the file, if it cannot be understood."""
        if self.language() != language:
            text = f"format = {SETTINGS_VERSION}\n" + (f'language = "{language}"\n' if language else "")
            storage.replace(self.state / "settings.toml", text.encode())


def _is_lab(folder: Path) -> bool:
    """Tells the lab/ that `grade lab` filled from a folder that a learner happened to call so."""
    if folder.name != NOTEBOOKS:
        return False
    try:
        names = [path.name for path in folder.iterdir()]
    except OSError:
        return False
    return TOUR in names or len(list(filter(_NOTEBOOK_NAME.fullmatch, names))) > 1


def _is_dir(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where it may not look)


def _short(path: Path) -> Path:
    return path if path.is_absolute() else Path(os.path.relpath(path))
