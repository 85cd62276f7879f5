"""The `unfold` op: a window of a feature map's img2col matrix, from L1 into L0A or L0B.

The map is [C1, H, W, C0]. Row `ho * Wo + wo` of the matrix holds all that the filter sees at that position,
and its columns run over (c1, filter row, filter column, c0).
"""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.compiler.ir.serial import malformed
from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.formats import STORAGE, decode
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, round_up
from simulator.machine import costs
from simulator.machine.instructions import Instruction
from simulator.machine.origins import per_element
from simulator.machine.strided.operands import Listed, charge, matrices
from simulator.machine.strided.records import record, wants_record
from simulator.machine.strided.settings import operand_value

if TYPE_CHECKING:
    from simulator.machine.core import Core

_FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES
_LARGEST = 0xFFFF


class _Slide(NamedTuple):
    """How the filter moves along the map's height, or its width."""

    extent: int
    before: int
    after: int
    filter: int
    stride: int
    dilation: int

    def positions(self) -> int:
        room = self.extent + self.before + self.after - self.dilation * (self.filter - 1)
        return max(0, (room - 1) // self.stride + 1)

    def pixels(self, positions: np.ndarray, taps: np.ndarray) -> np.ndarray:
        return positions[:, None] * self.stride - self.before + taps * self.dilation


class Unfold(Instruction):
    def __init__(self, core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
        dst, src = op.attrs["dst"], op.attrs["src"]
        self.route = core.launch.chip.routes[src.space, dst.space]
        super().__init__(core, self.route.pipe, op._replace(name="copy"), context, f"{dst.name} ← {src.name}")
        height, width = _Slide(*args[4:10]), _Slide(*args[10:16])
        planes, first_row, first_col, self.rows, self.cols, transpose, self.value = args[16:]
        c0, size = c0_of(dst.dtype), size_of(dst.dtype)
        if min(height.stride, width.stride) < 1 or first_col % c0:
            raise malformed("an unfold has no stride, or starts inside a block")
        self.turned = bool(transpose) or dst.space == "l0b"  # L0B holds its matrix by columns
        if self.turned and size == 1:
            raise malformed("an unfold cannot transpose bytes")
        rows, cols = round_up(self.rows, FRACTAL_ROWS), round_up(self.cols, 16 if self.turned else c0)
        charge(core, op, dst, (rows, cols))
        outer, inner = (cols, rows) if self.turned else (rows, cols)
        if dst.space == "l0b":
            strides = _FRACTAL_BYTES, BLOCK_BYTES, outer * BLOCK_BYTES
        else:
            strides = inner * FRACTAL_ROWS * size, BLOCK_BYTES, _FRACTAL_BYTES
        place, blocks = (*args[:2], 0, *strides), (FRACTAL_ROWS, c0)
        self.target = matrices(core, op, dst, place, blocks, (1, outer, inner), writes=True)

        ho, wo = np.divmod(first_row + np.arange(self.rows), max(1, width.positions()))
        plane, tap = np.divmod(
            first_col // c0 + np.arange(ceil_div(self.cols, c0)), height.filter * width.filter
        )
        y, x = height.pixels(ho, tap // width.filter), width.pixels(wo, tap % width.filter)
        self.exists = (ho < height.positions() * (width.positions() > 0))[:, None] & (plane < planes)
        self.inside = self.exists & (y >= 0) & (y < height.extent) & (x >= 0) & (x < width.extent)
        offsets = ((plane * height.extent + y) * width.extent + x)[self.inside] * BLOCK_BYTES
        self.source = Listed(core, op, src, args[2:4], offsets, width=c0) if offsets.size else None

    def execute(self) -> None:
        launch, source, target = self.pipe.core.launch, self.source, self.target
        dtype, memory = target.view.dtype, target.region.memory
        junk = launch.origins.of("padding", target.region, target.location)
        shape = (*self.inside.shape, c0_of(dtype))
        window = np.full(shape, 256**target.size - 1, f"u{target.size}").view(STORAGE[dtype])
        taint = np.full(shape, junk, np.uint8)
        window[self.exists], taint[self.exists] = operand_value(self.value, dtype)
        if source:
            window[self.inside], found = source.read()
            taint[self.inside] = 0 if found is None else found
        window, taint = window.reshape(self.rows, -1), taint.reshape(self.rows, -1)

        # Transposing 32-bit data leaves the rest of the last fractals as it was. Otherwise it is junk.
        whole = target.take(memory.data)[0].view(window.dtype).copy()
        whole_taint = np.full(whole.shape, junk, np.uint8)
        if self.turned and target.size == 4:
            whole_taint = per_element(target.take(memory.shadow))[0].copy()
        for into, part in ((whole, window), (whole_taint, taint)):
            (into.T if self.turned else into)[: self.rows, : part.shape[1]] = part
        target.write(whole, whole_taint, self.context)

        kept = None
        if launch.keep_values:  # as the Cube will see it
            kept = decode(window[:, : self.cols], dtype).copy()
            kept = kept.T if self.turned and target.view.space == "l0a" else kept
        accesses = (*([source.access()] if source else []), target.access(kept))
        size = target.footprint.size()
        self.work(accesses, costs.transfer(self.pipe.core, self.route, accesses, size))
        if source and wants_record(self, target.view.space, window.size):
            sources = np.full(shape, -1)
            sources[self.inside] = source.index[:, None] * BLOCK_BYTES + np.arange(
                0, BLOCK_BYTES, target.size
            )
            targets = target.addresses()[0].T if self.turned else target.addresses()[0]
            places = sources.reshape(window.shape), targets[: self.rows, : window.shape[1]]
            record(self, source.region.allocation, target.region.allocation, target.size, *places)


def unfold(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    if not all(0 <= number <= _LARGEST for number in args[4:21]):
        raise fault("limit-exceeded.tile", op.location, tile=op.attrs["src"].name)
    extents_and_filters = (args[4], args[7], args[10], args[13], args[16], args[19], args[20])
    if all(extents_and_filters):
        core.issue(Unfold(core, op, args, context))
