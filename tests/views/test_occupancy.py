"""Buffer states, against a reference that follows every byte through every cycle."""

import random
from bisect import bisect_right

import pytest

from simulator.isa.footprint import Footprint
from simulator.trace.events import Access, Allocation, Event, Lane, Trace
from simulator.views.lanes import arrange
from simulator.views.occupancy import STATES, memories


def random_trace(seed, size):
    rng = random.Random(seed)
    buffer = Allocation("tile", "AIV0.ub", "ub", 32, size, 4096, (), 0, False)
    trace = Trace("kernel", "ascend950", 1, [Lane(0, "AIV0", "MTE2")], [buffer])
    time = 0
    for index in range(8):
        width, count = rng.randint(1, size // 8), rng.randint(1, 3)
        area = Footprint(32 + rng.randrange(size // 4), width, count, size // 4)
        start = time + rng.randint(0, 2)
        time = start + rng.randint(1, 3)
        access = Access(buffer, area, rng.random() < 0.5, ())
        trace.events.append(
            Event(index, 0, "copy", "", (), (), start, time, index + 1, {}, None, None, (access,))
        )
    trace.cycles = time
    return trace


def true_state(trace, address, time):
    def touches(event):
        return any(
            start <= address < stop for start, stop in zip(*event.accesses[0].footprint.runs(), strict=True)
        )

    own = [(event.start, event.end, event.accesses[0].writes) for event in trace.events if touches(event)]
    for start, end, writes in own:
        if start <= time < end:
            return "filling" if writes else "reading"
    if not any(writes for _, end, writes in own if end <= time):
        return "unwritten"
    return "live" if [writes for start, _, writes in own if start > time][:1] == [False] else "dead"


def shown_state(memory, address, time):
    (band,) = [b for b in memory.buffers[0].bands if any(low <= address < high for low, high in b.ranges)]
    return STATES[band.states[bisect_right(band.times, time) - 1]]


@pytest.mark.parametrize("seed", range(10))
def test_every_byte_has_its_true_state_and_the_peak_is_exact(seed):
    trace = random_trace(seed, 48)
    (memory,) = memories(trace, arrange(trace, trace.events))[0]
    peak = 0
    for time in range(trace.cycles + 1):
        truth = [true_state(trace, address, time) for address in range(32, 80)]
        assert [shown_state(memory, address, time) for address in range(32, 80)] == truth
        peak = max(peak, sum(state in ("filling", "live", "reading") for state in truth))
    assert memory.peak == peak


@pytest.mark.parametrize("seed", range(5))
def test_coarse_cells_never_call_needed_bytes_dead(seed, monkeypatch):
    monkeypatch.setattr("simulator.views.occupancy._MOST_CELLS", 3)
    trace = random_trace(seed, 48)
    (memory,) = memories(trace, arrange(trace, trace.events))[0]
    points = [(address, time) for address in range(32, 80) for time in range(trace.cycles)]
    shown = {shown_state(memory, *point) for point in points if true_state(trace, *point) == "live"}
    assert not shown & {"dead", "unwritten"}


def test_a_run_that_stopped_early_might_still_have_read_its_data():
    trace = random_trace(1, 48)
    trace.cycles = None
    (memory,) = memories(trace, arrange(trace, trace.events))[0]
    assert {STATES[band.states[-1]] for band in memory.buffers[0].bands} == {"live", "unwritten"}
