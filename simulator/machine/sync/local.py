"""Mutexes, flags and barriers between the pipes of one core. All are paired up in program order."""

from collections import defaultdict, deque
from functools import partial
from typing import Any

from simulator.diagnostics import Context, Diagnostic
from simulator.errors import KernelError
from simulator.isa.declarations import MUTEX_IDS
from simulator.isa.dtypes import size_of
from simulator.isa.footprint import Footprint
from simulator.machine.core import Core, Place, pick
from simulator.machine.decoded import Decoded
from simulator.machine.pipes import Pipe, merged
from simulator.machine.sync.signals import Signal, note_at, receive, send, unbalanced
from simulator.trace.events import Event

_LOCKS = ("lock", "lock_buffers")


class _Pairing:
    """Of one flag. At most one of the two queues holds anything."""

    def __init__(self) -> None:
        self.sets: deque[Event] = deque()  # that no wait has taken yet
        self.waits: deque[Signal] = deque()  # that no set has served yet
        self.unwaited: Event | None = None  # the last set, if no wait has followed it
        self.times_set = 0


class Flags:
    def __init__(self) -> None:
        self.pairings: defaultdict[int, _Pairing] = defaultdict(_Pairing)


def leftovers(core: Core) -> list[Diagnostic]:
    launch = core.launch
    found = [unbalanced(launch, "left-held", last) for last in core.mutexes.values() if last.kind in _LOCKS]
    for flag, pairing in sorted(core.state[Flags].pairings.items()) if Flags in core.state else ():
        if len(pairing.sets) == 1:  # More than one is a double set, which was reported already.
            found.append(
                unbalanced(launch, "left-set", pairing.sets[0], target=launch.declared.flags[flag].target)
            )
    return found


class _OnMutexes(Decoded):
    def decode(self) -> None:
        self.named: dict[int, tuple[str, int]] = {}  # the name and id of each mutex that has come up

    def look_up(self, core: Core, index: int) -> tuple[str, int]:
        name, mutex = pick(core.launch.declared.mutexes, index, self)
        core.pipe(self.pipe, self.location)
        return self.named.setdefault(index, (name, mutex))

    def of_buffers(self, core: Core, indices: tuple[int, ...]) -> list[int]:
        """Each on-chip buffer has a mutex of its own, with an id that no kernel can name."""
        buffers = {index: pick(core.launch.declared.buffers, index, self) for index in sorted(indices)}
        on_chip = [index for index, buffer in buffers.items() if buffer.space != "gm"]
        for index in on_chip:
            core.pipe(self.pipe, self.location)
            self.named[index] = buffers[index].name, MUTEX_IDS + index
        return on_chip


class Lock(_OnMutexes):
    def issue(self, core: Core, context: Context, mutex: int) -> None:
        name, number = self.named.get(mutex) or self.look_up(core, mutex)
        pipe = core.pipes[self.pipe]
        event, last = (
            core.issue(pipe, self.name, name, self.location, context),
            core.mutexes.pop(number, None),
        )
        if last is not None and last.kind in _LOCKS:
            launch, variant = core.launch, "nested-lock" if last.label == name else "shared-id"
            notes = note_at(launch, "still-held", last), note_at(launch, "locked-again", event)
            raise KernelError(
                unbalanced(launch, variant, event, *notes, earlier=last, other=last.label, id=number)
            )
        event.mutex, core.mutexes[number] = number, event
        receive(core, pipe, event, None if last is None or last.lane == pipe.lane else last)


class Unlock(_OnMutexes):
    def issue(self, core: Core, context: Context, mutex: int) -> None:
        name, number = self.named.get(mutex) or self.look_up(core, mutex)
        pipe = core.pipes[self.pipe]
        event, last = core.issue(pipe, self.name, name, self.location, context), core.mutexes.get(number)
        if last is None or last.kind not in _LOCKS:
            raise KernelError(unbalanced(core.launch, "stray-unlock", event))
        if last.lane != pipe.lane:
            note = note_at(core.launch, "locked-here", last)
            holder = note.fields["pipe"]
            raise KernelError(
                unbalanced(core.launch, "wrong-pipe-unlock", event, note, earlier=last, holder=holder)
            )
        event.mutex, core.mutexes[number] = number, event
        send(core, pipe, event)


class LockBuffers(Lock):
    def issue(self, core: Core, context: Context, buffers: Any) -> None:
        for mutex in self.of_buffers(core, buffers):
            super().issue(core, context, mutex)


