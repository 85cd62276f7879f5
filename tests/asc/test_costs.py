"""What instructions cost on Atlas A2, and switches that change only the estimate."""

import numpy as np

from tests.asc.test_matmul import CUBE_ONLY, numbers, product, start, tiling_of, workspace

TWICE = """
HINT
for half in range(2):
    asc.data_copy(asc.LocalTensor(float32, P.VECCALC, 0, 4096), x[64:], 4096)
    settle()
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
