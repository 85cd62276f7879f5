"""Copies on the vector cores, pointers, scalars, SIMT, each way to synchronise, and printing."""

import numpy as np
import pytest

from simulator.compiler.ir.arguments import dense_tensor
from simulator.errors import KernelError
from tests.tla.harness import NUMPY, edited, faults, integers, runs, same, simulate

DOUBLING = """
u, r = row(tla.Float32, 64), row(tla.Float32, 64)
{declare}
with tla.vector():
    for i in range(4):
        {load}tla.copy(u, tile(x, 64, i)){loaded}
        {compute}with tla.vec.func():
        {indent}    r.store(u.load() * 2.0)
        {store}tla.copy(tile(y, 64, i), r){stored}
"""
_NEXT = "\n        "
_PARTS = dict.fromkeys(("declare", "load", "loaded", "compute", "indent", "store", "stored"), "")
BARE = DOUBLING.format(**_PARTS)
GUARDS = DOUBLING.format(
    **_PARTS
    | {
        "declare": "mu, mr = tla.mutex('u', 0), tla.mutex('r', 1)",
        "load": "with tla.mutex_guard(mu): ",
        "compute": f"with tla.mutex_guard(mu, mr):{_NEXT}    ",
        "indent": "    ",
        "store": "with tla.mutex_guard(mr): ",
    }
)
FLAGS = DOUBLING.format(
    **_PARTS
    | {
        "declare": "full, done = tla.flag('a', A.MTE2, A.VECTOR), tla.flag('b', A.VECTOR, A.MTE3)\n"
        "free = tla.flag('c', A.MTE3, A.MTE2)",
        "loaded": "; tla.set_flag(full); tla.wait_flag(full)",
        "store": "tla.set_flag(done); tla.wait_flag(done); ",
        "stored": "; tla.set_flag(free); tla.wait_flag(free)",
    }
)
# Each vector core writes its own slot of `x`, waits for the others, and passes on a neighbour's.
EXCHANGE = """
met = tla.cross_flag("met", mode=MODE)
with tla.cube():
    pass
with tla.vector():
    me = A.block_idx() * 2 + A.sub_block_idx()
    u = moved(tile(x, 64, me), S.ub, A.RowMajor)
    tla.copy(tile(scratch, 64, me), u)
    tla.cross_core_set_flag(met, A.MTE3)
    tla.cross_core_wait_flag(met, A.MTE2)
    tla.copy(tile(y, 64, me), moved(tile(scratch, 64, me ^ OTHER), S.ub, A.RowMajor))
"""
REVERSAL = """
shared = row(tla.Float32, 64)
with tla.vector():
    with tla.vec.func(mode="simt", thread_block_dim=(16, 2, 2)):
        tx, ty, tz = A.thread_idx()
        t = tx + A.thread_block_dim()[0] * (ty + 2 * tz)
        shared[t] = x[t]
        A.sync_threads()
        y[t] = shared[63 - t]
"""


def vectors(length=256):
    return {"x": integers("f32", length, low=1, high=99), "y": np.zeros(length, "f4")}


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16", "i8", "i16", "i32"])
def test_ragged_tiles_pass_through_ub(dtype, dynamic):
    body = """
    with tla.vector():
        for j in range((x.shape[1] + 31) // 32):
            u = moved(tile(x, 8, 32, A.block_idx(), j), S.ub, A.RowMajor)
            tla.copy(tile(y, 8, 32, A.block_idx(), j), u)
            settle()
    """
    x, y, spec = (
        integers(dtype, 19, 45),
        np.zeros((19, 45), NUMPY[dtype]),
        dense_tensor(dtype, "RowMajor", (19, 45)),
    )
    runs(body, blocks=3, specs=dict.fromkeys("xy", spec.fully_dynamic() if dynamic else spec), x=x, y=y)
    same(y, x)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16", "i8", "i16", "i32"])
def test_atomic_adds_from_ub(dtype):
    body = """
    with tla.vector():
        u = moved(x, S.ub, A.RowMajor)
        tla.copy(y, u, CopyUbToGmParams(AtomicMode.ADD))
    """
    x, y = integers(dtype, 64), np.ones(64, NUMPY[dtype])
    runs(body, blocks=5, x=x, y=y)
    same(y, 1 + 5 * x.astype(float))
    assert faults(edited(body, "tla.copy(y, u,", "tla.copy(y, u); tla.copy(y, u,"), x=x, y=y)[0].startswith(
        "race"
    )


