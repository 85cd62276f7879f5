"""Operands that consist of several numbers. Each reaches the machine as a tuple in this order.

`buffer` is a declared buffer's index, or the negative number of a buffer that was placed at run time.
`offset` counts bytes from its start.
"""

from typing import NamedTuple


class Address(NamedTuple):
    buffer: int
    offset: int = 0


class Element(NamedTuple):
    buffer: int
    offset: int = 0
    element: int = 0


class TileAt(NamedTuple):
    """The corner of a rectangle in a matrix. The view's layout says what the pitch means."""

    buffer: int
    offset: int = 0
    row: int = 0
    col: int = 0
    pitch: int = 0


class Matrices(NamedTuple):
    """A batch of matrices, each cut into blocks. Strides are in bytes."""

    buffer: int
    offset: int = 0
    matrix_stride: int = 0
    row_block_stride: int = 0
    row_stride: int = 0
    col_block_stride: int = 0


class Repeats(NamedTuple):
    """Repeats of eight 32-byte blocks. Strides are in blocks."""

    buffer: int
    offset: int = 0
    block_stride: int = 1
    repeat_stride: int = 8


class Mask(NamedTuple):
    """The lanes of a vector instruction. Its attribute `mask` says what `low` and `high` mean."""

    repeats: int
    low: int
    high: int = 0


class Padding(NamedTuple):
    """Elements that are added to each row. `kind` is `PAD_JUNK`, `PAD_VALUE` or `PAD_FIRST`."""

    left: int = 0
    right: int = 0
    kind: int = 0


class Slide(NamedTuple):
    """How a filter moves along a feature map's height, or its width."""

    extent: int
    before: int
    after: int
    filter: int
    stride: int
    dilation: int
