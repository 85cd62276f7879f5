"""Ops that make tensors or move their elements about, and compute nothing."""

from collections.abc import Sequence
from math import ceil, prod
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.compiler.staging.folding import Value
from simulator.frontends.pypto.elementwise import applied, broadcast, constant, converted
from simulator.frontends.pypto.state import refuse, state, unsupported
from simulator.frontends.pypto.symbolic import SymInt, ir_value, static_size
from simulator.frontends.pypto.tensor import (
    Shape,
    Tensor,
    axis_of,
    checked_shape,
    ir_type,
    new_tensor,
    operand,
    require_same_type,
)
from simulator.frontends.pypto.tiling import check_vector_tile
from simulator.frontends.pypto.types import VENDOR_TYPES, DataType

__all__ = [
    "arange", "assemble", "clone", "concat", "expand_clone", "fillpad", "full", "ones", "pad", "permute",
    "reshape", "transpose", "unsqueeze", "view", "zeros",
]  # fmt: skip

Sizes = Sequence[SymInt]


def _per_axis(op: str, parameter: str, numbers: Any, rank: int) -> list[Value]:
    if not isinstance(numbers, Sequence) or len(numbers) != rank:
        raise refuse("per-axis", op=op, parameter=parameter, rank=rank)
    return [ir_value(number) for number in numbers]


def shape_mismatch(op: str, first: Tensor, second: Tensor | Shape) -> Exception:
    other = second.sizes if isinstance(second, Tensor) else second
    return refuse("shapes-differ", op=op, first=str(list(first.sizes)), second=str(list(other)))


def tile_checked(op: str, result: Tensor) -> Tensor:
    check_vector_tile(op, [], (result.sizes, result.type))
    return result


def view(
    input: Tensor,
    shape: Sizes = (),
    offsets: Sizes = (),
    *,
    valid_shape: Sizes | None = None,
    dtype: Any = None,
) -> Tensor:
    """Returns the part of a tensor at `offsets`. Where it overruns an edge, only what exists is valid."""
    if dtype is not None:
        raise unsupported("pypto.view(dtype=...)")
    rank = operand("view", input).dim
    _per_axis("view", "shape", shape, rank)
    sizes = checked_shape(shape)
    args = _per_axis("view", "offsets", offsets, rank) + _per_axis(
        "view", "valid_shape", valid_shape or sizes, rank
    )
    return new_tensor("view", [input], sizes, input.type, args=args, label=input.name)


def assemble(*args: Any, parallel: bool = False) -> None:
    """`assemble(value, offsets, target)` writes the valid part of `value` into `target`."""
    *parts, target = args
    for source, offsets in parts[0] if len(parts) == 1 else [parts]:
        if operand("assemble", source).dim != operand("assemble", target).dim:
            raise shape_mismatch("assemble", source, target)
        _require_storable(source, target)
        target.emit("assemble", [source], _per_axis("assemble", "offsets", offsets, target.dim))


def _require_storable(source: Tensor, target: Tensor) -> None:
    if source.type != target.type:
        raise refuse("store-type", name=target.name, wanted=target.dtype.name, got=source.dtype.name)


def move(target: Tensor, source: Tensor) -> None:
    operand("move", source)
    if target.is_argument:
        _require_storable(source, target)
        # A view that overruns an edge may be larger. Lowering checks that its valid part fits.
        covers = source.dim == target.dim and all(map(int.__ge__, source.sizes, target.sizes))
        if not covers and prod(source.sizes) != prod(target.sizes):
            sizes = {"wanted": str(list(target.sizes)), "got": str(list(source.sizes))}
            raise refuse("store-shape", name=target.name, **sizes)
        target.emit("move", [source if covers else reshape(source, target.sizes)])
        if not covers and len(state().scopes) == 1:  # As with the vendor, it takes on the value's shape.
            vars(target).update(vars(reshape(target, source.sizes, inplace=True)))
        return
    target.declared, target.declared_dtype = [], None
    if target.number is None:
        target.define("move", [source], source.sizes, source.type, label=target.name)
    else:
        target.sizes, target.type = source.sizes, source.type
        target.emit("move", [source])


def clone(input: Tensor) -> Tensor:
    """Returns a tensor of its own with the same values."""
    return new_tensor("move", [operand("clone", input)], input.sizes, input.type, label=input.name)


