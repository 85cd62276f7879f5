"""The on-chip memories of one core, with the buffers that a kernel declares in them.

Once a block has finished, the next takes them over, wiped, together with the plans that were made in them.
So does the first block of the kernel's next launch.
"""

from typing import Any

import numpy as np

from simulator.diagnostics import Location
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import SCALE_RATIO, round_up
from simulator.machine.launch import Launch
from simulator.machine.memory.regions import Memory, Region, address_of
from simulator.trace.events import Allocation

_HOST_CACHE_LINE = 64
_SLACK = 1024  # past the last buffer, for register loads that run over its end


def _aligned(size: int) -> np.ndarray:
    """Copies between arrays that start on a cache line are up to ten times as fast."""
    spare = np.empty(size + _HOST_CACHE_LINE, np.uint8)
    start = -address_of(spare) % _HOST_CACHE_LINE
    return spare[start : start + size]


class Storage:
    def __init__(self, launch: Launch, kind: str, owner: str, block: int) -> None:
        self.launch, self.owner, self.block = launch, owner, block
        self.memories: dict[str, Memory] = {}
        self.regions: dict[tuple[int, str], Region] = {}  # by buffer and space
        self.plans: dict[object, Any] = {}
        for index, buffer in enumerate(launch.declared.buffers):
            if buffer.space != "gm" and launch.chip.spaces[buffer.space].core == kind:
                self.allocate(index, buffer.space)
        self._declared = len(self.regions)

    def has_grown(self) -> bool:
        """Says whether a run has placed buffers of its own, or scales."""
        return sum([len(memory.regions) for memory in self.memories.values()]) > self._declared

    def capacity(self, space: str) -> int:
        """A run that allows `over-capacity` also has the reserved bytes."""
        facts = self.launch.chip.spaces[space]
        return facts.capacity + facts.reserved * ("over-capacity" in self.launch.options.allowed)

    def memory(self, space: str, size: int) -> Memory:
        if space not in self.memories:
            options = self.launch.options
            size = self.capacity(space) if options.may_overrun or "over-capacity" in options.allowed else size
            data, shadow = _aligned(size + _SLACK), _aligned(size + _SLACK)
            self.memories[space] = Memory(data, shadow)
            self.memories[space].wipe(f"{self.owner}.{space}", self.launch.origins, self.launch.findings)
        return self.memories[space]

    def announce(self, name: str, space: str, address: int, size: int, location: Location) -> Allocation:
        """Lists a buffer in the trace."""
        capacity, memory = self.capacity(space), f"{self.owner}.{space}"
        allocation = Allocation(name, memory, space, address, size, capacity, location, self.block, False)
        self.launch.trace.allocations.append(allocation)
        return allocation

    def allocate(self, index: int, space: str) -> Region:
        launch = self.launch
        buffer, (address, size) = launch.declared.buffers[index], launch.places[index]
        capacity = launch.chip.spaces[space].capacity
        whole = round_up(size, max(buffer.alignment, BLOCK_BYTES))
        reserved = min(whole, capacity - address)
        if space != buffer.space:
            address, size, reserved = address // SCALE_RATIO, whole // SCALE_RATIO, whole // SCALE_RATIO
        memory = self.memories.get(space) or self.memory(space, min(self._end_of(buffer.space), capacity))
        allocation = self.announce(buffer.name, space, address, size, buffer.location)
        self.regions[index, space] = region = Region(allocation, memory, reserved)
        return region

    def _end_of(self, space: str) -> int:
        return max(
            round_up(placed.address + placed.size, max(buffer.alignment, BLOCK_BYTES))
            for buffer, placed in zip(self.launch.declared.buffers, self.launch.places, strict=True)
            if buffer.space == space
        )

    def hand_to(self, launch: Launch, owner: str, block: int) -> "Storage":
        self.launch, self.owner, self.block = launch, owner, block
        for space, memory in self.memories.items():
            memory.wipe(f"{owner}.{space}", launch.origins, launch.findings)
        for region in self.regions.values():
            name, _, space, address, size, capacity, location, _, _ = region.allocation
            fields = name, region.memory.name, space, address, size, capacity, location, block, False
            region.allocation = Allocation._make(fields)
            launch.trace.allocations.append(region.allocation)
        return self

    def release(self) -> None:
        self.plans.clear()
        for memory in self.memories.values():
            memory.release()
