"""A wrong output as a grid small enough to draw, with the tiles in which the kernel wrote it."""

from collections.abc import Iterator
from math import ceil, isqrt
from typing import NamedTuple

import numpy as np

from simulator.isa.footprint import Footprint
from simulator.trace.events import Comparison, Trace

LONGEST_SIDE = 256
_MOST_TILES = 1024


class Tile(NamedTuple):
    row: int
    column: int
    rows: int
    columns: int
    event: int


class Heatmap(NamedTuple):
    """Each cell shows one element of its patch: a wrong one, if the patch has any."""

    rows: int
    columns: int  # of the output as a matrix; a vector is folded into rows
    elements: np.ndarray  # each cell's flat index in the output, or -1 past its end
    blank: np.ndarray  # the cells whose element the kernel never wrote
    tiles: list[Tile]  # empty if there are too many to draw


def heatmap(trace: Trace, comparison: Comparison, side: int = LONGEST_SIDE) -> Heatmap:
    shape, size = comparison.wrong.shape, comparison.wrong.size
    is_matrix = len(shape) > 1 and 1 < shape[-1] < size
    columns = shape[-1] if is_matrix else min(size, max(16, 1 << isqrt(size).bit_length()))
    rows = ceil(size / columns)
    tall, wide = ceil(rows / side), ceil(columns / side)
    elements = np.add.outer(np.arange(0, rows, tall) * columns, np.arange(0, columns, wide))
    elements[elements >= size] = -1
    wrong = np.flatnonzero(comparison.wrong)
    elements[wrong // columns // tall, wrong % columns // wide] = wrong
    return Heatmap(
        rows, columns, elements, _blank(trace, comparison, elements), _tiles(trace, comparison, columns)
    )


def _blank(trace: Trace, comparison: Comparison, elements: np.ndarray) -> np.ndarray:
    for argument, unwritten in trace.unwritten.items():
        if (
            trace.allocations[argument].name == comparison.name
            and unwritten.size % comparison.wrong.size == 0
        ):
            return unwritten.reshape(comparison.wrong.size, -1)[elements].any(axis=-1)
    return np.zeros(elements.shape, bool)


def _tiles(trace: Trace, comparison: Comparison, columns: int) -> list[Tile]:
    tiles: dict[tuple[int, int, int, int], int] = {}
    for event in trace.events:
        for allocation, footprint, writes, *_ in event.accesses:
            if writes and allocation.space == "gm" and allocation.name == comparison.name:
                element, remainder = divmod(allocation.size, comparison.wrong.size)
                if remainder:
                    return []  # packed or padded: addresses do not map onto the compared shape
                for patch in _patches(footprint, allocation.address, element, columns):
                    tiles[patch] = event.index
                    if len(tiles) > _MOST_TILES:
                        return []
    return [Tile(*patch, event) for patch, event in tiles.items()]


def _patches(area: Footprint, base: int, element: int, columns: int) -> Iterator[tuple[int, int, int, int]]:
    row, column = divmod((area.start - base) // element, columns)
    if area.stride == columns * element and column + area.width // element <= columns:
        yield row, column, area.count, area.width // element
        return
    for start, stop in zip(*area.runs(), strict=True):
        position, end = (int(start) - base) // element, (int(stop) - base) // element
        while position < end:
            row, column = divmod(position, columns)
            width = min(columns - column, end - position)
            height = (end - position) // columns if width == columns else 1
            yield row, column, height, width
            position += height * width
