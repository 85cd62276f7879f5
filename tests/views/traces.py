"""Real traces of one small kernel, with a mistake of the test's choosing."""

import linecache
from functools import cache

import numpy as np

from simulator.compiler.execution import run
from simulator.compiler.ir.arguments import dense_tensor
from simulator.frontends import stage
from simulator.frontends.host import names
from simulator.machine import GlobalTensor, Limits

ROWS, COLUMNS = 8, 64  # of one tile
SOURCE = """\
import catlass.tla as tla

@tla.kernel
def relay(gm_x: tla.Tensor, gm_y: tla.Tensor) -> None:
    guard = tla.mutex(resource="guard", id=0)
    never = tla.cross_flag("never")
    pointer = tla.allocate(8 * 64, tla.Float32, tla.AddressSpace.ub, 256)
    with tla.vector():
        for step in tla.range(0, STEPS, 1):
            tile = tla.arch.block_idx() * STEPS + step
            x = tla.tile_view(gm_x, tla.make_shape(8, 64), tla.make_coord(tile, 0))
            y = tla.tile_view(gm_y, tla.make_shape(8, 64), tla.make_coord(tile, 0))
            ub = tla.make_tensor_like(pointer, x, tla.arch.RowMajor)
            guard.lock(pipe=tla.arch.MTE2)
            tla.copy(ub, x)
            guard.unlock(pipe=tla.arch.MTE2)
            guard.lock(pipe=tla.arch.MTE3)
            tla.copy(y, ub)
            guard.unlock(pipe=tla.arch.MTE3)
"""
RACE = (("guard.lock(pipe=tla.arch.MTE3)", "pass"), ("guard.unlock(pipe=tla.arch.MTE3)", "pass"))
ONE_TILE_FOR_ALL_BLOCKS = (("tla.arch.block_idx() * STEPS + step", "step"),)
DEADLOCK = (
    (
        "    with tla.vector():\n",
        "    with tla.cube():\n"
        "        tla.cross_core_wait_flag(never, tla.arch.FIX)\n"
        "        tla.cross_core_set_flag(done, tla.arch.FIX)\n"
        "    with tla.vector():\n"
        "        tla.cross_core_wait_flag(done, tla.arch.MTE3)\n"
        "        tla.cross_core_set_flag(never, tla.arch.MTE3)\n",
    ),
    ('never = tla.cross_flag("never")', 'never, done = tla.cross_flag("never"), tla.cross_flag("done")'),
    ("            tla.copy(y, ub)\n", ""),
)


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.splitlines(), start=1) if text in line)


@cache
def traced(edits=(), steps=4, blocks=1, keep=200_000):
    source = SOURCE
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    source = source.replace("STEPS", str(steps))
    file = f"/lessons/{hash(source):x}/relay.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names.install()
    scope = {}
    exec(compile(source, file, "exec"), scope)
    shape = (ROWS * steps * blocks, COLUMNS)
    program = stage("tla", scope["relay"], [dense_tensor("f32", "RowMajor", shape)] * 2)
    x, y = (np.zeros(shape, np.float32).reshape(-1).view(np.uint8) for _ in range(2))
    trace = run(
        program, [GlobalTensor(x), GlobalTensor(y, blank=True)], blocks=blocks, limits=Limits(events=keep)
    )
    trace.sources[file] = source
    return trace
