"""Finds pairs of accesses that no synchronisation orders, whatever their timing in this run."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from simulator.diagnostics import Diagnostic, Note, Span
from simulator.isa.chips import Chip
from simulator.isa.declarations import malformed
from simulator.machine.findings import Findings
from simulator.machine.memory.history import History, Record, Traits
from simulator.machine.memory.operands import Accessor
from simulator.machine.sync.scalar_cache import Caches
from simulator.trace.events import Access, Allocation, Event, Lane


class Handover(NamedTuple):
    """The two pipes that a queue orders. A depth of 0 is plain storage, which orders none."""

    name: str
    depth: int
    filler: str
    user: str

    def improve(self, advice: Note) -> Note:
        """Given the advice on a race in one of its buffers, says so if this queue could never prevent it."""
        if advice.key != "order-pipes-by-queue":
            return advice
        fields = {**advice.fields, **self._asdict()}
        if not self.depth:
            return Note("order-plain-storage", fields)
        fits = {fields["first_pipe"], fields["second_pipe"]} == {self.filler, self.user}
        return advice if fits else Note("order-other-pipes", fields)


class Races:
    def __init__(
        self, chip: Chip, lanes: list[Lane], findings: Findings, kept_events: int, shortcuts: bool
    ) -> None:
        self.shortcuts = shortcuts
        self.chip, self.lanes, self.findings, self.kept_events = chip, lanes, findings, kept_events
        self.handovers: dict[Allocation, Handover] = {}  # of the buffers that belong to queues
        self.caches = Caches(partial(_warn_of_cache, lanes, findings))

    def check(
        self,
        event: Event,
        operands: Sequence[Accessor],
        issued_at: int,
        held: tuple[Event, ...],
        of_event: Traits,
    ) -> None:
        """Gives the event its accesses, and compares each with the earlier ones to the same bytes."""
        accesses: tuple[Access, ...] = ()
        for operand in operands:
            region, footprint = operand.region, operand.footprint
            if operand.allocation is not region.allocation:
                operand.renew_access()
            accesses += (operand.access,)
            history, traits = region.history, operand.traits or of_event
            if history is None:
                if operand.writes:
                    raise malformed(f"{region.name} was declared read-only", event.location)
                continue
            if history.sole == footprint.key and (
                record := self._reused_record(history, event, operand.writes, traits)
            ):
                record.event, record.access, record.issued_at = event, operand.access, issued_at
                record.held, record.traits = held, traits
                continue
            if traits.unchecked:
                continue
            record, may_shortcut = (
                Record(event, operand.access, footprint, issued_at, held, traits),
                region.on_chip and self.shortcuts,
            )
            if may_shortcut and operand.writes and history.is_empty():
                history.writes.recent, history.sole = [record], footprint.key
                continue
            if not region.on_chip and (history.dirty_lines or event.kind in ("load", "store")):
                self.caches.check(history, record)
            self._compare(history, record)
            if may_shortcut:
                history.find_sole(footprint.key)
        event.accesses = accesses

    def _reused_record(self, history: History, event: Event, writing: bool, traits: Traits) -> Record | None:
        """A shortcut for the usual case, in which a whole tile goes from pipe to pipe with no conflict.

        It updates the history as `_compare` would, and returns the record to fill in for the new access.
        """
        clock, lane, write, reads = event.clock, event.lane, history.writes.recent[0], history.reads.recent
        before = write.event
        if clock.get(before.lane, 0) < before.epoch and (before.lane != lane or self._may_conflict(lane)):
            return None
        read = reads[-1] if reads else None
        if not writing:
            if read is not None and read.event.lane == lane:
                return read
            if len(reads) > 1:
                return None
            read = history.free_record or Record(event, write.access, write.footprint, 0, (), traits)
            history.free_record = None
            reads.append(read)
            return read
        if read is None:
            write.unread = write.unread or before
            return write
        if clock.get(read.event.lane, 0) < read.event.epoch and read.event is not event:
            return None
        if len(reads) > 1 and not (
            len(reads) == 2 and _take_turns(reads[0], traits) and not reads[0].event.precedes(event)
        ):
            return None
        write.unread, history.free_record = None, reads.pop()
        return write

    def _same_core(self, first: Event, second: Event) -> bool:
        return self.lanes[first.lane].core == self.lanes[second.lane].core

    def _may_conflict(self, lane: int) -> str | None:
        """Returns how bad a conflict between two instructions of this pipe is, or None if it orders them."""
        return self.chip.same_pipe_conflict.get(self.lanes[lane].pipe)

    def _compare(self, history: History, new: Record) -> None:
        event, footprint, writing = new.event, new.footprint, new.access.writes
        writes, reads = history.writes, history.reads
        for old in writes.near(footprint):
            if self._judge(old, new, history) and footprint.covers(old.footprint):
                writes.recent.remove(old)
                new.unread = old.unread or old.event
        for old in () if new.traits.keeps_reads and not writing else reads.near(footprint):
            new.unread = None
            stands_in = self._judge(old, new, history) if writing else old.event.lane == event.lane
            if stands_in and footprint.covers(old.footprint):
                reads.recent.remove(old)
        (writes if writing else reads).add(new, self.kept_events)

    def _judge(self, old: Record, new: Record, history: History) -> bool:
        """Reports a conflict, if there is one. Says whether `new` can stand in for `old`, if it covers it."""
        before, event, writes = old.event, new.event, new.access.writes
        atomic, old_atomic = new.traits.atomic, old.traits.atomic
        same_lane = before.lane == event.lane
        ordered = event.clock.get(before.lane, 0) >= before.epoch
        stands_in = writes and (not atomic or (same_lane and old_atomic == atomic))
        if not ordered and before is not event:
            severity = self._may_conflict(event.lane) if same_lane else "error"
            if not severity or (before.kind == "load" and event.clock.get(~before.lane, 0) >= before.epoch):
                pass
            elif atomic and old_atomic == atomic and old.access.writes and writes:
                stands_in = same_lane or old.traits.replaceable
            elif _take_turns(old, new.traits) or (
                _pass_a_flag(old.traits, new.traits) and not self._same_core(before, event)
            ):
                stands_in = False
            elif shared := old.footprint.overlap(new.footprint):
                self._report(old, new, shared, severity, history)
        return stands_in

    def _report(
        self, first: Record, second: Record, shared: tuple[int, int], severity: str, history: History
    ) -> None:
        if self.lanes[first.event.lane].core == self.lanes[second.event.lane].core:
            swap = first.issued_at > second.issued_at
        elif first.access.writes:  # Between cores there is no program order: see which data was meant.
            swap = not second.access.writes and bool(first.unread and first.unread.precedes(second.event))
        else:
            swap = not _follows_a_write(first, second, history)
        if swap:
            first, second = second, first
        if not second.access.writes:
            variant = "read-after-write"
        elif first.access.writes:
            variant = "same-pipe" if first.event.lane == second.event.lane else "write-after-write"
        else:
            variant = "write-after-read"
        fields = _who(self.lanes, first, second)
        pieces = first.footprint.shared_with(second.footprint)
        notes = (
            _describe(first, fields["first"], shared, pieces),
            _describe(second, fields["second"], shared, pieces),
        )
        sides = [
            (self.lanes[record.event.lane], tuple(lock.label for lock in record.held))
            for record in (first, second)
        ]
        advice = _advice(sides, fields, severity, "lock" not in self.chip.absent_ops)
        if handover := self.handovers.get(second.access.allocation):
            advice = handover.improve(advice)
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
        self.findings.report(diagnostic, second.event.context)


def _who(lanes: list[Lane], first: Record, second: Record) -> dict[str, str]:
    both = lanes[first.event.lane], lanes[second.event.lane]
    names = [lane.pipe if both[0].core == both[1].core else f"{lane.core} {lane.pipe}" for lane in both]
    return {"buffer": second.access.allocation.name, "first": names[0], "second": names[1]}


def _warn_of_cache(lanes: list[Lane], findings: Findings, variant: str, write: Record, other: Record) -> None:
    fields = _who(lanes, write, other)
    key = "scalar-store" if write.event.kind == "store" else "other-write"
    note = Note(key, {"who": fields["first"]}, write.access.location, write.event.context)
    events = (write.event.index, other.event.index)
    findings.report(
        Diagnostic(f"race.{variant}", fields, other.access.location, (note,), None, "warning", events)
    )


def _pass_a_flag(old: Traits, new: Traits) -> bool:
    """Between cores, the first waits for a flag, or the second has read one that follows the first."""
    return old.polls or (new.handed_over and (new.on_flag or not old.unfenced))


def _take_turns(old: Record, traits: Traits) -> bool:
    """Unit flags keep two accesses to L0C apart. They give no order, so neither stands in for the other."""
    return old.traits.handshake and traits.handshake and old.access.allocation.space == "l0c"


def _follows_a_write(read: Record, write: Record, history: History) -> bool:
    written = read.access.allocation.preset or write.event.lane in read.event.clock
    return written or any(old.event.precedes(read.event) for old in history.writes.near(read.footprint))


def _describe(record: Record, who: str, shared: tuple[int, int], pieces: tuple[int, int]) -> Note:
    allocation = record.access.allocation
    start, stop = (address - allocation.address for address in shared)
    fields = {"who": who, "buffer": allocation.name, "space": allocation.space, "start": start, "stop": stop}
    key = "writes" if record.access.writes else "reads"
    if pieces[1] > 1:
        key, fields = f"{key}-pieces", fields | {"size": pieces[0], "pieces": pieces[1]}
    return Note(key, fields, record.access.location, record.event.context)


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
