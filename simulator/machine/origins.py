"""Follows unwritten bytes from the read that lets them in to the place where they matter."""

from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Location, Note
from simulator.isa.footprint import Footprint
from simulator.machine.memory import UNWRITTEN, Region

BEYOND_TILE = 255  # lanes that a register load took from past its tile; see `vector.loads`


class _JunkWrite(NamedTuple):
    region: Region
    footprint: Footprint
    location: Location
    context: Context


class Origins:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Location, str], int] = {}
        self._diagnostics: dict[int, Diagnostic] = {}
        self._in_gm: dict[tuple[str, int, int], _JunkWrite] = {}

    def number(self, origin: Diagnostic) -> int:
        """Returns the shadow value for bytes that `origin` will explain, should they come to matter."""
        key = (origin.key, origin.location, origin.fields["buffer"])
        number = self._numbers.setdefault(key, min(len(self._numbers) + 2, BEYOND_TILE - 1))
        self._diagnostics.setdefault(number, origin)
        return number

    def of(self, variant: str, region: Region, location: Location) -> int:
        return self.number(Diagnostic(f"uninitialized-read.{variant}", {"buffer": region.name}, location))

    def admit(self, shadow: np.ndarray, region: Region, location: Location) -> np.ndarray | None:
        """Returns the taint of bytes that were just read, or None if all of them are written."""
        if not shadow.max(initial=0):
            return None
        unwritten = shadow == UNWRITTEN
        if unwritten.any():
            variant = "accumulator" if region.allocation.space == "l0c" else "read"
            return np.where(unwritten, np.uint8(self.of(variant, region, location)), shadow)
        return shadow.copy()

    def explain(self, number: int, use: Note) -> Diagnostic:
        origin = self._diagnostics[number]
        return origin._replace(notes=(*origin.notes, use))

    def wrote_junk(self, region: Region, footprint: Footprint, location: Location, context: Context) -> None:
        region.note_tainted(footprint)
        if region.allocation.space == "gm":
            key = (region.memory.name, footprint.start, footprint.stop)
            self._in_gm[key] = _JunkWrite(region, footprint, location, context)

    def read_back(self, region: Region, footprint: Footprint) -> None:
        """GM that the kernel reads again is a workspace: its junk matters only where it goes next."""
        for key, write in list(self._in_gm.items()):
            if write.region.memory is region.memory and write.footprint.overlap(footprint):
                del self._in_gm[key]

    def in_outputs(self) -> list[Diagnostic]:
        found = []
        for region, footprint, location, context in self._in_gm.values():
            starts, stops = footprint.runs()
            shadow = np.append(region.memory.shadow[footprint.start : footprint.stop], np.uint8(0))
            edges = np.stack([starts, stops], axis=1).ravel() - footprint.start
            number = int(np.maximum.reduceat(shadow, edges)[::2].max())
            if number > UNWRITTEN:
                use = Note("reaches-output", {"tensor": region.name}, location, context)
                found.append(self.explain(number, use))
        return found


def per_element(taint: np.ndarray) -> np.ndarray:
    """Turns the shadow of each element, held in an unsigned type of its size, into one byte."""
    if taint.itemsize == 1:
        return taint
    by_byte = np.ascontiguousarray(taint).view(np.uint8)
    return np.maximum.reduce([by_byte[..., byte :: taint.itemsize] for byte in range(taint.itemsize)])


def per_byte(taint: np.ndarray, size: int) -> np.ndarray:
    """Undoes `per_element`: every byte of an element gets the element's taint."""
    return taint.astype(f"u{size}") * np.array((256**size - 1) // 255, f"u{size}")
