"""Finds pairs of accesses that no synchronisation orders, whatever their timing in this run."""

from typing import TYPE_CHECKING

from simulator.diagnostics import Diagnostic, Note, Span
from simulator.machine.history import History, Record
from simulator.machine.instructions import Instruction
from simulator.machine.queues import Handover
from simulator.trace.events import Allocation, Event, Lane

if TYPE_CHECKING:
    from simulator.machine.launch import Launch

_CACHE_LINE = 64


class Races:
    def __init__(self, launch: "Launch") -> None:
        self.launch, self.lanes = launch, launch.trace.lanes
        self.same_pipe_conflict = launch.chip.same_pipe_conflict
        self.handovers: dict[Allocation, Handover] = {}  # of the buffers that belong to queues

    def check(self, event: Event, instruction: Instruction) -> None:
        launch = self.launch
        for access in event.accesses:
            history = launch.memories[access.allocation.memory].history
            if history is None:
                continue
            new, footprint = Record(event, access, instruction), access.footprint
            writes, reads = history.writes, history.reads
            for old in writes.near(footprint):
                if self._judge(old, new):
                    writes.recent.remove(old)
                    new.unread = old.unread or old.event
            if access.writes:
                for old in reads.near(footprint):
                    new.unread = None
                    if self._judge(old, new):
                        reads.recent.remove(old)
                writes.recent.append(new)
                writes.tidy(launch.kept_events)
                if event.kind == "store" and access.allocation.space == "gm":
                    self._check_cache_line(history, new)
            else:
                for old in reads.near(footprint):
                    if old.event.lane == event.lane and footprint.covers(old.access.footprint):
                        reads.recent.remove(old)
                reads.recent.append(new)
                reads.tidy(launch.kept_events)

    def _judge(self, old: Record, new: Record) -> bool:
        """Reports a conflict, if there is one. Says whether `new` can stand in for `old` from now on."""
        before, event, writes = old.event, new.event, new.access.writes
        same_lane = before.lane == event.lane
        ordered = event.clock.get(before.lane, 0) >= before.epoch
        stands_in = writes and (not new.atomic or (same_lane and old.atomic == new.atomic))
        if ordered:
            cached = before.kind == "store" and old.access.allocation.space == "gm" and not same_lane
            if cached and old.access.footprint.overlap(new.access.footprint):
                self._warn_of_cache("stale-cache", old, new)
        elif before is not event:
            severity = self.same_pipe_conflict.get(self.lanes[event.lane].pipe) if same_lane else "error"
            if not severity or (before.kind == "load" and event.clock.get(~before.lane, 0) >= before.epoch):
                pass
            elif new.atomic and old.atomic == new.atomic and old.access.writes and writes:
                stands_in = same_lane
            elif old.handshake and new.handshake and old.access.allocation.space == "l0c":
                stands_in = False
            elif shared := old.access.footprint.overlap(new.access.footprint):
                self._report(old, new, shared, severity)
        return stands_in and new.access.footprint.covers(old.access.footprint)

    def _who(self, first: Record, second: Record) -> dict[str, str]:
        lanes = self.lanes[first.event.lane], self.lanes[second.event.lane]
        names = [
            lane.pipe if lanes[0].core == lanes[1].core else f"{lane.core} {lane.pipe}" for lane in lanes
        ]
        return {"buffer": second.access.allocation.name, "first": names[0], "second": names[1]}

    def _check_cache_line(self, history: History, new: Record) -> None:
        line = new.start // _CACHE_LINE
        old, history.scalar_lines[line] = history.scalar_lines.get(line, new), new
        if old.event.lane != new.event.lane:
            self._warn_of_cache("shared-cache-line", old, new)

    def _warn_of_cache(self, variant: str, old: Record, new: Record) -> None:
        fields = self._who(old, new)
        note = Note("scalar-store", {"who": fields["first"]}, old.access.location, old.event.context)
        events = (old.event.index, new.event.index)
        self.launch.report(
            Diagnostic(f"race.{variant}", fields, new.access.location, (note,), None, "warning", events)
        )

    def _report(self, first: Record, second: Record, shared: tuple[int, int], severity: str) -> None:
        if self.lanes[first.event.lane].core == self.lanes[second.event.lane].core:
            swap = first.order > second.order
        elif first.access.writes:  # Between cores there is no program order: see which data was meant.
            swap = not second.access.writes and bool(first.unread and first.unread.precedes(second.event))
        else:
            swap = not self._follows_a_write(first, second)
        if swap:
            first, second = second, first
        if not second.access.writes:
            variant = "read-after-write"
        elif first.access.writes:
            variant = "same-pipe" if first.event.lane == second.event.lane else "write-after-write"
        else:
            variant = "write-after-read"
        fields = self._who(first, second)
        notes = (_describe(first, fields["first"], shared), _describe(second, fields["second"], shared))
        sides = [(self.lanes[record.event.lane], record.held) for record in (first, second)]
        advice = _advice(sides, fields, severity, "lock" not in self.launch.chip.absent_ops)
        if handover := self.handovers.get(second.access.allocation):
            advice = handover.sharpen(advice)
        diagnostic = Diagnostic(
            f"race.{variant}",
            fields,
            second.access.location,
            notes,
            advice,
            severity,
            (first.event.index, second.event.index),
            Span(second.access.allocation.memory, *shared),
        )
        self.launch.report(diagnostic, second.event.context)

    def _follows_a_write(self, read: Record, write: Record) -> bool:
        history = self.launch.memories[read.access.allocation.memory].history
        assert history
        written = read.access.allocation.preset or write.event.lane in read.event.clock
        return written or any(
            old.event.precedes(read.event) for old in history.writes.near(read.access.footprint)
        )


def _describe(record: Record, who: str, shared: tuple[int, int]) -> Note:
    allocation = record.access.allocation
    start, stop = (address - allocation.address for address in shared)
    fields = {"who": who, "buffer": allocation.name, "space": allocation.space, "start": start, "stop": stop}
    return Note(
        "writes" if record.access.writes else "reads", fields, record.access.location, record.event.context
    )


def _advice(
    sides: list[tuple[Lane, tuple[str, ...]]], fields: dict[str, str], severity: str, has_mutexes: bool
) -> Note:
    """Each side is a lane, and the mutexes that it holds."""
    (first, first_held), (second, second_held) = sides
    pipes = {"first_pipe": first.pipe, "second_pipe": second.pipe, **fields}
    if first == second and severity == "error" and not has_mutexes:
        return Note("order-small-mmads" if first.pipe == "CUBE" else "order-one-pipe-by-barrier", pipes)
    if first == second:
        return Note("order-one-pipe" if severity == "error" else "order-one-pipe-unsure", pipes)
    if first.block != second.block:
        return Note("order-blocks", pipes)
    if first.core != second.core:
        with_cube = first.core.endswith("AIC") or second.core.endswith("AIC")
        return Note("order-cores" if with_cube else "order-vector-cores", pipes)
    if not has_mutexes:
        return Note("order-pipes-by-queue", pipes)
    for (holder, held), (other, other_held) in (sides, sides[::-1]):
        if held and not other_held:
            names = {"holder": holder.pipe, "other": other.pipe, "mutexes": list(held)}
            return Note("hold-mutex" if len(held) == 1 else "hold-one-mutex", names)
    if first_held:
        return Note("share-mutex", pipes | {"first_held": list(first_held), "second_held": list(second_held)})
    return Note("order-pipes", pipes)
