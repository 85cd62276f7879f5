"""What a host script may pass to `tla.compile` and to a launch, and what it is told otherwise."""

import dataclasses
from typing import NamedTuple

import catlass.tla as tla
import ml_dtypes
import numpy as np
import pytest

from simulator.errors import KernelError
from tests.host.vector_kernels import MTE2, MTE3, UB, hand_over, matrix

ROWS, COLUMNS = tla.arch.RowMajor, tla.arch.ColumnMajor
X = np.arange(12, dtype=np.float32).reshape(3, 4)


def wrap(array, layout=ROWS, **options):
    return tla.from_dlpack(array, layout_tag=layout, **options)


@tla.kernel
def scale(source: tla.Tensor, target: tla.Tensor, factor: float, offset: tla.Constexpr = 0.0):
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j] * factor + offset


@tla.kernel
def widen(value, target: tla.Tensor):
    target[0] = value.to(target.element_type)


def test_a_constant_is_compiled_in_and_a_scalar_is_not():
    result = np.zeros_like(X)
    compiled = tla.compile(scale, wrap(X), wrap(result), offset=1.0, factor=0.0, options="--npu-arch=3510")
    compiled(args=(wrap(X), wrap(result), 2.0))
    np.testing.assert_array_equal(result, 2 * X + 1)
    compiled(X, result, tla.Float32(3))  # Only addresses are passed, so bare arrays do.
    np.testing.assert_array_equal(result, 3 * X + 1)


@pytest.mark.parametrize(
    ("mark", "shape"),
    [
        (lambda t: t.mark_layout_dynamic(), (5, 7)),
        (lambda t: t.mark_compact_shape_dynamic(0), (9, 4)),
        (lambda t: t.mark_compact_shape_dynamic(1), (3, 11)),
    ],
)
def test_a_dynamic_size_is_taken_from_the_launch(mark, shape):
    sample = mark(tla.make_fake_tensor(tla.Float32, (3, 4), (4, 1)))
    source, result = np.random.default_rng(0).random((2, *shape), np.float32)
    scale.compile(type_args=(sample, sample, 1.0))(wrap(source), wrap(result), 2.0)
    np.testing.assert_array_equal(result, 2 * source)


@pytest.mark.parametrize(
    "source", [lambda: wrap(X, COLUMNS), lambda: wrap(X.T, COLUMNS, origin_shape=(4, 3))]
)
def test_column_major_reads_the_transpose(source):
    result = np.zeros((4, 3), np.float32)
    tensors = source(), wrap(result)
    tla.compile(scale, *tensors, 1.0)(*tensors, 1.0)
    np.testing.assert_array_equal(result, X.T)


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (tla.Float16(0.1), np.float32, np.float16(0.1)),
        (tla.BFloat16(0.1), np.float32, np.float32(ml_dtypes.bfloat16(0.1))),
        (0.1, np.float32, np.float32(0.1)),
        (tla.Int64(2**40), np.float32, 2**40),
        (tla.Int8(-5), np.int32, -5),
        (-(2**31), np.int32, -(2**31)),
    ],
)
def test_a_scalar_arrives_in_its_own_type(value, dtype, expected):
    result = np.zeros(1, dtype)
    tla.compile(widen, value, wrap(result))(value, wrap(result))
    assert result[0] == expected


@dataclasses.dataclass(frozen=True)
class Tiling:
    count: tla.Constexpr[int]
    ends: tuple
    step: int


class Ends(NamedTuple):
    target: tla.Tensor
    unused: None


@tla.kernel
def count_up(tiling: Tiling):
    for i in tla.range_constexpr(tiling.count):
        tiling.ends.target[i] = tiling.step * i


