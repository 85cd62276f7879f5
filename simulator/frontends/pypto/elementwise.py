"""Elementwise ops that are one instruction each, and the pieces from which the others are built."""

from collections.abc import Callable, Collection, Sequence
from numbers import Real
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.compiler.staging.folding import Value
from simulator.frontends.pypto.state import refuse, state, unsupported
from simulator.frontends.pypto.symbolic import SymbolicScalar, ir_value
from simulator.frontends.pypto.tensor import (
    Shape,
    Tensor,
    ir_type,
    new_tensor,
    operand,
    require_same_type,
    require_type,
)
from simulator.frontends.pypto.tiling import check_vector_tile
from simulator.frontends.pypto.types import CastMode, DataType, Element, SaturationMode
from simulator.isa.dtypes import INTEGERS, SIGNED
from simulator.isa.modes import COMPARISONS

FLOAT_TYPES = ("f16", "bf16", "f32")
INT_TYPES = tuple(sorted(INTEGERS - {"i1"}))
NUMBERS = (*FLOAT_TYPES, *INT_TYPES)

_WORKED_IN_F32 = {"abs", "add", "div", "exp", "log", "max", "min", "mul", "neg", "sqrt", "sub"}  # for bf16
_ROUNDINGS = {"RINT": "even", "ROUND": "away", "FLOOR": "floor", "CEIL": "ceil", "TRUNC": "trunc"}
# These keep the low bits unless told to saturate. Every other cast to an integer saturates.
_WRAPPING = {("f16", "u8"), ("f16", "i8"), ("f32", "i16"), ("f16", "i16"), ("i64", "i32"), ("i32", "i16")}


def broadcast(op: str, shapes: Sequence[Shape]) -> Shape:
    rank = max(map(len, shapes))
    by_axis = [set(sizes) for sizes in zip(*((1,) * (rank - len(s)) + s for s in shapes), strict=True)]
    if any(len(sizes - {1}) > 1 for sizes in by_axis):
        raise refuse("broadcast", op=op, shapes=[str(list(shape)) for shape in shapes])
    return tuple(map(max, by_axis))


def constant(op: str, number: Any, dtype: str, sizes: Shape = (1,), valid: Sequence[Value] = ()) -> Tensor:
    number = number.value if isinstance(number, Element) else number
    held = "u8" if dtype == "i1" else dtype
    if isinstance(number, SymbolicScalar):
        value = ir_value(number)
    elif isinstance(number, Real):
        value = state().constant(bool(number) if dtype == "i1" else number, held)  # type: ignore[arg-type]
    else:
        raise refuse("not-an-operand", op=op, got=describe(number))
    return new_tensor(
        "fill", [], sizes, dtype, args=[value, *(valid or map(ir_value, sizes))], label="constant"
    )


def applied(function: str, *operands: Any, dtype: str = "", sizes: Shape = (), **attrs: Any) -> Tensor:
    """Emits one step, unchecked. Numbers take the type of the first tensor."""
    kind = next(each.type for each in operands if isinstance(each, Tensor))
    if kind == "bf16" and function in _WORKED_IN_F32:
        wide = [widened(each) if isinstance(each, Tensor) else each for each in operands]
        return narrowed(applied(function, *wide), kind)
    inputs = [each if isinstance(each, Tensor) else constant(function, each, kind) for each in operands]
    sizes = sizes or broadcast(function, [each.sizes for each in inputs])
    how = {"function": function, "label": function, "rounding": "even", "saturate": False} | attrs
    return new_tensor("map", inputs, sizes, dtype or kind, **how)


def converted(input: Tensor, dtype: str, rounding: str = "even", saturate: bool = False) -> Tensor:
    if input.type == dtype:
        return input
    if dtype == "i1":
        return applied("cast", applied("ne", input, 0), dtype=dtype)
    return applied("cast", input, dtype=dtype, rounding=rounding, saturate=saturate)


def widened(input: Tensor) -> Tensor:
    """Returns the operand in f32.

    As in the vendor's AutoCast pass, a bf16 result from the same loop body is used before its rounding.
    """
    scope, unrounded = input.unrounded or (None, input)
    return unrounded if scope is state().scopes[-1] else converted(input, "f32")


def narrowed(wide: Tensor, dtype: str) -> Tensor:
    result = converted(wide, dtype)
    if dtype == "bf16":
        result.unrounded = state().scopes[-1], wide
    return result


