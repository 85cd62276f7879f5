"""Merges the second workspace that an earlier release made in lab/. Files are moved, and none is deleted."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from grader.course.challenge import Challenge
from grader.files import storage
from grader.learning.copies import furthest, skeletons, text_of
from grader.learning.progress import Progress
from grader.learning.sharing import Note
from grader.learning.work import find_script
from grader.learning.workspace import CHALLENGE_FOLDER, NOTEBOOKS, Workspace


def merge_split(workspace: Workspace, progress: Progress, challenges: list[Challenge]) -> list[Note]:
    """Raises `KernelError`, and moves nothing, if the progress of either part cannot be understood."""
    with workspace.lock():
        if not (inner := workspace.split_part()):
            return []
        progress.take_in(inner)
        archive = _free(workspace.state / "backups" / "lab-workspace")
        if (merged := inner.state / progress.file.name).exists():
            _move(merged, archive / merged.name)  # at once, so that it never counts twice
        notes: list[Note] = [("merged-workspace", {"folder": str(inner.root), "backup": str(archive)})]
        for challenge in challenges:
            pairs = [(find_script(workspace, challenge), find_script(inner, challenge))]
            pairs.append((workspace.notebook(challenge), inner.notebook(challenge)))
            for ours, theirs in pairs:
                if ours and theirs and ours.is_file() and theirs.is_file():
                    notes += _keep_both(ours, theirs, challenge, archive)
        for folder in sorted(inner.root.iterdir()):
            if folder.is_dir() and (folder.name == NOTEBOOKS or CHALLENGE_FOLDER.fullmatch(folder.name)):
                _move_into(folder, workspace.root / folder.name, archive / folder.name)
        _move_into(inner.state / "backups", workspace.state / "backups", archive / "backups")
        settings = workspace.state / "settings.toml"
        with contextlib.suppress(OSError):
            storage.create(settings, (inner.state / settings.name).read_bytes())
        _move(inner.state, archive / "state")
    return notes


def _keep_both(ours: Path, theirs: Path, challenge: Challenge, archive: Path) -> Iterator[Note]:
    """The copy that `current_work` names takes the usual place. A different one is put beside it."""
    best = furthest([ours, theirs], challenge)
    other, text = theirs if best == ours else ours, text_of(best, challenge)
    differs = text is None or text_of(other, challenge) not in (text, *skeletons(challenge))
    place = _free(ours.with_stem(f"{ours.stem}.other") if differs else archive / challenge.id / other.name)
    _move(other, place)
    if best == theirs:
        _move(theirs, ours)
    if differs:
        yield "merged-two-copies", {"file": str(ours), "other": str(place)}


def _move_into(source: Path, target: Path, archive: Path) -> None:
    """A file whose name is taken goes to the archive if it is the same, and beside its namesake if not."""
    if not source.exists():
        return
    in_use = Path.cwd().is_relative_to(source.resolve())  # The learner's shell is there, so the folder stays.
    if not target.exists() and not in_use:
        _move(source, target)
    elif source.is_dir() and not target.is_file() and not source.is_symlink():
        for path in sorted(source.iterdir()):
            _move_into(path, target / path.name, archive / path.name)
        if not in_use:
            with storage.writing(source):
                source.rmdir()
    else:
        with storage.writing(target):
            same = source.is_file() and target.is_file() and source.read_bytes() == target.read_bytes()
        _move(source, _free(archive if same else target.with_stem(f"{target.stem}.other")))


def _move(source: Path, target: Path) -> None:
    with storage.writing(target):
        source.rename(target)


def _free(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())
