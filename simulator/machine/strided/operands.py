"""The elements that an instruction reads or writes: evenly spread, or listed one by one."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.program import Op, View
from simulator.diagnostics import Context
from simulator.errors import KernelError, fault
from simulator.isa.dtypes import size_of
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.formats import STORAGE
from simulator.isa.layouts import ceil_div
from simulator.machine.origins import per_byte, per_element
from simulator.trace.events import Access

if TYPE_CHECKING:
    from simulator.machine.core import Core

MAX_ELEMENTS = 1 << 22  # of one operand; a stride of zero lets any number fit a buffer
_ELEMENTS_PER_STEP = 1024

Taint = np.ndarray | None  # a shadow byte for each element, or None if all are written


def charge(core: "Core", op: Op, view: View, counts: Sequence[int]) -> None:
    """Refuses an operand that is too large to simulate, and counts any other against the budget."""
    if min(counts) < 0 or prod(max(count, 1) for count in counts) > MAX_ELEMENTS:
        raise fault("limit-exceeded.tile", op.location, tile=view.name)
    budget = core.launch.budget
    budget.fuel -= prod(counts) // _ELEMENTS_PER_STEP
    if budget.fuel < 0:
        budget.refuel(op.location)


def worst(*taints: Taint) -> Taint:
    found = [taint for taint in taints if taint is not None]
    return np.maximum.reduce(np.broadcast_arrays(*found)) if found else None


class Operand:
    """Subclasses say where the elements lie, from `start` on."""

    footprint: Footprint

    def __init__(self, core: "Core", op: Op, view: View, at: Sequence[int], writes: bool) -> None:
        self.view, self.location, self.writes = view, op.location, writes
        self.origins = core.launch.origins
        self.region = region = core.region(at[0], view, op)
        self.size = size_of(view.dtype)
        self.start = region.start + at[1]
        alignment = self.size if view.space == "gm" else core.launch.chip.spaces[view.space].alignment
        region.require_aligned(self.start, alignment, view.name, op.location)

    def require_inside(self, start: int, stop: int) -> None:
        region = self.region
        if start < region.start or stop > region.reserved:
            key = "strided-write" if self.writes else "strided-read"
            raise KernelError(region.outside(key, self.location, start, stop, tile=self.view.name))

    def take(self, plane: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def put(self, plane: np.ndarray, elements: Any) -> None:
        raise NotImplementedError

    def read(self) -> tuple[np.ndarray, Taint]:
        """Returns the elements in their storage type, perhaps as a view of memory."""
        region, taint = self.region, None
        if not region.clean:
            shadow = self.take(region.memory.shadow)
            if shadow.any():
                taint = self.origins.admit(per_element(shadow), region, self.location)
            if self.view.space == "gm":
                self.origins.read_back(region, self.footprint)
        return self.take(region.memory.data).view(STORAGE[self.view.dtype]), taint

    def write(self, values: np.ndarray, taint: Taint, context: Context) -> None:
        region = self.region
        self.put(region.memory.data, values.view(f"u{self.size}"))
        if taint is not None and taint.any():
            self.put(region.memory.shadow, per_byte(np.broadcast_to(taint, values.shape), self.size))
            self.origins.wrote_junk(region, self.footprint, self.location, context)
        elif not region.clean:
            self.put(region.memory.shadow, 0)
            region.note_written()

    def access(self, values: np.ndarray | None = None) -> Access:
        return Access(self.region.allocation, self.footprint, self.writes, self.location, values)


class Spread(Operand):
    """An array with a stride in bytes for each axis. `shape` is the one in which it comes and goes."""

    def __init__(
        self,
        core: "Core",
        op: Op,
        view: View,
        at: Sequence[int],
        axes: Sequence[tuple[int, int]],
        writes: bool = False,
    ) -> None:
        super().__init__(core, op, view, at, writes)
        self.counts = self.shape = tuple(count for count, _ in axes)
        self.strides = tuple(stride * (count > 1) for count, stride in axes)
        charge(core, op, view, self.counts)
        reaches = [(count - 1) * stride for count, stride in axes]
        if min(reaches) < 0:
            raise fault("invalid-kernel.negative-stride", op.location, tile=view.name)
        self.require_inside(self.start, self.start + sum(reaches) + self.size)
        self.footprint = self._footprint()

    def _footprint(self) -> Footprint:
        width, outer = self.size, list[tuple[int, int]]()
        for stride, count in sorted(zip(self.strides, self.counts, strict=True)):
            if not outer and stride <= width:
                width += (count - 1) * stride
            elif outer and stride == prod(outer[-1]):
                outer[-1] = outer[-1][0] * count, outer[-1][1]
            else:
                outer.append((count, stride))
        if len(outer) <= 1:
            return Footprint(self.start, width, *(outer[0] if outer else ()))
        return footprint_of(_lattice(self.start, outer[::-1]).ravel(), width)

    def _window(self, plane: np.ndarray) -> np.ndarray:
        return np.ndarray(self.counts, f"u{self.size}", plane, self.start, self.strides)

    def take(self, plane: np.ndarray) -> np.ndarray:
        return self._window(plane).reshape(self.shape)

    def put(self, plane: np.ndarray, elements: Any) -> None:
        self._window(plane)[...] = elements if isinstance(elements, int) else elements.reshape(self.counts)

    def addresses(self) -> np.ndarray:
        return _lattice(self.start, list(zip(self.counts, self.strides, strict=True))).reshape(self.shape)


def _lattice(start: int, axes: Sequence[tuple[int, int]]) -> np.ndarray:
    points = np.array(start)
    for count, stride in axes:
        points = points[..., None] + np.arange(count) * stride
    return points


def matrices(
    core: "Core",
    op: Op,
    view: View,
    place: Sequence[int],
    blocks: tuple[int, int],
    shape: tuple[int, int, int],
    writes: bool = False,
) -> Spread:
    """Returns a batch of matrices, padded to whole blocks. A block size of 0 leaves that axis uncut.

    `place` is a buffer, an offset, and the strides of a matrix, a row block, a row and a column block.
    """
    batches, rows, cols = shape
    height, width = blocks[0] or rows, blocks[1] or cols
    counts = (batches, ceil_div(rows, height), height, ceil_div(cols, width), width)
    axes = list(zip(counts, (*place[2:6], size_of(view.dtype)), strict=True))
    operand = Spread(core, op, view, place, axes, writes)
    operand.shape = (batches, counts[1] * height, counts[3] * width)
    return operand


class Listed(Operand):
    """Runs of `width` elements, at offsets in bytes that are multiples of a run. There is at least one."""

    def __init__(
        self,
        core: "Core",
        op: Op,
        view: View,
        at: Sequence[int],
        offsets: np.ndarray,
        writes: bool = False,
        width: int = 1,
    ) -> None:
        super().__init__(core, op, view, at, writes)
        self.width, run = width, width * self.size
        self.require_inside(self.start + int(offsets.min()), self.start + int(offsets.max()) + run)
        self.index = (self.start + offsets) // run
        self.footprint = footprint_of(self.index.ravel() * run, run)

    def _runs(self, plane: np.ndarray) -> np.ndarray:
        count = len(plane) // (self.width * self.size)
        return np.ndarray((count, self.width) if self.width > 1 else count, f"u{self.size}", plane)

    def take(self, plane: np.ndarray) -> np.ndarray:
        return self._runs(plane)[self.index]

    def put(self, plane: np.ndarray, elements: Any) -> None:
        self._runs(plane)[self.index] = elements
