"""Ops that order elements, by comparing and reducing. Ties go to the first, and NaN counts as infinity."""

from math import inf, prod
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.frontends.pypto.elementwise import FLOAT_TYPES, applied, check_operands, converted
from simulator.frontends.pypto.indexing import gather, scatter
from simulator.frontends.pypto.reductions import drop_axes, reduced
from simulator.frontends.pypto.settings import default_tiles
from simulator.frontends.pypto.shaping import concat, positions, unsqueeze
from simulator.frontends.pypto.state import refuse, unsupported
from simulator.frontends.pypto.tensor import Tensor, axis_of

__all__ = ["argmax", "argmin", "argsort", "topk"]

_MAX_PAIRS = 2**22  # `argsort` compares each element with every other along its axis.


def _keys(op: str, input: Tensor, dim: int | None, largest: bool) -> tuple[Tensor, int]:
    """Returns sort keys, where a larger key comes earlier, and the axis."""
    check_operands(op, (*FLOAT_TYPES, "i8", "u8", "i16", "i32"), input)
    keys = converted(input, "f32" if input.type in FLOAT_TYPES else "i32")
    if input.type in FLOAT_TYPES:
        keys = applied("where", applied("eq", keys, keys), keys, inf)
    axis = axis_of(op, -1 if dim is None else dim, input.dim)
    return keys if largest else applied("neg" if input.type in FLOAT_TYPES else "not", keys), axis


def _first_largest(keys: Tensor, axis: int, free: Tensor | None = None) -> Tensor:
    """Returns the index of the first largest key, among the places where `free` is 1."""
    if free is not None:
        keys = applied("where", converted(free, keys.type), keys, -(2**31) if keys.type == "i32" else -inf)
    best = applied("eq", keys, reduced("max", keys, axis))
    chosen = converted(best, "i32") if free is None else applied("mul", converted(best, "i32"), free)
    return reduced("min", applied("where", chosen, positions(keys.sizes, axis), keys.sizes[axis]), axis)


def argmax(input: Tensor, dim: int = -1, keepdim: bool = False) -> Tensor:
    """Returns where the largest element lies along an axis."""
    result = _first_largest(*_keys("argmax", input, dim, True))
    return result if keepdim else drop_axes(result, [dim])


def argmin(input: Tensor, dim: int = -1, keepdim: bool = False) -> Tensor:
    """Returns where the smallest element lies along an axis."""
    result = _first_largest(*_keys("argmin", input, dim, False))
    return result if keepdim else drop_axes(result, [dim])


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, algo: Any = None
) -> tuple[Tensor, Tensor]:
    """Returns the `k` largest or smallest elements along an axis, in order, and where they lie."""
    keys, axis = _keys("topk", input, dim, largest)
    if not isinstance(k, int) or not 1 <= k <= input.sizes[axis]:
        raise refuse("choice", op="topk", parameter="k", got=describe(k), choices=[f"1..{input.sizes[axis]}"])
    with default_tiles(input.dim):
        places, free = [_first_largest(keys, axis)], None
        while len(places) < k:
            others = applied("ne", positions(keys.sizes, axis), places[-1])
            free = others if free is None else applied("mul", free, others)
            places.append(_first_largest(keys, axis, free))
        index = concat(places, axis)
        return gather(input, axis, index), index


def argsort(input: Tensor, dim: int | None = None, descending: bool = False) -> Tensor:
    """Returns the places of the elements along an axis, in the order of their values."""
    keys, axis = _keys("argsort", input, dim, descending)
    pairs = (*keys.sizes[: axis + 1], *keys.sizes[axis:])
    if prod(pairs) > _MAX_PAIRS:
        raise unsupported(f"pypto.argsort({list(keys.sizes)})")
    with default_tiles(input.dim + 1):
        theirs, mine = unsqueeze(keys, axis + 1), unsqueeze(keys, axis)
        earlier = applied("lt", positions(pairs, axis), positions(pairs, axis + 1))
        ahead = applied(
            "where", converted(earlier, keys.type), applied("ge", theirs, mine), applied("gt", theirs, mine)
        )
        ranks = converted(drop_axes(reduced("add", ahead, axis), [axis]), "i32")
        return scatter(ranks, axis, ranks, positions(keys.sizes, axis))
