"""What instructions cost on Atlas A2, and switches that change only the estimate."""

import numpy as np
import pytest

from simulator.views.insight import sentences
from tests.asc.test_matmul import CUBE_ONLY, numbers, product, start, tiling_of, workspace
from tests.asc.test_sync import MIXED
from tests.machine.kernels import running

TWICE = """
HINT
for half in range(2):
    asc.data_copy(asc.LocalTensor(float32, P.VECCALC, 0, 4096), x[64:], 4096)
    settle()
"""
HAND_OVER = """
local = asc.LocalTensor(float32, P.VECCALC, 0, 1024)
asc.duplicate(local, 1.0, 1024)
settle()
asc.data_copy(between[asc.get_block_idx() * 1024:], local, 1024)
asc.sync_all()
asc.data_copy(local, between[(1 - asc.get_block_idx()) * 1024:], 1024)
"""


def test_a_tensor_that_bypasses_l2_comes_from_hbm_each_time(run):
    hints = ("", *(f"x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_{mode})" for mode in ("NORMAL", "DISABLE")))
    plain, normal, bypassing = (
        run(TWICE.replace("HINT", each), x=np.zeros(8192, np.float32)) for each in hints
    )
    assert plain.cycles == normal.cycles < bypassing.cycles
    assert [sum(each.hbm_bytes for each in trace.usage) for trace in (plain, bypassing)] == [16384, 32768]


def test_a_matmul_with_the_unit_flag_overlaps_fixpipe_with_its_mmads(run):
    a, b, cycles = numbers(256, 128), numbers(128, 512), []
    for flag in ("False", "True"):
        body = start().replace("en_unit_flag=False", f"en_unit_flag={flag}")
        body += "mm.set_tensor_a(a)\nmm.set_tensor_b(b)\nmm.iterate_all(c)"
        c, tiling = np.zeros((256, 512), np.float32), tiling_of(256, 512, 128, base=(128, 256, 64))
        cycles.append(run(body, options=CUBE_ONLY, a=a, b=b, c=c, workspace=workspace(32), t=tiling).cycles)
        assert (c == product(a, b)).all()
    assert cycles[1] < 0.95 * cycles[0]


def test_what_another_block_has_just_written_comes_from_l2(run):
    trace = run(HAND_OVER, blocks=2, on="MIX_AIV_1_0", between=np.zeros(2048, "f4"))
    assert [sum(getattr(each, at) for each in trace.usage) for at in ("hbm_bytes", "l2_bytes")] == [0, 16384]


def test_a_flag_between_cores_is_slow_and_a_mixed_launch_costs_more_if_both_kinds_work(run):
    given = {"x": np.zeros(32, "f4"), "between": np.zeros(32, "f4"), "y": np.zeros(32, "f4")}
    both = run(MIXED, **given, on="MIX_AIC_1_2", blocks=2)
    sent, received = (next(e for e in both.events if e.kind == kind) for kind in ("cross_set", "cross_wait"))
    assert received.end - sent.end > 200
    one = run("if asc.ascend_is_aiv():\n    x.get_value(0)", **given, on="MIX_AIC_1_2", blocks=2)
    assert one.launch_cycles < both.launch_cycles


def test_scalar_loads_from_gm_miss_once_for_each_line_until_it_is_dropped(run):
    flush = "asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, asc.DcciDst.CACHELINE_OUT, x)"
    body = f"for i in range(48):\n    x.get_value(i)\n{flush}\nx.get_value(16)\nx.get_value(1)"
    loads = [event for event in run(body, x=np.zeros(48, "f4")).events if event.kind == "load"]
    assert [index for index, load in enumerate(loads) if load.end - load.start > 100] == [0, 16, 32, 49]


def test_a_queue_costs_more_scalar_time_than_its_flags(run):
    queue = """
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
    pipe.init_buffer(queue, 1, 32)
    for i in range(50):
        queue.free_tensor(queue.alloc_tensor(float32))
    """
    flags = "for i in range(50):\n    asc.set_flag(E.V_MTE2)\n    asc.wait_flag(E.V_MTE2)"
    slow, fast = (running(run(body, gm=np.zeros(8, "f4"))) for body in (queue, flags))
    assert slow > 5 * fast


def test_no_pipe_is_blamed_if_the_time_goes_to_flags_between_cores(run):
    waiting, copying = (
        sentences(run(body, blocks=2, on="MIX_AIV_1_0", between=np.zeros(2048, "f4")))[0]
        for body in (HAND_OVER + "asc.sync_all()", HAND_OVER.split("asc.sync_all")[0])
    )
    assert waiting.startswith("No pipe bounds") and "MTE3 bounds" in copying


