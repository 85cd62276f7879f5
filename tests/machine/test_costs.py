"""The lessons that the timeline teaches, and the published figures that anchor it."""

import numpy as np
import pytest

from tests.machine.kernels import running, simulate

ROWS, LENGTH = 16, 4096
COPIES = """
ub = buffer("ub", tile(x, ROWS, LENGTH // 2, 0, 0))
with tla.vector():
    for i in range(ROWS):
        tla.copy(tile(ub, 1, LENGTH // 2, i, 0), tile(x, 1, LENGTH // 2, tla.arch.block_idx() * ROWS + i, 0))
        if tla.const_expr(WAITS):
            tla.pipe_barrier(MTE2)
"""
GATHER = """
with tla.vector():
    with tla.vec.func(mode="simt", thread_block_dim=1024):
        t, _, _ = tla.arch.thread_idx()
        for i in range(t, 16384, 1024):
            y[i] = x[i * STEP % 16384]
"""


def copies(blocks=1, waits=False):
    arrays = {"x": np.zeros((blocks * ROWS, LENGTH // 2), np.float32)}
    return running(simulate(COPIES, arrays, blocks, ROWS=ROWS, LENGTH=LENGTH, WAITS=waits))


def test_copies_back_to_back_pay_the_latency_once_and_copies_that_wait_pay_it_each_time():
    extra = copies(waits=True) - copies()
    assert 100 * (ROWS - 1) < extra < 600 * (ROWS - 1)


def test_all_cores_together_reach_the_published_bandwidth_and_one_does_not():
    def terabytes_per_second(blocks):
        return blocks * ROWS * LENGTH * 2 / copies(blocks) * 1.65e-3

    assert terabytes_per_second(64) == pytest.approx(1.6, rel=0.07)
    assert terabytes_per_second(1) < 0.1


def test_what_every_block_reads_comes_from_l2():
    arrays = {"x": np.zeros((ROWS, LENGTH // 2), np.float32)}
    shared = COPIES.replace("tla.arch.block_idx() * ROWS + i", "i")
    assert running(simulate(shared, arrays, 64, ROWS=ROWS, LENGTH=LENGTH, WAITS=False)) < copies(64) / 2


@pytest.mark.parametrize(("blocks", "microseconds"), [(1, 1.221), (32, 1.557), (128, 3.141)])
def test_an_empty_launch_takes_about_its_published_time(blocks, microseconds):
    trace = simulate("with tla.vector():\n    pass", {"x": np.zeros(8, np.float32)}, blocks)
    assert trace.cycles / 1650 == pytest.approx(microseconds, rel=0.1)


def test_threads_that_read_side_by_side_are_faster_than_threads_that_scatter():
    arrays = {name: np.zeros(16384, np.float32) for name in "xy"}
    together, apart = (running(simulate(GATHER, arrays, STEP=step)) for step in (1, 67))
    assert apart > 1.5 * together
