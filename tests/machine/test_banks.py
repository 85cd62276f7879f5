"""Bank conflicts on the Ascend 950, and what else decides the time of SIMT threads."""

import linecache

import numpy as np
import pytest

from simulator.isa.chips import THREADS
from simulator.views.banks import bank_data
from simulator.views.lanes import one_block
from simulator.views.words import Words
from tests.machine.kernels import launch, simulate, staged

TRANSPOSE = """
ub = buffer("ub", span(x, 0, 2 * 32 * PITCH))
with tla.vector():
    with tla.vec.func(mode="simt", thread_block_dim=(32, 32, 1)):
        tx, ty, _ = tla.arch.thread_idx()
        for i in range(8):
            half = i % BUFFERS * 32 * PITCH
            ub[half + ty * PITCH + tx] = x[i * 1024 + ty * 32 + tx]
            tla.arch.sync_threads()
            y[i * 1024 + ty * 32 + tx] = ub[half + tx * PITCH + ty]
            if tla.const_expr(BUFFERS == 1):
                tla.arch.sync_threads()
"""
REGISTERS = """
a, b = buffer("ub", x), buffer("ub", y)
with tla.vector():
    tla.copy(a, x)
    settle()
    with tla.vec.func(mode="simd"):
        for i in range(8):
            {}
"""
LOOP = """
with tla.vector():
    with tla.vec.func(mode="simt", thread_block_dim=THREADS):
        t, _, _ = tla.arch.thread_idx()
        for i in range(t, 8192 - 100, THREADS):
            {}
"""


def arrays():
    return {name: np.zeros(8192, np.float32) for name in "xy"}


def timed(body, **constants):
    trace = simulate(body, arrays(), **constants)
    assert not trace.diagnostics
    event = next(event for event in trace.events if event.kind in ("simd", "simt"))
    return event.end - event.start, event.conflicts


def transposed(pitch=32):
    trace = simulate(TRANSPOSE, arrays(), PITCH=pitch, BUFFERS=1)
    file = trace.events[-1].location[0].file
    trace.sources = {file: "".join(linecache.getlines(file))}
    return trace


def test_padding_saves_what_the_conflict_costs_and_a_second_buffer_saves_more():
    (plain, [conflict]), (padded, none), (double, _) = (
        timed(TRANSPOSE, PITCH=pitch, BUFFERS=buffers) for pitch, buffers in ((32, 1), (34, 1), (34, 2))
    )
    assert not none and plain - padded == pytest.approx(conflict.cycles, rel=0.02)
    assert (conflict.kind, conflict.location[0].number) == ("threads", 12)
    # The vendor measured 22.3, 13.2 and 10.3 µs for these three ways.
    assert plain / padded == pytest.approx(22.3 / 13.2, rel=0.15)
    assert padded / double == pytest.approx(13.2 / 10.3, rel=0.15)


def test_the_picture_has_each_thread_under_its_subbank_and_offers_a_stride():
    trace = transposed()
    [conflict] = bank_data(trace, [one_block(trace)], Words("en"))["conflicts"]
    now, better = conflict["pictures"]
    assert [(cell.column, cell.turn) for cell in now["cells"]] == [(t % 2 * 16, t // 2) for t in range(32)]
    assert (now["turns"], better["turns"]) == (16, 1) and "136 bytes" in better["title"]


def test_a_stride_that_ends_inside_a_subbank_is_offered_the_next_good_one():
    trace = transposed(pitch=33)
    [conflict] = bank_data(trace, [one_block(trace)], Words("en"))["conflicts"]
    assert "136 bytes, which is 4 more" in conflict["pictures"][1]["title"]


@pytest.mark.parametrize(
    ("line", "bad", "good", "kind", "lost"),
    [
        ("span(b, 0).store(span(a, 8 * i, 4096).load(BlockLoadParams(block_stride=N)))", 8, 9, "blocks", 7),
        (
            "span(b, 8 * i, 4096).store(span(a, 0).load(), BlockStoreParams(block_stride=N))",
            4,
            5,
            "blocks",
            3,
        ),
        ("span(b, 0).store(tla.gather(span(a, 0), tla.arange(0, dtype=tla.Int32) * N))", 64, 66, "lanes", 62),
    ],
)
def test_a_register_takes_a_turn_for_each_request_to_its_busiest_bank(line, bad, good, kind, lost):
    (slow, [conflict]), (quick, none) = (timed(REGISTERS.format(line), N=n) for n in (bad, good))
    assert not none and (conflict.kind, conflict.cycles, slow - quick) == (kind, 8 * lost, 8 * lost)


def test_more_threads_hide_the_latency_of_gm():
    few, many = (timed(LOOP.format("y[i] = x[i]"), THREADS=threads)[0] for threads in (64, 2048))
    assert few > 8 * many


def test_a_warp_pays_for_both_arms_if_its_threads_part():
    line = "y[i] = tla.exp(x[i])"
    body = LOOP.format(
        f"if i // N % 2 == 0:\n                {line}\n            else:\n                {line}"
    )
    parted, together = (timed(body, THREADS=1024, N=n)[0] for n in (1, 32))
    assert parted > 1.1 * together


def test_a_load_waits_for_a_store_before_it():
    in_turn, loads_first = (
        timed(LOOP.format(line), THREADS=64)[0]
        for line in (
            "y[i] = x[i // 2]; y[i] = x[4096 + i // 2]",
            "first = x[i // 2]; second = x[4096 + i // 2]; y[i] = first; y[i] = second",
        )
    )
    assert in_turn > 1.3 * loads_first


def test_warps_that_share_a_line_all_wait_for_it():
    own, shared = (timed(LOOP.format("y[i] = x[i // N]"), THREADS=128, N=n)[0] for n in (1, 4))
    assert shared == pytest.approx(own, rel=0.1)


def test_threads_that_skip_a_store_still_share_its_requests():
    def requests(line):
        return simulate(LOOP.format(line), arrays(), THREADS=256).events[-1].requests

    assert requests("if i % 3 == 0:\n                y[i] = x[0]") < 1.25 * requests("y[i] = x[0]")


def test_a_block_pays_once_for_a_cold_core_or_for_taking_one_over():
    body = LOOP.replace("8192 - 100", "64").format("tla.exp(x[i])") * 2
    trace = simulate(body, arrays(), blocks=65, THREADS=64)
    first, second, *_, on_a_used_core, last = (e.end - e.start for e in trace.events if e.kind == "simt")
    assert second == last and (first - second, on_a_used_core - last) == (THREADS.cold_load, THREADS.restart)


def test_every_way_to_run_threads_gives_the_same_cycles():
    body = LOOP.format("if i % 3 != 0:\n                y[i] = x[i * 67 % 8192]")
    program = staged(body, arrays(), THREADS=160)
    ways = ({}, {"plain": True}, {"timing_only": True})
    assert len({launch(program, arrays(), **way).cycles for way in ways}) == 1
