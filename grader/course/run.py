"""What a challenge's checkpoints and rules may ask about a run. `docs/authoring.md` describes each member."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from grader.course.dataflow import feeding_events
from simulator.diagnostics import Diagnostic, Location
from simulator.ir.program import Program, walk
from simulator.isa.footprint import Footprint
from simulator.trace.events import Allocation, Event, Rearrangement, Trace

Data = SimpleNamespace  # a case's inputs, by name, as the kernel gets them


class Access:
    """The bytes of one buffer that an instruction read or wrote."""

    def __init__(self, buffer: Allocation, footprint: Footprint, values: np.ndarray | None) -> None:
        self.buffer, self.values, self._footprint = buffer, values, footprint
        self.start, self.stop = footprint.start - buffer.address, footprint.stop - buffer.address

    @property
    def size(self) -> int:
        return self._footprint.size()

    def overlaps(self, other: "Access") -> bool:
        return self.buffer.memory == other.buffer.memory and bool(self._footprint.overlap(other._footprint))


class Instruction(NamedTuple):
    """One executed instruction."""

    kind: str
    label: str
    block: int
    core: str
    pipe: str
    location: Location
    loops: dict[str, int]
    reads: list[Access]
    writes: list[Access]
    is_load3d: bool


class Run(NamedTuple):
    """One simulation of a case. `trace`, `program` and `outputs` are kept for released challenges."""

    trace: Trace
    program: Program
    data: Data
    outputs: frozenset[str]  # the memories, such as "gm.gm_y", that hold results
    result: Callable[[str], np.ndarray]  # what the run left in a tensor, by its name in the case

    @property
    def finished(self) -> bool:
        return self.trace.cycles is not None

    @property
    def passed(self) -> bool:
        return self.trace.passed

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return list(self.trace.diagnostics)

    @property
    def suspects(self) -> list[Diagnostic]:
        return list(self.trace.suspects)

    @property
    def outputs_written(self) -> bool:
        buffers, unwritten = self.trace.allocations, self.trace.unwritten
        return not any(blank.any() for at, blank in unwritten.items() if buffers[at].memory in self.outputs)

    @property
    def buffers(self) -> list[Allocation]:
        return list(self.trace.allocations)

    @property
    def rearrangements(self) -> list[Rearrangement]:
        return list(self.trace.rearrangements)

    def instructions(
        self,
        kind: str | None = None,
        *,
        pipe: str | None = None,
        core: str | None = None,
        feeding: bool = False,
    ) -> list[Instruction]:
        """Returns those that match every given filter, in the order in which they were simulated."""
        load3d_lines = {op.location for op in walk(self.program.body) if op.name == "unfold"}
        found = []
        for event in feeding_events(self.trace, self.outputs) if feeding else self.trace.events:
            lane = self.trace.lanes[event.lane]
            its_core = lane.core.split()[-1]
            if kind in (None, event.kind) and pipe in (None, lane.pipe) and core in (None, its_core):
                where = (lane.block, its_core, lane.pipe, event.location, dict(event.context))
                reads, writes = _accesses(event, writes=False), _accesses(event, writes=True)
                is_load3d = event.location in load3d_lines
                found.append(Instruction(event.kind, event.label, *where, reads, writes, is_load3d))
        return found


def _accesses(event: Event, writes: bool) -> list[Access]:
    return [Access(a.allocation, a.footprint, a.values) for a in event.accesses if a.writes == writes]
