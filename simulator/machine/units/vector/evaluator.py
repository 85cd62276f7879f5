"""Runs the body of a vector function once, taking many iterations of a loop at a time where it may."""

from collections.abc import Callable
from functools import partial

import numpy as np

from simulator.errors import fault
from simulator.isa.code import Block, Op
from simulator.isa.formats import decode
from simulator.machine.units import printing, scalar
from simulator.machine.units.vector import hazards, registers
from simulator.machine.units.vector.addresses import STORES
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.body import FACTS, Batching
from simulator.machine.units.vector.frames import Frame, Rows, Value, integer, joined
from simulator.machine.units.vector.loads import Load
from simulator.machine.units.vector.loops import Batch, Bounds, Recurrence, advanced
from simulator.machine.units.vector.stores import Store
from simulator.machine.units.vector.touches import Step

# Enough rows to hide Python's cost per op, and few enough to stay in the processor's cache.
_BATCH_ROWS = {"simd": 1 << 10, "simt": 1 << 15}


class Evaluator(Attempt):
    loading, storing, join = Load, Store, staticmethod(joined)  # `links.registers` has its own

    def run(self, captured: dict[int, Value]) -> None:
        root = Frame(self.function.threads, self.invariants, None, Rows(None))
        root.values = captured
        if self.function.mode == "simt":
            root.variable = ("thread", np.arange(root.size))
        self.block(self.function.block, root)
        self._judge()

    def _judge(self) -> None:
        self.found += hazards.judge(self, self.log.touches[self.log.judged :])
        self.log.judged = len(self.log.touches)
        self.phases.append((len(self.entered), self.log.judged))

    def block(self, block: Block, frame: Frame) -> list[Value]:
        self._run_ops(block, block.ops, frame)
        return [frame.get(value) for value in block.yields]

    def _run_ops(self, block: Block, ops: list[Op], frame: Frame) -> None:
        """Counts the whole block as run, and runs these ops of it."""
        operations, get = self.function.operations, frame.get
        effort = (len(block.ops) + 1) * (20 + frame.size // 64)  # about its time, in scalar steps
        self.launch.budget.spend(effort, (block.ops[0] if block.ops else self.function).location)
        self.effort += effort
        self.rows_run[id(block)] = self.rows_run.get(id(block), 0) + frame.size
        if self.function.mode == "simt":
            self.entered.append((block, frame))
        for op in ops:
            if operation := operations.get(id(op)):
                if op.name in ("div", "rem"):
                    self._check_divisor(op, frame)
                operands = list(map(get, op.args))
                result = self.invariant(frame.size, operation, operands)
                if follower := self.launch.follower:
                    step = self.launch.step(op.name, op.location, self.context)
                    step = step._replace(context_of=partial(self.context_of, frame))
                    result = follower.in_register(step, op, self.function.types, operands, result)
                if self.recorder and result.data.ndim > 1:
                    result = self.recorder.computed(op, operation, operands, result)
                frame.values[op.results[0]] = result
            else:
                results = _EFFECTS.get(op.name, Evaluator._access)(self, op, frame)
                frame.values.update(zip(op.results, results or (), strict=True))

    def _check_divisor(self, op: Op, frame: Frame) -> None:
        divisor = frame.get(op.args[1])
        integers = self.function.types[op.args[1]][0] in "iu"
        if integers and ((divisor.data == 0) & (divisor.taint is None or divisor.taint == 0)).any():
            raise fault("invalid-kernel.zero-divisor", op.location)

    def _access(self, op: Op, frame: Frame) -> list[Value]:
        def on(buffer: int, rows: Frame) -> Value:
            region = self.regions[buffer] = self.core.region(buffer, op.attrs["view"], op)
            if self.recorder:
                self.recorder.buffers.setdefault(region, (buffer, op))
            return getattr(
                (self.storing if op.name in STORES else self.loading)(self, op, rows, region), op.name
            )()

        buffers = self.needed(op, frame, op.args[0], "address").data
        choices = (buffers if len(buffers) == 1 else np.unique(buffers)).tolist()
        if len(choices) == 1:
            return [on(choices[0], frame)][: len(op.results)]
        sides = [np.flatnonzero(buffers == buffer) for buffer in choices]
        parts = [(rows, on(buffer, frame.subset(rows))) for buffer, rows in zip(choices, sides, strict=True)]
        return [self.join(frame.size, parts) for _ in op.results]

    def _branch(self, op: Op, frame: Frame) -> list[Value]:
        condition = self.needed(op, frame, op.args[0], "branch").data
        taken = np.count_nonzero(condition)
        if taken in (0, len(condition)):
            return self.block(op.blocks[not taken], frame)
        sides = np.flatnonzero(condition), np.flatnonzero(~condition)
        arms = [self.block(arm, frame.subset(rows)) for arm, rows in zip(op.blocks, sides, strict=True)]
        return [
            self.join(frame.size, list(zip(sides, pair, strict=True))) for pair in zip(*arms, strict=True)
        ]

    def _loop(self, op: Op, frame: Frame) -> list[Value]:
        limits = [self.needed(op, frame, value, "branch") for value in op.args[:3]]
        bounds = self.invariant(frame.size, Bounds, limits)
        if bounds.endless:
            raise fault("limit-exceeded.zero-step", op.location)
        carried = [frame.get(value) for value in op.args[3:]]
        may_batch = self.batching and bounds.most > 1 and id(op) not in self.learned.stepped
        batching = self.function.batchings[id(op)] if may_batch else None
        if batching and batching.recurrence and self.launch.follower:  # It must see each of those ops.
            batching = None
        at_once = _BATCH_ROWS[self.function.mode] // frame.size
        if batching and at_once > 1 and (bounds.fewest == bounds.most or not batching.recurrence):
            counted = [
                value for at, (_, by) in batching.counters.items() for value in (carried[at], frame.get(by))
            ]
            if all(value.taint is None for value in counted):
                return self._in_batches(op, frame, bounds, batching, carried, at_once)
        body = op.blocks[0]
        for trip in range(bounds.most):
            rows = None if trip < bounds.fewest else np.flatnonzero(bounds.trips > trip)
            inner = frame.subset(rows)
            self._enter(op, inner, self.invariant(frame.size, Bounds.index_at, (bounds,), trip).rows(rows))
            inner.values.update(zip(body.params[1:], (value.rows(rows) for value in carried), strict=True))
            after = self.block(body, inner)
            if rows is not None:
                pairs = zip(carried, after, strict=True)
                after = [self.join(frame.size, [(np.s_[:], old), (rows, new)]) for old, new in pairs]
            carried = after
        return carried

    def _in_batches(
        self, op: Op, frame: Frame, bounds: Bounds, batching: Batching, carried: list[Value], at_once: int
    ) -> list[Value]:
        """Each iteration is told its own counters. Only the recurrence, if any, goes trip by trip."""
        body, self.batched = op.blocks[0], True
        counters = {at: (carried[at], frame.get(by), sign) for at, (sign, by) in batching.counters.items()}
        for first in range(0, bounds.most, at_once):
            count = min(at_once, bounds.most - first)
            size = count * frame.size
            batch = self.invariant(size, Batch, (bounds,), frame.size, first, count, self.function.mode)
            inner = Frame(len(batch.trip), frame.invariants, frame, batch)
            inner.batch = id(op), self.moment(), batch.trip
            self._enter(op, inner, self.invariant(size, Batch.index, (batch,)))
            for at, (initial, stride, sign) in counters.items():
                inner.values[body.params[1 + at]] = self.invariant(
                    size, Batch.counter, (batch, initial, stride), sign
                )
            self._run_ops(body, batching.ops, inner)
            if batching.recurrence:
                self._recur(batching.recurrence, count, inner, carried)
        for at, (initial, stride, sign) in counters.items():
            carried[at] = advanced(initial, sign * bounds.trips, stride)
        return carried

    def _recur(self, recurrence: Recurrence, trips: int, inner: Frame, carried: list[Value]) -> None:
        operands = [*(carried[at] for at in recurrence.positions), *map(inner.get, recurrence.inputs)]
        results = recurrence.after(trips, *operands)
        if self.recorder:
            results = self.recorder.recurred(partial(recurrence.after, trips), operands, results)
        for at, result in zip(recurrence.positions, results, strict=True):
            carried[at] = result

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
            sizes = [self.function.attrs[axis] for axis in "xyz"]
            index = self.invariant(self.function.threads, _thread_index, (), *sizes, op.attrs["axis"])
            return [index.rows(frame.lineage(np.arange(frame.size))[0][1]) if frame.parent else index]
        facts = {"block_idx": self.core.block, "block_num": self.launch.blocks}
        return [self.invariant(1, integer, (), facts.get(op.name, self.core.sub_block), "i32")]

    def _print(self, op: Op, frame: Frame) -> None:
        values = [(frame.get(value), self.function.types[value]) for value in op.args]
        for row in range(min(frame.size, printing.MAX_PRINTED - len(self.prints))):
            picked = [(value.rows(np.array([row])), dtype) for value, dtype in values]
            numbers = ["?" if v.taint is not None and v.taint[0] else decode(v.data, t)[0] for v, t in picked]
            self.prints.append((op, numbers))

    def _expect_inside(self, op: Op, frame: Frame) -> None:
        for start, extent in self.invariant(frame.size, _first_outside, list(map(frame.get, op.args))):
            scalar.suspect_tile(self.core, op.attrs, op.location, start, extent)
            self.recorder = None  # Every launch must report it.

    def _undefined(self, op: Op, frame: Frame) -> list[Value]:
        origin = self.launch.origins.of("register", "", op.location)
        return [registers.undefined(self.function.types[op.results[0]], origin)]

    def _unsupported(self, op: Op, frame: Frame) -> None:
        raise scalar.unsupported(op.attrs, op.location)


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
    **dict.fromkeys(FACTS, Evaluator._fact),
    "print": Evaluator._print,
    "expect_inside": Evaluator._expect_inside,
    "undefined": Evaluator._undefined,
    "unsupported": Evaluator._unsupported,
}
