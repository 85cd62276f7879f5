"""Ops that read or write where a tensor of indices says."""

from collections.abc import Sequence
from math import prod
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.frontends.pypto.elementwise import applied, constant, converted
from simulator.frontends.pypto.settings import default_tiles
from simulator.frontends.pypto.shaping import move, reshape, shape_mismatch, tile_checked
from simulator.frontends.pypto.state import refuse
from simulator.frontends.pypto.tensor import (
    Tensor,
    axis_of,
    new_tensor,
    operand,
    require_same_type,
    require_type,
)

__all__ = [
    "gather", "index_add", "index_add_", "index_put_", "index_select", "scatter", "scatter_",
    "scatter_update",
]  # fmt: skip


def _indices(op: str, input: Tensor, index: Tensor, dim: int) -> int:
    axis = axis_of(op, dim, operand(op, input).dim)
    require_type(op, index, ("i32", "i64"))
    if index.dim != input.dim or any(index.sizes[a] > input.sizes[a] for a in range(input.dim) if a != axis):
        raise shape_mismatch(op, input, index)
    return axis


def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """For each element of `index`, takes the element of `input` that it names along `dim`."""
    axis = _indices("gather", input, index, dim)
    return tile_checked("gather", new_tensor("gather", [input, index], index.sizes, input.type, axis=axis))


def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """Takes the whole slices along `dim` that `index` names."""
    axis = axis_of("index_select", dim, operand("index_select", input).dim)
    before, after = input.sizes[:axis], input.sizes[axis + 1 :]
    flat = reshape(index, [*(1 for _ in before), -1, *(1 for _ in after)])
    _indices("index_select", input, flat, axis)
    result = new_tensor("gather", [input, flat], (*before, flat.sizes[axis], *after), input.type, axis=axis)
    return reshape(tile_checked("index_select", result), [*before, *index.sizes, *after])


def scatter(input: Tensor, dim: int, index: Tensor, src: Any, *, reduce: str | None = None) -> Tensor:
    """Returns `input` with `src` put where `index` says along `dim`. Duplicates apply in order."""
    axis, functions = _indices("scatter", input, index, dim), {None: "copy", "add": "add", "multiply": "mul"}
    if reduce not in functions:
        raise refuse(
            "choice", op="scatter", parameter="reduce", got=describe(reduce), choices=["add", "multiply"]
        )
    values = src if isinstance(src, Tensor) else constant("scatter", src, input.type)
    require_same_type("scatter", input, operand("scatter", values))
    if values is src and (src.dim != index.dim or any(map(int.__lt__, src.sizes, index.sizes))):
        raise shape_mismatch("scatter", index, src)
    how = {"axis": axis, "function": functions[reduce]}
    return tile_checked(
        "scatter", new_tensor("scatter", [input, index, values], input.sizes, input.type, **how)
    )


def scatter_(input: Tensor, dim: int, index: Tensor, src: Any, *, reduce: str | None = None) -> Tensor:
    """Like `scatter`, but changes `input`."""
    move(input, scatter(input, dim, index, src, reduce=reduce))
    return input


def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    """Returns `input` with `alpha` times each slice of `source` added to the slice that `index` names."""
    axis = axis_of("index_add", dim, operand("index_add", source).dim)
    along = reshape(index, [size if each == axis else 1 for each, size in enumerate(source.sizes)])
    scaled = source if alpha == 1 else applied("mul", source, alpha)
    return scatter(input, dim, applied("copy", along, sizes=source.sizes), scaled, reduce="add")


def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    """Like `index_add`, but changes `input`."""
    move(input, index_add(input, dim, index, source, alpha=alpha))
    return input


def _put_rows(op: str, input: Tensor, axes: int, rows: Tensor, values: Tensor, reduce: str | None) -> None:
    """Writes one slice of `values` to each row that is named, where the first `axes` number the rows."""
    count, width = prod(rows.sizes), prod(operand(op, input).sizes[axes:])
    if prod(operand(op, values).sizes) != count * width:
        raise shape_mismatch(op, rows, values)
    with default_tiles(2):
        index = applied("copy", reshape(converted(rows, "i32"), [count, 1]), sizes=(count, width))
        table = scatter(reshape(input, [-1, width]), 0, index, reshape(values, [count, width]), reduce=reduce)
        move(input, reshape(table, input.sizes))


def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> None:
    """Does `input[indices] = values`, or `+=`, with one vector of indices for each leading axis."""
    rows, *others = (converted(operand("index_put_", each), "i32") for each in indices)
    for size, index in zip(operand("index_put_", input).sizes[1:], others, strict=False):
        rows = applied("add", applied("mul", rows, size), index)
    _put_rows("index_put_", input, len(indices), rows, values, "add" if accumulate else None)


def scatter_update(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """Overwrites the rows of `input` that `index` names. With four axes, the first two number the rows."""
    axes = operand("scatter_update", input).dim // 2
    _put_rows("scatter_update", input, axes, operand("scatter_update", index), src, None)
    return input
