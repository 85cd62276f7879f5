"""The accesses to one memory that a later access could still conflict with."""

from bisect import bisect_left, bisect_right
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from simulator.isa.footprint import Footprint
from simulator.trace.events import Access, Event

if TYPE_CHECKING:
    from simulator.machine.instructions import Instruction

_RECENT = 8


class Record:
    """It copies what it needs of the instruction, which would keep a whole core alive."""

    __slots__ = ("access", "atomic", "event", "handshake", "held", "order", "start", "stop", "unread")

    def __init__(self, event: Event, access: Access, instruction: "Instruction") -> None:
        self.event, self.access, self.order = event, access, instruction.order
        self.atomic, self.handshake, self.held = instruction.atomic, instruction.handshake, instruction.held
        self.start, self.stop = access.footprint.start, access.footprint.stop
        self.unread: Event | None = None  # the write whose data this one replaced before anybody read it


class _Series:
    """Records of one line that a loop spaced evenly, in address and in time. They lose their iteration."""

    __slots__ = ("count", "epoch_step", "first", "start", "step", "stop")

    def __init__(self, first: Record, count: int = 1, step: int = 0, epoch_step: int = 0) -> None:
        self.first, self.count, self.step, self.epoch_step = first, count, step, epoch_step
        self.start, self.stop = first.start, first.stop + (count - 1) * step

    def continued_by(self, record: Record) -> "_Series | None":
        first, count = self.first, self.count
        old, new = first.access.footprint, record.access.footprint
        step, epoch_step = new.start - old.start, record.event.epoch - first.event.epoch
        alike = (old.width, old.count, old.stride) == (new.width, new.count, new.stride)
        if not (alike and old.count and step > 0 and first.handshake == record.handshake):
            return None
        if count > 1 and (step, epoch_step) != (count * self.step, count * self.epoch_step):
            return None
        return _Series(first, count + 1, step // count, epoch_step // count)

    def _footprint(self, position: int) -> Footprint:
        first = self.first.access.footprint
        if not position:
            return first
        return Footprint(first.start + position * self.step, first.width, first.count, first.stride)

    def member(self, position: int) -> Record:
        if not position:
            return self.first
        record, footprint = copy(self.first), self._footprint(position)
        record.start, record.stop = footprint.start, footprint.stop
        record.access = record.access._replace(footprint=footprint)
        epoch = record.event.epoch + position * self.epoch_step
        record.event = replace(record.event, epoch=epoch, context=())
        return record

    def part(self, start: int, stop: int) -> "_Series":
        return _Series(self.member(start), stop - start, self.step, self.epoch_step)

    def sharing(self, footprint: Footprint) -> list[int]:
        """Returns the positions of the members that share a byte with the footprint."""
        step = self.step or 1
        first = max((footprint.start - self.first.stop) // step + 1, 0)
        past = min(-((self.start - footprint.stop) // step), self.count)
        return [position for position in range(first, past) if self._footprint(position).overlap(footprint)]


class _Archive:
    """Series sorted by start. They are grouped by extent, so that a search looks at neighbours only."""

    def __init__(self) -> None:
        self._by_extent: dict[int, tuple[list[int], list[_Series]]] = {}
        self._growing: dict[object, _Series] = {}  # by line of the kernel and lane

    @staticmethod
    def _extent(series: _Series) -> int:
        return 64 << (series.stop - series.start >> 6).bit_length() // 3 * 3 + 2

    @staticmethod
    def _source(record: Record) -> object:
        return record.event.lane, record.access.location, id(record.access.allocation), record.atomic

    def _add(self, series: _Series) -> None:
        starts, entries = self._by_extent.setdefault(self._extent(series), ([], []))
        position = bisect_right(starts, series.start)
        starts.insert(position, series.start)
        entries.insert(position, series)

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


class Shelf:
    """A buffer is mostly used again and again, so the latest records are kept where a glance finds them."""

    __slots__ = ("_archive", "recent")

    def __init__(self) -> None:
        self.recent: list[Record] = []
        self._archive: _Archive | None = None

    def near(self, footprint: Footprint) -> list[Record]:
        """Returns every record that shares a byte with the footprint, and perhaps more. All are `recent`."""
        if self._archive:
            self.recent[:0] = self._archive.take(footprint)
        start, stop, found = footprint.start, footprint.stop, []
        for record in self.recent:
            if record.start < stop and start < record.stop:
                found.append(record)
        return found

    def tidy(self, kept_events: int) -> None:
        """Archives all but the latest. Those that the trace has dropped are folded, to bound memory."""
        if len(self.recent) > _RECENT:
            self._archive = self._archive or _Archive()
            for record in self.recent[: -_RECENT // 2]:
                self._archive.put(record, record.event.index >= kept_events)
            del self.recent[: -_RECENT // 2]


class History:
    def __init__(self) -> None:
        self.reads = Shelf()
        self.writes = Shelf()
        self.scalar_lines: dict[int, Record] = {}  # in GM: who last wrote each cache line by a scalar store
