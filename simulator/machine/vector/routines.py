"""Saves a SIMD function that is called again with the same scalars from working out its addresses anew.

Unless it loads a scalar, its scalars alone decide its loops, branches and addresses, and so the checks on
those. The first call notes the steps that move and compute data. Later calls run these on their own data,
provided that all which they load is written. Anything else is left to the evaluator.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Location
from simulator.isa.footprint import Footprint
from simulator.machine.costs import Cost
from simulator.machine.memory import Region
from simulator.machine.vector.addresses import Addresses
from simulator.machine.vector.frames import Value
from simulator.machine.vector.invariants import Invariants
from simulator.machine.vector.lanes import Operation
from simulator.trace.events import Access

if TYPE_CHECKING:
    from simulator.machine.core import Core

EFFECTS = frozenset({"for", "if", "vload", "vstore", "mem_bar", "expect_inside"})  # that a routine may have
_MOST_ROWS = 1 << 14  # in all its registers together, which a call keeps until it ends
_LEAST_ROWS = 16

Step = Callable[[list[Region], list[Any]], Value | None]  # from the buffers, and each earlier step's result


class Routine(NamedTuple):
    buffers: list[tuple[int, Op]]  # each with an op that names it
    values: list[Value | None]  # those that never change, and a gap for the result of each step
    steps: list[tuple[int, Step]]
    accesses: list[tuple[int, Footprint, bool, Location]]  # each names one of `buffers`
    cost: Cost
    effort: int  # in scalar steps, for the launch's limit

    def run(self, core: "Core") -> tuple[Access, ...] | None:
        """Returns None, with nothing changed, if a load might find unwritten bytes."""
        regions = [core.region(buffer, op.attrs["view"], op) for buffer, op in self.buffers]
        accesses, fresh = [], []
        for position, footprint, writes, location in self.accesses:
            region = regions[position]
            if not region.clean:
                if writes:
                    fresh.append(region)
                elif not region.memory.all_written(footprint):
                    return None
            accesses.append(Access(region.allocation, footprint, writes, location))
        values = self.values.copy()
        for slot, step in self.steps:
            values[slot] = step(regions, values)
        for region in fresh:
            region.note_written()
        return tuple(accesses)


class Recorder:
    """Follows one run of the evaluator. It gives up on a register whose making it has not seen."""

    def __init__(self, invariants: Invariants) -> None:
        self.invariants, self.gave_up = invariants, False
        self.buffers: dict[Region, tuple[int, Op]] = {}
        self._slots: dict[int, int] = {}  # by the identity of a value
        self._seen: list[Value | None] = []  # keeps those identities from being used again
        self._steps: list[tuple[int, Step]] = []
        self._rows = 0

    def _slot(self, value: Value) -> int:
        if id(value) not in self._slots:
            self.require_invariant(value)
            self._slots[id(value)] = len(self._seen)
            self._seen.append(value)
        return self._slots[id(value)]

    def _add(self, step: Step, rows: int, result: Value | None = None) -> None:
        self._rows += max(rows, _LEAST_ROWS)
        self.gave_up |= self._rows > _MOST_ROWS or (result is not None and result.taint is not None)
        if not self.gave_up:
            self._steps.append((len(self._seen), step))
            if result:
                self._slots[id(result)] = len(self._seen)
            self._seen.append(result)

    def require_invariant(self, value: Value) -> None:
        self.gave_up |= not self.invariants.has(value)

    def computed(self, operation: Operation, operands: list[Value], result: Value) -> Value:
        """Returns the register under an identity of its own, since an op may hand back its operand."""
        if self.gave_up or all(map(self.invariants.has, operands)):
            return result
        slots, result = list(map(self._slot, operands)), Value(*result)
        self._add(lambda _, values: operation(*[values[s] for s in slots]), len(result.data), result)
        return result

    def loaded(
        self, region: Region, at: Addresses, span: int, unpack: Callable[[np.ndarray], np.ndarray], got: Value
    ) -> None:
        buffer = list(self.buffers).index(region)
        self.gave_up |= not region.holds(at.footprint(span))
        self._add(
            lambda regions, _: Value(unpack(at.read(regions[buffer].memory.data, span))), len(got.data), got
        )

    def stored(self, region: Region, at: Addresses, width: int, register: Value) -> None:
        """Notes a store of the first `width` bytes of a register."""
        buffer, slot = list(self.buffers).index(region), self._slot(register)

        def store(regions: list[Region], values: list[Value]) -> None:
            target, data = regions[buffer], np.ascontiguousarray(values[slot].data).view(np.uint8)
            window, where = at.items(target.memory.data, width)
            window[where] = np.ascontiguousarray(data[:, :width]).view(window.dtype)[:, 0]
            if not target.clean:
                window, where = at.items(target.memory.shadow, width)
                window[where] = np.zeros((), window.dtype)

        self._add(store, 0)

    def routine(self, accesses: Sequence[Access], cost: Cost, effort: int) -> Routine | None:
        if self.gave_up or any(buffer < 0 for buffer, _ in self.buffers.values()):
            return None
        values = self._seen.copy()
        for slot, _ in self._steps:
            values[slot] = None
        positions = {id(region.allocation): position for position, region in enumerate(self.buffers)}
        touched = [(positions[id(a.allocation)], a.footprint, a.writes, a.location) for a in accesses]
        return Routine(list(self.buffers.values()), values, self._steps, touched, cost, effort)
