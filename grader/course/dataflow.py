"""Finds the instructions that a run's outputs depend on."""

import numpy as np

from simulator.isa.footprint import Footprint
from simulator.trace.events import Event, Trace


def feeding_events(trace: Trace, outputs: frozenset[str]) -> list[Event]:
    """Returns the events whose writes can reach an output, found by following bytes backwards."""
    sizes = {allocation.memory: allocation.capacity for allocation in trace.allocations}
    needed = {memory: np.full(size, memory in outputs) for memory, size in sizes.items()}
    found = []
    for event in reversed(trace.events):
        if not event.accesses:
            continue
        writes = [access for access in event.accesses if access.writes]
        # A scalar load writes only a register, and registers are not tracked.
        if writes and not any(_marked(needed[write.allocation.memory], write.footprint) for write in writes):
            continue
        found.append(event)
        for access in writes:
            if access.allocation.space != "gm":  # There, a write may add to what an earlier one left.
                _mark(needed[access.allocation.memory], access.footprint, False)
        for access in event.accesses:
            if not access.writes:
                _mark(needed[access.allocation.memory], access.footprint, True)
    return found[::-1]


def _bytes(marks: np.ndarray, footprint: Footprint) -> tuple[np.ndarray, np.ndarray | slice]:
    """Returns an array and an index into it, which together select the footprint's marks."""
    if footprint.count:
        shape, strides = (footprint.count, footprint.width), (footprint.stride, 1)
        return np.ndarray(shape, bool, marks, footprint.start, strides), slice(None)
    starts, stops = footprint.runs()
    widths = stops - starts
    return marks, np.arange(widths.sum()) + (stops - widths.cumsum()).repeat(widths)


def _marked(marks: np.ndarray, footprint: Footprint) -> bool:
    array, index = _bytes(marks, footprint)
    return bool(array[index].any())


def _mark(marks: np.ndarray, footprint: Footprint, value: bool) -> None:
    array, index = _bytes(marks, footprint)
    array[index] = value
