"""Copies on the cube core, every kind of matrix multiply, and the ways out of L0C."""

import ml_dtypes
import numpy as np
import pytest

from simulator.compiler.ir.arguments import dense_tensor
from tests.tla.harness import NUMPY, edited, faults, integers, runs, same

MATMUL = """
acc = like(c, S.l0c, dtype=tla.Int32 if a.dtype == "i8" else tla.Float32)
with tla.cube():
    lhs, rhs = moved(moved(a, S.l1), S.l0a), moved(moved(b, S.l1), S.l0b)
    tla.mmad(acc, lhs, rhs, init_c=True)
    settle()
    tla.copy(c, acc)
"""
STORE = "    settle()\n    tla.copy(c, acc)"
HANDSHAKE = edited(
    MATMUL,
    f"init_c=True)\n{STORE}",
    """True, 0b10)
    tla.mmad(acc, lhs, rhs, False, 0b11)
    tla.copy(c, acc, CopyL0C2DstParams(unit_flag=0b11))""",
)
TO_UB = edited(
    MATMUL.replace(
        "with tla.cube",
        'ub, done = matrix(S.ub, tla.Float32, A.RowMajor, 32, 64), tla.cross_flag("d")\nwith tla.cube',
    ),
    "tla.copy(c, acc)",
    """tla.copy(ub, acc, CopyL0C2DstParams(l0c2ub_mode=L0C2UBMode.{mode}))
    tla.cross_core_set_flag(done, A.FIX)
with tla.vector():
    tla.cross_core_wait_flag(done, A.MTE3)
    me = A.sub_block_idx()
    {store}""",
)
MX = """
acc = like(c, S.l0c)
with tla.cube():
    lhs = moved(moved(a, S.l1), S.l0a, scale=moved(tile(sa, 20, 4, 0, 0), S.l1, A.zZMxScale))
    rhs = moved(moved(b, S.l1), S.l0b, scale=moved(tile(sb, 4, 64, 0, 0), S.l1, A.nNMxScale))
    tla.mmad_mx(acc, lhs, rhs, init_c=True)
    settle()
    tla.copy(c, acc)
"""
FP4 = {"f4e2m1": [0, 0.5, 1, 1.5, 2, 3, 4, 6], "f4e1m2": [code / 4 for code in range(8)]}


def operands(m=32, k=48, n=64, left="f16", right=None, result="f32"):
    a, b = integers(left, m, k, seed=1), integers(right or left, k, n, seed=2)
    return {"a": a, "b": b, "c": np.zeros((m, n), NUMPY[result])}, a.astype(float) @ b.astype(float)


@pytest.mark.parametrize("shape", [(32, 64, 48), (17, 35, 21), (1, 7, 3)])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize("types", ["f16", "bf16", "f32", "i8", "f8e4m3fn", "f8e5m2 f8e4m3fn"])
def test_mmad_in_every_type_order_and_ragged_shape(types, orders, shape):
    arrays, product = operands(*shape, *types.split(), result="i32" if types == "i8" else "f32")
    arrays |= {name: np.asarray(arrays[name], order=order) for name, order in zip("ab", orders, strict=True)}
    runs(MATMUL, **arrays)
    same(arrays["c"], product)


@pytest.mark.parametrize("result", ["f16", "bf16"])
def test_fixpipe_rounds_to_nearest_even(result):
    arrays, _ = operands(result=result)
    arrays["a"] *= 101
    runs(MATMUL, **arrays)
    same(arrays["c"], (arrays["a"].astype(np.float32) @ arrays["b"].astype(np.float32)).astype(NUMPY[result]))


@pytest.mark.parametrize(("mode", "expected"), [("DISABLE", 1 + 2**-11), ("NEAREST_EVEN", 1)])
def test_hf32_rounds_the_operands(mode, expected):
    a, b, c = (
        np.eye(16, dtype="f4") * np.float32(1 + 2**-11),
        np.eye(16, dtype="f4"),
        np.zeros((16, 16), "f4"),
    )
    runs(edited(MATMUL, "init_c=True", f"init_c=True, hf32_mode=HF32Mode.HF32_{mode}"), a=a, b=b, c=c)
    same(c, np.eye(16) * expected)


def test_unit_flag_replaces_the_sync_between_cube_and_fixpipe():
    arrays, product = operands()
    runs(HANDSHAKE, **arrays)
    same(arrays["c"], 2 * product)


@pytest.mark.parametrize(
    ("body", "old", "new", "key"),
    [
        (MATMUL, STORE, "    tla.copy(c, acc)", "race.read-after-write"),
        (MATMUL, "init_c=True", "init_c=False", "uninitialized-read.accumulator"),
        (HANDSHAKE, "False, 0b11", "False, 0b10", "deadlock.unit-fix"),
        (HANDSHAKE.replace("tla.copy(c, acc,", "(c, acc,"), "True, 0b10", "True, 0b11", "deadlock.unit-cube"),
        (
            HANDSHAKE,
            "tla.copy(c, acc, CopyL0C2DstParams(unit_flag=0b11))",
            STORE.strip(),
            "unbalanced-sync.left-full",
        ),
    ],
)
def test_a_fault_around_l0c_is_named(body, old, new, key):
    assert faults(edited(body, old, new), **operands()[0])[:1] == [key]


