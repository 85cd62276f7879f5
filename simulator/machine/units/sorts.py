"""Sorting and merging, greatest first. Both give records of a score, and an index in the last four bytes."""

import numpy as np

from simulator.diagnostics import Context
from simulator.isa.constraints import RECORD_BYTES, SORTED_AT_ONCE
from simulator.isa.dtypes import size_of
from simulator.isa.formats import STORAGE
from simulator.isa.layouts import ceil_div
from simulator.machine.core import Core, Place
from simulator.machine.memory.operands import Operand
from simulator.machine.pipes import Pipe
from simulator.machine.units import overlaps
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.results import Results
from simulator.trace.events import Event

_RECORDS_IN_A_STEP = 2  # published for A2


def _table(operand: Operand, *shape: int) -> np.ndarray:
    """Returns an operand's bytes in this shape, stacked on their taints."""
    raw, taint = read_lanes(operand)
    return np.stack([raw, np.zeros_like(raw) if taint is None else taint]).reshape(2, *shape)


class _Ordering(VectorWork):
    def decode(self) -> None:
        self.size = size_of(self.attrs["dst"].dtype)
        self.decode_lanes(self.size, "copy")

    def bytes_at(self, core: Core, name: str, at: Place, count: int, writes: bool = False) -> Operand:
        alignment = RECORD_BYTES if self.name == "merge" and not writes else 0
        return self.dense(core, self.dst._replace(name=name, dtype="u8"), at, count, writes, alignment)

    def scores(self, records: np.ndarray) -> np.ndarray:
        return records[0, ..., : self.size].copy().view(STORAGE[self.dst.dtype])[..., 0]

    def store(
        self, core: Core, pipe: Pipe, event: Event, dst: Place, records: np.ndarray, sources: list[Operand]
    ) -> None:
        """`records` has a row for each repeat. One unwritten score leaves the order of its row unknown."""
        taint = np.maximum(records[1], records[1, ..., : self.size].max(axis=(1, 2), keepdims=True))
        target = self.bytes_at(core, self.dst.name, dst, taint.size, writes=True)
        for source in sources:
            if found := overlaps.with_source(self.rules, self.attrs["name"], target, source):
                core.launch.report(found, event.context)
        write_lanes(target, records[0].ravel(), taint.ravel() if taint.any() else None, event)
        steps = Lanes(self.width, ceil_div(taint.size // RECORD_BYTES, _RECORDS_IN_A_STEP), 0, 0)
        follows = bool(core.settings.get("vector_barriers"))
        self.finish(pipe, event, (*sources, target), steps, follows, cycles=self.passes.cycles(steps.repeats))


class Sort(_Ordering):
    def issue(
        self, core: Core, context: Context, dst: Place, scores: Place, indices: Place, repeats: int
    ) -> None:
        if (count := repeats * SORTED_AT_ONCE) > 0:
            sources = [
                self.bytes_at(core, self.attrs["scores"], scores, count * self.size),
                self.bytes_at(core, self.attrs["indices"], indices, count * 4),
            ]
            self.charge(core, sources)
            self.submit(core, context, self.label, (dst, sources, repeats))

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple[Place, list[Operand], int]) -> None:
        dst, sources, repeats = job
        records = np.zeros((2, repeats, SORTED_AT_ONCE, RECORD_BYTES), np.uint8)
        records[..., : self.size] = _table(sources[0], repeats, SORTED_AT_ONCE, self.size)
        records[..., -4:] = _table(sources[1], repeats, SORTED_AT_ONCE, 4)
        order = np.argsort(-self.scores(records), kind="stable")
        self.store(core, pipe, event, dst, np.take_along_axis(records, order[None, ..., None], 2), sources)


class Merge(_Ordering):
    def issue(self, core: Core, context: Context, dst: Place, *rest: object) -> None:
        self.submit(core, context, self.label, (dst, *rest))

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple) -> None:
        dst, places, lengths, (stops, repeats) = job[0], job[1:5], job[5:9], job[9:]
        names, step, sources, rows = self.attrs["sources"].split("|"), sum(lengths) * RECORD_BYTES, [], []
        for repeat in range(repeats):
            lists = [
                self.bytes_at(core, name, (at[0], at[1] + repeat * step), length * RECORD_BYTES)
                for name, at, length in zip(names, places, lengths, strict=True)
                if length
            ]
            tables = [_table(each, -1, RECORD_BYTES) for each in lists]
            # A record leaves only after those before it in its list, even if the list is not sorted.
            keys = np.concatenate([np.minimum.accumulate(self.scores(table)) for table in tables])
            order, ends = np.argsort(-keys, kind="stable"), np.cumsum(lengths)
            if stops:
                order = order[: np.flatnonzero(np.isin(order, ends - 1))[0] + 1]
            taken = np.bincount(np.searchsorted(ends, order, "right"), minlength=4)
            core.state[Results]["merged"] = taken.astype("<u2"), None
            rows.append(np.concatenate(tables, axis=1)[:, order])
            sources += lists
        self.charge(core, sources)
        self.store(core, pipe, event, dst, np.stack(rows, axis=1), sources)


DECODERS = {"sort": Sort, "merge": Merge}
