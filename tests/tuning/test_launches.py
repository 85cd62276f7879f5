"""The speed of each launch, in `grade run` and in the Python API, against counts made by hand."""

import json
import re

import pytest

import grader
from grader.course.challenge import find_challenge

MANY = """\
import atexit, os
import catlass.tla as tla
import numpy as np

@tla.kernel
def fill(out: tla.Tensor, count: int):
    for i in range(count):
        out[i] = i

@tla.kernel
def clear(out: tla.Tensor):
    out[0] = 0

out = tla.from_dlpack(np.zeros(8, np.int32), layout_tag=tla.arch.RowMajor)
filling, clearing = tla.compile(fill, out, 0), tla.compile(clear, out)
for i in range(150):
    filling(out, 8 if i == 20 else 2)
    clearing(out)
print("from the script")
os.system("echo from a process")
atexit.register(print, "from an exit handler")
filling(out, 9)
"""


def test_a_matmul_has_the_rates_that_its_sizes_give(dojo):
    done = dojo("run", "--json", "--timeline", "-D", "SIZE=256", "-D", "BLOCKS=16", "matmul.py")
    result = json.loads(done.stdout)
    assert (result["schema"], result["status"], result["diagnostics"]) == (1, 0, [])
    (launch,) = result["launches"]
    time, moved = launch["cycles"] / 1650, 2 * 4 * 256**2 * 2 + 256**2 * 4  # A and B are read four times.
    assert (launch["kernel"], launch["blocks"], launch["bound_by"]) == ("matmul", 16, "MTE2")
    assert (launch["operations"], launch["gm_bytes"]) == (2 * 256**3, moved)
    assert launch["microseconds"] == pytest.approx(time)
    assert launch["tflops"] == pytest.approx(2 * 256**3 / time / 1e6)
    assert launch["gb_per_second"] == pytest.approx(moved / time / 1e3)
    assert launch["peak_tflops"] == pytest.approx(32 * 4096 * 2 * 1.65e-3)
    assert 1600 < launch["peak_gb_per_second"] <= 6000
    assert re.search(rf"1  matmul +16 +{launch['cycles']:,} .* AIC MTE2", done.stderr)
    assert all(text in done.stderr for text in ("Estimated speed", "CUBE matmul", "bounds this kernel"))


def test_hundreds_of_launches_stay_readable_and_the_json_stays_alone(dojo):
    done = dojo("run", "--json", "--timeline", "many.py", many=MANY)
    result = json.loads(done.stdout)
    assert done.returncode == result["status"] == 1
    assert [each["code"] for each in result["diagnostics"]] == ["out-of-bounds"]
    assert [each["gm_bytes"] for each in result["launches"][38:42]] == [8, 4, 32, 4]
    assert len(result["launches"]) == 301 and result["launches"][-1]["cycles"] is None
    assert all(f"from {each}" in done.stderr for each in ("the script", "a process", "an exit handler"))
    cycles = sum(each["cycles"] for each in result["launches"][:-1:2])
    assert re.search(rf"150  fill +#41 +{cycles:,} ", done.stderr)
    assert re.findall(r"Launch (\d+): ", done.stderr) == ["2", "41", "301"]
    assert done.stderr.count("\n") < 60


def test_wrong_usage_has_the_same_keys(command):
    result = command("run", "--json", "missing.py").json
    assert (result["status"], result["launches"], result["diagnostics"][0]["code"]) == (2, [], "usage")


@pytest.mark.parametrize(
    "dialect", ["tla", "asc", "pypto", pytest.param("cpp", marks=pytest.mark.needs("ziglang"))]
)
def test_each_dialect_counts_its_work_and_takes_a_constant(command, dojo, dialect):
    command("init", "op", "--dialect", dialect)
    script = "op/op.asc" if dialect == "cpp" else "op/run_op.py"
    usual, small = (
        json.loads(dojo("run", "--json", *words, script).stdout)["launches"][0]
        for words in ((), ("-D", "TILE=64"))
    )
    assert (usual["kernel"], usual["unit"], usual["gm_bytes"]) == ("op_kernel", "VECTOR", 2 * 5000 * 4)
    assert usual["operations"] == pytest.approx(2 * 5000, rel=0.03)  # The last register is not full.
    assert small["cycles"] > 1.5 * usual["cycles"]


def test_a_constant_that_is_not_there_is_refused(dojo):
    done = dojo("run", "-D", "TILE=1", "empty.py", empty="def f():\n    TILE = 2\n")
    assert done.returncode == 2 and "has no such constant" in done.stderr


def test_a_verdict_has_a_launch_for_each_case():
    result = grader.grade(9, find_challenge("challenge09").solution().path, seed=1)
    assert sum(each["cycles"] for each in result.launches) == result.cycles
    assert [each["case"] for each in result.launches] == [each["name"] for each in result.to_json()["cases"]]
    assert {(each["unit"], each["operations"]) for each in result.launches} == {("CUBE", 2 * 256**3)}


def test_scattered_accesses_of_threads_count_as_traffic():
    challenge = find_challenge("challenge13")
    result = grader.grade(13, challenge.solution().path, seed=1)
    assert all(0 < each["gb_per_second"] < each["peak_gb_per_second"] for each in result.launches)
