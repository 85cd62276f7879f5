"""Makes tensors of pointers, and tiles of tensors. Neither moves data or emits an op."""

from simulator.compiler.staging.scalars import as_value, smaller
from simulator.frontends.tla import layout as shapes
from simulator.frontends.tla.layout import Coord, Layout, Pair, Shape
from simulator.frontends.tla.numeric import require_type
from simulator.frontends.tla.operands import Cut, declared_size
from simulator.frontends.tla.pointer import Pointer
from simulator.frontends.tla.spaces import LayoutTag
from simulator.frontends.tla.state import instance, refuse, state
from simulator.frontends.tla.tensor import Tensor
from simulator.isa import dtypes
from simulator.isa.layouts import LINEAR

_VIEWABLE = frozenset(dtypes.BITS) - {"i64", "u64"}
_DEFAULT_LAYOUTS = {"l0a": "zN", "l0b": "nZ", "l0c": "L0Clayout"}
_L1_LAYOUTS = {"RowMajor": "zN", "zN": "zN", "ColumnMajor": "nZ", "nZ": "nZ"}


def make_tensor(ptr: Pointer, layout: Layout, coord: Coord | None = None) -> Tensor:
    """Views the memory at `ptr` through a layout, starting `coord` elements into it."""
    instance(ptr, Pointer, "tla.make_tensor", "ptr")
    instance(layout, Layout, "tla.make_tensor", "layout")
    require_type(ptr.element, _VIEWABLE, "tla.make_tensor")
    return Tensor(ptr, shapes.geometry_of(layout, ptr.element, coord), _buffer_name(ptr))


def make_tensor_like(ptr: Pointer, like: Tensor, layoutTag: LayoutTag | None = None) -> Tensor:
    """Views an on-chip buffer as a tensor with the rows and columns of `like`, and the pointer's type."""
    function = "tla.make_tensor_like"
    instance(ptr, Pointer, function, "ptr")
    model = instance(like, Tensor, function, "like")._geometry
    require_type(ptr.element, _VIEWABLE, function)
    if ptr.space == "gm":
        raise refuse("like-in-gm")
    default = _L1_LAYOUTS.get(model.tag) if ptr.space == "l1" else _DEFAULT_LAYOUTS.get(ptr.space)
    if layoutTag is None and default is None:
        raise refuse("layout-needed", space=ptr.space)
    tag = default if default and layoutTag is None else shapes.tag_name(layoutTag, function)
    if model.rank == 1 and tag not in LINEAR:
        raise refuse("like-rank", name=like._name, layout=tag)
    return Tensor(ptr, shapes.padded(tag, ptr.element, model.rank, declared_size(like)), _buffer_name(ptr))


def tile_view(source: Tensor, shape: Shape, coord: Coord) -> Tensor:
    """Cuts `source` into tiles of `shape` and views the one at `coord`, which counts tiles."""
    size, position = _placement("tla.tile_view", source, shape, coord)
    start = (position[0] * size[0], position[1] * size[1])
    if source._geometry.rank == 2:
        for axis, (offset, extent) in enumerate(zip(start, source._geometry.origin, strict=True)):
            if isinstance(offset, int) and isinstance(extent, int) and offset >= extent:
                fields = {"index": position[axis], "size": size[axis], "start": offset, "extent": extent}
                raise refuse("tile-outside", parent=source._name, axis=f"tla-axis-{axis}", **fields)
    return _tile(source, size, start)


def get_tile(tensor: Tensor, coord: Coord, shape: Shape) -> Tensor:
    """Views `shape` elements of a matrix from `coord`, which counts elements."""
    size, start = _placement("tla.get_tile", tensor, shape, coord)
    if tensor._geometry.rank != 2:
        raise refuse("rank", function="tla.get_tile", rank=2, got=1)
    tile = _tile(tensor, size, start)
    for axis, extent in enumerate(tile._geometry.origin):
        if isinstance(extent, int) and extent <= 0:
            fields = {"start": start[axis], "extent": tensor._geometry.origin[axis]}
            raise refuse("start-outside", parent=tensor._name, axis=f"tla-axis-{axis}", **fields)
    tile._geometry, tile._pointer = tile._geometry._replace(extent=tile._geometry.origin), tensor.ptr
    return tile


def _placement(function: str, source: Tensor, shape: Shape, coord: Coord) -> tuple[Pair, Pair]:
    rank = instance(source, Tensor, function, "source")._geometry.rank
    for parts in (instance(shape, Shape, function, "shape"), instance(coord, Coord, function, "coord")):
        if len(parts.components) != rank or not parts.is_flat:
            raise refuse("rank", function=function, rank=rank, got=len(parts.components))
    return shapes.as_pair(shape.components, 1), shapes.as_pair(coord.components, 0)


def _tile(parent: Tensor, size: Pair, start: Pair) -> Tensor:
    old = parent._geometry
    origin = (smaller(size[0], old.origin[0] - start[0]), smaller(size[1], old.origin[1] - start[1]))
    coord = (old.coord[0] + start[0], old.coord[1] + start[1])
    tile = Tensor(parent._pointer, old._replace(extent=size, origin=origin, coord=coord), parent._name)
    tile._is_tile, tile._cuts = True, parent._cuts
    tile._chosen_at_run_time, tile._passed_as = parent._chosen_at_run_time, parent._passed_as
    for axis in range(2 - old.rank, 2):
        low, high = as_value(start[axis]).range
        if (low, high) != (0, 0) and not 0 <= low <= high < as_value(old.origin[axis]).range[0]:
            tile._cuts += (Cut(start[axis], old.origin[axis], axis, tile, parent),)
    return tile


def _buffer_name(pointer: Pointer) -> str:
    return state().buffers[pointer.buffer].name if isinstance(pointer.buffer, int) else pointer.space.upper()
