"""Runs small tla kernels, given as text, on the machine."""

import linecache
import textwrap
import zlib
from unittest import mock

import numpy as np

from grader.judging import case_runner
from grader.judging.grading import grade
from simulator.compiler.execution import run
from simulator.compiler.ir.arguments import dense_tensor
from simulator.compiler.ir.verify import verify
from simulator.frontends import stage, tla
from simulator.machine import GlobalTensor
from simulator.messages import catalogue

_DTYPES = {"float32": "f32", "float16": "f16", "int32": "i32", "int16": "i16", "int8": "i8"}


def tile(tensor, rows, cols, row, col):
    return tla.tile_view(tensor, tla.make_shape(rows, cols), tla.make_coord(row, col))


def buffer(space, like, layout="RowMajor", elements=None, dtype=tla.Float32):
    rows, cols = (1, *like.shape)[-2:]
    pointer = tla.allocate(elements or rows * cols, dtype, getattr(tla.AddressSpace, space), 1024)
    return tla.make_tensor_like(pointer, like, getattr(tla.arch, layout))


def span(tensor, start, length=64):
    layout = tla.make_layout(tla.make_shape(length), tla.make_stride(1))
    return tla.make_tensor(tensor.ptr, layout, tla.make_coord(start))


def settle():
    tla.pipe_barrier(tla.pipes.ALL)


_NAMES = {
    "tla": tla,
    **{function.__name__: function for function in (tile, buffer, span, settle)},
    **{pipe: getattr(tla.arch, pipe) for pipe in ("SCALAR", "MTE2", "MTE1", "CUBE", "FIX", "VECTOR", "MTE3")},
    **{name: getattr(tla.params, name) for name in tla.params.__all__},
}


def staged(body, arrays, **constants):
    parameters = ", ".join(f"{name}: tla.Tensor" for name in arrays)
    source = f"@tla.kernel\ndef kernel({parameters}):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    file = f"kernel_{zlib.crc32(source.encode())}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names = _NAMES | constants
    exec(compile(source, file, "exec"), names)
    specs = [dense_tensor(_DTYPES[array.dtype.name], "RowMajor", array.shape) for array in arrays.values()]
    program = stage("tla", names["kernel"], specs)
    verify(program)
    return program


def launch(program, arrays, **options):
    trace = run(
        program, [GlobalTensor(array.reshape(-1).view(np.uint8)) for array in arrays.values()], **options
    )
    for diagnostic in trace.diagnostics:  # each must have its words
        assert catalogue().message(diagnostic) + catalogue().help(diagnostic)
        assert all(map(catalogue().note, diagnostic.notes))
    return trace


def simulate(body, arrays, blocks=1, **constants):
    return launch(staged(body, arrays, **constants), arrays, blocks=blocks)


def running(trace):
    assert trace.passed
    return trace.cycles - trace.launch_cycles


def keys(trace):
    return [diagnostic.key for diagnostic in trace.diagnostics]


def outcome(trace, times=True):
    """Returns all that a trace says, as something to compare."""

    def facts(event):
        accesses = [
            (a.allocation, a.writes, a.location, np.array(a.footprint.runs()).tolist())
            for a in event.accesses
        ]
        timing = (event.start, event.end, event.after) if times else ()
        return event.lane, event.kind, event.label, event.context, event.clock, event.work, accesses, *timing

    return trace.diagnostics, trace.cycles if times else None, list(map(facts, trace.events))


def launches_of(challenge):
    """Returns the program, tensors, scalars and options of each launch that grading the solution makes."""
    launches = []

    def noted(program, tensors, scalars, **options):
        launches.append(
            (program, [each._replace(data=each.data.copy()) for each in tensors], scalars, options)
        )
        return run(program, tensors, scalars, **options)

    with mock.patch.object(case_runner, "run", noted):
        assert grade(challenge, challenge.solution(), 0).passed
    return launches
