"""The two halves of synchronisation inside a core: one pipe says that it has finished, and another waits."""

from functools import partial

from simulator.diagnostics import Diagnostic, Note
from simulator.machine.core import Core
from simulator.machine.launch import Launch
from simulator.machine.pipes import Pipe
from simulator.trace.events import Event


class Signal:
    """What a queued wait needs: a set or an unlock. It is None while the scalar unit has not issued it."""

    __slots__ = ("flag", "set")

    def __init__(self, set: Event | None, flag: int = -1) -> None:
        self.set, self.flag = set, flag

    def ready(self) -> bool:
        return self.set is not None and self.set.epoch > 0


def send(core: Core, pipe: Pipe, event: Event) -> None:
    if pipe.queue:
        core.enqueue(pipe, event, None, partial(pipe.signal, event))
    else:
        pipe.signal(event)
        if core.backlog:
            core.drain()


def receive(core: Core, pipe: Pipe, event: Event, set: Event | None, flag: int = -1, early: int = 0) -> None:
    """Makes the pipe wait for a set that was issued already. A lock that need not wait has none."""
    if pipe.queue or (set is not None and not set.epoch):
        core.enqueue(pipe, event, Signal(set, flag) if set else None, partial(pipe.wait, event, set, early))
    else:
        pipe.wait(event, set, early)


def fields_of(launch: Launch, event: Event) -> dict[str, object]:
    lane = launch.trace.lanes[event.lane]
    return {"name": event.label, "pipe": lane.pipe, "core": lane.core}


def note_at(launch: Launch, key: str, event: Event) -> Note:
    return Note(key, fields_of(launch, event), event.location, event.context)


def unbalanced(
    launch: Launch, variant: str, event: Event, *notes: Note, earlier: Event | None = None, **fields: object
) -> Diagnostic:
    events = tuple(each.index for each in (earlier, event) if each and each.epoch)
    fields = fields_of(launch, event) | fields
    return Diagnostic(f"unbalanced-sync.{variant}", fields, event.location, notes, events=events)
