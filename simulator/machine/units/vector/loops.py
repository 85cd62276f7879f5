"""Lays out the iterations of a loop in a vector function as the rows of a batch."""

from collections.abc import Callable

import numpy as np

from simulator.isa.code import Op
from simulator.machine.units.vector.frames import Rows, Value


class Bounds:
    """Each array has one entry per row of the enclosing frame, or one for all."""

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.start, last, self.step = (value.data.astype(np.int64) for value in (start, stop, step))
        self.endless = bool(((self.step == 0) & (self.start < last)).any())
        self.trips = np.maximum(-((self.start - last) // self.step), 0)
        self.fewest, self.most = int(self.trips.min()), int(self.trips.max())

    def index_at(self, trip: int) -> Value:
        return Value((self.start + trip * self.step).astype(np.int32))


class Batch(Rows):
    """Some trips of every row of the enclosing frame.

    SIMT threads come side by side and SIMD iterations one after another, which is how each walks memory.
    """

    def __init__(self, bounds: Bounds, size: int, first: int, count: int, mode: str) -> None:
        rows, steps = np.arange(size), np.arange(first, first + count, dtype=np.int32)
        if mode == "simt":
            pick, trip = np.tile(rows, count), steps.repeat(size)
        else:
            pick, trip = rows.repeat(count), np.tile(steps, size)
        if first + count > bounds.fewest:
            live = trip < Value(bounds.trips).rows(pick).data
            pick, trip = pick[live], trip[live]
        self.pick, self.trip, self._bounds = pick if size > 1 else None, trip, bounds

    def index(self) -> Value:
        start, step = (Value(each.astype(np.int32)) for each in (self._bounds.start, self._bounds.step))
        return self.counter(start, step, 1)

    def counter(self, initial: Value, stride: Value, sign: int) -> Value:
        return advanced(self.select(initial), self.trip if sign > 0 else -self.trip, self.select(stride))


def advanced(initial: Value, times: np.ndarray, stride: Value) -> Value:
    return Value(initial.data + times.astype(initial.data.dtype, copy=False) * stride.data)


class Recurrence:
    """The ops of a SIMD loop that use a carried value, such as a running sum. They only compute."""

    def __init__(
        self, carried: dict[int, tuple[int, int]], ops: list[tuple[Callable[..., Value], Op]]
    ) -> None:
        """`carried` has the parameter and the yield of each value, by its place among the loop's."""
        self.positions = list(carried)
        self._params, self._yields = zip(*carried.values(), strict=True)
        self._steps = [(operation, op.args, op.results[0]) for operation, op in ops]
        used = {value for _, args, _ in self._steps for value in args}.union(self._yields)
        self.inputs = sorted(used.difference(self._params, (result for _, _, result in self._steps)))

    def after(self, trips: int, *operands: Value) -> list[Value]:
        """Takes the carried values, then the inputs for a whole batch. Returns the carried values."""
        carried = list(operands[: len(self.positions)])
        values = dict(zip(self.inputs, operands[len(carried) :], strict=True))
        varying = [(value, data, taint) for value, (data, taint) in values.items() if len(data) > 1]
        for trip in range(trips):
            rows = slice(trip, None, trips)
            for value, data, taint in varying:
                values[value] = Value(data[rows], None if taint is None else taint[rows])
            values.update(zip(self._params, carried, strict=True))
            for operation, args, result in self._steps:
                values[result] = operation(*map(values.__getitem__, args))
            carried = list(map(values.__getitem__, self._yields))
        return carried
