"""Each usual step of tuning moves the estimate the way that it moves a card's time."""

import numpy as np
import pytest

from simulator.isa.chips import ASCEND_950, CHIPS
from tests.machine.kernels import launch, running, simulate, staged

LENGTH = 2048
STREAM = """
with tla.vector():
    bufs = [buffer("ub", tile(x, 1, PIECE, 0, 0)) for _ in TURNS]
    guards = [tla.mutex(f"guard{i}", id=i) for i in TURNS]
    for first in range(0, x.shape[1] // PIECE, BUFFERS):
        for i in tla.range_constexpr(BUFFERS):
            with tla.mutex_guard(guards[i]):
                tla.copy(bufs[i], tile(x, 1, PIECE, tla.arch.block_idx(), first + i))
            guards[i].lock(pipe=VECTOR)
            with tla.vec.func(mode="simd"):
                for part in range(PIECE // 64):
                    tile(bufs[i], 1, 64, 0, part).store(tla.exp(tile(bufs[i], 1, 64, 0, part).load()))
            guards[i].unlock(pipe=VECTOR)
            with tla.mutex_guard(guards[i]):
                tla.copy(tile(y, 1, PIECE, tla.arch.block_idx(), first + i), bufs[i])
"""
PASSES = """
ub = buffer("ub", tile(x, 1, 2048, 0, 0))
with tla.vector():
    for part in range(PARTS):
        for again in range(4):
            for i in range(16 // PARTS):
                tla.copy(ub, tile(x, 1, 2048, tla.arch.block_idx(), part * (16 // PARTS) + i))
                tla.pipe_barrier(MTE2)
"""
SOME_WORK = """
ub = buffer("ub", tile(x, 16, 2048, 0, 0), elements=16 * 2048)
with tla.vector():
    for i in range(16 if tla.arch.block_idx() < 8 else 0):
        tla.copy(span(ub, 2048 * i, 2048), span(x, (16 * tla.arch.block_idx() + i) * 2048, 2048))
"""
ROWS = """
with tla.vector():
    tla.copy(buffer("ub", tile(x, 64, WIDTH, 0, 0)), tile(x, 64, WIDTH, 0, 0))
"""
COLUMNS = """
with tla.vector():
    for i in range(32 // WIDTH):
        tla.copy(buffer("ub", tile(x, 64, WIDTH, 0, 0)), tile(x, 64, WIDTH, 0, i))
        settle()
"""
PAST_L2 = """
ub = buffer("ub", tile(x, 1, 2048, 0, 0))
with tla.vector():
    for i in range(16):
        if i == 0 or READS:
            tla.copy(ub, tile(x, 1, 2048, tla.arch.block_idx(), i))
            settle()
        tla.copy(tile(y, 1, 2048, tla.arch.block_idx(), i), ub)
        settle()
"""
PRODUCT = """
with tla.cube():
    held, total = buffer("l1", x, "zN"), buffer("l0c", y, "L0Clayout")
    left, right = buffer("l0a", x, "zN"), buffer("l0b", x, "nZ")
    tla.copy(held, x)
    settle()
    tla.copy(left, held)
    tla.copy(right, held)
    settle()
    tla.mmad(total, left, right, init_c=True, unit_flag=3)
    tla.copy(y, total, CopyL0C2DstParams(unit_flag=3))
"""
IN_REGISTERS = """
with tla.vector():
    ub = buffer("ub", x)
    tla.copy(ub, x)
    settle()
"""
CHAIN = """
    for function in tla.range_constexpr(FUNCTIONS):
        with tla.vec.func(mode="simd"):
            for i in range(0, 4096, 64):
                value = span(ub, i).load()
                for step in tla.range_constexpr(STEPS // FUNCTIONS):
                    value = value * value
                span(ub, i).store(value)
"""
POLYNOMIAL = """
    with tla.vec.func(mode="simd"):
        for i in range(0, 4096, 64):
            first, second = span(ub, i).load(), span(ub, i).load()
            value = first + second
            for step in range(STEPS):
                value = value * first + second
            span(ub, i).store(value)
"""
SUM = """
    with tla.vec.func(mode="simd"):
        one, two = span(ub, 0).load(), span(ub, 64).load()
        for i in range(128, 4096, 128):
            one = one + span(ub, i).load()
            if tla.const_expr(TWO_SUMS):
                two = two + span(ub, i + 64).load()
            else:
                one = one + span(ub, i + 64).load()
        span(ub, 0).store(one + two)
"""
NEST = """
    with tla.vec.func(mode="simd"):
        for i in range(0, 4096, 64 * INNER):
            for j in range(INNER):
                span(ub, i + 64 * j).store(span(ub, i + 64 * j).load() * 2.0)
            if tla.const_expr(WAITS):
                tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
"""


