"""Keeps a pull request from choosing its own challenges, its grader, or where the results are written."""

import os
from collections.abc import Sequence
from pathlib import Path

from grader.ci.repository import Repository
from grader.course.challenge import COURSE_VARIABLE
from grader.files.paths import PACKAGE
from grader.messages import fault


def course_of_base(repository: Repository, base: str, course: Path | None, scratch: Path) -> Path | None:
    """Returns the teacher's course. One that lies in the repository is taken from the base commit."""
    named = course or os.environ.get(COURSE_VARIABLE)
    if not named or (inside := _inside(repository, Path(named))) is None:
        return Path(named) if named else None
    repository.export(repository.commit(base), (inside / "challenges").as_posix(), scratch)
    if not (scratch / inside / "challenges").is_dir():
        raise fault("usage.course-not-in-base", path=str(named), base=base)
    return scratch / inside


def check_grader(repository: Repository, changed: Sequence[str]) -> None:
    """Catches a workflow that was set up wrongly. It cannot stop an attacker, who could edit this check."""
    if (home := _inside(repository, PACKAGE.parent)) is not None:
        ours = tuple(f"{(home / name).as_posix()}/" for name in ("grader", "simulator", "challenges"))
        if edited := next((path for path in changed if path.startswith(ours)), None):
            raise fault("usage.grader-in-change", path=edited)


def check_output(repository: Repository, tracked: Sequence[str], out: Path) -> None:
    """Refuses an output path that git tracks, since a link there could redirect our writes."""
    if (inside := _inside(repository, out)) is not None:
        for path in map(Path, tracked):
            if path.is_relative_to(inside) or inside.is_relative_to(path):
                raise fault("usage.output-in-change", path=str(out), tracked=path.as_posix())


def _inside(repository: Repository, path: Path) -> Path | None:
    """Follows links only up to the repository's root, since those within are the pull request's."""
    root, path = repository.root.resolve(), Path(os.path.abspath(path))  # noqa: PTH100 (resolve follows all)
    for start in reversed((path, *path.parents)):
        if (real := Path(os.path.realpath(start))).is_relative_to(root):
            return real.relative_to(root) / path.relative_to(start)
    return None
