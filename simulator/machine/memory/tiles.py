"""A rectangle of a matrix in memory, in any layout."""

import numpy as np

from simulator.diagnostics import Location
from simulator.errors import fault
from simulator.isa.code import View
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.formats import STORAGE, decode, pack_nibbles, unpack_nibbles
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, dense_pitch, element_offset, round_up
from simulator.machine.memory.forms import Window, form_of, matching_windows
from simulator.machine.memory.operands import Windowed
from simulator.machine.memory.regions import Region

_MAX_LINES = 1 << 24


class Tile(Windowed):
    """`place` is the offset, row, column and pitch of a `TileAt`."""

    __slots__ = ("form", "indices", "place")

    def __init__(
        self,
        region: Region,
        view: View,
        place: tuple[int, ...],
        shape: tuple[int, int],
        location: Location,
        writes: bool = False,
    ) -> None:
        offset, line, first, pitch = place
        self.view, self.place, self.shape, self.real = view, place, shape, ...
        self.indices: np.ndarray | None = None  # of every byte, where strides cannot describe them
        self.form = form = form_of(view.layout, view.dtype, pitch, *shape)
        self.own_window, self._kept = form.window, None
        across, along, bits = form.across, form.along, form.bits
        if form.transposed:
            line, first = first, line
        if first % along.block or (bits == 4 and (first % 2 or (pitch % 2 and form.lines > 1))):
            multiple = max(along.block, 2)
            raise fault("misaligned.block", location, tile=view.name, start=first, multiple=multiple)
        self.address = region.start + offset
        if line or first:
            self.address += (across.offset(line) + along.offset(first)) * bits // 8
        if form.strided:
            footprint = Footprint(self.address, *form.runs)
        else:
            self._require_sane(form.lines * form.length, location)
            starts = across.offset(line + np.arange(form.lines)) - across.offset(line) + self.address
            self.indices = starts[:, None] + along.offset(np.arange(form.length))
            footprint = footprint_of(self.indices.ravel(), 1)
        super().__init__(region, footprint, writes, location)

    def _require_sane(self, lines: int, location: Location) -> None:
        """A pitch of zero lets any number of lines fit a buffer."""
        if lines > _MAX_LINES:
            raise fault("limit-exceeded.tile", location, tile=self.view.name)

    def resized(self, shape: tuple[int, int], writes: bool) -> "Tile":
        if shape == self.shape and writes == self.writes:
            return self
        return Tile(self.region, self.view, self.place, shape, self.location, writes)

    def require_inside(self, verb: str, padded: bool = False) -> None:
        """Padding may spill into the gap before the next buffer. Real elements may not."""
        region, footprint, form = self.region, self.footprint, self.form
        real_stop = region.stop if padded else footprint.stop - form.missing * form.bits // 8
        if footprint.start < region.start or footprint.stop > region.reserved or real_stop > region.stop:
            fields = {"tile": self.view.name, "rows": self.shape[0], "cols": self.shape[1]}
            start, stop = footprint.start, footprint.stop
            region.overrun(region.outside(verb, self.location, start, stop, **fields), start, stop)
        if form.blocks > 1 or abs(form.line_stride) < form.block_bytes:
            self._require_sane(form.lines * form.blocks * ceil_div(form.block_bytes, 32), self.location)

    def _lines(self, plane: np.ndarray, shadow: bool = False) -> np.ndarray:
        form = self.form
        if self.indices is not None:
            lines = plane[self.indices]
        elif form.blocks == 1:
            lines = self.window(plane)
        else:
            lines = self.window(plane).copy().view(form.unsigned)
        if form.bits == 4:
            lines = lines.repeat(2, axis=1) if shadow else unpack_nibbles(lines)
        return lines[:, : form.length] if form.missing else lines

    def take(self, plane: np.ndarray, shadow: bool = False) -> np.ndarray:
        lines = self._lines(plane, shadow)
        return lines.T if self.form.transposed else lines

    def put(self, plane: np.ndarray, elements: np.ndarray, shadow: bool = False) -> None:
        """The rest of a line's last block is zeroed."""
        form = self.form
        lines = (elements.T if form.transposed else elements).view(form.unsigned)
        if self.indices is not None:
            plane[self.indices] = lines
            return
        if form.missing:
            whole = np.zeros((form.lines, form.length + form.missing), lines.dtype)
            whole[:, : form.length] = lines
            lines = whole
        if form.bits == 4:
            lines = np.maximum(lines[:, ::2], lines[:, 1::2]) if shadow else pack_nibbles(lines)
        if form.blocks > 1:
            contiguous = lines if lines.strides[1] == form.size else np.ascontiguousarray(lines)
            lines = contiguous.view(form.window[1])
        self.window(plane)[...] = lines

    def take_shadow(self, plane: np.ndarray) -> np.ndarray:
        return self.take(plane, True)

    def put_shadow(self, plane: np.ndarray, taint: np.ndarray) -> None:
        self.put(plane, taint, True)

    def windows_for_copy(self, source: "Tile") -> tuple[Window, Window] | None:
        return matching_windows(self.form, source.form)

    def numbers(self) -> np.ndarray:
        """Returns the elements, decoded. That is done along lines, where it is fastest."""
        dtype = self.view.dtype
        lines = decode(self._lines(self.region.memory.data).view(STORAGE[dtype]), dtype)
        return lines.T if self.form.transposed else lines


class FractalRows(Tile):
    """An mmad's left operand where L0A is zZ: the fractals of 16 rows side by side, then the next 16 rows.

    Memory is read as a list of 32-byte rows. A matrix of one row is a plain vector (GEMV). In "zZ16", K is
    padded to a multiple of 16 even where a fractal is narrower.
    """

    def __init__(
        self, region: Region, view: View, place: tuple[int, ...], shape: tuple[int, int], location: Location
    ) -> None:
        c0, (rows, cols) = c0_of(view.dtype), shape
        stored = round_up(cols, FRACTAL_ROWS) if view.layout == "zZ16" and rows > 1 else cols
        self.fractals = (
            ceil_div(rows, FRACTAL_ROWS),
            ceil_div(stored, c0),
            FRACTAL_ROWS if rows > 1 else 1,
            c0,
        )
        lines = self.fractals[0] * self.fractals[1] * self.fractals[2]
        super().__init__(
            region, view._replace(layout="RowMajor"), (place[0], 0, 0, c0), (lines, c0), location
        )
        self.shape, self.pitch = shape, dense_pitch("zZ", view.dtype, rows, stored)

    def _lines(self, plane: np.ndarray, shadow: bool = False) -> np.ndarray:
        down, across, height, width = self.fractals
        fractals = super()._lines(plane, shadow).reshape(self.fractals).swapaxes(1, 2)
        return fractals.reshape(down * height, across * width)[: self.shape[0], : self.shape[1]]

    def addresses(self) -> np.ndarray:
        rows, cols = np.arange(self.shape[0])[:, None], np.arange(self.shape[1])
        offsets = (
            element_offset("zZ", self.view.dtype, self.pitch, rows, cols) if len(rows) > 1 else rows + cols
        )
        return self.address + offsets * self.form.size
