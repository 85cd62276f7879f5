"""A pipe runs its instructions in order. Each becomes an event, with a vector clock and estimated times."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from simulator.machine.launch import Launch
from simulator.machine.memory.history import Traits
from simulator.machine.memory.operands import Accessor
from simulator.machine.timing.bandwidth import Share
from simulator.machine.timing.costs import Cost
from simulator.trace.events import Clock, Event
from simulator.trace.usage import Usage
from simulator.trace.write_log import WriteLog

_PLAIN = Traits()
_KNOWS_NOTHING: Clock = {}


def merged(clock: Clock, other: Clock) -> Clock:
    """Returns a new clock. Events share clocks, so none is ever changed once it is in use."""
    both = clock | other
    for lane, epoch in clock.items():
        if both[lane] < epoch:
            both[lane] = epoch
    return both


class Awaited(Protocol):
    def ready(self) -> bool: ...


@dataclass(slots=True)
class Queued:
    """An instruction that was issued, and that must wait or stands behind one that must."""

    event: Event
    order: int  # its place in its core's program order
    awaited: Awaited | None
    run: Callable[[], object]


class Pipe:
    """Each method takes an event as the scalar unit issued it, and completes it."""

    __slots__ = (
        *("clock", "epoch", "events", "flag_latency", "held", "inherited", "is_scalar", "lane", "last"),
        *("launch", "name", "queue", "served", "share", "usage"),
    )

    def __init__(self, launch: Launch, share: Share, name: str, lane: int) -> None:
        self.launch, self.share, self.name, self.lane = launch, share, name, lane
        self.events, self.usage = launch.events, Usage()
        launch.trace.usage.append(self.usage)
        self.is_scalar, self.flag_latency = name == "SCALAR", launch.chip.flag_latency
        self.queue: deque[Queued] = deque()
        self.clock = _KNOWS_NOTHING
        self.inherited = _KNOWS_NOTHING  # the scalar unit's clock, when we last merged it into ours
        self.epoch = 0
        self.served = 0  # the estimated time from which it can take on more work
        self.last: Event | None = None
        self.held: tuple[Event, ...] = ()  # the locks of the mutexes that it holds

    def finished(self) -> Clock:
        """Returns what is known to whoever has waited for all that this pipe has run."""
        return self.clock | {self.lane: self.epoch}

    def follow_itself(self) -> None:
        """Lets the next instruction start only when the earlier ones of this pipe have finished."""
        self.clock = self.finished()

    def begin(self, event: Event) -> None:
        """Puts the event on the pipe's lane, with no duration."""
        if event.clock is not self.inherited:
            self.clock, self.inherited = merged(self.clock, event.clock), event.clock
        event.clock = self.clock
        event.epoch = self.epoch = self.epoch + 1
        last = self.last
        if last is not None and last.end >= event.start:
            event.start = event.end = last.end
            event.after = last.index
        self.last = event
        launch = self.launch
        event.index = index = launch.event_count
        launch.event_count = index + 1
        if index < launch.kept_events:
            self.events.append(event)

    def signal(self, event: Event) -> None:
        """Runs a set or an unlock. It fires once earlier work has finished, but the pipe learns nothing."""
        self.begin(event)
        if event.mutex is not None:
            held = self.held
            self.held = held[:-1] if held[-1].mutex == event.mutex else _without(held, event.mutex)
        if self.is_scalar:
            self.order_later_issues()

    def wait(self, event: Event, signal: Event | None, early: int = 0) -> None:
        """Runs a wait or a lock, whose signal has fired. A lock that need not wait has none.

        The work after it overlaps the last `early` cycles of the work before the signal.
        """
        self.begin(event)
        if event.mutex is not None:
            self.held += (event,)
        if signal is not None:
            self.stall(event, signal, self.flag_latency - early)
            if self.clock.get(signal.lane, 0) < signal.epoch:
                self.clock = clock = merged(self.clock, signal.clock)
                clock[signal.lane] = signal.epoch
        if self.is_scalar:
            self.order_later_issues()

    def order_later_issues(self) -> None:
        """What the scalar unit issues from now on comes after its last event, though not after its stores."""
        self.clock = self.clock | {~self.lane: self.epoch}

    def stall(self, event: Event, cause: Event, latency: int = 0) -> None:
        """Stretches a wait until an event that it waits for has ended."""
        event.signals += (cause.index,)
        passes = cause.end + latency
        if passes > self.served:
            self.served = passes
        if passes > event.end:
            event.end, event.after = passes, cause.index

    def work(self, event: Event, operands: Sequence[Accessor], cost: Cost, traits: Traits = _PLAIN) -> None:
        """Records an instruction that has read and written these operands, and checks it for races."""
        issued_at = event.start
        self.begin(event)
        event.work, event.peak, latency = cost.work, cost.peak, cost.latency
        start = event.start
        if latency:  # It is pipelined: it starts while the one before is under way, unless it had to wait.
            start = issued_at if issued_at > self.served else self.served
        served = start + cost.cycles
        if cost.gm_bytes:
            through = round(self.share.carry(start, cost.gm_bytes, cost.in_l2, cost.writes_gm))
            served = through if through > served else served
        self.served = served
        event.end = served + latency if served + latency > event.start else event.start + 1
        usage = self.usage
        usage.busy += event.end - event.start
        if cost.operations:
            usage.operations += cost.operations
            usage.least_cycles += cost.least_cycles
        if cost.conflicts:
            event.conflicts = cost.conflicts
        if cost.l2_bytes:
            usage.l2_bytes += cost.l2_bytes
        if cost.hbm_bytes:
            usage.hbm_bytes += cost.hbm_bytes
        launch = self.launch
        launch.races.check(event, operands, issued_at, self.held, traits)
        if launch.log is not None:
            self._log(launch.log, event, operands)

    def _log(self, log: WriteLog, event: Event, operands: Sequence[Accessor]) -> None:
        unit, job = log.jobs.pop(id(event), (None, None))
        if log.stop is None and (log.room < 0 or event.index >= self.launch.kept_events):
            log.stop = min(event.index, self.launch.kept_events)
        if log.stop is not None:
            return
        log.ran[event.index] = unit, job, operands
        for operand in operands:
            if operand.writes:
                region, area = operand.region, operand.footprint
                shadow = None if region.clean and region.holds(area) else region.memory.shadow
                log.record(event.index, region.memory.name, area, region.memory.data, shadow)
        if self.launch.options.log_writes:
            event.accesses = tuple(
                [o.access._replace(values=o.stored_numbers()) if o.writes else o.access for o in operands]
            )


def _without(held: tuple[Event, ...], mutex: int) -> tuple[Event, ...]:
    return tuple([lock for lock in held if lock.mutex != mutex])
