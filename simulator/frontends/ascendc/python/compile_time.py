"""How a pyasc kernel marks what is decided at compile time: `ConstExpr`, assertions and ranges."""

from types import GenericAlias
from typing import Any

from simulator.compiler.staging.interpreter import RunTimeRange
from simulator.frontends.ascendc.semantics.state import refuse
from simulator.frontends.ascendc.semantics.values import Numeric

__all__ = ["ConstExpr"]


class ConstExpr:
    """As an annotation, it makes a parameter a compile-time value."""

    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, value: Any) -> None:
        self.value = self.unwrap(value)

    def __repr__(self) -> str:
        return f"ConstExpr({self.value!r})"

    @staticmethod
    def unwrap(value: Any) -> Any:
        return value.value if isinstance(value, ConstExpr) else value


def static_assert(test: Any, message: str | None = None) -> None:
    if not isinstance(test, bool):
        raise refuse("run-time-assert")
    if not test:
        raise AssertionError(message or "")


def run_time_range(*bounds: Any) -> RunTimeRange:
    if not 1 <= len(bounds) <= 3 or not all(isinstance(bound, Numeric) for bound in bounds):
        raise refuse("loop")
    return RunTimeRange(*(0, *bounds, 1)[len(bounds) > 1 :][:3])


def static_range(*bounds: Any) -> range:
    if not all(isinstance(bound, int) for bound in bounds):
        raise refuse("static-range")
    return range(*bounds)
