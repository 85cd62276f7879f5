"""The vocabulary of `cases.py`: layouts, comparisons and requirements, on small kernels."""

import ml_dtypes
import numpy as np
import pytest

from grader.cases import Case, Constant, Input, Output, Scalar, Tolerance
from grader.course.challenge import find_challenge
from grader.course.scaffold import template
from grader.judging.case_runner import CaseRunner
from grader.judging.grading import Options, grade
from grader.requirements import busy_blocks, cube_work, few_scalar_accesses, overlap, uses
from grader.runners.stagers import TrustingStager

HEAD = """
import catlass.tla as tla
from catlass.tla import arch

def tile(tensor, rows, cols, i, j=0):
    return tla.tile_view(tensor, tla.make_shape(rows, cols), tla.make_coord(i, j))

def like(tensor, size=4096):
    pointer = tla.allocate(size, tensor.element_type, tla.AddressSpace.ub, 256)
    return tla.make_tensor_like(pointer, tensor, arch.RowMajor)
"""
COPY = """
@tla.kernel
def doubling_kernel(x: tla.Tensor, y: tla.Tensor) -> None:
    with tla.vector():
        ub = like(x)
        tla.copy(ub, x)
        tla.pipe_barrier(tla.pipes.ALL)
        tla.copy(y, ub)
"""
DOUBLE_ROWS = """
@tla.kernel
def doubling_kernel(x: tla.Tensor, y: tla.Tensor) -> None:
    with tla.vector():
        ub = like(x)
        for i in tla.range_constexpr(4):
            ready = tla.mutex(resource=f"row{i}", id=i)
            row = tile(ub, 1, 64, i)
            with tla.mutex_guard(ready):
                tla.copy(row, tile(x, 1, 64, i))
            with tla.mutex_guard(ready):
                with tla.vec.func(mode="simd"):
                    row.store(row.load() * 2.0)
            with tla.mutex_guard(ready):
                tla.copy(tile(y, 1, 64, i), row)
            # end of row
"""


def graded(kernel, *cases, stager=TrustingStager):
    challenge = template()
    challenge.cases = list(cases)
    return grade(challenge, challenge.skeleton()._replace(text=HEAD + kernel), 0, Options(stager=stager))


def keys(verdict):
    return [diagnostic.key for diagnostic in verdict.diagnostics]


def bytes_of(argument, array):
    case = Case("one", [argument, Output("y", "f32", (1,))], lambda rng: {"x": array}, dict)
    launch = CaseRunner(case, 0)
    return launch.tensors[0].before, launch.data.x


def test_inputs_are_laid_out_as_their_layout_says():
    x = np.arange(24, dtype=np.uint8).reshape(4, 6)
    pairs = x.reshape(4, 3, 2).transpose(1, 0, 2)
    assert np.array_equal(bytes_of(Input("x", "u8", (4, 6), "ColumnMajor"), x)[0], x.T.ravel())
    assert np.array_equal(
        bytes_of(Input("x", "u8", (4, 6), pitch=8), x)[0], np.pad(x, ((0, 0), (0, 2))).ravel()
    )
    assert np.array_equal(bytes_of(Input("x", "f8e8m0", (4, 6), "ColMajorMxScaleA"), x)[0], pairs.ravel())
    codes = np.array([[1, 2, 3], [4, 5, 6]], np.uint8)
    assert list(bytes_of(Input("x", "f4e2m1", (2, 3)), codes)[0]) == [0x21, 0x03, 0x54, 0x06]


@pytest.mark.parametrize(
    ("dtype", "oracle"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8e4m3fn", ml_dtypes.float8_e4m3fn),
        ("f4e2m1", ml_dtypes.float4_e2m1fn),
    ],
)
def test_the_reference_gets_the_rounded_values_in_their_own_shape(dtype, oracle):
    x = np.random.default_rng(0).uniform(-5, 5, (2, 4, 8)).astype(np.float32)
    assert np.array_equal(bytes_of(Input("x", dtype, (8, 8)), x)[1], x.astype(oracle).astype(np.float32))


def copy_case(values, expected, **output):
    arguments = [Input("x", "f32", (8, 8)), Output("y", "f32", (8, 8), **output)]
    x = np.resize(np.asarray(values, np.float32), (8, 8))
    return Case("copy", arguments, lambda rng: {"x": x}, lambda data: {"y": expected(data.x)})


NAN_WITH_PAYLOAD = np.array([0x7FC00001], np.uint32).view(np.float32)


@pytest.mark.parametrize(
    ("values", "expected", "tolerance", "passes"),
    [
        (NAN_WITH_PAYLOAD, np.copy, None, True),
        (NAN_WITH_PAYLOAD, lambda x: np.full_like(x, np.nan), None, False),
        (NAN_WITH_PAYLOAD, lambda x: np.full_like(x, np.nan), Tolerance(), True),
        ([-0.0], np.abs, None, False),
        ([np.nan], np.ones_like, Tolerance(1e30), False),
        ([1e30], lambda x: x * np.inf, Tolerance(1, 1), False),
        ([100], lambda x: x + 0.9, Tolerance(relative=0.01), True),
        ([100], lambda x: x + 1.1, Tolerance(relative=0.01), False),
        ([1, 100], lambda x: x + 0.5, Tolerance(lambda data: data.x / 100), False),
    ],
)
def test_comparison(values, expected, tolerance, passes):
    verdict = graded(COPY, copy_case(values, expected, tolerance=tolerance))
    assert [found["code"] for found in verdict.to_json()["diagnostics"]] == ["wrong-result"] * (not passes)


