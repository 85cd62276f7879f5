"""Scalar types. Unlike Python and C, the language never converts between them on its own."""

import operator
from collections.abc import Collection
from typing import Any, ClassVar, Generic, TypeVar, get_origin

from simulator.compiler.ir.ops import OPS
from simulator.compiler.staging import builder
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Number, Scalar, natural_type
from simulator.frontends.tla.state import refuse, state, wrong_argument
from simulator.isa import dtypes
from simulator.isa.modes import COMPARISONS

T = TypeVar("T")
TYPES: dict[str, type["Numeric"]] = {}
_MISSING_CASTS = {("i16", "bf16"), ("bf16", "i8"), ("bf16", "i16"), ("bf16", "i64")}
_PYTHON = {"/": "truediv", "//": "floordiv", "%": "mod", "<<": "lshift", ">>": "rshift"}


class Numeric(Scalar):
    """A scalar of a fixed type. `tla.Int32(3)` is static; whatever is computed from it is not."""

    dtype = ""
    width: ClassVar[int] = 0
    signed: ClassVar[bool] = True
    is_integer: ClassVar[bool] = False
    is_float: ClassVar[bool] = False

    def __init_subclass__(cls, dtype: str = "") -> None:
        if dtype:
            cls.dtype, cls.width, cls.signed = dtype, dtypes.BITS[dtype], dtype[0] != "u" and dtype != "i1"
            TYPES[dtype] = cls

    def __init__(self, value: Any) -> None:
        element_type(type(self), type(self).__name__, "type")
        if isinstance(value, Scalar):
            static = float if self.is_float else int
            value = static(value.value) if not isinstance(value.value, Value) else value.value
        if isinstance(value, Value):
            value = value if value.type == self.dtype else _convert(value, self.dtype)
        elif not isinstance(value, Number):
            raise wrong_argument(f"tla.{type(self).__name__}", "value", "number", value)
        self.value = value

    @classmethod
    def of(cls, value: Scalar | Value | Number) -> "Numeric":
        if isinstance(value, Scalar):
            return value if isinstance(value, Numeric) else TYPES[value.dtype](value.value)
        return TYPES[value.type if isinstance(value, Value) else natural_type(value)](value)

    @classmethod
    def binary(cls, name: str, symbol: str, left: Scalar | Number, right: Scalar | Number) -> "Numeric":
        first, second = cls.of(left), cls.of(right)
        if type(first) is not type(second):
            raise _mixed_types(symbol, left, right)
        if first.is_integer and symbol in ("/", "**"):
            raise refuse("integer-operator", symbol=symbol, type=first.signature())
        if builder.active.get() is None:
            result = getattr(operator, f"__{_PYTHON.get(symbol, name)}__")(first.value, second.value)
            return (Bool if name in COMPARISONS else type(first))(result)
        if first.dtype not in OPS[name].elements or first.is_float and symbol == "//":
            raise refuse("operator-type", symbol=symbol, type=first.signature())
        _require_signed(first.dtype)
        return cls.of(state().binary(name, first.ir_value(), second.ir_value()))

    def to(self, dtype: Any) -> Any:
        """Converts to another scalar type. A float becomes an integer by dropping its fraction."""
        if dtype in (int, float, bool):
            return dtype(self.static("python-number"))
        return TYPES[element_type(dtype, "to", "dtype")](self)

    def bitcast(self, dtype: type["Numeric"]) -> "Numeric":
        """Reads the same bits as another type of the same width."""
        target = element_type(dtype, "bitcast", "dtype")
        if dtype.width != self.width:
            raise refuse("bitcast-width", source=self.signature(), target=dtype.__name__)
        if target == self.dtype:
            return self
        _require_signed(self.dtype, target)
        return dtype(state().compute("bitcast", [self.ir_value()], target))

    def ir_value(self) -> Value:
        if self.is_integer and isinstance(self.value, float) and not self.value.is_integer():
            raise refuse("literal-range", value=repr(self.value), type=self.signature())
        return super().ir_value()

    def signature(self) -> str:
        return type(self).__name__

    def _unary(self, name: str) -> Scalar:
        if not isinstance(self.value, Value):
            return type(self)(getattr(operator, name)(self.value))
        if self.dtype not in OPS[name].elements:
            raise refuse("operator-type", symbol="-" if name == "neg" else name, type=self.signature())
        _require_signed(self.dtype)
        return super()._unary(name)

    def __invert__(self) -> Scalar:
        return type(self)(~int(self.value)) if isinstance(self.value, int) else super().__invert__()

    def __repr__(self) -> str:
        return f"{self.signature()}({f'<{self.dtype}>' if isinstance(self.value, Value) else self.value})"


class Integer(Numeric):
    """The base of the integer types."""

    is_integer = True


class Float(Numeric):
    """The base of the floating-point types."""

    is_float = True


class Bool(Integer, dtype="i1"):
    """The result of a comparison."""


class Int8(Integer, dtype="i8"):
    """A signed integer of 8 bits."""


class Int16(Integer, dtype="i16"):
    """A signed integer of 16 bits."""


class Int32(Integer, dtype="i32"):
    """A signed integer of 32 bits: the type of loop variables and of Python's ints."""


class Int64(Integer, dtype="i64"):
    """A signed integer of 64 bits."""


