"""Operands that are given by addresses: evenly spread, or listed one by one."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property, lru_cache
from math import prod

import numpy as np

from simulator.diagnostics import Location
from simulator.errors import fault
from simulator.isa.chips import Chip
from simulator.isa.code import View
from simulator.isa.dtypes import size_of
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.layouts import ceil_div
from simulator.machine.memory.forms import Window
from simulator.machine.memory.operands import Operand, Windowed
from simulator.machine.memory.regions import Region

MAX_ELEMENTS = 1 << 22  # of one operand; a stride of zero lets any number fit a buffer
_ELEMENTS_PER_STEP = 1024

Axes = tuple[tuple[int, int], ...]  # for each, a count and a stride in bytes


def steps_for(counts: Sequence[int], view: View, location: Location) -> int:
    """Returns what an operand costs of the launch's budget, and refuses one that is too large to simulate."""
    if min(counts) < 0 or prod([count or 1 for count in counts]) > MAX_ELEMENTS:
        raise fault("limit-exceeded.tile", location, tile=view.name)
    return prod(counts) // _ELEMENTS_PER_STEP


def _addresses(start: int, axes: Sequence[tuple[int, int]]) -> np.ndarray:
    points = np.array(start)
    for count, stride in axes:
        points = points[..., None] + np.arange(count) * stride
    return points


class Lattice:
    """Evenly spread elements, wherever they start. `shape` is the one in which they come and go."""

    def __init__(self, view: View, location: Location, axes: Axes, shape: tuple[int, ...] = ()) -> None:
        self.view, self.location, self.size = view, location, size_of(view.dtype)
        self.unsigned = np.dtype(f"u{self.size}")
        self.counts = tuple(count for count, _ in axes)
        self.strides = tuple(stride * (count > 1) for count, stride in axes)
        self.window = self.counts, self.unsigned, self.strides
        self.shape, self.steps = shape or self.counts, steps_for(self.counts, view, location)
        reaches = [(count - 1) * stride for count, stride in axes]
        if min(reaches) < 0:
            raise fault("invalid-kernel.negative-stride", location, tile=view.name)
        self.extent = sum(reaches) + self.size

    @cached_property
    def footprint(self) -> Footprint:
        width, outer = self.size, list[tuple[int, int]]()
        for stride, count in sorted(zip(self.strides, self.counts, strict=True)):
            if not outer and stride <= width:
                width += (count - 1) * stride
            elif outer and stride == prod(outer[-1]):
                outer[-1] = outer[-1][0] * count, outer[-1][1]
            else:
                outer.append((count, stride))
        if len(outer) <= 1:
            return Footprint(0, width, *(outer[0] if outer else ()))
        return footprint_of(_addresses(0, outer[::-1]).ravel(), width)

    @cached_property
    def overlaps_itself(self) -> bool:
        return self.footprint.size() < prod(self.counts) * self.size


lattice_of = lru_cache(maxsize=1024)(Lattice)


@lru_cache(maxsize=1024)
def matrices(
    view: View,
    location: Location,
    strides: tuple[int, ...],
    blocks: tuple[int, int],
    shape: tuple[int, int, int],
) -> Lattice:
    """Returns a batch of matrices, padded to whole blocks. The strides are those of `Matrices`."""
    batches, rows, cols = shape
    height, width = blocks[0] or rows, blocks[1] or cols
    counts = (batches, ceil_div(rows, height), height, ceil_div(cols, width), width)
    axes = tuple(zip(counts, (*strides, size_of(view.dtype)), strict=True))
    return Lattice(view, location, axes, (batches, counts[1] * height, counts[3] * width))


def aligned_start(
    chip: Chip, region: Region, offset: int, view: View, location: Location, alignment: int = 0
) -> int:
    """With no `alignment`, that of the memory applies."""
    start = region.start + offset
    alignment = alignment or (chip.spaces[view.space].alignment if region.on_chip else size_of(view.dtype))
    if start % alignment:
        region.require_aligned(start, alignment, view.name, location)
    return start


def _require_inside(
    region: Region, start: int, stop: int, view: View, location: Location, writes: bool
) -> None:
    if start < region.start or stop > region.reserved:
        key = "strided-write" if writes else "strided-read"
        region.overrun(region.outside(key, location, start, stop, tile=view.name), start, stop)


class Spread(Windowed):
    __slots__ = ("lattice",)

    def __init__(self, region: Region, start: int, lattice: Lattice, writes: bool = False) -> None:
        self.view, self.shape, self.address, self.lattice = lattice.view, lattice.shape, start, lattice
        self.real, self.own_window, self._kept = ..., lattice.window, None
        _require_inside(region, start, start + lattice.extent, lattice.view, lattice.location, writes)
        super().__init__(region, lattice.footprint.shifted(start), writes, lattice.location)

    def take(self, plane: np.ndarray) -> np.ndarray:
        return self.window(plane).reshape(self.shape)

    def put(self, plane: np.ndarray, elements: np.ndarray) -> None:
        self.window(plane)[...] = elements.view(self.lattice.unsigned).reshape(self.lattice.counts)

    def windows_for_copy(self, source: "Spread") -> tuple[Window, Window] | None:
        return (self.own_window, source.own_window) if self.lattice.counts == source.lattice.counts else None

    def addresses(self) -> np.ndarray:
        axes = list(zip(self.lattice.counts, self.lattice.strides, strict=True))
        return _addresses(self.address, axes).reshape(self.shape)


class Listed(Operand):
    """Runs of `width` elements, at addresses that are multiples of a run. There is at least one."""

    def __init__(
        self,
        region: Region,
        addresses: np.ndarray,
        view: View,
        location: Location,
        writes: bool = False,
        width: int = 1,
    ) -> None:
        self.view, self.width, self.size = view, width, size_of(view.dtype)
        self.real, run = ..., width * self.size
        _require_inside(region, int(addresses.min()), int(addresses.max()) + run, view, location, writes)
        self.index = addresses // run
        super().__init__(region, footprint_of(self.index * run, run), writes, location)

    def part(self, part: slice) -> "Listed":
        other = copy(self)
        other.index, run = self.index[part], self.width * self.size
        other.footprint = footprint_of(other.index * run, run)
        return other

    def _runs(self, plane: np.ndarray) -> np.ndarray:
        count = len(plane) // (self.width * self.size)
        return np.ndarray((count, self.width) if self.width > 1 else count, f"u{self.size}", plane)

    def take(self, plane: np.ndarray) -> np.ndarray:
        return self._runs(plane)[self.index]

    def put(self, plane: np.ndarray, elements: np.ndarray) -> None:
        self._runs(plane)[self.index] = elements.view(f"u{self.size}")
