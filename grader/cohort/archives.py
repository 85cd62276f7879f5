"""Unpacks zip files that strangers made. `docs/cohorts.md` states the limits."""

import contextlib
import os
import shutil
import stat
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath

from grader.cohort.entries import ENVIRONMENT_FOLDERS, ENVIRONMENT_MARK, is_clutter
from grader.learning.workspace import STATE
from grader.messages import fault

MAX_BYTES, MAX_FILES = 256 << 20, 20_000  # in one zip
MAX_RUN_BYTES, MAX_RUN_FILES = 4 << 30, 200_000  # in all the zips of a run
MAX_NESTING = 3
_MOST_FOLDERS = 32
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile inflates the others with no limit.
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)

_Members = list[tuple[PurePosixPath, zipfile.ZipInfo]]


class Unpacker:
    """Counts what a run has unpacked."""

    def __init__(self) -> None:
        self._bytes = self._files = 0

    def unpack(self, file: Path, target: Path, shown: str, nesting: int) -> None:
        """Writes plain files under an empty folder. Raises `KernelError`, which calls the zip `shown`."""
        if nesting > MAX_NESTING:
            raise fault("usage.zip-nested", path=shown, limit=MAX_NESTING)
        try:
            _check_size(file.stat().st_size, 0, shown)
            with zipfile.ZipFile(file) as archive:
                members = _members(archive, shown)
                self._count(members, shown)
                for name, member in members:
                    _extract(archive, member, target / name)
        except _DAMAGE as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise fault("usage.zip-damaged", path=shown, reason=reason) from None

    def _count(self, members: _Members, shown: str) -> None:
        size = sum(member.file_size for _, member in members)  # zipfile never gives more than this.
        files = len({path for name, _ in members for path in (name, *name.parents[:-1])})
        _check_size(size, files, shown)
        if self._bytes + size > MAX_RUN_BYTES or self._files + files > MAX_RUN_FILES:
            raise fault("usage.zips-too-large", path=shown, size=MAX_RUN_BYTES >> 30, count=MAX_RUN_FILES)
        self._bytes += size
        self._files += files


def _check_size(size: int, files: int, shown: str) -> None:
    if size > MAX_BYTES or files > MAX_FILES:
        raise fault("usage.zip-too-large", path=shown, size=MAX_BYTES >> 20, count=MAX_FILES)


def _members(archive: zipfile.ZipFile, shown: str) -> _Members:
    """Returns what is worth unpacking. A virtual environment is not, so its links do no harm."""
    paths = [PurePosixPath(name.replace("\\", "/")) for name in _names(archive.infolist())]
    marks = (path for path in paths if path.name == ENVIRONMENT_MARK)
    environments = {mark.with_name(folder) for mark in marks for folder in ENVIRONMENT_FOLDERS}
    members = []
    for path, member in zip(paths, archive.infolist(), strict=True):
        if path.is_absolute() or any(part == ".." or PureWindowsPath(part).drive for part in path.parts):
            raise fault("usage.zip-escapes", path=shown, member=str(path))
        if len(path.parts) > _MOST_FOLDERS:
            raise fault("usage.zip-deep", path=shown, limit=_MOST_FOLDERS)
        is_wanted = path.parts and all(part == STATE or not is_clutter(part) for part in path.parts)
        if not is_wanted or not environments.isdisjoint((path, *path.parents)):
            continue
        if stat.S_ISLNK(member.external_attr >> 16):
            raise fault("usage.zip-link", path=shown, member=str(path))
        if member.flag_bits & _ENCRYPTED or member.compress_type not in _BOUNDED_METHODS:
            raise fault("usage.zip-locked", path=shown)
        members.append((path, member))
    return members


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS writes UTF-8 names and a Chinese Windows writes GBK, and neither says so."""
    for encoding in ("utf-8", "gb18030"):
        with contextlib.suppress(UnicodeError):
            return [
                member.orig_filename
                if member.flag_bits & _UTF8_NAME
                else member.orig_filename.encode("cp437").decode(encoding)
                for member in members
            ]
    return [member.filename for member in members]


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    if member.orig_filename.endswith(("/", "\\")):
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, path.open("xb") as target:
        shutil.copyfileobj(source, target)
    with contextlib.suppress(OverflowError):  # A workspace may need it, to tell which copy is the newer.
        os.utime(path, (time.mktime((*member.date_time, 0, 0, -1)),) * 2)