class UInt8(Integer, dtype="u8"):
    """An unsigned integer of 8 bits."""


class UInt16(Integer, dtype="u16"):
    """An unsigned integer of 16 bits."""


class UInt32(Integer, dtype="u32"):
    """An unsigned integer of 32 bits."""


class UInt64(Integer, dtype="u64"):
    """An unsigned integer of 64 bits."""


class Float16(Float, dtype="f16"):
    """IEEE half precision."""


class BFloat16(Float, dtype="bf16"):
    """The upper half of a Float32: its range, with 7 mantissa bits."""


class Float32(Float, dtype="f32"):
    """IEEE single precision: the type of Python's floats."""


class Float8E4M3FN(Float, dtype="f8e4m3fn"):
    """An 8-bit float up to 448, with no infinity."""


class Float8E5M2(Float, dtype="f8e5m2"):
    """An 8-bit float up to 57344."""


class Float8E8M0(Float, dtype="f8e8m0"):
    """A microscaling factor: 2 to the power of the byte minus 127."""


class Float4E2M1(Float, dtype="f4e2m1"):
    """A 4-bit float up to 6, packed two to a byte."""


class Float4E1M2(Float, dtype="f4e1m2"):
    """A 4-bit float up to 1.75, packed two to a byte."""


class Constexpr(Generic[T]):
    """Marks a kernel parameter as static: the kernel is compiled for its value."""

    @classmethod
    def is_constexpr_annotation(cls, annotation: Any) -> bool:
        if isinstance(annotation, str):
            return annotation.partition("[")[0].strip().rpartition(".")[2] == cls.__name__
        return cls in (annotation, get_origin(annotation))


def as_numeric(obj: Any) -> Numeric:
    """Makes a Bool, Int32 or Float32 of a Python number, so that run-time code may reassign its variable."""
    if not isinstance(obj, Scalar | Number):
        raise wrong_argument("tla.as_numeric", "obj", "number", obj)
    return Numeric.of(obj)


def cast(obj: Any, type_: type[Numeric]) -> Numeric:
    """Converts a scalar or a Python number to a scalar type."""
    if type_ in (Numeric, Integer, Float) and isinstance(obj, type_):
        return obj
    return TYPES[element_type(type_, "tla.cast", "type_")](obj)


def element_type(dtype: object, function: str, parameter: str = "dtype") -> str:
    """Returns the IR's name for a type such as `tla.Float32`."""
    if not (isinstance(dtype, type) and issubclass(dtype, Numeric) and dtype.dtype):
        raise wrong_argument(function, parameter, "type", dtype)
    return dtype.dtype


def type_name(dtype: str) -> str:
    return TYPES[dtype].__name__


def require_type(dtype: str, allowed: Collection[str], function: str) -> str:
    if dtype not in allowed:
        names = [kind.__name__ for name, kind in TYPES.items() if name in allowed]
        raise refuse("element-type", function=function, type=type_name(dtype), allowed=names)
    return dtype


def as_index(value: object, function: str, parameter: str) -> Index:
    """Returns a signed integer as a Python int if it is static, or else as a scalar that mixes freely."""
    if isinstance(value, Scalar) and value.dtype in dtypes.SIGNED:
        if not isinstance(value.value, Value):
            return int(value.value)
        return Scalar(value.value if value.dtype == "i64" else state().convert(value.value, "i32"))
    if isinstance(value, bool) or not isinstance(value, int):
        raise wrong_argument(function, parameter, "index", value)
    return int(value)


def literal(number: Number, dtype: str, function: str) -> Value:
    """Returns a Python number as a constant of a type that can hold it."""
    if isinstance(number, bool):
        raise wrong_argument(function, "value", "number", number)
    if dtype in dtypes.INTEGERS and (number % 1 != 0 or dtypes.wrap(int(number), dtype) != number):
        raise refuse("literal-range", value=repr(number), type=type_name(dtype))
    _require_signed(dtype)
    require_type(dtype, dtypes.SIGNED | {"f16", "bf16", "f32"}, function)
    return state().constant(number, dtype)


def _convert(value: Value, dtype: str) -> Value:
    pair = {value.type, dtype}
    _require_signed(*pair)
    same_width = pair <= dtypes.FLOATS and dtypes.BITS[value.type] == dtypes.BITS[dtype]
    missing = (value.type, dtype) in _MISSING_CASTS or pair & (dtypes.FP4 | {"f8e8m0"})
    if missing or same_width and state().place != "simt":
        raise refuse("scalar-cast", source=type_name(value.type), target=type_name(dtype))
    return state().convert(value, dtype)


def _require_signed(*types: str) -> None:
    for dtype in types:
        if dtype.startswith("u"):
            raise refuse("unsigned", type=type_name(dtype))


def _mixed_types(symbol: str, left: Scalar | Number, right: Scalar | Number) -> Exception:
    fields = {"symbol": symbol, "left": Numeric.of(left).signature(), "right": Numeric.of(right).signature()}
    for number, other in ((left, right), (right, left)):
        if isinstance(number, Scalar) or not isinstance(other, Numeric):
            continue
        if other.is_float or isinstance(number, int):
            mended = repr(float(number)) if other.dtype == "f32" else f"tla.{other.signature()}({number})"
            return refuse("mixed-literal", literal=repr(number), mended=mended, **fields)
    return refuse("mixed-types", **fields)
