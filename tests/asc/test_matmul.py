"""`asc.adv.Matmul` and its tilers, against NumPy."""

import numpy as np
import pytest

from simulator.frontends.ascendc.python.host import tiling as host
from simulator.frontends.ascendc.python.matmul import TCubeTiling

TYPES = {"float16": "DT_FLOAT16", "float32": "DT_FLOAT", "int8": "DT_INT8", "int32": "DT_INT32"}
CUBE_ONLY = "matmul_cube_only=True"
START = """
pipe = asc.TPipe()
mm = asc.adv.Matmul(
    asc.adv.MatmulType(P.GM, asc.CubeFormat.{form}, a.dtype, False, asc.LayoutMode.{layout}),
    asc.adv.MatmulType(P.GM, asc.CubeFormat.{form}, b.dtype, False, asc.LayoutMode.{layout}),
    asc.adv.MatmulType(P.{c_at}, asc.CubeFormat.{form}, c.dtype, False, asc.LayoutMode.{layout}),
    matmul_config=asc.adv.MatmulConfig(en_unit_flag=False),
)
asc.adv.register_matmul(pipe, workspace_at, mm, t)
"""


def start(c_at="GM", form="ND", layout="NONE"):
    return START.format(c_at=c_at, form=form, layout=layout)


def tiling_of(m, n, k, dtype="float16", cores=1, base=(-1, -1, -1), bias=False, **calls):
    tiler, tiling = host.MultiCoreMatmulTiling(host.get_ascendc_platform()), TCubeTiling()
    kind = host.TPosition.GM, host.CubeFormat.ND, host.DataType[TYPES[dtype]]
    tiler.set_a_type(*kind), tiler.set_b_type(*kind), tiler.set_dim(cores), tiler.enable_bias(bias)
    tiler.set_org_shape(m, n, k), tiler.set_shape(m, n, k), tiler.set_fix_split(*base)
    for name, arguments in calls.items():
        getattr(tiler, name)(*arguments)
    assert tiler.get_tiling(tiling) == 0
    return tiling


def numbers(*shape, dtype="float16"):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def product(a, b):
    return a.astype(float) @ b.astype(float)


def workspace(size=16 << 20):
    return np.zeros(size, np.uint8)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8"])
