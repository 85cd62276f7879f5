"""Flags between cores. Each is a counter: the k-th wait of a core takes the k-th set of every sender."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from simulator.compiler.ir.program import CrossFlag, Op
from simulator.diagnostics import Context, Diagnostic
from simulator.errors import fault
from simulator.machine.instructions import Instruction
from simulator.machine.local_sync import note_at, unbalanced
from simulator.machine.signals import Notify, Signal, Wait

if TYPE_CHECKING:
    from simulator.machine.core import Core
    from simulator.machine.launch import Launch

Group = tuple[str, ...]  # names of cores


class _Round(Signal):
    """The k-th set of every sender, and the k-th wait of every receiver."""

    def __init__(self, senders: Group, latency: int) -> None:
        super().__init__(senders, latency)
        self.waits: dict[str, Wait] = {}  # by core


class _Counter:
    def __init__(self, senders: Group, receivers: Group, latency: int) -> None:
        self.senders, self.receivers, self.latency = senders, receivers, latency
        self.rounds: dict[int, _Round] = {}
        self.sets: defaultdict[str, int] = defaultdict(int)  # by core
        self.waits: defaultdict[str, int] = defaultdict(int)
        self.last_set: dict[str, Notify] = {}
        self.last_wait: dict[str, Wait] = {}

    def round(self, number: int) -> _Round:
        if number not in self.rounds:
            self.rounds[number] = _Round(self.senders, self.latency)
        return self.rounds[number]


def _ordered(earlier: Instruction, later: Instruction) -> bool:
    """Says whether `earlier` has surely run by now, when `later` is running."""
    if earlier.event is None:
        return False
    clock, lane = later.pipe.clock, earlier.pipe.lane
    return earlier.pipe is later.pipe or max(clock.get(lane, 0), clock.get(~lane, 0)) >= earlier.event.epoch


class CrossSync:
    def __init__(self, launch: "Launch") -> None:
        self.launch = launch
        self.counters: dict[tuple[int, Group, Group], _Counter] = {}

    def _channel(self, core: "Core", flag: CrossFlag, op: Op) -> tuple[Group, Group] | None:
        """Returns the senders and receivers of the counter that this core's set or wait touches, if any."""
        name_of, block = self.launch.core_name, core.block
        mixed = "cube" in self.launch.core_kinds
        cube, vectors = (name_of(block, "AIC"),), (name_of(block, "AIV0"), name_of(block, "AIV1"))
        if flag.mode == 0:
            roles = ("AIC",) if core.kind == "cube" else ("AIV0", "AIV1") if mixed else ("AIV0",)
            everyone = tuple(name_of(other, role) for other in range(self.launch.blocks) for role in roles)
            return everyone, everyone
        if flag.mode == 1:
            if core.kind == "cube":
                raise fault("invalid-kernel.cross-mode", op.location, name=flag.name)
            pair = vectors if mixed else (name_of(block & ~1, "AIV0"), name_of(block | 1, "AIV0"))
            return pair, pair
        if flag.mode == 4:
            peer = vectors[op.attrs["peer"] or 0]
            if core.kind == "vector" and core.name != peer:
                return None
            vectors = (peer,)  # type: ignore[assignment]
        return (cube, vectors) if (op.name == "cross_set") == (core.kind == "cube") else (vectors, cube)

    def _counter(self, core: "Core", op: Op, index: int) -> tuple[str, _Counter | None]:
        flag = core.pick(self.launch.program.cross_flags, index, op)
        if not (channel := self._channel(core, flag, op)):
            return flag.name, None
        if (key := (index, *channel)) not in self.counters:
            self.counters[key] = _Counter(*channel, self.launch.chip.cross_flag_latency)
        return flag.name, self.counters[key]

    def set(self, core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
        name, counter = self._counter(core, op, args[0])
        if counter:
            notify = Notify(core, op.attrs["pipe"], op, context, name)
            number, last = counter.sets[core.name], counter.last_set.get(core.name)
            notify.fires(counter.round(number))
            if last:
                notify.on_execute = partial(self._check_set, counter, number, last, notify)
            counter.sets[core.name], counter.last_set[core.name] = number + 1, notify
            core.issue(notify)

    def wait(self, core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
        name, counter = self._counter(core, op, args[0])
        if counter:
            wait = Wait(core, op.attrs["pipe"], op, context, name)
            number, last = counter.waits[core.name], counter.last_wait.get(core.name)
            wait.signal = turn = counter.round(number)
            if last:
                wait.on_execute = partial(self._check_order, "unordered-waits", last, wait)
            counter.waits[core.name], counter.last_wait[core.name] = number + 1, wait
            turn.waits[core.name] = wait
            core.issue(wait)

    def _check_order(self, variant: str, earlier: Instruction, later: Instruction) -> None:
        if not _ordered(earlier, later):
            note = note_at("also-here", earlier)
            self.launch.report(unbalanced(variant, later, note, other=earlier.pipe.name), later.context)

    def _check_set(self, counter: _Counter, number: int, last: Notify, notify: Notify) -> None:
        limit = self.launch.chip.cross_flag_limit
        self._check_order("unordered-sets", last, notify)
        if number < limit:
            return
        waits = counter.round(number - limit).waits
        for receiver in counter.receivers:
            if receiver not in waits or not _ordered(waits[receiver], notify):
                self.launch.report(unbalanced("overflow", notify, limit=limit, receiver=receiver))
                return
        if len(counter.round(number).fired) == len(counter.senders):  # nobody will ask about it again
            waits.clear()
            del counter.rounds[number - limit]

    def finish(self) -> list[Diagnostic]:
        """Forgets the counters of cores that have ended, and reports those that were left above zero."""
        found = [
            unbalanced("left-counted", counter.last_set[sender], receiver=receiver, sets=sets, waits=waits)
            for counter in self.counters.values()
            for sender, sets in counter.sets.items()
            for receiver in counter.receivers
            if sets > (waits := counter.waits[receiver])
        ]
        self.counters.clear()
        return found
