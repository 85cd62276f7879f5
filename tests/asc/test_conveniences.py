"""What spares a kernel some writing: structs, automatic tensors and the library's mathematics."""

import math

import numpy as np
import pytest

from simulator.errors import KernelError
from simulator.frontends.ascendc.python.structs import Field, Struct
from simulator.frontends.ascendc.semantics.values import TYPE_NAMES

TILING = """
from asc.language.core.struct import Field, Struct, StructField
class Span(Struct):
    start = Field(int32, default=1)
    count = Field(asc.uint8, default=0)
class Tiling(Struct):
    span = StructField(Span)
    scale = Field(float32)

@asc.jit
def fill(y: asc.GlobalTensor, tiling: Tiling):
    for i in range(tiling.span.count):
        y.set_value(tiling.span.start + i, tiling.scale)
"""


@pytest.fixture
def with_tiling(build):
    def make(body):
        kernel = build(body, ["y"], ["tiling", "last"], before=TILING)
        return kernel, kernel.fn.__globals__["Tiling"], kernel.fn.__globals__["Span"]

    return make


def test_a_struct_brings_run_time_numbers_and_the_kernel_changes_only_its_copy(with_tiling):
    kernel, tiling_of, span_of = with_tiling("tiling.scale = tiling.scale * last\nfill(y, tiling)")
    tiling = tiling_of(scale=1.5, span=span_of(count=256 + 2))
    for expected in ([0, 3, 3, 0], [0, 3, 3, 3]):
        kernel[1](y := np.zeros(4, np.float32), tiling, 2)
        assert y.tolist() == expected
        tiling.span.count += 1
    assert len(kernel.programs) == 1 and tiling.scale == 1.5


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("fill(y, Tiling(span=Span(count=1), scale=1.0))", "`start` of this Span is read before it is set"),
        ("tiling.scal = 1.0", "Tiling has no field `scal`"),
        ("if last > 0:\n    tiling.scale = 1.0", "error[unsupported]"),
    ],
)
def test_mistakes_with_a_struct_in_a_kernel_are_named(with_tiling, body, words):
    kernel, tiling_of, _ = with_tiling(body)
    with pytest.raises(KernelError) as caught:
        kernel[1](np.zeros(4, np.float32), tiling_of(scale=1), 2)
    assert words in str(caught.value)


@pytest.mark.parametrize("fields", [{}, {"size": 1.5}, {"size": 1, "other": 2}])
def test_a_struct_on_the_host_takes_exactly_its_fields(fields):
    class Sized(Struct):
        size = Field(TYPE_NAMES["int32"])

    with pytest.raises(KernelError, match="Sized"):
        Sized(**fields)


AUTO = """
for i in range(4):
    a, b = asc.LocalTensorAuto(float32, (128, 128)), asc.LocalTensorAuto(float32, 64)
    asc.data_copy(a, x[i * 64 :], 64)
    asc.adds(b, a, a.get_value(1), 64)
    asc.data_copy(y[i * 64 :], b, 64)
"""


def test_automatic_tensors_get_memory_once_and_are_synchronised_unless_that_is_turned_off(run, fault):
    x, y = np.arange(256, dtype=np.float32).reshape(4, 64), np.zeros((4, 64), np.float32)
    assert not run(AUTO, x=x, y=y).diagnostics
    np.testing.assert_array_equal(y, x + x[:, 1:2])
    assert fault(AUTO, x=x, y=y, options="insert_sync=False").startswith("error[race]")


def through(run, line, x, scratch=0):
    """Runs a line from the tensor `a` to the tensor `b`."""
    y = np.zeros_like(x)
    sizes = x.size, x.size, scratch or x.size
    tensors = f"a, b, tmp = [{', '.join(f'asc.LocalTensorAuto(x.dtype, {size})' for size in sizes)}]"
    body = f"{tensors}\nasc.data_copy(a, x, {x.size})\n{line}\nasc.data_copy(y, b, {x.size})"
    return y.ravel(), run(body, x=x, y=y)


