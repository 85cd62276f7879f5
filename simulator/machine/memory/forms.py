"""How a rectangle of a given layout and size lies in memory, wherever it starts.

Memory holds *lines* (rows, or columns in a transposed layout). In a fractal layout each line is cut into
blocks that lie a pitch apart, and a rectangle always spans whole blocks.
"""

from functools import lru_cache

import numpy as np

from simulator.isa import dtypes
from simulator.isa.layouts import axes_of, ceil_div

_BY_COLUMN = frozenset({"ColumnMajor", "nZ", "nNMxScale", "RowMajorMxScaleB", "ColMajorMxScaleB"})

Window = tuple[tuple[int, ...], np.dtype, tuple[int, ...]]  # the shape, type and strides of a view


class Form:
    def __init__(self, layout: str, dtype: str, pitch: int, rows: int, cols: int) -> None:
        self.bits = bits = dtypes.storage_bits(dtype)
        self.size = dtypes.size_of(dtype)
        self.unsigned = np.dtype(f"u{self.size}")
        self.transposed = layout in _BY_COLUMN
        across, along = axes_of(layout, dtype, pitch)
        self.lines, self.length = rows, cols
        if self.transposed:
            across, along, self.lines, self.length = along, across, cols, rows
        self.across, self.along = across, along
        self.line_stride = (across.outer if across.block == 1 else across.inner) * bits // 8
        if along.block == 1 or along.outer_continues_inner():
            self.blocks, self.block_stride = 1, 0
            self.block_bytes = ceil_div(ceil_div(self.length, along.block) * along.block * bits, 8)
            self.runs = self.block_bytes, self.lines, self.line_stride
        else:
            self.blocks, self.block_stride = ceil_div(self.length, along.block), along.outer * bits // 8
            self.block_bytes = along.block * bits // 8
            self.runs = self.lines * self.block_bytes, self.blocks, self.block_stride
        self.missing = self.blocks * self.block_bytes * 8 // bits - self.length  # from a line's last block
        self.strided = across.block == 1 or across.outer_continues_inner()  # all but the scale fractals
        self.overlaps_itself = self.strided and self.runs[1] > 1 and 0 <= self.runs[2] < self.runs[0]
        self.window: Window
        if self.blocks == 1:
            shape = self.lines, self.block_bytes // self.size
            self.window = shape, self.unsigned, (self.line_stride, self.size)
        else:
            block = np.dtype(f"V{self.block_bytes}")
            self.window = (self.lines, self.blocks), block, (self.line_stride, self.block_stride)

    def _blocks_of(self, width: int) -> int | None:
        """Returns the distance between pieces of `width` bytes along a line, if it consists of such."""
        if self.blocks > 1:
            return self.block_stride if width == self.block_bytes else None
        return None if self.block_bytes % width else width


form_of = lru_cache(maxsize=1024)(Form)


@lru_cache(maxsize=1024)
def matching_windows(target: Form, source: Form) -> tuple[Window, Window] | None:
    """Returns a view of each in which equal indices name the same elements, if strides can do that."""
    if target.missing or source.missing or not (target.strided and source.strided):
        return None
    if target.transposed == source.transposed:
        if (target.lines, target.length) != (source.lines, source.length):
            return None
        width = min(target.block_bytes, source.block_bytes)
        to, of = target._blocks_of(width), source._blocks_of(width)
        if to is None or of is None:
            return None
        pieces = (target.lines, target.blocks * target.block_bytes // width), np.dtype(f"V{width}")
        return (*pieces, (target.line_stride, to)), (*pieces, (source.line_stride, of))
    if target.bits == 4 or (target.lines, target.length) != (source.length, source.lines):
        return None
    down, along = target.block_bytes // target.size, source.block_bytes // source.size
    elements = (target.blocks, down, source.blocks, along), target.unsigned
    return (
        (*elements, (target.block_stride, target.size, along * target.line_stride, target.line_stride)),
        (*elements, (down * source.line_stride, source.line_stride, source.block_stride, source.size)),
    )
