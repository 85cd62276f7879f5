"""Addresses and tensors. A tensor is a start and an element type: it has no shape and no layout."""

import copy
import math
from collections.abc import Iterator
from typing import Any, Self

from simulator.compiler.staging.builder import Scope
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Scalar, as_value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.ascendc.semantics.enums import ENUMS, Hardware, TPosition
from simulator.frontends.ascendc.semantics.missing import PartlySupported
from simulator.frontends.ascendc.semantics.overloads import type_checked
from simulator.frontends.ascendc.semantics.state import (
    check_range,
    chip,
    emit,
    index,
    refuse,
    require_same_block,
    runs_on,
    state,
    unsupported,
)
from simulator.frontends.ascendc.semantics.values import (
    DATA_TYPES,
    NARROW_FLOATS,
    DataType,
    Integer,
    Numeric,
    PlainValue,
    converted,
    plain_value,
    short_name,
)
from simulator.isa.code import View
from simulator.isa.dtypes import size_of

_SPACES = {
    **dict.fromkeys(("GM", "CO2"), "gm"),
    **dict.fromkeys(("A1", "B1", "C1"), "l1"),
    **{"A2": "l0a", "B2": "l0b", "CO1": "l0c", "C2": "bt", "C2PIPE2GM": "fb"},
    **dict.fromkeys(("VECIN", "VECOUT", "VECCALC"), "ub"),
}


def space_of(position: Any, on_chip: bool = True) -> str:
    space = _SPACES.get(getattr(position, "name", ""))
    if not space or (on_chip and space == "gm"):
        raise refuse("position", position=getattr(position, "name", repr(position)))
    return space


def core_has_memory(space: str) -> bool:
    """Says whether the core being staged has a memory."""
    return chip().spaces[space].core == state().place


def core_can_address(space: str) -> bool:
    """In a mixed kernel on the Ascend 950, a core also writes to a memory of the other kind of core."""
    return core_has_memory(space) or (len(state().cores) > 1 and chip().can_write(state().place, space))


class Declared(Staged):
    """Something that takes the name of the first variable that it is assigned to."""

    name: str
    _named = False
    _attrs: dict[str, Any] | None = None  # of the op that declared it

    def declare(self, op: str, args: list[Index], **attrs: Any) -> Index:
        result = emit(op, args, name=self.name, **attrs)
        self._attrs = state().scopes[-1].block.ops[-1].attrs
        return result

    def adopt_name(self, name: str) -> None:
        if not self._named:
            self.name, self._named = name, True
            if self._attrs:
                self._attrs["name"] = name


class Place(Declared):
    """A byte address in a buffer, and the type of the elements that start there."""

    space = "gm"
    buffer: Index | None = None
    offset: Index = 0
    element = ""  # the IR's name for its type
    length: Index | None = None  # in bytes, if it is known
    position: Any = None
    tag: Any = None
    bypasses_l2 = False
    home: Scope | None = None

    @property
    def dtype(self) -> DataType:
        self.at()
        return DATA_TYPES[self.element]

    @property
    def size(self) -> int:
        return self.dtype.sizeof()

    def at(self, extra: Index = 0) -> list[Index]:
        if self.buffer is None:
            raise refuse("no-memory", name=self.name)
        return [self.buffer, self.offset + extra]

    def view(self, layout: str = "RowMajor") -> View:
        return View(self.name, self.space, self.element, layout, self.bypasses_l2)

    def changed(self, **members: Any) -> Self:
        other = copy.copy(self)
        vars(other).update(members, _named=False, _attrs=None, tag=None, home=state().scopes[-1])
        return other

    def as_bytes(self) -> Self:
        """Copies and the scalar unit take a narrow float as a byte. Other types stay."""
        return self.changed(element="u8") if self.element in NARROW_FLOATS else self

    def moved(self, elements: Integer) -> Self:
        step = index(elements) * self.size
        return self.changed(
            offset=self.offset + step, length=None if self.length is None else self.length - step
        )

    def parts(self) -> list[Value]:
        return [as_value(self.at()[0], "i32"), as_value(self.offset, "i64")]

    def with_parts(self, parts: Iterator[Value]) -> Self:
        unknown = dict.fromkeys(("length", "position"))
        return self.changed(buffer=Scalar(next(parts)), offset=Scalar(next(parts)), **unknown)

    def signature(self) -> str:
        return f"{type(self).__name__}[{self.dtype}, {self.space.upper()}]"