def rounded(input: Tensor, rounding: str) -> Tensor:
    """Rounds to whole numbers, keeping f32 values from 2**23 on, which are whole already."""
    wide = converted(input, "f32")
    whole = converted(converted(wide, "i32", rounding, saturate=True), "f32")
    return converted(applied("where", applied("lt", applied("abs", wide), 2.0**23), whole, wide), input.type)


def check_operands(op: str, types: Collection[str], *operands: Any, result: str = "") -> None:
    """Applies the rules of an elementwise op whose first operand is a tensor."""
    first = operand(op, operands[0])
    tensors = [operand(op, each) for each in operands if isinstance(each, Tensor)]
    for each in operands:
        if not isinstance(each, Tensor | Real | Element | SymbolicScalar):
            raise refuse("not-an-operand", op=op, got=describe(each))
    require_same_type(op, *tensors)
    require_type(op, first, types)
    for each in operands:
        if first.type in INT_TYPES and isinstance(each, Real) and each % 1:
            raise refuse("fraction", op=op, got=describe(each), type=first.dtype.name)
    sizes = broadcast(op, [each.sizes for each in tensors])
    distinct = {each.number: (each.sizes, each.type) for each in tensors}
    check_vector_tile(op, [*distinct.values()], (sizes, result or first.type))


def with_name_and_doc(call: Callable[..., Tensor], name: str, text: str = "") -> Callable[..., Tensor]:
    """Names a generated function, so that Python's errors about its arguments show the vendor's name."""
    call.__name__ = call.__qualname__ = name
    call.__doc__ = call.__doc__ or f"Returns {text}, element by element."
    return call


def _unary(name: str, function: str, types: Collection[str], text: str) -> Callable[..., Tensor]:
    def call(input: Tensor, precision_type: Any = None) -> Tensor:
        check_operands(name, types, input)
        return applied(function, input)

    return with_name_and_doc(call, name, text)


def _binary(name: str, function: str, types: Collection[str], text: str) -> Callable[..., Tensor]:
    def call(input: Any, other: Any) -> Tensor:
        either_first = function in ("min", "max", "shl", "shr") and not isinstance(input, Tensor)
        compares = function in COMPARISONS
        check_operands(
            name, types, *((other, input) if either_first else (input, other)), result="i1" * compares
        )
        result = applied(function, input, other)
        return applied("cast", result, dtype="i1") if compares else result

    return with_name_and_doc(call, name, text)


def _scaled(function: str, text: str) -> Callable[..., Tensor]:
    def call(input: Tensor, other: Any, *, alpha: float = 1) -> Tensor:
        check_operands(function, NUMBERS, input, other)
        return applied(function, input, other if alpha == 1 else other * alpha)

    return with_name_and_doc(call, function, text)


add = _scaled("add", "`input + alpha * other`")
sub = _scaled("sub", "`input - alpha * other`")
exp = _unary("exp", "exp", FLOAT_TYPES, "e to the power of `input`")
log = _unary("log", "log", FLOAT_TYPES, "the natural logarithm")
sqrt = _unary("sqrt", "sqrt", FLOAT_TYPES, "the square root")
abs = _unary("abs", "abs", NUMBERS, "the absolute value")
neg = _unary("neg", "neg", NUMBERS, "`-input`")
bitwise_not = _unary("bitwise_not", "not", INT_TYPES, "`~input`")
mul = _binary("mul", "mul", NUMBERS, "`input * other`")
maximum = _binary("maximum", "max", NUMBERS, "the larger of two")
minimum = _binary("minimum", "min", NUMBERS, "the smaller of two")
lt = _binary("lt", "lt", NUMBERS, "`input < other`")
le = _binary("le", "le", NUMBERS, "`input <= other`")
gt = _binary("gt", "gt", NUMBERS, "`input > other`")
ge = _binary("ge", "ge", NUMBERS, "`input >= other`")
eq = _binary("eq", "eq", NUMBERS, "`input == other`")
ne = _binary("ne", "ne", NUMBERS, "`input != other`")
bitwise_and = _binary("bitwise_and", "and", INT_TYPES, "`input & other`")
bitwise_or = _binary("bitwise_or", "or", INT_TYPES, "`input | other`")
bitwise_xor = _binary("bitwise_xor", "xor", INT_TYPES, "`input ^ other`")
bitwise_left_shift = _binary("bitwise_left_shift", "shl", sorted(SIGNED), "`input << other`")
bitwise_right_shift = _binary("bitwise_right_shift", "shr", sorted(SIGNED), "`input >> other`")
greater = gt


