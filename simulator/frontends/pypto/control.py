"""Loops and branches. They are plain generators and calls, so they also work in undecorated helpers."""

from collections.abc import Iterator
from functools import reduce
from operator import mul
from typing import Any

from simulator.compiler.staging import folding
from simulator.compiler.staging.errors import reject
from simulator.frontends.pypto import settings
from simulator.frontends.pypto.state import BranchPaths, refuse, state, unsupported
from simulator.frontends.pypto.symbolic import SymbolicScalar, SymInt, ir_value, leaves, node_of, static_size
from simulator.isa.code import Block

__all__ = ["cond", "is_loop_begin", "is_loop_end", "loop", "loop_unroll"]

_MAX_PATHS = 256


def _bounds(args: tuple[SymInt, ...]) -> tuple[SymInt, ...]:
    if not 1 <= len(args) <= 3 or not all(hasattr(bound, "__index__") for bound in args):
        raise refuse("loop-bounds", got=repr(args)[:80])
    return (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]


def loop(*args: SymInt, name: str = "", idx_name: str = "", **hints: Any) -> Iterator[SymbolicScalar]:
    """Yields the index once for each path through the body. Hints on unrolling change no result."""
    kernel, paths = state(), BranchPaths()
    start, stop, step = _bounds(args)
    bounds, variable = (
        [ir_value(bound) for bound in (start, stop, step)],
        idx_name or f"loop_{len(kernel.loops)}",
    )
    # Not a `with`: if the loop is left early, the generator would close the block at some later time.
    body = kernel.open_block()
    index = SymbolicScalar.of(("index", variable, kernel.parameter("i32", folding.loop_range(*bounds))))
    index.bounds = start, stop, step
    kernel.loops.append(paths)
    for _ in range(_MAX_PATHS):
        path = kernel.open_block()
        settings.open_scope()
        yield index
        if kernel.loops[-1] is not paths:
            raise refuse("loop-left")
        settings.close_scope()
        kernel.scopes.pop()
        tests = [(SymbolicScalar.of(node) != 0) == truth for node, truth in paths.taken.items()]
        chosen = kernel.binary("ne", ir_value(reduce(mul, tests, 1)), ir_value(0))
        kernel.emit("if", [chosen], (), [path, Block([], [], [])])
        if not paths.advance():
            break
    else:
        raise reject("limit-exceeded.pypto-paths", limit=_MAX_PATHS)
    kernel.loops.pop()
    kernel.scopes.pop()
    kernel.emit("for", bounds, (), [body], variable=variable)


def loop_unroll(
    *args: SymInt, unroll_list: Any = (1,), **options: Any
) -> Iterator[tuple[SymbolicScalar, int]]:
    """Yields `(index, factor)`: first in steps of the largest factor, then of smaller ones for the rest."""
    start, stop, step = _bounds(args)
    for factor in sorted({*unroll_list, 1}, reverse=True):
        end = stop - (stop - start) % (step * factor) if factor > 1 else stop
        for index in loop(start, end, step * factor, **options):
            yield index, factor
        start = end


def cond(scalar: SymInt, file: str | None = None, lineno: int | None = None) -> bool:
    """Lets an `if` test a run-time condition, in a helper that is not parsed."""
    node = node_of(scalar)
    kinds = set(leaves(node))
    if "extent" in kinds:
        raise unsupported("pypto.cond(Tensor.valid_shape)")
    if "index" not in kinds:
        return bool(static_size(scalar))
    if not state().loops:
        ir_value(scalar)
        raise refuse("loop-left")
    return state().loops[-1].taken.setdefault(node, True)


def _range_of(call: str, index: Any) -> tuple[SymInt, SymInt, SymInt]:
    if not (isinstance(index, SymbolicScalar) and index.bounds):
        raise refuse("not-an-index", call=call)
    return index.bounds


def is_loop_begin(scalar: SymbolicScalar) -> SymbolicScalar:
    """Returns whether this is the first iteration of an index's loop."""
    return scalar == _range_of("is_loop_begin", scalar)[0]


def is_loop_end(scalar: SymbolicScalar) -> SymbolicScalar:
    """Returns whether this is the last iteration of an index's loop."""
    _, stop, step = _range_of("is_loop_end", scalar)
    return (scalar + step - stop) * step >= 0
