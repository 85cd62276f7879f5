"""Shapes, coordinates, strides and layouts, and how their nested tuples map to a matrix with a pitch."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from simulator.compiler.staging import trees
from simulator.compiler.staging.scalars import Index, Scalar
from simulator.frontends.tla.numeric import Numeric, as_index, element_type, require_type
from simulator.frontends.tla.spaces import LayoutTag
from simulator.frontends.tla.state import instance, one_of, refuse, state, wrong_argument
from simulator.isa import layouts
from simulator.isa.layouts import LAYOUTS, LINEAR, ceil_div

Pair = tuple[Index, Index]
IndexTree = int | Scalar | tuple[Any, ...]
_WITH_TAG = [name for name in LAYOUTS if not name.endswith(("ScaleA", "ScaleB"))]


class Components:
    def __init__(self, components: tuple[Any, ...], function: str, least: int) -> None:
        state()

        def check(part: Any, depth: int) -> Any:
            if isinstance(part, tuple) and part and depth < 2:
                return tuple(check(member, depth + 1) for member in part)
            index = as_index(part, function, "components")
            if isinstance(index, int) and index < least:
                raise wrong_argument(function, "components", "positive" if least else "not-negative", index)
            return index

        self.components: tuple[Any, ...] = check(components, 0)

    @property
    def is_flat(self) -> bool:
        return not any(isinstance(part, tuple) for part in self.components)

    @property
    def is_fractal(self) -> bool:
        return [isinstance(part, tuple) and len(part) for part in self.components] == [2, 2]


class Shape(Components):
    """The result of `make_shape`."""


class Coord(Components):
    """The result of `make_coord`."""


class Stride(Components):
    """The result of `make_stride`."""


class Layout:
    """The result of `make_layout`."""

    def __init__(self, shape: Shape, stride: Stride, origin: Shape, tag: str) -> None:
        self.shape, self.stride, self.origin, self.tag = shape, stride, origin, tag


class Geometry(NamedTuple):
    """A tensor's place in its buffer. Each pair is rows and columns; a 1-D tensor is one row."""

    tag: str
    rank: int
    extent: Pair  # as asked for
    origin: Pair  # what holds data: the extent, cropped to the parent
    coord: Pair
    pitch: Index

    def numbers(self) -> Iterator[Index]:
        yield from (*self.extent, *self.origin, *self.coord, self.pitch)

    def visible(self, pair: Pair) -> tuple[Any, ...]:
        return as_numerics(pair[-self.rank :])


def make_shape(*components: IndexTree) -> Shape:
    """Returns a shape, in elements: `make_shape(rows, columns)` or `make_shape(length)`."""
    return Shape(components, "tla.make_shape", 1)


def make_coord(*components: IndexTree) -> Coord:
    """Returns a coordinate. `tile_view` counts it in tiles; `get_tile` and `make_tensor` in elements."""
    return Coord(components, "tla.make_coord", 0)


def make_stride(*components: IndexTree) -> Stride:
    """Returns the distance between neighbours along each axis, in elements."""
    return Stride(components, "tla.make_stride", 1)


def make_layout(
    shape: Shape, stride: Stride, *, origin_shape: Shape | None = None, layoutTag: LayoutTag | None = None
) -> Layout:
    """Joins a shape and its strides. `origin_shape` is the part that holds data, without padding."""
    instance(shape, Shape, "tla.make_layout", "shape")
    instance(stride, Stride, "tla.make_layout", "stride")
    tag = tag_name(layoutTag, "tla.make_layout")
    if tag not in LINEAR and not shape.is_fractal:
        raise refuse("fractal-shape", layout=tag)
    if origin_shape is None:
        origin_shape = shape if tag in LINEAR else make_shape(*(a * b for a, b in shape.components))
    origin = instance(origin_shape, Shape, "tla.make_layout", "origin_shape")
    outlines = {trees.structure_text(part.components, lambda leaf: "") for part in (shape, stride)}
    if len(outlines) > 1 or len(origin.components) != len(shape.components):
        raise refuse("layout-structure", shape=shape_text(shape.components))
    return Layout(shape, stride, origin, tag)