def matmul_events(run, config, **fields):
    """Returns the instructions of a product with 16 steps of K, by pipe."""
    a, b, c = numbers(128, 1024), numbers(1024, 256), np.zeros((128, 256), np.float32)
    body = start().replace("en_unit_flag=False", config)
    body += "mm.set_tensor_a(a)\nmm.set_tensor_b(b)\nmm.iterate_all(c)"
    tiling = tiling_of(128, 256, 1024, base=(128, 256, 64))
    for name, value in fields.items():
        setattr(tiling, name, value)
    trace = run(body, options=CUBE_ONLY, a=a, b=b, c=c, workspace=workspace(32), t=tiling)
    assert (c == product(a, b)).all()
    work = [(trace.lanes[event.lane].pipe, event) for event in trace.events if event.work]
    return {pipe: [event for own, event in work if own == pipe] for pipe in ("MTE2", "MTE1")}


def test_only_mdl_loads_several_tiles_at_once_and_their_rows_are_aligned(run):
    norm, mdl = (matmul_events(run, f"do_multi_data_load={on}")["MTE2"] for on in (False, True))
    assert [event.work for event in norm] == [128 * 128, 256 * 128] * 16
    assert [event.work for event in mdl] == [128 * 512, 256 * 512] * 4


def test_with_one_buffer_in_l1_a_matmul_never_fills_it_while_it_empties_it(run):
    events = matmul_events(run, "", depth_a1=1, depth_b1=1)
    assert not any(a.start < b.end and b.start < a.end for a in events["MTE2"] for b in events["MTE1"])


def test_vector_instructions_run_at_their_published_rates_and_the_library_pays_for_each_step(run):
    body = """
    x, y = (asc.LocalTensor(float32, P.VECCALC, 0, 4096), asc.LocalTensor(float32, P.VECCALC, 65536, 4096))
    asc.duplicate(x, 1.0, 4096)
    asc.abs(y, x, 4096)
    asc.exp(y, x, 4096)
    asc.whole_reduce_sum(y, x, 64, 64, 1, 1, 8)
    asc.block_reduce_sum(y, x, 64, 64, 1, 1, 8)
    asc.select(y, y[2048:].reinterpret_cast(uint8), x, 0.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 64)
    asc.abs(y, x, 64)
    asc.adv.tanh(y, x, 4096)
    """
    events = [event for event in run(body, gm=np.zeros(8, "f4")).events if event.kind == "simd"]
    _, plain, exp, whole, blocks, select, short, tanh = (event.end - event.start for event in events)
    assert (exp - plain, whole - plain, blocks - plain) == (64, 6 * 64, 0)
    assert select >= 2 * short and tanh > 7 * plain


ROUNDS = 32
SCALAR_LOOP = """
a, b = (asc.LocalTensor(int32, P.VECCALC, 0, 2048), asc.LocalTensor(int32, P.VECCALC, 65536, 2048))
asc.data_copy(a, x, 2048)
asc.data_copy(b, x, 2048)
settle()
for i in range(rounds):
    BODY
settle()
"""


def cycles_of_a_round(run, *lines):
    x, y = np.random.default_rng(0).permutation(2048).astype(np.int32), np.zeros(2048, np.int32)
    body = SCALAR_LOOP.replace("BODY", "\n    ".join(lines))
    short, long = (run(body, x=x, y=y, rounds=rounds).cycles for rounds in (ROUNDS, 2 * ROUNDS))
    return (long - short) / ROUNDS


def test_scalar_loads_wait_together_unless_one_needs_another_or_begins_the_next_round(run):
    store = "a.set_value(1024, second)"
    side_by_side = cycles_of_a_round(run, "first = a.get_value(i)", "second = first + b.get_value(i)", store)
    assert side_by_side == pytest.approx(34, rel=0.15)  # published for the vendor's scalar add
    assert cycles_of_a_round(run, "a.get_value(i)") > 0.8 * side_by_side
    chained = cycles_of_a_round(run, "first = a.get_value(i)", "second = b.get_value(first)", store)
    assert chained > 1.7 * side_by_side


def test_scalar_stores_to_gm_pay_for_each_new_line(run):
    assert cycles_of_a_round(run, "y.set_value(16 * i, 1)") > 3 * cycles_of_a_round(run, "y.set_value(i, 1)")


def test_a_scalar_load_waits_for_vector_writes_anywhere_in_its_buffer(run):
    same, other = (
        cycles_of_a_round(run, f"asc.duplicate(a[1024:], {name}.get_value(i), 1024)") for name in "ab"
    )
    assert same > 1.7 * other
