"""Buffers that a kernel places while it runs. Their numbers are negative, unlike a declared one's."""

from collections import defaultdict
from typing import TYPE_CHECKING

from simulator.compiler.ir.program import Op, View
from simulator.diagnostics import Context, Diagnostic, Location, Note
from simulator.errors import KernelError, fault
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import round_up
from simulator.machine.memory import Memory, Region
from simulator.trace.events import Allocation

if TYPE_CHECKING:
    from simulator.machine.core import Core

MAX_BUFFERS = 8192
_TURNS = 1 << 17  # a buffer's number also counts how often it was freed, within an i32


class Placed(Region):
    __slots__ = ("advice", "freed", "turn")

    def __init__(self, allocation: Allocation, memory: Memory, advice: str) -> None:
        super().__init__(allocation, memory, round_up(allocation.size, BLOCK_BYTES))
        self.advice = advice
        self.freed: Note | None = None  # where it last went back to its queue
        self.turn = 0

    def give_back(self, where: Note | None) -> None:
        """From now on, every tensor that was made of it is stale."""
        self.freed, self.turn = where, (self.turn + 1) % _TURNS

    def outside(self, key: str, location: Location, start: int, stop: int, **fields: object) -> Diagnostic:
        found = super().outside(key, location, start, stop, **fields)
        return found._replace(help=Note(self.advice, found.fields))


class Pool:
    def __init__(self, core: "Core") -> None:
        self.core = core
        self.buffers: list[Placed] = []
        self.used: defaultdict[str, int] = defaultdict(int)  # by space: where the next buffer starts
        self._known: dict[tuple[object, ...], int] = {}

    def find(self, number: int, op: Op) -> Placed:
        return self.core.pick(self.buffers, ~number % MAX_BUFFERS, op)

    def current(self, number: int) -> int:
        """Returns the number under which a buffer may be used now."""
        index = ~number % MAX_BUFFERS
        return ~(index + self.buffers[index].turn * MAX_BUFFERS)

    def region(self, number: int, view: View, op: Op) -> Region:
        buffer = self.find(number, op)
        if buffer.allocation.space != view.space:
            raise fault(
                "invalid-kernel.wrong-memory", op.location, tile=view.name, space=buffer.allocation.space
            )
        if buffer.freed and buffer.turn != ~number // MAX_BUFFERS:
            fields = {"tile": view.name, "name": buffer.freed.fields["name"]}
            raise KernelError(
                Diagnostic("unbalanced-sync.use-after-free", fields, op.location, (buffer.freed,))
            )
        return buffer

    def reserve(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        """Places a buffer at an address, or after the last one if the address is negative."""
        name, space, (address, size) = op.attrs["name"], op.attrs["space"], args
        if address < 0:
            return self.append(name, space, size, op.location, "outside-placed")
        return self._place(name, space, address, size, op.location, "outside-placed")

    def reserve_once(self, op: Op, args: tuple[int, ...], context: Context) -> int:
        if (key := (id(op), *args)) not in self._known:
            self._known[key] = self.reserve(op, (-1, *args), context)
        return self._known[key]

    def append(self, name: str, space: str, size: int, location: Location, advice: str) -> int:
        address, size = self.used[space], round_up(size, BLOCK_BYTES)
        self.used[space] += size
        return self._place(name, space, address, size, location, advice)

    def _place(self, name: str, space: str, address: int, size: int, location: Location, advice: str) -> int:
        if (key := (name, space, address, size, advice, location)) in self._known:
            return self._known[key]
        core, launch = self.core, self.core.launch
        if len(self.buffers) == MAX_BUFFERS:
            raise fault("limit-exceeded.declarations", location, limit=MAX_BUFFERS)
        capacity, size, memory_name = launch.chip.spaces[space].capacity, max(size, 0), f"{core.name}.{space}"
        allocation = Allocation(
            name, memory_name, space, address, size, capacity, location, core.block, False
        )
        launch.trace.allocations.append(allocation)
        if address + size > capacity:
            others = [buffer.allocation for buffer in self.buffers if buffer.allocation.space == space]
            largest = sorted([*others, allocation], key=lambda each: -each.size)[:8]
            notes = tuple(Note("allocation", {"buffer": a.name, "size": a.size}, a.location) for a in largest)
            fields = {"space": space, "capacity": capacity, "total": address + size}
            raise KernelError(Diagnostic("over-capacity.buffers", fields, location, notes))
        self.buffers.append(Placed(allocation, core.storage.memory(space, capacity), advice))
        self._known[key] = -len(self.buffers)
        return self._known[key]
