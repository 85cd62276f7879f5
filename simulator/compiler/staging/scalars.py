"""Scalars whose value is known only when the kernel runs."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from simulator.compiler.staging.builder import current
from simulator.compiler.staging.errors import staging_error
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.trees import Staged
from simulator.isa.dtypes import BITS, FLOATS, INTEGERS, wrap

Number = bool | int | float


def natural_type(number: Number) -> str:
    """Returns the type that a Python number has when nothing else decides it."""
    if isinstance(number, float):
        return "f32"
    return "i1" if isinstance(number, bool) else "i32" if wrap(number, "i32") == number else "i64"


def _operator(name: str, symbol: str, reflected: bool = False) -> Callable[["Scalar", Any], Any]:
    def method(self: "Scalar", other: Any) -> Any:
        if not isinstance(other, Scalar | Number):
            return NotImplemented
        return self.binary(name, symbol, *((other, self) if reflected else (self, other)))

    return method


class Scalar(Staged):
    """A number of the program. Mixed types are promoted as in C; a dialect may override `binary`.

    `value` is a Python number while the scalar is still static. Integer `//` and `%` truncate.
    """

    dtype: str
    value: Value | Number

    def __init__(self, value: Value | Number, dtype: str | None = None) -> None:
        self.value = value
        self.dtype = dtype or (value.type if isinstance(value, Value) else natural_type(value))

    @classmethod
    def of(cls, value: "Scalar | Value | Number") -> "Scalar":
        """Returns the dialect's scalar for a value of the program or a Python number."""
        return value if isinstance(value, Scalar) else cls(value)

    @classmethod
    def binary(cls, name: str, symbol: str, left: "Scalar | Number", right: "Scalar | Number") -> "Scalar":
        types = (cls.of(left).dtype, cls.of(right).dtype)
        dtype = max(types, key=lambda type: (type in FLOATS, BITS[type]))
        if symbol == "/" and dtype in INTEGERS:
            dtype = "f32"
        return cls.of(current().binary(name, as_value(left, dtype), as_value(right, dtype)))

    @property
    def is_static(self) -> bool:
        return not isinstance(self.value, Value)

    def ir_value(self) -> Value:
        return self.value if isinstance(self.value, Value) else current().constant(self.value, self.dtype)

    def parts(self) -> list[Value]:
        return [self.ir_value()]

    def with_parts(self, parts: Iterator[Value]) -> "Scalar":
        return self.of(next(parts))

    def signature(self) -> str:
        return self.dtype

    def static(self, use: str) -> Number:
        """Returns the Python number. `use` names the rule that a run-time value would break."""
        if isinstance(self.value, Value):
            raise staging_error(use, type=self.signature())
        return self.value

    def __bool__(self) -> bool:
        return bool(self.static("python-truth"))

    def __int__(self) -> int:
        return int(self.static("python-number"))

    def __index__(self) -> int:
        return operator.index(self.static("python-index"))  # type: ignore[arg-type]

    def __hash__(self) -> int:
        raise staging_error("python-index", type=self.signature())

    def __neg__(self) -> "Scalar":
        return self._unary("neg")

    def __abs__(self) -> "Scalar":
        return self._unary("abs")

    def __invert__(self) -> "Scalar":
        return self.binary("xor", "~", self, self.of(current().constant(-1, self.dtype)))

    def _unary(self, name: str) -> "Scalar":
        return self.of(current().compute(name, [self.ir_value()], self.dtype))

    __add__, __radd__ = _operator("add", "+"), _operator("add", "+", True)
    __sub__, __rsub__ = _operator("sub", "-"), _operator("sub", "-", True)
    __mul__, __rmul__ = _operator("mul", "*"), _operator("mul", "*", True)
    __truediv__, __rtruediv__ = _operator("div", "/"), _operator("div", "/", True)
    __floordiv__, __rfloordiv__ = _operator("div", "//"), _operator("div", "//", True)
    __mod__, __rmod__ = _operator("rem", "%"), _operator("rem", "%", True)
    __pow__, __rpow__ = _operator("pow", "**"), _operator("pow", "**", True)
    __and__, __rand__ = _operator("and", "&"), _operator("and", "&", True)
    __or__, __ror__ = _operator("or", "|"), _operator("or", "|", True)
    __xor__, __rxor__ = _operator("xor", "^"), _operator("xor", "^", True)
    __lshift__, __rlshift__ = _operator("shl", "<<"), _operator("shl", "<<", True)
    __rshift__, __rrshift__ = _operator("shr", ">>"), _operator("shr", ">>", True)
    __lt__, __le__ = _operator("lt", "<"), _operator("le", "<=")
    __gt__, __ge__ = _operator("gt", ">"), _operator("ge", ">=")
    __eq__, __ne__ = _operator("eq", "=="), _operator("ne", "!=")


Index = int | Scalar  # a size, coordinate or address: a Python int exactly when it is static


def as_value(number: Scalar | Number, dtype: str | None = None) -> Value:
    """Returns a scalar or a Python number as a value of the program, converted if a type is given."""
    if isinstance(number, Scalar):
        return current().convert(number.ir_value(), dtype or number.dtype)
    return current().constant(number, dtype or natural_type(number))


def smaller(left: Index, right: Index) -> Index:
    if isinstance(left, int) and isinstance(right, int):
        return min(left, right)
    return Scalar.binary("min", "min", left, right)


def is_run_time(value: object) -> bool:
    return isinstance(value, Scalar) and not value.is_static
