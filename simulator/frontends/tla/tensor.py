"""Tensors: views of a buffer, with the members that a kernel uses."""

from collections.abc import Iterator
from typing import Any, NamedTuple, overload

from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Scalar, as_value
from simulator.frontends.tla import access
from simulator.frontends.tla import layout as shapes
from simulator.frontends.tla.layout import Geometry
from simulator.frontends.tla.numeric import TYPES, Numeric, as_index, literal, require_type, type_name
from simulator.frontends.tla.operands import TensorBase, address_of, base_of, view_of
from simulator.frontends.tla.params import LoadParams, MaskLoadParams, StoreParams
from simulator.frontends.tla.pointer import Pointer
from simulator.frontends.tla.registers import MaskSSA, VectorSSA
from simulator.frontends.tla.spaces import AddressSpace
from simulator.frontends.tla.state import inside, refuse, state, wrong_argument
from simulator.isa import dtypes
from simulator.isa.layouts import LINEAR, c0_of, round_up

__all__ = ["Tensor", "TypedTensor"]


def _refused_operator(symbol: str) -> Any:
    def method(self: "Tensor", other: object) -> Any:
        raise refuse("tensor-operand", function=symbol, name=self._name)

    return method


class Tensor(TensorBase):
    """A vector or matrix in GM or in an on-chip buffer: a pointer, a layout and a position."""

    def __class_getitem__(cls, arguments: Any) -> "TypedTensor":
        return TypedTensor(arguments)

    @property
    def shape(self) -> tuple[Any, ...]:
        """The shape as laid out. A fractal layout splits each axis into (block size, blocks)."""
        return shapes.as_numerics(shapes.shape_tree(self._geometry, self.dtype))

    @property
    def stride(self) -> tuple[Any, ...]:
        """The distance between neighbours along each axis of `shape`, in elements."""
        return shapes.as_numerics(shapes.stride_tree(self._geometry, self.dtype))

    @property
    def origin_shape(self) -> tuple[Any, ...]:
        """The rows and columns that hold data: smaller than a tile's shape at its parent's edge."""
        return self._geometry.visible(self._geometry.origin)

    @property
    def coord(self) -> tuple[Any, ...]:
        """Where the tensor starts, in elements from `ptr`."""
        return self._geometry.visible(self._geometry.coord)

    @property
    def ptr(self) -> Pointer:
        """The start of the outermost tensor. It does not include a tile's `coord`."""
        if self._chosen_at_run_time:
            raise refuse("chosen-pointer", name=self._name)
        return self._pointer

    @property
    def element_type(self) -> type[Numeric]:
        return TYPES[self.dtype]

    @property
    def memspace(self) -> AddressSpace:
        return self._pointer.memspace

    @overload
    def load(self, params: MaskLoadParams) -> MaskSSA: ...  # type: ignore[overload-overlap]

    @overload  # With `DIST_DINTLV_B32` it is a pair of registers, which the type of `params` does not show.
    def load(self, params: LoadParams | None = None) -> VectorSSA: ...

    def load(self, params: LoadParams | None = None) -> Any:
        """Loads a vector register (256 bytes) from this UB tile. Only inside `tla.vec.func`."""
        return access.load(self, params)

    def store(
        self, value: VectorSSA | MaskSSA, params: StoreParams | None = None, *, mask: MaskSSA | None = None
    ) -> None:
        """Stores a register to this UB tile: the lanes of `mask`, or as many as the tile holds."""
        access.store(self, value, params, mask)

    def fill(self, value: int | float) -> None:
        """Zeroes an FP8 or FP4 tile in L1, from the first 32-byte boundary at or after its start."""
        kernel, geometry = inside("cube", "Tensor.fill"), self._geometry
        if self.addrspace != "l1" or self.layout_tag not in ("zN", "nZ") or geometry.rank != 2:
            raise refuse("fill", name=self._name, space=self.addrspace, layout=self.layout_tag)
        require_type(self.dtype, dtypes.FP8 | dtypes.FP4, "Tensor.fill")
        if isinstance(value, bool) or not isinstance(value, int | float) or value != 0:
            raise wrong_argument("Tensor.fill", "value", "zero", value)
        axis, c0 = int(self.layout_tag == "zN"), c0_of(self.dtype)
        start, size = list(geometry.coord), list(geometry.origin)
        start[axis] = round_up(geometry.coord[axis], c0)
        size[axis] = round_up(geometry.coord[axis] + size[axis], c0) - start[axis]
        operands = [*base_of(self), *map(as_value, (*start, geometry.pitch, *size))]
        with kernel.instruction("MTE2", [self._pointer.buffer], guarded=False):
            kernel.emit("fill", operands, dst=view_of(self))

    def __getitem__(self, crd: Any) -> Numeric:
        """Reads one element of GM or UB."""
        return Numeric.of(state().compute("load", self._element(crd), self.dtype, view=view_of(self)))

    def __setitem__(self, crd: Any, data: Numeric | int | float) -> None:
        """Writes one element of GM or UB."""
        address = self._element(crd)
        if not isinstance(data, Numeric | int | float):
            raise wrong_argument(f"{self._name}[...] =", "value", "number", data)
        if isinstance(data, Numeric) and data.dtype != self.dtype:
            raise refuse("store-type", name=self._name, type=type_name(self.dtype), got=data.signature())
        number = data.value if isinstance(data, Numeric) else data
        value = number if isinstance(number, Value) else literal(number, self.dtype, f"{self._name}[...] =")
        state().emit("store", [*address, value], view=view_of(self))

    def __iter__(self) -> Iterator[Any]:
        raise refuse("iterate-tensor", name=self._name)

    __add__ = __radd__ = _refused_operator("+")
    __sub__ = __rsub__ = _refused_operator("-")
    __mul__ = __rmul__ = _refused_operator("*")
    __truediv__ = __rtruediv__ = _refused_operator("/")

    def __matmul__(self, other: object) -> Any:
        raise refuse("matmul-operator")

    def _element(self, crd: Any) -> list[Value]:
        geometry, function = self._geometry, f"{self._name}[...]"
        if self.addrspace not in ("gm", "ub") or geometry.tag not in LINEAR or self.dtype in dtypes.FP4:
            fields = {"space": self.addrspace, "layout": geometry.tag, "type": type_name(self.dtype)}
            raise refuse("element-access", name=self._name, **fields)
        parts = crd if isinstance(crd, tuple) else (crd,)
        if len(parts) != geometry.rank:
            raise refuse("rank", function=function, rank=geometry.rank, got=len(parts))
        in_gm = self.addrspace == "gm"
        indices = [as_index(int(p) if in_gm and isinstance(p, bool) else p, function, "index") for p in parts]
        if not in_gm:
            if inside("vector", function).auto_sync and state().function is None:
                raise refuse("auto-sync-scalar", name=self._name)
            for index, size in zip(parts, geometry.origin[-geometry.rank :], strict=True):
                if isinstance(index, int) and isinstance(size, int) and not 0 <= index < size:
                    raise refuse("ub-index", name=self._name, index=index, size=size)
        if state().place == "simt":
            self._check_simt()
        return address_of(self, shapes.as_pair(tuple(indices), 0))

    def _check_simt(self) -> None:
        require_type(self.dtype, dtypes.BITS.keys() - {"f8e8m0"}, f"{self._name}[...]")
        if self._made_in is state().function:
            raise refuse("simt-view", name=self._name)
        sizes = () if self.addrspace == "ub" and self._geometry.rank == 2 else self._geometry.extent
        if any(isinstance(number, Scalar) for number in (*sizes, self._pointer.buffer)):
            raise refuse("simt-shape", name=self._name)

    def parts(self) -> list[Value]:
        dynamic = (number for number in self._geometry.numbers() if isinstance(number, Scalar))
        return [*self._pointer.parts(), *(as_value(number, "i32") for number in dynamic)]

    def with_parts(self, parts: Iterator[Value]) -> "Tensor":
        pointer, old = self._pointer.with_parts(parts), self._geometry
        n = [Scalar(next(parts)) if isinstance(number, Scalar) else number for number in old.numbers()]
        geometry = Geometry(old.tag, old.rank, (n[0], n[1]), (n[2], n[3]), (n[4], n[5]), n[6])
        result = Tensor(pointer, geometry, self._name)
        result._is_tile = self._is_tile
        result._chosen_at_run_time = self._chosen_at_run_time
        if result.parts() != self.parts():
            result._chosen_at_run_time, result._pointer = True, pointer.changed(made_in=state().function)
        return result

    def signature(self) -> str:
        geometry = self._geometry
        trees = (shapes.shape_text(tree) for tree in (self.shape, self.stride, self.origin_shape, self.coord))
        template = "Tensor[{}, {}, shape={}, stride={}, origin_shape={}, coord={}]"
        return template.format(self._pointer.signature(), geometry.tag, *trees)

    def adopt_name(self, name: str) -> None:
        if not self._named:
            self._name, self._named = name, True
            self._pointer.adopt_name(name)


class TypedTensor(NamedTuple):
    """What `Tensor[...]` gives. It is only an annotation."""

    arguments: Any
