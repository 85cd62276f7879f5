"""The cache through which each scalar unit reaches GM. Neither the pipes nor other cores see into it.

A card may drop or write back a line at any time, so no stale value is certain. The simulator therefore keeps
every value current, and warns where a card might not.
"""

from collections.abc import Callable
from dataclasses import dataclass

from simulator.isa.constraints import CACHE_LINE
from simulator.isa.footprint import Footprint
from simulator.machine.memory.history import History, Record
from simulator.trace.events import Event

_LINE = CACHE_LINE.value


@dataclass(slots=True)
class _Line:
    """One line in one core's cache, from the access that fetched it until it is flushed."""

    fetch: Record
    store: Record | None = None  # the last one
    stored: tuple[int, int] = (0, 0)  # the addresses from the first byte stored to just past the last
    flush: Event | None = None


class Caches:
    def __init__(self, warn: Callable[[str, Record, Record], None]) -> None:
        self._warn = warn
        self._held: dict[int, dict[tuple[str, int], _Line]] = {}  # by lane, then by memory and line
        self.flushers: set[int] = set()  # the lanes that have flushed

    def check(self, history: History, new: Record) -> None:
        """Takes an access to GM, before it enters the history."""
        if history.dirty_lines:
            self._check_against_dirty_lines(history, new)
        if new.event.kind in ("load", "store") and not new.traits.uncached:
            self._use(history, new)

    def flush(self, event: Event, place: tuple[str, int] | None) -> None:
        """`place` is a memory and an address in it. None flushes every line."""
        self.flushers.add(event.lane)
        held = self._held.get(event.lane, {})
        for key in list(held) if place is None else [(place[0], place[1] // _LINE)]:
            if line := held.pop(key, None):
                line.flush = event

    def flush_of(self, history: History, write: Record) -> Event | None:
        """Returns the flush that took a scalar store to GM, if there has been one."""
        line = history.dirty_lines.get(write.footprint.start // _LINE, {}).get(write.event.lane)
        return line.flush if line and line.flush and line.flush.epoch > write.event.epoch else None

    def _check_against_dirty_lines(self, history: History, new: Record) -> None:
        footprint, dirty, event = new.footprint, history.dirty_lines, new.event
        touched = range(footprint.start // _LINE, (footprint.stop - 1) // _LINE + 1)
        for number in touched if len(touched) < len(dirty) else [n for n in dirty if n in touched]:
            for lane, line in dirty.get(number, {}).items():
                if lane == event.lane or (line.flush and line.flush.precedes(event)):
                    continue
                start, stop = line.stored
                if footprint.overlap(Footprint(start, stop - start)) and not new.access.writes:
                    self._warn("stale-cache", line.store, new)
                elif new.access.writes and footprint.overlap(Footprint(number * _LINE, _LINE)):
                    self._warn(
                        "shared-cache-line" if event.kind == "store" else "late-write-back", line.store, new
                    )

    def _use(self, history: History, new: Record) -> None:
        footprint, event = new.footprint, new.event
        number, held = footprint.start // _LINE, self._held.setdefault(event.lane, {})
        key = new.access.allocation.memory, number
        line = held.get(key) or held.setdefault(key, _Line(new))
        if not new.access.writes:
            if line.fetch is not new and (write := _missed_write(history, footprint, line)):
                self._warn("stale-line", write, new)
            return
        if line.store is None:  # Later writes to the line find it among the dirty ones.
            if write := _missed_write(history, Footprint(number * _LINE, _LINE), line):
                if write.event.kind == "store":
                    self._warn("shared-cache-line", write, new)
                else:
                    self._warn("late-write-back", new, write)
            line.stored = footprint.start, footprint.stop
            history.dirty_lines.setdefault(number, {})[event.lane] = line
        line.store, line.stored = (
            new,
            (min(line.stored[0], footprint.start), max(line.stored[1], footprint.stop)),
        )


def _missed_write(history: History, footprint: Footprint, line: _Line) -> Record | None:
    """Returns another lane's write to these bytes that may have come after the line was fetched."""
    fetch = line.fetch.event
    for old in history.writes.near(footprint):
        if (
            old.event.lane != fetch.lane
            and not old.event.precedes(fetch)
            and old.footprint.overlap(footprint)
        ):
            return old
    return None
