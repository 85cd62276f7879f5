"""Elementwise functions that the vector unit has no instruction for. Each is a formula, computed in f32."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from simulator.frontends.pypto.elementwise import (
    FLOAT_TYPES,
    INT_TYPES,
    NUMBERS,
    applied,
    check_operands,
    converted,
    narrowed,
    rounded,
    widened,
    with_name_and_doc,
)
from simulator.frontends.pypto.shaping import positions, reshape, unsqueeze
from simulator.frontends.pypto.state import unsupported
from simulator.frontends.pypto.symbolic import SymInt
from simulator.frontends.pypto.tensor import Tensor, axis_of

_add, _sub, _mul, _div, _abs, _exp, _log, _sqrt, _lt, _eq, _where = (
    partial(applied, name)
    for name in ("add", "sub", "mul", "div", "abs", "exp", "log", "sqrt", "lt", "eq", "where")
)

_CHAINED = {"expand_exp_dif", "lrelu", "reciprocal", "rsqrt"}  # one op each for the vendor: see `widened`
# Two pi in three parts, the first two so short that their multiples are exact in f32.
_TWO_PI = (6.28125, 2029 / 2**20, math.tau - 6.28125 - 2029 / 2**20)
_SINE = [(-1) ** n / math.factorial(2 * n + 1) for n in range(7)]
_EXPM1 = [1 / math.factorial(n) for n in range(1, 8)]
# Abramowitz and Stegun, formula 7.1.26. Its error is at most 1.5e-7.
_ERFC = (0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)


def _polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    total: Any = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = _add(_mul(x, total), coefficient)
    return total


def _is_negative(x: Tensor) -> Tensor:
    return _lt(_add(x, _div(1.0, x)), 0.0)  # The reciprocal of -0 is negative.


def _copysign(x: Any, y: Tensor) -> Tensor:
    return _where(_is_negative(y), _mul(_abs(x), -1.0), _abs(x))


def _within_pi(x: Tensor) -> Tensor:
    turns = rounded(_mul(x, 1 / math.tau), "even")
    for part in _TWO_PI:
        x = _sub(x, _mul(turns, part))
    return x


def _small_sine(x: Tensor) -> Tensor:
    return _mul(x, _polynomial(_mul(x, x), _SINE))


def _sin(x: Tensor) -> Tensor:
    x = _within_pi(x)
    return _small_sine(applied("max", applied("min", x, _sub(math.pi, x)), _sub(-math.pi, x)))


def _expm1(x: Tensor) -> Tensor:
    return _where(_lt(_abs(x), 0.25), _mul(x, _polynomial(x, _EXPM1)), _sub(_exp(x), 1.0))


def _log1p(x: Tensor) -> Tensor:
    total = _add(x, 1.0)
    lost = _div(_sub(x, _sub(total, 1.0)), total)
    return _add(_log(total), _where(_lt(_abs(x), 0.5), lost, 0.0))


def _tanh(x: Tensor) -> Tensor:
    small = _expm1(_mul(_abs(x), -2.0))
    return _copysign(_div(small, _add(small, 2.0)), x)


def _erfc(x: Tensor) -> Tensor:
    t = _div(1.0, _add(_mul(_abs(x), 0.3275911), 1.0))
    tail = _mul(_mul(t, _polynomial(t, _ERFC)), _exp(_mul(_mul(x, x), -1.0)))
    return _where(_lt(x, 0.0), _sub(2.0, tail), tail)


def _power(x: Tensor, y: Any) -> Tensor:
    y = y if isinstance(y, Tensor) else _where(_eq(x, x), y, y)
    size = _where(_eq(y, 0.0), 1.0, _exp(_mul(y, _log(_abs(x)))))
    odd = applied("ne", _mul(rounded(_mul(y, 0.5), "trunc"), 2.0), y)
    of_negative = _where(_eq(rounded(y, "trunc"), y), _where(odd, _mul(size, -1.0), size), math.nan)
    return _where(_lt(x, 0.0), of_negative, size)


def _cos(x: Tensor) -> Tensor:
    return _small_sine(_sub(math.pi / 2, _abs(_within_pi(x))))


def _sinh(x: Tensor) -> Tensor:
    return _mul(_sub(_expm1(x), _expm1(_mul(x, -1.0))), 0.5)


def _cosh(x: Tensor) -> Tensor:
    return _mul(_add(_exp(x), _exp(_mul(x, -1.0))), 0.5)


def _in_f32(
    name: str, formula: Callable[..., Tensor], text: str = "", two: bool = False
) -> Callable[..., Tensor]:
    def work(input: Tensor, *others: Any) -> Tensor:
        check_operands(name, NUMBERS, input, *others)
        if input.type not in FLOAT_TYPES:
            raise unsupported(f"pypto.{name}({input.dtype.name})")
        up, down = (widened, narrowed) if name in _CHAINED else (partial(converted, dtype="f32"), converted)
        wide = [up(each) if isinstance(each, Tensor) else each for each in (input, *others)]
        return down(formula(*wide), input.type)

    def unary(input: Tensor, precision_type: Any = None) -> Tensor:
        return work(input)

    def binary(input: Tensor, other: Any) -> Tensor:
        return work(input, other)

    return with_name_and_doc(binary if two else unary, name, text)


ceil = _in_f32("ceil", partial(rounded, rounding="ceil"), "`input` rounded up")
floor = _in_f32("floor", partial(rounded, rounding="floor"), "`input` rounded down")
trunc = _in_f32("trunc", partial(rounded, rounding="trunc"), "`input` rounded toward zero")
cbrt = _in_f32("cbrt", lambda x: _copysign(_exp(_mul(_log(_abs(x)), 1 / 3)), x), "the cube root")
copysign = _in_f32("copysign", _copysign, "`input` with the sign of `other`", two=True)
cos = _in_f32("cos", _cos, "the cosine")
cosh = _in_f32("cosh", _cosh, "the hyperbolic cosine")
erf = _in_f32("erf", lambda x: _sub(1.0, _erfc(x)), "the error function")
erfc = _in_f32("erfc", _erfc, "one minus the error function")
exp2 = _in_f32("exp2", lambda x: _exp(_mul(x, math.log(2))), "2 to the power of `input`")
expand_exp_dif = _in_f32("expand_exp_dif", lambda x, y: _exp(_sub(x, y)), "`exp(input - other)`", two=True)
expm1 = _in_f32("expm1", _expm1, "`exp(input) - 1`")
hypot = _in_f32(
    "hypot", lambda x, y: _sqrt(_add(_mul(x, x), _mul(y, y))), "the length of the hypotenuse", two=True
)
log10 = _in_f32("log10", lambda x: _div(_log(x), math.log(10)), "the logarithm to base 10")
log1p = _in_f32("log1p", _log1p, "`log(1 + input)`")
log2 = _in_f32("log2", lambda x: _div(_log(x), math.log(2)), "the logarithm to base 2")
reciprocal = _in_f32("reciprocal", lambda x: _div(1.0, x), "`1 / input`")
rsqrt = _in_f32("rsqrt", lambda x: _div(1.0, _sqrt(x)), "`1 / sqrt(input)`")
sigmoid = _in_f32("sigmoid", lambda x: _div(1.0, _add(_exp(_mul(x, -1.0)), 1.0)), "`1 / (1 + exp(-input))`")
sin = _in_f32("sin", _sin, "the sine")
sinh = _in_f32("sinh", _sinh, "the hyperbolic sine")
tan = _in_f32("tan", lambda x: _div(_sin(x), _cos(x)), "the tangent")
tanh = _in_f32("tanh", _tanh, "the hyperbolic tangent")


def round(input: Tensor, decimals: int = 0) -> Tensor:
    """Rounds to a number of decimals, with ties to even."""
    scale = 10.0 ** abs(decimals)
    there, back = (_mul, _div) if decimals >= 0 else (_div, _mul)
    return _in_f32("round", lambda x: back(rounded(there(x, scale), "even"), scale))(input)


def lrelu(other: Tensor, negative_slope: Any = 0.01) -> Tensor:
    """Returns the tensor with its negative elements multiplied by a slope."""
    return _in_f32("lrelu", lambda x: _where(_lt(x, 0.0), _mul(x, negative_slope), x))(other)


def pow(input: Tensor, other: Any, precision_type: Any = None) -> Tensor:
    """Returns `input ** other`, element by element."""
    if not isinstance(other, int | float) or not (0 < abs(other) <= 64 and other == int(other)):
        return _in_f32("pow", _power, two=True)(input, other)

    def by_squaring(x: Tensor) -> Tensor:
        total = x
        for bit in f"{abs(int(other)):b}"[1:]:
            total = _mul(_mul(total, total), x) if bit == "1" else _mul(total, total)
        return total if other > 0 else _div(1.0, total)

    check_operands("pow", NUMBERS, input)
    return by_squaring(input) if input.type in INT_TYPES and other > 0 else _in_f32("pow", by_squaring)(input)


def sign(a: Tensor) -> Tensor:
    """Returns -1, 0 or 1 for each element."""
    check_operands("sign", NUMBERS, a)
    return _sub(_lt(0, a), _lt(a, 0))


def signbit(a: Tensor) -> Tensor:
    """Returns true for each negative element, negative zero included."""
    check_operands("signbit", NUMBERS, a, result="i1")
    return converted(_is_negative(converted(a, "f32")), "i1")


def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Like `lrelu`, with one slope for each index of the second axis."""
    check_operands("prelu", FLOAT_TYPES, input)
    slopes = reshape(weight, [-1, *[1] * (input.dim - 2)])
    check_operands("prelu", FLOAT_TYPES, input, slopes)
    return _where(_lt(input, 0.0), _mul(input, slopes), input)


