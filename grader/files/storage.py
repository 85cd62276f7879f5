"""Writes files in ways that survive a crash, a full disk and a second `grade` at the same moment."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from grader.messages import fault


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Makes the folder that holds a path, and turns an `OSError` into a diagnostic."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise fault("usage.cannot-write", path=str(path), reason=error.strerror) from None


def create(path: Path, data: bytes) -> bool:
    """Writes a new file and returns True, or leaves alone what has that name and returns False."""
    with writing(path):
        if os.path.lexists(path):
            return False
        try:
            stream = path.open("xb")
        except FileExistsError:
            return False
        try:
            with stream:
                stream.write(data)
        except BaseException:
            path.unlink()  # A partly written file would later be kept as the learner's own.
            raise
    return True


def replace(path: Path, data: bytes) -> None:
    """Whatever happens, the file holds either its old bytes or all of the new ones."""
    with _temporary_for(path) as draft, draft.open("xb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def replacing_text(path: Path) -> Iterator[TextIO]:
    """Like `replace`, for a stream of text that can be made again: it does not wait for the disk."""
    with (
        _temporary_for(path) as draft,
        draft.open("x", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield stream


@contextmanager
def _temporary_for(path: Path) -> Iterator[Path]:
    """Yields a temporary path, and renames it to `path` at the end. So no write follows a link."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    with writing(path):
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds a lock that ends with its process, so that a crash never leaves a stale one."""
    with writing(path), path.open("ab") as stream:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(stream.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(stream, fcntl.LOCK_EX)
        yield


def swap(path: Path, data: bytes, untouched: Iterable[bytes]) -> bool:
    """Replaces a file only if it holds one of some given contents, and says whether it did."""
    with writing(path):
        if not path.is_file() or path.read_bytes() not in untouched:
            return False
    replace(path, data)
    return True
