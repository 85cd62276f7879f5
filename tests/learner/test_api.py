import json
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest

import grader
from grader.course.challenge import find_challenge
from grader.files.paths import CONTENT
from simulator.frontends import tla


@tla.kernel
def scale(gm_x: tla.Tensor, gm_y: tla.Tensor, factor: tla.Float32, safe: tla.Constexpr[bool]):
    pointer = tla.allocate(64, tla.Float32, tla.AddressSpace.ub, 256)
    loaded = tla.flag("loaded", tla.arch.MTE2, tla.arch.VECTOR)
    scaled = tla.flag("scaled", tla.arch.VECTOR, tla.arch.MTE3)
    with tla.vector():
        ub = tla.make_tensor_like(pointer, gm_x, tla.arch.RowMajor)
        tla.copy(ub, gm_x)
        if tla.const_expr(safe):
            tla.set_flag(loaded)
            tla.wait_flag(loaded)
        else:
            tla.set_flag(loaded)
        with tla.vec.func(mode="simd"):
            ub.store(ub.load() * factor)
        if tla.const_expr(not safe):
            tla.wait_flag(loaded)
        tla.set_flag(scaled)
        tla.wait_flag(scaled)
        tla.copy(gm_y, ub)


@tla.kernel
def illegal(gm_x: tla.Tensor):
    with tla.vector():
        tla.copy(gm_x, gm_x)


@pytest.fixture
def x():
    return np.arange(64, dtype=np.float32)


@pytest.mark.parametrize("factor", [3.0, np.float32(3), tla.Float32(3)])
def test_simulate_works_on_the_callers_arrays(x, factor):
    y = np.zeros_like(x)
    result = grader.simulate(scale, x, y, factor, True)
    assert result.passed and result.cycles > 0 and result.diagnostics == []
    np.testing.assert_array_equal(y, 3 * x)


def test_a_fault_of_the_kernel_is_in_the_result(x):
    race, refused = grader.simulate(scale, x, x.copy(), 3.0, False), grader.simulate(illegal, x)
    assert not race and not refused and race.cycles is None
    assert [result.diagnostics[0]["code"] for result in (race, refused)] == ["race", "invalid-kernel"]
    assert "tla.copy(ub, gm_x)" in str(race) and "tla.copy(gm_x, gm_x)" in str(refused)


def test_blocks_that_write_the_same_bytes_race(x):
    assert grader.simulate(scale, x, x.copy(), 3.0, True, blocks=2).diagnostics[0]["code"] == "race"


def imported(file, name):
    grader.use_simulator()
    return runpy.run_path(str(file))[name]


@pytest.mark.parametrize(("number", "constants"), [(10, (32, 48, 64)), (12, ("f16",))])
def test_simulate_takes_the_other_dialects(number, constants):
    challenge = find_challenge(str(number))
    kernel = imported(challenge.solution_folder / challenge.file, challenge.kernel)
    a, b = (np.random.default_rng(0).integers(-3, 4, shape).astype("f2") for shape in ((32, 64), (64, 48)))
    c = np.zeros((32, 48), np.float32)
    result = grader.simulate(kernel, a, b, c, *constants, False, False)
    assert result.passed and "<iframe" in result._repr_html_()
    np.testing.assert_array_equal(c, a @ b)


def test_a_matrix_stored_by_columns_is_column_major(tmp_path, solution):
    (file := tmp_path / "kernel.py").write_text(
        solution.replace("gm_b, tla.arch.zN", "gm_b, tla.arch.nZ"), encoding="utf-8"
    )
    kernel = imported(file, "matmul_add_relu_kernel")
    a, b, x = np.random.default_rng(0).integers(-3, 4, (3, 256, 256)).astype(np.float32)
    y = np.zeros_like(x)
    assert grader.simulate(kernel, a.astype("f2"), b.astype("f2", order="F"), x, y)
    np.testing.assert_array_equal(y, np.maximum(a @ b + x, 0))


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda x: grader.simulate(lambda: None), "use_simulator"),
        (lambda x: grader.simulate(scale, x), "takes gm_x, gm_y, factor, safe"),
        (lambda x: grader.simulate(scale, "x", x, 1.0, True), "gm_x"),
        (lambda x: grader.simulate(scale, x, x, 2**40, True), "factor"),
        (lambda x: grader.simulate(scale, x, x[::2], 1.0, True), "gm_y is not contiguous"),
        (lambda x: grader.simulate(scale, x.astype(float), x, 1.0, True), "float64"),
        (lambda x: grader.simulate(scale, x.reshape(4, 4, 4), x, 1.0, True), "one or two axes"),
        (lambda x: grader.simulate(scale, x, x, 1.0, True, blocks=0), "blocks"),
        (lambda x: grader.grade(777, "kernel.py"), "777"),
        (lambda x: grader.grade(9, "missing.py"), "missing.py"),
        (lambda x: grader.grade(9, "missing.py", seed=-1), "seed"),
        (lambda x: grader.grade(9, "missing.py", language="xx"), "'xx'"),
    ],
)
def test_a_mistake_of_the_caller_raises(x, call, said):
    with pytest.raises(grader.KernelError, match=said):
        call(x)


def test_grade_agrees_with_the_command_and_saves_each_view(command, racy, tmp_path):
    (tmp_path / "racy.py").write_text(racy, encoding="utf-8")
    result = grader.grade(9, "racy.py", seed=7)
    assert result.to_json() == command(9, "racy.py", "--seed", 7, "--json").json
    assert not result and result.todos[1] == "right"
    for name, start in {"a.html": "<!doctype html", "a.svg": "<svg", "a.json": '{"traceevents"'}.items():
        result.save(name)
        assert (tmp_path / name).read_text(encoding="utf-8").lower().startswith(start)
    with pytest.raises(grader.KernelError):
        result.save("racy.py")


def run_python(code):
    done = subprocess.run([sys.executable, "-c", code], cwd=CONTENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_the_package_loads_nothing_else():
    loaded = json.loads(run_python("import grader, json, sys; print(json.dumps(list(sys.modules)))"))
    assert [name for name in loaded if name.startswith(("grader.", "simulator", "numpy", "IPython"))] == []


def test_the_examples_of_the_manual_run(tmp_path):
    examples = re.findall(r"(?s)```python\n(.*?)```", (CONTENT / "docs/api.md").read_text(encoding="utf-8"))
    assert len(examples) >= 2
    for number, example in enumerate(examples):
        (file := tmp_path / f"example{number}.py").write_text(example, encoding="utf-8")
        run_python(f"import runpy; runpy.run_path({str(file)!r})")