class UnlockBuffers(Unlock):
    def issue(self, core: Core, context: Context, buffers: Any) -> None:
        for mutex in reversed(self.of_buffers(core, buffers)):
            super().issue(core, context, mutex)


class SetFlag(Decoded):
    def issue(self, core: Core, context: Context, flag: int) -> None:
        launch = core.launch
        name, source, target = pick(launch.declared.flags, flag, self)
        pipe, pairing = core.pipe(source, self.location), core.state[Flags].pairings[flag]
        event = core.issue(pipe, "set_flag", name, self.location, context)
        if first := pairing.unwaited:
            notes = note_at(launch, "first-set", first), note_at(launch, "second-set", event)
            launch.report(unbalanced(launch, "double-set", event, *notes, earlier=first, target=target))
        pairing.unwaited = event
        pairing.times_set += 1
        if pairing.waits:
            pairing.waits.popleft().set = event
        else:
            pairing.sets.append(event)
        send(core, pipe, event)


class WaitFlag(Decoded):
    def issue(self, core: Core, context: Context, flag: int) -> None:
        name, _, target = pick(core.launch.declared.flags, flag, self)
        pipe, pairing = core.pipe(target, self.location), core.state[Flags].pairings[flag]
        event = core.issue(pipe, "wait_flag", name, self.location, context)
        pairing.unwaited = None
        if pairing.sets:
            receive(core, pipe, event, pairing.sets.popleft(), flag)
        else:
            pairing.waits.append(signal := Signal(None, flag))
            core.enqueue(pipe, event, signal, lambda: pipe.wait(event, signal.set))


class OtherPipes(list[Pipe]):
    def ready(self) -> bool:
        return not any(pipe.queue for pipe in self)


class Barrier(Decoded):
    """Makes a pipe wait for its own earlier work, or the scalar unit for that of every pipe."""

    def issue(self, core: Core, context: Context) -> None:
        pipe = core.scalar if self.pipe == "ALL" else core.pipe(self.pipe, self.location)
        others = OtherPipes([each for each in core.pipes.values() if each is not pipe] * (self.pipe == "ALL"))
        event = core.issue(pipe, "barrier", self.pipe, self.location, context)
        if pipe.queue or (core.backlog and not others.ready()):
            core.enqueue(pipe, event, others, partial(self._execute, pipe, event, others))
        else:
            self._execute(pipe, event, others)

    @staticmethod
    def _execute(pipe: Pipe, event: Event, others: OtherPipes) -> None:
        pipe.begin(event)
        for other in others:
            if other.last:
                pipe.stall(event, other.last)
            pipe.clock = merged(pipe.clock, other.finished())
        pipe.served = event.end
        if others or not pipe.is_scalar:  # Only ALL covers the scalar unit's own accesses.
            pipe.follow_itself()


class SyncScalarAccess(Decoded):
    """Orders the scalar unit's next access after the pipes that used the element, and before what follows."""

    def issue(self, core: Core, context: Context, element: Place) -> None:
        view, scalar = self.attrs["element"], core.scalar
        region = core.region(element[0], view, self)
        footprint, history = Footprint(region.start + element[1], size_of(view.dtype)), region.history
        earlier = []
        if history and history.writes.recent:
            # The compiler cannot compare addresses, so it waits for any vector write to the buffer. That
            # costs time, but a kernel may not rely on it for order.
            write, vector = history.writes.recent[-1].event, core.pipes.get("VECTOR")
            if vector and write.lane == vector.lane and write.end > core.time:
                core.time = write.end
        if history and region.holds(footprint):
            earlier = history.writes.near(footprint) + (
                history.reads.near(footprint) if self.attrs["writes"] else []
            )
        lanes = {old.event.lane for old in earlier if scalar.clock.get(old.event.lane, 0) < old.event.epoch}
        for pipe in core.pipes.values():
            if pipe.lane in lanes and pipe is not scalar and not pipe.queue:
                send(core, pipe, signal := core.issue(pipe, "set_flag", view.name, self.location, context))
                receive(
                    core, scalar, core.issue(scalar, "wait_flag", view.name, self.location, context), signal
                )
        scalar.clock = scalar.clock | {scalar.lane: scalar.epoch + 1}


DECODERS = {
    "lock": Lock,
    "unlock": Unlock,
    "lock_buffers": LockBuffers,
    "unlock_buffers": UnlockBuffers,
    "set_flag": SetFlag,
    "wait_flag": WaitFlag,
    "barrier": Barrier,
    "sync_scalar_access": SyncScalarAccess,
}
