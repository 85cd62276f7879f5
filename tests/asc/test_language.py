"""The rules of pyasc, its host side, and what the simulator lacks."""

import json

import numpy as np
import pytest

from simulator.compiler.execution import run as simulate
from simulator.compiler.ir.arguments import ScalarSpec, dense_tensor
from simulator.compiler.ir.serial import from_data, to_data
from simulator.compiler.ir.verify import verify
from simulator.errors import KernelError
from simulator.frontends import stage
from simulator.machine import GlobalTensor, Limits


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("r = n / 2", 3),
        ("r = -n // 2", -3),
        ("r = n * 1.9", 7),  # the number takes the type of n
        ("r = n.ceildiv(2) + asc.ceildiv(9, 4) + (-n).ceildiv(2)", 4),
        ("r = (n.cast(float32) * 1.5).cast(int32)", 10),
        ("r = 1 if (n > 3 and n < 5) or not n == 0 else 2", 1),
        ("r = asc.number(0, int32)\nfor i in range(1, n, 2):\n r += i", 9),
        ("r = 0\nfor i in asc.static_range(4):\n r += i", 6),
        ("r = 1\nif n > 3:\n r = r + 4\nelse:\n r = 0", 5),
        ("r = n\nwhile r > 2:\n r = r - 3", 1),
        ("r = n\nfor i in range(3):\n r = r + i", 10),
        ("a, r = pair(n)", 8),
        ("r = LIMIT + n.dtype.sizeof()", 16),
    ],
)
def test_scalars_and_control_flow(run, lines, expected):
    before = "LIMIT = asc.ConstExpr(12)\n@asc.jit\ndef pair(v: int):\n return v, v + 1"
    run(f"{lines}\nout.set_value(0, r)", out=(out := np.zeros(1, "i4")), n=7, before=before)
    assert out[0] == expected


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("r = min(n, 3)", "Python's `min` does not exist"),
        ("r = 0 < n < 9", "cannot compile `0 < n < 9`"),
        ("r = [i for i in (1, 2)]", "cannot compile"),
        ("for i in range(n):\n break", "cannot compile `break`"),
        ("for i in (1, 2):\n pass", "a `for` needs"),
        ("r = 0\nfor i in range(n):\n r += i", "`r` starts as a Python number"),
        ("r = 0\nif n > 0:\n r = n", "`r` starts as a Python number"),
        ("if n > 0:\n r = n\nq = r", "`r` is not defined"),
        ("r = 0\nif n > 0:\n r = 1", "`r` starts as a Python number"),
        ("i = 9\nfor i in range(n):\n pass", "`i` starts as a Python number"),
        ("same(n)\nsame(1.5)", "was compiled for (int32)"),
        ("if n > 0:\n return", "`return` cannot leave"),
        ("r = not True", "only for run-time values"),
        ("assert n > 0", "tests a run-time value"),
        ("r = plain(n)", "plain Python function"),
        ("r = n ** 2", "no `**`"),
        ("p = asc.DataCopyParams()\np.block_len = 2", "would not change this DataCopyParams"),
        ("asc.DataCopyParams(blockLen=2)", "has no field `blockLen`"),
        ("asc.data_copy(out, out)", "does not take (GlobalTensor, GlobalTensor)"),
        ("asc.data_copy(out, out, 8)", "cannot move data from GM to GM"),
        ("out[0:4]", "can only move its start"),
        ("asc.GlobalTensor().get_value(0)", "has no memory yet"),
        ("asc.exp(asc.LocalTensor(int32, P.VECIN, 0, 8), out, 8)", "does not take"),
        (
            "asc.sqrt(asc.LocalTensor(int32, P.VECIN, 0, 8), asc.LocalTensor(int32, P.VECIN, 0, 8), 8)",
            "int32",
        ),
        ("asc.data_cpy(out)", "nothing named `data_cpy`"),
    ],
)
def test_what_pyasc_refuses_is_refused(fault, lines, words):
    found = fault(
        lines, out=np.zeros(8, "i4"), n=7, before="def plain(v):\n pass\n@asc.jit\ndef same(v):\n pass"
    )
    assert found.startswith("error[invalid-kernel]") and words in found


