"""After a barrier of all cores, every clock knows every lane. The clocks then share that part."""

from itertools import count
from typing import Any

from simulator.machine.pipes import merged
from simulator.trace.events import Clock

_MOST_OWN_LANES = 48  # more than one block has
_numbers = count()


class _Common(dict[int, int]):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._number = next(_numbers)
        self._unions: dict[int, _Common | None] = {}  # with older ones; None where this one covers it

    def union(self, other: "_Common") -> "_Common":
        if other._number > self._number:
            return other.union(self)
        if other._number not in self._unions:
            both = merged(self, other)
            self._unions[other._number] = None if both == self else _Common(both)
        return self._unions[other._number] or self


class _Layered(dict[int, int]):
    """Its items are only what it has learned besides `common`. So `merged` works on it as on any clock."""

    __slots__ = ("common",)
    common: _Common

    def get(self, lane: int, default: Any = 0) -> Any:
        return max(dict.get(self, lane, 0), self.common.get(lane, 0)) or default

    def __contains__(self, lane: object) -> bool:
        return lane in self.common or dict.__contains__(self, lane)

    def __or__(self, other: Any) -> Any:
        both = _layered(self, self.common.union(other.common) if type(other) is _Layered else self.common)
        both.update(other)
        return both

    def __ror__(self, other: Any) -> Any:
        return _layered(other, self.common) | self

    def __eq__(self, other: Any) -> bool:
        return _whole(self) == _whole(other)


def _layered(own: Clock, common: _Common) -> _Layered:
    clock = _Layered(own)
    clock.common = common
    return clock


def _whole(clock: Clock) -> Clock:
    return merged(dict(clock), clock.common) if type(clock) is _Layered else clock


def shared(clock: Clock) -> Clock:
    """Returns an equal clock. If it is large, those that are merged with it hold no copy of it."""
    return _layered({}, _Common(_whole(clock))) if len(clock) > _MOST_OWN_LANES else clock
