"""Vector registers and masks, and the ops that take a scalar where a vector would do."""

from collections.abc import Collection, Iterator
from enum import Enum
from typing import Any

from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Number, as_value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.tla.numeric import TYPES, Numeric, element_type, literal, require_type, type_name
from simulator.frontends.tla.params import CastParams, RegSlot, RoundMode, SatMode
from simulator.frontends.tla.state import inside, instance, refuse, state, wrong_argument
from simulator.isa.dtypes import SIGNED, lanes_of, size_of

LANE_TYPES = SIGNED | {"f16", "bf16", "f32"}
CASTS = {
    "i8": ("i16", "i32", "f16"),
    "i16": ("i8", "i32", "f16", "f32"),
    "i32": ("i8", "i16", "i64", "f32"),
    "i64": ("i32", "f32"),
    "f16": ("i8", "i16", "f32"),
    "bf16": ("i32", "f32"),
    "f32": ("i16", "i32", "i64", "f16", "bf16"),
}
_REDUCIBLE = {"f16", "f32", "i16", "i32"}
_ROUNDINGS = dict(zip(RoundMode, ("away", "floor", "ceil", "trunc"), strict=True))


class ReductionOp(Enum):
    """What `VectorSSA.reduce` computes."""

    ADD, MAX, MIN = "add", "max", "min"


class Register(Staged):
    def __init__(self, value: Value) -> None:
        self.value = value

    def parts(self) -> list[Value]:
        return [self.value]

    def __bool__(self) -> bool:
        raise refuse("register-condition")


class MaskSSA(Register):
    """One bit for each lane of a vector register."""

    def with_parts(self, parts: Iterator[Value]) -> "MaskSSA":
        return MaskSSA(next(parts))

    def signature(self) -> str:
        return f"MaskSSA[{self.value.type[2:]}]"


def _refused_operator(symbol: str, way_out: str) -> Any:
    def method(self: "VectorSSA", other: object = None) -> Any:
        raise refuse("vector-operator", symbol=symbol, way_out=way_out)

    return method


class VectorSSA(Register):
    """A vector register: 256 bytes, which is 64 Float32 or 128 Float16 lanes."""

    def __init__(self, value: Value, valid: int | None) -> None:
        self.value = value
        self._element = value.type[2:]
        self._valid = valid  # the lanes that hold data, if that is static

    def reduce(
        self, kind: ReductionOp, *, mask: MaskSSA, init_value: None = None, reduction_profile: None = None
    ) -> "VectorSSA":
        """Combines the lanes of `mask` into lane 0. `tla.full` spreads that over all lanes again."""
        function = "VectorSSA.reduce"
        require_type(self._element, _REDUCIBLE, function)
        for name, option in (("init_value", init_value), ("reduction_profile", reduction_profile)):
            if option is not None:
                raise wrong_argument(function, name, "none", option)
        operands = [self.value, mask_for(instance(mask, MaskSSA, function, "mask"), self._element, function)]
        name = instance(kind, ReductionOp, function, "kind").value
        return VectorSSA(inside("simd", function).compute("vreduce", operands, self.value.type, kind=name), 1)

    def to(self, dst_type: type[Numeric], params: CastParams, mask: MaskSSA | None = None) -> "VectorSSA":
        """Converts each lane. It does not pack: a wide lane pairs with the narrow lane in its `reg_slot`."""
        function = "VectorSSA.to"
        target = require_type(element_type(dst_type, function, "dst_type"), LANE_TYPES, function)
        if target not in CASTS[require_type(self._element, LANE_TYPES, function)]:
            targets = [type_name(name) for name in CASTS[self._element]]
            raise refuse(
                "vector-cast", source=type_name(self._element), target=dst_type.__name__, targets=targets
            )
        instance(params, CastParams, function, "params")
        slot = list(RegSlot).index(instance(params.reg_slot, RegSlot, "CastParams", "reg_slot"))
        attrs = {
            "slot": slot,
            "saturate": instance(params.sat_mode, SatMode, "CastParams", "sat_mode") is SatMode.SAT,
            "rounding": _ROUNDINGS[instance(params.round_mode, RoundMode, "CastParams", "round_mode")],
        }
        ratio, valid = size_of(target) // size_of(self._element), self._valid
        if valid is not None and ratio != 1:
            valid = len(range(slot, valid, ratio)) if ratio else None
        if valid == 0:
            raise refuse("cast-slot", slot=slot, lanes=self._valid)
        operands = [self.value, mask_for(mask, self._element, function)]
        return VectorSSA(inside("simd", function).compute("vcast", operands, f"v:{target}", **attrs), valid)

    def __add__(self, other: "Operand") -> "VectorSSA":
        return arithmetic("add", self, other)

    def __sub__(self, other: "Operand") -> "VectorSSA":
        return arithmetic("sub", self, other)

    def __mul__(self, other: "Operand") -> "VectorSSA":
        return arithmetic("mul", self, other)

    def __truediv__(self, other: "Operand") -> "VectorSSA":
        return arithmetic("div", self, other)

    __radd__, __rmul__ = __add__, __mul__
    __rsub__ = _refused_operator("x - v", "tla.full(x, dtype) - v")
    __rtruediv__ = _refused_operator("x / v", "tla.full(x, dtype) / v")
    __neg__ = _refused_operator("-v", "tla.neg(v)")
    __abs__ = _refused_operator("abs(v)", "tla.abs(v)")
    __lt__ = __le__ = __gt__ = __ge__ = _refused_operator(
        "<, <=, >, >=, min, max", 'tla.cmp(v, x, "lt"), tla.min, tla.max'
    )

    __eq__ = __ne__ = _refused_operator("==, !=", 'tla.cmp(v, x, "eq")')

    def like(self, value: Value) -> "VectorSSA":
        return VectorSSA(value, self._valid)

    def with_parts(self, parts: Iterator[Value]) -> "VectorSSA":
        return self.like(next(parts))

    def signature(self) -> str:
        return f"VectorSSA[{self._valid or '?'} x {type_name(self._element)}]"


