"""A faster way for the usual mmad: f16, whole fractals, and no unwritten byte. Its arrays are made once."""

import numpy as np

from simulator.isa.formats import widen
from simulator.machine.core import Core
from simulator.machine.memory.tiles import Tile

_LEAST_ELEMENTS = 2048  # of both factors; NumPy's own cast is faster for fewer


def _scratch(core: Core) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spaces = core.launch.chip.spaces
    factors = (spaces["l0a"].capacity + spaces["l0b"].capacity) // 2
    return np.empty(factors, "f2"), np.empty(factors, "f4"), np.empty((2, spaces["l0c"].capacity), "u1")


class QuickMmad:
    @staticmethod
    def suits(lhs: Tile, rhs: Tile, addend: Tile, result: Tile) -> bool:
        whole = all(type(tile) is Tile and not tile.form.missing for tile in (lhs, rhs))
        large = sum(tile.form.lines * tile.form.length for tile in (lhs, rhs)) >= _LEAST_ELEMENTS
        return lhs.view.dtype == "f16" and whole and large and addend.shape == result.shape

    def __init__(self, core: Core, lhs: Tile, rhs: Tile, addend: Tile, result: Tile) -> None:
        self.lhs, self.rhs, self.addend, self.result = lhs, rhs, addend, result
        halves, floats, products = core.planned(_scratch, (), ())
        # The factors are gathered side by side, so that they are decoded in one go.
        self.gathers, self.factors, used = [], [], 0
        for tile in (lhs, rhs):
            form, part = tile.form, slice(used, used := used + tile.form.lines * tile.form.length)
            source = tile.window(tile.region.memory.data)
            self.gathers.append((halves[part].view(source.dtype).reshape(source.shape), source))
            lines = floats[part].reshape(form.lines, form.length)
            self.factors.append(lines.T if form.transposed else lines)
        self.decoding = (
            halves[:used].view("i2"),
            halves[:used].view("u2"),
            floats[:used].view("i4"),
            floats[:used],
        )
        # The product by rows, and then in the layout of L0C, where adding it takes one pass.
        footprint, l0c = result.footprint, result.region.memory.data
        by_rows, laid_out = products[:, : footprint.width]
        shape, block, strides = result.own_window
        self.product, self.product_blocks = (
            by_rows.view("f4").reshape(result.shape),
            by_rows.view(block).reshape(shape),
        )
        self.term, self.term_blocks = laid_out.view("f4"), np.ndarray(shape, block, laid_out, 0, strides)
        self.total, self.total_blocks = l0c[footprint.start : footprint.stop].view("f4"), result.window(l0c)

    def run(self, init: int) -> bool:
        """Returns False, having done nothing, if an operand might hold unwritten bytes."""
        for tile in (self.lhs, self.rhs) if init else (self.lhs, self.rhs, self.addend):
            if not (tile.region.clean or tile.surely_written()):
                return False
        for target, source in self.gathers:
            target[...] = source
        widen(*self.decoding)
        np.matmul(self.factors[0], self.factors[1], self.product)
        if not init:
            self.term_blocks[...] = self.product_blocks
            np.add(self.term, self.total, self.total)
            return True
        self.total_blocks[...] = self.product_blocks
        if not self.result.region.clean:
            self.result.mark_written()
        return True
