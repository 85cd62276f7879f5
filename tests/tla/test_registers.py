"""Every op of a SIMD function, against NumPy."""

import numpy as np
import pytest

from simulator.frontends.tla.numeric import type_name
from simulator.frontends.tla.registers import CASTS
from tests.tla.harness import NUMPY, faults, integers, runs, same

# The tensors are bytes in GM, since some lane types cannot be copied under their own name.
FUNCTION = """
T, U = tla.{source}, tla.{target}
with tla.vector():
    raw = [moved(each, S.ub, A.RowMajor) for each in (ga, gb, gout)]
    def register(t, dtype):
        layout = tla.make_layout(tla.make_shape(2048 // dtype.width), tla.make_stride(1))
        return tla.make_tensor(tla.recast_ptr(t.ptr, dtype=dtype), layout)
    a, b, out = map(register, raw, (T, T, U))
    with tla.vec.func(mode="simd"):
        v, w = a.load(), b.load()
        everything, thirds = [tla.create_mask(pattern=p, dtype=T) for p in (tla.mask.ALL, tla.mask.M3)]
        {lines}
    settle()
    tla.copy(gout, raw[2])
"""
REAL, WHOLE = ["f16", "f32"], ["i8", "i16", "i32"]
ALL = [*REAL, "bf16", *WHOLE]
UNTOUCHED = 77
STORE_TO_LOAD = "tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)"


def lanes_of(dtype):
    return 256 // NUMPY[dtype].itemsize


def evaluated(lines, source, a, b=None, target=None, check=runs):
    """Returns two registers' worth of output, or the faults. An expression's value is stored."""
    target = target or source
    lines = lines if ".store(" in lines else f"out.store({lines})"
    arrays = [np.resize(x, 2 * lanes_of(source)).astype(NUMPY[source]) for x in (a, a if b is None else b)]
    out = np.full(2 * lanes_of(target), UNTOUCHED, NUMPY[target])
    body = FUNCTION.format(
        source=type_name(source), target=type_name(target), lines=lines.replace("\n", "\n" + " " * 8)
    )
    found = check(body, ga=arrays[0].view("i1"), gb=arrays[1].view("i1"), gout=out.view("i1"), n=5)
    return out if check is runs else found


def registers(dtype):
    lanes = lanes_of(dtype)
    return integers(dtype, lanes, seed=1, low=-9, high=10), integers(dtype, lanes, seed=2, low=1, high=4)


def index(v):
    return np.arange(len(v))