@pytest.mark.parametrize(
    "feature",
    ["asc.rp_sort16", "asc.TBufPool", "asc.TPipe().get_base_addr", "asc.set_aipp_functions"],
)
def test_what_the_simulator_lacks_is_named(fault, feature):
    found = fault(f"{feature}()")
    assert found.startswith("error[unsupported]") and feature.rpartition(".")[2] in found


LOAD = "asc.data_copy(asc.LocalTensor(float16, P.A1, 0, 16), x, 16)\n"
MMAD = (
    "t = asc.LocalTensor\n"
    + "asc.mmad(t(float32, P.CO1, 0, 256), t(float16, P.A2, 0, 256), t(float16, P.B2, 0, 256), {})"
)


@pytest.mark.parametrize(
    ("lines", "on", "key"),
    [
        (LOAD, None, "core"),
        (MMAD.format("asc.MmadParams(16, 16, 16)"), "AIC_ONLY", "sizes"),
        ("twice(1)\ntwice(2)", None, "first-call"),
    ],
)
def test_where_pyasc_loses_what_was_meant_there_is_a_warning(run, lines, on, key):
    trace = run(
        lines, x=np.zeros(16, "f2"), on=on, before="@asc.jit\ndef twice(v: asc.ConstExpr[int]):\n pass"
    )
    assert [(each.key, each.severity) for each in trace.diagnostics] == [
        (f"invalid-kernel.caveat-{key}", "warning")
    ]


def test_a_vector_kernel_has_no_cube_core(fault):
    assert "runs on a cube core" in fault(LOAD, x=np.zeros(16, "f2"), on="AIV_ONLY")


SCRIPT = """
import numpy as np
import asc
import asc.lib.runtime as rt
from asc.runtime import config

@asc.jit
def fill(out: asc.GlobalAddress, value: float, stride: asc.ConstExpr[int]):
    gm = asc.GlobalTensor()
    gm.set_global_buffer(out + asc.get_block_idx() * stride)
    gm.set_value(0, value)
    asc.printf("block %d has %s\\n", asc.get_block_idx(), "run")

config.set_platform(config.Backend.Model, config.Platform("Ascend910B4-1"))
out = np.zeros(64, np.float32)
fill[2, rt.current_stream()](out, 1.5, stride=16)
fill[{blocks}](out, value=2.5, stride=32)
print(out[::16])
"""


@pytest.mark.parametrize(
    ("blocks", "status", "words"), [(2, 0, "[2.5 1.5 2.5 0. ]"), (3, 1, "error[out-of-bounds]")]
)
def test_grade_run_runs_a_host_script(command, tmp_path, blocks, status, words):
    (tmp_path / "host.py").write_text(SCRIPT.format(blocks=blocks), encoding="utf-8")
    outcome = command("run", "host.py")
    assert (
        outcome.status == status and words in outcome.out + outcome.err and "block 1 has run" in outcome.out
    )


