"""Every write of a launch, from which the bytes of any memory at any instruction can be replayed."""

from typing import NamedTuple

import numpy as np

from simulator.isa.footprint import Footprint

# A shadow byte is one of these, or a higher number for a value that was computed from unwritten bytes.
WRITTEN, UNWRITTEN = 0, 1
JUNK = 0xFF  # what unwritten memory holds: NaN in most floating formats, so that it shows


class LoggedWrite(NamedTuple):
    """What a footprint held when the event had finished."""

    event: int
    footprint: Footprint
    data: np.ndarray
    shadow: np.ndarray


class WriteLog:
    def __init__(self) -> None:
        self.writes: dict[str, list[LoggedWrite]] = {}  # by memory, in the order of their events
        self._initial: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def start_from(self, memory: str, data: np.ndarray, shadow: np.ndarray) -> None:
        """Notes what a memory holds before the launch. Any other memory starts unwritten."""
        self._initial[memory] = data.copy(), shadow.copy()

    def record(self, event: int, memory: str, footprint: Footprint, *planes: np.ndarray) -> None:
        """`planes` are the memory's bytes and their shadow, after the write."""
        data, shadow = (array[index].copy() for array, index in map(footprint.select, planes))
        self.writes.setdefault(memory, []).append(LoggedWrite(event, footprint, data, shadow))

    def replay(self, memory: str, start: int, stop: int, event: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the bytes from `start` up to `stop`, and their shadow, when `event` had finished."""
        writes = [
            write
            for write in self.writes.get(memory, ())
            if write.event <= event and write.footprint.start < stop and start < write.footprint.stop
        ]
        if memory in self._initial:
            data, shadow = (plane.copy() for plane in self._initial[memory])
        else:
            size = max([stop, *(write.footprint.stop for write in writes)])
            data, shadow = np.full(size, JUNK, np.uint8), np.full(size, UNWRITTEN, np.uint8)
        for write in writes:
            for plane, values in ((data, write.data), (shadow, write.shadow)):
                array, index = write.footprint.select(plane)
                array[index] = values
        return data[start:stop], shadow[start:stop]
