"""One block's share of the paths to HBM and to L2, which its transfers compete for. It only shapes time."""

from bisect import bisect_right

from simulator.isa.chips import GlobalMemory
from simulator.machine.timing.l2 import L2

_MOST_BOOKINGS = 128
_Bookings = tuple[list[float], list[float]]  # their starts and their stops


class Share:
    def __init__(
        self, memory: GlobalMemory, blocks: int, blocks_at_once: int, start: int = 0, filled: int = 0
    ) -> None:
        """The block begins at `start`, when earlier blocks on its cores have put `filled` bytes into L2."""
        self.blocks_at_once, self.l2 = blocks_at_once, L2(memory, blocks, blocks_at_once, filled)
        self._l2_rate, self._hbm_rate = memory.l2_per_cycle, memory.hbm_per_cycle
        self._first, self._lead = float(start), memory.lead
        self._turning_cost, self._was_reading = memory.turning_cost, False
        # Pipes are not simulated in the order of time, so a later transfer may fill an earlier gap.
        self._to_hbm: _Bookings = [], []
        self._to_l2: _Bookings = [], []

    def carry(self, start: float, size: int, hit: bool, writes: bool = False) -> float:
        """Returns when these bytes are through. All of them pass L2's path, also those that it lacks."""
        size *= self.blocks_at_once
        through = self._book(self._to_l2, start, size / self._l2_rate)
        if hit:
            return through
        needed = size / self._hbm_rate
        if writes and self._was_reading:
            needed *= self._turning_cost
        self._was_reading = not writes
        fetched = self._book(self._to_hbm, start, needed)
        return fetched if fetched > through else through

    def _book(self, bookings: _Bookings, start: float, needed: float) -> float:
        """Takes so many free cycles from `start` on, and returns the end of the last."""
        starts, stops = bookings
        start -= needed * self._lead  # Others used the share while it was idle, and now give some of it back.
        if start < self._first:
            start = self._first
        if len(starts) > _MOST_BOOKINGS:
            del starts[0], stops[0]
        if not stops or stops[-1] <= start - 1.0:
            starts.append(start)
            stops.append(stop := start + needed)
            return stop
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
        return stop + needed
