"""An mmad's left operand where L0A is zZ: the fractals of 16 rows side by side, then the next 16 rows."""

import numpy as np

from simulator.compiler.ir.program import View
from simulator.diagnostics import Location
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, element_offset
from simulator.machine.instructions import Instruction
from simulator.machine.memory import Region
from simulator.machine.origins import Origins
from simulator.machine.strided.records import record, wants_record
from simulator.machine.strided.settings import follow_own_pipe
from simulator.machine.tiles import Tile


class FractalRows(Tile):
    """Memory is read as a list of 32-byte rows. A matrix of one row is a plain vector (GEMV)."""

    def __init__(
        self, region: Region, view: View, place: tuple[int, ...], rows: int, cols: int, location: Location
    ) -> None:
        c0 = c0_of(view.dtype)
        self.fractals = ceil_div(rows, FRACTAL_ROWS), ceil_div(cols, c0), FRACTAL_ROWS if rows > 1 else 1, c0
        lines = self.fractals[0] * self.fractals[1] * self.fractals[2]
        super().__init__(region, view._replace(layout="RowMajor"), (place[0], 0, 0, c0), lines, c0, location)
        self.rows, self.cols, self.pitch = rows, cols, place[3]

    def _matrix(self, lines: np.ndarray) -> np.ndarray:
        down, across, height, width = self.fractals
        whole = lines.reshape(self.fractals).swapaxes(1, 2).reshape(down * height, across * width)
        return whole[: self.rows, : self.cols]

    def read_raw(self, origins: Origins) -> tuple[np.ndarray, np.ndarray | None]:
        raw, taint = super().read_raw(origins)
        return self._matrix(raw), None if taint is None else self._matrix(taint)

    def addresses(self) -> np.ndarray:
        rows, cols = np.arange(self.rows)[:, None], np.arange(self.cols)
        offsets = (
            element_offset("zZ", self.view.dtype, self.pitch, rows, cols) if self.rows > 1 else rows + cols
        )
        return self.address + offsets * self.form.size


def before_mmad(mmad: Instruction, lhs: Tile, m: int, n: int) -> None:
    """Orders a large mmad after the earlier ones, and notes where it looks for its left operand."""
    if (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) >= mmad.pipe.core.launch.chip.ordered_mmad_fractals:
        follow_own_pipe(mmad)
    if isinstance(lhs, FractalRows) and wants_record(mmad, "l0a", lhs.rows * lhs.cols):
        record(mmad, lhs.region.allocation, None, lhs.form.size, lhs.addresses(), None)
