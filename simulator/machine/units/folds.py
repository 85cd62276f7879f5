"""Sums, maxima and minima over pairs of lanes, blocks, repeats or a whole operand."""

from functools import partial
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.formats import STORAGE, decode
from simulator.isa.layouts import c0_of, ceil_div, round_up
from simulator.machine.core import Core, Place
from simulator.machine.memory.operands import Operand, Taint
from simulator.machine.non_finite.steps import largest
from simulator.machine.pipes import Pipe
from simulator.machine.timing.passes import Passes
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.results import Content, Results
from simulator.machine.units.settings import rounded, saturation_of, warn_of_overflow
from simulator.trace.conflicts import Conflict
from simulator.trace.events import Event

_NEUTRAL = {"add": -0.0, "max": -np.inf, "min": np.inf}
_LONGEST_STRIDE = 1 << 24
_SUMMED_IN_REGISTERS = 4  # repeats


class _Plan(NamedTuple):
    source: Operand
    target: Operand
    scratch: Operand | None
    lanes: Lanes
    shape: tuple[int, int]  # of a table with a row for each result
    cells: tuple[np.ndarray, np.ndarray]  # where each element of the source goes in it
    conflicts: tuple[Conflict, ...]


class Fold(VectorWork):
    def decode(self) -> None:
        lane, over = size_of(self.attrs["src"].dtype), self.attrs["over"]
        is_quick = over == "pair" or (over == "block" and lane == 4)
        self.decode_lanes(lane, "reduce_groups" if is_quick else "reduce")
        self.in_registers = (
            Passes(self.chip, "fold", self.dst.dtype) if over == "all" and self.chip.registers else None
        )
        self.parts = self.attrs["gives"].split()
        size = size_of(self.dst.dtype)
        alignments = {"block": BLOCK_BYTES, "half block": 8 * size, "result": size * len(self.parts)}
        self.alignment = alignments[self.rules.result_alignment]
        # With a count, the sums of the repeats go through an accumulator, one after another.
        self.accumulates = self.rules.scratch == "sums" and self.attrs["mask"] == "count"
        self.uses_results = self.accumulates or self.attrs["function"] != "add"

    def issue(
        self,
        core: Core,
        context: Context,
        dst: Place,
        dst_stride: int,
        src: Place,
        scratch: Place,
        mask: tuple[int, int, int],
    ) -> None:
        lanes = self.lanes(core, mask)
        if lanes.count > 0:
            plan = core.planned(self._plan, (dst, src, scratch), (dst_stride, lanes))
            self.charge(core, (plan.source,))
            self.submit(
                core,
                context,
                self.label,
                (plan, bool(core.settings.get("vector_barriers")), saturation_of(core)),
            )

    def _plan(self, core: Core, dst: Place, src: Place, scratch: Place, stride: int, lanes: Lanes) -> _Plan:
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
        target = self.listed(core, view, dst, slots.ravel() * size_of(view.dtype), True, self.alignment)
        conflicts = self.conflicts(core, lanes, [(self.attrs["src"], src, False)])
        between = self._scratch(core, scratch, lanes)
        return _Plan(source, target, between, lanes, (len(used), span), (rows, places), conflicts)

    def _scratch(self, core: Core, at: Place, lanes: Lanes) -> Operand | None:
        """A first round leaves each repeat's sum, or its value and index. An index needs more rounds."""
        if not self.rules.scratch or self.accumulates:
            return None
        block, count = c0_of(self.dst.dtype), lanes.repeats * (1 if self.rules.scratch == "sums" else 2)
        total = count
        while "index" in self.parts and count > 2:
            count = 2 * ceil_div(count, lanes.width)
            total = round_up(total, block) + count
        return self.dense(core, self.dst._replace(name=self.attrs["scratch"]), at, total, writes=True)

    def compute(self, core: Core, event: Event, job: tuple[_Plan, bool, int | None]) -> None:
        (source, target, scratch, lanes, shape, cells, _), _, saturate = job
        dtype, function = self.dst.dtype, self.attrs["function"]
        raw, taint = read_lanes(source)
        table = np.full(shape, _NEUTRAL[function], STORAGE[dtype])
        table[cells] = raw
        if taint is not None:
            taints = np.zeros(shape, np.uint8)
            taints[cells] = taint
            taint = taints.max(axis=1)
        if scratch or self.accumulates:
            rounds = self._fold(table.reshape(-1, lanes.width)[: lanes.repeats], saturate)
        if scratch:
            kept = np.hstack([rounds["value"], rounds["index"]][: 1 + (function != "add")]).ravel()
            write_lanes(scratch, np.pad(kept, (0, scratch.shape[0] - len(kept))), taint, event)
        results = self._fold(
            self._in_turn(rounds["value"], saturate) if self.accumulates else table, saturate
        )
        if saturate is None and function == "add":
            warn_of_overflow(core, event, dtype, results["value"].ravel(), taint, [(table, dtype)])
        if follower := core.launch.follower:
            step = core.launch.step(self.attrs["name"], self.location, event.context, of_many=True)
            terms = [largest(decode(table, dtype), 1).ravel()] if function == "add" else None
            taint = follower.computed(step, results["value"].ravel(), dtype, taint, terms)
        if self.accumulates:
            core.state[Results]["sum"] = results["value"].ravel(), taint
        elif function != "add" and self.attrs["over"] != "block":
            core.state[Results]["extreme"] = partial(self._extreme, table, taint)
        taint = None if taint is None else taint.repeat(len(self.parts))
        write_lanes(target, np.hstack([results[part] for part in self.parts]).ravel(), taint, event)

    def record(self, core: Core, pipe: Pipe, event: Event, job: tuple[_Plan, bool, int | None]) -> None:
        (source, target, scratch, lanes, _, _, conflicts), follows, _ = job
        operands = (source, scratch, target) if scratch else (source, target)
        self.finish(pipe, event, operands, lanes, follows, conflicts, self._cycles(lanes.repeats))

    def _cycles(self, repeats: int) -> int:
        """A whole operand takes further rounds on the results, unless a running value does for it."""
        if self.in_registers and (self.attrs["function"] != "add" or repeats <= _SUMMED_IN_REGISTERS):
            return self.in_registers.cycles(repeats)
        cycles = self.passes.cycles(repeats)
        while self.attrs["over"] == "all" and repeats > 1:
            repeats = ceil_div(repeats, self.width)
            cycles += self.passes.cycles(repeats)
        return cycles

    def _fold(self, table: np.ndarray, saturate: int | None) -> dict[str, np.ndarray]:
        """Returns a column of each kind of result, with one for each row."""
        dtype, function = self.dst.dtype, self.attrs["function"]
        while function == "add" and table.shape[1] > 1:  # as a tree, rounding at each level
            table = rounded(decode(table[:, ::2], dtype) + decode(table[:, 1::2], dtype), dtype, saturate)
        index = (table.argmin if function == "min" else table.argmax)(axis=1, keepdims=True)
        return {
            "value": np.take_along_axis(table, index, axis=1),
            "index": index.astype(f"u{table.itemsize}").view(table.dtype),
            "zero": np.zeros(index.shape, table.dtype),
        }

    def _extreme(self, table: np.ndarray, taint: Taint) -> Content:
        """Returns the greatest or the least of all repeats, and its index, in 32 bits each."""
        index = (table.argmin if self.attrs["function"] == "min" else table.argmax)()
        bits = table.ravel().view(f"u{table.itemsize}")[index]
        return np.array([bits, index], "<u4"), None if taint is None else taint.max(keepdims=True)

    def _in_turn(self, sums: np.ndarray, saturate: int | None) -> np.ndarray:
        if not saturate:
            return np.add.accumulate(sums)[-1:]
        total = sums[:1]
        for each in sums[1:]:
            total = rounded(total.astype(np.float32) + each, self.dst.dtype, saturate)
        return total


class UseScratch(VectorWork):
    def decode(self) -> None:
        self.decode_lanes(1, "copy")

    def issue(self, core: Core, context: Context, dst: Place, size: int) -> None:
        if size > 0:
            scratch = self.dense(core, self.dst._replace(dtype="u8"), dst, size, writes=True)
            self.submit(core, context, self.label, (scratch, bool(core.settings.get("vector_barriers"))))

    def compute(self, core: Core, event: Event, job: tuple[Operand, bool]) -> None:
        job[0].write(*job[0].junk(), event.context)

    def record(self, core: Core, pipe: Pipe, event: Event, job: tuple[Operand, bool]) -> None:
        scratch, follows = job
        self.finish(pipe, event, (scratch,), Lanes(self.width, 1, 0, 0), follows, cycles=1)


DECODERS = {"fold": Fold, "use_scratch": UseScratch}