def stream(blocks, piece, buffers, total=1 << 18):
    arrays = {name: np.zeros((blocks, total // blocks), np.float32) for name in "xy"}
    return simulate(STREAM, arrays, blocks, PIECE=piece, BUFFERS=buffers, TURNS=range(buffers))


@pytest.fixture
def small_l2(monkeypatch):
    """Holds 64 KiB for each of two blocks."""
    monkeypatch.setitem(
        CHIPS, "ascend950", ASCEND_950._replace(gm=ASCEND_950.gm._replace(l2_bytes=128 << 10))
    )


@pytest.mark.parametrize("blocks", [8, 64])
def test_larger_pieces_and_a_double_buffer_help(blocks):
    small, large, double = (running(stream(blocks, *how)) for how in ((256, 1), (1024, 1), (1024, 2)))
    assert small > 1.2 * large > 1.2 * 1.1 * double


def test_more_cores_help():
    few, more, most = (running(stream(blocks, 1024, 2)) for blocks in (2, 4, 16))
    assert few > 1.8 * more > 1.8 * 3 * most


def test_idle_blocks_leave_most_of_their_bandwidth_to_the_others():
    arrays = {"x": np.zeros((8, 16 * LENGTH), np.float32)}
    alone, among_idle = (running(simulate(SOME_WORK, arrays, blocks)) for blocks in (8, 64))
    assert alone <= among_idle < 1.3 * alone


def test_repeated_passes_stay_in_l2_only_over_a_part_that_fits(small_l2):
    arrays = {"x": np.zeros((2, 16 * LENGTH), np.float32)}
    whole, quarters = (simulate(PASSES, arrays, 2, PARTS=parts) for parts in (1, 4))
    assert sum(each.hbm_bytes for each in whole.usage) == 4 * arrays["x"].nbytes
    assert sum(each.hbm_bytes for each in quarters.usage) == arrays["x"].nbytes
    assert running(whole) > 1.3 * running(quarters)


def test_a_timing_only_launch_tells_apart_blocks_that_differ_only_in_what_l2_holds(monkeypatch):
    monkeypatch.setattr("simulator.machine.timing.repeats._LEAST_INSTRUCTIONS", 0)
    arrays = {"x": np.zeros((4, 16 * LENGTH), np.float32)}
    body = PASSES.replace("part * (16 // PARTS) + i", "i * (tla.arch.block_idx() // 2)")
    program = staged(body, arrays, PARTS=1)
    quick, full = (launch(program, arrays, blocks=4, timing_only=mode) for mode in (True, False))
    assert (quick.cycles, quick.usage, quick.repeated_blocks) == (full.cycles, full.usage, 2)


@pytest.mark.parametrize(("total", "reaches_hbm"), [(1 << 13, False), (1 << 16, True)])
def test_writes_reach_hbm_only_once_l2_is_full(small_l2, total, reaches_hbm):
    trace = stream(2, 1024, 2, total)
    writers = [usage for lane, usage in zip(trace.lanes, trace.usage, strict=True) if lane.pipe == "MTE3"]
    assert any(usage.hbm_bytes for usage in writers) == reaches_hbm


def test_narrow_rows_and_an_unaligned_pitch_cost_more_for_each_byte():
    def cycles(width, pitch):
        return running(simulate(ROWS, {"x": np.zeros((64, pitch), np.float32)}, WIDTH=width))

    assert 0.9 * cycles(64, 1024) < cycles(8, 1024) <= cycles(64, 1024) < cycles(64, 1023)


def test_narrow_columns_fetch_their_lines_from_hbm_once():
    trace = simulate(COLUMNS, {"x": np.zeros((64, 32), np.float32)}, WIDTH=8)
    assert sum(each.l2_bytes for each in trace.usage) == 3 * sum(each.hbm_bytes for each in trace.usage)


def test_writes_reach_the_bandwidth_of_hbm_unless_they_alternate_with_reads(small_l2):
    arrays = {name: np.zeros((64, 16 * LENGTH), np.float32) for name in "xy"}
    for reads, tensors, least, most in ((False, 17 / 16, 1.45, 1.6), (True, 2, 1.2, 1.45)):
        cycles = running(simulate(PAST_L2, arrays, 64, READS=reads))
        assert least < tensors * arrays["x"].nbytes / cycles * 1.65e-3 < most


def test_fixpipe_is_slow_to_write_rows_whose_pitch_is_not_whole_blocks():
    body = PRODUCT[: PRODUCT.index("tla.mmad")].replace(", y,", ", x,") + "tla.mmad(total, left, right, True)"
    body += "\n    settle()\n    tla.copy(tile(y, 64, 64, 0, 0), total)"
    x = np.zeros((64, 64), np.float32)
    whole, ragged = (simulate(body, {"x": x, "y": np.zeros((64, n), np.float32)}) for n in (72, 70))
    assert running(ragged) > running(whole) + 300


def in_registers(body, **constants):
    trace = simulate(IN_REGISTERS + body, {"x": np.zeros(4096, np.float32)}, **constants)
    assert trace.passed
    return sum(event.end - event.start for event in trace.events if event.kind == "simd")


def test_fusing_short_functions_helps_and_so_does_splitting_a_long_chain():
    assert in_registers(CHAIN, STEPS=4, FUNCTIONS=4) > 1.8 * in_registers(CHAIN, STEPS=4, FUNCTIONS=1)
    assert in_registers(CHAIN, STEPS=4, FUNCTIONS=1) < 4 * 64  # two ops start in a cycle
    assert in_registers(CHAIN, STEPS=32, FUNCTIONS=1) > 1.3 * in_registers(CHAIN, STEPS=32, FUNCTIONS=2)


@pytest.mark.parametrize(("steps", "published"), [(12, 24.2), (14, 29.2), (24, 60.0)])
def test_a_long_chain_takes_about_its_published_cycles_for_each_register(steps, published):
    assert in_registers(POLYNOMIAL, STEPS=steps) / 64 == pytest.approx(published, rel=0.12)


def test_two_running_sums_are_faster_than_one():
    assert in_registers(SUM, TWO_SUMS=False) > 1.4 * in_registers(SUM, TWO_SUMS=True)


def test_short_inner_loops_pay_for_their_starts_and_overlap_unless_a_barrier_parts_them():
    long, short, parted = (
        in_registers(NEST, INNER=inner, WAITS=waits) for inner, waits in ((32, False), (2, False), (2, True))
    )
    assert parted > 3 * short > 3 * 1.8 * long


def test_a_unit_flag_lets_fixpipe_start_before_the_mmad_ends_but_not_finish_before_it():
    arrays = {name: np.zeros((64, 64), np.float32) for name in "xy"}
    trace = simulate(PRODUCT, arrays)
    mmad, fixpipe = [event for event in trace.events if event.work][-2:]
    assert trace.passed and mmad.start < fixpipe.start < mmad.end < fixpipe.end