class GlobalAddress(Place):
    """Where an argument starts in GM. Adding a number moves it by so many elements."""

    def __init__(self, name: str, buffer: Index, element: str, offset: Index = 0) -> None:
        self.name, self.buffer, self.element, self.offset = name, buffer, element, offset

    def __add__(self, offset: Integer) -> "GlobalAddress":
        return self.moved(offset) if isinstance(offset, Integer) else NotImplemented


class BaseTensor(Place, PartlySupported):
    def __getitem__(self, start: Any) -> Self:
        if isinstance(start, slice) and start.stop is None and start.step is None:
            start = start.start
        if not isinstance(start, Integer):
            raise refuse("subscript", name=self.name)
        return self.moved(start)

    def __setitem__(self, where: Any, value: Any) -> None:
        raise refuse("subscript", name=self.name)

    def get_size(self) -> PlainValue:
        if self.length is None:
            raise unsupported(f"{type(self).__name__}.get_size")
        return plain_value(self.length // self.size, "u64" if self.space == "gm" else "i32")

    def _element(self, position: Integer, writes: bool) -> list[Value] | None:
        """Returns the operands of a scalar access, or None if the other kind of core runs it."""
        if self.space not in ("gm", "ub"):
            raise refuse("scalar-access", name=self.name, space=self.space)
        if self.space == "ub" and not runs_on("vector", "get_value/set_value"):
            return None
        kernel, (buffer, offset) = state(), self.at()
        kernel.before_access()
        if (kernel.auto_sync or kernel.inserts_sync) and kernel.place == "vector":
            emit(
                "sync_scalar_access", self.at(index(position) * self.size), element=self.view(), writes=writes
            )
        return [as_value(buffer, "i32"), as_value(offset, "i64"), as_value(index(position), "i64")]

    def _get(self, position: Integer) -> PlainValue:
        if operands := self._element(position, False):
            return PlainValue(state().emit("load", operands, [self.element], view=self.view())[0])
        return plain_value(0, self.element)

    def _set(self, position: Integer, value: Numeric) -> None:
        if operands := self._element(position, True):
            state().emit("store", [*operands, converted(value, self.element)], view=self.view())


class GlobalTensor(BaseTensor):
    """Elements in GM, from the address that `set_global_buffer` gives. `t[i:]` moves the start."""

    name = "GlobalTensor"
    lacking = "get_shape_info set_shape_info"

    @type_checked
    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: Integer | None = None) -> None:
        self.buffer, self.offset, self.element = buffer.buffer, buffer.offset, buffer.element
        self.length = None if buffer_size is None else index(buffer_size) * self.size

    @type_checked
    def get_value(self, offset: Integer) -> PlainValue:
        return self.as_bytes()._get(offset)

    @type_checked
    def set_value(self, offset: Integer, value: Numeric) -> None:
        self.as_bytes()._set(offset, value)

    @type_checked
    def get_phy_addr(self, offset: Integer = 0) -> GlobalAddress:
        buffer, start = self.moved(offset).at()
        return GlobalAddress(self.name, buffer, self.element, start)

    def set_l2_cache_hint(self, mode: Any = None, rw_mode: Any = None) -> None:
        """Changes only the cycles of the copies that follow it in the source."""
        self.bypasses_l2 = mode is ENUMS["CacheMode"].CACHE_MODE_DISABLE

    def __call__(self, index: Any) -> Any:
        raise unsupported("GlobalTensor(index)")


