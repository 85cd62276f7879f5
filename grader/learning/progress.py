"""What a learner has done so far. A file that we cannot understand is reported, and never written."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from grader.course.challenge import Challenge
from grader.files import storage
from grader.judging.verdict import FAILED, PASSED, Verdict
from grader.learning.workspace import Workspace
from grader.messages import fault
from simulator.errors import KernelError

FORMAT_VERSION = 1

Record = dict[str, Any]

# The keys of a challenge's record. Each may be missing, and others are kept as they are.
_KINDS = {
    "attempts": int,
    "passed": bool,
    "best_cycles": int,
    "par_at_best": int,  # 0 if there was none
    "seed": int,
    "todos_right": int,
    "todos": int,
    "hints": dict,
    "solution_seen": bool,
    "blank": bool,  # whether the present attempt began with a blank file
    "solution_seen_before_blank": bool,
    "passed_from_blank": bool,
}


class Progress:
    """Trouble with the file goes to `warn`, once, and never stops a command."""

    def __init__(self, workspace: Workspace, warn: Callable[[KernelError], None]) -> None:
        self.file = workspace.state / "progress.json"
        self._warn, self._warned = warn, False
        self._data: dict[str, Any] | None = None

    @property
    def current(self) -> str | None:
        """The id of the challenge that the learner last worked on."""
        return self._known().get("current")

    def of(self, challenge_id: str) -> Record:
        return self._known()["challenges"].get(challenge_id, {})

    @contextmanager
    def changing(self, challenge: Challenge) -> Iterator[Record]:
        """Gives a challenge's record, as it is on disk now, to change in place."""
        with ExitStack() as stack:
            try:
                stack.enter_context(storage.locked(self.file.with_suffix(".lock")))
                self._data, sound = self._read(), True
            except KernelError as error:
                self._report(error)
                sound = False
            data = self._known()
            data["current"] = challenge.id
            yield data["challenges"].setdefault(challenge.id, {})
            try:
                if sound:
                    storage.replace(self.file, json.dumps(data, indent=2).encode() + b"\n")
            except KernelError as error:
                self._report(error)

    def record(self, verdict: Verdict) -> None:
        if not verdict.challenge or verdict.status not in (PASSED, FAILED):
            return
        with self.changing(verdict.challenge) as record:
            add_verdict(record, verdict)

    def begin(self, challenge: Challenge, blank: bool) -> None:
        """Notes that the learner's file is new: the skeleton, or a blank one."""
        with self.changing(challenge) as record:
            for key in ("todos_right", "todos", "blank", "solution_seen_before_blank"):
                record.pop(key, None)
            if blank:
                record |= {"blank": True, "solution_seen_before_blank": record.get("solution_seen", False)}

    def take_in(self, other: Workspace) -> None:
        """Adds another workspace's progress, and raises `KernelError` if either cannot be understood."""
        source = Progress(other, self._warn)
        with storage.locked(self.file.with_suffix(".lock")):
            ours, theirs = self._read(), source._read()
            if not source.file.is_file():
                return
            if self.file.is_file() and self.file.stat().st_mtime_ns > source.file.stat().st_mtime_ns:
                older, newer = theirs, ours
            else:
                older, newer = ours, theirs
            records = {**older["challenges"], **newer["challenges"]}
            for name in older["challenges"].keys() & newer["challenges"].keys():
                records[name] = merged(older["challenges"][name], newer["challenges"][name])
            current = newer.get("current") or older.get("current")
            self._data = {**older, **newer, "current": current, "challenges": records}
            storage.replace(self.file, json.dumps(self._data, indent=2).encode() + b"\n")

    def _known(self) -> dict[str, Any]:
        if self._data is None:
            try:
                self._data = self._read()
            except KernelError as error:
                self._report(error)
                self._data = _empty()
        return self._data

    def _read(self) -> dict[str, Any]:
        try:
            data = json.loads(self.file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return _empty()
        except (OSError, ValueError, RecursionError) as error:
            reason = error.strerror if isinstance(error, OSError) else str(error)
            raise fault("usage.progress-unreadable", file=str(self.file), reason=reason) from None
        version = data.get("format") if isinstance(data, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise fault("usage.progress-newer", file=str(self.file), found=version, known=FORMAT_VERSION)
        if version != FORMAT_VERSION or not _is_sound(data):
            raise fault("usage.progress-damaged", file=str(self.file))
        return data

    def _report(self, error: KernelError) -> None:
        if not self._warned:
            self._warn(error)
        self._warned = True


def add_verdict(record: Record, verdict: Verdict) -> None:
    record["attempts"] = record.get("attempts", 0) + 1
    record["passed"] = record.get("passed", False) or verdict.passed
    if verdict.seed is not None:
        record["seed"] = verdict.seed
    if standing_from_blank(verdict, record) == "counts":
        record["passed_from_blank"] = True
    if verdict.todos and (verdict.todos[0].line or not record.get("blank")):
        record["todos_right"] = sum(todo.state == "right" for todo in verdict.todos)
        record["todos"] = len(verdict.todos)
    if verdict.cycles is not None and verdict.challenge:
        best = record.get("best_cycles") if is_comparable(record, verdict.challenge) else None
        record["best_cycles"] = min(verdict.cycles, best or verdict.cycles)
        record["par_at_best"] = verdict.challenge.par or 0


def is_comparable(record: Record, challenge: Challenge) -> bool:
    """Another par means other estimates or other cases, so the best time says nothing about a new one."""
    return record.get("par_at_best") == (challenge.par or 0)


def standing_from_blank(verdict: Verdict, record: Record) -> str | None:
    """Loads `from_blank` only if it may apply. A challenge with no skeleton has one TODO at most."""
    if not verdict.passed or not (record.get("blank") or len(verdict.todos) <= 1):
        return None
    from grader.learning.from_blank import standing

    return standing(verdict, record)


def merged(older: Record, newer: Record) -> Record:
    record = {**older, **newer}
    rules: dict[str, Callable[[list[Any]], Any]] = {
        "attempts": sum,
        "passed": any,
        "solution_seen": any,
        "passed_from_blank": any,
        "best_cycles": min,
        "todos_right": max,
        "hints": lambda pair: dict(Counter(pair[0]) | Counter(pair[1])),
    }
    if older.get("par_at_best") != newer.get("par_at_best") and "best_cycles" in newer:
        del rules["best_cycles"]
        record["par_at_best"] = newer.get("par_at_best", 0)
    return record | {
        key: rules[key]([older[key], newer[key]]) for key in rules if key in older and key in newer
    }


def _empty() -> dict[str, Any]:
    return {"format": FORMAT_VERSION, "current": None, "challenges": {}}


def _is_sound(data: dict[str, Any]) -> bool:
    records = data.get("challenges")
    return (
        isinstance(data.get("current"), str | None)
        and isinstance(records, dict)
        and all(isinstance(record, dict) and _is_record(record) for record in records.values())
    )


def _is_record(record: Record) -> bool:
    if any(type(record[key]) is not kind for key, kind in _KINDS.items() if key in record):
        return False
    counts = [record.get("seed", 0), *record.get("hints", {}).values()]
    return all(type(count) is int and count >= 0 for count in counts)
