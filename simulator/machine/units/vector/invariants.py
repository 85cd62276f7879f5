"""Hoists what a vector function computes from its loop bounds and scalars alone out of its many calls.

That is mostly addresses and masks. Nothing that was loaded from memory ever gets in here.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

_MOST_ROWS = 1 << 11  # in a larger batch, Python's cost per op no longer matters
_ROOM = 1 << 16  # in rows
_LEAST_ROOM = 16


class Invariants:
    def __init__(self) -> None:
        self._results: dict[tuple[object, ...], Any] = {}
        self._known: set[int] = set()  # the identities of those results
        self._used = 0

    def of(self, rows: int, compute: Callable[..., Result], operands: Any, *numbers: object) -> Result:
        """Returns `compute(*operands, *numbers)`, and keeps it if every operand is an invariant."""
        identities = tuple(map(id, operands))
        found = self._results.get(key := (compute, identities, numbers))
        if found is None:
            found = compute(*operands, *numbers)
            if rows <= _MOST_ROWS and self._used < _ROOM and self._known.issuperset(identities):
                self._results[key] = found
                self._known.add(id(found))
                self._used += max(rows, _LEAST_ROOM)
        return found

    def has(self, result: object) -> bool:
        return id(result) in self._known

    def make_room(self) -> None:
        if self._used >= _ROOM:
            self._results.clear()
            self._known.clear()
            self._used = 0
