"""A rectangle of a matrix in memory: the bytes that it touches, and its elements as an array."""

import numpy as np

from simulator.compiler.ir.program import View
from simulator.diagnostics import Context, Location
from simulator.errors import KernelError, fault
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.formats import STORAGE, decode, pack_nibbles, unpack_nibbles
from simulator.isa.layouts import ceil_div
from simulator.machine.forms import Window, form_of, matching_windows
from simulator.machine.memory import Region
from simulator.machine.origins import Origins, per_byte
from simulator.trace.events import Access

_MAX_LINES = 1 << 24


class Tile:
    """Elements come and go as unsigned integers of their size, and so does their shadow."""

    indices: np.ndarray | None = None  # of every byte, where strides cannot describe them
    _last_access: Access | None = None
    _last_window: tuple[Window, np.ndarray] | None = None

    def __init__(
        self, region: Region, view: View, place: tuple[int, ...], rows: int, cols: int, location: Location
    ) -> None:
        offset, line, first, pitch = place
        self.region, self.view, self.place, self.location = region, view, place, location
        self.rows, self.cols = rows, cols
        self.form = form = form_of(view.layout, view.dtype, pitch, rows, cols)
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
            self.footprint = Footprint(self.address, *form.runs)
        else:
            self._require_sane(form.lines * form.length)
            starts = across.offset(line + np.arange(form.lines)) - across.offset(line) + self.address
            self.indices = starts[:, None] + along.offset(np.arange(form.length))
            self.footprint = footprint_of(self.indices.ravel(), 1)

    def _require_sane(self, lines: int) -> None:
        """A pitch of zero lets any number of lines fit a buffer."""
        if lines > _MAX_LINES:
            raise fault("limit-exceeded.tile", self.location, tile=self.view.name)

    def resized(self, rows: int, cols: int) -> "Tile":
        if rows == self.rows and cols == self.cols:
            return self
        return Tile(self.region, self.view, self.place, rows, cols, self.location)

    def access(self, writes: bool, values: np.ndarray | None = None) -> Access:
        last, allocation = self._last_access, self.region.allocation
        if last and last.allocation is allocation and last.writes is writes and values is None:
            return last
        access = Access(allocation, self.footprint, writes, self.location, values)
        self._last_access = access if values is None else None
        return access

    def require_inside(self, verb: str, padded: bool = False) -> None:
        """Padding may spill into the gap before the next buffer. Real elements may not."""
        region, footprint, form = self.region, self.footprint, self.form
        real_stop = region.stop if padded else footprint.stop - form.missing * form.bits // 8
        if footprint.start < region.start or footprint.stop > region.reserved or real_stop > region.stop:
            fields = {"tile": self.view.name, "rows": self.rows, "cols": self.cols}
            raise KernelError(region.outside(verb, self.location, footprint.start, footprint.stop, **fields))
        if form.blocks > 1 or abs(form.line_stride) < form.block_bytes:
            self._require_sane(form.lines * form.blocks * ceil_div(form.block_bytes, 32))

    def _window(self, plane: np.ndarray, window: Window) -> np.ndarray:
        return np.ndarray(window[0], window[1], plane, self.address, window[2])

    def _data_window(self, window: Window) -> np.ndarray:
        if self._last_window is None or self._last_window[0] is not window:
            self._last_window = window, self._window(self.region.memory.data, window)
        return self._last_window[1]

    def _load(self, plane: np.ndarray, shadow: bool) -> np.ndarray:
        form = self.form
        if self.indices is not None:
            lines = plane[self.indices]
        elif form.blocks == 1:
            lines = self._window(plane, form.window)
        elif (order := form.block_order) is not None:
            blocks = np.ndarray((order.item(-1) + 1,), form.window[1], plane, self.address)
            lines = blocks.take(order, mode="wrap").view(form.unsigned)
        else:
            lines = self._window(plane, form.window).copy().view(form.unsigned)
        if form.bits == 4:
            lines = lines.repeat(2, axis=1) if shadow else unpack_nibbles(lines)
        return lines[:, : form.length] if form.missing else lines

    def _store(self, plane: np.ndarray, matrix: np.ndarray, shadow: bool) -> None:
        form = self.form
        lines = matrix.T if form.transposed else matrix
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
        self._window(plane, form.window)[...] = lines

    def read(self, origins: Origins) -> tuple[np.ndarray, np.ndarray | None]:
        """Returns the elements, perhaps as a view of memory, and their taint if any has one."""
        region, transposed, taint = self.region, self.form.transposed, None
        lines = self._load(region.memory.data, False)
        if not self._surely_written():
            shadow = self._load(region.memory.shadow, True)
            taint = origins.admit(shadow.view(np.uint8), region, self.location)
            if region.allocation.space == "gm":
                origins.read_back(region, self.footprint)
        if taint is not None:
            taint = taint.view(lines.dtype).T if transposed else taint.view(lines.dtype)
        return lines.T if transposed else lines, taint

    def _surely_written(self) -> bool:
        region = self.region
        return region.clean or (region.allocation.space != "gm" and region.memory.all_written(self.footprint))

    def read_raw(self, origins: Origins) -> tuple[np.ndarray, np.ndarray | None]:
        """Like `read`, with the elements in the storage type of the tile's number format."""
        matrix, taint = self.read(origins)
        return matrix.view(STORAGE[self.view.dtype]), taint

    def read_numbers(self, origins: Origins) -> tuple[np.ndarray, np.ndarray | None]:
        """Like `read`, with the elements decoded. That is done along lines, where it is fastest."""
        raw, taint = self.read_raw(origins)
        dtype = self.view.dtype
        return decode(raw.T, dtype).T if self.form.transposed else decode(raw, dtype), taint

    def write(self, matrix: np.ndarray, taint: np.ndarray | None, origins: Origins, context: Context) -> None:
        """Stores elements. The rest of a line's last block is zeroed."""
        region = self.region
        self._store(region.memory.data, matrix.view(self.form.unsigned), False)
        if taint is not None and taint.any():
            self._store(region.memory.shadow, taint, True)
            origins.wrote_junk(region, self.footprint, self.location, context)
        elif not region.clean:
            self._mark_written()

    def _mark_written(self) -> None:
        footprint, shadow = self.footprint, self.region.memory.shadow
        if self.indices is not None:
            shadow[self.indices] = 0
        elif footprint.count == 1:
            shadow[footprint.start : footprint.stop] = 0
        else:
            runs = footprint.count, footprint.width
            np.ndarray(runs, np.uint8, shadow, footprint.start, (footprint.stride, 1)).fill(0)
        self.region.note_written(footprint)

    def take_from(self, source: "Tile") -> bool:
        """Copies a tile of the same type in one step, if all of it is written and strides can say how."""
        windows = matching_windows(self.form, source.form)
        if windows is None or not source._surely_written():
            return False
        self._data_window(windows[0])[...] = source._data_window(windows[1])
        if not self.region.clean:
            self._mark_written()
        return True

    def write_padded(
        self, matrix: np.ndarray, taint: np.ndarray | None, origins: Origins, context: Context
    ) -> None:
        """Stores a matrix that may be smaller than the tile. What the hardware puts in the rest is junk."""
        if matrix.shape != (self.rows, self.cols):
            rows, cols = matrix.shape
            junk = origins.of("padding", self.region, self.location)
            whole = np.full((self.rows, self.cols), (1 << self.form.bits) - 1, self.form.unsigned)
            whole_taint = per_byte(np.full(whole.shape, junk, np.uint8), self.form.size)
            whole[:rows, :cols] = matrix.view(whole.dtype)
            whole_taint[:rows, :cols] = 0 if taint is None else taint
            matrix, taint = whole, whole_taint
        self.write(matrix, taint, origins, context)
