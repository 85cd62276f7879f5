"""The accesses that a later access could still conflict with."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import Any

from simulator.isa.footprint import Footprint
from simulator.trace.events import Access, Event

_MOST_RECENT = 8


@dataclass(slots=True)
class Traits:
    """What the race check must know of an instruction, besides its event."""

    atomic: int = 0  # its place in `ATOMICS`; only those of one kind commute
    handshake: bool = False  # it takes part in L0C's unit flags
    uncached: bool = False  # a scalar access that bypasses the cache
    polls: bool = False  # a load that is repeated until another core has written
    handed_over: bool = False  # threads made it after they had read a flag of an earlier block
    unfenced: bool = False  # threads made it after their last fence, so no flag hands it over
    on_flag: bool = False  # a thread's access to a flag, which an unfenced write may have raised
    unchecked: bool = False  # a scattered access of threads with fences, of which there are too many
    replaceable: bool = False  # an atomic write that need not be remembered once a later one covers it
    keeps_reads: bool = False  # a read that does not look for earlier reads to stand in for


@dataclass(slots=True, eq=False)
class Record:
    event: Event
    access: Access
    footprint: Footprint
    issued_at: int
    held: tuple[Event, ...]  # the locks that its pipe held
    traits: Traits
    unread: Event | None = None  # the write whose data this one replaced before anybody read it


class _Series:
    """Records of one line that a loop spaced evenly, in address and in time. They lose their iteration."""

    __slots__ = ("count", "epoch_step", "first", "start", "step", "stop")

    def __init__(self, first: Record, count: int = 1, step: int = 0, epoch_step: int = 0) -> None:
        self.first, self.count, self.step, self.epoch_step = first, count, step, epoch_step
        self.start, self.stop = first.footprint.start, first.footprint.stop + (count - 1) * step

    def continued_by(self, record: Record) -> "_Series | None":
        first, count = self.first, self.count
        old, new = first.footprint, record.footprint
        step, epoch_step = new.start - old.start, record.event.epoch - first.event.epoch
        alike = (old.width, old.count, old.stride) == (new.width, new.count, new.stride)
        if not (alike and old.count and step > 0 and first.traits == record.traits):
            return None
        if count > 1 and (step, epoch_step) != (count * self.step, count * self.epoch_step):
            return None
        return _Series(first, count + 1, step // count, epoch_step // count)

    def _footprint(self, position: int) -> Footprint:
        first = self.first.footprint
        if not position:
            return first
        return Footprint(first.start + position * self.step, first.width, first.count, first.stride)

    def member(self, position: int) -> Record:
        if not position:
            return self.first
        first = self.first
        event = replace(first.event, epoch=first.event.epoch + position * self.epoch_step, context=())
        footprint = self._footprint(position)
        return replace(
            first, event=event, access=first.access._replace(footprint=footprint), footprint=footprint
        )

    def part(self, start: int, stop: int) -> "_Series":
        return _Series(self.member(start), stop - start, self.step, self.epoch_step)

    def sharing(self, footprint: Footprint) -> list[int]:
        """Returns the positions of the members that share a byte with the footprint."""
        step = self.step or 1
        first = max((footprint.start - self.first.footprint.stop) // step + 1, 0)
        past = min(-((self.start - footprint.stop) // step), self.count)
        return [position for position in range(first, past) if self._footprint(position).overlap(footprint)]


class _Archive:
    """Series sorted by start. They are grouped by extent, so that a search looks at neighbours only."""

    def __init__(self) -> None:
        self._by_extent: dict[int, tuple[list[int], list[_Series]]] = {}
        self._growing: dict[object, _Series] = {}  # by line of the kernel and lane
        self.stop = 0  # no series reaches further

    @staticmethod
    def _extent(series: _Series) -> int:
        return 64 << (series.stop - series.start >> 6).bit_length() // 3 * 3 + 2

    @staticmethod
    def _source(record: Record) -> object:
        return record.event.lane, record.access.location, id(record.access.allocation), record.traits.atomic

    def _add(self, series: _Series) -> None:
        starts, entries = self._by_extent.setdefault(self._extent(series), ([], []))
        position = bisect_right(starts, series.start)
        starts.insert(position, series.start)
        entries.insert(position, series)
        self.stop = max(self.stop, series.stop)

    def _remove(self, series: _Series) -> None:
        starts, entries = self._by_extent[self._extent(series)]
        position = entries.index(series, bisect_left(starts, series.start))
        del starts[position], entries[position]
        if self._growing.get(source := self._source(series.first)) is series:
            del self._growing[source]

    def put(self, record: Record, fold: bool) -> None:
        series = _Series(record)
        if fold:
            last = self._growing.get(source := self._source(record))
            if last and (longer := last.continued_by(record)):
                self._remove(last)
                series = longer
            self._growing[source] = series
        self._add(series)

    def take(self, footprint: Footprint) -> list[Record]:
        """Removes and returns the records that share a byte with the footprint."""
        start, stop = footprint.start, footprint.stop
        taken: list[Record] = []
        near = [
            series
            for extent, (starts, entries) in self._by_extent.items()
            for series in entries[bisect_right(starts, start - extent) : bisect_left(starts, stop)]
            if series.stop > start
        ]
        for series in near:
            if positions := series.sharing(footprint):
                self._remove(series)
                taken += map(series.member, positions)
                for before, after in zip([-1, *positions], [*positions, series.count], strict=True):
                    if before + 1 < after:
                        self._add(series.part(before + 1, after))
        return taken


class Records:
    """The latest records stay in a short list, since a buffer is mostly used again and again."""

    __slots__ = ("_archive", "recent")

    def __init__(self) -> None:
        self.recent: list[Record] = []
        self._archive: _Archive | None = None

    def near(self, footprint: Footprint) -> list[Record]:
        """Returns every record that shares a byte with the footprint, and perhaps more. All are `recent`."""
        start, stop, found = footprint.start, footprint.stop, []
        if self._archive and start < self._archive.stop:
            self.recent[:0] = self._archive.take(footprint)
        for record in self.recent:
            other = record.footprint
            if other.start < stop and start < other.stop:
                found.append(record)
        return found

    def add(self, record: Record, kept_events: int) -> None:
        """Archives all but the latest. Those that the trace has dropped are folded, to bound memory."""
        self.recent.append(record)
        if len(self.recent) > _MOST_RECENT:
            self._archive = self._archive or _Archive()
            for old in self.recent[: -_MOST_RECENT // 2]:
                self._archive.put(old, old.event.index >= kept_events)
            del self.recent[: -_MOST_RECENT // 2]


class History:
    """Of one buffer, or of several that overlap."""

    __slots__ = ("dirty_lines", "free_record", "reads", "sole", "writes")

    def __init__(self) -> None:
        self.reads, self.writes = Records(), Records()
        self.dirty_lines: dict[int, dict[int, Any]] = {}  # in GM, by line and lane; see `sync.scalar_cache`
        # The key of a footprint, if there is one write, and all records are of just those bytes.
        self.sole: object = None
        self.free_record: Record | None = None  # of a read of those bytes, to be filled in anew

    def clear(self) -> None:
        reads, writes = self.reads, self.writes
        reads.recent, writes.recent, self.dirty_lines = [], [], {}
        reads._archive = writes._archive = self.sole = self.free_record = None

    def is_empty(self) -> bool:
        return not (self.writes.recent or self.reads.recent or self.writes._archive or self.reads._archive)

    def find_sole(self, key: object) -> None:
        reads, writes, self.sole, self.free_record = self.reads, self.writes, None, None
        if len(writes.recent) == 1 and writes.recent[0].footprint.key == key:
            for record in reads.recent:
                if record.footprint.key != key:
                    return
            if reads._archive is None and writes._archive is None:
                self.sole = key

    def absorb(self, other: "History", extent: Footprint) -> None:
        """Takes over the records of a history, all of which lie in `extent`."""
        self.reads.recent += other.reads.near(extent)
        self.writes.recent += other.writes.near(extent)
        self.sole = None
