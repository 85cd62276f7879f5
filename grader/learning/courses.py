"""The teachers' courses that a workspace remembers.

Only the learner's commands read them. A course holds code, so `grade ci` and `grade batch` must not.
"""

import json
import os
from pathlib import Path

from grader.files import storage
from grader.learning.workspace import Workspace
from grader.messages import fault

FORMAT_VERSION = 1


def remembered_courses(workspace: Workspace) -> list[Path]:
    """Returns them oldest first. A course is found again if it moved with the workspace, or stayed behind."""
    file = courses_file(workspace)
    try:
        data = json.loads(file.read_bytes())
        if data["format"] == FORMAT_VERSION:
            places = [[(workspace.root / path).resolve() for path in paths] for paths in data["courses"]]
            return [next(filter(is_course, paths), paths[0]) for paths in places]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        pass
    raise fault("usage.courses-unreadable", file=str(file))


def remember_course(workspace: Workspace, course: Path) -> None:
    """Raises `KernelError`, and keeps the file, if it cannot be understood."""
    known, course = remembered_courses(workspace), course.resolve()
    courses = [*(each for each in known if each != course and is_course(each)), course]
    if courses != known:
        data = {"format": FORMAT_VERSION, "courses": [_spellings(each, workspace) for each in courses]}
        storage.replace(courses_file(workspace), json.dumps(data, indent=2).encode() + b"\n")


def courses_file(workspace: Workspace) -> Path:
    return workspace.state / "courses.json"


def is_course(folder: Path) -> bool:
    return os.path.isdir(folder / "challenges")  # noqa: PTH112 (Path.is_dir raises where it may not look)


def _spellings(course: Path, workspace: Workspace) -> list[str]:
    root = workspace.root.resolve()
    relative = [Path(os.path.relpath(course, root)).as_posix()] if course.drive == root.drive else []
    return [*relative, str(course)]
