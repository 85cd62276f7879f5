"""What the vector instructions on UB share. One repeat takes 256 bytes, and a mask picks lanes of it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simulator.errors import fault
from simulator.isa.code import View
from simulator.isa.constraints import GENERAL, ON_UB
from simulator.isa.dtypes import BLOCK_BYTES, REGISTER_BYTES, size_of
from simulator.isa.layouts import ceil_div
from simulator.machine.core import Core, Place
from simulator.machine.decoded import Work
from simulator.machine.memory.operands import Operand, Taint
from simulator.machine.memory.origins import per_byte, per_element
from simulator.machine.memory.strided import Listed, Spread, aligned_start, lattice_of, steps_for
from simulator.machine.pipes import Pipe
from simulator.machine.timing import banks
from simulator.machine.timing.costs import Cost
from simulator.machine.timing.passes import Passes
from simulator.trace.conflicts import Conflict, Pattern
from simulator.trace.events import Event

_ALL = (1 << 64) - 1
_RESET_MASK = {"mask_counts": 0, "mask_low": _ALL, "mask_high": _ALL}
_LONGEST_STRIDE = 0xFFFF


class Lanes(NamedTuple):
    """The first `count` of the lanes that `bits` picks in each repeat of `width` lanes."""

    width: int
    repeats: int
    bits: int
    count: int  # type: ignore[assignment]

    def chosen(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the repeat and the lane of each element."""
        bits = np.frombuffer(self.bits.to_bytes(self.width // 8, "little"), np.uint8)
        lanes = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
        repeats, places = np.divmod(np.arange(self.count), len(lanes))
        return repeats, lanes[places]


def read_lanes(operand: Operand) -> tuple[np.ndarray, Taint]:
    """Returns an operand's elements, with one byte of taint for each."""
    raw, taint = operand.read_raw()
    return raw, None if taint is None else per_element(taint)


def write_lanes(operand: Operand, values: np.ndarray, taint: Taint, event: Event) -> None:
    if taint is not None:
        taint = per_byte(np.broadcast_to(taint, values.shape), values.itemsize)
    operand.write(values, taint, event.context)


class VectorWork(Work):
    kind = "simd"

    def decode_lanes(self, size: int, function: str, source: str = "") -> None:
        """`size` is that of a lane. `source` is the type that the function takes, if not that of `dst`."""
        self.dst: View = self.attrs["dst"]
        self.width, self.label = REGISTER_BYTES // size, f"{self.dst.name} ← {self.attrs['name']}"
        self.rules = ON_UB.get(self.attrs["name"], GENERAL)
        self._lanes = lru_cache(maxsize=16)(self._lanes_of)
        self.passes = Passes(self.chip, function, source or self.dst.dtype, self.dst.dtype)

    def lanes(self, core: Core, mask: tuple[int, int, int]) -> Lanes:
        """Returns the lanes that a `Mask` picks under the core's modes, and updates those."""
        settings = core.settings
        if self.attrs["mask"] == "held":
            mask = mask[0], settings.get("mask_low", _ALL), settings.get("mask_high", _ALL)
        lanes, steps, modes = self._lanes(*mask, settings.get("mask_counts", 0))
        settings |= modes
        if steps:
            core.launch.budget.charge(steps, self.location)
        return lanes

    def _lanes_of(self, repeats: int, low: int, high: int, counts: int) -> tuple[Lanes, int, dict[str, int]]:
        """Also returns what they cost of the budget, and the modes that the instruction leaves."""
        kind, width = self.attrs["mask"], self.width
        if kind == "first" and not counts:
            if not 0 <= low <= width:
                fields = {"function": self.attrs["name"], "parameter": "mask", "value": low}
                raise fault("invalid-kernel.parameter-range", self.location, low=0, high=width, **fields)
            low, high = ((1 << low) - 1) & _ALL, ((1 << low) - 1) >> 64
        bits = (1 << width) - 1
        if counts and kind != "count" and self.attrs["name"] == "copy" and repeats > 1:
            raise fault(
                "unsupported.at-run-time", self.location, feature="copy(repeat_time > 1, MaskMode.COUNTER)"
            )
        if counts or kind == "count":
            repeats, count = ceil_div(low, width), low
        else:
            bits &= (high & _ALL) << 64 | low & _ALL
            count = repeats * bits.bit_count()
        modes = _RESET_MASK if kind == "count" else {"mask_low": low, "mask_high": high}
        return Lanes(width, repeats, bits, count), steps_for((repeats, width), self.dst, self.location), modes

    def dense(
        self, core: Core, view: View, at: Place, count: int, writes: bool = False, alignment: int = 0
    ) -> Spread:
        region = core.region(at[0], view, self)
        start = aligned_start(self.chip, region, at[1], view, self.location, alignment)
        return Spread(region, start, lattice_of(view, self.location, ((count, size_of(view.dtype)),)), writes)

    def listed(
        self, core: Core, view: View, at: Place, offsets: np.ndarray, writes: bool = False, alignment: int = 0
    ) -> Listed:
        region = core.region(at[0], view, self)
        start = aligned_start(self.chip, region, at[1], view, self.location, alignment)
        return Listed(region, start + offsets, view, self.location, writes)

    def operand(self, core: Core, lanes: Lanes, view: View, at: Place, writes: bool = False) -> Operand:
        """`at` is a `Repeats`."""
        size, (block, repeat) = size_of(view.dtype), at[2:]
        if not 0 <= min(block, repeat) <= max(block, repeat) <= _LONGEST_STRIDE:
            raise fault("invalid-kernel.negative-stride", self.location, tile=view.name)
        gapless = lanes.bits + 1 == 1 << lanes.width and block == 1
        if gapless and (lanes.repeats == 1 or repeat * BLOCK_BYTES == lanes.width * size):
            return self.dense(core, view, at, lanes.count, writes)
        repeats, chosen = lanes.chosen()
        blocks, within = np.divmod(chosen * size, BLOCK_BYTES)
        return self.listed(core, view, at, (repeats * repeat + blocks * block) * BLOCK_BYTES + within, writes)

    def conflicts(
        self, core: Core, lanes: Lanes, operands: Sequence[tuple[View, Place, bool]]
    ) -> tuple[Conflict, ...]:
        """Takes what `operand` does, for each operand."""
        used = lanes.bits.bit_length()
        if lanes.bits + 1 == 1 << used:
            used = min(used, lanes.count)
        walks = [
            banks.Walk(
                view.name,
                writes,
                core.region(at[0], view, self).start + at[1],
                ceil_div(used * size_of(view.dtype), BLOCK_BYTES),
                *at[2:],
            )
            for view, at, writes in operands
        ]
        return banks.of_repeats(self.chip.banks, self.location, walks, lanes.repeats, self.passes.per_repeat)

    def listed_conflicts(self, kind: str, operand: Listed, at_once: int) -> tuple[Conflict, ...]:
        """For "blocks" or "lanes" at any addresses. One access takes `at_once` elements."""
        addresses = operand.index * operand.size
        pattern, accesses = Pattern(operand.view.name, operand.writes, addresses), np.arange(len(addresses))
        found = banks.of_accesses(self.chip.banks, kind, self.location, pattern, accesses // at_once)
        return (found,) if found else ()

    def charge(self, core: Core, operands: Sequence[Operand]) -> None:
        for operand in operands:
            if isinstance(operand, Spread) and operand.lattice.steps:
                core.launch.budget.charge(operand.lattice.steps, self.location)

    def finish(
        self,
        pipe: Pipe,
        event: Event,
        operands: Sequence[Operand],
        lanes: Lanes,
        follows: bool,
        conflicts: tuple[Conflict, ...] = (),
        cycles: int | None = None,
    ) -> None:
        """`cycles` is given if the instruction is more, or less, than one pass over its operands."""
        if follows:
            pipe.follow_itself()
        if cycles is None:
            cycles = self.passes.cycles(lanes.repeats, sum([not operand.writes for operand in operands]))
        issues = self.chip.vector_issues
        cost = Cost(cycles, lanes.repeats, issues)
        cost.operations = elements = lanes.count or lanes.repeats * lanes.width
        cost.least_cycles = elements / lanes.width / issues
        cost.conflicts = conflicts
        for conflict in conflicts:
            cost.cycles += conflict.cycles
        pipe.work(event, operands, cost)
