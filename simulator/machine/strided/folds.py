"""The `fold` op: sums, maxima and minima over pairs of lanes, blocks, repeats or a whole operand."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import size_of
from simulator.isa.formats import STORAGE, decode
from simulator.isa.layouts import c0_of
from simulator.machine.strided.lanes import Lanes, VectorInstruction
from simulator.machine.strided.operands import Listed

if TYPE_CHECKING:
    from simulator.machine.core import Core

_NEUTRAL = {"add": -0.0, "max": -np.inf, "min": np.inf}
_LONGEST_STRIDE = 1 << 24


class Fold(VectorInstruction):
    def __init__(self, core: "Core", op: Op, args: tuple[Any, ...], context: Context, lanes: Lanes) -> None:
        super().__init__(core, op, context, lanes)
        dst, over = op.attrs["dst"], op.attrs["over"]
        self.source = lanes.operand(op.attrs["src"], args[3:7])
        whole = 1 << (lanes.repeats * lanes.width - 1).bit_length()
        self.span = {"pair": 2, "block": c0_of(dst.dtype), "repeat": lanes.width, "all": whole}[over]
        repeats, chosen = lanes.chosen()
        groups, self.places = np.divmod(repeats * lanes.width + chosen, self.span)
        # A group whose lanes are all masked out has no result.
        used, self.groups = np.unique(groups, return_inverse=True)
        self.parts = op.attrs["gives"].split()
        if not 0 <= args[2] <= _LONGEST_STRIDE:
            raise fault("invalid-kernel.negative-stride", op.location, tile=dst.name)
        repeat, within = np.divmod(used, max(1, lanes.width // self.span))
        slots = np.arange(len(self.parts)) + (repeat * args[2] + within * len(self.parts))[:, None]
        self.target = Listed(core, op, dst, args[:2], slots * size_of(dst.dtype), writes=True)

    def execute(self) -> None:
        dtype, function = self.target.view.dtype, self.op.attrs["function"]
        raw, taint = self.source.read()
        shape = (len(self.target.index), self.span)
        table = np.full(shape, _NEUTRAL[function], STORAGE[dtype])
        table[self.groups, self.places] = raw
        if taint is not None:
            taints = np.zeros(shape, np.uint8)
            taints[self.groups, self.places] = taint
            taint = taints.max(axis=1, keepdims=True)
        if function == "add":  # as a tree, rounding at each level; f16 saturates
            while table.shape[1] > 1:
                sums = decode(table[:, ::2], dtype) + decode(table[:, 1::2], dtype)
                table = (sums.clip(-65504, 65504) if dtype == "f16" else sums).astype(table.dtype)
        index = (table.argmin if function == "min" else table.argmax)(axis=1, keepdims=True)
        results = {
            "value": np.take_along_axis(table, index, axis=1),
            "index": index.astype(f"u{table.itemsize}").view(table.dtype),
            "zero": np.zeros(index.shape, table.dtype),
        }
        values = np.hstack([results[part] for part in self.parts])
        self.target.write(values, taint, self.context)
        self.finish([self.source], self.target, values, "reduce")


def fold(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    lanes = Lanes(core, op, size_of(op.attrs["src"].dtype), args[7:10])
    if lanes.count > 0:
        core.issue(Fold(core, op, args, context, lanes))