def test_atomic_adds_of_many_blocks_commute_but_plain_stores_race():
    arrays, product = operands()
    arrays["c"] += 1
    runs(
        edited(MATMUL, "(c, acc)", "(c, acc, CopyL0C2DstParams(atomic_mode=AtomicMode.ADD))"),
        blocks=3,
        **arrays,
    )
    same(arrays["c"], 1 + 3 * product)
    assert faults(MATMUL, blocks=3, **arrays) == ["race.write-after-write"]


@pytest.mark.parametrize(
    ("mode", "store"),
    [
        ("SPLIT_M", "tla.copy(tile(c, 16, 64, me, 0), tile(ub, 16, 64, 0, 0))"),
        ("SPLIT_N", "tla.copy(tile(c, 32, 32, 0, me), tile(ub, 32, 32, 0, 0))"),
        ("NO_SPLIT_VEC_0", "if me == 0: tla.copy(c, ub)"),
        ("NO_SPLIT_VEC_1", "if me == 1: tla.copy(c, ub)"),
    ],
)
def test_each_split_mode_reaches_the_right_vector_core(mode, store):
    arrays, product = operands()
    body = TO_UB.replace("{mode}", mode).replace("{store}", store)
    runs(body, **arrays)
    same(arrays["c"], product)
    assert faults(edited(body, "done, A.MTE3", "done, A.VECTOR"), **arrays)[0].startswith("race")
    if "if me" in store:
        assert faults(edited(body, "me ==", "me !="), **arrays) == ["uninitialized-read.read"]


def test_fixpipe_transposes_into_ub():
    arrays, product = operands()
    store = "if me == 0: tla.copy(t, tla.make_tensor_like(ub.ptr, t, A.RowMajor))"
    body = TO_UB.replace("{mode}", "NO_SPLIT_VEC_0").replace("{store}", store)
    runs(edited(body, "A.RowMajor, 32", "A.ColumnMajor, 32"), **arrays, t=(t := np.zeros((64, 32), "f4")))
    same(t, product.T)


@pytest.mark.parametrize("dtype", ["f16", "f32"])
def test_a_product_goes_back_to_l1_for_a_second_multiply(dtype):
    arrays, product = operands(32, 32, 32, dtype)
    again = """settle()
    back = like(a, S.l1)
    tla.copy(back, acc)
    settle()
    tla.mmad(acc, moved(back, S.l0a), rhs, init_c=True)
"""
    runs(edited(MATMUL, STORE, f"    {again}{STORE}"), **arrays)
    same(arrays["c"], product @ arrays["b"].astype(float))


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32"])
def test_the_vector_cores_feed_l1(dtype):
    arrays, product = operands(left=dtype)
    feed = """l1, fed = like(a, S.l1), tla.cross_flag("fed")
with tla.vector():
    me = A.sub_block_idx()
    tla.copy(tile(l1, 16, 48, me, 0), moved(tile(a, 16, 48, me, 0), S.ub, A.RowMajor))
    tla.cross_core_set_flag(fed, A.MTE3)
with tla.cube():
    tla.cross_core_wait_flag(fed, A.MTE1)"""
    runs(edited(edited(MATMUL, "with tla.cube():", feed), "moved(a, S.l1)", "l1"), **arrays)
    same(arrays["c"], product)


@pytest.mark.parametrize(("tag", "rows"), [("zN", 32), ("zNUnAlign", 21)])
def test_fractals_in_ub_go_to_l1(tag, rows):
    arrays, product = operands(m=rows)
    arrays["blocks_of_a"] = arrays["a"].reshape(rows, 3, 16).transpose(1, 0, 2).reshape(-1, 16)
    feed = f"""l1, fed = like(a, S.l1), tla.cross_flag("fed")
with tla.vector():
    if A.sub_block_idx() == 0:
        tla.copy(l1, tla.make_tensor_like(moved(blocks_of_a, S.ub, A.RowMajor).ptr, a, A.{tag}))
    tla.cross_core_set_flag(fed, A.MTE3)
with tla.cube():
    tla.cross_core_wait_flag(fed, A.MTE1)"""
    runs(edited(edited(MATMUL, "with tla.cube():", feed), "moved(a, S.l1)", "l1"), **arrays)
    same(arrays["c"], product)


def test_auto_sync_leaves_l0c_to_the_unit_flag():
    arrays, product = operands()
    runs(HANDSHAKE, options='(auto_sync="v0")', **arrays)
    same(arrays["c"], 2 * product)