def test_a_doctored_program_is_refused_or_run_within_its_limits(build):
    """The parent trusts no program: whatever its numbers and attributes, the machine raises nothing."""
    body = """
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
    pipe.init_buffer(queue, 2, 1024)
    t = queue.alloc_tensor(float16)
    asc.data_copy_pad(t, x, asc.DataCopyParams(3, 100, 6, 1), asc.DataCopyPadParams(True, 1, 2, 3))
    settle()
    asc.add(t, t, t, n, 3, asc.BinaryRepeatParams(1, 1, 1, 0, 5, 0))
    asc.select(t, t, t, t, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 9)
    asc.whole_reduce_max(t, t, [7, 11], 2, 1, 1, 4)
    t.set_value(13, 1.0)
    queue.free_tensor(t)
    l1, l0 = asc.LocalTensor(float16, P.A1, 0, 2048), asc.LocalTensor(float16, P.A2, 0, 1536)
    asc.load_data(l0, l1, asc.LoadData3DParamsV2([1, 0, 1, 0], 6, 7, 32, 48, 32, 16, 5, filter_w=2))
    """
    kernel = build(body, ["x"], ["n"], "kernel_type=config.KernelType.MIX_AIC_1_2")
    specs = [dense_tensor("f16", "RowMajor", (512,)), ScalarSpec("i32")]
    original = json.dumps(to_data(stage("asc", kernel, specs)))
    rng, outcomes = np.random.default_rng(6), set()
    for _ in range(300):
        data = json.loads(original)
        ops = [op for region in data["body"][1] for op in region[4][0][1]]
        for op in (ops[index] for index in rng.integers(len(ops), size=2)):
            views = [value for value in op[3].values() if isinstance(value, list)]
            if views and rng.random() < 0.3:
                dtype = str(rng.choice(["f32", "i8", "u64", "bf16"]))
                for view in views:
                    view[2] = dtype
            elif op[1]:
                position = int(rng.integers(len(op[1])))
                data["constants"].append(
                    [len(data["types"]), int(rng.choice([0, 1, -1, 3, 32, 255, 70000, 2**31 - 1]))]
                )
                data["types"].append(data["types"][op[1][position]])
                op[1][position] = len(data["types"]) - 1
        try:
            verify(program := from_data(data))
        except KernelError:
            outcomes.add("refused")
            continue
        trace = simulate(program, [GlobalTensor(np.zeros(1024, "u1"))], [40], limits=Limits(seconds=2))
        outcomes.update([each.code for each in trace.diagnostics] or ["passed"])
    assert {"refused", "passed", "out-of-bounds", "limit-exceeded"} <= outcomes


def test_allocators_event_ids_constants_and_dumps(run, capsys):
    body = """
    pipe, spare, allocator = asc.TPipe(), asc.TBuf(P.VECCALC), asc.LocalMemAllocator()
    first = allocator.alloc(P.VECIN, int32, 8)
    pipe.init_buffer(spare, 64)
    second = spare.get_with_offset(8, 32, int32)
    asc.init_soc_state()
    asc.duplicate(first, asc.property(asc.ONE_BLK_SIZE), 8)
    asc.duplicate(second, asc.get_task_ratio() + asc.get_sub_block_idx(), 8)
    asc.copy(first, second, [6, 0], 1, asc.CopyRepeatParams(1, 1, 8, 8))
    held = pipe.alloc_event_id(E.V_MTE3)
    other = asc.get_tpipe_ptr().fetch_event_id(E.V_MTE3)
    asc.set_flag(E.V_MTE3, held)
    asc.set_flag(E.V_MTE3, other)
    asc.wait_flag(E.V_MTE3, held)
    asc.wait_flag(E.V_MTE3, other)
    pipe.release_event_id(held, E.V_MTE3)
    asc.data_copy(out, first, first.get_length() // 4)
    asc.dump_tensor(first, 0, 4)
    pipe.destroy()
    """
    run(body, out=(out := np.zeros(8, "i4")))
    assert out.tolist() == [32, 1, 1, 32, 32, 32, 32, 32]
    assert "32, 1, 1, 32" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("number", "expression", "expected", "caveat"),
    [
        (np.uint32(3), "n * 2", 6, "unsigned"),
        (np.uint32(3), "n.cast(int32) * 2 if n else 0", 6, None),
        (np.float32(3), "-n", -3, "negation"),
        (np.float32(3), "n * -1.0", -3, None),
        (np.float16(3), "n", 3, "cast"),
        (np.float16(3), "n.cast(float32)", 3, None),
        (np.int64(3), "n.cast(float32)", 3, "cast"),
    ],
)
def test_scalar_arithmetic_that_pyasc_cannot_compile_runs_with_a_warning(
    run, number, expression, expected, caveat
):
    trace = run(f"y.set_value(0, {expression})", y=(y := np.zeros(1, np.int32)), n=number)
    assert y[0] == expected
    assert [each.key for each in trace.diagnostics] == [f"invalid-kernel.caveat-{caveat}"] * bool(caveat)


def test_a_trace_quotes_the_kernel_and_not_the_code_that_launched_it(run, tmp_path):
    trace = run("settle()")
    path = tmp_path / "kernel0.py"
    assert trace.sources == {str(path): path.read_text(encoding="utf-8")}