def div(input: Tensor, other: Any, precision_type: Any = None) -> Tensor:
    """Returns `input / other`, element by element."""
    check_operands("div", NUMBERS, input, other)
    if input.type not in FLOAT_TYPES:
        raise unsupported(f"pypto.div({input.dtype.name})")
    return applied("div", input, other)


def relu(a: Tensor) -> Tensor:
    """Returns `a` with zero for each negative element."""
    check_operands("relu", NUMBERS, a)
    return applied("max", a, 0)


def clip(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """Returns `input` held between two bounds, each a number, a tensor or None."""
    for function, bound in (("max", min), ("min", max)):
        if bound is not None:
            check_operands("clip", NUMBERS, input, bound)
            input = applied(function, input, bound)
    return input


def logical_not(input: Tensor) -> Tensor:
    """Returns true where `input` is zero."""
    check_operands("logical_not", (*NUMBERS, "i1"), input, result="i1")
    return applied("eq", converted(input, "i1"), 0)


def logical_and(input: Tensor, other: Tensor) -> Tensor:
    """Returns true where neither operand is zero."""
    for each in (input, other):
        check_operands("logical_and", (*NUMBERS, "i1"), each, result="i1")
    return applied("and", converted(input, "i1"), converted(other, "i1"))


def where(condition: Tensor, input: Any, other: Any) -> Tensor:
    """Returns `input` where the condition holds, and `other` elsewhere."""
    if operand("where", condition).type == "u8":
        raise unsupported("pypto.where(DT_UINT8)")
    check_operands("where", ("i1",), condition)
    choices = [each for each in (input, other) if isinstance(each, Tensor)]
    if choices:
        check_operands("where", (*NUMBERS, "i1"), *choices)
    dtype = choices[0].type if choices else ir_type(input.dtype) if isinstance(input, Element) else "f32"
    return applied("where", converted(condition, dtype), input, other)


def _to_odd(input: Tensor) -> Tensor:
    """Rounds to odd. The midpoint of the two f16 neighbours rounds to the even one, so take the other."""
    low, high = (converted(input, "f16", rounding) for rounding in ("floor", "ceil"))
    middle = applied("mul", applied("add", converted(low, "f32"), converted(high, "f32")), 0.5)
    return applied("where", applied("eq", converted(middle, "f16"), low), high, low)


def cast(
    input: Tensor, dtype: DataType, mode: Any = CastMode.CAST_NONE, satmode: Any = SaturationMode.OFF
) -> Tensor:
    """Converts to another type. By default a float rounds to nearest, and an integer truncates."""
    source, target = operand("cast", input).type, ir_type(dtype)
    for parameter, given, kind in (("mode", mode, CastMode), ("satmode", satmode, SaturationMode)):
        if not isinstance(given, kind):
            raise refuse(
                "choice", op="cast", parameter=parameter, got=describe(given), choices=[*map(str, kind)]
            )
    if source == target and mode in (CastMode.CAST_NONE, CastMode.CAST_ODD):
        return input
    if not {source, target} <= {*NUMBERS, "i1"}:
        raise unsupported(f"pypto.cast({input.dtype.name}, {dtype.name})")
    if {source, target} & {"i8", "u8"} and {source, target} & {"f32", "bf16"}:
        raise refuse("cast-pair", source=input.dtype.name, target=dtype.name)
    check_operands("cast", (source,), input, result=target)
    if (source, target, mode) == ("f32", "f16", CastMode.CAST_ODD):  # No other pair has that mode.
        return _to_odd(input)
    rounding = _ROUNDINGS.get(mode.name.removeprefix("CAST_"), "trunc" if target in INT_TYPES else "even")
    if source == target and source in FLOAT_TYPES:
        return rounded(input, rounding)
    saturates = target in INT_TYPES and (satmode is SaturationMode.ON or (source, target) not in _WRAPPING)
    return converted(input, target, rounding, saturates)


__all__ = [
    "abs", "add", "bitwise_and", "bitwise_left_shift", "bitwise_not", "bitwise_or", "bitwise_right_shift",
    "bitwise_xor", "cast", "clip", "div", "eq", "exp", "ge", "greater", "gt", "le", "log", "logical_and",
    "logical_not", "lt", "maximum", "minimum", "mul", "ne", "neg", "relu", "sqrt", "sub", "where",
]  # fmt: skip
