"""Splits a cohort over machines, and joins what they found."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.cohort.entries import Entry, digest_of, slug_of
from grader.cohort.store import FORMAT_VERSION, RESULTS, Result, read_versioned, report_of
from grader.files.storage import writing
from grader.messages import fault
from simulator.errors import KernelError

_MOST_SHARDS = 10_000
_KEYS = frozenset({"challenge", "submission", "passed", "status", "seed", "cycles", "par", "todos"}) | {
    *("diagnostics", "id", "name", "mistake", "report", "sandboxed")
}


class Shard(NamedTuple):
    number: int
    of: int

    def part(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        return entries[self.number - 1 :: self.of]

    def label(self, entries: Sequence[Entry], edition: str) -> dict[str, Any]:
        """Shards that saw other entries would overlap and leave gaps, so they must not merge."""
        run = digest_of(edition, self.of, *(entry.id for entry in entries))
        return {"number": self.number, "count": self.of, "run": run}


def shard(text: str) -> Shard:
    number, count = map(int, text.split("/"))
    if not 1 <= number <= count <= _MOST_SHARDS:
        raise ValueError(text)
    return Shard(number, count)


class _Part(NamedTuple):
    folder: Path
    shard: Shard
    run: str
    results: list[Result]


def merged(paths: Sequence[Path], out: Path) -> list[Result]:
    """Returns the results of all the shards of one run, and copies their reports into `out`."""
    parts: dict[int, _Part] = {}
    for part in (part for path in paths for part in _parts(path)):
        first = next(iter(parts.values()), part)
        if part.run != first.run:
            raise fault("usage.other-cohort", first=str(first.folder), second=str(part.folder))
        if (twin := parts.setdefault(part.shard.number, part)) is not part:
            names = {"first": str(twin.folder), "second": str(part.folder)}
            raise fault("usage.shard-twice", number=part.shard.number, **names)
    if missing := sorted(set(range(1, first.shard.of + 1)) - set(parts)):
        raise fault("usage.shards-missing", count=first.shard.of, numbers=missing[:20])
    for part in parts.values():
        for result in part.results:
            result["report"] = _copy_report(result, part.folder, out)
    return sorted((result for part in parts.values() for result in part.results), key=lambda r: r["id"])


def _parts(path: Path) -> list[_Part]:
    """Takes a shard's folder or file, or a folder of shards, as downloading artifacts leaves them."""
    folder = path.parent if path.name == RESULTS else path
    parts = list(filter(None, map(_read, sorted(folder.glob(f"*/{RESULTS}")))))
    parts = list(filter(None, [_read(folder / RESULTS)])) or parts
    if not parts:
        raise _not_results(path)
    return parts


def _read(file: Path) -> _Part | None:
    """Returns None for a file that is missing, or that holds a whole cohort."""
    if not file.is_file():
        return None
    try:
        data = read_versioned(file) or {}
        if (label := data["shard"]) is None:
            return None
        if not all(result.keys() >= _KEYS for result in data["results"]):
            raise _not_results(file)
        return _Part(file.parent, shard(f"{label['number']}/{label['count']}"), label["run"], data["results"])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _not_results(file) from None


def _not_results(path: Path) -> KernelError:
    return fault("usage.not-results", path=str(path), format=FORMAT_VERSION)


def _copy_report(result: Result, source: Path, out: Path) -> str | None:
    report = report_of(slug_of(result["id"], result["name"]))  # No path in the file is followed.
    if not result["report"] or not (source / report).is_file():
        return None
    if source.resolve() != out.resolve():
        with writing(out / report):
            shutil.copyfile(source / report, out / report)
    return report
