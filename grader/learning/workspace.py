"""A workspace is the folder that holds a learner's copies of the challenges, and their progress."""

import contextlib
import itertools
import os
import re
from pathlib import Path

from grader.course.challenge import Challenge
from grader.course.manifest import Table
from grader.course.submission import kernel_file, read_submission
from grader.files import storage
from grader.messages import languages
from simulator.errors import KernelError

STATE = ".npu-dojo"
NOTEBOOKS = "lab"  # not "notebooks", which in a checkout holds the originals
SETTINGS_VERSION = 1
_CHALLENGE_FOLDER = re.compile(r"challenge[0-9]{2,}")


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
            if _is_dir(folder / STATE):
                break
            root = Path(*[".."] * depth)
            if _CHALLENGE_FOLDER.fullmatch(folder.name) and (depth == 1 or _is_dir(root / STATE)):
                return cls(root, folder.name)
            if folder.name == NOTEBOOKS and _is_dir(root / STATE):
                return cls(root)
        return cls(Path())

    @property
    def exists(self) -> bool:
        return _is_dir(self.state)

    def folder(self, challenge: Challenge) -> Path:
        return _short(self.root / challenge.id)

    def script(self, challenge: Challenge) -> Path:
        return self.folder(challenge) / challenge.file

    def notebook(self, challenge: Challenge) -> Path:
        return _short(self.root / NOTEBOOKS) / f"{challenge.folder.name}.ipynb"

    def work(self, challenge: Challenge) -> Path | None:
        """Returns the learner's file. Of a script and a notebook, it is the one that they edited last."""
        script, notebook = self.script(challenge), self.notebook(challenge)
        if not script.is_file():
            with contextlib.suppress(KernelError):  # They may have renamed it.
                script = kernel_file(self.folder(challenge), challenge)
        copies = [path for path in (script, notebook) if path.is_file()]
        if len(copies) == 2:
            edited = [path for path in copies if not is_blank(path, challenge)]
            copies = sorted(edited, key=lambda path: -path.stat().st_mtime_ns) or copies
        return copies[0] if copies else None

    def owns(self, path: Path, challenge: Challenge) -> bool:
        """Says whether a verdict on a path is the learner's own, and so counts towards their progress."""
        path = path.resolve()
        given = any(map(path.is_relative_to, (challenge.folder, challenge.solution_folder)))
        return self.exists and path.is_relative_to(self.root.resolve()) and not given

    def back_up(self, path: Path, challenge: Challenge) -> Path:
        with storage.writing(path):
            data = path.read_bytes()
        folder = self.state / "backups" / challenge.id
        names = (folder / f"{path.stem}.{number}{path.suffix}" for number in itertools.count(1))
        return next(name for name in names if storage.create(name, data))

    def language(self) -> str | None:
        """Returns the workspace's setting, or raises `KernelError` if its file cannot be understood."""
        file = self.state / "settings.toml"
        if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises where it may not look)
            return None
        settings = Table.read(file)
        settings.choice("format", (SETTINGS_VERSION,))
        return settings.only(("format", "language")).choice("language", languages(), None)

    def set_language(self, language: str | None) -> None:
        """Raises `KernelError`, and keeps the file, if it cannot be understood."""
        if self.language() != language:
            text = f"format = {SETTINGS_VERSION}\n" + (f'language = "{language}"\n' if language else "")
            storage.replace(self.state / "settings.toml", text.encode())


def is_blank(path: Path, challenge: Challenge) -> bool:
    """Says whether a file holds the skeleton, untouched."""
    try:
        text = read_submission(path, challenge).text
    except KernelError:
        return False
    if path.suffix == ".ipynb":
        text = text.lstrip().partition("\n")[2]
    return any(text.strip() == challenge.skeleton(language).text.strip() for language in languages())


def _is_dir(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where it may not look)


def _short(path: Path) -> Path:
    return Path(os.path.relpath(path))