@pytest.mark.parametrize(
    ("expected", "says"),
    [
        (np.transpose, "transpose"),
        (lambda x: x / -2, "-2 times"),
        (np.flipud, "wrong places"),
        (lambda x: x * 1.001, "close"),
    ],
)
def test_a_pattern_in_the_wrong_numbers_is_named(expected, says):
    verdict = graded(COPY, copy_case(np.arange(64), expected))
    assert says in verdict.to_json()["diagnostics"][0]["help"]
    assert verdict.trace().comparisons[0].wrong.shape == (8, 8)


def test_only_a_blank_output_must_be_written_in_full():
    kernel = COPY.replace("tla.copy(y, ub)", "tla.copy(tile(y, 4, 8, 0), tile(ub, 4, 8, 0))")

    def case(preset):
        return Case(
            "half",
            [Input("x", "i32", (8, 8)), Output("y", "i32", (8, 8), preset=preset)],
            lambda rng: {"x": rng.integers(99, size=(8, 8)), "y": rng.integers(99, size=(8, 8))},
            lambda data: {"y": np.vstack([data.x[:4], data.y[4:]])},
        )

    assert graded(kernel, case(preset=True)).passed
    (only,) = graded(kernel, case(preset=False)).to_json()["diagnostics"]
    assert only["code"] == "output-unwritten"
    assert "y[4:8, 0:8]" in str(only["related"])


def test_a_write_between_the_rows_of_an_output_fails():
    wide = "tla.make_tensor(y.ptr, tla.make_layout(tla.make_shape(8, 16), tla.make_stride(16, 1)))"
    arguments = [Input("x", "f32", (8, 16)), Output("y", "f32", (8, 8), pitch=16)]
    case = Case("gaps", arguments, lambda rng: {"x": rng.random((8, 16))}, lambda data: {"y": data.x[:, :8]})
    assert graded(COPY.replace("copy(y, ub)", "copy(y, tile(ub, 8, 8, 0))"), case).passed
    assert keys(graded(COPY.replace("copy(y,", f"copy({wide},"), case)) == ["out-of-bounds.between-rows"]


def test_cases_that_differ_only_at_run_time_share_one_staging():
    kernel = """
@tla.kernel
def doubling_kernel(x: tla.Tensor, shift: tla.Constexpr[int], step: tla.Int32, y: tla.Tensor) -> None:
    with tla.vector():
        for i in tla.range(x.shape[0]):
            y[i] = x[i] * step + shift
"""

    def case(length, shift):
        x, y = (kind(name, "i32", (length,), dynamic=True) for kind, name in ((Input, "x"), (Output, "y")))
        return Case(
            f"{length} {shift}",
            [x, Constant("shift", shift), Scalar("step", "i32"), y],
            lambda rng: {"x": rng.integers(99, size=length), "step": length + 2},
            lambda data: {"y": data.x * data.step + data.shift},
        )

    requests = []

    class Counting(TrustingStager):
        def send(self, request):
            requests.append(len(request["kernels"]))
            super().send(request)

    verdict = graded(kernel, case(0, 1), case(5, 1), case(9, 1), case(5, 2), stager=Counting)
    assert (keys(verdict), verdict.passed, requests) == ([], True, [2])


SERIAL = DOUBLE_ROWS.replace("# end of row", "tla.pipe_barrier(tla.pipes.ALL)")
# The vector functions still run, but the output comes from elsewhere.
DUMMY_WORK = (
    DOUBLE_ROWS.rpartition("with tla.mutex_guard")[0] + "for c in range(64): y[i, c] = x[i, c] * 2.0\n"
)


@pytest.mark.parametrize(
    ("requirement", "kernel", "unmet"),
    [
        (overlap("vector.MTE2", "vector.VECTOR", 0.75), DOUBLE_ROWS, None),
        (overlap("vector.MTE2", "vector.VECTOR", 1.0), DOUBLE_ROWS, "overlap"),  # The last row has no next.
        (overlap("vector.VECTOR", "vector.MTE3"), DOUBLE_ROWS, None),
        (overlap("vector.MTE2", "vector.VECTOR", 0.1), SERIAL, "overlap"),
        (uses("simd"), DOUBLE_ROWS, None),
        (uses("simd"), DUMMY_WORK, "uses"),
        (uses("copy", source="gm", target="ub"), DOUBLE_ROWS, None),
        (uses("copy", source="ub", target="l1"), DOUBLE_ROWS, "uses-from-to"),
        (few_scalar_accesses(0), DOUBLE_ROWS, None),
        (few_scalar_accesses(), DUMMY_WORK, "scalar-loop"),
        (busy_blocks(1), DOUBLE_ROWS, None),
        (busy_blocks(2), DOUBLE_ROWS, "busy-blocks"),
        (cube_work(1), DOUBLE_ROWS, "cube-work"),
    ],
)
def test_requirements(requirement, kernel, unmet):
    (case,) = template().cases
    case.requirements = [requirement]
    verdict = graded(kernel, case)
    assert keys(verdict) == [f"requirement-unmet.{unmet}"] * bool(unmet)
    assert all(found["help"] for found in verdict.to_json()["diagnostics"])


def test_an_mmad_whose_result_is_overwritten_counts_for_nothing(grade_text, solution):
    mmad = "tla.mmad(l0_c, l0_a, l0_b, init_c=k_tile == 0)"
    text = solution.replace(mmad, f"if k_tile == 0: {mmad}\n            {mmad}")
    challenge = find_challenge("challenge09")
    challenge.cases[0].requirements = [cube_work(256**3 + 1)]
    verdict = grade_text(text, challenge)
    assert sum(event.kind == "mmad" for event in verdict.trace().events) == 5
    assert verdict.diagnostics[0].fields["done"] == 256**3
