"""The on-chip memories of one core, with the buffers that a program declares in them.

Once a block has finished, the next takes them over, wiped. So do the tiles that were planned in them.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import round_up
from simulator.machine.memory import JUNK, Memory, Region
from simulator.trace.events import Allocation

if TYPE_CHECKING:
    from simulator.machine.launch import Launch

_SLACK = 1024  # past the last buffer, for register loads that run over its end
_SCALE_RATIO = 16  # an operand's scales lie at a sixteenth of its address


class Storage:
    def __init__(self, launch: "Launch", kind: str, owner: str, block: int) -> None:
        self.launch, self.owner, self.block = launch, owner, block
        self.memories: dict[str, Memory] = {}
        self.regions: dict[tuple[int, str], Region] = {}  # by buffer and space
        self.plans: dict[tuple[object, ...], Any] = {}
        for index, buffer in enumerate(launch.program.buffers):
            if buffer.space != "gm" and launch.chip.spaces[buffer.space].core == kind:
                self.allocate(index, buffer.space)
        self._declared = len(self.regions)

    def has_grown(self) -> bool:
        """Says whether a run has placed buffers of its own, or scales."""
        return sum(len(memory.regions) for memory in self.memories.values()) > self._declared

    def memory(self, space: str, size: int) -> Memory:
        if space not in self.memories:
            name, data = f"{self.owner}.{space}", np.full(size + _SLACK, JUNK, np.uint8)
            self.launch.memories[name] = self.memories[space] = Memory(name, data, written=False)
        return self.memories[space]

    def allocate(self, index: int, space: str) -> Region:
        launch = self.launch
        buffer, (address, size) = launch.program.buffers[index], launch.places[index]
        capacity = launch.chip.spaces[space].capacity
        whole = round_up(size, max(buffer.alignment, BLOCK_BYTES))
        reserved = min(whole, capacity - address)
        if space != buffer.space:
            address, size, reserved = address // _SCALE_RATIO, whole // _SCALE_RATIO, whole // _SCALE_RATIO
        memory = self.memories.get(space) or self.memory(space, min(self._end_of(buffer.space), capacity))
        where = (address, size, capacity, buffer.location)
        allocation = Allocation(buffer.name, memory.name, space, *where, self.block, False)
        launch.trace.allocations.append(allocation)
        self.regions[index, space] = Region(allocation, memory, reserved)
        return self.regions[index, space]

    def _end_of(self, space: str) -> int:
        return max(
            round_up(placed.address + placed.size, max(buffer.alignment, BLOCK_BYTES))
            for buffer, placed in zip(self.launch.program.buffers, self.launch.places, strict=True)
            if buffer.space == space
        )

    def hand_to(self, owner: str, block: int) -> "Storage":
        self.owner, self.block, launch = owner, block, self.launch
        for space, memory in self.memories.items():
            del launch.memories[memory.name]
            memory.wipe(f"{owner}.{space}")
            launch.memories[memory.name] = memory
        for region in self.regions.values():
            region.allocation = region.allocation._replace(memory=region.memory.name, block=block)
            launch.trace.allocations.append(region.allocation)
        return self

    def release(self) -> None:
        for memory in self.memories.values():
            del self.launch.memories[memory.name]
            memory.release()
