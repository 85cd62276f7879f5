"""The bytes that both sides of a race touch. A diagnostic's span only runs from the first to the last."""

from itertools import product
from typing import NamedTuple

from simulator.diagnostics import Span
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
            return Shared(*first.footprint.shared_with(second.footprint))
    return None