def test_ragged_tiles_of_dynamic_shapes_on_many_blocks_with_auto_sync():
    body = """
    l1a, l1b, l0a, l0b = [tla.allocate(1024, tla.Float16, s, 512) for s in (S.l1, S.l1, S.l0a, S.l0b)]
    l0c = tla.allocate(1024, tla.Float32, S.l0c, 1024)
    with tla.cube():
        across = (c.shape[1] + 31) // 32
        for t in range(A.block_idx(), (c.shape[0] + 31) // 32 * across, A.block_num()):
            out = tile(c, 32, 32, t // across, t % across)
            acc = tla.make_tensor_like(l0c, out)
            for step in range((a.shape[1] + 31) // 32):
                ga, gb = tile(a, 32, 32, t // across, step), tile(b, 32, 32, step, t % across)
                ta, tb = tla.make_tensor_like(l1a, ga), tla.make_tensor_like(l1b, gb)
                lhs, rhs = tla.make_tensor_like(l0a, ta), tla.make_tensor_like(l0b, tb)
                for dst, src in ((ta, ga), (tb, gb), (lhs, ta), (rhs, tb)):
                    tla.copy(dst, src)
                tla.mmad(acc, lhs, rhs, init_c=step == 0)
            tla.copy(out, acc)
    """
    arrays, product = operands(70, 75, 41)
    specs = {
        n: dense_tensor("f32" if n == "c" else "f16", "RowMajor", x.shape).fully_dynamic()
        for n, x in arrays.items()
    }
    runs(body, blocks=4, options='(auto_sync="v0")', specs=specs, **arrays)
    same(arrays["c"], product)
    assert faults(body, blocks=4, specs=specs, **arrays)[0].startswith("race")


def mx_operand(dtype, shape, rng):
    """Returns the bytes of a row-major matrix, and its values."""
    if dtype not in FP4:
        values = integers(dtype, *shape, seed=int(rng.integers(99)))
        return values, values.astype(float)
    codes = rng.integers(0, 16, shape, np.uint8)
    return codes[:, ::2] | codes[:, 1::2] << 4, np.array(FP4[dtype])[codes & 7] * np.where(codes & 8, -1, 1)


@pytest.mark.parametrize("order", ["RowMajor", "ColMajor"])
@pytest.mark.parametrize("types", ["f8e4m3fn f8e5m2", "f4e2m1 f4e2m1", "f4e1m2 f4e2m1"])
def test_mmad_mx_scales_each_group_of_32(types, order):
    (m, k, n), rng, (left, right) = (20, 128, 64), np.random.default_rng(3), types.split()
    (a, lhs), (b, rhs) = mx_operand(left, (m, k), rng), mx_operand(right, (k, n), rng)
    sa, sb = (rng.integers(125, 130, (size, k // 32), np.uint8) for size in (m, n))
    scale_a, scale_b = (s.view(ml_dtypes.float8_e8m0fnu).astype(float).repeat(32, 1) for s in (sa, sb))

    def by_pair(scales):
        return scales.reshape(len(scales), -1, 2).transpose(1, 0, 2).copy()

    sa, sb = (sa, by_pair(sb)) if order == "RowMajor" else (by_pair(sa), sb)
    specs = {
        "a": dense_tensor(left, "RowMajor", (m, k)),
        "b": dense_tensor(right, "RowMajor", (k, n)),
        "sa": dense_tensor("f8e8m0", f"{order}MxScaleA", (m, k // 32)).fully_dynamic(),
        "sb": dense_tensor("f8e8m0", f"{order}MxScaleB", (k // 32, n)).fully_dynamic(),
    }
    runs(MX, specs=specs, a=a, b=b, sa=sa, sb=sb, c=(c := np.zeros((m, n), "f4")))
    same(c, (lhs * scale_a) @ (rhs * scale_b.T))
    specs |= {"a": specs["a"]._replace(shape=(m, 96)), "b": specs["b"]._replace(shape=(96, n))}
    assert faults(MX, specs=specs, a=a, b=b, sa=sa, sb=sb, c=c) == ["misaligned.mx-k"]


def test_fill_zeroes_the_tail_of_k():
    arrays, _ = operands(16, 64, 32, "f8e4m3fn")
    half = """l1 = like(a, S.l1)
    tla.copy(tile(l1, 16, 32, 0, 0), tile(a, 16, 32, 0, 0))
    tile(l1, 16, 32, 0, 1).fill(0)
    settle()
    lhs, rhs = moved(l1, S.l0a)"""
    body = edited(MATMUL, "lhs, rhs = moved(moved(a, S.l1), S.l0a)", half)
    runs(body, **arrays)
    same(arrays["c"], arrays["a"][:, :32].astype(float) @ arrays["b"][:32].astype(float))
    assert faults(edited(body, "tile(l1, 16, 32, 0, 1).fill(0)", "pass"), **arrays) == [
        "uninitialized-read.read"
    ]
