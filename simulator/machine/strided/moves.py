"""The `move` op: matrices from one memory to another, each side cut into blocks as the op says."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.ops import ATOMICS, PAD_FIRST, PAD_VALUE
from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.arithmetic import elementwise
from simulator.isa.formats import STORAGE, convert, decode
from simulator.machine import costs
from simulator.machine.instructions import Instruction
from simulator.machine.strided.operands import Spread, Taint, matrices, worst
from simulator.machine.strided.records import record, wants_record
from simulator.machine.strided.settings import follow_own_pipe, operand_value
from simulator.machine.unit_flags import FLIP, HOLD, fractals_of

if TYPE_CHECKING:
    from simulator.machine.core import Core


class Move(Instruction):
    def __init__(self, core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
        attrs = op.attrs
        dst, src = attrs["dst"], attrs["src"]
        self.route = core.launch.chip.routes[src.space, dst.space]
        super().__init__(core, self.route.pipe, op._replace(name="copy"), context, f"{dst.name} ← {src.name}")
        batches, rows, cols, self.left, right, self.padding, self.unit_flag, self.relu, self.value = args[12:]
        if self.unit_flag not in ((0, HOLD, FLIP) if src.space == "l0c" and cols else (0,)):
            raise fault("invalid-kernel.unit-flag-value", op.location, value=self.unit_flag)
        self.handshake = bool(self.unit_flag)
        self.atomic = core.settings.get("atomic", 0) % len(ATOMICS) if dst.space == "gm" else 0
        self.follows = self.route.pipe == "VECTOR" and bool(core.settings.get("vector_barriers"))
        self.taken = np.s_[:, :rows, :cols]
        self.source: Spread | None = None  # a move of no columns writes only its padding
        if cols:
            blocks = attrs["src_rows"], attrs["src_cols"]
            self.source = matrices(core, op, src, args[6:12], blocks, (batches, rows, cols))
            self.fractals = fractals_of(self.source.footprint) if self.handshake else []
            if attrs["transpose"]:
                rows, cols = cols, rows
        self.filled = np.s_[:, :rows, self.left : self.left + cols]
        shape, blocks = (batches, rows, self.left + cols + right), (attrs["dst_rows"], attrs["dst_cols"])
        self.target = matrices(core, op, dst, args[:6], blocks, shape, writes=True)

    def ready(self) -> bool:
        return not self.handshake or self.pipe.core.unit_flags.all_are(self.fractals, full=True)

    def execute(self) -> None:
        core, source, target = self.pipe.core, self.source, self.target
        if self.handshake:
            core.unit_flags.take_turn(self, self.fractals, self.unit_flag)
        if self.follows:
            follow_own_pipe(self)
        real, taint = self._fetch(source) if source else (None, None)
        values = real
        if values is None or values.shape != target.shape:
            values, taint = self._padded(values, taint)
        kept = None
        if core.launch.keep_values and real is not None:
            kept = decode(real, target.view.dtype).reshape(-1, real.shape[-1]).copy()
        if self.atomic:
            before, before_taint = target.read()
            values = elementwise(ATOMICS[self.atomic], target.view.dtype, target.view.dtype)(before, values)
            taint = worst(taint, before_taint)
        target.write(values, taint, self.context)
        accesses = (*([source.access()] if source else []), target.access(kept))
        self.work(accesses, costs.transfer(core, self.route, accesses, target.footprint.size()))
        if source and real is not None and wants_record(self, target.view.space, real.size):
            targets = target.addresses()[self.filled]
            targets = targets.swapaxes(1, 2) if self.op.attrs["transpose"] else targets
            sources = source.addresses()[self.taken]
            rows = (addresses.reshape(-1, addresses.shape[-1]) for addresses in (sources, targets))
            record(self, source.region.allocation, target.region.allocation, target.size, *rows)

    def _fetch(self, source: Spread) -> tuple[np.ndarray, Taint]:
        values, taint = source.read()
        values, taint = values[self.taken], None if taint is None else taint[self.taken]
        if self.relu:
            values = np.where(decode(values, source.view.dtype) < 0, np.zeros((), values.dtype), values)
        if source.view.dtype != self.target.view.dtype:
            values = convert(values, source.view.dtype, self.target.view.dtype)
        if self.op.attrs["transpose"]:
            return values.swapaxes(1, 2), None if taint is None else taint.swapaxes(1, 2)
        return values, taint

    def _padded(self, values: np.ndarray | None, taint: Taint) -> tuple[np.ndarray, Taint]:
        target = self.target
        whole, whole_taint = np.empty(target.shape, STORAGE[target.view.dtype]), np.zeros(target.shape, "u1")
        if self.padding == PAD_FIRST and values is not None and values.shape[1] == target.shape[1]:
            whole[...], whole_taint[...] = values[..., :1], 0 if taint is None else taint[..., :1]
        elif self.padding == PAD_VALUE:
            whole[...], whole_taint[...] = operand_value(self.value, target.view.dtype)
        else:
            whole.view("u1")[...] = 0xFF
            whole_taint[...] = target.origins.of("padding", target.region, target.location)
        if values is not None:
            whole[self.filled], whole_taint[self.filled] = values, 0 if taint is None else taint
        return whole, whole_taint


def move(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    batches, rows, cols, left, right = args[12:17]
    if min(batches, rows, left + cols + right) > 0 and min(cols, left, right) >= 0:
        core.issue(Move(core, op, args, context))