def test_dataclasses_and_tuples_are_taken_apart():
    result = np.zeros(4, np.int32)
    ends = Ends(wrap(result), None)
    compiled = tla.compile(count_up, Tiling(3, ends, 0))
    compiled(Tiling(3, ends, 5))
    assert list(result) == [0, 5, 10, 0]
    with pytest.raises(KernelError, match=r"tiling\.ends\.target holds Float32"):
        compiled(Tiling(3, Ends(wrap(X[0]), None), 5))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ([], "lacks target, factor"),
        ([wrap(X), 1.0, 0.0], "4 arguments, but scale takes 3: source, target, factor"),
        ([wrap(X.astype(np.float16)), 1.0], "target holds Float16, but .* Float32"),
        ([X.astype(np.int32), 1.0], "target holds Int32"),
        ([X.astype(np.float64), 1.0], "target holds float64"),
        ([wrap(X[:2]), 1.0], r"target has the shape \(2, 4\), but .* \(3, 4\)"),
        ([wrap(X.ravel()), 1.0], r"target has the shape \(12,\)"),
        ([wrap(X.T.copy(), COLUMNS), 1.0], "target is ColumnMajor"),
        ([wrap(X.T.copy().T), 1.0], "target is not contiguous"),
        ([wrap(X[::-1]), 1.0], "target is not contiguous"),
        ([np.zeros((3, 8), np.float32)[:, ::2], 1.0], "target is not contiguous"),
        ([tla.make_fake_tensor(tla.Float32, (3, 4), (4, 1)), 1.0], "target is a fake tensor"),
        ([wrap(read_only(X + 1)), 1.0], "wrote to target"),
        ([7, 1.0], "target must be a tensor"),
        ([wrap(X), 1], "factor is 1, but .* Float32"),
        ([wrap(X), wrap(X)], "factor is Tensor"),
    ],
)
def test_a_wrong_argument_is_named(rest, words):
    with pytest.raises(KernelError, match=words):
        tla.compile(scale, wrap(X), wrap(X), 1.0)(wrap(X), *rest)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tla.compile(scale, wrap(X)), "no sample for target, factor"),
        (lambda: tla.compile(scale, X, wrap(X), 1.0), "source is a bare ndarray"),
        (lambda: tla.compile(scale, wrap(X), wrap(X), "two"), "factor is 'two'"),
        (lambda: tla.compile(scale, wrap(X), wrap(X), 1.0, options="--npu-arch 2201"), "options="),
        (lambda: tla.compile(scale.fn, wrap(X), wrap(X), 1.0), r"error\[invalid-kernel\]"),
        (lambda: tla.compile(widen, 1, wrap(X[0]))(2**31, wrap(X[0])), "value is 2147483648"),
        (lambda: tla.compile(widen, 1, wrap(X[0]))(1, wrap(X[0]), block_num=0), "blocks from 1"),
        (lambda: tla.compile(widen, 1, wrap(X[0]))(1, wrap(X[0]), ub=64), "no dynamic UB"),
        (lambda: wrap([1.0, 2.0]), "NumPy array or a torch tensor"),
        (lambda: wrap(X.reshape(3, 2, 2)), "two axes"),
        (lambda: wrap(X, "RowMajor"), "layout_tag"),
        (lambda: wrap(X, element_type=tla.Int64), "wider"),
        (lambda: wrap(X, tla.arch.RowMajorMxScaleA), "Float8E8M0"),
        (lambda: wrap(X).mark_compact_shape_dynamic(2), "mode must be one of 0, 1"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(call, words):
    with pytest.raises(KernelError, match=words):
        call()


@tla.kernel
def relay(source: tla.Tensor, target: tla.Tensor, reserved: tla.Constexpr):
    tla.allocate(reserved, tla.Int8, UB, 32)
    row = matrix(tla.arch.get_dyn_ub(tla.Float32, 32), 1, 8)
    with tla.vector():
        tla.copy(row, source)
        hand_over(tla.flag("full", MTE2, MTE3))
        tla.copy(target, row)


def test_dynamic_ub_lies_above_the_static_buffers():
    source, result = X.reshape(1, 12)[:, :8], np.zeros((1, 8), np.float32)
    compiled = tla.compile(relay, wrap(source), wrap(result), 1024)
    assert (compiled.get_kernel_ub_size(), compiled.max_ub_bytes) == (1024, 247 * 1024)
    compiled(source, result, ub=32)
    np.testing.assert_array_equal(result, source)
    with pytest.raises(KernelError, match="out-of-bounds"):
        compiled(source, result, ub=16)
    with pytest.raises(tla.TlaExecutionError, match="at most 252928"):
        compiled(source, result, ub=248 * 1024)
    with pytest.raises(tla.TlaKernelCompileError, match="over-capacity"):
        tla.compile(relay, wrap(source), wrap(result), 249 * 1024)


def test_an_option_that_the_vendor_ignores_gets_a_warning(capsys):
    result = np.zeros(1, np.int32)
    trace = tla.compile(widen, 1, wrap(result))(1, result, block_dim=8)
    assert trace.blocks == 1
    assert "ignores block_dim=" in capsys.readouterr().err


@tla.kernel
def chatter(data: tla.Tensor):
    with tla.vector():
        tla.print("{{block}} {} has {}", tla.arch.block_idx(), data[0, 1])
        tla.print(-3)


@tla.kernel
def showing(data: tla.Tensor):  # The vendor allows only one kind of print in a kernel.
    with tla.vector():
        tla.print(data, 3)


def test_prints_have_the_form_of_the_vendors_runtime(capsys):
    data = wrap(X, COLUMNS)
    tla.compile(chatter, data)(data, block_num=2)
    scalars = capsys.readouterr().out.splitlines()[2:]
    tla.compile(showing, data)(data, block_num=2)
    assert scalars + capsys.readouterr().out.splitlines()[1:] == [
        "TLA printf: core=1 block=1 {block} 1 has 4.000000",
        "TLA printf: core=1 block=1 x=-3",
        "tla.print call=0 block=1 dtype=float32 subblock=0 shape=[4,3] count=3 values=[0.0, 1.0, 2.0]",
    ]
    assert "print_tile(" in showing.dump_mlir(type_args=[data])
