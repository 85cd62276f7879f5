"""Queues of buffers between two pipes of a core.

The scalar unit keeps the books in program order. Queuing and freeing a buffer each set a flag, for which
taking it out and allocating it again wait.
"""

import collections
from collections.abc import Iterable

from simulator.diagnostics import Context, Diagnostic, Note
from simulator.errors import KernelError
from simulator.isa.constraints import EVENT_IDS, QUEUE_BUFFERS
from simulator.machine.core import Core, pick
from simulator.machine.decoded import Decoded
from simulator.machine.memory.pool import PooledBuffer
from simulator.machine.sync.races import Handover
from simulator.machine.sync.signals import receive, send
from simulator.trace.events import Event


class _Slot:
    __slots__ = ("buffer", "context", "signal", "since", "state")

    def __init__(self, buffer: PooledBuffer) -> None:
        self.buffer = buffer
        self.state = "free"  # or "held", or "queued"
        self.since: Decoded | None = None  # what put it in that state
        self.context: Context = ()
        self.signal: Event | None = None


class _Queue:
    def __init__(self, handover: Handover, space: str) -> None:
        self.handover, self.name, self.depth, self.space = handover, handover.name, handover.depth, space
        self.labels = {
            f"queue_{v}": f"{self.name}.{v}"
            for v in ("alloc", "enque", "deque", "free", "reset", "release_events")
        }
        self.slots: list[_Slot] = []
        self.queued: collections.deque[_Slot] = collections.deque()
        self.cursor = 0
        self.stand_ins: list[int] = []  # in place of slots, if its memory is another core's
        self.taken: collections.Counter[str] = collections.Counter()  # of those, by verb
        self.rivals: list[_Queue] = []  # those between the same pipes, if they can run out of event ids

    def note(self, since: Decoded, context: Context) -> Note:
        return Note(since.name.replace("_", "-"), {"name": self.name}, since.location, context)


class Queues(list[_Queue]):
    """Those of one core, by number."""


def leftovers(core: Core) -> list[Diagnostic]:
    return [
        Diagnostic(f"unbalanced-sync.queue-left-{slot.state}", {"name": queue.name}, slot.since.location)
        for queue in core.state[Queues]
        for slot in queue.slots
        if slot.since and slot.state != "free"
    ]


class _OnQueue(Decoded):
    def mistake(self, key: str, queue: _Queue, slots: Iterable[_Slot] = (), **fields: object) -> KernelError:
        notes = {slot.since.location: queue.note(slot.since, slot.context) for slot in slots if slot.since}
        fields = {"name": queue.name, "count": len(queue.slots), "depth": queue.depth, **fields}
        return KernelError(Diagnostic(key, fields, self.location, tuple(notes.values())[:4]))

    def sized(self, core: Core, number: int) -> _Queue:
        queue = pick(core.state[Queues], number, self)
        if not queue.slots:
            raise self.mistake("invalid-kernel.queue-unsized", queue)
        return queue

    def held(self, core: Core, queue: _Queue, number: int) -> _Slot:
        """Returns the slot of a buffer that the kernel has taken from this queue and still holds."""
        for slot in queue.slots:
            if slot.buffer.number == number and slot.state == "held":
                return slot
        pool, tile, verb = core.pool, self.attrs["tile"], self.name.removeprefix("queue_")
        buffer = pick(pool.buffers, pool.index_of(number), self) if number < 0 else None
        for slot in queue.slots:
            if slot.buffer is buffer:
                state = slot.state if slot.buffer.number == number else "free"
                raise self.mistake(f"unbalanced-sync.queue-{verb}-{state}", queue, [slot], tile=tile)
        raise self.mistake("unbalanced-sync.queue-stranger", queue, tile=tile)

    def take(self, core: Core, context: Context, queue: _Queue, slot: _Slot, pipe_name: str) -> int:
        slot.state, slot.since, slot.context = "held", self, context
        core.compute(self.chip.scalar.queue)
        if signal := slot.signal:
            pipe, slot.signal = core.pipe(pipe_name, self.location), None
            event = core.issue(pipe, "wait_flag", queue.labels[self.name], self.location, context)
            receive(core, pipe, event, signal)
        return slot.buffer.number

    def give(self, core: Core, context: Context, queue: _Queue, slot: _Slot, state: str) -> None:
        slot.state, slot.since, slot.context = state, self, context
        core.compute(self.chip.scalar.queue)
        pipe = core.pipe(self.pipe, self.location)
        slot.signal = event = core.issue(pipe, "set_flag", queue.labels[self.name], self.location, context)
        send(core, pipe, event)
        if queue.rivals:
            pending = sum(
                s.state == state and s.signal is not None for each in queue.rivals for s in each.slots
            )
            if pending > EVENT_IDS.value:
                found = self.mistake("over-capacity.event-ids", queue, limit=EVENT_IDS.value).diagnostic
                core.launch.report(found._replace(severity="warning"))

    def add_buffer(
        self, core: Core, found: _Queue, position: int, count: int, address: int, size: int
    ) -> None:
        """A negative address places it after the last buffer."""
        pool, name = core.pool, f"{found.name}[{position}]" if count > 1 else found.name
        if address < 0:
            number = pool.append(name, found.space, size, self.location, "outside-queue")
        else:
            number = pool.place(name, found.space, address, size, self.location, "outside-queue")
        if number in pool.stand_ins:
            found.stand_ins[position:] = [number]
            return
        buffer = pool.buffers[pool.index_of(number)]
        core.launch.races.handovers[buffer.allocation] = found.handover
        found.slots.append(_Slot(buffer))
        rivals = [
            each for each in core.state[Queues] if each.depth and each.handover[2:] == found.handover[2:]
        ]
        if sum(len(each.slots) for each in rivals) > EVENT_IDS.value:
            for each in rivals:
                each.rivals = rivals


