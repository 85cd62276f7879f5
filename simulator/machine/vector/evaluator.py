"""Runs the body of a vector function once, taking many iterations of a loop at a time where it may."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np

from simulator.compiler.ir.program import Block, Op
from simulator.diagnostics import Context, Diagnostic, Note
from simulator.errors import KernelError, fault
from simulator.isa.formats import decode
from simulator.machine import scalar_unit
from simulator.machine.origins import BEYOND_TILE
from simulator.machine.vector import hazards
from simulator.machine.vector.frames import Frame, Rows, Value, integer, joined
from simulator.machine.vector.loads import Load
from simulator.machine.vector.loops import Batch, Bounds, advanced
from simulator.machine.vector.routines import Recorder
from simulator.machine.vector.stores import Store
from simulator.machine.vector.touches import STORES, Log, Step

if TYPE_CHECKING:
    from simulator.machine.core import Core
    from simulator.machine.vector.function import VectorFunction

# Enough rows to hide Python's cost per op, and few enough to stay in the processor's cache.
_BATCH_ROWS = {"simd": 1 << 10, "simt": 1 << 15}


class UsedBeyondTile(Exception):
    """Lanes from past a tile reached one of these values."""

    def __init__(self, values: Iterable[int]) -> None:
        self.values = values


class Evaluator:
    def __init__(
        self, function: "VectorFunction", core: "Core", context: Context, batching: bool, recording: bool
    ) -> None:
        self.function, self.core, self.launch, self.context = function, core, core.launch, context
        self.batching, self.invariant = batching, core.launch.invariants.of
        self.batched = False
        self.log = Log()
        self.recorder = Recorder(core.launch.invariants) if recording else None
        self.found: list[Diagnostic] = []
        self.rows_run: dict[int, int] = {}  # by block
        self.prints: list[tuple[Op, list[object]]] = []
        self._moment = self.effort = 0

    def moment(self) -> int:
        self._moment += 1
        return self._moment

    def context_of(self, frame: Frame, row: int) -> Context:
        return self.context + frame.context(row)

    def require_within_tiles(self, value: Value, sources: Iterable[int]) -> None:
        if value.taint is not None and value.taint.max() == BEYOND_TILE:
            raise UsedBeyondTile(sources)

    def require_real(self, op: Op, frame: Frame, value: Value, use: str, sources: Iterable[int]) -> None:
        if value.taint is not None and value.taint.any():
            self.require_within_tiles(value, sources)
            by_row = value.taint.reshape(len(value.taint), -1).max(1)
            row = int(np.flatnonzero(by_row)[0])
            note = Note(f"decides-{use}", {}, op.location, self.context_of(frame, row))
            raise KernelError(self.launch.origins.explain(int(by_row[row]), note))

    def needed(self, op: Op, frame: Frame, value: int, use: str) -> Value:
        found = frame.get(value)
        if found.taint is not None:
            self.require_real(op, frame, found, use, [value])
        return found

    def run(self, captured: dict[int, Value]) -> None:
        root = Frame(self.function.threads, self.launch.invariants, None, Rows(None))
        root.values = captured
        if self.function.mode == "simt":
            root.variable = ("thread", np.arange(root.size))
        self.block(self.function.op.blocks[0], root)
        self._judge()

    def _judge(self) -> None:
        self.found += hazards.judge(self, self.log.touches[self.log.judged :])
        self.log.judged = len(self.log.touches)

    def block(self, block: Block, frame: Frame) -> list[Value]:
        operations, get = self.function.operations, frame.get
        effort = (len(block.ops) + 1) * (20 + frame.size // 64)  # about its time, in scalar steps
        self.launch.budget.spend(effort, (block.ops[0] if block.ops else self.function.op).location)
        self.effort += effort
        self.rows_run[id(block)] = self.rows_run.get(id(block), 0) + frame.size
        for op in block.ops:
            if operation := operations.get(id(op)):
                if op.name in ("div", "rem"):
                    self._check_divisor(op, frame)
                operands = list(map(get, op.args))
                result = self.invariant(frame.size, operation, operands)
                if self.recorder and result.data.ndim > 1:
                    result = self.recorder.computed(operation, operands, result)
                frame.values[op.results[0]] = result
            else:
                results = _EFFECTS.get(op.name, Evaluator._access)(self, op, frame)
                frame.values.update(zip(op.results, results or (), strict=True))
        return [get(value) for value in block.yields]

    def _check_divisor(self, op: Op, frame: Frame) -> None:
        divisor = frame.get(op.args[1])
        integers = self.function.types[op.args[1]][0] in "iu"
        if integers and ((divisor.data == 0) & (divisor.taint is None or divisor.taint == 0)).any():
            raise fault("invalid-kernel.zero-divisor", op.location)

    def _access(self, op: Op, frame: Frame) -> list[Value]:
        def on(buffer: int, rows: Frame) -> Value:
            region = self.core.region(buffer, op.attrs["view"], op)
            if self.recorder:
                self.recorder.buffers.setdefault(region, (buffer, op))
            return getattr((Store if op.name in STORES else Load)(self, op, rows, region), op.name)()

        buffers = self.needed(op, frame, op.args[0], "address").data
        choices = (buffers if len(buffers) == 1 else np.unique(buffers)).tolist()
        if len(choices) == 1:
            return [on(choices[0], frame)][: len(op.results)]
        sides = [np.flatnonzero(buffers == buffer) for buffer in choices]
        parts = [(rows, on(buffer, frame.subset(rows))) for buffer, rows in zip(choices, sides, strict=True)]
        return [joined(frame.size, parts) for _ in op.results]

    def _branch(self, op: Op, frame: Frame) -> list[Value]:
        condition = self.needed(op, frame, op.args[0], "branch").data
        taken = np.count_nonzero(condition)
        if taken in (0, len(condition)):
            return self.block(op.blocks[not taken], frame)
        sides = np.flatnonzero(condition), np.flatnonzero(~condition)
        arms = [self.block(arm, frame.subset(rows)) for arm, rows in zip(op.blocks, sides, strict=True)]
        return [joined(frame.size, list(zip(sides, pair, strict=True))) for pair in zip(*arms, strict=True)]

    def _loop(self, op: Op, frame: Frame) -> list[Value]:
        limits = [self.needed(op, frame, value, "branch") for value in op.args[:3]]
        bounds = self.invariant(frame.size, Bounds, limits)
        if bounds.endless:
            raise fault("limit-exceeded.zero-step", op.location)
        carried = [frame.get(value) for value in op.args[3:]]
        may_batch = self.batching and bounds.most > 1 and id(op) not in self.launch.stepped
        counters = self.function.counters[id(op)] if may_batch else None
        at_once = _BATCH_ROWS[self.function.mode] // frame.size
        if counters is not None and at_once > 1:
            steps = [(now, frame.get(by), sign) for now, (sign, by) in zip(carried, counters, strict=True)]
            if all(initial.taint is None and stride.taint is None for initial, stride, _ in steps):
                return self._in_batches(op, frame, bounds, steps, at_once)
        body = op.blocks[0]
        for trip in range(bounds.most):
            rows = None if trip < bounds.fewest else np.flatnonzero(bounds.trips > trip)
            inner = frame.subset(rows)
            self._enter(op, inner, self.invariant(frame.size, Bounds.index_at, (bounds,), trip).rows(rows))
            inner.values.update(zip(body.params[1:], (value.rows(rows) for value in carried), strict=True))
            after = self.block(body, inner)
            if rows is not None:
                pairs = zip(carried, after, strict=True)
                after = [joined(frame.size, [(np.s_[:], old), (rows, new)]) for old, new in pairs]
            carried = after
        return carried

    def _in_batches(
        self, op: Op, frame: Frame, bounds: Bounds, counters: list[tuple[Value, Value, int]], at_once: int
    ) -> list[Value]:
        """Runs a loop whose carried values only count, so that each iteration can be told its own."""
        body, self.batched = op.blocks[0], True
        for first in range(0, bounds.most, at_once):
            count = min(at_once, bounds.most - first)
            size = count * frame.size
            batch = self.invariant(size, Batch, (bounds,), frame.size, first, count, self.function.mode)
            inner = Frame(len(batch.trip), frame.invariants, frame, batch)
            inner.batch = id(op), self.moment(), batch.trip
            self._enter(op, inner, self.invariant(size, Batch.index, (batch,)))
            for param, (initial, stride, sign) in zip(body.params[1:], counters, strict=True):
                inner.values[param] = self.invariant(size, Batch.counter, (batch, initial, stride), sign)
            self.block(body, inner)
        return [advanced(initial, sign * bounds.trips, stride) for initial, stride, sign in counters]

    @staticmethod
    def _enter(op: Op, inner: Frame, index: Value) -> None:
        inner.values[op.blocks[0].params[0]] = index
        inner.variable = (op.attrs["variable"], index.data)

    def _barrier(self, op: Op, frame: Frame) -> None:
        self.log.barriers.append(Step(op, frame, self.moment()))

    def _sync_threads(self, op: Op, frame: Frame) -> None:
        if frame.size < self.function.threads:
            raise fault(
                "deadlock.sync-threads", op.location, arrived=frame.size, threads=self.function.threads
            )
        self._judge()

    def _fact(self, op: Op, frame: Frame) -> list[Value]:
        if op.name == "thread_idx":
            sizes = [self.function.op.attrs[axis] for axis in "xyz"]
            index = self.invariant(self.function.threads, _thread_index, (), *sizes, op.attrs["axis"])
            return [index.rows(frame.lineage(np.arange(frame.size))[0][1]) if frame.parent else index]
        facts = {"block_idx": self.core.block, "block_num": self.launch.blocks}
        return [self.invariant(1, integer, (), facts.get(op.name, self.core.sub_block), "i32")]

    def _print(self, op: Op, frame: Frame) -> None:
        values = [(frame.get(value), self.function.types[value]) for value in op.args]
        for row in range(min(frame.size, scalar_unit.MAX_PRINTED - len(self.prints))):
            picked = [(value.rows(np.array([row])), dtype) for value, dtype in values]
            numbers = ["?" if v.taint is not None and v.taint[0] else decode(v.data, t)[0] for v, t in picked]
            self.prints.append((op, numbers))

    def _expect_inside(self, op: Op, frame: Frame) -> None:
        for start, extent in self.invariant(frame.size, _first_outside, list(map(frame.get, op.args))):
            scalar_unit.suspect_tile(self.core, op, start, extent)
            self.recorder = None  # Every launch must report it.

    def _unsupported(self, op: Op, frame: Frame) -> None:
        scalar_unit.unsupported(self.core, op, (), self.context)


def _first_outside(starts: Value, extents: Value) -> list[tuple[int, int]]:
    start, extent = starts.data, extents.data
    rows = np.flatnonzero((start < 0) | (start >= extent))[:1]
    return [(int(start[row % len(start)]), int(extent[row % len(extent)])) for row in rows]


def _thread_index(x: int, y: int, z: int, axis: int) -> Value:
    return Value(np.unravel_index(np.arange(x * y * z), (x, y, z), order="F")[axis].astype(np.int32))


_EFFECTS: dict[str, Callable[[Evaluator, Op, Frame], list[Value] | None]] = {
    "for": Evaluator._loop,
    "if": Evaluator._branch,
    "mem_bar": Evaluator._barrier,
    "sync_threads": Evaluator._sync_threads,
    **dict.fromkeys(("block_idx", "block_num", "sub_block_idx", "thread_idx"), Evaluator._fact),
    "print": Evaluator._print,
    "expect_inside": Evaluator._expect_inside,
    "unsupported": Evaluator._unsupported,
}