Operand = VectorSSA | Numeric | int | float


def first_lanes(count: Any, element: str) -> Value:
    return state().compute("mask_first", [as_value(count)], f"m:{lanes_of(element)}")


def mask_for(mask: object, element: str, function: str) -> Value:
    """Returns a mask that fits a vector of this type. None stands for all lanes."""
    inside("simd", function)
    if mask is None:
        return first_lanes(lanes_of(element), element)
    value = instance(mask, MaskSSA, function, "mask").value
    if value.type != f"m:{lanes_of(element)}":
        fields = {"type": type_name(element), "needed": lanes_of(element), "lanes": int(value.type[2:])}
        raise refuse("mask-lanes", function=function, **fields)
    return value


def lanewise(name: str, vector: VectorSSA, others: list[Value], mask: object, function: str) -> VectorSSA:
    """Emits an op on every lane, then zeroes the lanes that a mask leaves out."""
    result = inside("simd", function).compute(name, [vector.value, *others], vector.value.type)
    return vector.like(zero_masked_lanes(result, mask, function))


def zero_masked_lanes(value: Value, mask: object, function: str) -> Value:
    if mask is None:
        return value
    return state().compute("vkeep", [value, mask_for(mask, value.type[2:], function)], value.type)


def as_register_like(operand: object, vector: VectorSSA, function: str, parameter: str = "rhs") -> Value:
    """Returns a second operand as a register of the first one's type. A scalar goes into every lane."""
    element = vector._element
    if isinstance(operand, VectorSSA):
        if operand._element != element:
            raise refuse(
                "vector-types", function=function, left=type_name(element), right=type_name(operand._element)
            )
        return operand.value
    if not isinstance(operand, Numeric | Number):
        raise wrong_argument(function, parameter, "operand", operand)
    number = operand.value if isinstance(operand, Numeric) else operand
    scalar = (
        TYPES[element](number).ir_value() if isinstance(number, Value) else literal(number, element, function)
    )
    return inside("simd", function).compute("vsplat", [scalar], vector.value.type)


def vector_of(operand: object, allowed: Collection[str], function: str, parameter: str) -> VectorSSA:
    if hasattr(operand, "layout_tag"):
        raise refuse("tensor-operand", function=function, name=operand._name)  # type: ignore[attr-defined]
    vector = instance(operand, VectorSSA, function, parameter)
    require_type(vector._element, allowed, function)
    return vector


def arithmetic(name: str, lhs: object, rhs: object, mask: object = None) -> VectorSSA:
    function = f"tla.{name}"
    if name not in ("sub", "div") and isinstance(lhs, Numeric | Number) and isinstance(rhs, VectorSSA):
        lhs, rhs = rhs, lhs
    if isinstance(lhs, Numeric | Number) and isinstance(rhs, Numeric | Number):
        raise refuse("scalar-operands", function=function)
    vector = vector_of(lhs, LANE_TYPES - {"i8", "bf16"} if name == "div" else LANE_TYPES, function, "lhs")
    if vector._element == "bf16" and name != "sub" and isinstance(rhs, Numeric | Number):
        raise refuse("bfloat-scalar", function=function)
    if hasattr(rhs, "layout_tag"):
        vector_of(rhs, (), function, "rhs")
    return lanewise(f"v{name}", vector, [as_register_like(rhs, vector, function)], mask, function)
