"""Sums, maxima and minima over pairs of lanes, blocks, repeats or a whole operand."""

from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import size_of
from simulator.isa.formats import STORAGE, decode
from simulator.isa.layouts import c0_of
from simulator.machine.core import Core, Place
from simulator.machine.memory.operands import Operand
from simulator.machine.pipes import Pipe
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.trace.events import Event

_NEUTRAL = {"add": -0.0, "max": -np.inf, "min": np.inf}
_LONGEST_STRIDE = 1 << 24


class _Plan(NamedTuple):
    source: Operand
    target: Operand
    lanes: Lanes
    shape: tuple[int, int]  # of a table with a row for each result
    cells: tuple[np.ndarray, np.ndarray]  # where each element of the source goes in it


class Fold(VectorWork):
    def decode(self) -> None:
        self.decode_lanes(size_of(self.attrs["src"].dtype), "reduce")
        self.parts = self.attrs["gives"].split()

    def issue(
        self,
        core: Core,
        context: Context,
        dst: Place,
        dst_stride: int,
        src: Place,
        mask: tuple[int, int, int],
    ) -> None:
        lanes = self.lanes(core, mask)
        if lanes.count > 0:
            plan = core.planned(self._plan, (dst, src), (dst_stride, lanes))
            self.charge(core, (plan.source,))
            self.submit(core, context, self.label, (plan, bool(core.settings.get("vector_barriers"))))

    def _plan(self, core: Core, dst: Place, src: Place, stride: int, lanes: Lanes) -> _Plan:
        source, view, parts = self.operand(core, lanes, self.attrs["src"], src), self.dst, len(self.parts)
        whole = 1 << (lanes.repeats * lanes.width - 1).bit_length()
        span = {"pair": 2, "block": c0_of(view.dtype), "repeat": lanes.width, "all": whole}[
            self.attrs["over"]
        ]
        repeats, chosen = lanes.chosen()
        groups, places = np.divmod(repeats * lanes.width + chosen, span)
        used, rows = np.unique(groups, return_inverse=True)  # A group with no chosen lane has no result.
        if not 0 <= stride <= _LONGEST_STRIDE:
            raise fault("invalid-kernel.negative-stride", self.location, tile=view.name)
        repeat, within = np.divmod(used, max(1, lanes.width // span))
        slots = np.arange(parts) + (repeat * stride + within * parts)[:, None]
        target = self.listed(core, view, dst, slots.ravel() * size_of(view.dtype), writes=True)
        return _Plan(source, target, lanes, (len(used), span), (rows, places))

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple[_Plan, bool]) -> None:
        (source, target, lanes, shape, cells), follows = job
        dtype, function = self.dst.dtype, self.attrs["function"]
        raw, taint = read_lanes(source)
        table = np.full(shape, _NEUTRAL[function], STORAGE[dtype])
        table[cells] = raw
        if taint is not None:
            taints = np.zeros(shape, np.uint8)
            taints[cells] = taint
            taint = taints.max(axis=1).repeat(len(self.parts))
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
        write_lanes(target, np.hstack([results[part] for part in self.parts]).ravel(), taint, event)
        self.finish(pipe, event, (source, target), lanes, follows)


DECODERS = {"fold": Fold}