@pytest.mark.parametrize(
    ("pointer", "key"),
    [
        ("tla.allocate(72, tla.Float32, S.ub, 32) + 8", None),
        ("tla.recast_ptr(tla.allocate(256, tla.Int8, S.ub, 32), dtype=tla.Float32)", None),
        ("tla.make_ptr(tla.Float32, 4096, S.ub)", None),
        ("A.get_dyn_ub(tla.Float32, 32)", None),
        ("row(tla.Float32, 64).ptr if n > 1 else row(tla.Float32, 64).ptr", None),
        ("A.get_dyn_ub(tla.Float32, 32) + 8", "out-of-bounds.copy-write"),
        ("tla.allocate(72, tla.Float32, S.ub, 32) + n", "misaligned.start"),
    ],
)
def test_each_kind_of_pointer(pointer, key):
    body = f"""
    p = {pointer}
    with tla.vector():
        part = tla.make_tensor(x.ptr + n, tla.make_layout(tla.make_shape(64), tla.make_stride(1)))
        u = tla.make_tensor_like(p, part, A.RowMajor)
        tla.copy(u, part)
        settle()
        tla.copy(tile(y, 64, 0), u)
    """
    arrays = vectors()
    assert faults(body, dynamic_ub=256, n=5, **arrays) == ([key] if key else [])
    same(arrays["y"][:64], np.zeros(64) if key else arrays["x"][5:69])


def test_get_tile_counts_elements_and_scalars_reach_gm_and_ub():
    body = """
    with tla.vector():
        u = moved(tla.get_tile(x, tla.make_coord(1, 3), tla.make_shape(2, 8)), S.ub, A.RowMajor)
        y[0] = u[1, 2] * scale + x[0, 1]
        y[1] = tla.Float32(1.0).bitcast(tla.Int32).to(tla.Float32)
    """
    x, y = integers("f32", 4, 16), np.zeros(2, "f4")
    runs(body, x=x, y=y, scale=1.5)
    same(y, [x[2, 5] * 1.5 + x[0, 1], 0x3F800000])
    early = edited(body, "y[0] =", "tla.copy(u, tile(x, 2, 8, 0, 0)); y[0] =")
    assert faults(early, x=x, y=y, scale=1.5) == ["race.read-after-write"]


@pytest.mark.parametrize(("body", "options"), [(GUARDS, ""), (FLAGS, ""), (BARE, "(auto_sync='v0')")])
def test_guards_flags_and_auto_sync_each_order_a_pipeline(body, options):
    runs(body, options=options, **(arrays := vectors()))
    same(arrays["y"], 2 * arrays["x"])


@pytest.mark.parametrize(
    ("body", "old", "new", "key"),
    [
        (BARE, "", "", "race"),
        (GUARDS, "guard(mu, mr)", "guard(mu)", "race"),
        (GUARDS, "mutex('r', 1)", "mutex('r', 0)", "unbalanced-sync.shared-id"),
        (FLAGS, "; tla.set_flag(free); tla.wait_flag(free)", "", "race"),
        (FLAGS, "; tla.wait_flag(free)", "", "unbalanced-sync.double-set"),
        (
            FLAGS,
            "tla.set_flag(free); tla.wait_flag(free)",
            "tla.wait_flag(free)\n    tla.set_flag(free)",
            "deadlock",
        ),
    ],
)
def test_a_broken_pipeline_is_caught(body, old, new, key):
    assert faults(edited(body, old, new), **vectors())[0].startswith(key)


@pytest.mark.parametrize(("mode", "other", "safe"), [(1, 1, True), (0, 3, True), (1, 3, False)])
def test_mode_1_joins_a_blocks_vector_cores_and_mode_0_all(mode, other, safe):
    arrays, body = vectors(), EXCHANGE.replace("MODE", str(mode)).replace("OTHER", str(other))
    found = faults(body, blocks=2, scratch=np.zeros(256, "f4"), **arrays)
    if safe:
        assert not found
        same(arrays["y"], arrays["x"].reshape(4, 64)[np.arange(4) ^ other].ravel())
    else:
        assert found[0].startswith("race")


@pytest.mark.parametrize(
    ("mode", "sets", "waits", "key"),
    [
        (2, [None], [None], None),
        (4, [0, 1], [0, 1], None),
        (4, [1], [1], None),
        (4, [0], [0, 1], "deadlock"),
        (2, [None], [None, None], "deadlock"),
        (2, [None] * 16, [None] * 16, "unbalanced-sync.overflow"),
    ],
)
def test_modes_2_and_4_count_between_the_cube_and_its_vector_cores(mode, sets, waits, key):
    body = f"""
    c = tla.cross_flag("c", mode={mode})
    with tla.cube():
        for peer in {sets}:
            tla.cross_core_set_flag(c, A.FIX, aiv_id=peer)
    with tla.vector():
        for other in {waits}:
            tla.cross_core_wait_flag(c, A.MTE2, aiv_id=other)
    """
    found = faults(body)
    assert found[0].startswith(key) if key else not found