def make_layout_with_tag(
    shape: tuple[Any, Any], dtype: type[Numeric], layoutTag: LayoutTag | None = None
) -> Layout:
    """Returns the layout of a (rows, columns) matrix, padded as on-chip memory needs it."""
    function = "tla.make_layout_with_tag"
    if not isinstance(shape, tuple) or len(shape) != 2:
        raise wrong_argument(function, "shape", "pair", shape)
    rows, cols = (as_index(size, function, "shape") for size in shape)
    element, tag = element_type(dtype, function), tag_name(layoutTag, function)
    one_of(tag, _WITH_TAG, function, "layoutTag")
    if tag in layouts.SCALES:
        require_type(element, ["f8e8m0"], function)
    geometry = padded(tag, element, 2, (rows, cols))
    parts = make_shape(*shape_tree(geometry, element)), make_stride(*stride_tree(geometry, element))
    return Layout(*parts, make_shape(rows, cols), tag)


def tag_name(tag: object, function: str) -> str:
    return "RowMajor" if tag is None else instance(tag, LayoutTag, function, "layoutTag").name


def padded(tag: str, element: str, rank: int, size: Pair) -> Geometry:
    """Returns the geometry of a fresh on-chip matrix, whose lines start at multiples of 32 bytes."""
    pitch = layouts.dense_pitch(tag, element, *size) if rank == 2 else 0
    pitch = layouts.round_up(pitch, layouts.c0_of(element)) if tag in LINEAR else pitch
    return Geometry(tag, rank, size, size, (0, 0), pitch)


def shape_tree(geometry: Geometry, element: str) -> tuple[Any, ...]:
    if geometry.tag in LINEAR or geometry.rank == 1:
        return geometry.extent[-geometry.rank :]
    axes = layouts.axes_of(geometry.tag, element, 0)
    rows, cols = (
        (axis.block, ceil_div(size, axis.block)) for axis, size in zip(axes, geometry.extent, strict=True)
    )
    return ((geometry.extent[0], 1) if geometry.tag == "zNUnAlign" else rows), cols


def stride_tree(geometry: Geometry, element: str) -> tuple[Any, ...]:
    if geometry.rank == 1:
        return (1,)
    rows, cols = layouts.axes_of(geometry.tag, element, geometry.pitch)
    if geometry.tag in LINEAR:
        return rows.outer, cols.outer
    return (rows.inner, geometry.pitch if geometry.tag == "zNUnAlign" else rows.outer), (
        cols.inner,
        cols.outer,
    )


def geometry_of(layout: Layout, element: str, coord: Coord | None) -> Geometry:
    """Returns the geometry that a layout describes, if the hardware has such a layout."""
    shape, stride, tag = layout.shape.components, layout.stride.components, layout.tag
    rank = len(shape)
    start = (0,) * rank if coord is None else instance(coord, Coord, "tla.make_tensor", "coord").components
    fits = layout.shape.is_flat and layout.stride.is_flat if tag in LINEAR else layout.stride.is_fractal
    if not fits or rank > 2 or len(stride) != rank:
        raise refuse("layout-rank" if tag in LINEAR else "fractal-shape", layout=tag)
    for parts in (start, layout.origin.components):
        if len(parts) != rank or any(isinstance(part, tuple) for part in parts):
            raise refuse("rank", function="tla.make_tensor", rank=rank, got=len(list(trees.leaves(parts))))
    pitch = 0 if rank == 1 else stride[LAYOUTS[tag].pitch_axis]
    extent = shape if tag in LINEAR else tuple(a * b for a, b in shape)
    pairs = as_pair(extent, 1), as_pair(layout.origin.components, 1), as_pair(start, 0)
    geometry = Geometry(tag, rank, *pairs, pitch[1] if isinstance(pitch, tuple) else pitch)
    given, needed = (shape, stride), (shape_tree(geometry, element), stride_tree(geometry, element))
    if tag == "zNUnAlign":  # one block of rows, so the stride between blocks is never used
        needed = (needed[0], ((needed[1][0][0], stride[0][1]), needed[1][1]))
    for actual, expected in zip(trees.leaves(given), trees.leaves(needed), strict=True):
        if isinstance(actual, int) and isinstance(expected, int) and actual != expected:
            texts = {"given": given[0], "strides": given[1], "shape": needed[0], "stride": needed[1]}
            raise refuse(
                "layout-mismatch", layout=tag, **{key: shape_text(tree) for key, tree in texts.items()}
            )
    return geometry


def as_pair(parts: tuple[Any, ...], first: int) -> Pair:
    return (first, parts[0]) if len(parts) == 1 else (parts[0], parts[1])


def as_numerics(tree: Any) -> Any:
    return trees.map_leaves(lambda leaf: Numeric.of(leaf) if isinstance(leaf, Scalar) else leaf, tree)


def shape_text(tree: Any) -> str:
    """Returns a tuple as text, with `?` for what is known only at run time."""
    return trees.structure_text(tree, lambda leaf: "?" if isinstance(leaf, Scalar) else str(leaf))