LANEWISE = {
    "tla.add(v, w{})": (ALL, np.add),
    "tla.sub(v, w{})": (ALL, np.subtract),
    "tla.mul(v, w{})": (ALL, np.multiply),
    "tla.div(v, w{})": ([*REAL, "i16", "i32"], np.divide),
    "tla.max(v, w{})": (ALL, np.maximum),
    "tla.min(v, w{})": (ALL, np.minimum),
    "tla.max(0, v{})": (REAL + WHOLE, lambda v, w: np.maximum(v, 0)),
    "tla.abs(v{})": (REAL + WHOLE, lambda v, w: abs(v)),
    "tla.neg(v{})": (REAL + WHOLE, lambda v, w: -v),
    "tla.exp(w{})": (REAL, lambda v, w: np.exp(w)),
    "tla.log(w{})": (REAL, lambda v, w: np.log(w)),
    "tla.sqrt(w{})": (REAL, lambda v, w: np.sqrt(w)),
    "tla.full(3, T{})": (ALL, lambda v, w: v * 0 + 3),
    "tla.shift_left(v, w{})": (WHOLE, lambda v, w: v * 2**w),
    "tla.shift_right(v, 2{})": (WHOLE, lambda v, w: v // 4),
    "tla.bitwise_and(v, w{})": (WHOLE, lambda v, w: v.astype(int) & w.astype(int)),
    "tla.bitwise_or(v, w{})": (WHOLE, lambda v, w: v.astype(int) | w.astype(int)),
    "tla.bitwise_xor(v, w{})": (WHOLE, lambda v, w: v.astype(int) ^ w.astype(int)),
    "tla.bitwise_not(v{})": (WHOLE, lambda v, w: -v - 1),
}


@pytest.mark.parametrize(
    ("text", "dtype"), [(text, d) for text, (types, _) in LANEWISE.items() for d in types]
)
def test_a_lanewise_op_plain_and_masked(text, dtype):
    v, w = registers(dtype)
    expected = LANEWISE[text][1](v.astype(float), w.astype(float)).astype(NUMPY[dtype]).astype(float)
    lines = f"out.store({text.format('')})"
    plain = evaluated(lines, dtype, v, w)[: len(v)]
    np.testing.assert_allclose(plain.astype(float), expected, rtol=2e-7)
    same(
        evaluated(text.format(", mask=thirds"), dtype, v, w)[: len(v)],
        np.where(index(v) % 3, 0, plain.astype(float)),
    )


@pytest.mark.parametrize(
    ("text", "dtypes", "reference"),
    [
        ("(2 * v + 1 - w) * w / 2", REAL, lambda v, w: (2 * v + 1 - w) * w / 2),
        ("v + n.to(T)", ["f32", "i32"], lambda v, w: v + 5),
        # No tensor holds Int64, so it exists only between two casts.
        (
            "(v.to(tla.Int64, CastParams()) * 3).to(T, CastParams())",
            ["f32", "i32"],
            lambda v, w: 3 * v * (1 - index(v) % 2),
        ),
        ("v + b[3]", ["f16"], lambda v, w: v + w[3]),
        ("tla.arange(n, dtype=T)", ["i16", "i32"], lambda v, w: 5 + index(v)),
        ("tla.arange(-2, order='decrease', dtype=T)", ["i32"], lambda v, w: index(v)[::-1] - 2),
        (
            "tla.gather(a, tla.arange(0, order='decrease', dtype=tla.Int32))",
            ["f32", "i32"],
            lambda v, w: v[::-1],
        ),
        ("tla.interleave(v, w)[0]", ALL, lambda v, w: np.c_[v, w].ravel()[: len(v)]),
        ("tla.interleave(v, w)[1]", REAL, lambda v, w: np.c_[v, w].ravel()[len(v) :]),
        ("tla.deinterleave(v, w)[0]", ALL, lambda v, w: np.r_[v, w][::2]),
        ("tla.deinterleave(v, w)[1]", REAL, lambda v, w: np.r_[v, w][1::2]),
        ("tla.squeeze(v, tla.cmp(v, 0, 'gt'))", [*REAL, "i32"], lambda v, w: v[v > 0]),
        ("v.reduce(tla.ReductionOp.ADD, mask=thirds)", [*REAL, "i32"], lambda v, w: [v[::3].sum()]),
        ("tla.neg(w).reduce(tla.ReductionOp.MAX, mask=thirds)", [*REAL, "i16"], lambda v, w: [-w[::3].min()]),
        ("tla.full(w.reduce(tla.ReductionOp.MIN, mask=thirds), T)", REAL, lambda v, w: w * 0 + w[::3].min()),
        ("for i in range(n):\n    v = v + w\nout.store(v)", REAL, lambda v, w: v + 5 * w),
        ("if n > 9:\n    v = w\nout.store(v)", ["f32"], lambda v, w: v),
        (f"b.store(v + w)\n{STORE_TO_LOAD}\nout.store(b.load())", ["f32"], np.add),
    ],
)
def test_an_op_across_lanes_or_statements(text, dtypes, reference):
    for dtype in dtypes:
        v, w = registers(dtype)
        expected = reference(v.astype(float), w.astype(float))
        same(evaluated(text, dtype, v, w)[: len(expected)], expected)


MASKS = {
    **{
        f"tla.cmp(v, w, '{mode}')": lambda v, w, i, mode=mode: getattr(v, f"__{mode}__")(w)
        for mode in ("lt", "le", "gt", "ge", "eq", "ne")
    },
    **{
        f"tla.create_mask(pattern=tla.mask.VL{n}, dtype=T)": lambda v, w, i, n=n: i < n
        for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)
    },
    "tla.create_mask(pattern=tla.mask.ALLF, dtype=T)": lambda v, w, i: i < 0,
    "tla.create_mask(pattern=tla.mask.M4, dtype=T)": lambda v, w, i: i % 4 == 0,
    "tla.create_mask(pattern=tla.mask.H, dtype=T)": lambda v, w, i: i < len(i) / 2,
    "tla.create_mask(pattern=tla.mask.Q, dtype=T)": lambda v, w, i: i < len(i) / 4,
    "tla.update_mask(n, T)[0]": lambda v, w, i: i < 5,
    "tla.update_mask(tla.update_mask(2048 // T.width + n, T)[1], T)[0]": lambda v, w, i: i < 5,
    "tla.cmp(v, 0, 'gt', mask=thirds)": lambda v, w, i: (v > 0) & (i % 3 == 0),
    "tla.bitwise_not(thirds)": lambda v, w, i: i % 3 != 0,
    "tla.bitwise_xor(thirds, tla.cmp(v, w, 'lt'))": lambda v, w, i: (i % 3 == 0) ^ (v < w),
    "tla.bitwise_or(thirds, tla.cmp(v, w, 'lt'))": lambda v, w, i: (i % 3 == 0) | (v < w),
}


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("dtype", REAL)
def test_a_mask_selects_and_limits_a_store(dtype, mask):
    v, w = registers(dtype)
    chosen = MASKS[mask](v, w, index(v))
    same(evaluated(f"tla.where({mask}, v, w)", dtype, v, w)[: len(v)], np.where(chosen, v, w))
    same(evaluated(f"out.store(v, mask={mask})", dtype, v, w)[: len(v)], np.where(chosen, v, UNTOUCHED))


