"""`simulate` with expected outputs or a kernel that works, and what a failing assert prints."""

import re
import runpy
import struct
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import grader
from grader.course.challenge import find_challenge
from simulator.frontends import tla
from simulator.frontends.tla.host.tensors import from_dlpack
from tests.learner.small_kernels import ASC, PYPTO, SCALAR, TLA

CPP = """
#include "kernel_operator.h"
using namespace AscendC;
struct Tiling { uint32_t count; float shift; };

template <class T>
__global__ __vector__ void scale(GM_ADDR x_at, __gm__ T* y_at, float factor, Tiling tiling) {
    GlobalTensor<T> x, y;
    x.SetGlobalBuffer((__gm__ T*)x_at + GetBlockIdx() * tiling.count);
    y.SetGlobalBuffer(y_at + GetBlockIdx() * tiling.count);
    LocalTensor<T> a(TPosition::VECIN, 0, 512);
    LocalTensor<T> b(TPosition::VECOUT, 2048, 512);
    DataCopy(a, x, tiling.count);
    PipeBarrier<PIPE_ALL>();
    Muls(b, a, factor, tiling.count);
    Adds(b, b, tiling.shift, tiling.count);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, tiling.count);
}
"""


def line_of(diagnostic):
    return Path(diagnostic["file"]).read_text(encoding="utf-8").split("\n")[diagnostic["line"] - 1].strip()


@pytest.mark.parametrize("bound", [{"rtol": -1}, {"rtol": "1e-3"}, {"atol": float("nan")}])
def test_a_tolerance_is_a_number_that_is_not_negative(build, x, bound):
    with pytest.raises(grader.KernelError, match="0 or more"):
        grader.simulate(build(TLA, "v = v * 1.0"), x, np.zeros_like(x), expected={"y": x}, **bound)


@pytest.mark.parametrize(
    ("template", "line"),
    [(TLA, "v = v * 3.0"), (ASC, "asc.muls(a, a, 3.0, 1024)"), (PYPTO, "y[:] = x * 3.0")],
)
def test_expected_outputs_decide_in_every_dialect(build, x, template, line, tmp_path):
    kernel, name = build(template, line), "y_at" if template is ASC else "y"
    x = x.reshape(32, 32) if template is PYPTO else x
    y, expected = np.zeros_like(x), 3 * x.astype(np.float64)
    right = grader.simulate(kernel, x, y, expected={name: expected})
    assert right and right.diagnostics == [] and "as expected" in str(right)
    expected.ravel()[[40, 41]] *= 1.01
    wrong = grader.simulate(kernel, x, y, expected={name: expected})
    assert (wrong.passed, wrong.cycles) == (False, None) and np.array_equal(y, 3 * x)
    assert [each["message"] for each in wrong.diagnostics] == [f"{name} is wrong in 2 of 1,024 elements"]
    assert grader.simulate(kernel, x, y, expected={name: expected}, rtol=0.02)
    assert grader.simulate(kernel, x, y, expected={name: expected}, rtol=0, atol=0.1)
    assert not grader.simulate(kernel, x, y, expected={name: expected}, rtol=0, atol=0.01)


@pytest.mark.parametrize(("places", "number"), [([5], 7.0), ([5, 9], np.nan)])
def test_no_element_is_called_the_worst_if_it_is_alone_or_not_finite(build, places, number):
    x, expected = np.ones(1024, np.float32), np.ones(1024, np.float32)
    x[places] = number
    text = str(grader.simulate(build(TLA, "v = v * 1.0"), x, np.zeros_like(x), expected={"y": expected}))
    assert f"y[5] is {number:g} and should be 1." in text and "off by" not in text
    assert ("They all lie" in text) == (len(places) > 1)


def test_the_page_of_a_wrong_result_has_heat_maps(build, x, browser, tmp_path):
    result = grader.simulate(build(TLA, "v = v * 3.0"), x, np.zeros_like(x), expected={"y": 2 * x})
    assert "1.5 times the right one" in result.diagnostics[0]["help"]
    result.save(tmp_path / "page.html")
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator(".pill").first.inner_text() == "Failed"
    assert page.get_by_text("Expected", exact=True).first.is_visible()


