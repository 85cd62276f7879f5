"""How long the arithmetic of a SIMD function takes. Independent ops start side by side, and out of order."""

from collections.abc import Mapping, Sequence
from math import fsum

from simulator.isa.chips import Chip
from simulator.isa.code import Block, Op, free_values, walk
from simulator.isa.dtypes import INTEGERS
from simulator.machine.timing.costs import is_vector_arithmetic

_REDUCTIONS = frozenset({"vreduce", "vreduce_groups"})
_ISSUED_ALONE = _REDUCTIONS | {"vsqueeze", "vcount_before", "vpermute", "vhistogram"}
_SLOW_ON_INTEGERS = frozenset({"vadd", "vsub", "vmul", "vmul_add", "vabs", "vneg"})
_SLOW_ON_HALVES = frozenset(
    f"v{name}{kind}" for name in ("exp", "log", "sqrt", "div") for kind in ("", "_exact")
)
_LONGEST_IN_SLOT = 2  # cycles; other ops go on beside a longer one, such as `exp`


class Arithmetic:
    def __init__(self, chip: Chip, body: Block, types: Sequence[str]) -> None:
        self._chip, self._types = chip, types
        self._cycles = {id(body): self._once(body, repeats=False)}  # for one run of each block
        for op in walk(body):
            self._cycles |= {id(block): self._once(block, op.name == "for") for block in op.blocks}

    def cycles(self, rows_run: Mapping[int, int]) -> float:
        """Takes the number of runs of each block."""
        return fsum(self._cycles[block] * rows for block, rows in rows_run.items())

    def _busy(self, op: Op) -> int:
        """Returns the cycles for which an op holds its unit."""
        if not is_vector_arithmetic(op.name):
            return int(op.name == "mask_first")
        element = self._types[op.results[0]][2:]
        slow = _SLOW_ON_INTEGERS if element in INTEGERS else _SLOW_ON_HALVES if element == "f16" else ()
        return self._chip.vector_cycles.get(op.name, 1) * (2 if op.name in slow else 1)

    def _slots(self, op: Op) -> int:
        busy = self._busy(op)
        if op.name in _ISSUED_ALONE:
            return busy * self._chip.vector_issues
        return busy if busy <= _LONGEST_IN_SLOT else 1

    def _latency(self, op: Op) -> float:
        if op.name in _REDUCTIONS:
            return self._chip.reduction_latency
        # A merging mask is part of the op before it.
        counts = is_vector_arithmetic(op.name) and op.name != "vselect"
        return self._busy(op) * self._chip.dependency_cycles if counts else 0

    def _ready(self, block: Block, inputs: Sequence[int] | None = None) -> dict[int, float]:
        """Returns when each value is there. With `inputs`, only the values that follow from those."""
        ready = dict.fromkeys(inputs or (), 0.0)
        for op in block.ops:
            times = [ready[value] for value in op.args if value in ready]
            if times or inputs is None:
                ready |= dict.fromkeys(op.results, max(times, default=0) + self._latency(op))
        return ready

    def _once(self, block: Block, repeats: bool) -> float:
        """Leaves out the blocks inside this one."""
        chip, ready = self._chip, self._ready(block)
        busy = [self._busy(op) for op in block.ops]
        slots = sum(self._slots(op) for op in block.ops)
        cycles = max(slots, sum(each for each in busy if each > _LONGEST_IN_SLOT)) / chip.vector_issues
        if loops := [op for op in block.ops if op.name == "for"]:  # Each waits for the values that it uses.
            for loop in loops:
                ready_for_loop = max(
                    ready.get(value, 0) for value in (*loop.args, *free_values(loop.blocks[0]))
                )
                cycles = max(cycles, ready_for_loop)
            return cycles
        if not repeats:
            return cycles
        # Rounds overlap only as far as their ops fit into the window, and a running value allows.
        waiting = sum(map(bool, busy)) + sum("view" in op.attrs for op in block.ops)  # with loads and stores
        overlapped = max(ready.values(), default=0) * min(waiting / chip.vector_window, 1)
        carried = zip(block.params[1:], block.yields, strict=True)
        running = [self._ready(block, [before]).get(after, 0) for before, after in carried]
        return max(cycles, overlapped, *running)
