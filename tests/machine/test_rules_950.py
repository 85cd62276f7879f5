"""The Ascend 950's own rules, and messages that must name the cause."""

import numpy as np
import pytest

from simulator.frontends import tla
from simulator.messages import catalogue
from tests.machine.kernels import launch, staged

TYPES = {"float16": tla.Float16, "float32": tla.Float32, "int16": tla.Int16, "int32": tla.Int32}
ALL = "tla.create_mask(pattern=tla.mask.ALL, dtype=T)"
THROUGH = """
with tla.vector():
    ub, out = buffer("ub", x, dtype=T), buffer("ub", y, dtype=U)
    tla.copy(ub, x)
    settle()
    with tla.vec.func(mode="simd"):
        {}
    settle()
    tla.copy(y, out)
"""


def through(line, x, y=None, **options):
    arrays = {"x": x, "y": np.zeros_like(x) if y is None else y}
    program = staged(THROUGH.format(line), arrays, T=TYPES[x.dtype.name], U=TYPES[arrays["y"].dtype.name])
    return arrays["y"], launch(program, arrays, **options)


@pytest.mark.parametrize(
    ("formula", "dtype", "given", "expected"),
    [
        ("tla.exp(v)", np.float16, -10, 0),
        ("tla.exp(v)", np.float16, -9, np.float16(np.exp(-9))),
        ("tla.exp(v)", np.float32, -90, 0),
        ("tla.sqrt(v)", np.float32, 1e-40, 0),
        ("tla.log(v)", np.float32, 1e-40, -np.inf),
        ("v / 1e20", np.float32, 1e-20, 0),
        ("v * 1e-20", np.float32, 1e-20, np.float32(1e-20) ** 2),
        ("tla.shift_left(v, 1)", np.int32, 0x6000_0001, 0x4000_0002),
        ("tla.shift_left(v, 2)", np.int32, -0x7FFF_FFFF, -0x7FFF_FFFC),
    ],
)
def test_subnormals_and_signs(formula, dtype, given, expected):
    x = np.full(256 // np.dtype(dtype).itemsize, given, dtype)
    assert (through(f"v = ub.load(); out.store({formula})", x)[0] == expected).all()


def test_a_sum_of_int16_is_an_int32():
    line = f"out.store(ub.load().reduce(tla.ReductionOp.ADD, mask={ALL}))"
    assert through(line, np.full(128, 1000, np.int16))[0].view(np.int32)[0] == 128_000


def test_the_greater_zero_is_the_positive_one():
    line = f"out.store(ub.load().reduce(tla.ReductionOp.MAX, mask={ALL}))"
    assert not np.signbit(through(line, np.float32([-0.0, 0.0] * 32))[0][0])


def test_an_unwritten_tail_is_located():
    line = "for i in range(3): span(out, 64 * i).store(span(ub, 64 * i).load())"
    (found,) = through(line, np.ones(200, np.float32))[1].diagnostics
    assert "768..800 of" in catalogue().note(found.notes[0])


def test_a_widening_cast_is_told_to_unpack():
    line = "out.store(ub.load().to(tla.Float32, CastParams()))"
    (found,) = through(line, np.ones(64, np.float16), np.zeros(64, np.float32))[1].diagnostics
    assert "Unpack first" in catalogue().help(found) and "Allocate" not in catalogue().help(found)


def test_a_copy_whose_rows_overlap_is_a_warning():
    body = """
    with tla.vector():
        ub = buffer("ub", x)
        tla.copy(ub, x)
        settle()
        layout = tla.make_layout(tla.make_shape(2, 16), tla.make_stride(PITCH, 1))
        tla.copy(tla.make_tensor(y.ptr, layout), ub)
    """
    arrays = {"x": np.ones((2, 16), np.float32), "y": np.zeros(32, np.float32)}
    found = {pitch: launch(staged(body, arrays, PITCH=pitch), arrays).diagnostics for pitch in (8, 16)}
    assert [each.key for each in found[8]] == ["invalid-kernel.self-overlap"] and not found[16]


def test_a_strided_race_gives_the_bytes_that_are_shared():
    body = """
    with tla.vector():
        ub = buffer("ub", x)
        tla.copy(ub, x)
        tla.copy(tile(x, 4, 8, 0, 0), tile(ub, 4, 8, 0, 0))
    """
    arrays = {"x": np.ones((4, 64), np.float32)}
    notes = launch(staged(body, arrays), arrays).diagnostics[0].notes
    assert all("128 B of" in (text := catalogue().note(note)) and "4 pieces" in text for note in notes)


@pytest.mark.parametrize("plain", [False, True])
def test_a_store_with_no_lanes_logs_no_values(plain):
    mask = "tla.update_mask(128 - 64 * j, T)[0]"
    line = f"for j in range(3): span(out, 64 * j).store(span(ub, 0).load(), mask={mask})"
    trace = through(line, np.ones(192, np.float32), log_writes=True, plain=plain)[1]
    (event,) = (event for event in trace.events if event.kind == "simd")
    assert event.accesses[-1].values.shape == (2, 64)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("out.store(span(ub, 0).load()); out.store(span(ub, 64).load())", "race"),
        ("span(out, 64).store(span(ub, 0).load()); out.store(span(ub, 0).load())", "out-of-bounds"),
        ("out.store(span(ub, 4).load())", "misaligned"),
        ("span(ub, 0).store(span(ub, 0).load())", "uninitialized-read"),
    ],
)
def test_an_allowed_fault_is_a_warning_and_the_run_ends(line, code):
    x, y = np.ones(128, np.float32), np.zeros(64, np.float32)
    strict = through(line, x, y)[1]
    assert code in strict.survivable and not strict.passed
    y, trace = through(line, x, y, allowed=frozenset({code}))
    assert trace.passed and trace.cycles and {each.code for each in trace.diagnostics} == {code}
    assert code == "uninitialized-read" or (y == 1).all()
