"""Layouts against the vendor's offset formulas, written out here apart from the simulator's tables."""

import random

import numpy as np
import pytest

from simulator.isa.code import View
from simulator.isa.dtypes import BITS
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.layouts import dense_pitch, element_offset
from simulator.machine.memory.origins import Origins
from simulator.machine.memory.regions import Memory, Region
from simulator.machine.memory.tiles import Tile
from simulator.trace.events import Allocation


def up(value, multiple):
    return -(-value // multiple) * multiple


FORMULAS = {
    "RowMajor": lambda r, c, rows, cols, c0: r * cols + c,
    "ColumnMajor": lambda r, c, rows, cols, c0: c * rows + r,
    "zN": lambda r, c, rows, cols, c0: c // c0 * up(rows, 16) * c0 + r * c0 + c % c0,
    "nZ": lambda r, c, rows, cols, c0: r // c0 * up(cols, 16) * c0 + c * c0 + r % c0,
    "zNUnAlign": lambda r, c, rows, cols, c0: c // c0 * rows * c0 + r * c0 + c % c0,
    "L0Clayout": lambda r, c, rows, cols, c0: c // 16 * up(rows, 16) * 16 + r * 16 + c % 16,
    "RowMajorMxScaleA": lambda m, g, rows, groups, c0: m * groups + g,
    "ColMajorMxScaleA": lambda m, g, rows, groups, c0: g // 2 * 2 * rows + m * 2 + g % 2,
    "RowMajorMxScaleB": lambda g, n, groups, cols, c0: g // 2 * 2 * cols + n * 2 + g % 2,
    "ColMajorMxScaleB": lambda g, n, groups, cols, c0: n * groups + g,
    "zZMxScale": lambda m, g, rows, groups, c0: m // 16 * groups * 16 + g // 2 * 32 + m % 16 * 2 + g % 2,
    "nNMxScale": lambda g, n, groups, cols, c0: n // 16 * groups * 16 + g // 2 * 32 + n % 16 * 2 + g % 2,
}
CASES = [
    (layout, dtype)
    for layout in FORMULAS
    for dtype in (
        ["f8e8m0"] if "Scale" in layout else ["f32"] if "L0C" in layout else ["f32", "f16", "i8", "f4e2m1"]
    )
]


@pytest.mark.parametrize(("layout", "dtype"), CASES)
def test_elements_lie_where_the_formula_says(layout, dtype):
    rng, bits = np.random.default_rng(0), BITS[dtype]
    for rows, cols in 2 * rng.integers(1, 50, (8, 2)):
        rows, cols = int(rows), int(cols)
        r, c = np.indices((rows, cols))
        offsets = FORMULAS[layout](r, c, rows, cols, 256 // bits)
        pitch = dense_pitch(layout, dtype, rows, cols)
        np.testing.assert_array_equal(element_offset(layout, dtype, pitch, r, c), offsets)

        memory = Memory(np.zeros(1 << 16, np.uint8), np.ones(1 << 16, np.uint8))
        memory.origins = Origins()
        region = Region(Allocation("b", "m", "l1", 0, 1 << 16, 1 << 16, (), 0, False), memory, 1 << 16)
        tile = Tile(region, View("t", "l1", dtype, layout), (0, 0, 0, pitch), (rows, cols), ())
        matrix = rng.integers(1, 1 << min(bits, 16), (rows, cols)).astype(f"u{max(1, bits // 8)}")
        tile.write(matrix, None, ())
        if bits == 4:
            stored = memory.data[offsets // 2] >> offsets % 2 * 4 & 15
        else:
            stored = memory.data.view(matrix.dtype)[offsets]
        np.testing.assert_array_equal(stored, matrix)
        values, taint = tile.read()
        np.testing.assert_array_equal(values, matrix)
        assert taint is None
        assert bytes_of(tile.footprint) == set(np.flatnonzero(memory.shadow == 0).tolist())


def bytes_of(footprint):
    return {byte for start, stop in zip(*footprint.runs(), strict=True) for byte in range(start, stop)}


def test_footprints_overlap_exactly_where_their_bytes_do():
    rng = random.Random(0)

    def any_footprint():
        if rng.random() < 0.3:
            return footprint_of(np.array(rng.sample(range(80), 4)), rng.randint(1, 5))
        return Footprint(
            rng.randint(30, 70), rng.randint(1, 6), rng.randint(1, 4), rng.choice([-8, -2, 0, 8, 8, 9])
        )

    for _ in range(3000):
        first, second = any_footprint(), any_footprint()
        shared = bytes_of(first) & bytes_of(second)
        assert first.overlap(second) == ((min(shared), max(shared) + 1) if shared else None)
        assert not first.covers(second) or bytes_of(second) <= bytes_of(first)
