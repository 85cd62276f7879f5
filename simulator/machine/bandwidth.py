"""One block's share of the chip's path to GM, which all of its transfers compete for. It only shapes time."""

from bisect import bisect_right

from simulator.isa.chips import GlobalMemory
from simulator.isa.layouts import round_up
from simulator.trace.events import Access

_MOST_SPELLS = 128


class Share:
    def __init__(self, memory: GlobalMemory, blocks: int, blocks_at_once: int) -> None:
        self.memory, self.blocks, self.blocks_at_once = memory, blocks, blocks_at_once
        # Pipes are not simulated in the order of time, so a later transfer may fill an earlier gap.
        self._starts: list[float] = []
        self._stops: list[float] = []
        self._moved: dict[tuple[str, bool], int] = {}  # by tensor: all bytes, and those written

    def fetch(self, access: Access) -> tuple[int, bool]:
        """Returns the bytes that an access costs, and whether L2 serves it.

        A tensor crosses from or to HBM once, and every block bears an equal part of that.
        """
        footprint, tensor, line = access.footprint, access.allocation, self.memory.line_bytes
        size, moved = footprint.size(), self._moved
        before = moved.get(key := (tensor.name, access.writes), 0)
        hit, moved[key] = before * self.blocks >= tensor.size, before + size
        if access.writes:
            moved[tensor.name, False] = moved.get((tensor.name, False), 0) + size
        return round_up(footprint.width, line) * footprint.count or round_up(size, line), hit

    def carry(self, start: float, size: int, hit: bool) -> float:
        """Books the free time that these bytes need from `start` on, and returns when they are through."""
        starts, stops, memory = self._starts, self._stops, self.memory
        needed = size * self.blocks_at_once / (memory.l2_per_cycle if hit else memory.hbm_per_cycle)
        first = past = bisect_right(stops, start - 1)
        stop = start
        while past < len(starts) and starts[past] <= stop + needed:
            needed -= max(starts[past] - stop, 0)
            start, stop = min(start, starts[past]), max(stop, stops[past])
            past += 1
        starts[first:past], stops[first:past] = [start], [stop + needed]
        if len(starts) > _MOST_SPELLS:
            del starts[0], stops[0]
        return stop + needed
