"""A launch's speed, against counts made by hand and against its own events."""

import pytest

from simulator.trace.performance import performance
from simulator.views.insight import insight
from simulator.views.lanes import one_block
from simulator.views.speed import figure, line_times
from tests.views.traces import COLUMNS, RACE, ROWS, line_of, traced


@pytest.mark.parametrize("blocks", [1, 3, 70])
def test_a_copy_moves_its_bytes_twice_and_agrees_with_the_timeline(blocks):
    trace = traced(blocks=blocks)
    speed, found = performance(trace), insight(trace)
    assert speed.gm_bytes == 2 * blocks * 4 * ROWS * COLUMNS * 4
    assert speed.microseconds == pytest.approx(trace.cycles / 1650)
    assert speed.gb_per_second == pytest.approx(speed.gm_bytes / speed.microseconds / 1000)
    assert speed.peak_gb_per_second == pytest.approx(2 * 1600, rel=0.01)  # L2 keeps what is written
    assert (speed.unit, speed.operations, speed.tflops) == ("", 0, 0)
    assert (speed.bound_by, speed.busy) == (found.bound.pipe, pytest.approx(found.busy, abs=0.01))


def test_a_trace_that_is_cut_has_the_same_figures():
    assert traced(blocks=3, keep=10).dropped_events
    assert performance(traced(blocks=3, keep=10)) == performance(traced(blocks=3))


def test_a_launch_with_a_fault_has_no_speed():
    assert performance(traced(RACE)) is None


def test_each_line_has_the_time_of_its_instructions():
    block = one_block(traced())
    times = {line.number: time for line, time in line_times(block).items()}
    load, store = (pipe for pipe in block.cores[0].pipes)
    assert times[line_of("copy(ub")] == ("MTE2", load.busy, 0)
    assert times[line_of("copy(y")] == ("MTE3", store.busy, 0)
    waits = sum(event.end - event.start for event in store.events if event.kind == "lock")
    assert waits and times[line_of(".lock(pipe=tla.arch.MTE3")] == ("MTE3", 0, waits)


def test_figures_keep_three_digits():
    values = (0, 0.003149, 1.5, 37.84, 2674.2)
    assert list(map(figure, values)) == ["0", "0.00315", "1.50", "37.8", "2,674"]
