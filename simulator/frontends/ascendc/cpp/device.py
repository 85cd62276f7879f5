"""The device's memory: what `aclrtMalloc` has handed out."""

from dataclasses import dataclass

import numpy as np

from simulator.diagnostics import Diagnostic, Line, Note
from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.channel import Channel, Kind, Message
from simulator.frontends.ascendc.cpp.sources import operand_names, remember
from simulator.frontends.ascendc.semantics import matmul_tiling
from simulator.frontends.host.observer import current
from simulator.isa.declarations import require
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import round_up
from simulator.machine import GlobalTensor

_OF_THE_HOST = (Kind.ALLOCATE, Kind.FREE, Kind.WRITE, Kind.READ, Kind.TILING)
_PIECE_BYTES = 1 << 20


@dataclass
class Allocation:
    name: str
    line: Line
    size: int
    data: np.ndarray  # with the slack that the runtime adds
    blank: bool = True  # nothing has written to it

    def tensor(self) -> GlobalTensor:
        return GlobalTensor(self.data, self.blank, len(self.data) - self.size)


class Device:
    def __init__(self, capacity: int | None = None) -> None:
        self.allocations: dict[int, Allocation] = {}
        self._capacity = capacity

    def answer(self, message: Message, channel: Channel) -> None:
        """Serves the host's messages, other than a launch."""
        require(message.kind in _OF_THE_HOST, "it sent a message out of turn")
        line, number, sizes = message.fields()
        if message.kind == Kind.TILING:
            channel.send(matmul_tiling.replay(number, sizes))
            return
        remember(line.file)
        numbers = [int(number), *map(int, sizes.split())]
        if message.kind == Kind.ALLOCATE:
            self.allocate(numbers[0], numbers[1], line)
        elif message.kind == Kind.FREE:
            del self.allocations[numbers[0]]
        elif message.kind == Kind.WRITE:
            self.write(numbers[0], numbers[1], message.body_size, channel, line)
        else:
            channel.send(self.bytes_at(numbers[0], numbers[1], numbers[2], line).data)

    def allocate(self, number: int, size: int, line: Line) -> None:
        if self._capacity and size + sum(each.size for each in self.allocations.values()) > self._capacity:
            raise fault("limit-exceeded.cpp-graded-memory", (line,), limit=self._capacity >> 20)
        name = "".join(operand_names("aclrtMalloc", line)[:1]) or f"allocation {number + 1}"
        data = np.zeros(round_up(size, BLOCK_BYTES) + BLOCK_BYTES, np.uint8)  # as the vendor documents
        self.allocations[number] = Allocation(name, line, size, data)

    def write(self, number: int, offset: int, size: int, channel: Channel, line: Line) -> None:
        """Takes the bytes in pieces, so that no second copy of a large tensor is ever held."""
        target = self.bytes_at(number, offset, size, line)
        for start in range(0, size, _PIECE_BYTES):
            piece = target[start : start + _PIECE_BYTES]
            piece[:] = np.frombuffer(channel.take(len(piece)), np.uint8)
        self.allocations[number].blank = False

    def bytes_at(self, number: int, offset: int, size: int, line: Line) -> np.ndarray:
        if not (allocation := self.allocations.get(number)):
            raise fault("invalid-kernel.cpp-no-allocation", (line,))
        if offset < 0 or offset + size > allocation.size:
            fields = {
                "buffer": allocation.name,
                "start": offset,
                "stop": offset + size,
                "size": allocation.size,
            }
            notes = (Note("allocation", fields, (allocation.line,)),)
            if offset < 0 or offset + size > len(allocation.data):
                raise KernelError(Diagnostic("out-of-bounds.cpp-copy", fields, (line,), notes))
            current().warned(Diagnostic("out-of-bounds.slack", fields, (line,), notes, severity="warning"))
        return allocation.data[offset : offset + size]
