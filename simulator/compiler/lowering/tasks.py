"""Tasks, the step between tensor ops and machine ops. Each fills one window of one storage."""

from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple

from simulator.diagnostics import Context, Location

Shape = tuple[int, ...]


@dataclass(eq=False)
class Storage:
    """An argument, or an intermediate result that will get a buffer only if fusion leaves it in use."""

    name: str
    dtype: str
    shape: Shape
    location: Location
    buffer: int | None = None
    space: str = "gm"
    is_argument: bool = False
    bypasses_l2: bool = False
    writes: list["Task"] = field(default_factory=list)

    def whole(self, valid: Shape | None = None) -> "Window":
        valid = self.shape if valid is None else valid
        strides = dense_strides(self.shape)
        return Window(self, 0, strides, valid, self.shape, self.name, (), len(self.writes))


class Window(NamedTuple):
    """Strided elements of a storage, as they were after its first `version` writes."""

    storage: Storage
    offset: int
    strides: Shape
    valid: Shape  # the part of `shape` that exists: a view may overrun an edge
    shape: Shape
    name: str
    location: Location  # of the view that cut it out, if any
    version: int

    @property
    def place(self) -> tuple[Any, ...]:
        strides = tuple(stride * (size > 1) for stride, size in zip(self.strides, self.valid, strict=True))
        return self.storage, self.offset, strides, self.valid

    @property
    def is_scattered(self) -> bool:
        """Says whether neighbours along the last axis lie apart."""
        return self.valid[-1] > 1 and self.strides[-1] > 1

    def permuted(self, axes: Shape) -> "Window":
        strides, valid, shape = (tuple(each[axis] for axis in axes) for each in self[2:5])
        return self._replace(strides=strides, valid=valid, shape=shape)

    def broadcast_to(self, space: Shape) -> "Window":
        """Returns the window over an iteration space, repeated along the axes that it lacks."""
        missing = len(space) - len(self.shape)
        kept = (stride * (size > 1) for stride, size in zip(self.strides, self.shape, strict=True))
        return self._replace(strides=(*(0,) * missing, *kept), valid=space, shape=space)

    def overlaps(self, other: "Window") -> bool:
        """May return True for windows that do not overlap, but never False for windows that do."""
        if self.storage is not other.storage or 0 in self.valid or 0 in other.valid:
            return False
        for period in (0, *(stride for stride in self.strides if stride > 1)):
            mine, theirs = self._span(period), other._span(period)
            if mine and theirs and (mine.stop <= theirs.start or theirs.stop <= mine.start):
                return False
        return True

    def _span(self, period: int) -> range | None:
        """Returns the offsets modulo `period` that hold all elements, unless they wrap around."""
        axes = zip(self.strides, self.valid, strict=True)
        reach = sum(stride * (size - 1) for stride, size in axes if not period or stride % period)
        start = self.offset % period if period else self.offset
        return range(start, start + reach + 1) if not period or start + reach < period else None


class Formula:
    """One element of a result, from the elements of its operands. `detail` depends on the function."""

    def __init__(
        self,
        function: str,
        dtype: str,
        operands: tuple["Formula", ...] = (),
        detail: Any = None,
        location: Location = (),
    ) -> None:
        self.function, self.dtype, self.operands = function, dtype, operands
        self.detail, self.location = detail, location
        self.nodes: frozenset[Formula] = frozenset({self}).union(*(each.nodes for each in operands))
        self.loads: dict[Any, Window] = {detail.place: detail} if function == "load" else {}
        for operand in operands:
            self.loads |= operand.loads


@dataclass(eq=False)
class Task:
    kind: str  # "map", "reduce", "matmul", or for SIMT threads "shuffle", "gather" and "scatter"
    out: Window
    inputs: list[Window]
    space: Shape  # what it iterates over
    tile: Shape
    location: Location
    context: Context
    scope: int = -1
    formula: Formula | None = None
    axis: int | None = None
    function: str = ""
    before: list["Task"] = field(default_factory=list)  # copies of what it is about to overwrite

    @property
    def core(self) -> str:
        return "cube" if self.kind == "matmul" else "vector"


def dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def loaded(window: Window) -> Formula:
    return Formula("load", window.storage.dtype, detail=window)
