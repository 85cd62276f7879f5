"""Writes machine ops: loops, copies, and the flags that pass a buffer from one pipe to the next."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from simulator.compiler.ir.program import Program
from simulator.compiler.lowering.tasks import Shape, Window
from simulator.compiler.staging import folding
from simulator.compiler.staging.builder import Builder
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Scalar, as_value, smaller
from simulator.diagnostics import Location
from simulator.errors import fault
from simulator.isa.chips import CHIPS
from simulator.isa.code import View
from simulator.isa.declarations import Buffer, Flag
from simulator.isa.dtypes import size_of
from simulator.messages import catalogue, current_language


class Operand(NamedTuple):
    """One side of a copy."""

    view: View
    buffer: Index
    offset: Index  # in elements
    pitch: Index
    row: Index = 0
    col: Index = 0

    def address(self) -> list[Value]:
        offset = Scalar(as_value(self.offset, "i64")) * size_of(self.view.dtype)
        return [as_value(self.buffer, "i32"), as_value(offset, "i64")]

    def values(self) -> list[Value]:
        return [*self.address(), *map(as_value, (self.row, self.col, self.pitch))]


class Emitter(Builder):
    """Each op gets `location`, the line of the tensor op that it serves."""

    def __init__(self, source: Program, limit: int) -> None:
        name = catalogue(current_language()).term("lowered-kernel", kernel=source.name)
        super().__init__(name, source.dialect, source.chip)
        self.buffers = [buffer for buffer in source.buffers if buffer.kind == "argument"]
        self.spaces = CHIPS[source.chip].spaces
        self.location: Location = ()
        self.limit = limit

    def prepare_op(self, args: Sequence[Value], count: int) -> tuple[list[int], Location]:
        if count > self.limit:
            raise fault("limit-exceeded.lowering", self.location, limit=self.limit)
        return [value.id for value in args], self.location

    def allocate(self, name: str, space: str, size: int, location: Location) -> int:
        kind, alignment = ("workspace", 1) if space == "gm" else ("static", self.spaces[space].alignment)
        self.buffers.append(Buffer(name, space, kind, size, 1024 if space == "l0c" else alignment, location))
        return len(self.buffers) - 1

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        outer, self.location = self.location, location or self.location
        yield
        self.location = outer

    @contextmanager
    def region(self, name: str, place: str, /, **attrs: Any) -> Iterator[None]:
        with self.block(place) as block:
            yield
        self.emit(name, (), (), [block], **attrs)

    def loop(
        self, variable: str, start: Index, stop: Index, step: int = 1, keep: bool = False
    ) -> Iterator[Index]:
        """Yields the index once, with the loop's body open. A loop of one trip is left out unless kept."""
        if isinstance(start, int) and isinstance(stop, int) and start < stop <= start + step and not keep:
            yield start
            return
        bounds = [as_value(bound, "i32") for bound in (start, stop, step)]
        with self.block() as body:
            yield Scalar(self.parameter("i32", folding.loop_range(*bounds)))
        self.emit("for", bounds, (), [body], variable=variable)

    def when(self, condition: bool | Scalar, action: Callable[[], None]) -> None:
        if isinstance(condition, Scalar):
            self.emit_if(condition.ir_value(), action)
        elif condition:
            action()

    def copy(self, target: Operand, source: Operand, rows: Index, cols: Index) -> None:
        args = [*target.values(), *source.values(), as_value(rows), as_value(cols)]
        self.emit("copy", args, dst=target.view, src=source.view, split="aiv0", unit_flag=0, atomic=False)

    def flag(self, name: str, source: str, target: str) -> int:
        self.flags.append(Flag(name, source, target))
        return len(self.flags) - 1

    def signal(self, action: str, flag: Index, **attrs: Any) -> None:
        self.emit(action, [as_value(flag, "i32")], **attrs)


class Channel:
    """Buffers that one pipe fills and another uses, slot by slot. Any order of slots is safe."""

    def __init__(
        self, out: Emitter, name: str, spaces: dict[str, str], pipes: tuple[str, str], slots: int
    ) -> None:
        self.out, self.slots, self.turns = out, slots, 0
        numbers = [f"[{slot}]" for slot in range(slots)]
        self.buffers = {
            part: [out.allocate(part + number, space, 32, out.location) for number in numbers][0]
            for part, space in spaces.items()
        }
        self.full = [out.flag(f"{name}_full{number}", *pipes) for number in numbers][0]
        self.free = [out.flag(f"{name}_free{number}", *pipes[::-1]) for number in numbers][0]

    def reserve(self, part: str, size: int) -> None:
        for index in range(self.buffers[part], self.buffers[part] + self.slots):
            if size > self.out.buffers[index].size:
                self.out.buffers[index] = self.out.buffers[index]._replace(
                    size=size, location=self.out.location
                )

    def slot(self, turn: Index, total: int) -> Index:
        """Returns the slot for a task's `turn` out of `total`, continuing after the last task's slot."""
        first, self.turns = self.turns, (self.turns + total) % self.slots
        return (turn + first) % self.slots

    def for_all_slots(self, action: str) -> None:
        for slot in range(self.slots):
            self.out.signal(action, self.free + slot)

    def claim(self, slot: Index) -> None:
        self.out.signal("wait_flag", self.free + slot)

    def hand_over(self, slot: Index) -> None:
        self.out.signal("set_flag", self.full + slot)
        self.out.signal("wait_flag", self.full + slot)

    def release(self, slot: Index) -> None:
        self.out.signal("set_flag", self.free + slot)


def split_index(flat: Index, counts: Shape) -> list[Index]:
    """Turns a running number into an index for each axis, the last running fastest."""
    indices: list[Index] = []
    for count in reversed(counts):
        indices.insert(0, flat % count if count > 1 else 0)
        flat = flat // count
    return indices


def extent(size: int, start: Index, step: int) -> Index:
    """Returns how much of an axis the step at `start` covers."""
    return min(size, step) if size <= step or not size % step else smaller(size - start, step)


def _offset_of(window: Window, indices: Sequence[Index]) -> Index:
    offset: Index = window.offset
    for index, stride in zip(indices, window.strides, strict=False):
        offset = offset + index * stride if stride else offset
    return offset


def in_memory(window: Window, indices: Sequence[Index], pitch: int, layout: str = "RowMajor") -> Operand:
    storage = window.storage
    assert storage.buffer is not None
    view = View(window.name, storage.space, storage.dtype, layout, storage.bypasses_l2)
    return Operand(view, storage.buffer, _offset_of(window, indices), pitch)
