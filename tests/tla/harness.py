"""Stages a kernel's body, given as text, and runs it in place on NumPy arrays."""

import linecache
import textwrap
import zlib

import ml_dtypes
import numpy as np

from simulator.compiler.execution import run
from simulator.compiler.ir.arguments import ScalarSpec, dense_tensor
from simulator.compiler.ir.verify import verify
from simulator.errors import KernelError
from simulator.frontends import stage
from simulator.frontends.host import names
from simulator.isa.placement import over_capacity, place
from simulator.machine import GlobalTensor
from simulator.messages import catalogue

NUMPY = {
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    "f16": np.dtype(np.float16),
    "f32": np.dtype(np.float32),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f8e4m3fn": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8e5m2": np.dtype(ml_dtypes.float8_e5m2),
}
PREAMBLE = """\
import math
import catlass.tla as tla
from catlass.params import *
A, S, G, PAIR = tla.arch, tla.AddressSpace, 4, (1, 2)
def plain(x):
    return x + 1
@tla.jit
def clipped(x):
    y = x
    if x > 1:
        y = x - 1
    return y
def tile(t, *numbers):
    half = len(numbers) // 2
    return tla.tile_view(t, tla.make_shape(*numbers[:half]), tla.make_coord(*numbers[half:]))
def row(dtype, length, space=S.ub):
    layout = tla.make_layout(tla.make_shape(length), tla.make_stride(1))
    return tla.make_tensor(tla.allocate(1024, dtype, space, 256), layout)
def matrix(space, dtype, tag, rows=64, cols=64):
    pointer = tla.allocate(8192, dtype, space, 1024)
    return tla.make_tensor(pointer, tla.make_layout_with_tag((rows, cols), dtype, tag))
def like(t, space, tag=None, dtype=None):
    return tla.make_tensor_like(tla.allocate(8192, dtype or t.element_type, space, 1024), t, tag)
def settle():
    tla.pipe_barrier(tla.pipes.ALL)
def moved(t, space, tag=None, **options):
    target = like(t, space, tag)
    tla.copy(target, t, **options)
    settle()
    return target
"""


def source(body, parameters, options=""):
    body = textwrap.indent(textwrap.dedent(body), "    ")
    return f"{PREAMBLE}@tla.kernel{options}\ndef k({', '.join(parameters)}):\n{body}\n"


def compiled(text, specs):
    """Returns the program of the kernel `k`, or raises whatever `tla.compile` would."""
    file = f"kernel_{zlib.crc32(text.encode())}.py"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    names.install()
    exec(compile(text, file, "exec"), module := {"__name__": "probe"})
    program = stage("tla", module["k"], specs)
    verify(program)
    too_large = over_capacity(declared := program.declarations(), place(declared)).get("ub")
    if too_large:
        raise KernelError(too_large)
    return program


def objection(text, specs):
    """Returns the diagnostic with which we reject a kernel, or None."""
    try:
        compiled(text, specs)
    except KernelError as error:
        assert catalogue().message(error.diagnostic) + catalogue().help(error.diagnostic)
        return error.diagnostic
    return None


def spec_of(value):
    if not isinstance(value, np.ndarray):
        return ScalarSpec("f32" if isinstance(value, float) else "i32")
    dtype = next(name for name, known in NUMPY.items() if known == value.dtype)
    return dense_tensor(dtype, "RowMajor" if value.flags.c_contiguous else "ColumnMajor", value.shape)


def simulate(body, /, *, blocks=1, options="", specs=None, dynamic_ub=0, **arguments):
    """Keywords are the kernel's arguments. `specs` describes those that their arrays do not."""
    specs = [(specs or {}).get(name) or spec_of(value) for name, value in arguments.items()]
    memory, scalars = [], []
    for spec, value in zip(specs, arguments.values(), strict=True):
        if isinstance(spec, ScalarSpec):
            scalars.append(value)
        else:
            memory.append(GlobalTensor(value.ravel("K").view(np.uint8)))
            scalars += spec.launch_values()
    program = compiled(source(body, arguments, options), specs)
    return run(program, memory, scalars, blocks=blocks, dynamic_ub=dynamic_ub)


def faults(body, /, **arguments):
    return [diagnostic.key for diagnostic in simulate(body, **arguments).diagnostics]


def runs(body, /, **arguments):
    """Simulates a kernel that must draw no diagnostic."""
    trace = simulate(body, **arguments)
    assert not trace.diagnostics, list(map(catalogue().message, trace.diagnostics))
    return trace


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def integers(dtype, *shape, seed=0, low=-4, high=5):
    """Small whole numbers, whose sums and products every type holds exactly."""
    return np.random.default_rng(seed).integers(low, high, shape).astype(np.float32).astype(NUMPY[dtype])


def same(actual, expected):
    np.testing.assert_array_equal(actual.astype(np.float64), np.asarray(expected).astype(np.float64))