class LocalTensor(BaseTensor):
    """`tile_size` elements on the chip, from the byte `addr` on. `t[i:]` moves the start."""

    name = "LocalTensor"
    lacking = "get_shape_info print set_shape_info to_file"

    @type_checked
    def __init__(
        self, dtype: DataType, pos: TPosition | None = None, addr: Integer = 0, tile_size: Integer = 0
    ) -> None:
        self.element, self.home = short_name(dtype), state().scopes[-1]
        if pos is not None or isinstance(tile_size, Scalar) or tile_size:
            check_range("LocalTensor", "addr", index(addr), 0, 2**32 - 1, 32)
            self._reserve(TPosition.VECIN if pos is None else pos, tile_size, "reserve", index(addr))

    def _reserve(self, position: Any, count: Integer, op: str, *address: Index) -> Self:
        self.position, self.space = position, space_of(position)
        self.length = index(count) * size_of(self.element)
        self.buffer = (
            self.declare(op, [*address, self.length], space=self.space) if core_can_address(self.space) else 0
        )
        return self

    @type_checked
    def get_value(self, index: Integer) -> PlainValue:
        return self.as_bytes()._get(index)

    @type_checked
    def set_value(self, index: Integer, value: Numeric) -> None:
        self.as_bytes()._set(index, value)

    @type_checked
    def reinterpret_cast(self, dtype: DataType) -> "LocalTensor":
        return self.changed(element=short_name(dtype))

    @type_checked
    def set_size(self, size: Integer = 0) -> None:
        self.length = index(size) * self.size

    @type_checked
    def set_buffer_len(self, data_len: Integer) -> None:
        self.length = index(data_len)

    @type_checked
    def set_addr_with_offset(self, src: BaseTensor, offset: Integer) -> None:
        require_same_block(self.home, "set_addr_with_offset")
        vars(self).update(vars(src.moved(offset)) | {"name": self.name, "element": self.element})

    @type_checked
    def set_user_tag(self, tag: Integer = 0) -> None:
        require_same_block(self.home, "set_user_tag")
        self.tag = tag

    def get_user_tag(self) -> PlainValue:
        return self._static_member(self.tag, "get_user_tag")

    def get_position(self) -> PlainValue:
        return self._static_member(self.position, "get_position")

    def _static_member(self, value: Any, method: str) -> PlainValue:
        if value is None:
            raise unsupported(f"LocalTensor.{method}")
        return plain_value(index(value))

    @type_checked
    def get_phy_addr(self, offset: Integer = 0) -> PlainValue:
        buffer, start = self.moved(offset).at()
        base = emit("address_of", [buffer], view=self.view()) if core_can_address(self.space) else 0
        return plain_value(base + start, "u64")

    def get_length(self) -> Any:
        return plain_value(index(self.get_size()) * self.size, "u32")

    def __call__(self, index: Any) -> Any:
        raise unsupported("LocalTensor(index)")


def tensor_at(position: Any, address: Index, dtype: DataType) -> LocalTensor:
    """Returns the tensor that starts at an address of a memory, in the buffer that lies there."""
    tensor = LocalTensor(dtype).changed(
        name="*pointer", position=position, space=space_of(position), buffer=0
    )
    if not core_can_address(tensor.space):
        return tensor
    buffer = emit("buffer_at", [address], space=tensor.space)
    return tensor.changed(buffer=buffer, offset=address - emit("address_of", [buffer], view=tensor.view()))


def kept_bytes(position: Any, size: Index, name: str) -> LocalTensor:
    """Returns memory that stays the same each time that a core gets here."""
    return LocalTensor(DATA_TYPES["u8"]).changed(name=name)._reserve(position, size, "reserve_once")


class LocalTensorAuto(LocalTensor):
    """A tensor in UB whose memory and synchronisation the compiler arranges."""

    @type_checked
    def __init__(self, dtype: DataType, shape: Integer | tuple | list) -> None:
        self.element, self.home, state().has_auto_tensors = short_name(dtype), state().scopes[-1], True
        count = math.prod(shape) if isinstance(shape, tuple | list) else shape
        self._reserve(TPosition.VECCALC, count, "reserve_once")


class LocalMemAllocator(PartlySupported):
    """Places tensors one after another in a memory."""

    lacking = "get_cur_addr"

    @type_checked
    def __init__(self, hard: Hardware = Hardware.UB) -> None:
        self.hard = hard

    @type_checked
    def alloc(self, pos: TPosition, data_type: DataType, tile_size: Integer) -> LocalTensor:
        if space_of(pos) != self.hard.name.lower():
            raise refuse("position", position=pos.name)
        return LocalTensor(data_type)._reserve(pos, tile_size, "reserve", -1)