def test_what_is_expected_is_taken_before_the_launch(build, x):
    assert not grader.simulate(build(TLA, "v = v * 3.0"), x, x, expected={"y": x})


def test_a_wrong_result_keeps_its_warning_unless_that_is_expected(build, x):
    kernel, y = build(TLA, "v = tla.exp(v)"), np.zeros_like(x)
    result = grader.simulate(kernel, x, y, expected={"y": np.exp(x.astype(np.float64))})
    assert [each["code"] for each in result.diagnostics] == ["wrong-result", "non-finite"]
    with np.errstate(over="ignore"):
        assert grader.simulate(kernel, x, y, expected={"y": np.exp(x)}).diagnostics == []


def test_a_narrow_type_passes_with_its_own_rounding_and_integers_must_be_equal(build, x):
    halves = x.reshape(32, 32).astype(ml_dtypes.bfloat16)
    kernel = build(PYPTO.replace("FP32", "BF16"), "y[:] = x * x + x")
    exact = halves.astype(np.float64)
    assert grader.simulate(kernel, halves, np.zeros_like(halves), expected={"y": exact * exact + exact})
    whole = np.arange(10**8, 10**8 + 1024, dtype=np.int32).reshape(32, 32)
    kernel = build(PYPTO.replace("FP32", "INT32"), "y[:] = x + 1")
    assert grader.simulate(kernel, whole, np.zeros_like(whole), expected={"y": whole + 1})
    assert not grader.simulate(kernel, whole, np.zeros_like(whole), expected={"y": whole})


@pytest.fixture
def matmul(tmp_path):
    """Returns the solution of the first mmad, with one text replaced."""
    grader.use_simulator()
    challenge = find_challenge("challenge06")

    def make(old="", new=""):
        path = tmp_path / f"matmul{len(old)}.py"
        assert old in challenge.solution().text
        path.write_text(challenge.solution().text.replace(old, new), encoding="utf-8")
        return runpy.run_path(str(path))[challenge.kernel]

    return make


@pytest.mark.parametrize(
    ("old", "new", "buffer"),
    [
        ("tla.copy(l1_b, gm_b)", "tla.copy(l1_b, gm_a)", "l1_b_ptr"),
        ("tla.copy(l0_a, l1_a)", "tla.copy(l0_a, l1_b)", "l0_a_ptr"),
    ],
)
def test_a_reference_kernel_shows_the_first_buffer_that_differs(matmul, old, new, buffer):
    a, b = np.random.default_rng(1).standard_normal((2, 32, 32)).astype(np.float16)
    c = np.zeros((32, 32), np.float32)
    result = grader.simulate(matmul(old, new), a, b, c, reference=matmul())
    (found,) = result.diagnostics
    assert found["code"] == "wrong-result" and found["message"].endswith(buffer) and line_of(found) == new
    assert old in map(line_of, found["related"])
    twice = (a if "gm_a" in new else b).astype(np.float32)
    np.testing.assert_allclose(c, twice @ twice, atol=1e-4)


def test_a_wrapped_tensor_is_compared_in_its_own_layout(matmul):
    a, b = np.random.default_rng(1).standard_normal((2, 32, 48)).astype(np.float16)
    c = np.zeros((32, 32), np.float32)
    tags = tla.arch.RowMajor, tla.arch.ColumnMajor, tla.arch.RowMajor
    tensors = [from_dlpack(each, layout_tag=tag) for each, tag in zip((a, b, c), tags, strict=True)]
    assert grader.simulate(matmul(), *tensors, expected={"gm_b": b.T, "gm_c": a.astype("f8") @ b.T})


def test_both_kernels_start_from_the_same_inputs_in_any_dialect(build, x):
    doubled, given = build(TLA, "v = v + v"), x.copy()
    assert grader.simulate(doubled, given, given, reference=build(ASC, "asc.muls(a, a, 2.0, 1024)"))
    assert np.array_equal(given, 2 * x)
    result = grader.simulate(doubled, x, given, reference=build(ASC, "asc.muls(a, a, 3.0, 1024)"))
    assert result.diagnostics[0]["message"] == "y is wrong in 1,023 of 1,024 elements"
    assert "No earlier difference" in str(result) and np.array_equal(given, 2 * x)


