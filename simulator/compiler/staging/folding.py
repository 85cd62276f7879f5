"""What is known about integers before the run: constants, identities and ranges.

Ranges matter because every tile is cropped to its parent: knowing that a loop variable stays within
0..3 turns most of that arithmetic into constants, which the machine then never has to evaluate.
"""

import operator
from collections.abc import Callable

from simulator.isa.dtypes import INTEGERS, limits_of
from simulator.isa.modes import COMPARISONS

Range = tuple[int, int]  # both ends included


class Value:
    """A value of the program under construction. `scope` is None for a constant or an argument."""

    __slots__ = ("id", "type", "scope", "range")

    def __init__(self, id: int, type: str, scope: object, known: Range | None = None) -> None:
        self.id, self.type, self.scope = id, type, scope
        self.range = known or (limits_of(type) if type in INTEGERS else (0, -1))

    @property
    def known(self) -> int | None:
        """Returns the integer that this value always is, if there is one."""
        return self.range[0] if self.range[0] == self.range[1] else None


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


INTEGER_OPS: dict[str, Callable[[int, int], int]] = {
    **{
        name: getattr(operator, f"__{name}__")
        for name in ("add", "sub", "mul", "and", "or", "xor", *COMPARISONS)
    },
    "div": _quotient,
    "rem": lambda left, right: left - _quotient(left, right) * right,
    "min": min,
    "max": max,
}
_MONOTONIC = {"add", "sub", "mul", "div", "min", "max"}  # Their extremes lie at the ends of the ranges.
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "div": 1}


def same_as_operand(name: str, left: Value, right: Value) -> Value | None:
    """Returns the operand that an integer op gives back unchanged, if it always does."""
    if name in ("min", "max"):
        for low, high in ((left, right), (right, left)):
            if low.range[1] <= high.range[0] or low is high:
                return low if name == "min" else high
    elif name in _NEUTRAL and right.known == _NEUTRAL[name]:
        return left
    elif name in ("add", "mul") and left.known == _NEUTRAL[name]:
        return right
    return None


def result_range(name: str, left: Value, right: Value, dtype: str) -> Range | None:
    """Returns the range of an integer op's result, unless it may overflow or divide by zero."""
    if name in ("div", "rem") and right.range[0] <= 0 <= right.range[1]:
        return None
    if name in _MONOTONIC:
        corners = [INTEGER_OPS[name](a, b) for a in left.range for b in right.range]
    elif name in INTEGER_OPS and left.known is not None and right.known is not None:
        corners = [int(INTEGER_OPS[name](left.known, right.known))]
    elif name == "rem" and left.range[0] >= 0 and right.range[0] > 0:
        corners = [0, min(left.range[1], right.range[1] - 1)]
    else:
        return None
    return range_if_fits((min(corners), max(corners)), dtype)


def range_if_fits(known: Range, dtype: str) -> Range | None:
    low, high = limits_of(dtype)
    return known if low <= known[0] <= known[1] <= high else None


def loop_range(start: Value, stop: Value, step: Value) -> Range | None:
    if None not in (start.known, stop.known) and step.known:
        steps = range(start.range[0], stop.range[0], step.known)
        return (min(steps[0], steps[-1]), max(steps[0], steps[-1])) if steps else None
    return range_if_fits((start.range[0], stop.range[1] - 1), "i32") if step.range[0] > 0 else None
