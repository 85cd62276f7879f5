"""The instruction. Its threads run when its pipe gets to it, and all that they do becomes one event."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Location
from simulator.isa.code import Block
from simulator.isa.declarations import malformed, require
from simulator.isa.footprint import Footprint, Runs, footprint_of, merge_runs
from simulator.isa.instructions import Instruction
from simulator.isa.modes import ATOMICS
from simulator.isa.rules import MAX_THREADS
from simulator.machine.core import Core
from simulator.machine.decoded import Work
from simulator.machine.memory.history import Traits
from simulator.machine.memory.regions import Memory, Region
from simulator.machine.pipes import Pipe
from simulator.machine.timing.threads import Meter
from simulator.machine.units.threads import effects
from simulator.machine.units.threads.accesses import Accesses, Site
from simulator.machine.units.threads.cells import Cells
from simulator.machine.units.threads.handovers import BetweenBlocks, RaisedFlags, WithinBlock
from simulator.machine.units.threads.probes import FILLERS, Overwritten, Probe
from simulator.machine.units.threads.races import between_threads
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.body import Body
from simulator.machine.units.vector.touches import Stored, Touched, label_of
from simulator.trace.events import Event

_KEPT_CALLS = 64  # of a site with atomics or scattered handovers; each is compared with all before it


class _Executions(Counter[Site]):
    """The calls of a launch in which each site has run."""


class Threads:
    """One execution. Whoever runs the threads hands their accesses to `take`."""

    def __init__(self, core: Core, event: Event, count: int) -> None:
        self.core, self.event, self.count, self.location = core, event, count, event.location
        shape = Instruction("simt", {"x": count, "y": 1, "z": 1}, event.location, (), Block([], [], []))
        self._attempt = Attempt(Body(shape), core, event.context, batching=False, recording=False)
        self._runs: dict[Site, list[Runs]] = {}
        self._stored: dict[Site, list[Stored]] = {}
        self.meter = Meter(core, count)
        self._storing = np.zeros(count, bool)
        self._blocks = BetweenBlocks(core.launch.state[RaisedFlags], count)
        self._overwritten = Overwritten()
        # The mark of the first unwritten bytes that were read from each buffer. None stands for idle lanes.
        self._unwritten: dict[Region | None, int] = {}
        self.accesses = 0

    def shown(self, memory: Memory, start: int, stop: int) -> np.ndarray:
        data = memory.data[start:stop]
        self.event.snapshot_bytes += len(data)
        return data

    def take(self, groups: Sequence[Accesses], fences: np.ndarray) -> None:
        """Checks and applies what the threads did since the last barrier."""
        launch = self.core.launch
        require(not len(fences) or fences["thread"].max() < self.count, "it named an unknown thread")
        require(not len(fences) or not (fences["offset"] >> 32).any(), "it named an unknown lane")
        for group in groups:
            group.check(self.count)
        groups = self._blocks.split(groups, fences[fences["offset"] == 0] if len(fences) else fences)
        order = WithinBlock(groups, fences, self.count) if len(fences) else None
        order = order if order and (order.raises_flags or order.joins_lanes) else None
        by_memory: dict[str, list[Accesses]] = {}
        for group in groups:
            by_memory.setdefault(group.site.region.memory.name, []).append(group)
            self._count(group)
        written = {name: Cells(own) for name, own in by_memory.items() if any(g.site.writes for g in own)}
        reads = [
            read
            for name, own in by_memory.items()
            for read in effects.tainted_reads(launch, own, written.get(name))
        ]
        for read in reads:
            self._unwritten.setdefault(read.group.site.region, int(read.marks[0]))
        for cells in written.values():
            for diagnostic in between_threads(self._attempt, cells, order):
                launch.report(diagnostic)
            effects.apply_stores(launch, cells, reads, self._overwritten)
        launch.budget.spend(20 + sum(len(group.starts) for group in groups) // 16, self.location)

    def take_from_idle_lane(self, thread: int, lane: int, location: Location) -> None:
        launch, fields = self.core.launch, {"thread": thread, "lane": lane, "buffer": ""}
        found = Diagnostic("uninitialized-read.idle-lane", fields, location)
        launch.report(found._replace(severity="warning"))
        if not launch.follower:
            self._unwritten.setdefault(None, launch.origins.number(found))

    def probes(self) -> Iterator[tuple[Probe, int]]:
        """Yields the further runs that would show what depends on unwritten bytes, each with their mark."""
        launch = self.core.launch
        is_wanted = not (
            launch.follower or launch.options.timing_only or "uninitialized-read" in launch.options.allowed
        )
        if self._unwritten and is_wanted and self._overwritten.is_whole and not launch.findings.has_error():
            for region, mark in self._unwritten.items():
                for filler in FILLERS:
                    yield Probe(self._overwritten, region, filler), mark

    def _count(self, group: Accesses) -> None:
        site = group.site
        self.accesses += len(group.starts)
        starts = np.sort(group.starts)
        self._runs.setdefault(site, []).append(merge_runs(starts, starts + site.size))
        if site.writes:
            self._storing[group.threads] = True
            if self.core.launch.options.log_writes:
                self._stored.setdefault(site, []).append(Stored(group.values, len(starts), site.dtype))

    def record(self, pipe: Pipe) -> None:
        launch, event, touched = self.core.launch, self.event, []
        executions = launch.state[_Executions]
        for site, runs in self._runs.items():
            touched.append(each := Touched(site.region, _footprint(runs), site.writes, site.location))
            is_costly = not (site.region.on_chip or each.footprint.count) and self._blocks.takes_part
            if is_costly or (site.is_atomic and not site.region.on_chip):
                executions[site] += 1
            each.stored = self._stored.get(site, ())
            each.traits = Traits(
                ATOMICS.index("add") * site.is_atomic,
                replaceable=site.is_atomic and executions[site] > _KEPT_CALLS,
                handed_over=site.handed_over,
                unfenced=self._blocks.is_unfenced(site),
                on_flag=self._blocks.is_on_flag(site),
                unchecked=is_costly and executions[site] > _KEPT_CALLS,
                keeps_reads=True,
            )
        self._blocks.finish()
        touched.sort(key=lambda each: each.writes)
        event.label, event.threads = label_of(touched, "simt"), int(np.count_nonzero(self._storing))
        event.requests = round(self.meter.requests)
        pipe.work(event, touched, self.meter.cost(event.start, 0))


def _footprint(parts: list[Runs]) -> Footprint:
    starts, stops = merge_runs(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]
    widths = stops - starts
    return footprint_of(starts, int(widths[0]) if (widths == widths[0]).all() else widths)


class NativeSimt(Work):
    kind = "simt"

    def issue(self, core: Core, context: Context, job: int, threads: int) -> None:
        require(0 < threads <= MAX_THREADS, "impossible number of threads")
        self.submit(core, context, self.kind, (job, threads))

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple[int, int]) -> None:
        if not (run := core.launch.options.run_threads):
            raise malformed("it has no native code", self.location)
        threads = Threads(core, event, job[1])
        try:
            run(job[0], threads)
        finally:
            threads.record(pipe)


DECODERS = {"native_simt": NativeSimt}
