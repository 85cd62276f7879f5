"""Flags between cores. Each is a counter: the k-th wait of a core takes the k-th set of every sender."""

from functools import lru_cache, partial

from simulator.diagnostics import Context, Diagnostic
from simulator.errors import fault
from simulator.machine.core import Core, pick
from simulator.machine.decoded import Decoded
from simulator.machine.launch import Launch, core_name
from simulator.machine.pipes import Pipe, merged
from simulator.machine.sync.shared_clocks import shared
from simulator.machine.sync.signals import note_at, unbalanced
from simulator.trace.events import Clock, Event

Group = tuple[str, ...]  # names of cores


class Round:
    """The k-th set of every sender, and the k-th wait of every receiver."""

    __slots__ = ("clock", "fired", "flag", "senders", "sets", "waits")

    def __init__(self, flag: int, senders: Group) -> None:
        self.flag, self.senders = flag, senders
        self.sets: list[Event] = []  # issued so far
        self.fired: list[Event] = []
        self.clock: Clock = {}
        self.waits: dict[str, Event] = {}  # by core

    def ready(self) -> bool:
        return len(self.fired) == len(self.senders)


class _Counter:
    def __init__(self, flag: int, senders: Group, receivers: Group) -> None:
        self.flag, self.senders, self.receivers = flag, senders, receivers
        self.rounds: dict[int, Round] = {}
        # By core: how many it has issued, and the last one.
        self.sets: dict[str, tuple[int, Event]] = {}
        self.waits: dict[str, tuple[int, Event]] = {}

    def round(self, number: int) -> Round:
        if number not in self.rounds:
            self.rounds[number] = Round(self.flag, self.senders)
        return self.rounds[number]


class Counters(dict[tuple[int, Group, Group], _Counter]):
    """By flag, senders and receivers."""


def leftovers(launch: Launch) -> list[Diagnostic]:
    """Forgets the counters of cores that have ended, and reports those that were left above zero."""
    return [
        unbalanced(launch, "left-counted", last, receiver=receiver, sets=sets, waits=waits)
        for counter in launch.state.pop(Counters, {}).values()
        for sets, last in counter.sets.values()
        for receiver in counter.receivers
        if sets > (waits := counter.waits.get(receiver, (0,))[0])
    ]


def _has_run(earlier: Event, pipe: Pipe) -> bool:
    """Says whether an instruction has surely run by the time that this pipe has reached."""
    known = max(pipe.clock.get(earlier.lane, 0), pipe.clock.get(~earlier.lane, 0))
    return earlier.epoch > 0 and (earlier.lane == pipe.lane or known >= earlier.epoch)


def _check_order(variant: str, earlier: Event | None, pipe: Pipe, event: Event) -> None:
    if earlier and not _has_run(earlier, pipe):
        note = note_at(pipe.launch, "also-here", earlier)
        found = unbalanced(pipe.launch, variant, event, note, other=note.fields["pipe"])
        pipe.launch.report(found, event.context)


@lru_cache(maxsize=1024)
def _channel(
    mode: int, peer: int, from_cube: bool, mixed: int, blocks: int, block: int, on_cube: bool
) -> tuple[Group, Group]:
    """Returns the senders and the receivers of the counter that a core's set or wait touches.

    `mixed` counts the vector cores that share a block with a cube core.
    """
    if mode == 0:
        roles = ("AIC",) if on_cube else ("AIV0", "AIV1") if mixed == 2 else ("AIV0",)
        everyone = tuple([core_name(blocks, other, role) for other in range(blocks) for role in roles])
        return everyone, everyone
    vectors: Group = core_name(blocks, block, "AIV0"), core_name(blocks, block, "AIV1")
    if mode == 1:
        pair = (
            vectors
            if mixed
            else (core_name(blocks, block & ~1, "AIV0"), core_name(blocks, block | 1, "AIV0"))
        )
        return pair, pair
    cube, vectors = (
        (core_name(blocks, block, "AIC"),),
        (vectors[peer],) if mode == 4 else vectors[: mixed or 2],
    )
    return (cube, vectors) if from_cube else (vectors, cube)


