"""Rounded quotients, and their remainders."""

from typing import Any

from simulator.frontends.pypto.elementwise import (
    FLOAT_TYPES,
    INT_TYPES,
    NUMBERS,
    applied,
    check_operands,
    converted,
    rounded,
)
from simulator.frontends.pypto.tensor import Tensor
from simulator.isa.dtypes import size_of

__all__ = ["ceil_div", "floor_div", "fmod", "gcd", "remainder"]


def _operands(op: str, types: tuple[str, ...], *operands: Any) -> tuple[list[Any], str]:
    """Returns the operands, floats in f32, and the type of the result. Either may be a number."""
    first, second = sorted(operands, key=lambda each: not isinstance(each, Tensor))
    check_operands(op, types, first, second)
    wide = "f32" if first.type in FLOAT_TYPES else first.type
    return [converted(each, wide) if isinstance(each, Tensor) else each for each in operands], first.type


def _quotient(x: Any, y: Any, rounding: str) -> Tensor:
    quotient = applied("div", x, y)
    if quotient.type in FLOAT_TYPES:
        return rounded(quotient, rounding)
    if rounding == "trunc":
        return quotient
    rest = applied("sub", x, applied("mul", quotient, y))
    signs_agree = applied("eq", applied("gt", rest, 0), applied("gt", y, applied("mul", rest, 0)))
    step = signs_agree if rounding == "ceil" else applied("sub", signs_agree, 1)
    return applied("add", quotient, applied("where", rest, step, 0))


def _remainder(x: Any, y: Any, rounding: str) -> Tensor:
    return applied("sub", x, applied("mul", _quotient(x, y, rounding), y))


def ceil_div(self: Tensor, other: Any) -> Tensor:
    """Divides integers, and rounds up."""
    (x, y), _ = _operands("ceil_div", INT_TYPES, self, other)
    return _quotient(x, y, "ceil")


def floor_div(input: Tensor, other: Any) -> Tensor:
    """Divides, and rounds down."""
    (x, y), dtype = _operands("floor_div", NUMBERS, input, other)
    return converted(_quotient(x, y, "floor"), dtype)


def fmod(input: Tensor, other: Any, precision_type: Any = None) -> Tensor:
    """Returns the remainder with the sign of `input`."""
    (x, y), dtype = _operands("fmod", NUMBERS, input, other)
    return converted(_remainder(x, y, "trunc"), dtype)


def remainder(input: Any, other: Any, precision_type: Any = None) -> Tensor:
    """Returns the remainder with the sign of `other`."""
    (x, y), dtype = _operands("remainder", NUMBERS, input, other)
    return converted(_remainder(x, y, "floor"), dtype)


def gcd(input: Tensor, other: Any) -> Tensor:
    """Returns the greatest common divisor."""
    (x, y), dtype = _operands("gcd", INT_TYPES, input, other)
    y = applied("add", applied("mul", x, 0), y)
    for _ in range(12 * size_of(dtype) + 1):  # Euclid needs fewer than 1.5 steps for each bit.
        x, y = applied("where", y, y, x), _remainder(x, applied("where", y, y, 1), "trunc")
    return applied("abs", x)
