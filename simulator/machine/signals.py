"""The two halves of all synchronisation: one pipe says that it has finished, and another waits for that."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context
from simulator.machine.instructions import Instruction, merged
from simulator.trace.events import Clock, Event

if TYPE_CHECKING:
    from simulator.machine.core import Core


class Signal:
    """Passes once a set from each of its `senders`, which are names of cores, has run."""

    __slots__ = ("clock", "fired", "latency", "senders", "sets")

    def __init__(self, senders: tuple[str, ...], latency: int) -> None:
        self.senders, self.latency = senders, latency
        self.sets: list[Notify] = []  # issued so far
        self.fired: list[Event] = []
        self.clock: Clock = {}


class _Synchronising(Instruction):
    on_execute: Callable[[], None] | None = None  # called once, and then let go with all that it names

    def finish(self) -> None:
        pipe = self.pipe
        if pipe.name == "SCALAR":  # What is issued from now on comes after this, though not after its stores.
            pipe.clock = pipe.clock | {~pipe.lane: pipe.epoch}
        if self.on_execute:
            self.on_execute()
            self.on_execute = None


class Notify(_Synchronising):
    """Fires once its pipe's earlier work has finished. The pipe itself runs on, and learns nothing."""

    releases = True
    signal: Signal

    def fires(self, signal: Signal) -> None:
        self.signal = signal
        signal.sets.append(self)

    def execute(self) -> None:
        event, signal = self.begin(), self.signal
        clock = self.pipe.finished()
        signal.clock = merged(signal.clock, clock) if signal.fired else clock
        signal.fired.append(event)
        del self.signal  # It names this instruction too, and such cycles are slow to collect.
        self.finish()


class Wait(_Synchronising):
    signal: Signal | None = None  # None for a lock that need not wait

    def ready(self) -> bool:
        return self.signal is None or len(self.signal.fired) == len(self.signal.senders)

    def execute(self) -> None:
        event = self.begin()
        if signal := self.signal:
            self.stall(event, signal.fired, signal.latency)
            self.pipe.clock = merged(self.pipe.clock, signal.clock)
        self.finish()


class Barrier(Instruction):
    """Makes a pipe wait for its own earlier work, or the scalar unit for that of every pipe."""

    def __init__(self, core: "Core", op: Op, context: Context) -> None:
        name = op.attrs["pipe"]
        super().__init__(core, "SCALAR" if name == "ALL" else name, op, context, name)
        self.awaited = [pipe for pipe in core.pipes.values() if pipe is not self.pipe] * (name == "ALL")

    def ready(self) -> bool:
        return not any(pipe.queue for pipe in self.awaited)

    def execute(self) -> None:
        event = self.begin()
        self.stall(event, [pipe.last for pipe in self.awaited if pipe.last])
        self.pipe.served = event.end
        for pipe in self.awaited:
            self.pipe.clock = merged(self.pipe.clock, pipe.finished())
        if self.awaited or self.pipe.name != "SCALAR":  # only ALL covers the scalar unit's own accesses
            self.pipe.clock = self.pipe.finished()


def barrier(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    core.issue(Barrier(core, op, context))
