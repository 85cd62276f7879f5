"""The device's memory: what `aclrtMalloc` has handed out."""

from dataclasses import dataclass

import numpy as np

from simulator.diagnostics import Diagnostic, Line, Note
from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.sources import operand_names
from simulator.frontends.host.observer import current
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import round_up
from simulator.machine import GlobalTensor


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
    def __init__(self) -> None:
        self.allocations: dict[int, Allocation] = {}

    def allocate(self, number: int, size: int, line: Line) -> None:
        name = "".join(operand_names("aclrtMalloc", line)[:1]) or f"allocation {number + 1}"
        data = np.zeros(round_up(size, BLOCK_BYTES) + BLOCK_BYTES, np.uint8)  # as the vendor documents
        self.allocations[number] = Allocation(name, line, size, data)

    def write(self, number: int, offset: int, data: bytes, line: Line) -> None:
        self.bytes_at(number, offset, len(data), line)[:] = np.frombuffer(data, np.uint8)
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