@pytest.mark.parametrize(
    ("between", "found"),
    [
        ("pass", ["race.same-pipe"]),
        ("tla.pipe_barrier(A.MTE3)", ["race.same-pipe"]),
        ("tla.pipe_barrier(A.MTE2)", []),
    ],
)
def test_two_writes_of_one_pipe_need_its_barrier(between, found):
    body = f"with tla.vector():\n    u = row(tla.Float32, 64)\n    tla.copy(u, x); {between}; tla.copy(u, y)"
    assert faults(body, **vectors(64)) == found


def test_threads_exchange_through_ub_only_across_sync_threads():
    runs(REVERSAL, **(arrays := vectors(64)))
    same(arrays["y"], arrays["x"][::-1])
    runs(edited(REVERSAL, "A.sync_threads()", "settle(); A.sync_threads()"), **arrays)
    for old, new, key in [
        ("A.sync_threads()", "pass", "race.threads"),
        ("A.sync_threads()", "if t < 32: A.sync_threads()", "deadlock.sync-threads"),
        ("A.sync_threads()", "settle()", "race.threads"),
        ("A.sync_threads()", "tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)", "race.threads"),
        ("y[t] =", "y[t // 2] =", "race.threads"),
        ("y[t] =", "y[t + 1] =", "out-of-bounds.element-write"),
        (
            "with tla.vector",
            "tla.allocate(216 * 1024, tla.Int8, S.ub, 32)\nwith tla.vector",
            "over-capacity.simt",
        ),
    ]:
        try:
            found = faults(edited(REVERSAL, old, new), **arrays)[0]
        except KernelError as error:
            found = error.diagnostic.key
        assert found == key


@pytest.mark.parametrize(
    ("lines", "reference"),
    [
        (
            "v = tla.exp(v / 50.0) + tla.log(v) * tla.sqrt(v)",
            lambda x: np.exp(x / 50) + np.log(x) * np.sqrt(x),
        ),
        ("v = tla.max(tla.min(tla.abs(v - 50.0), 30.0), 9.0)", lambda x: abs(x - 50).clip(9, 30)),
        ("v = tla.where(t % 2 == 0, v**2.0, -v)", lambda x: np.where(np.arange(64) % 2, -x, x * x)),
        ("for i in range(t):\n            v += x[i]", np.cumsum),
        ("v = (v / 4.0).to(tla.Int32).to(tla.Float16).to(tla.Float32)", lambda x: x // 4),
    ],
)
def test_scalar_math_and_divergent_loops_in_threads(lines, reference):
    runs(
        edited(REVERSAL, "y[t] = shared[63 - t]", f"v = x[t]\n        {lines}\n        y[t] = v"),
        **(arrays := vectors(64)),
    )
    np.testing.assert_allclose(arrays["y"], reference(arrays["x"].astype(float)), rtol=1e-6)


def test_print_shows_run_time_values():
    body = """
    with tla.vector():
        for i in range(2):
            tla.print("{{i}} = {}, x = {}", i, x[i])
    """
    x = np.arange(8, dtype="f4") + 0.5
    scalars = [line.text for line in runs(body, x=x).printed]
    ((_, tensor, *_),) = runs("with tla.vector():\n    tla.print(moved(x, S.ub, A.RowMajor), 2)", x=x).printed
    assert [line.split(", x = ")[0] for line in scalars] == ["{i} = 0", "{i} = 1"]
    assert [float(line.split(", x = ")[1]) for line in scalars] == [0.5, 1.5]
    assert "1.5" in tensor and "2.5" not in tensor


def test_extern_is_unsupported_by_name():
    body = """
    @tla.extern(source="void outside() {}")
    def outside() -> None: ...
    with tla.vector():
        outside()
    """
    (diagnostic,) = simulate(body).diagnostics
    assert (diagnostic.code, diagnostic.fields["feature"]) == ("unsupported", "tla.extern(outside)")


OVERWRITE = """
u, r = row(tla.Float32, 64), row(tla.Float32, 64)
with tla.vector():
    tla.copy(u, x); settle()
    with tla.vec.func():
        r.store(u.load() * 2.0)  # own
        u.store(tla.full(1.0, tla.Float32))
    settle(); tla.copy(y, r)
"""


def test_a_store_behind_a_loads_own_store_is_doubtful_unless_a_barrier_orders_the_stores():
    def found(old, new):
        trace = simulate(edited(OVERWRITE, old, new), **vectors(64))
        return [(each.key, each.severity, each.help and each.help.key) for each in trace.diagnostics]

    assert found("", "") == [("race.store-behind-store", "warning", None)]
    assert found("  # own", "; tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_STORE)") == []
    early = "v = u.load(); u.store(tla.full(3.0, tla.Float32)); r.store(v)"
    assert found("r.store(u.load() * 2.0)", early)[0] == ("race.store-after-load", "error", None)
    backwards = "r.store(u.load()); tla.local_mem_bar(MemType.VEC_LOAD, MemType.VEC_STORE); u.store(r.load())"
    assert found("r.store(u.load() * 2.0)", backwards)[0][1:] == ("error", "barrier-backwards")