_IN_MATH = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc floor ceil trunc log"
REFERENCES = {name: getattr(math, name) for name in _IN_MATH.split()} | {
    "round": round,
    "frac": lambda value: math.modf(value)[0],
    "sign": lambda value: math.copysign(1, value),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_the_librarys_mathematics(run, name):
    bounded = {"acosh": (1, 9), "log": (0.1, 9)} | dict.fromkeys(("asin", "acos", "atanh"), (-0.9, 0.9))
    for dtype in (np.float16, np.float32):
        x = np.random.default_rng(0).uniform(*bounded.get(name, (-3, 3)), 96).astype(dtype)
        y, _ = through(run, f"asc.adv.{name}(b, a)", x)
        expected = [REFERENCES[name](value) for value in x.tolist()]
        np.testing.assert_allclose(y, expected, rtol=np.finfo(dtype).eps, atol=1e-7)


def test_power_and_xor(run):
    y, _ = through(run, "asc.adv.power(b, a, a, 8)", np.float32([1, 2, 3, 4] * 2))
    assert y.tolist() == [1, 4, 27, 256] * 2
    y, _ = through(run, "asc.duplicate(tmp, 5, 16); asc.adv.xor(b, a, tmp)", np.arange(16, dtype=np.int16))
    assert y.tolist() == [value ^ 5 for value in range(16)]


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32])
@pytest.mark.parametrize(("kind", "axes"), [("NCHW2NHWC", (0, 2, 3, 1)), ("NHWC2NCHW", (0, 3, 1, 2))])
def test_images_are_transposed(run, dtype, kind, axes):
    shape = (2, 3, 4, 8) if kind == "NCHW2NHWC" else (2, 4, 8, 3)
    x = np.random.default_rng(0).integers(-99, 99, shape).astype(dtype)
    params = f"asc.TransposeParamsExt(2, 3, 4, 8, asc.TransposeType.TRANSPOSE_{kind})"
    scratch = (5 if kind == "NCHW2NHWC" else 7) * (1024 if dtype == np.int8 else 512) // x.itemsize
    y, _ = through(run, f"asc.transpose(b, a, tmp, {params})", x, scratch)
    np.testing.assert_array_equal(y, x.transpose(axes).ravel())
    with pytest.raises(KernelError, match="out-of-bounds"):
        through(run, f"asc.transpose(b, a, tmp, {params})", x, scratch - 32)


def test_lists_of_blocks_are_transposed_if_they_are_evenly_spaced(run):
    def line(starts):
        targets, sources = (
            "".join(f"{t}[{i}], " for i in s) for t, s in (("b", range(0, 256, 16)), ("a", starts))
        )
        params = "asc.TransDataTo5HDParams(False, False, 3, 16, 1)"
        return f"asc.trans_data_to_5hd([{targets}], [{sources}], {params})"

    x = np.arange(16 * 48, dtype=np.int16).reshape(16, 48)
    np.testing.assert_array_equal(through(run, line(range(0, 768, 48)), x)[0], x.T.ravel())
    swapped = through(run, line([48, 0, *range(96, 768, 48)]), x)[0]
    np.testing.assert_array_equal(swapped, x[[1, 0, *range(2, 16)]].T.ravel())


@pytest.mark.parametrize(("dst", "src", "warns"), [(0, 0, 0), (0, 64, 0), (128, 0, 0), (0, 8, 1), (64, 0, 1)])
def test_a_source_that_overlaps_the_destination_in_part_is_warned_of(run, dst, src, warns):
    line = f"asc.abs(b, a, 256); asc.abs(b[{dst}:], b[{src}:], 128)"
    _, trace = through(run, line, np.ones(256, np.float32))
    assert [each.key for each in trace.diagnostics] == ["invalid-kernel.partial-overlap"] * warns


def test_a_tensor_tells_its_position_address_and_tag(run):
    body = """
        a, b = asc.LocalTensor(int32, P.VECOUT, 64, 32), asc.LocalTensor(int32, addr=512, tile_size=8)
        y.set_value(0, a.get_position() == P.VECOUT)
        y.set_value(1, b.get_phy_addr(2))
        b.set_addr_with_offset(a, 8)
        b.set_user_tag(13)
        y.set_value(2, b.get_phy_addr())
        y.set_value(3, b.get_user_tag())
    """
    run(body, y=(y := np.zeros(4, np.int32)))
    assert y.tolist() == [1, 520, 96, 13]


@pytest.mark.parametrize(("kind", "combine"), [("max", np.max), ("min", np.min)])
def test_atomics_commute_only_with_their_own_kind(run, fault, kind, combine):
    body = f"""
        a = asc.LocalTensorAuto(float32, 8)
        asc.data_copy(a, x[asc.get_block_idx() * 8 :], 8)
        asc.set_atomic_{kind}(float32)
        if asc.get_block_idx() == adder:
            asc.set_atomic_add(float32)
        asc.data_copy(y, a, 8)
    """
    x, y = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32), np.zeros(8, np.float32)
    run(body, x=x, y=y, adder=-1, blocks=3)
    np.testing.assert_array_equal(y, combine(x, axis=0, initial=0))
    assert fault(body, x=x, y=y, adder=1, blocks=3).startswith("error[race]")