def reshape(
    input: Tensor, shape: Sizes, *, valid_shape: Sizes | None = None, inplace: bool = False
) -> Tensor:
    """Returns the same elements in another shape. With `inplace`, writing to it writes to `input`."""
    count, sizes = prod(operand("reshape", input).sizes), [static_size(size) for size in shape]
    if sizes.count(-1) == 1 and 0 not in sizes:
        sizes[sizes.index(-1)] = count // -prod(sizes)
    if prod(sizes) != count:
        raise shape_mismatch("reshape", input, tuple(sizes))
    args = _per_axis("reshape", "valid_shape", valid_shape, len(sizes)) if valid_shape else []
    result = new_tensor(
        "reshape", [input], tuple(sizes), input.type, args=args, alias=bool(inplace), label=input.name
    )
    result.is_argument = bool(inplace) and input.is_argument
    return result


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Inserts an axis of size 1."""
    axis = axis_of("unsqueeze", dim, operand("unsqueeze", input).dim + 1)
    return reshape(input, [*input.sizes[:axis], 1, *input.sizes[axis:]])


def _permuted(input: Tensor, axes: list[int]) -> Tensor:
    sizes = tuple(input.sizes[axis] for axis in axes)
    return new_tensor("transpose", [input], sizes, input.type, axes=tuple(axes), label=input.name)


def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    """Puts the axes in another order."""
    axes = [axis_of("permute", dim, operand("permute", input).dim) for dim in dims]
    if sorted(axes) != [*range(input.dim)]:
        raise refuse("per-axis", op="permute", parameter="dims", rank=input.dim)
    return tile_checked("permute", _permuted(input, axes))


def swapped(input: Tensor, dim0: int, dim1: int) -> Tensor:
    axes = list(range(input.dim))
    first, second = (axis_of("transpose", dim, input.dim) for dim in (dim0, dim1))
    axes[first], axes[second] = second, first
    return _permuted(input, axes)


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Swaps two axes."""
    return tile_checked("transpose", swapped(operand("transpose", input), dim0, dim1))


def expand_clone(input: Tensor, shape: Sizes, *, valid_shape: Sizes | None = None) -> Tensor:
    """Repeats a tensor along its axes of size 1."""
    sizes = checked_shape(shape)
    if broadcast("expand_clone", [operand("expand_clone", input).sizes, sizes]) != sizes:
        raise shape_mismatch("expand_clone", input, sizes)
    args = _per_axis("expand_clone", "valid_shape", valid_shape, len(sizes)) if valid_shape else []
    return tile_checked("expand_clone", applied("copy", input, sizes=sizes, args=args))


def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joins tensors along an axis."""
    first, *others = (operand("concat", each) for each in tensors)
    axis = axis_of("concat", dim, first.dim)
    require_same_type("concat", first, *others)
    sizes, offsets = list(first.sizes), [0] * first.dim
    for other in others:
        if other.dim != first.dim or any(other.sizes[a] != sizes[a] for a in range(first.dim) if a != axis):
            raise shape_mismatch("concat", first, other)
        sizes[axis] += other.sizes[axis]
    result = tile_checked("concat", Tensor(sizes, first.dtype, "concat"))
    for each in tensors:
        assemble(each, offsets, result)
        offsets[axis] += each.sizes[axis]
    valid = [
        offsets[a] - tensors[-1].sizes[a] + size if a == axis else size
        for a, size in enumerate(tensors[-1].valid_shape)
    ]
    return view(result, sizes, [0] * first.dim, valid_shape=valid)


def pad(input: Tensor, pad: Sequence[int], mode: str = "constant", value: float = 0.0) -> Tensor:
    """Adds a border. `pad` gives the amounts before and after each axis, the last axis first."""
    if mode != "constant":
        raise unsupported(f"pypto.pad(mode={describe(mode)})")
    amounts = [0] * (2 * operand("pad", input).dim - len(pad)) + list(pad)[::-1]
    sizes = [size + sum(amounts[2 * axis : 2 * axis + 2]) for axis, size in enumerate(input.sizes)]
    result = full(sizes, float(value) if isinstance(value, str) else value, input.dtype)
    assemble(input, amounts[1::2], result)
    return result


def fillpad(input: Tensor, mode: str = "constant", value: float = 0.0) -> Tensor:
    """Returns the tensor with a value in every place outside its valid part."""
    return pad(input, [], mode, value)


def full(size: Sizes, fill_value: Any, dtype: DataType, *, valid_shape: Sizes | None = None) -> Tensor:
    """Returns a tensor with one value throughout."""
    sizes = checked_shape(size)
    valid = _per_axis("full", "valid_shape", valid_shape or sizes, len(sizes))
    return tile_checked("full", constant("full", fill_value, ir_type(dtype), sizes, valid))


def _filled(value: int, size: tuple[Any, ...], dtype: DataType | None) -> Tensor:
    listed = len(size) == 1 and isinstance(size[0], Sequence)
    return full(size[0] if listed else size, value, dtype or VENDOR_TYPES["f32"])


def zeros(*size: Any, dtype: DataType | None = None) -> Tensor:
    """Returns a tensor of zeros."""
    return _filled(0, size, dtype)


def ones(*size: Any, dtype: DataType | None = None) -> Tensor:
    """Returns a tensor of ones."""
    return _filled(1, size, dtype)


def positions(sizes: Shape, axis: int) -> Tensor:
    """Returns each element's index along one axis."""
    return new_tensor("range", [], sizes, "i32", axis=axis)


def arange(*args: float) -> Tensor:
    """Returns evenly spaced numbers, from arguments like those of `range`."""
    start, end, step = (0, *args, 1) if len(args) == 1 else (*args, 1) if len(args) == 2 else args
    whole = all(isinstance(number, int) for number in args)
    dtype = "f32" if not whole else "i32" if max(map(abs, args)) < 2**31 else "i64"
    count = -((start - end) // step) if whole else ceil((end - start) / step)
    steps = converted(tile_checked("arange", positions((int(count),), 0)), dtype)
    return applied("add", applied("mul", steps, step), start)
