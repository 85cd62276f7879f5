"""What every timeline shows: events sorted into blocks, cores, pipes and mutexes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from simulator.diagnostics import Diagnostic
from simulator.isa.chips import PIPES
from simulator.trace.events import Event, Lane, Trace

_ROLES = {
    **dict.fromkeys(("lock", "wait_flag", "cross_wait", "barrier", "unit_wait"), "wait"),
    **dict.fromkeys(("unlock", "set_flag", "cross_set"), "signal"),
}
_STUCK_MARGIN = 1.3  # extends the picture, so that an endless wait visibly outlasts all other events


class Pipe(NamedTuple):
    number: int  # its place in the trace's lanes
    lane: Lane
    events: list[Event]  # by start
    busy: int  # cycles


class Hold(NamedTuple):
    lock: Event  # its stall is the time spent waiting for the mutex
    until: int


class MutexLane(NamedTuple):
    id: int
    name: str
    holds: list[Hold]


class Core(NamedTuple):
    name: str
    pipes: list[Pipe]
    mutexes: list[MutexLane]


class Block(NamedTuple):
    number: int
    start: int
    end: int
    horizon: int  # where its picture ends
    cores: list[Core]

    def events(self) -> Iterator[Event]:
        return (event for core in self.cores for pipe in core.pipes for event in pipe.events)

    def share(self, cycles: int) -> float:
        return cycles / max(self.end - self.start, 1)


def role(event: Event) -> str:
    """Returns "work", "wait" or "signal", also for kinds of event that `_ROLES` does not list."""
    if event.kind in _ROLES:
        return _ROLES[event.kind]
    if event.accesses and not event.stuck:
        return "work"
    if event.signals or event.stuck:
        return "wait"
    return "work" if event.end > event.start else "signal"


def event_at(trace: Trace, index: int | None) -> Event | None:
    """Returns an event, unless it lies past those that the launch kept."""
    return trace.events[index] if index is not None and 0 <= index < len(trace.events) else None


def fault_events(trace: Trace, diagnostic: Diagnostic) -> list[Event]:
    """Returns the kept events that a diagnostic refers to."""
    if diagnostic.code == "deadlock" and not diagnostic.events:
        return [event for event in trace.events if event.stuck]
    return [event for index in dict.fromkeys(diagnostic.events) if (event := event_at(trace, index))]


def opening_block(trace: Trace) -> int:
    """Returns the block of the first diagnostic, or else the one that ends last."""
    for diagnostic in trace.diagnostics:
        for event in fault_events(trace, diagnostic):
            return trace.lanes[event.lane].block
    last = max(trace.events, key=lambda event: event.end, default=None)
    return trace.lanes[last.lane].block if last else 0


def critical_path(trace: Trace) -> list[Event]:
    """Returns the chain of events, last first, of which each had to wait for the next."""
    event = max(trace.events, key=lambda event: event.end, default=None)
    path: dict[int, Event] = {}
    while event and event.index not in path:
        path[event.index] = event
        event = event_at(trace, event.after)
    return list(path.values())


def handovers(trace: Trace, events: Iterable[Event]) -> Iterator[tuple[Event, Event]]:
    """Yields each set with its wait, and each unlock with the lock that stalled for it."""
    for event in events:
        if event.kind != "lock" or event.end > event.start:
            for index in event.signals:
                signal = event_at(trace, index)
                if signal and signal.lane != event.lane:
                    yield signal, event


def merge_spans(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merges spans that touch. They come sorted by start."""
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def arrange(trace: Trace, events: Sequence[Event]) -> list[Block]:
    """Sorts events into blocks. Pipes and cores that do nothing are left out."""
    by_block: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        by_block[trace.lanes[event.lane].block].append(event)
    return [_block(trace, number, by_block[number]) for number in sorted(by_block)]


def one_block(trace: Trace) -> Block | None:
    """Returns the block that a still picture shows."""
    number = opening_block(trace)
    events = [event for event in trace.events if trace.lanes[event.lane].block == number]
    return _block(trace, number, events) if events else None


def _block(trace: Trace, number: int, events: list[Event]) -> Block:
    start = min(event.start for event in events) if number else 0
    end = max(max(event.start, event.end) for event in events)
    length = max(end - start, 10)
    horizon = start + (round(length * _STUCK_MARGIN) if any(event.stuck for event in events) else length)
    by_core: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_core[trace.lanes[event.lane].core].append(event)
    cores = [
        Core(name, _pipes(trace, by_core[name]), _mutexes(by_core[name], horizon)) for name in sorted(by_core)
    ]
    return Block(number, start, end, horizon, [core for core in cores if core.pipes])


def _pipes(trace: Trace, events: list[Event]) -> list[Pipe]:
    by_lane: dict[int, list[Event]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.start):
        by_lane[event.lane].append(event)
    pipes = []
    for index, own in by_lane.items():
        if any(event.kind != "barrier" or event.stuck for event in own):
            work = merge_spans((event.start, event.end) for event in own if role(event) == "work")
            pipes.append(Pipe(index, trace.lanes[index], own, sum(end - start for start, end in work)))
    order = {name: position for position, name in enumerate(PIPES)}
    return sorted(pipes, key=lambda pipe: order.get(pipe.lane.pipe, len(order)))


def _mutexes(events: list[Event], horizon: int) -> list[MutexLane]:
    holds: dict[int, list[Hold]] = defaultdict(list)
    held: dict[tuple[int, int], int] = {}
    for event in sorted(events, key=lambda event: event.index):
        if event.mutex is None:
            continue
        own = holds[event.mutex]
        if event.kind == "lock":
            held[event.mutex, event.lane] = len(own)
            own.append(Hold(event, event.end if event.stuck else horizon))
        elif (position := held.pop((event.mutex, event.lane), None)) is not None:
            own[position] = Hold(own[position].lock, event.end)
    return [
        MutexLane(mutex, " / ".join(dict.fromkeys(hold.lock.label for hold in own)), own)
        for mutex, own in sorted(holds.items())
        if own
    ]