def test_a_mask_survives_a_trip_through_memory():
    v, w = registers("f16")
    lines = f"""tla.local_mem_bar(MemType.VEC_LOAD, MemType.VEC_STORE)
b.store(tla.cmp(v, 0, 'gt'), MaskStoreParams())
{STORE_TO_LOAD}
out.store(v, mask=b.load(MaskLoadParams()))"""
    same(evaluated(lines, "f16", v, w)[:128], np.where(v > 0, v, UNTOUCHED))


@pytest.mark.parametrize(
    ("load", "dtype", "reference"),
    [
        ("a.load(NormalLoadParams(LoadDist.DIST_BRC_B16))", "i16", lambda x: [x[0]] * 128),
        ("tile(a, 1, 3).load(NormalLoadParams(LoadDist.DIST_BRC_B32))", "f32", lambda x: [x[3]] * 64),
        ("a.load(NormalLoadParams(LoadDist.DIST_DINTLV_B32))[0]", "f32", lambda x: x[::2]),
        ("a.load(NormalLoadParams(LoadDist.DIST_DINTLV_B32))[1]", "f32", lambda x: x[1::2]),
        ("a.load(NormalLoadParams(LoadDist.DIST_US_B8))", "i8", lambda x: x[:128].repeat(2)),
        ("a.load(NormalLoadParams(LoadDist.DIST_US_B16))", "f16", lambda x: x[:64].repeat(2)),
        (
            "a.load(NormalLoadParams(LoadDist.DIST_UNPACK_B16))",
            "i16",
            lambda x: np.c_[x[:64], 0 * x[:64]].ravel(),
        ),
        ("a.load(NormalLoadParams(LoadDist.DIST_E2B_B16))", "f16", lambda x: x[:8].repeat(16)),
        ("a.load(NormalLoadParams(LoadDist.DIST_E2B_B32))", "f32", lambda x: x[:8].repeat(8)),
        ("a.load(NormalLoadParams(LoadDist.DIST_BLK))", "f32", lambda x: np.tile(x[:8], 8)),
        ("a.load(BlockLoadParams(block_stride=2))", "f32", lambda x: x.reshape(-1, 8)[::2].ravel()),
        ("tile(a, 3, 1).load(UnalignLoadParams())", "f32", lambda x: x[3:6]),
    ],
)
def test_each_load_distribution(load, dtype, reference):
    x = (1 + np.arange(2 * lanes_of(dtype))).astype(NUMPY[dtype])
    same(evaluated(load, dtype, x)[: len(reference(x))], reference(x))


