"""Buffers and pointers into them."""

import copy
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from simulator.compiler.staging import trees
from simulator.compiler.staging.errors import here
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Scalar, as_value
from simulator.frontends.tla.numeric import TYPES, Int8, Numeric, as_index, element_type, type_name
from simulator.frontends.tla.spaces import AddressSpace
from simulator.frontends.tla.state import instance, is_int, one_of, refuse, state, wrong_argument
from simulator.isa import dtypes
from simulator.isa.declarations import Buffer
from simulator.isa.layouts import ceil_div

ON_CHIP = tuple(space for space in AddressSpace if space > AddressSpace.gm)


class TypedPointer(NamedTuple):
    """What `Pointer[dtype, space]` gives: the type of a parameter of an `extern` function."""

    dtype: type[Numeric]
    space: AddressSpace


class Pointer(trees.Staged):
    """An address with an element type. Adding n moves it by n elements."""

    def __init__(self, buffer: Index, offset: Index, element: str, space: str, alignment: int) -> None:
        self.buffer, self.offset = buffer, offset  # an index into the program's buffers, and bytes
        self.element, self.space, self.alignment = element, space, alignment
        self.made_in = state().function

    def __class_getitem__(cls, arguments: tuple[type[Numeric], AddressSpace]) -> TypedPointer:
        return TypedPointer(*arguments)

    @property
    def dtype(self) -> type[Numeric]:
        return TYPES[self.element]

    @property
    def memspace(self) -> AddressSpace:
        return AddressSpace[self.space]

    value_type, addrspace = dtype, memspace

    @property
    def max_alignment(self) -> int:
        return self.alignment

    def __add__(self, elements: int | Numeric) -> "Pointer":
        if self.element in dtypes.FP4:
            raise refuse("packed-pointer", type=type_name(self.element))
        count = as_index(int(elements) if isinstance(elements, bool) else elements, "+", "offset")
        count = count if isinstance(count, int) else Scalar(as_value(count, "i64"))
        offset = self.offset + count * dtypes.size_of(self.element)
        return self.changed(offset=offset, made_in=state().function)

    __radd__ = __add__

    def changed(self, **fields: Any) -> "Pointer":
        result = copy.copy(self)
        vars(result).update(fields)
        return result

    def parts(self) -> list[Value]:
        return [as_value(self.buffer, "i32"), as_value(self.offset, "i64")]

    def with_parts(self, parts: Iterator[Value]) -> "Pointer":
        given = (next(parts), next(parts))
        buffer, offset = (Scalar(part) if part.known is None else part.known for part in given)
        stays = all(old is new for old, new in zip(self.parts(), given, strict=True))
        return self.changed(buffer=buffer, offset=offset, made_in=self.made_in if stays else state().function)

    def signature(self) -> str:
        return f"Pointer[{type_name(self.element)}, {self.space}, byte_alignment={self.alignment}]"

    def adopt_name(self, name: str) -> None:
        state().rename(state().buffers, self.buffer, name)


def allocate(shape: Any, dtype: type[Numeric], mem_scope: AddressSpace, byte_alignment: int) -> Pointer:
    """Reserves an on-chip buffer of `shape` elements for the whole kernel. It starts unwritten."""
    element = element_type(dtype, "tla.allocate")
    one_of(mem_scope, ON_CHIP, "tla.allocate", "mem_scope")
    if isinstance(shape, list) or shape == ():
        raise wrong_argument("tla.allocate", "shape", "index", shape)
    sizes = [as_index(size, "tla.allocate", "shape") for size in trees.leaves(shape)]
    static = [size for size in sizes if isinstance(size, int)]
    if len(static) < len(sizes):
        raise refuse("run-time-size")
    if min(static) <= 0:
        raise wrong_argument("tla.allocate", "shape", "positive", min(static))
    size = ceil_div(math.prod(static) * dtypes.storage_bits(element), 8)
    if size >= 2**63:
        raise wrong_argument("tla.allocate", "shape", "index", size)
    return _declare("tla.allocate", mem_scope.name, "static", size, element, byte_alignment)


def get_dyn_ub(dtype: type[Numeric], byte_alignment: int | None = None) -> Pointer:
    """Returns the UB above all allocations. The launch's `ub=` says how many bytes of it exist."""
    element = element_type(dtype, "tla.arch.get_dyn_ub")
    if any(buffer.kind == "dynamic" for buffer in state().buffers):
        raise refuse("second-dynamic-ub")
    alignment = dtypes.size_of(element) if byte_alignment is None else byte_alignment
    return _declare("tla.arch.get_dyn_ub", "ub", "dynamic", 0, element, alignment)


def make_ptr(
    dtype: type[Numeric] | None,
    value: int | Numeric,
    mem_space: AddressSpace = AddressSpace.gm,
    *,
    assumed_align: int | None = None,
) -> Pointer:
    """Makes a pointer from a byte address. Nothing keeps it apart from the allocated buffers."""
    kernel, element = state(), element_type(dtype or Int8, "tla.make_ptr")
    space = instance(mem_space, AddressSpace, "tla.make_ptr", "mem_space").name
    alignment = dtypes.size_of(element) if assumed_align is None else assumed_align
    if not is_int(alignment) or alignment <= 0 or alignment & alignment - 1:
        raise wrong_argument("tla.make_ptr", "assumed_align", "power-of-two", alignment)
    is_scalar = isinstance(value, Numeric) and value.is_integer
    address = Scalar(as_value(value, "i64")) if is_scalar else as_index(value, "tla.make_ptr", "value")
    if mem_space not in ON_CHIP:
        kernel.unsupported("tla.make_ptr(..., tla.AddressSpace.gm)")
        return Pointer(0, address, element, "gm", alignment)
    whole = Buffer(space.upper(), space, "raw", 0, 1, ())
    if whole not in kernel.buffers:
        kernel.buffers.append(whole)
    return Pointer(kernel.buffers.index(whole), address, element, space, alignment)


def recast_ptr(ptr: Pointer, *, dtype: type[Numeric]) -> Pointer:
    """Reads the same address as another element type. No bytes change."""
    return instance(ptr, Pointer, "tla.recast_ptr", "ptr").changed(
        element=element_type(dtype, "tla.recast_ptr")
    )


def _declare(function: str, space: str, kind: str, size: int, element: str, alignment: int) -> Pointer:
    if not is_int(alignment) or alignment <= 0:
        raise wrong_argument(function, "byte_alignment", "positive", alignment)
    kernel = state()
    buffer = Buffer(f"{space}#{len(kernel.buffers)}", space, kind, size, alignment, here())
    return Pointer(kernel.declare(kernel.buffers, buffer), 0, element, space, alignment)
