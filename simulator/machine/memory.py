"""Memories as bytes, each with a shadow that says which bytes hold a real value.

A shadow byte is `WRITTEN`, `UNWRITTEN`, or the number of the read that let unwritten bytes in (see
`origins`). A value computed from several such bytes takes the highest number.
"""

import numpy as np

from simulator.diagnostics import Diagnostic, Location, Note, Span
from simulator.errors import KernelError
from simulator.isa.footprint import Footprint
from simulator.machine.history import History
from simulator.trace.events import Allocation

WRITTEN, UNWRITTEN = 0, 1
JUNK = 0xFF  # what unwritten memory holds: NaN in most floating formats, so that it shows
_RESCAN_BYTES = 1 << 20


class Memory:
    def __init__(self, name: str, data: np.ndarray, written: bool) -> None:
        self.name = name
        self.data = data
        # Zeros cost nothing until they are touched, which for most inputs is never.
        self.shadow = np.zeros(len(data), np.uint8) if written else np.full(len(data), UNWRITTEN, np.uint8)
        self.regions: list[Region] = []
        self.history: History | None = History()  # None where nothing is ever written

    def all_written(self, footprint: Footprint) -> bool:
        """Looks at the gaps between its runs too, so it may say no where they are all written."""
        return not np.maximum.reduce(self.shadow[footprint.start : footprint.stop])

    def wipe(self, name: str) -> None:
        self.name, self.history = name, History()
        self.data.fill(JUNK)
        self.shadow.fill(UNWRITTEN)
        for region in self.regions:
            region.clean = False

    def release(self) -> None:
        self.data = self.shadow = np.zeros(0, np.uint8)
        self.history = None
        self.regions.clear()


class Region:
    """One buffer in one memory. It may spill padding up to `reserved`, where the next buffer may start."""

    __slots__ = ("allocation", "clean", "memory", "name", "reserved", "start", "stop")

    def __init__(self, allocation: Allocation, memory: Memory, reserved: int) -> None:
        self.allocation, self.memory, self.name = allocation, memory, allocation.name
        self.start, self.stop = allocation.address, allocation.address + allocation.size
        self.reserved = allocation.address + reserved
        self.clean = allocation.preset  # every byte is written, so the shadow need not be consulted
        memory.regions.append(self)

    def holds(self, footprint: Footprint) -> bool:
        return self.start <= footprint.start and footprint.stop <= self.stop

    def holds_padded(self, footprint: Footprint) -> bool:
        return self.start <= footprint.start and footprint.stop <= self.reserved

    def note_written(self, footprint: Footprint | None = None) -> None:
        """Called after real values were stored in a region that was not clean."""
        shadow = self.memory.shadow
        if footprint and footprint.count == 1 and footprint.width == self.reserved - self.start:
            self.clean = footprint.start == self.start
        elif self.stop - self.start <= _RESCAN_BYTES and not shadow[self.stop - 1]:
            self.clean = not np.maximum.reduce(shadow[self.start : self.reserved], initial=0)

    def note_tainted(self, footprint: Footprint) -> None:
        for region in self.memory.regions:
            if region.start < footprint.stop and footprint.start < region.reserved:
                region.clean = False

    def outside(self, key: str, location: Location, start: int, stop: int, **fields: object) -> Diagnostic:
        """Describes an access to the addresses `start` up to `stop`, which do not all lie in this region."""
        size = self.stop - self.start
        place = {"buffer": self.name, "start": start - self.start, "stop": stop - self.start, "size": size}
        allocation = self.allocation
        on_chip = allocation.space != "gm"
        notes = (Note("allocation", {"buffer": self.name, "size": size}, allocation.location),) * on_chip
        advice = Note("outside-buffer" if on_chip else "outside-tensor", place)
        span = Span(self.memory.name, start, stop)
        return Diagnostic(f"out-of-bounds.{key}", place | fields, location, notes, advice, span=span)

    def require_aligned(self, address: int, alignment: int, tile: str, location: Location) -> None:
        if address % alignment:
            fields = {"tile": tile, "buffer": self.name, "space": self.allocation.space}
            numbers = {"offset": address - self.start, "alignment": alignment}
            span = Span(self.memory.name, address, address + 1)
            raise KernelError(Diagnostic("misaligned.start", fields | numbers, location, span=span))