class _CrossFlagUse(Decoded):
    def issue(self, core: Core, context: Context, flag: int) -> None:
        launch, on_cube, peer = core.launch, core.kind == "cube", self.attrs["peer"] or 0
        name, mode, _ = pick(launch.declared.cross_flags, flag, self)
        if mode == 1 and on_cube:
            raise fault("invalid-kernel.cross-mode", self.location, name=name)
        if mode == 4 and not on_cube and core.sub_block != peer:
            return
        from_cube = (self.name == "cross_set") == on_cube
        mixed = launch.declared.paired_vectors if "cube" in launch.declared.core_kinds else 0
        if mode == mixed == 1:
            raise fault("unsupported.asc-feature", self.location, feature="mode 1 + MIX_AIC_1_1")
        key = flag, *_channel(mode, peer, from_cube, mixed, launch.blocks, core.block if mode else 0, on_cube)
        counters, pipe = launch.state[Counters], core.pipe(self.pipe, self.location)
        counter = counters.get(key) or counters.setdefault(key, _Counter(*key))
        self.count(core, pipe, core.issue(pipe, self.name, name, self.location, context), counter)

    def count(self, core: Core, pipe: Pipe, event: Event, counter: _Counter) -> None:
        raise NotImplementedError


class CrossSet(_CrossFlagUse):
    def count(self, core: Core, pipe: Pipe, event: Event, counter: _Counter) -> None:
        number, last = counter.sets.get(core.name, (0, None))
        counter.sets[core.name], turn = (number + 1, event), counter.round(number)
        turn.sets.append(event)
        if pipe.queue:
            core.enqueue(pipe, event, None, partial(self._execute, pipe, event, counter, number, turn, last))
        else:
            self._execute(pipe, event, counter, number, turn, last)
            core.drain()

    def _execute(
        self, pipe: Pipe, event: Event, counter: _Counter, number: int, turn: Round, last: Event | None
    ) -> None:
        pipe.signal(event)
        clock = event.clock | {event.lane: event.epoch}
        turn.clock = merged(turn.clock, clock) if turn.fired else clock
        turn.fired.append(event)
        if turn.ready() and pipe.launch.shortcuts:
            turn.clock = shared(turn.clock)
        _check_order("unordered-sets", last, pipe, event)
        limit = self.chip.cross_flag_limit
        if number < limit:
            return
        waits = counter.round(number - limit).waits
        for receiver in counter.receivers:
            if receiver not in waits or not _has_run(waits[receiver], pipe):
                pipe.launch.report(unbalanced(pipe.launch, "overflow", event, limit=limit, receiver=receiver))
                return
        if turn.ready():  # Nobody will ask about the old round again.
            del counter.rounds[number - limit]


class CrossWait(_CrossFlagUse):
    def count(self, core: Core, pipe: Pipe, event: Event, counter: _Counter) -> None:
        number, last = counter.waits.get(core.name, (0, None))
        counter.waits[core.name], turn = (number + 1, event), counter.round(number)
        turn.waits[core.name] = event
        if pipe.queue or not turn.ready():
            core.enqueue(pipe, event, turn, partial(self._execute, pipe, event, turn, last))
        else:
            self._execute(pipe, event, turn, last)

    def _execute(self, pipe: Pipe, event: Event, turn: Round, last: Event | None) -> None:
        pipe.wait(event, None)
        joins_blocks = pipe.launch.declared.cross_flags[turn.flag].mode == 0
        latency = self.chip.all_cores_latency if joins_blocks else self.chip.cross_flag_latency
        for cause in turn.fired:
            pipe.stall(event, cause, latency)
        pipe.clock = merged(pipe.clock, turn.clock)
        _check_order("unordered-waits", last, pipe, event)


DECODERS = {"cross_set": CrossSet, "cross_wait": CrossWait}