def test_a_workspace_may_differ_unless_it_is_the_only_result(build, x):
    def through(factor, *more):
        lines = f"y[0] = x[0] * {factor}", "tla.pipe_barrier(tla.pipes.ALL)", f"v = y[0] / {factor}"
        return build(SCALAR, *lines, *more)

    y = np.zeros_like(x)
    assert grader.simulate(through(2.0, "x[1] = v"), x, y, reference=through(4.0, "x[1] = v"))
    unchanged = "x[1] = v"  # It has that value by now.
    assert not grader.simulate(through(2.0, unchanged), x, y, reference=through(4.0, unchanged))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"expected": np.zeros(1024)}, "by its parameter's name"),
        ({"expected": {"y": "zeros"}}, "an array of numbers"),
        ({"expected": {"out": np.zeros(1024)}}, "the tensors of kernel are x, y"),
        ({"expected": {"y": np.zeros(5)}}, "the shape (5,), but the tensor has (1024,)"),
        ({"expected": {"y": np.zeros(1024)}, "timing_only": True}, "computes no outputs"),
        ({"reference": np.exp}, "exp is not a kernel"),
        ({"reference": "missing.asc"}, "is not a C++ file that exists"),
    ],
)
def test_a_mistake_in_the_call_is_named(build, x, options, said):
    with pytest.raises(grader.KernelError, match=re.escape(said)):
        grader.simulate(build(TLA, "v = v + v"), x, np.zeros_like(x), **options)


def test_a_faulty_reference_is_refused_and_changes_nothing(build, x):
    y = np.zeros_like(x)
    with pytest.raises(grader.KernelError, match=r"has a fault itself, error\[uninitialized-read\]"):
        grader.simulate(build(TLA, "v = v + v"), x, y, reference=build(ASC, "asc.add(a, a, b, 1024)"))
    assert not y.any()


@pytest.mark.needs("ziglang")
def test_a_kernel_in_cpp_is_checked_alike(x, tmp_path):
    (good := tmp_path / "good.asc").write_text(CPP)
    (bad := tmp_path / "bad.asc").write_text(CPP.replace("Adds(b, b,", "Adds(b, a,"))
    y, kernel = np.zeros_like(x), f"{good}::scale<float>"
    arguments = x, y, 3.0, struct.pack("If", 512, 0.5)
    assert grader.simulate(kernel, *arguments, blocks=2, expected={"y_at": 3 * x + 0.5})
    result = grader.simulate(f"{bad}::scale<float>", *arguments, blocks=2, reference=kernel)
    (found,) = result.diagnostics
    assert found["message"].endswith(" is b") and line_of(found).startswith("Adds(b, a,")
    assert np.array_equal(y, x + np.float32(0.5))
    (warning,) = grader.simulate(kernel, x, y, 1e38, arguments[3], blocks=2).diagnostics
    assert warning["message"].startswith("Muls overflows float")
    for wrong, said in [((good, *arguments), "scale<...>"), ((kernel, x, 1, *arguments[2:]), "cannot take")]:
        with pytest.raises(grader.KernelError, match=said):
            grader.simulate(*wrong)


def test_a_failing_assert_prints_the_whole_report_once(tmp_path):
    tests = """
import numpy as np
def run():
    x = np.ones(1024, "f4")
    return grader.simulate(kernel, x, np.zeros_like(x), expected={"y": x})
def test_bare():
    assert run()
def test_member():
    result = run()
    assert result.cycles or result.passed
def test_that_passes():
    assert not run().passed and "more: grade explain" in repr(run())
"""
    text = "import grader\ngrader.use_simulator()" + TLA.format(" " * 20 + "v = v + v") + tests
    (tmp_path / "test_own.py").write_text(text)
    command = [sys.executable, "-m", "pytest", "-rP", "-p", "no:cacheprovider", "test_own.py"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 1 passed" in shown and "<Simulated: failed, wrong-result>" in shown
    for line in (
        "error[wrong-result]: y is wrong in 1,024 of 1,024 elements",
        "  more: grade explain wrong-result",
    ):
        assert shown.split("\n").count(line) == 2
