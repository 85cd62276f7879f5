"""A vector function as an instruction: what is known of it beforehand, and the attempts to run it.

Stepping defines the meaning. A run first takes loops in batches; if the addresses then show that
iterations depend on one another, it is undone and tried again with the loops at fault stepped.
"""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.program import Op, Program, walk
from simulator.diagnostics import Context
from simulator.errors import KernelError
from simulator.isa import dtypes
from simulator.isa.formats import STORAGE
from simulator.machine import costs, scalar_unit
from simulator.machine.instructions import Instruction
from simulator.machine.vector import lanes
from simulator.machine.vector.conflicts import OutOfOrder
from simulator.machine.vector.evaluator import Evaluator, UsedBeyondTile
from simulator.machine.vector.frames import Value, integer
from simulator.machine.vector.routines import EFFECTS, Routine
from simulator.trace.events import Access, Event

if TYPE_CHECKING:
    from simulator.machine.core import Core

_FACTS = ("block_idx", "block_num", "sub_block_idx", "thread_idx")
_MOST_ROUTINES = 64


class VectorFunction:
    batching = recording = True  # tests turn them off, to compare with the plain way

    def __init__(self, program: Program, op: Op) -> None:
        self.op, self.mode, self.types = op, op.name, program.types
        self.threads = op.attrs["x"] * op.attrs["y"] * op.attrs["z"] if op.name == "simt" else 1
        self.ops = list(walk(op.blocks[0]))
        self.producers = {value: each for each in self.ops for value in each.results}
        blocks = [block for each in self.ops for block in each.blocks]
        used = {value for each in self.ops for value in each.args}.union(*(b.yields for b in blocks))
        self.captured = sorted(used.difference(self.producers, *(block.params for block in blocks)))
        self.operations = {
            id(each): lanes.operation(each, [self.types[value] for value in (*each.args, *each.results)])
            for each in self.ops
            if OPS[each.name].pure and each.name not in _FACTS
        }
        self._names = {id(b): Counter(each.name for each in b.ops) for b in (op.blocks[0], *blocks)}
        self.counters = {id(each): self._find_counters(each) for each in self.ops if each.name == "for"}
        self.routines: dict[object, Routine | None] = {}  # by scalars; None if they allow no routine

    def executed(self, rows_run: dict[int, int]) -> dict[str, int]:
        """Counts the executions of each kind of op, from those of each block."""
        executed: dict[str, int] = {}
        for block, rows in rows_run.items():
            for name, count in self._names[block].items():
                executed[name] = executed.get(name, 0) + count * rows
        return executed

    def _find_counters(self, loop: Op) -> list[tuple[int, int]] | None:
        """Returns the sign and the stride of each carried value, or None if the loop must be stepped."""
        body = loop.blocks[0]
        inside = list(walk(body))
        if any(op.name in ("sync_threads", "print") for op in inside):
            return None
        varying = {*body.params, *(value for op in inside for value in op.results)}
        found = []
        for param, yielded in zip(body.params[1:], body.yields, strict=True):
            op = self.producers.get(yielded)
            if not op or op.name not in ("add", "sub") or self.types[param] not in dtypes.SIGNED:
                return None
            counter, stride = op.args[::-1] if op.name == "add" and op.args[1] == param else op.args
            if counter != param or stride in varying:
                return None
            found.append((1 if op.name == "add" else -1, stride))
        return found

    @cached_property
    def _inputs(self) -> dict[int, list[int]]:
        inputs: dict[int, list[int]] = {}
        for op in self.ops:
            for position, result in enumerate(op.results):
                inputs[result] = [block.yields[position] for block in op.blocks] or op.args
                if op.name == "for":
                    inputs[result].append(op.args[3 + position])
                    inputs[op.blocks[0].params[1 + position]] = inputs[result]
        return inputs

    def sources(self, values: list[int]) -> set[int]:
        """Returns the identity of every op from whose result these values are computed."""
        seen, pending = set(values), list(values)
        while pending:
            fresh = set(self._inputs.get(pending.pop(), ())) - seen
            seen |= fresh
            pending += fresh
        return {id(self.producers[value]) for value in seen if value in self.producers}

    @cached_property
    def feeds(self) -> dict[int, set[int]]:
        """Maps each store to the ops that must have delivered before it can start."""
        return {id(op): self.sources(op.args) for op in self.ops if "store" in op.name}

    @cached_property
    def idle_loads(self) -> set[int]:
        """The loads whose registers nothing uses, so that it cannot matter what they read."""
        used = [value for op in self.ops if not OPS[op.name].pure for value in op.args]
        used += [value for op in self.ops for block in op.blocks for value in block.yields]
        return {id(op) for op in self.ops if op.name == "vload"} - self.sources(used)

    @cached_property
    def may_be_routine(self) -> bool:
        effects = [op for op in self.ops if id(op) not in self.operations]
        plain = all(op.attrs.get("pattern") not in ("strided", "pack16", "pack32") for op in effects)
        return self.mode == "simd" and plain and EFFECTS.issuperset(op.name for op in effects)

    def issue(self, core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
        core.issue(_Call(core, self, args, context))


class _Call(Instruction):
    def __init__(
        self, core: "Core", function: VectorFunction, args: tuple[Any, ...], context: Context
    ) -> None:
        super().__init__(core, "VECTOR", function.op, context, function.mode)
        self.function, self.args = function, args

    def _captured(self) -> dict[int, Value]:
        invariants, types, captured = self.pipe.core.launch.invariants, self.function.types, {}
        invariants.make_room()
        for value, held in zip(self.function.captured, self.args, strict=True):
            if isinstance(held, scalar_unit.Junk):
                captured[value] = Value(np.zeros(1, STORAGE[types[value]]), np.full(1, held.origin, np.uint8))
            elif isinstance(held, int):
                captured[value] = invariants.of(1, integer, (), held, types[value])
            else:
                captured[value] = invariants.of(1, _real, (), held.tobytes(), types[value])
        return captured

    def _routine_key(self) -> tuple[object, ...] | None:
        function, launch = self.function, self.pipe.core.launch
        if launch.keep_values or not (function.recording and function.may_be_routine):
            return None
        if scalar_unit.Junk in map(type, self.args):
            return None
        return launch.dynamic_ub, *[held if isinstance(held, int) else held.tobytes() for held in self.args]

    def execute(self) -> None:
        core, key = self.pipe.core, self._routine_key()
        routines = self.function.routines
        routine = routines.get(key)
        if routine and (accesses := routine.run(core)) is not None:
            core.launch.budget.spend(routine.effort, self.op.location)
            self._finish(accesses, routine.cost)
            return
        recording = key is not None and key not in routines and len(routines) < _MOST_ROUTINES
        run, error = self._evaluate(recording)
        accesses, cost = self._record(run)
        if error:
            raise error
        if run.recorder:
            routines[key] = None if run.found else run.recorder.routine(accesses, cost, run.effort)

    def _evaluate(self, recording: bool) -> tuple[Evaluator, KernelError | None]:
        function, core = self.function, self.pipe.core
        batching = function.batching
        while True:
            run = Evaluator(function, core, self.context, batching, recording)
            try:
                run.run(self._captured())
            except OutOfOrder as late:
                core.launch.stepped |= late.loops
            except UsedBeyondTile as used:
                core.launch.full_width |= function.sources(list(used.values))
            except KernelError as raised:
                if raised.diagnostic.code == "limit-exceeded" or not run.batched:
                    return run, raised
                batching = False  # a batch may have read too early, or have met a later fault first
            else:
                if not (run.batched and function.mode == "simt" and run.found):
                    return run, None
                batching = False
            run.log.roll_back()

    def _record(self, run: Evaluator) -> tuple[tuple[Access, ...], costs.Cost]:
        launch, mode = self.pipe.core.launch, self.function.mode
        for diagnostic in run.found:
            launch.report(diagnostic)
        for op, numbers in run.prints:
            scalar_unit.show(self.pipe.core, op, numbers)
        for region in {touch.region for touch in run.log.touches if touch.writes and not touch.region.clean}:
            region.note_written()
        accesses, executed = run.log.accesses(), self.function.executed(run.rows_run)
        if mode == "simd":
            self._finish(accesses, cost := costs.simd(launch.chip, executed))
        else:
            event = self._finish(accesses, cost := costs.simt(launch.chip, executed, run.log.touches))
            event.threads = run.log.storing_threads(self.function.threads)
        return accesses, cost

    def _finish(self, accesses: tuple[Access, ...], cost: costs.Cost) -> Event:
        if written := {access.allocation.name: None for access in accesses if access.writes}:
            self.label = f"{', '.join(written)} ← {self.label}"
        return self.work(accesses, cost)


def _real(bits: bytes, dtype: str) -> Value:
    return Value(np.frombuffer(bits, STORAGE[dtype]))
