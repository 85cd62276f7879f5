"""Pairs up the accesses of one vector function that share bytes, and says which pairs are at fault.

It finds three things: batches that ran dependent iterations out of order, SIMD loads and stores that
lack a `local_mem_bar`, and SIMT threads that share bytes between one `sync_threads` and the next.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Note, Span
from simulator.isa.code import Op
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.touches import Step, Touch, widths_of

_STREAMS = ("VEC_LOAD", "VEC_STORE", "SCALAR_LOAD", "SCALAR_STORE")


class OutOfOrder(Exception):
    """These loops must be stepped."""

    def __init__(self, loops: set[int]) -> None:
        self.loops = loops


def _order_keys(step: Step, rows: np.ndarray) -> list[np.ndarray]:
    """Returns columns that sort executions as stepping would make them, within each thread."""
    lineage = step.frame.lineage(rows)
    keys = [lineage[0][1]]
    for frame, frame_rows in lineage:
        if frame.batch:
            keys += [np.full(len(rows), frame.batch[1]), frame.batch[2][frame_rows]]
    return [*keys, np.full(len(rows), step.moment)]


class _Pairs(NamedTuple):
    """Runs that share the bytes from `start` to `stop`, where stepping makes `first` come before `second`."""

    first: np.ndarray
    second: np.ndarray
    start: np.ndarray
    stop: np.ndarray


class Conflicts:
    """Holds one entry per run of bytes, in arrays."""

    def __init__(self, run: Attempt, touches: list[Touch]) -> None:
        self.run, self.touches = run, touches
        self.touch = np.repeat(np.arange(len(touches)), [len(touch.starts) for touch in touches])
        self.row = np.concatenate([touch.run_rows() for touch in touches])
        self.writes = self._each([touch.writes for touch in touches])
        barriers = run.log.barriers
        keys = [_order_keys(touch, touch.run_rows()) for touch in touches]
        keys += [_order_keys(barrier, np.arange(barrier.frame.size)) for barrier in barriers]
        columns = [
            np.concatenate([key[depth] if depth < len(key) else np.zeros_like(key[0]) for key in keys])
            for depth in range(max(map(len, keys)))
        ]
        self.thread = columns[0]
        self.rank = np.empty(len(self.thread), np.int64)
        self.rank[np.lexsort(columns[::-1])] = np.arange(len(self.rank))
        self.barrier = np.repeat(np.arange(len(barriers)), [barrier.frame.size for barrier in barriers])

    def _each(self, per_touch: list[int] | list[bool]) -> np.ndarray:
        return np.array(per_touch)[self.touch]

    def _pairs(self) -> _Pairs:
        """Pairs each access with the store before it, and each load with the store after it, byte by byte."""
        starts = np.concatenate([touch.starts for touch in self.touches])
        stops = starts + widths_of(self.touches)
        # Without the counts, NumPy loads `numpy.ma`, which takes 10 ms and a megabyte.
        edges, _ = np.unique(np.concatenate([starts, stops]), return_counts=True)
        begin = np.searchsorted(edges, starts)
        counts = np.searchsorted(edges, stops) - begin
        run = np.repeat(np.arange(len(starts)), counts)
        segment = np.arange(len(run)) - np.repeat(np.cumsum(counts) - counts - begin, counts)
        order = np.argsort(segment * len(self.rank) + self.rank[run])
        run, segment, position = run[order], segment[order], np.arange(len(run))
        writes = self.writes[run]
        before = np.maximum.accumulate(np.where(writes, position, -1))[:-1]
        after = np.minimum.accumulate(np.where(writes, position, len(run))[::-1])[::-1]
        loads = np.flatnonzero(~writes & (after < len(run)))
        first = np.concatenate([before[before >= 0], loads])
        second = np.concatenate([position[1:][before >= 0], after[loads]])
        shared = segment[first] == segment[second]
        first, second = first[shared], second[shared]
        # Two stores with a load between them are ordered, or not, by way of that load.
        direct = ~(writes[first] & writes[second]) | (second == first + 1)
        self.direct = direct
        return _Pairs(run[first], run[second], edges[segment[first]], edges[segment[first] + 1])

    def diagnostics(self) -> list[Diagnostic]:
        pairs = self._pairs()
        first, second = pairs.first, pairs.second
        one_thread = self.thread[first] == self.thread[second]
        moments = self._each([touch.moment for touch in self.touches])
        late = one_thread & (moments[first] >= moments[second]) & (self.row[first] != self.row[second])
        late |= one_thread & (moments[first] > moments[second])
        for pair in np.flatnonzero(late)[:1]:
            if loops := self._loops_between(first[pair], second[pair]):
                raise OutOfOrder(loops)
        if self.run.function.mode == "simd":
            lacks = self._lacks_barrier(pairs)
            doubtful, ordered = self._behind_own_store(pairs, lacks)
            errors = self._report(pairs, lacks & ~doubtful, "barrier", "error")
            return errors or self._report(pairs, doubtful & ~ordered, "store-behind-store", "warning")
        values = np.concatenate([_bits(touch) for touch in self.touches])
        agree = self.writes[first] & self.writes[second] & (values[first] == values[second])
        errors = self._report(pairs, ~one_thread & ~agree, "threads", "error")
        return errors or self._report(pairs, ~one_thread, "threads-agree", "warning")

    def _loops_between(self, *runs: int) -> set[int]:
        """Returns the outermost batched loop in which two runs belong to different iterations."""
        lineages = [self.touches[self.touch[run]].frame.lineage(self.row[run : run + 1]) for run in runs]
        batches = [[(f.batch, rows[0]) for f, rows in lineage if f.batch] for lineage in lineages]
        for ((loop, _, trips), row), ((_, _, other_trips), other_row) in zip(*batches, strict=False):
            if trips[row] != other_trips[other_row]:
                return {loop}
        return set()

    def _lacks_barrier(self, pairs: _Pairs) -> np.ndarray:
        first, second, touches, function = pairs.first, pairs.second, self.touches, self.run.function
        streams = self._each([_stream(touch) for touch in touches])
        ops = {id(touch.op): touch.op for touch in touches}
        numbers = {identity: number for number, identity in enumerate(ops)}
        op_of = self._each([numbers[id(touch.op)] for touch in touches])
        # A register keeps in order the load that fills it and its stores, and two stores of it.
        in_order = np.array(
            [
                [
                    _share_register(op, later)
                    or (
                        id(later) in function.feeds
                        and (
                            id(op) in function.feeds[id(later)]
                            or (op.name == later.name and op.args[-2] == later.args[-2])
                        )
                    )
                    for later in ops.values()
                ]
                for op in ops.values()
            ]
        )
        lacks = self.direct & ~in_order[op_of[first], op_of[second]]
        lacks &= (streams[first] < 2) | (streams[second] < 2)  # the scalar unit keeps its own order
        consumed = np.array([any(id(op) in fed for fed in function.feeds.values()) for op in ops.values()])
        for before, after in product(range(len(_STREAMS)), repeat=2):
            these = np.flatnonzero(lacks & (streams[first] == before) & (streams[second] == after))
            if not len(these):
                continue
            separated = self._separated(pairs, these, _STREAMS[before], _STREAMS[after])
            if (before, after) == (0, 1):  # waiting for a load's own store implies waiting for the load
                separated |= consumed[op_of[first[these]]] & self._separated(
                    pairs, these, "VEC_STORE", "VEC_LOAD"
                )
            lacks[these[separated]] = False
        return lacks

    def _behind_own_store(self, pairs: _Pairs, lacks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Marks the pairs of a load and a store between which lies a store that is computed from the load.

        They are in order if stores start in order. The second array says where a barrier makes that certain.
        """
        behind, ordered = np.zeros((2, len(lacks)), bool)
        if not lacks.any():
            return behind, ordered
        ranks, feeds = self.rank[: len(self.touch)], self.run.function.feeds
        streams = self._each([_stream(touch) for touch in self.touches])
        these = np.flatnonzero(lacks & (streams[pairs.first] == 0) & (streams[pairs.second] == 1))
        loads = self._each([id(touch.op) for touch in self.touches])[pairs.first[these]]
        for load in set(loads.tolist()):
            own = these[loads == load]
            fed = self._each([load in feeds.get(id(touch.op), ()) for touch in self.touches])
            stores = np.append(np.sort(ranks[fed & (streams == 1)]), len(self.rank))
            between, last = stores[stores.searchsorted(ranks[pairs.first[own]])], ranks[pairs.second[own]]
            behind[own] = between < last
            ordered[own] = self._has_barrier(between, last, "VEC_STORE", "VEC_STORE")
        return behind, ordered

    def _separated(self, pairs: _Pairs, these: np.ndarray, before: str, after: str) -> np.ndarray:
        return self._has_barrier(self.rank[pairs.first[these]], self.rank[pairs.second[these]], before, after)

    def _has_barrier(self, earlier: np.ndarray, later: np.ndarray, before: str, after: str) -> np.ndarray:
        """Takes ranks."""

        def covers(named: str, stream: str) -> bool:
            return named in (stream, stream.partition("_")[0] + "_ALL")

        attrs = [barrier.op.attrs for barrier in self.run.log.barriers]
        fits = np.array([covers(a["before"], before) and covers(a["after"], after) for a in attrs], bool)
        ranks = np.sort(self.rank[len(self.touch) :][fits[self.barrier]])
        return ranks.searchsorted(earlier) < ranks.searchsorted(later)

    def _report(self, pairs: _Pairs, faulty: np.ndarray, variant: str, severity: str) -> list[Diagnostic]:
        """Describes the earliest fault of each pair of lines."""
        these = np.flatnonzero(faulty)
        these = these[
            np.lexsort((pairs.start[these], self.rank[pairs.first[these]], self.rank[pairs.second[these]]))
        ]
        lines = {touch.op.location: 0 for touch in self.touches}
        line = self._each([list(lines).index(touch.op.location) for touch in self.touches])
        _, earliest = np.unique(
            line[pairs.first[these]] * len(lines) + line[pairs.second[these]], return_index=True
        )
        return [self._describe(pairs, pair, variant, severity) for pair in these[np.sort(earliest)]]

    def _describe(self, pairs: _Pairs, pair: int, variant: str, severity: str) -> Diagnostic:
        runs = pairs.first[pair], pairs.second[pair]
        first, second = (self.touches[self.touch[run]] for run in runs)
        region, notes = second.region, []
        spans = [
            (int(t.starts[i]), int(np.broadcast_to(t.widths, t.starts.shape)[i]))
            for t, i in map(self._locate, runs)
        ]
        start, stop = max(start for start, _ in spans), min(start + width for start, width in spans)
        where = {"buffer": region.name, "space": region.allocation.space}
        where |= {"who": "VECTOR", "start": start - region.start, "stop": stop - region.start}
        for touch, run in zip((first, second), runs, strict=True):
            context = self.run.context_of(touch.frame, int(self.row[run]))
            notes.append(Note("writes" if touch.writes else "reads", where, touch.op.location, context))
        before, after = _STREAMS[_stream(first)], _STREAMS[_stream(second)]
        fields, advice = {"buffer": region.name, "before": before, "after": after}, None
        if variant == "barrier":
            variant = f"{'store' if second.writes else 'load'}-after-{'store' if first.writes else 'load'}"
            if self._separated(pairs, np.array([pair]), after, before)[0]:
                advice = Note("barrier-backwards", fields)
            elif _differ(notes[0].context, notes[1].context):
                advice = Note("other-rounds", fields)
        threads = {"first": int(self.thread[runs[0]]), "second": int(self.thread[runs[1]])}
        events, span = (self.run.launch.event_count,) * 2, Span(region.memory.name, start, stop)
        return Diagnostic(
            f"race.{variant}",
            fields | threads,
            second.op.location,
            tuple(notes),
            advice,
            severity,
            events,
            span,
        )

    def _locate(self, run: int) -> tuple[Touch, int]:
        return self.touches[self.touch[run]], run - int(self.touch.searchsorted(self.touch[run]))


def _share_register(first: Op, second: Op) -> bool:
    return "register" in first.attrs and first.attrs["register"] == second.attrs.get("register")


def _differ(first: Context, second: Context) -> bool:
    """Says whether two accesses stand in loops of the same names, and in different rounds of them."""
    return first != second and dict(first).keys() == dict(second).keys()


def _stream(touch: Touch) -> int:
    return 2 * (touch.op.name in ("load", "store")) + touch.writes


def _bits(touch: Touch) -> np.ndarray:
    if touch.stored is None:
        return np.zeros(len(touch.starts), np.uint64)
    elements = touch.stored.elements()
    return elements.view(f"u{elements.itemsize}").astype(np.uint64)
