"""Follows unwritten bytes from the read that lets them in to the place where they matter."""

from functools import reduce
from typing import NamedTuple, Protocol

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Location, Note, Span
from simulator.isa.footprint import Footprint
from simulator.trace.events import Allocation
from simulator.trace.write_log import UNWRITTEN

BEYOND_TILE = 255  # lanes that a register load took from past its tile; see `units.vector.loads`


class _JunkWrite(NamedTuple):
    tensor: Allocation
    shadow: np.ndarray  # of its whole memory
    footprint: Footprint
    location: Location
    context: Context


class Read(Protocol):
    location: Location

    def unwritten_range(self) -> tuple[int, int]: ...


class Origins:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, Location, str], int] = {}
        self._diagnostics: dict[int, Diagnostic] = {}
        self._gaps: dict[int, tuple[Allocation, int, int]] = {}  # where each read found unwritten bytes
        self._in_gm: dict[tuple[str, int, int], _JunkWrite] = {}

    def clear(self) -> None:
        """Lets go of GM's shadows, since memories that are kept for the next launch still name us."""
        self._in_gm.clear()

    def number(self, origin: Diagnostic) -> int:
        """Returns the shadow value for bytes that `origin` will explain, should they come to matter."""
        key = (origin.key, origin.location, origin.fields["buffer"])
        number = self._numbers.setdefault(key, min(len(self._numbers) + 2, BEYOND_TILE - 1))
        self._diagnostics.setdefault(number, origin)
        return number

    def of(self, variant: str, buffer: str, location: Location) -> int:
        return self.number(Diagnostic(f"uninitialized-read.{variant}", {"buffer": buffer}, location))

    def admit(self, shadow: np.ndarray, buffer: Allocation, read: Read) -> np.ndarray | None:
        """Returns the taint of elements that were just read, or None if all of their bytes are written."""
        if not shadow.any():
            return None
        taint = np.array(shadow, order="C")
        by_byte = taint.view(np.uint8)
        if (unwritten := by_byte == UNWRITTEN).any():
            variant = "accumulator" if buffer.space == "l0c" else "read"
            by_byte[unwritten] = number = self.of(variant, buffer.name, read.location)
            start, stop = (address - buffer.address for address in read.unwritten_range())
            _, least, most = self._gaps.get(number, (buffer, start, stop))
            self._gaps[number] = buffer, min(start, least), max(stop, most)
        return taint

    def explain(self, number: int, use: Note) -> Diagnostic:
        origin = self._diagnostics[number]
        if number in self._gaps and number < BEYOND_TILE - 1:  # The last number is shared.
            buffer, start, stop = self._gaps[number]
            fields = {"buffer": buffer.name, "start": start, "stop": stop, "size": buffer.size}
            span = Span(buffer.memory, buffer.address + start, buffer.address + stop)
            origin = origin._replace(notes=(Note("unwritten-range", fields, origin.location),), span=span)
        return origin._replace(notes=(*origin.notes, use))

    def wrote_to_gm(
        self,
        tensor: Allocation,
        shadow: np.ndarray,
        footprint: Footprint,
        location: Location,
        context: Context,
    ) -> None:
        key = (tensor.memory, footprint.start, footprint.stop)
        self._in_gm[key] = _JunkWrite(tensor, shadow, footprint, location, context)

    def read_back(self, memory: str, footprint: Footprint) -> None:
        """GM that the kernel reads again is a workspace: its junk matters only where it goes next."""
        for key, write in list(self._in_gm.items()):
            if write.tensor.memory == memory and write.footprint.overlap(footprint):
                del self._in_gm[key]

    def in_outputs(self) -> list[Diagnostic]:
        found = []
        for tensor, plane, footprint, location, context in self._in_gm.values():
            shadow, index = footprint.select(plane)
            number = int(shadow[index].max())
            if number > UNWRITTEN:
                use = Note("reaches-output", {"tensor": tensor.name}, location, context)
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


def worst(*taints: np.ndarray | None) -> np.ndarray | None:
    """Returns the highest of some taints of one byte for each element, which broadcast together."""
    found = [taint for taint in taints if taint is not None]
    return reduce(np.maximum, found) if found else None
