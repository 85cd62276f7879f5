"""Wrong kernels get a message that names the cause, and so does a wrong program from the child."""

import copy
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from grader.course.challenge import find_challenge
from grader.runners.replies import Refusal, read_reply
from simulator.compiler.ir.serial import to_data
from simulator.errors import KernelError
from simulator.frontends import stage
from simulator.messages import catalogue
from tests.pypto.harness import kernel, pypto
from tests.pypto.probes import PROBES


def launch(body, size=64, dtype="float32"):
    kernel(body)(*(np.ones((size, size), dtype) for _ in range(3)))


def fault_of(call, *args):
    with pytest.raises(KernelError) as raised:
        call(*args)
    diagnostic, words = raised.value.diagnostic, catalogue()
    assert words.message(diagnostic) and words.help(diagnostic) and all(map(words.note, diagnostic.notes))
    return diagnostic


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.key or "accepted")
def test_the_vendors_rules(probe):
    if probe.key:
        diagnostic = fault_of(launch, probe.body, probe.size, probe.dtype)
        assert diagnostic.key.endswith(f".pypto-{probe.key}")
        assert diagnostic.location[0].file.startswith("kernel_")
    else:
        launch(probe.body, probe.size, probe.dtype)


def test_a_bad_tile_is_reported_where_it_was_set_and_where_it_is_used():
    diagnostic = fault_of(launch, "C([256, 256], [128, 128], [32, 32])\nV(8, 8)\nout[:] = a @ b", 256)
    assert (diagnostic.code, diagnostic.location[0].number) == ("over-capacity", 3)
    assert diagnostic.notes[0].location[0].number == 5
    assert "256 x 128, needs 128 KiB of L0A" in catalogue().message(diagnostic)


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("pypto.scaled_mm(a, a)", "pypto.scaled_mm"),
        ("a.sort32()", "pypto.sort32"),
        ("pypto.experimental.gather_in_l1(a)", "pypto.experimental.gather_in_l1"),
        ("pypto.cast(a, pypto.DT_HF8)", "DT_HF8"),
        ("pypto.argsort(pypto.ones(1, 4096))", "pypto.argsort([1, 4096])"),
        ("a[0, 0]", "GetTensorData"),
    ],
)
def test_what_we_lack_is_unsupported_by_name(expression, name):
    diagnostic = fault_of(launch, f"V(8, 8)\nout[:] = {expression}")
    assert diagnostic.code == "unsupported" and name in diagnostic.fields["feature"]


@pytest.mark.parametrize(
    ("body", "key"),
    [
        ("out[:] = pypto.mat_mul(a, b)", "invalid-kernel.staging-unknown-member"),
        ("out[:] = pypto.cast(a, pypto.DT_INT8)", "invalid-kernel.pypto-cast-pair"),
        ("out[:] = a[0:8]", "invalid-kernel.pypto-store-shape"),
        ("out[:] = pypto.concat([a, b])", "out-of-bounds.tensor-move"),
        ("out[:8] = a[0:8]", "invalid-kernel.pypto-open-start"),
        ("x, y = a", "invalid-kernel.pypto-tensor-iteration"),
        ("next(pypto.loop(3))", "invalid-kernel.pypto-loop-left"),
        ("out[:] = pypto.tensor([64, 64], a.dtype) + a", "uninitialized-read.read"),
        ("for i in pypto.loop(0):\n    x = a + a\nout[:] = x", "uninitialized-read.tensor-never-computed"),
        ("for i in pypto.loop(2):\n    out[0:, :] = a[i - 1 : i]", "out-of-bounds.tensor-offset"),
        ("out[0:, :] = pypto.full([16384, 16384], 1.0, a.dtype) * 2.0", "limit-exceeded.workspace"),
    ],
)
def test_other_mistakes(body, key):
    assert fault_of(launch, f"V(8, 8)\n{body}").key == key
    launch("V(8, 8)\nout[:] = a", 8)  # A refusal leaves nothing behind.


def test_an_argument_must_match_its_annotation():
    @pypto.frontend.jit
    def double(x: pypto.Tensor([4, 8], pypto.DT_FP16)):
        pass

    assert fault_of(double, np.zeros((4, 8), np.float32)).key == "invalid-kernel.pypto-argument"
    assert fault_of(double, np.zeros((4, 9), np.float16)).key == "invalid-kernel.pypto-argument"
    assert fault_of(double).code == "usage"


@pytest.fixture(scope="module")
def reply():
    """Returns the solution's program as data, and a function that reads data as the grader would."""
    challenge = find_challenge("challenge12")
    names = runpy.run_path(
        str(Path(__file__).parents[2] / "solutions" / challenge.folder.name / challenge.file)
    )
    specs = challenge.cases[3].specs()
    data = json.loads(json.dumps(to_data(stage("pypto", names[challenge.kernel], specs))))
    return data, lambda data: read_reply(json.dumps({"program": data}).encode(), challenge, specs)


def ops_of(block):
    for op in block[1]:
        yield op
        for inner in op[4]:
            yield from ops_of(inner)


def test_the_child_hands_in_tensor_ops_and_cannot_hand_in_a_schedule(reply):
    data, read = reply
    assert not {"copy", "mmad", "set_flag"} & {op[0] for op in ops_of(data["body"])}
    lowered = read(data)
    assert {"copy", "mmad", "set_flag"} <= {op[0] for op in ops_of(lowered.body)}
    assert read(to_data(lowered)).diagnostic.key == "invalid-kernel.malformed-program"


def test_a_damaged_program_is_refused_or_lowered_but_never_raises(reply):
    (data, read), rng, refused = reply, np.random.default_rng(0), 0
    for _ in range(150):
        damaged = copy.deepcopy(data)
        ops = [op for op in ops_of(damaged["body"]) if op[0].startswith("tensor_")]
        op = ops[rng.integers(len(ops))]
        key = str(rng.choice([key for key, value in op[3].items() if isinstance(value, int | list)]))
        numbers = rng.choice([-1, 0, 1, 2, 3, 5, 64, 2**40], rng.integers(4)).tolist()
        op[3][key] = numbers if isinstance(op[3][key], list) else sum(numbers)
        refused += isinstance(read(damaged), Refusal)
    assert 30 < refused < 150


def test_an_endless_loop_meets_a_limit(reply):
    data, read = copy.deepcopy(reply[0]), reply[1]
    loop = next(op for op in ops_of(data["body"]) if op[0] == "for")
    data["types"].append("i32")
    data["constants"].append([len(data["types"]) - 1, 2**24])
    loop[1][1] = len(data["types"]) - 1
    assert read(data).diagnostic.key == "limit-exceeded.lowering"
