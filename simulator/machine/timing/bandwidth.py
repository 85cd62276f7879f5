"""One block's share of the chip's path to GM, which all of its transfers compete for. It only shapes time."""

from bisect import bisect_right

from simulator.isa.chips import GlobalMemory

_MOST_BOOKINGS = 128


class Share:
    def __init__(self, memory: GlobalMemory, blocks: int, blocks_at_once: int) -> None:
        self.blocks, self.blocks_at_once = blocks, blocks_at_once
        self._l2_rate, self._hbm_rate = memory.l2_per_cycle, memory.hbm_per_cycle
        # Pipes are not simulated in the order of time, so a later transfer may fill an earlier gap.
        self._starts: list[float] = []
        self._stops: list[float] = []
        self._moved: dict[str, int] = {}  # bytes, by tensor
        self._written: dict[str, int] = {}

    def is_in_l2(self, access: tuple[str, int, int, bool]) -> bool:
        """Notes an access: the tensor's name and size, the bytes moved, and whether they are written.

        A tensor crosses from or to HBM once, and every block bears an equal part of that.
        """
        name, whole, size, writes = access
        before = self._moved.get(name, 0)
        self._moved[name] = before + size
        if writes:
            before = self._written.get(name, 0)
            self._written[name] = before + size
        return before * self.blocks >= whole

    def carry(self, start: float, size: int, hit: bool) -> float:
        """Books the free time that these bytes need from `start` on, and returns when they are through."""
        starts, stops = self._starts, self._stops
        needed = size * self.blocks_at_once / (self._l2_rate if hit else self._hbm_rate)
        start = float(start)  # Python is slow to compare a float with an integer.
        first = past = bisect_right(stops, start - 1.0)
        stop, count = start, len(starts)
        while past < count and (busy := starts[past]) <= stop + needed:
            if busy > stop:
                needed -= busy - stop
            elif busy < start:
                start = busy
            if stops[past] > stop:
                stop = stops[past]
            past += 1
        if past == first + 1:
            starts[first], stops[first] = start, stop + needed
            return stop + needed
        starts[first:past], stops[first:past] = [start], [stop + needed]
        if len(starts) > _MOST_BOOKINGS:
            del starts[0], stops[0]
        return stop + needed
