"""The matrix unit. It is told only m, n and k, so it takes its operands to be stored densely."""

from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simulator.compiler.ir.program import Op, View
from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa import dtypes
from simulator.isa.formats import round_to
from simulator.isa.layouts import FRACTAL_ROWS, SCALE_GROUP, dense_pitch, round_up
from simulator.machine import costs
from simulator.machine.instructions import Instruction
from simulator.machine.origins import per_byte, per_element
from simulator.machine.strided.fractal_rows import FractalRows, before_mmad
from simulator.machine.tiles import Tile
from simulator.machine.unit_flags import FLIP, HOLD, fractals_of

if TYPE_CHECKING:
    from simulator.machine.core import Core

_RESULT_ALIGNMENT = 1024
_MX_K_MULTIPLE = 2 * SCALE_GROUP


class _Plan(NamedTuple):
    operands: list[Tile]
    result: Tile
    whole_result: Tile  # with its padding
    fractals: list[int]


def _dense(
    core: "Core", op: Op, view: View, at: tuple[int, ...], rows: int, cols: int, result: bool = False
) -> Tile:
    place = (at[1], 0, 0, dense_pitch(view.layout, view.dtype, rows, cols))
    kind = FractalRows if view.layout == "zZ" else Tile
    tile = kind(core.region(at[0], view, op), view, place, rows, cols, op.location)
    alignment = _RESULT_ALIGNMENT if result else core.launch.chip.spaces[view.space].alignment
    tile.region.require_aligned(tile.address, alignment, view.name, op.location)
    tile.require_inside("mmad-write" if result else "mmad-read", padded=kind is FractalRows)
    return tile


def _plan(core: "Core", op: Op, args: tuple[int, ...]) -> _Plan:
    lhs, rhs, (m, n, k, handshake) = op.attrs["lhs"], op.attrs["rhs"], args[6:]
    result = _dense(core, op, op.attrs["acc"], args[0:2], m, n, result=True)
    whole = result.resized(round_up(m, FRACTAL_ROWS), round_up(n, FRACTAL_ROWS))
    whole.require_inside("copy-padding", padded=True)
    operands = [_dense(core, op, lhs, args[2:4], m, k), _dense(core, op, rhs, args[4:6], k, n)]
    if op.attrs["scaled"]:
        if k % _MX_K_MULTIPLE:
            raise fault("misaligned.mx-k", op.location, k=k, multiple=_MX_K_MULTIPLE)
        lhs_scales = View(lhs.name, "l0a_mx", "f8e8m0", "zZMxScale")
        rhs_scales = View(rhs.name, "l0b_mx", "f8e8m0", "nNMxScale")
        operands.append(_dense(core, op, lhs_scales, args[2:4], m, k // SCALE_GROUP))
        operands.append(_dense(core, op, rhs_scales, args[4:6], k // SCALE_GROUP, n))
    return _Plan(operands, result, whole, fractals_of(whole.footprint) if handshake else [])


class Mmad(Instruction):
    def __init__(self, core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
        acc, lhs, rhs = op.attrs["acc"], op.attrs["lhs"], op.attrs["rhs"]
        self.m, self.n, self.k, self.init, self.unit_flag = args[6:]
        label = f"{acc.name} {'=' if self.init else '+='} {lhs.name} × {rhs.name}"
        super().__init__(core, "CUBE", op, context, label)
        if self.unit_flag not in (0, HOLD, FLIP):
            raise fault("invalid-kernel.unit-flag-value", op.location, value=self.unit_flag)
        self.handshake = bool(self.unit_flag)
        plan = core.planned(_plan, op, (*args[:9], self.handshake))
        self.operands, self.result, self.whole_result, self.fractals = plan

    def ready(self) -> bool:
        return not self.handshake or self.pipe.core.unit_flags.all_are(self.fractals, full=False)

    def execute(self) -> None:
        launch = self.pipe.core.launch
        if self.handshake:
            self.pipe.core.unit_flags.take_turn(self, self.fractals, self.unit_flag)
        if launch.chip.ordered_mmad_fractals:
            before_mmad(self, self.operands[0], self.m, self.n)
        reads = [tile.read_numbers(launch.origins) for tile in self.operands]
        # Junk anywhere in a row of A spoils that row of C, and junk in a column of B that column.
        taints = [
            per_element(taint).max(axis=1 - position % 2, keepdims=True)
            for position, (_, taint) in enumerate(reads)
            if taint is not None
        ]
        accesses, before = [tile.access(False) for tile in self.operands], None
        if not self.init:
            accesses.append(self.result.access(False))
            before, before_taint = self.result.read_raw(launch.origins)
            taints += [] if before_taint is None else [per_element(before_taint)]
        total = self._total(before, *[numbers for numbers, _ in reads])
        taint = per_byte(reduce(np.maximum, taints, np.zeros(total.shape, np.uint8)), 4) if taints else None
        self.whole_result.write_padded(total, taint, launch.origins, self.context)
        accesses.append(self.whole_result.access(True, total if launch.keep_values else None))
        kind = "hf32" if self.op.attrs["hf32"] != "off" else self.operands[0].view.dtype
        self.work(tuple(accesses), costs.mmad(launch.chip, kind, self.m, self.n, self.k))

    def _total(self, before: np.ndarray | None, *operands: np.ndarray) -> np.ndarray:
        if self.operands[0].view.dtype == "bf16":
            return bf16_sum(operands[0], operands[1], before)
        total = self._product(*operands)
        if before is not None:
            total += before
        return total

    def _product(self, lhs: np.ndarray, rhs: np.ndarray, *scales: np.ndarray) -> np.ndarray:
        if self.operands[0].view.dtype in dtypes.INTEGERS:
            exact = np.float32 if self.k <= 1024 else np.float64  # floats are exact here, and far faster
            return (lhs.astype(exact) @ rhs.astype(exact)).astype(np.int32)
        if scales:
            # In float64, since a huge scale may meet a tiny one.
            lhs = lhs * scales[0].astype(np.float64).repeat(SCALE_GROUP, axis=1)
            rhs = rhs * scales[1].astype(np.float64).repeat(SCALE_GROUP, axis=0)
        elif (rounding := self.op.attrs["hf32"]) != "off":
            lhs, rhs = round_to(lhs, "hf32", rounding), round_to(rhs, "hf32", rounding)
        return (lhs @ rhs).astype(np.float32, copy=False)


def bf16_sum(lhs: np.ndarray, rhs: np.ndarray, before: np.ndarray | None = None) -> np.ndarray:
    """Rounds to f32 once for each fractal of K, so that no tiling changes a result.

    One last bit of bf16 is more than scripts allow between a kernel and PyTorch's product on the device.
    """
    total = np.float32(0) if before is None else before
    lhs, rhs = lhs.astype(np.float64), rhs.astype(np.float64)
    for start in range(0, len(rhs), FRACTAL_ROWS):
        part = lhs[:, start : start + FRACTAL_ROWS] @ rhs[start : start + FRACTAL_ROWS]
        part += total
        total = part.astype(np.float32)
    return np.asarray(total)


def mmad(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    if min(args[6:9]) > 0:
        core.issue(Mmad(core, op, args, context))
