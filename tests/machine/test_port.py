"""The machine, driven by hand-made streams with no program behind them."""

import inspect

import numpy as np
import pytest

from simulator.diagnostics import Line
from simulator.isa.code import View
from simulator.isa.declarations import Buffer, CrossFlag, Declarations, Flag
from simulator.isa.instructions import INSTRUCTIONS, Instruction
from simulator.isa.operands import Address, Element, Mask, Matrices, Padding, Repeats, TileAt
from simulator.machine import GlobalTensor, Kernel, Options, run
from simulator.machine.port import decoder_of
from tests.machine.kernels import keys

X, Y, UB = range(3)
BUFFERS = [
    Buffer("x", "gm", "argument"),
    Buffer("y", "gm", "argument"),
    Buffer("ub", "ub", "static", 256, 32),
]
VIEWS = [View(buffer.name, buffer.space, "f32", "RowMajor") for buffer in BUFFERS]


def instruction(name, line=1, /, **attrs):
    return Instruction(name, attrs, (Line("by_hand", line),))


def copy(dst, src, line=1):
    return instruction("copy", line, dst=VIEWS[dst], src=VIEWS[src], split="aiv0", unit_flag=0, atomic=False)


COPY_IN, COPY_OUT, BARRIER = copy(UB, X, 1), copy(Y, UB, 2), instruction("barrier", pipe="ALL")


def launch(stream, chip="ascend950", blocks=1, **declared):
    x, y = np.arange(256, dtype=np.float32), np.zeros(256, np.float32)
    kernel = Kernel(Declarations("by_hand", chip, ("vector",), BUFFERS, **declared))
    trace = run(kernel, stream, [GlobalTensor(each.view(np.uint8)) for each in (x, y)], Options(blocks))
    return trace, x, y


def rows_to(place):
    def stream(core):
        yield COPY_IN.call(dst=TileAt(UB), src=TileAt(X, 256 * core.block), rows=1, cols=64)
        yield BARRIER.call()
        yield COPY_OUT.call(dst=TileAt(Y, 256 * place(core.block)), src=TileAt(UB), rows=1, cols=64)

    return stream


def test_each_block_copies_its_own_row():
    trace, x, y = launch(rows_to(lambda block: block), blocks=4)
    assert not trace.diagnostics and trace.cycles
    np.testing.assert_array_equal(y, x)


def test_a_race_between_two_blocks_is_found():
    (race,) = launch(rows_to(lambda block: 0), blocks=2)[0].diagnostics
    assert (race.key, race.help.key) == ("race.write-after-write", "order-blocks")
    assert race.location == COPY_OUT.location
    assert (race.fields["first"], race.fields["second"]) == ("block 0 AIV0 MTE3", "block 1 AIV0 MTE3")


def test_a_race_between_two_pipes_is_found():
    def stream(core):
        yield COPY_IN.call(dst=TileAt(UB), src=TileAt(X), rows=1, cols=64)
        yield COPY_OUT.call(dst=TileAt(Y), src=TileAt(UB), rows=1, cols=64)

    assert keys(launch(stream)[0]) == ["race.read-after-write"]


def test_a_stream_is_sent_results_and_waits_for_the_scalar_unit():
    load, store = instruction("load", view=VIEWS[UB]), instruction("store", view=VIEWS[Y])

    def stream(core):
        yield instruction("wait_flag").call(flag=0)  # It holds MTE2 up until the set below.
        yield COPY_IN.call(dst=TileAt(UB), src=TileAt(X), rows=1, cols=64)
        yield instruction("set_flag").call(flag=0)
        yield BARRIER.call()
        value = yield load.call(src=Element(UB, element=7))
        yield store.call(dst=Element(Y), value=2 * value)

    trace, x, y = launch(stream, flags=[Flag("go", "MTE3", "MTE2")])
    assert not trace.diagnostics and y[0] == 14


def test_a_copy_by_strides_and_a_copy_by_tiles_are_one_transfer():
    blocks = dict.fromkeys(("dst_rows", "dst_cols", "src_rows", "src_cols"), 0)
    move = instruction("move", dst=VIEWS[UB], src=VIEWS[X], name="", transpose=False, **blocks)
    times_three = instruction(
        "lanewise",
        **dict.fromkeys(("dst", "first", "second"), VIEWS[UB]),
        **{"bits": "", "name": "muls", "mask": "count", "function": "mul", "scalar": "b", "rounding": "even"},
    )

    def outcome(first):
        def stream(core):
            yield first
            yield BARRIER.call()
            ub = dict.fromkeys(("dst", "first", "second"), Repeats(UB))
            yield times_three.call(**ub, bits=Address(UB), mask=Mask(1, 64), value=3.0)
            yield BARRIER.call()
            yield COPY_OUT.call(dst=TileAt(Y), src=TileAt(UB), rows=1, cols=64)

        trace, x, y = launch(stream, "atlas_a2")
        np.testing.assert_array_equal(y[:64], 3 * x.reshape(2, 128)[:, :32].ravel())
        return trace.diagnostics, [
            (event.kind, event.label, event.start, event.end) for event in trace.events
        ]

    sizes, modes = {"rows": 2, "cols": 32}, {"padding": Padding(), "unit_flag": 0, "relu": 0, "value": 0.0}
    by_tiles = COPY_IN.call(dst=TileAt(UB, pitch=32), src=TileAt(X, pitch=128), **sizes)
    ends = {"dst": Matrices(UB, row_stride=128), "src": Matrices(X, row_stride=512)}
    assert outcome(by_tiles) == outcome(move.call(**ends, batches=1, **sizes, **modes))


def test_a_hang_is_explained_without_claiming_that_no_line_sets_the_flag():
    def stream(core):
        if core.block == 0:
            yield instruction("cross_wait", pipe="MTE2", peer=None).call(flag=0)

    assert keys(launch(stream, blocks=2, cross_flags=[CrossFlag("all", 0)])[0]) == ["deadlock.cross-flag"]


@pytest.mark.parametrize(
    ("wrong", "operands", "reason"),
    [
        (copy(Y, X, 9), {"dst": TileAt(Y), "src": TileAt(X), "rows": 1, "cols": 1}, "no such route"),
        (instruction("barrier", 9), {}, "barrier has the wrong attributes"),
        (instruction("barrier", 9, pipe="NONE"), {}, "barrier has the wrong attributes"),
        (instruction("set_flag", 9), {"flag": 3}, "set_flag names nothing"),
        (instruction("set_flags", 9), {"flag": 0}, "unknown instruction"),
        (instruction("set_flag", 9), {}, "set_flag takes flag"),
        (instruction("load", 9, view=VIEWS[X]), {"src": Address(X)}, "src of load is no Element"),
        (instruction("load", 9, view=VIEWS[X]), {"src": [X, 0, 0]}, "src of load is no Element"),
    ],
)
def test_an_instruction_that_breaks_a_rule_is_refused_at_its_line(wrong, operands, reason):
    def stream(core):
        yield wrong.call(**operands)

    (found,) = launch(stream)[0].diagnostics
    assert (found.code, found.fields["reason"], found.location[0].number) == ("invalid-kernel", reason, 9)


@pytest.mark.parametrize("name", INSTRUCTIONS)
def test_each_definition_takes_the_operands_that_the_table_names(name):
    given, listed = (
        [*inspect.signature(decoder_of(name).issue).parameters.values()][3:],
        [*INSTRUCTIONS[name].operands],
    )
    if given and given[-1].kind is inspect.Parameter.VAR_POSITIONAL:  # It takes a long tail as one tuple.
        given.pop()
        listed = listed[: len(given)]
    assert [each.name for each in given] == listed
