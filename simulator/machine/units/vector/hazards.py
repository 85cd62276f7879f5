"""Judges the accesses inside one vector function against each other.

Mostly no stored byte is touched a second time, which is quickly seen. The rest goes to `conflicts`.
"""

from itertools import pairwise

import numpy as np

from simulator.diagnostics import Diagnostic
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.conflicts import Conflicts
from simulator.machine.units.vector.touches import Touch, widths_of

_FEW_TOUCHES = 6


def judge(run: Attempt, touches: list[Touch]) -> list[Diagnostic]:
    by_memory: dict[str, list[Touch]] = {}
    for touch in touches:
        if id(touch.op) not in run.function.idle_loads:
            by_memory.setdefault(touch.region.memory.name, []).append(touch)
    found = []
    for group in by_memory.values():
        written = {touch.region for touch in group if touch.writes}
        near = [t for t in group if any(t.region.start < r.stop and r.start < t.region.stop for r in written)]
        if near and not _plainly_apart(run, near):
            found += Conflicts(run, near).diagnostics()
    return found


def _in_place(run: Attempt, load: Touch, store: Touch) -> bool:
    """Says whether each row only reads the bytes that it then overwrites with something made from them."""
    same_rows = load.frame is store.frame and load.rows is None and store.rows is None
    if not (same_rows and isinstance(load.widths, int) and isinstance(store.widths, int)):
        return False
    computed = run.function.mode == "simt" or id(load.op) in run.function.feeds[id(store.op)]
    first = load.moment < store.moment and load.widths <= store.widths
    return computed and first and (load.starts is store.starts or np.array_equal(load.starts, store.starts))


def _plainly_apart(run: Attempt, touches: list[Touch]) -> bool:
    """The quick answer for the usual case, in which no stored byte is touched a second time."""
    stores = [touch for touch in touches if touch.writes]
    by_frame: dict[int, list[Touch]] = {}
    for store in stores:
        by_frame.setdefault(id(store.frame), []).append(store)
    loads = [
        touch
        for touch in touches
        if not touch.writes and not any(_in_place(run, touch, s) for s in by_frame.get(id(touch.frame), ()))
    ]
    if all(touch.footprint.count for touch in (*stores, *loads)):
        whole = all(store.footprint.size() == len(store.starts) * store.widths for store in stores)
        if whole and not loads and all(a.footprint.stop <= b.footprint.start for a, b in pairwise(stores)):
            return True
        if len(touches) <= _FEW_TOUCHES:
            pairs = [(s, other) for i, s in enumerate(stores) for other in (*stores[:i], *loads)]
            return whole and not any(first.footprint.overlap(second.footprint) for first, second in pairs)
    width = widths_of(stores + loads)
    if not isinstance(width, int) or width & width - 1:
        return False
    low, high = min(t.footprint.start for t in touches), max(t.footprint.stop for t in touches)
    if (high - low) // width > 1024 * sum(len(touch.starts) for touch in touches):
        return False
    if any((int(np.bitwise_or.reduce(touch.starts)) | low) % width for touch in stores + loads):
        return False
    shift, stored = width.bit_length() - 1, np.zeros((high - low) // width + 1, bool)
    for store in stores:
        stored[store.starts - low >> shift] = True
    distinct = np.count_nonzero(stored) == sum(len(store.starts) for store in stores)
    return distinct and not any(stored[load.starts - low >> shift].any() for load in loads)