@pytest.mark.parametrize(("turn_a", "turn_b"), [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("shape", [(70, 45, 100), (1, 33, 7)])
def test_tails_transposes_and_bias(run, dtype, turn_a, turn_b, shape):
    (m, n, k), wide = shape, "int32" if dtype == "int8" else "float32"
    a, b, bias = numbers(m, k, dtype=dtype), numbers(k, n, dtype=dtype), numbers(n, dtype=wide)
    trace = run(
        start()
        + f"mm.set_tensor_a(a, {turn_a})\nmm.set_tensor_b(b, {turn_b})\nmm.set_bias(bias)\nmm.iterate_all(c)",
        options=CUBE_ONLY,
        a=a.T.copy() if turn_a else a,
        b=b.T.copy() if turn_b else b,
        bias=bias,
        c=(c := np.zeros((m, n), wide)),
        workspace=workspace(32),
        t=tiling_of(m, n, k, dtype, base=(32, 32, 32), bias=True),
    )
    assert (c == product(a, b) + bias).all()
    assert not trace.diagnostics
    assert {trace.lanes[each.lane].pipe for each in trace.events if each.work} == {
        "MTE2",
        "MTE1",
        "CUBE",
        "FIX",
    }


def test_fractal_inputs_and_output(run):
    def fractals(x):
        return x.reshape(len(x), -1, 16).swapaxes(0, 1).copy()

    a, b, c = numbers(48, 64), numbers(64, 80), np.zeros((5, 48, 16), "float16")
    body = start(form="NZ") + "mm.set_tensor_a(a)\nmm.set_tensor_b(b)\nmm.iterate_all(c)"
    tiling = tiling_of(48, 80, 64, base=(32, 32, 16))
    run(body, options=CUBE_ONLY, a=fractals(a), b=fractals(b), c=c, workspace=workspace(32), t=tiling)
    assert (c == fractals(product(a, b))).all()


@pytest.mark.parametrize(("traverse", "axes"), [("FIRSTM", (2, 0, 1, 3)), ("FIRSTN", (0, 2, 1, 3))])
def test_each_vector_core_gets_its_blocks_in_order(run, traverse, axes):
    a, b, c = numbers(2, 32, 40), numbers(40, 48), np.zeros((2, 6, 16, 16), "float32")
    body = """
queue = asc.TQue(P.VECOUT, 1)
pipe.init_buffer(queue, 1, 1024)
mm.set_tensor_a(a[asc.get_block_idx() * 32 * 40 :])
mm.set_tensor_b(b)
with mm.iterate() as count:
    block = queue.alloc_tensor(float32)
    mm.get_tensor_c(block, en_sequential_write=True)
    asc.muls(block, block, 2.0, count=256)
    queue.enque(block)
    block = queue.deque(float32)
    asc.data_copy(c[(asc.get_block_idx() * 6 + count) * 256 :], block, 256)
    queue.free_tensor(block)
"""
    tiling = tiling_of(32, 48, 40, base=(16, 16, 16), set_traverse=[host.MatrixTraverse[traverse]])
    trace = run(start("VECCALC") + body, a=a, b=b, c=c, workspace=workspace(), t=tiling)
    for own, blocks in zip(a, c, strict=True):
        assert (blocks.ravel() == 2 * product(own, b).reshape(2, 16, 3, 16).transpose(axes).ravel()).all()
    assert {trace.lanes[each.lane].core for each in trace.events if each.kind == "mmad"} == {"AIC"}
    callers = [trace.lanes[each.lane].core for each in trace.events if each.label.endswith("← workspace_at")]
    assert callers == ["AIV0", "AIV1"] * 6


AROUND = """
if asc.get_block_idx() == 0:
    local = asc.LocalTensor(float16, P.VECCALC, 0, 256)
    result = asc.LocalTensor(float32, P.VECCALC, 1024, 256)
    asc.duplicate(local, 1.0, count=256)
    settle()
    asc.data_copy(a, local, 256)
    {before}
    mm.set_tensor_a({a})
    mm.set_tensor_b(b)
    mm.iterate_all(c, sync=False, wait_iterate_all=True)
    {after}
    asc.data_copy(result, c, 256)
"""


def around(before="settle()", after="mm.wait_iterate_all()", a="a"):
    arrays = {"a": numbers(16, 16), "b": numbers(16, 16), "c": np.zeros((16, 16), "float32")}
    body = start() + AROUND.format(before=before, after=after, a=a)
    return body, arrays | {"workspace": workspace(), "t": tiling_of(16, 16, 16)}


@pytest.mark.parametrize("changes", [{}, {"a": "local", "before": "pass"}])
def test_a_vector_core_feeds_the_product(run, changes):
    body, given = around(**changes)
    run(body, **given)
    assert (given["c"] == given["b"].sum(axis=0)).all()


@pytest.mark.parametrize("missing", ["before", "after"])
def test_a_race_around_the_product_is_found(fault, missing):
    body, given = around(**{missing: "pass"})
    assert fault(body, **given).startswith("error[race]")


@pytest.mark.parametrize("other_base", [16, 32])
def test_two_objects_take_turns_with_l0c(run, other_base):
    a, b, c = numbers(2, 16, 16), numbers(16, 16), np.zeros((2, 16, 16), "float32")
    (tiling := tiling_of(16, 16, 16)).db_l0c = 1
    body = """
mm.set_tensor_a(a)
mm.set_tensor_b(b)
other.set_tensor_a(a[256:])
other.set_tensor_b(b)
with mm.iterate():
    other.iterate_all(c[256:])
    mm.get_tensor_c(c)
"""
    second = start().replace("pipe = asc.TPipe()", f"t.base_n = {other_base}").replace("mm", "other")
    run(start() + second + body, options=CUBE_ONLY, a=a, b=b, c=c, workspace=workspace(32), t=tiling)
    assert (c == product(a, b)).all()


def test_partial_sums_stay_in_l0c(run):
    a, b, c = numbers(2, 16, 24), numbers(2, 24, 16), np.zeros((16, 16), "float32")
    body = """
for part in range(2):
    mm.set_tensor_a(a[part * 384 :])
    mm.set_tensor_b(b[part * 384 :])
    with mm.iterate(en_partial_sum=part):
        pass
mm.get_tensor_c(c)
"""
    run(start() + body, options=CUBE_ONLY, a=a, b=b, c=c, workspace=workspace(32), t=tiling_of(16, 16, 24))
    assert (c == product(a, b).sum(axis=0)).all()


def test_more_blocks_than_cores_share_the_workspace(run):
    a, b, c = numbers(16, 16), numbers(16, 16), np.zeros((52, 16, 16), "float32")
    body = """
local = asc.LocalTensor(float32, P.VECCALC, 0, 256)
mm.set_tensor_a(a)
mm.set_tensor_b(b)
mm.iterate_all(local)
settle()
asc.data_copy(c[asc.get_block_idx() * 256 :], local, 256)
"""
    run(start("VECCALC") + body, blocks=26, a=a, b=b, c=c, workspace=workspace(), t=tiling_of(16, 16, 16))
    assert (c == product(a, b)).all()


def test_cores_add_up_their_shares_of_k(run):
    a, b, c = numbers(16, 256), numbers(256, 16), np.ones((16, 16), "float32")
    tiling = tiling_of(16, 16, 256, cores=4, enable_multi_core_split_k=[True])
    body = """
mm.set_tensor_a(a[asc.get_block_idx() * t.single_core_k :])
mm.set_tensor_b(b[asc.get_block_idx() * t.single_core_k * 16 :])
mm.iterate_all(c, en_atomic=1)
"""
    assert tiling.used_core_num == 4
    run(start() + body, blocks=4, options=CUBE_ONLY, a=a, b=b, c=c, workspace=workspace(32), t=tiling)
    assert (c == product(a, b) + 1).all()


@pytest.mark.parametrize(
    ("layout", "batches_of_b"), [("NORMAL", 4), ("NORMAL", 2), ("BSNGD", 4), ("SBNGD", 4)]
)
def test_batches(run, layout, batches_of_b):
    def stored(x):
        return x.copy() if layout == "NORMAL" else x.swapaxes(0, 1).copy()

    a, b = numbers(4, 20, 24), numbers(batches_of_b, 40, 24)
    layouts = {
        "set_a_layout": (1, 20, 1, 4, 24),
        "set_b_layout": (1, 40, 1, 4, 24),
        "set_c_layout": (1, 20, 1, 4, 40),
    }
    body = f"""
if asc.get_block_idx() == 0:
    mm.set_tensor_a(a)
    mm.set_tensor_b(b, True)
    mm.iterate_batch(c, 4, {batches_of_b}, False)
"""
    c, tiling = stored(np.zeros((4, 20, 40), "float32")), tiling_of(20, 40, 24, **layouts)
    run(start(layout=layout) + body, a=stored(a), b=stored(b), c=c, workspace=workspace(32), t=tiling)
    assert (c == stored(product(a, b.repeat(4 // batches_of_b, axis=0).swapaxes(1, 2)))).all()


def test_a_scale_for_each_column(run):
    a, b, c = numbers(20, 32, dtype="int8"), numbers(32, 72, dtype="int8"), np.zeros((20, 72), "float16")
    scales = np.float32(2) ** (np.arange(72, dtype="float32") % 3 - 1)
    body = start() + "mm.set_tensor_a(a)\nmm.set_tensor_b(b)\nmm.set_quant_vector(s)\nmm.iterate_all(c)"
    words, tiling = scales.view("u4").astype("u8"), tiling_of(20, 72, 32, "int8", base=(16, 32, 32))
    run(body, options=CUBE_ONLY, a=a, b=b, c=c, s=words, workspace=workspace(32), t=tiling)
    assert (c == product(a, b) * scales).all()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("mm.set_tensor_a(a)\nmm.iterate_all(c)", "has no B yet"),
        ("mm.get_tensor_c(c)", "no block of C"),
        ("mm.set_tail(-5)\nmm.iterate_all(c)", "single_core_m is -5"),
        ("mm.set_tensor_a(a[16:])\nmm.set_tensor_b(b)\nmm.iterate_all(c)", "error[out-of-bounds]"),
    ],
)
def test_mistakes(fault, body, words):
    assert words in fault(start() + body, options=CUBE_ONLY, **around()[1])


def test_every_tiling_keeps_the_documented_constraints():
    rng = np.random.default_rng(1)
    for _ in range(60):
        (m, n, k), cores = map(int, 2 ** rng.uniform(0, 13, 3)), int(rng.integers(1, 49))
        size = np.dtype(dtype := rng.choice(["float16", "float32", "int8"])).itemsize
        t = tiling_of(m, n, k, dtype, cores)
        assert t.used_core_num == -(m // -t.single_core_m) * -(n // -t.single_core_n) <= cores
        assert t.base_m % 16 == t.base_n % 16 == t.base_k % 16 == 0
        assert max(t.base_m * t.db_l0a, t.base_n * t.db_l0b) * t.base_k * size <= 64 << 10
        assert t.base_m * t.base_n * 4 * t.db_l0c <= 128 << 10
        assert (t.base_m * t.depth_a1 + t.base_n * t.depth_b1) * t.base_k * size <= 512 << 10


def test_a_block_that_cannot_fit_gives_no_tiling():
    tiler = host.MatmulApiTiling()
    tiler.set_shape(512, 512, 512), tiler.set_fix_split(256, 256)
    assert tiler.get_tiling(TCubeTiling()) == -1
