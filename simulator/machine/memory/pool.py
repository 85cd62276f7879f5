"""Buffers that a kernel places while it runs. Their numbers are negative, unlike a declared one's."""

from typing import NamedTuple

from simulator.diagnostics import Context, Diagnostic, Location, Note
from simulator.errors import KernelError, fault
from simulator.isa.code import View
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import SCALE_RATIO, round_up
from simulator.machine.memory.regions import Memory, Region
from simulator.machine.memory.storage import Storage
from simulator.trace.events import Allocation

MAX_BUFFERS = 8192
_TURNS = 1 << 17  # a buffer's number also counts how often it was freed, within an i32
_FIRST_STAND_IN = ~(MAX_BUFFERS * _TURNS)


class PooledBuffer(Region):
    __slots__ = ("advice", "freed", "number")

    def __init__(self, allocation: Allocation, memory: Memory, advice: str, number: int) -> None:
        super().__init__(allocation, memory, round_up(allocation.size, BLOCK_BYTES))
        self.advice = advice
        self.number = number  # under which it may be used now
        self.freed: tuple[str, Location, Context] | None = None  # to which queue it last went back, and where

    def used_as(self, number: int, view: View, location: Location) -> Region:
        if self.allocation.space != view.space:
            raise fault("invalid-kernel.wrong-memory", location, tile=view.name, space=self.allocation.space)
        if self.freed and number != self.number:
            queue, freed_at, context = self.freed
            fields, note = (
                {"tile": view.name, "name": queue},
                Note("queue-free", {"name": queue}, freed_at, context),
            )
            found = Diagnostic("unbalanced-sync.use-after-free", fields, location, (note,))
            self.memory.findings.stop_unless_allowed(found)
        return self

    def stand_in(self, peer: int) -> "StandIn":
        own = self.allocation
        return StandIn(own.name, own.space, own.address, own.size, own.location, self.advice, peer)

    def outside(self, key: str, location: Location, start: int, stop: int, **fields: object) -> Diagnostic:
        found = super().outside(key, location, start, stop, **fields)
        return found._replace(help=Note(self.advice, found.fields))


class StandIn(NamedTuple):
    """A buffer in the memory of another core of the block. It becomes real when this core writes there."""

    name: str
    space: str
    start: int
    size: int
    location: Location
    advice: str
    peer: int = 0  # the vector core, for a buffer in UB


class Pool:
    def __init__(self, storage: Storage, kind: str) -> None:
        self.storage, self._kind = storage, kind
        self.stand_ins: dict[int, StandIn] = {}  # by their numbers, which no `PooledBuffer` has
        self.buffers: list[PooledBuffer] = []
        self.live: dict[int, PooledBuffer] = {}  # by the numbers that may be used now
        self.used: dict[str, int] = {}  # by space: where the next buffer starts
        self.known: dict[object, int] = {}  # the first number of what was placed already

    @staticmethod
    def index_of(number: int) -> int:
        return ~number % MAX_BUFFERS

    def free(self, buffer: PooledBuffer, where: tuple[str, Location, Context]) -> None:
        """Gives the buffer a new number, so that every tensor that was made of it is stale."""
        del self.live[buffer.number]
        buffer.freed, buffer.number = where, ~((~buffer.number + MAX_BUFFERS) % (MAX_BUFFERS * _TURNS))
        self.live[buffer.number] = buffer

    def append(self, name: str, space: str, size: int, location: Location, advice: str) -> int:
        address, size = self.used.get(space, 0), round_up(size, BLOCK_BYTES)
        self.used[space] = address + size
        return self.place(name, space, address, size, location, advice)

    def place(self, name: str, space: str, address: int, size: int, location: Location, advice: str) -> int:
        """`advice` is the note that explains an access outside the buffer."""
        if (key := (name, space, address, size, advice, location)) in self.known:
            return self.known[key]
        if (memory := self.storage.launch.chip.spaces[space]).core != self._kind:
            # A cube core may declare a whole matrix, of which each vector core gets half.
            size = min(size, self.storage.capacity(space) - address)
            return self.stand_in(StandIn(name, space, address, size, location, advice))
        if len(self.buffers) == MAX_BUFFERS:
            raise fault("limit-exceeded.declarations", location, limit=MAX_BUFFERS)
        storage, size = self.storage, max(size, 0)
        allocation = storage.announce(name, space, address, size, location)
        if address + size > memory.capacity:
            others = [buffer.allocation for buffer in self.buffers if buffer.allocation.space == space]
            largest = sorted([*others, allocation], key=lambda each: -each.size)[:8]
            notes = tuple(Note("allocation", {"buffer": a.name, "size": a.size}, a.location) for a in largest)
            fields = {"space": space, "capacity": memory.capacity, "total": address + size}
            found = Diagnostic("over-capacity.buffers", fields, location, notes)
            if address + size > memory.capacity + memory.reserved:
                raise KernelError(found)
            storage.launch.findings.stop_unless_allowed(found)
        number = self.known[key] = ~len(self.buffers)
        self.live[number] = PooledBuffer(
            allocation, storage.memory(space, allocation.capacity), advice, number
        )
        self.buffers.append(self.live[number])
        return number

    def stand_in(self, buffer: StandIn) -> int:
        if buffer not in self.known:
            if len(self.stand_ins) == MAX_BUFFERS:
                raise fault("limit-exceeded.declarations", buffer.location, limit=MAX_BUFFERS)
            self.known[buffer] = number = _FIRST_STAND_IN - len(self.stand_ins)
            self.stand_ins[number] = buffer
        return self.known[buffer]

    def made_real(self, buffer: StandIn) -> PooledBuffer:
        """Takes the stand-in of another core."""
        number = self.place(*buffer[:4], buffer.location, buffer.advice)
        return self.buffers[self.index_of(number)]

    def scales_of(self, operand: Region, view: View) -> PooledBuffer:
        """Returns the room for the MX scales of a buffer in L0A or L0B."""
        place = operand.start // SCALE_RATIO, (operand.reserved - operand.start) // SCALE_RATIO
        location = operand.allocation.location
        return self.made_real(StandIn(operand.name, view.space, *place, location, "outside-scales"))