class New(Decoded):
    def issue(self, core: Core, context: Context) -> int:
        core.launch.budget.count_instructions(self.location)
        queues = core.state[Queues]
        queues.append(_Queue(Handover(*map(self.attrs.__getitem__, Handover._fields)), self.attrs["space"]))
        return len(queues) - 1


class Init(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int, count: int, size: int) -> None:
        found = pick(core.state[Queues], queue, self)
        if found.slots:
            raise self.mistake("invalid-kernel.queue-sized-twice", found)
        if count + sum(len(each.slots) for each in core.state[Queues]) > QUEUE_BUFFERS.value:
            raise self.mistake("over-capacity.queue-buffers", found, limit=QUEUE_BUFFERS.value)
        for position in range(count):
            self.add_buffer(core, found, position, count, -1, size)


class Place(_OnQueue):
    def issue(
        self, core: Core, context: Context, queue: int, position: int, count: int, address: int, size: int
    ) -> None:
        found = pick(core.state[Queues], queue, self)
        if position == 0:
            if any(slot.state != "free" for slot in found.slots):
                raise self.mistake("invalid-kernel.queue-sized-twice", found)
            found.slots, found.cursor = [], 0
        self.add_buffer(core, found, position, count, address, size)


class ReleaseEvents(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int) -> None:
        found = pick(core.state[Queues], queue, self)
        for slot in found.slots:
            if slot.state == "free":
                self.take(core, context, found, slot, found.handover.filler)
                slot.state = "free"


class Reset(_OnQueue):
    def issue(self, core: Core, context: Context) -> None:
        """Only the pipe that would have filled a freed buffer again waits for its last use."""
        for leftover in leftovers(core):
            core.launch.findings.stop_unless_allowed(leftover)
        for queue in core.state[Queues]:
            for slot in queue.slots:
                self.take(core, context, queue, slot, queue.handover.filler)
            queue.slots, queue.cursor = [], 0
            queue.taken.clear()
        core.pool.used.clear()


class FirstBuffer(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int) -> int:
        """Keeps no books, for a queue that serves as plain storage."""
        return self.sized(core, queue).slots[0].buffer.number


class Next(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int) -> int:
        found, verb = pick(core.state[Queues], queue, self), self.attrs["verb"]
        if not found.stand_ins:
            raise self.mistake("invalid-kernel.queue-unsized", found)
        found.taken[verb] += 1
        return found.stand_ins[(found.taken[verb] - 1) % len(found.stand_ins)]


class Count(Decoded):
    def issue(self, core: Core, context: Context, queue: int) -> int:
        return sum(slot.state == self.attrs["state"] for slot in pick(core.state[Queues], queue, self).slots)


class Alloc(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int) -> int:
        found = self.sized(core, queue)
        for _ in found.slots:
            slot = found.slots[found.cursor]
            found.cursor = (found.cursor + 1) % len(found.slots)
            if slot.state == "free":
                return self.take(core, context, found, slot, self.pipe)
        raise self.mistake("deadlock.queue-exhausted", found, found.slots)


class Enque(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int, buffer: int) -> None:
        found = self.sized(core, queue)
        for slot in found.queued:
            if slot.buffer.number == buffer:  # If that is allowed, it keeps its place, with a later flag.
                twice = self.mistake(
                    "unbalanced-sync.queue-enque-queued", found, [slot], tile=self.attrs["tile"]
                )
                core.launch.findings.stop_unless_allowed(twice.diagnostic)
                self.give(core, context, found, slot, "queued")
                return
        slot = self.held(core, found, buffer)
        if len(found.queued) >= found.depth:
            overfull = self.mistake("unbalanced-sync.queue-full", found, found.queued)
            core.launch.findings.stop_unless_allowed(overfull.diagnostic)
        found.queued.append(slot)
        self.give(core, context, found, slot, "queued")


class Deque(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int) -> int:
        found = self.sized(core, queue)
        if not found.queued:
            raise self.mistake("deadlock.queue-empty", found, found.slots)
        return self.take(core, context, found, found.queued.popleft(), self.pipe)


class Free(_OnQueue):
    def issue(self, core: Core, context: Context, queue: int, buffer: int) -> None:
        found = self.sized(core, queue)
        slot = self.held(core, found, buffer)
        self.give(core, context, found, slot, "free")
        core.pool.free(slot.buffer, (found.name, self.location, context))


DECODERS = {
    "queue_new": New,
    "queue_init": Init,
    "queue_place": Place,
    "queue_reset": Reset,
    "queue_release_events": ReleaseEvents,
    "queue_buffer": FirstBuffer,
    "queue_next": Next,
    "queue_count": Count,
    "queue_alloc": Alloc,
    "queue_enque": Enque,
    "queue_deque": Deque,
    "queue_free": Free,
}
