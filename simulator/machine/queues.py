"""Queues of buffers between two pipes of a core.

The scalar unit keeps the books in program order. Queuing and freeing a buffer each set a flag, for which
taking it out and allocating it again wait.
"""

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context, Diagnostic, Note
from simulator.errors import KernelError
from simulator.machine.signals import Notify, Signal, Wait

if TYPE_CHECKING:
    from simulator.machine.core import Core


class Handover(NamedTuple):
    """The two pipes that a queue orders. A depth of 0 is plain storage, which orders none."""

    name: str
    depth: int
    filler: str
    user: str

    def sharpen(self, advice: Note) -> Note:
        """Given the advice on a race in one of its buffers, says so if this queue could never prevent it."""
        if advice.key != "order-pipes-by-queue":
            return advice
        fields = {**advice.fields, **self._asdict()}
        if not self.depth:
            return Note("order-plain-storage", fields)
        fits = {fields["first_pipe"], fields["second_pipe"]} == {self.filler, self.user}
        return advice if fits else Note("order-other-pipes", fields)


class _Slot:
    def __init__(self, buffer: int) -> None:
        self.buffer = buffer
        self.state = "free"  # or "held", or "queued"
        self.since: Note | None = None  # what put it in that state
        self.signal: Signal | None = None


class _Queue:
    def __init__(self, op: Op) -> None:
        self.name, self.space, self.depth = op.attrs["name"], op.attrs["space"], op.attrs["depth"]
        self.handover = Handover(self.name, self.depth, op.attrs["filler"], op.attrs["user"])
        self.slots: list[_Slot] = []
        self.queued: deque[_Slot] = deque()
        self.cursor = 0

    def mistake(self, key: str, op: Op, slots: list[_Slot], **fields: object) -> KernelError:
        notes = {slot.since.location: slot.since for slot in slots if slot.since}
        fields = {"name": self.name, "count": len(self.slots), "depth": self.depth, **fields}
        return KernelError(Diagnostic(key, fields, op.location, tuple(notes.values())[:4]))


class Queues:
    def __init__(self, core: "Core") -> None:
        self.core = core
        self.queues: list[_Queue] = []

    def new(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        self.core.launch.budget.count_instructions(op.location)
        self.queues.append(_Queue(op))
        return len(self.queues) - 1

    def init(self, op: Op, args: tuple[int, ...], context: Context) -> None:
        queue, (count, size) = self.core.pick(self.queues, args[0], op), args[1:]
        pool = self.core.pool
        if queue.slots:
            raise queue.mistake("invalid-kernel.queue-sized-twice", op, [])
        for number in range(count):
            name = f"{queue.name}[{number}]" if count > 1 else queue.name
            buffer = pool.append(name, queue.space, size, op.location, "outside-queue")
            self.core.launch.races.handovers[pool.find(buffer, op).allocation] = queue.handover
            queue.slots.append(_Slot(pool.current(buffer)))

    def reset(self, op: Op, args: tuple[int, ...], context: Context) -> None:
        """Only the pipe that would have filled a freed buffer again waits for its last use."""
        for leftover in self.leftovers():
            raise KernelError(leftover)
        for queue in self.queues:
            for slot in queue.slots:
                self._wait(slot, queue.handover.filler, f"{queue.name}.reset", op, context)
            queue.slots, queue.cursor = [], 0
        self.core.pool.used.clear()

    def buffer(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        """Returns the first buffer with no bookkeeping, for a queue that serves as plain storage."""
        return self._queue(op, args).slots[0].buffer

    def count(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        return sum(slot.state == op.attrs["state"] for slot in self.core.pick(self.queues, args[0], op).slots)

    def alloc(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        queue = self._queue(op, args)
        for _ in queue.slots:
            slot = queue.slots[queue.cursor]
            queue.cursor = (queue.cursor + 1) % len(queue.slots)
            if slot.state == "free":
                return self._take(queue, slot, "alloc", op, context)
        raise queue.mistake("deadlock.queue-exhausted", op, queue.slots)

    def enque(self, op: Op, args: tuple[int, ...], context: Context) -> None:
        queue, slot = self._held(op, args, "enque")
        if len(queue.queued) >= queue.depth:
            raise queue.mistake("unbalanced-sync.queue-full", op, list(queue.queued))
        queue.queued.append(slot)
        self._give(queue, slot, "queued", "enque", op, context)

    def deque(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        queue = self._queue(op, args)
        if not queue.queued:
            raise queue.mistake("deadlock.queue-empty", op, queue.slots)
        return self._take(queue, queue.queued.popleft(), "deque", op, context)

    def free(self, op: Op, args: tuple[int, ...], context: Context) -> None:
        queue, slot = self._held(op, args, "free")
        self._give(queue, slot, "free", "free", op, context)
        self.core.pool.find(slot.buffer, op).give_back(slot.since)
        slot.buffer = self.core.pool.current(slot.buffer)
        self.core.plans.clear()  # A remembered tile would hide a use of the freed buffer.

    def leftovers(self) -> list[Diagnostic]:
        return [
            Diagnostic(f"unbalanced-sync.queue-left-{slot.state}", {"name": queue.name}, slot.since.location)
            for queue in self.queues
            for slot in queue.slots
            if slot.since and slot.state != "free"
        ]

    def _queue(self, op: Op, args: tuple[int, ...]) -> _Queue:
        queue = self.core.pick(self.queues, args[0], op)
        if not queue.slots:
            raise queue.mistake("invalid-kernel.queue-unsized", op, [])
        return queue

    def _held(self, op: Op, args: tuple[int, ...], verb: str) -> tuple[_Queue, _Slot]:
        queue, tile = self._queue(op, args), op.attrs["tile"]
        buffer = self.core.pool.find(args[1], op) if args[1] < 0 else None
        slot = next((slot for slot in queue.slots if self.core.pool.find(slot.buffer, op) is buffer), None)
        if slot is None:
            raise queue.mistake("unbalanced-sync.queue-stranger", op, [], tile=tile)
        if slot.buffer != args[1]:
            raise queue.mistake(f"unbalanced-sync.queue-{verb}-free", op, [slot], tile=tile)
        if slot.state != "held":
            raise queue.mistake(f"unbalanced-sync.queue-{verb}-{slot.state}", op, [slot], tile=tile)
        return queue, slot

    def _take(self, queue: _Queue, slot: _Slot, verb: str, op: Op, context: Context) -> int:
        slot.state, slot.since = "held", Note(f"queue-{verb}", {"name": queue.name}, op.location, context)
        self._wait(slot, op.attrs["pipe"], f"{queue.name}.{verb}", op, context)
        return slot.buffer

    def _wait(self, slot: _Slot, pipe: str, label: str, op: Op, context: Context) -> None:
        if slot.signal:
            wait = Wait(self.core, pipe, op._replace(name="wait_flag"), context, label)
            wait.signal, slot.signal = slot.signal, None
            self.core.issue(wait)

    def _give(self, queue: _Queue, slot: _Slot, state: str, verb: str, op: Op, context: Context) -> None:
        slot.state, slot.since = state, Note(f"queue-{verb}", {"name": queue.name}, op.location, context)
        slot.signal = Signal((self.core.name,), self.core.launch.chip.flag_latency)
        notify = Notify(
            self.core, op.attrs["pipe"], op._replace(name="set_flag"), context, f"{queue.name}.{verb}"
        )
        notify.fires(slot.signal)
        self.core.issue(notify)
