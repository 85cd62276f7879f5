"""What a core's scalar stream hands to its pipes, and the pipes that run it in order."""

from collections import deque
from typing import TYPE_CHECKING

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context
from simulator.machine.budget import INSTRUCTIONS_BETWEEN_CHECKS
from simulator.machine.costs import ISSUE_CYCLES, Cost
from simulator.trace.events import Access, Clock, Event

if TYPE_CHECKING:
    from simulator.machine.core import Core


def merged(clock: Clock, other: Clock) -> Clock:
    """Clocks are shared between events, so they are never changed in place."""
    both = clock | other
    for lane, epoch in clock.items():
        if both[lane] < epoch:
            both[lane] = epoch
    return both


class Pipe:
    def __init__(self, core: "Core", name: str, lane: int) -> None:
        self.core, self.name, self.lane = core, name, lane
        self.queue: deque[Instruction] = deque()  # issued, but behind a wait
        self.clock: Clock = {}
        self.inherited: Clock | None = None  # the scalar unit's clock, as last merged into ours
        self.epoch = 0
        self.served = 0  # the estimated time from which it can take on more work
        self.last: Event | None = None
        self.held: tuple[str, ...] = ()  # the mutexes held at this point of the program

    def finished(self) -> Clock:
        """Returns what is known to whoever has waited for all that this pipe has run."""
        clock = self.clock.copy()
        clock[self.lane] = self.epoch
        return clock


class Instruction:
    """Subclasses say when they may start, and what they do."""

    handshake = False  # it takes part in L0C's unit flags
    atomic = 0  # its place in `ATOMICS`; only those of one kind commute
    mutex: int | None = None
    releases = False  # running it may let another pipe go on

    def __init__(self, core: "Core", pipe: str, op: Op, context: Context, label: str) -> None:
        """Takes the scalar unit's next slot, and so a place in program order."""
        self.pipe = core.pipes.get(pipe) or core.pipe(pipe, op)
        self.op, self.context, self.label = op, context, label
        self.held, self.inherits = self.pipe.held, core.scalar.clock
        self.issued_after = last = core.scalar.last
        if last and last.end > core.time:
            core.time = last.end
        self.issued_at = core.time = core.time + ISSUE_CYCLES
        core.issued += 1
        self.order: int = core.issued
        self.event: Event | None = None
        if not self.order % INSTRUCTIONS_BETWEEN_CHECKS:
            core.launch.budget.count_instructions(op.location)

    def ready(self) -> bool:
        return True

    def execute(self) -> None:
        raise NotImplementedError

    def begin(self, kind: str | None = None) -> Event:
        """Puts an event of no duration on the pipe's lane."""
        pipe, launch = self.pipe, self.pipe.core.launch
        if self.inherits is not pipe.inherited:
            pipe.clock, pipe.inherited = merged(pipe.clock, self.inherits), self.inherits
        pipe.epoch += 1
        start, cause, last = self.issued_at, self.issued_after, pipe.last
        if last and last.end >= start:
            start, cause = last.end, last
        op, after = self.op, cause.index if cause else None
        pipe.last = self.event = event = Event(
            launch.event_count,
            pipe.lane,
            kind or op.name,
            self.label,
            op.location,
            self.context,
            start,
            start,
            pipe.epoch,
            pipe.clock,
            after,
            self.mutex,
        )
        launch.event_count += 1
        if event.index < launch.kept_events:
            launch.trace.events.append(event)
        return event

    def work(self, accesses: tuple[Access, ...], cost: Cost) -> Event:
        """Records an instruction that touches memory, and checks it against earlier ones."""
        event, pipe = self.begin(), self.pipe
        cycles, event.work, event.peak, latency, gm_bytes, in_l2 = cost
        # What is pipelined starts while the instruction before it is still under way, unless it had to wait.
        start = max(self.issued_at, pipe.served) if latency else event.start
        pipe.served = start + cycles
        if gm_bytes:
            pipe.served = max(pipe.served, round(pipe.core.share.carry(start, gm_bytes, in_l2)))
        event.end, event.accesses = max(pipe.served + latency, event.start + 1), accesses
        pipe.core.launch.races.check(event, self)
        return event

    def stall(self, event: Event, causes: list[Event], latency: int = 0) -> None:
        """Stretches a wait until the last of the events that it waits for has ended."""
        for cause in causes:
            event.signals += (cause.index,)
            passes = cause.end + latency
            if passes > self.pipe.served:
                self.pipe.served = passes
            if passes > event.end:
                event.end, event.after = passes, cause.index
