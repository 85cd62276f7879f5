"""A batch of executions of one block: loop iterations, SIMT threads, or the rows that take a branch."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context
from simulator.isa.formats import STORAGE
from simulator.machine.units.vector.invariants import Invariants


class Value(NamedTuple):
    """The first axis has one entry per row of a frame, or a single one that all rows share."""

    data: np.ndarray
    taint: np.ndarray | None = None  # a shadow number per element, in the shape of `data`

    def rows(self, pick: np.ndarray | None) -> "Value":
        if pick is None or len(self.data) == 1:
            return self
        return Value(self.data.take(pick, 0), None if self.taint is None else self.taint.take(pick, 0))


def integer(number: int, dtype: str) -> Value:
    return Value(np.array([number], STORAGE[dtype]))


def per_row(array: np.ndarray, rows: int) -> np.ndarray:
    return array if len(array) == rows else array.repeat(rows, 0)


def tainted(data: np.ndarray, *taints: np.ndarray | None) -> Value:
    """Returns a value with the highest of some taints, each of which broadcasts to it."""
    present = [taint for taint in taints if taint is not None]
    if not present or not (taint := reduce(np.maximum, present)).any():
        return Value(data)
    data, taint = np.broadcast_arrays(data, taint)
    return Value(data, taint)


def joined(size: int, parts: Sequence[tuple[np.ndarray | slice, Value]]) -> Value:
    """Puts together the values of several sets of rows. Later parts overwrite earlier ones."""
    sample = parts[0][1].data
    data = np.empty((size, *sample.shape[1:]), sample.dtype)
    taint = np.zeros(data.shape, np.uint8) if any(part.taint is not None for _, part in parts) else None
    for rows, part in parts:
        data[rows] = part.data
        if taint is not None:
            taint[rows] = 0 if part.taint is None else part.taint
    return Value(data, taint)


class Rows:
    def __init__(self, pick: np.ndarray | None) -> None:
        self.pick = pick  # the parent's row for each of ours; None if they are the same, or it has one

    def select(self, value: Value) -> Value:
        return value.rows(self.pick)


class Frame:
    def __init__(self, size: int, invariants: Invariants, parent: "Frame | None", rows: Rows) -> None:
        self.size, self.invariants, self.parent, self.rows = size, invariants, parent, rows
        self.values: dict[int, Value] = {}
        self.variable: tuple[str, np.ndarray] | None = None  # of the loop whose body this is
        # For iterations that run at once: the loop, the moment at which they began, and each row's trip.
        self.batch: tuple[int, int, np.ndarray] | None = None

    def get(self, value: int) -> Value:
        if (found := self.values.get(value)) is None:
            assert self.parent
            found = self.parent.get(value)
            if self.rows.pick is not None and len(found.data) > 1:
                found = self.invariants.of(self.size, Rows.select, (self.rows, found))
            self.values[value] = found
        return found

    def subset(self, rows: np.ndarray | None) -> "Frame":
        return Frame(self.size if rows is None else len(rows), self.invariants, self, Rows(rows))

    def lineage(self, rows: np.ndarray) -> list[tuple["Frame", np.ndarray]]:
        """Returns every frame from the outermost to this one, each with the rows that these come from."""
        if self.parent is None:
            return [(self, rows)]
        above = self.rows.pick[rows] if self.rows.pick is not None else rows * (self.parent.size > 1)
        return [*self.parent.lineage(above), (self, rows)]

    @cached_property
    def trips(self) -> int:
        """In a SIMT function: how often the rows go through all threads in order, or 0 if they do not."""
        if self.parent is None:
            return 1
        trips = int(self.batch[2][-1] - self.batch[2][0]) + 1 if self.batch else 1
        return self.parent.trips * trips * (self.size == self.parent.size * trips)

    @cached_property
    def threads(self) -> np.ndarray:
        """In a SIMT function: the thread of each row."""
        if self.parent is None:
            return np.arange(self.size, dtype=np.int16)
        above, pick = self.parent.threads, self.rows.pick
        return per_row(above, self.size) if pick is None else above[pick]

    def context(self, row: int) -> Context:
        variables = [(f.variable, int(rows[0])) for f, rows in self.lineage(np.array([row])) if f.variable]
        return tuple((name, int(values[at % len(values)])) for (name, values), at in variables)
