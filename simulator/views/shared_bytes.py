"""The bytes that both sides of a race touch. A diagnostic's span only runs from the first to the last."""

from itertools import product
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Span
from simulator.isa.footprint import Footprint
from simulator.trace.events import Event


class Shared(NamedTuple):
    size: int
    pieces: int


def shared_bytes(span: Span, events: list[Event]) -> Shared | None:
    """Returns None unless there are two events, with accesses that meet in just this span."""
    if len(events) != 2:
        return None
    sides = [[each for each in event.accesses if each.allocation.memory == span.memory] for event in events]
    for first, second in product(*sides):
        if (first.writes or second.writes) and first.footprint.overlap(second.footprint) == span[1:]:
            return _intersect(first.footprint, second.footprint)
    return None


def _intersect(first: Footprint, second: Footprint) -> Shared:
    """Each footprint's runs are disjoint, so two overlap wherever one starts before the other has stopped."""
    starts, stops = (
        np.sort(np.concatenate(edges)) for edges in zip(first.runs(), second.runs(), strict=True)
    )
    widths = (stops[:-1] - starts[1:]).clip(0)
    return Shared(int(widths.sum()), int(np.count_nonzero(widths)))