def isfinite(input: Tensor) -> Tensor:
    """Returns true where an element is neither infinite nor NaN."""
    check_operands("isfinite", NUMBERS, input, result="i1")
    return converted(_eq(_sub(input, input), 0), "i1")


def isnan(input: Tensor) -> Tensor:
    """Returns true where an element is NaN."""
    check_operands("isnan", NUMBERS, input, result="i1")
    return converted(applied("ne", input, input), "i1")


def _triangle(name: str, keeps: str) -> Callable[..., Tensor]:
    def call(input: Tensor, diagonal: SymInt = 0) -> Tensor:
        """Keeps the upper (`triu`) or the lower (`tril`) triangle of each matrix, and zeroes the rest."""
        check_operands(name, (*NUMBERS, "i1"), input)
        rows, cols = (positions(input.sizes, axis_of(name, dim, input.dim)) for dim in (-2, -1))
        return _where(converted(applied(keeps, _sub(cols, rows), diagonal), input.type), input, 0)

    return with_name_and_doc(call, name)


triu, tril = _triangle("triu", "ge"), _triangle("tril", "le")


def one_hot(input: Tensor, num_classes: int) -> Tensor:
    """Adds a last axis that holds 1 at each element's value, and 0 elsewhere."""
    check_operands("one_hot", INT_TYPES, input)
    classes = converted(positions((*input.sizes, num_classes), input.dim), input.type)
    return converted(_eq(classes, unsqueeze(input, -1)), "i64")


__all__ = [
    "cbrt", "ceil", "copysign", "cos", "cosh", "erf", "erfc", "exp2", "expand_exp_dif", "expm1", "floor",
    "hypot", "isfinite", "isnan", "log10", "log1p", "log2", "lrelu", "one_hot", "pow", "prelu", "reciprocal",
    "round", "rsqrt", "sigmoid", "sign", "signbit", "sin", "sinh", "tan", "tanh", "tril", "triu", "trunc",
]  # fmt: skip
