"""The ops of a `vec.func`. With `mask=`, the lanes that it leaves out become zero."""

import builtins
from typing import Any, TypeVar, overload

from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Number, as_value
from simulator.frontends.tla import access, spaces
from simulator.frontends.tla.numeric import (
    Bool,
    Float32,
    Numeric,
    as_index,
    as_numeric,
    element_type,
    literal,
    require_type,
    type_name,
)
from simulator.frontends.tla.registers import (
    LANE_TYPES,
    MaskSSA,
    Operand,
    VectorSSA,
    arithmetic,
    as_register_like,
    first_lanes,
    lanewise,
    mask_for,
    vector_of,
    zero_masked_lanes,
)
from simulator.frontends.tla.spaces import MaskPattern
from simulator.frontends.tla.state import inside, instance, one_of, refuse, state, wrong_argument
from simulator.frontends.tla.tensor import Tensor
from simulator.isa import dtypes
from simulator.isa.modes import COMPARISONS, MASK_PATTERNS

Lanes = TypeVar("Lanes", VectorSSA, Numeric)  # a register in a SIMD function, a scalar in a SIMT function
Bits = TypeVar("Bits", VectorSSA, MaskSSA)

_FLOATS = {"f16", "f32"}
_INTEGERS = {"i8", "i16", "i32"}
_ANY = dtypes.BITS
_MASKABLE = [name for name, bits in dtypes.BITS.items() if bits >= 8]
_PATTERNS = [name for name in vars(spaces.mask) if name.isupper()]


