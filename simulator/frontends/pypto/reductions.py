"""Reductions along an axis, and the normalisations that are built on them."""

from collections.abc import Callable, Sequence
from math import prod as product

from simulator.frontends.pypto.elementwise import (
    FLOAT_TYPES,
    NUMBERS,
    applied,
    check_operands,
    converted,
    narrowed,
    widened,
    with_name_and_doc,
)
from simulator.frontends.pypto.shaping import assemble, clone, reshape, view
from simulator.frontends.pypto.tensor import Tensor, axis_of, new_tensor, operand
from simulator.frontends.pypto.tiling import check_reduction_tile
from simulator.isa.dtypes import size_of

__all__ = ["amax", "amin", "cumprod", "cumsum", "prod", "rms_norm", "softmax", "sum", "var"]


def reduced(function: str, input: Tensor, axis: int, label: str = "reduce") -> Tensor:
    """Keeps the axis. Narrow types are reduced in 32 bits, and rounded once."""
    if input.type in FLOAT_TYPES:
        wide = widened(input)
    else:
        wide = input if size_of(input.type) >= 4 else converted(input, "i32")
    sizes = (*input.sizes[:axis], 1, *input.sizes[axis + 1 :])
    result = new_tensor("reduce", [wide], sizes, wide.type, function=function, axis=axis, label=label)
    return narrowed(result, input.type)


def _reduced_by(op: str, function: str, input: Tensor, dim: int) -> Tensor:
    axis = axis_of(op, dim, input.dim)
    check_reduction_tile(op, (input.sizes, input.type), axis)
    return reduced(function, input, axis, op)


def drop_axes(result: Tensor, axes: Sequence[int]) -> Tensor:
    dropped = {axis % result.dim for axis in axes}
    return reshape(result, [size for axis, size in enumerate(result.sizes) if axis not in dropped] or [1])


def _reduction(op: str, function: str) -> Callable[..., Tensor]:
    def call(input: Tensor, dim: int, keepdim: bool = False) -> Tensor:
        """Reduces one axis, which `keepdim` keeps with size 1."""
        check_operands(op, NUMBERS, input)
        result = _reduced_by(op, function, input, dim)
        return result if keepdim else drop_axes(result, [dim])

    return with_name_and_doc(call, op)


sum, prod = _reduction("sum", "add"), _reduction("prod", "mul")
amax, amin = _reduction("amax", "max"), _reduction("amin", "min")


def _cumulative(op: str, function: str) -> Callable[..., Tensor]:
    def call(input: Tensor, dim: int) -> Tensor:
        """Returns the running sum (`cumsum`) or product (`cumprod`) along an axis. Integers give i64."""
        check_operands(op, NUMBERS, input)
        axis, origin = axis_of(op, dim, input.dim), [0] * input.dim
        total = clone(converted(input, "f32" if input.type in FLOAT_TYPES else "i64"))
        # Each level doubles the number of inputs that each element has combined.
        for level in range((input.sizes[axis] - 1).bit_length()):
            shift = [2**level * (each == axis) for each in range(input.dim)]
            rest = [size - skipped for size, skipped in zip(input.sizes, shift, strict=True)]
            assemble(applied(function, view(total, rest, shift), view(total, rest, origin)), shift, total)
        return converted(total, input.type) if input.type in FLOAT_TYPES else total

    return with_name_and_doc(call, op)


cumsum, cumprod = _cumulative("cumsum", "add"), _cumulative("cumprod", "mul")


def softmax(input: Tensor, dim: int) -> Tensor:
    """Returns the softmax along an axis, computed in f32."""
    check_operands("softmax", FLOAT_TYPES, input)
    x = converted(input, "f32")
    powers = applied("exp", applied("sub", x, _reduced_by("softmax", "max", x, dim)))
    return converted(applied("div", powers, _reduced_by("softmax", "add", powers, dim)), input.type)


def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    """Divides by the root mean square along the last axis, and multiplies by `gamma`."""
    check_operands("rms_norm", FLOAT_TYPES, input)
    x = converted(input, "f32")
    mean = _reduced_by("rms_norm", "add", applied("mul", applied("mul", x, x), 1 / x.sizes[-1]), -1)
    result = applied("div", x, applied("sqrt", applied("add", mean, epsilon)))
    if gamma is not None:
        result = applied("mul", result, converted(operand("rms_norm", gamma), "f32"))
    return converted(result, input.type)


def var(
    input: Tensor, dim: int | Sequence[int] | None = None, correction: float = 1, keepdim: bool = False
) -> Tensor:
    """Returns the variance over some axes, or over all."""
    check_operands("var", FLOAT_TYPES, input)
    dims = [dim] if isinstance(dim, int) else dim or range(input.dim)
    axes = sorted({axis_of("var", each, input.dim) for each in dims})
    count = product(input.sizes[axis] for axis in axes)

    def total(values: Tensor, divisor: float) -> Tensor:
        for axis in axes:
            values = _reduced_by("var", "add", values, axis)
        return applied("div", values, max(divisor, 0))

    x = converted(input, "f32")
    deviations = applied("sub", x, total(x, count))
    result = converted(total(applied("mul", deviations, deviations), count - correction), input.type)
    return result if keepdim else drop_axes(result, axes)
