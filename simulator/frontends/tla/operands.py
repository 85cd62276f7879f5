"""Where a tensor lies, and the operands by which ops address it."""

from typing import NamedTuple

from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, as_value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.tla.layout import Geometry, Pair
from simulator.frontends.tla.pointer import Pointer
from simulator.frontends.tla.state import state
from simulator.isa.code import View
from simulator.isa.layouts import element_offset


class Cut(NamedTuple):
    """Where a tile starts in its parent, along one axis."""

    start: Index
    extent: Index
    axis: int
    tile: "TensorBase"
    parent: "TensorBase"


class TensorBase(Staged):
    """The state of a tensor. `Tensor` adds the methods that a kernel calls."""

    def __init__(self, pointer: Pointer, geometry: Geometry, name: str, named: bool = False) -> None:
        self._pointer, self._geometry = pointer, geometry
        self._name, self._named = name, named
        self._cuts: tuple[Cut, ...] = ()
        self._is_tile = self._chosen_at_run_time = False
        self._passed_as = "matrix"  # or "vector" or "dynamic": the form in which a GM copy gets it
        self._made_in = state().function
        self._scaled = False  # whether a copy has loaded MX scales along with it

    @property
    def dtype(self) -> str:
        return self._pointer.element

    @property
    def addrspace(self) -> str:
        return self._pointer.space

    @property
    def layout_tag(self) -> str:
        return self._geometry.tag


def declared_size(tensor: TensorBase) -> Pair:
    """Returns the size in a tensor's type. There, the compiler does not crop a 1-D tile to its parent."""
    geometry = tensor._geometry
    uncropped = geometry.rank == 1 and tensor._is_tile and isinstance(geometry.extent[1], int)
    return geometry.extent if uncropped else geometry.origin


def view_of(tensor: TensorBase) -> View:
    return View(tensor._name, tensor.addrspace, tensor.dtype, tensor.layout_tag)


def address_of(tensor: TensorBase, at: Pair = (0, 0)) -> list[Value]:
    """Returns the operands that address an element: buffer, byte offset and element index."""
    geometry = tensor._geometry
    row, col = geometry.coord[0] + at[0], geometry.coord[1] + at[1]
    index = (
        col if geometry.rank == 1 else element_offset(geometry.tag, tensor.dtype, geometry.pitch, row, col)
    )
    return [*base_of(tensor), as_value(index)]


def tile_of(tensor: TensorBase) -> list[Value]:
    """Returns the operands that describe a tile: buffer, byte offset, row, column and pitch."""
    return [*base_of(tensor), *map(as_value, (*tensor._geometry.coord, tensor._geometry.pitch))]


def base_of(tensor: TensorBase) -> list[Value]:
    """Returns the buffer and byte offset of a tensor that is about to be used."""
    kernel = state()
    if kernel.place in ("simd", "simt") and tensor.addrspace != "gm":
        kernel.function_buffers.append(tensor._pointer.buffer)
    for cut in tensor._cuts:
        operands = [as_value(cut.start), as_value(cut.extent)]
        key = ("expect_inside", *operands)
        if all(map(kernel.is_in_scope, operands)) and not any(key in scope.shared for scope in kernel.scopes):
            kernel.scopes[-1].shared[key] = operands[0]
            kernel.emit(
                "expect_inside", operands, tile=cut.tile._name, parent=cut.parent._name, axis=cut.axis
            )
    return tensor._pointer.parts()