@pytest.mark.parametrize(
    ("store", "source", "target", "places", "lanes"),
    [
        (
            "out.store(v, NormalStoreParams(StoreDist.DIST_PACK_B32), mask=everything)",
            "i32",
            "i16",
            range(64),
            64,
        ),
        (
            "out.store(v, NormalStoreParams(StoreDist.DIST_PACK_B16), mask=everything)",
            "i16",
            "i8",
            range(128),
            128,
        ),
        (
            "tile(out, 1, 5).store(v, NormalStoreParams(StoreDist.DIST_FIRST_ELEMENT_B32))",
            "f32",
            "f32",
            [5],
            1,
        ),
        (
            "tile(out, 1, 5).store(v, NormalStoreParams(StoreDist.DIST_FIRST_ELEMENT_B16))",
            "f16",
            "f16",
            [5],
            1,
        ),
        ("tile(out, 1, 5).store(v, NormalStoreParams(StoreDist.DIST_FIRST_ELEMENT_B8))", "i8", "i8", [5], 1),
        ("tile(out, 3, 1).store(v, UnalignStoreParams())", "f32", "f32", range(3, 6), 3),
        (
            "out.store(v, BlockStoreParams(block_stride=2))",
            "f32",
            "f32",
            np.arange(128).reshape(-1, 8)[::2].ravel(),
            64,
        ),
    ],
)
def test_each_store_distribution_writes_only_its_places(store, source, target, places, lanes):
    v, expected = registers(source)[0], np.full(2 * lanes_of(target), float(UNTOUCHED))
    expected[list(places)] = v[:lanes]
    same(evaluated(store, source, v, target=target), expected)


@pytest.mark.parametrize(
    ("source", "target"), [(s, t) for s, targets in CASTS.items() for t in targets if "i64" not in (s, t)]
)
def test_a_cast_pairs_each_wide_lane_with_one_slot(source, target):
    v, before, after = registers(source)[0], lanes_of(source), lanes_of(target)
    ratio = max(before, after) // min(before, after)
    slot, expected = ratio - 1, np.zeros(after)
    expected[slot if after > before else 0 :: max(1, after // before)] = (
        v[slot::ratio] if before > after else v
    )
    cast = f"v.to(U, CastParams(reg_slot=RegSlot.{('ZERO', 'ONE', 'TWO', 'THREE')[slot]}))"
    same(evaluated(cast, source, v, target=target)[:after], expected)


@pytest.mark.parametrize(
    ("options", "source", "target", "values", "expected"),
    [
        ("", "f32", "i32", [0.5, 2.5, -2.5, 1.4], [1, 3, -3, 1]),
        ("round_mode=RoundMode.CAST_FLOOR", "f32", "i32", [1.9, -1.1], [1, -2]),
        ("round_mode=RoundMode.CAST_CEIL", "f32", "i32", [1.1, -1.9], [2, -1]),
        ("round_mode=RoundMode.CAST_TRUNC", "f32", "i32", [1.9, -1.9], [1, -1]),
        ("", "f32", "f16", [2049, -2049, 1e6], [2050, -2050, np.inf]),
        ("round_mode=RoundMode.CAST_TRUNC", "f32", "bf16", [259, -259], [258, -258]),
        ("sat_mode=SatMode.SAT", "f32", "f16", [1e6, -np.inf, np.nan], [65504, -65504, 0]),
        ("", "f32", "i16", [65537, np.inf, np.nan], [1, 32767, 0]),
        ("sat_mode=SatMode.SAT", "f32", "i16", [65537, -1e9], [32767, -32768]),
        ("", "i32", "i8", [257, -129], [1, 127]),
        ("sat_mode=SatMode.SAT", "i32", "i8", [257, -129], [127, -128]),
    ],
)
def test_a_cast_rounds_and_saturates_as_documented(options, source, target, values, expected):
    out = evaluated(f"v.to(U, CastParams({options}))", source, np.array(values), target=target)
    same(out[:: lanes_of(target) // lanes_of(source)][: len(values)], expected)


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        ("b.store(v + w)\nout.store(b.load())", "race.load-after-store"),
        ("out.store(v)\nout.store(w)", "race.store-after-store"),
        ("tile(a, 3, 1).load()", "misaligned.start"),
        ("tile(out, 3, 1).store(v)", "misaligned.start"),
        ("tile(out, 64, n * 1000).store(v, mask=everything)", "out-of-bounds"),
        ("tla.gather(a, tla.arange(9000, dtype=tla.Int32))", "out-of-bounds"),
        ("tile(a, 64, n).load()", "uninitialized-read"),
    ],
)
def test_a_fault_in_a_function_is_named(lines, key):
    assert evaluated(lines, "f32", np.ones(1), check=faults)[0].startswith(key)