def add(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Adds lane by lane. Either operand may be a scalar."""
    return arithmetic("add", lhs, rhs, mask)


def sub(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Subtracts lane by lane. `rhs` may be a scalar."""
    return arithmetic("sub", lhs, rhs, mask)


def mul(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Multiplies lane by lane. Either operand may be a scalar."""
    return arithmetic("mul", lhs, rhs, mask)


def div(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Divides lane by lane. `rhs` may be a scalar."""
    return arithmetic("div", lhs, rhs, mask)


@overload
def max(lhs: Numeric | float, rhs: Numeric | float) -> Numeric: ...  # type: ignore[overload-overlap]


@overload
def max(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA: ...


def max(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> Any:
    """Takes the larger of each pair of lanes, or of two scalars in a SIMT function."""
    return _min_or_max("max", lhs, rhs, mask)


@overload
def min(lhs: Numeric | float, rhs: Numeric | float) -> Numeric: ...  # type: ignore[overload-overlap]


@overload
def min(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> VectorSSA: ...


def min(lhs: Operand, rhs: Operand, *, mask: MaskSSA | None = None) -> Any:
    """Takes the smaller of each pair of lanes, or of two scalars in a SIMT function."""
    return _min_or_max("min", lhs, rhs, mask)


def exp(operand: Lanes, *, mask: MaskSSA | None = None) -> Lanes:
    """Raises e to each lane, or to a scalar in a SIMT function."""
    return _unary("exp", operand, mask, _FLOATS)


def log(operand: Lanes, *, mask: MaskSSA | None = None) -> Lanes:
    """Takes the natural logarithm of each lane, or of a scalar in a SIMT function."""
    return _unary("log", operand, mask, _FLOATS)


def sqrt(operand: Lanes, *, mask: MaskSSA | None = None) -> Lanes:
    """Takes the square root of each lane, or of a scalar in a SIMT function."""
    return _unary("sqrt", operand, mask, _FLOATS)


def abs(operand: Lanes, *, mask: MaskSSA | None = None) -> Lanes:
    """Drops the sign of each lane, or of a float in a SIMT function."""
    return _unary("abs", operand, mask, _FLOATS | _INTEGERS)


def neg(operand: VectorSSA, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Negates each lane."""
    return lanewise(
        "vneg", vector_of(operand, _FLOATS | _INTEGERS, "tla.neg", "operand"), [], mask, "tla.neg"
    )


def cmp(lhs: VectorSSA, rhs: Operand, mode: str, *, mask: MaskSSA | None = None) -> MaskSSA:
    """Compares lane by lane. `mode` is "lt", "le", "gt", "ge", "eq" or "ne"."""
    name = one_of(str(mode).lower(), COMPARISONS, "tla.cmp", "mode")
    vector = vector_of(lhs, _FLOATS | {"i32"}, "tla.cmp", "lhs")
    active = mask_for(mask, vector._element, "tla.cmp")
    result = state().compute(
        f"v{name}", [vector.value, as_register_like(rhs, vector, "tla.cmp")], active.type
    )
    return MaskSSA(result if mask is None else state().compute("vand", [result, active], active.type))


@overload
def where(mask: MaskSSA, x: Operand, y: Operand) -> VectorSSA: ...


@overload
def where(mask: Numeric | bool, x: Operand, y: Operand) -> Numeric: ...


def where(mask: MaskSSA | Numeric | bool, x: Operand, y: Operand) -> Any:
    """Takes `x` where the mask is set and `y` elsewhere. In a SIMT function all three are scalars."""
    function = "tla.where"
    if state().place == "simt":
        test = instance(as_numeric(mask), Bool, function, "mask")
        left, right = _same_scalars(function, x, y)
        return Numeric.of(state().compute("select", [v.ir_value() for v in (test, left, right)], left.dtype))
    for parameter, operand in (("x", x), ("y", y)):
        if isinstance(operand, Numeric | Number) and isinstance(mask, MaskSSA):
            raise refuse("where-scalar", parameter=parameter)
    vector = vector_of(x, _ANY, function, "x")
    chosen = mask_for(instance(mask, MaskSSA, function, "mask"), vector._element, function)
    return lanewise(
        "vselect",
        vector,
        [as_register_like(vector_of(y, _ANY, function, "y"), vector, function), chosen],
        None,
        function,
    )


def full(value: Operand, dtype: type[Numeric], *, mask: MaskSSA | None = None) -> VectorSSA:
    """Puts a static number, or the one lane that `reduce` returned, into every lane."""
    function = "tla.full"
    kernel, element = (
        inside("simd", function),
        require_type(element_type(dtype, function), LANE_TYPES, function),
    )
    number = value.value if isinstance(value, Numeric) else value
    if isinstance(value, VectorSSA):
        require_type(value._element, [element], function)
        if value._valid != 1:
            raise refuse("full-vector")
        result = kernel.compute("vbroadcast", [value.value], f"v:{element}")
    elif isinstance(number, Number):
        constant = literal(int(number) if isinstance(number, bool) else number, element, function)
        result = kernel.compute("vsplat", [constant], f"v:{element}")
    elif isinstance(number, Value):
        raise refuse("full-run-time", type=type_name(element))
    else:
        raise wrong_argument(function, "value", "operand", value)
    return VectorSSA(zero_masked_lanes(result, mask, function), dtypes.lanes_of(element))


def arange(base: int | Numeric = 0, *, order: str = "increase", dtype: type[Numeric]) -> VectorSSA:
    """Numbers the lanes from `base` upwards. With order "decrease", the last lane gets `base`."""
    function = "tla.arange"
    element = require_type(element_type(dtype, function), dtypes.SIGNED, function)
    descending = one_of(str(order).lower(), ("increase", "decrease"), function, "order") == "decrease"
    kernel, start = (
        inside("simd", function),
        as_index(int(base) if isinstance(base, bool) else base, function, "base"),
    )
    first = literal(start, element, function) if isinstance(start, int) else as_value(start, element)
    return VectorSSA(
        kernel.compute("vrange", [first], f"v:{element}", descending=descending), dtypes.lanes_of(element)
    )


def gather(x: Tensor, y: VectorSSA, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Loads into each lane the element of the UB tile `x` that the same lane of `y` names (Int32)."""
    return access.gather(instance(x, Tensor, "tla.gather", "x"), y, mask)


def squeeze(src: VectorSSA, mask: MaskSSA) -> VectorSSA:
    """Moves the lanes of `mask` to the front, in order."""
    vector = vector_of(src, _FLOATS | {"i32"}, "tla.squeeze", "src")
    chosen = mask_for(instance(mask, MaskSSA, "tla.squeeze", "mask"), vector._element, "tla.squeeze")
    return lanewise("vsqueeze", vector, [chosen], None, "tla.squeeze")


def interleave(src0: VectorSSA, src1: VectorSSA) -> tuple[VectorSSA, VectorSSA]:
    """Alternates the lanes of two registers. Returns the first and the second half of that sequence."""
    return _shuffle("interleave", src0, src1)


def deinterleave(src0: VectorSSA, src1: VectorSSA) -> tuple[VectorSSA, VectorSSA]:
    """Returns the even and the odd lanes of two registers laid end to end."""
    return _shuffle("deinterleave", src0, src1)


def shift_left(source: VectorSSA, shift: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Shifts each lane left, by a scalar or by the matching lane of a vector."""
    return _shift("tla.shift_left", "vshl", source, shift, mask)


def shift_right(source: VectorSSA, shift: Operand, *, mask: MaskSSA | None = None) -> VectorSSA:
    """Shifts each lane right and keeps its sign."""
    return _shift("tla.shift_right", "vshr", source, shift, mask)


def bitwise_and(src0_reg: Bits, src1_reg: Bits, *, mask: MaskSSA | None = None) -> Bits:
    """Keeps the bits that are set in both of two vectors, or of two masks."""
    return _bitwise("and", [src0_reg, src1_reg], mask)


def bitwise_or(src0_reg: Bits, src1_reg: Bits, *, mask: MaskSSA | None = None) -> Bits:
    """Keeps the bits that are set in either of two vectors, or of two masks."""
    return _bitwise("or", [src0_reg, src1_reg], mask)


def bitwise_xor(src0_reg: Bits, src1_reg: Bits, *, mask: MaskSSA | None = None) -> Bits:
    """Keeps the bits in which two vectors, or two masks, differ."""
    return _bitwise("xor", [src0_reg, src1_reg], mask)


def bitwise_not(operand: Bits, *, mask: MaskSSA | None = None) -> Bits:
    """Flips every bit of a vector or a mask."""
    return _bitwise("not", [operand], mask)


def create_mask(*, pattern: MaskPattern | str | None = None, dtype: type[Numeric] = Float32) -> MaskSSA:
    """Returns a fixed mask, such as `tla.mask.ALL`, for vectors of `dtype`."""
    function = "tla.create_mask"
    element = require_type(element_type(dtype, function), _MASKABLE, function)
    name = one_of(
        pattern.name if isinstance(pattern, MaskPattern) else pattern, _PATTERNS, function, "pattern"
    )
    kernel, lanes = inside("simd", function), dtypes.lanes_of(element)
    if name in MASK_PATTERNS:
        return MaskSSA(kernel.compute("mask_pattern", [], f"m:{lanes}", pattern=name))
    counts = {"ALL": lanes, "ALLF": 0, "H": lanes // 2, "Q": lanes // 4}
    return MaskSSA(
        first_lanes(counts[name] if name in counts else builtins.min(lanes, int(str(name)[2:])), element)
    )


def update_mask(true_shape: int | Numeric, dtype: type[Numeric] = Float32) -> tuple[MaskSSA, Numeric]:
    """Returns a mask of the first `true_shape` lanes, and that count minus the lanes of one register."""
    function = "tla.update_mask"
    element = require_type(element_type(dtype, function), _MASKABLE, function)
    inside("simd", function)
    count = as_index(true_shape, function, "true_shape")
    return MaskSSA(first_lanes(count, element)), Numeric.of(as_value(count - dtypes.lanes_of(element), "i32"))


def _same_scalars(function: str, first: object, second: object) -> tuple[Numeric, Numeric]:
    left, right = as_numeric(first), as_numeric(second)
    if left.dtype != right.dtype:
        raise refuse("mixed-types", symbol=function, left=left.signature(), right=right.signature())
    return left, right


def _min_or_max(name: str, lhs: object, rhs: object, mask: object) -> Any:
    if state().place != "simt" or mask is not None:
        return arithmetic(name, lhs, rhs, mask)
    left, right = _same_scalars(f"tla.{name}", lhs, rhs)
    require_type(left.dtype, LANE_TYPES, f"tla.{name}")
    return Numeric.of(state().binary(name, left.ir_value(), right.ir_value()))


def _unary(name: str, operand: object, mask: object, allowed: set[str]) -> Any:
    function = f"tla.{name}"
    if not isinstance(operand, Numeric | Number) or mask is not None:
        return lanewise(f"v{name}", vector_of(operand, allowed, function, "operand"), [], mask, function)
    if state().place != "simt":
        raise refuse("scalar-operands", function=function)
    scalar = as_numeric(operand)
    element = require_type(scalar.dtype, _FLOATS | {"bf16"}, function)
    return Numeric.of(state().compute(name, [scalar.ir_value()], element))


def _shuffle(name: str, src0: object, src1: object) -> tuple[VectorSSA, VectorSSA]:
    function = f"tla.{name}"
    first = vector_of(src0, LANE_TYPES, function, "src0")
    operands = [first.value, as_register_like(vector_of(src1, LANE_TYPES, function, "src1"), first, function)]
    low, high = (
        inside("simd", function).compute(f"v{name}", operands, first.value.type, half=h) for h in (0, 1)
    )
    return first.like(low), first.like(high)


def _shift(function: str, name: str, source: object, shift: Any, mask: object) -> VectorSSA:
    vector = vector_of(source, _INTEGERS, function, "source")
    if not isinstance(shift, VectorSSA):
        shift = as_index(shift, function, "shift")
        if isinstance(shift, int) and not 0 <= shift < 2**15:
            raise wrong_argument(function, "shift", "not-negative", shift)
        shift = builtins.min(shift, 127) if isinstance(shift, int) else Numeric.of(shift)
    elif shift._valid != vector._valid:
        variant = "shift-lanes" if shift._element == vector._element else "vector-types"
        raise refuse(variant, function=function, left=vector.signature(), right=shift.signature())
    return lanewise(name, vector, [as_register_like(shift, vector, function, "shift")], mask, function)


def _bitwise(name: str, operands: list[Any], mask: object) -> Any:
    function, first = f"tla.bitwise_{name}", operands[0]
    if not isinstance(first, MaskSSA):
        vector = vector_of(first, _FLOATS | _INTEGERS if name == "not" else _ANY, function, "src0_reg")
        others = [
            as_register_like(vector_of(o, _ANY, function, "src1_reg"), vector, function) for o in operands[1:]
        ]
        return lanewise(f"v{name}", vector, others, mask, function)
    kernel, kind = inside("simd", function), first.value.type
    for other in (*operands[1:], *([] if mask is None else [mask])):
        other = instance(other, MaskSSA, function, "mask")
        if other.value.type != kind:
            raise refuse("vector-types", function=function, left=first.signature(), right=other.signature())
    result = kernel.compute(f"v{name}", [operand.value for operand in operands], kind)
    return MaskSSA(
        kernel.compute("vand", [result, mask.value], kind) if isinstance(mask, MaskSSA) else result
    )
