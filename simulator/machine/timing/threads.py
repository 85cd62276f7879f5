"""What a SIMT function costs, in any dialect. docs/cycles.md describes the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, hypot
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Location
from simulator.isa.chips import THREADS, ThreadRates
from simulator.isa.footprint import Footprint
from simulator.machine.core import Core
from simulator.machine.memory.regions import Region
from simulator.machine.timing import banks, warps
from simulator.machine.timing.costs import Cost
from simulator.machine.timing.warps import WARP, Executions
from simulator.trace.conflicts import Conflict, Pattern

_MOSTLY = 0.8  # If the threads make this share of a store's rounds, they stay in step.
_WAITS_IN_STEP = 2  # After so many waits for GM, the warps have drifted apart.
_NEIGHBOURS = 4  # lines of GM whose atomics delay each other


@dataclass(slots=True)
class Phase:
    """What the threads do between two barriers."""

    ops: float  # of all warps
    longest_ops: float  # of one warp
    ub_cycles: float = 0
    misses: float = 0
    hits: float = 0
    stores: float = 0
    near_waits: float = 0  # of one warp, for UB or the data cache
    far_waits: float = 0  # likewise, for L2
    store_waits: float = 0  # of one warp, for its own stores

    def cycles(self, rates: ThreadRates, saved_in_ub: float = 0) -> float:
        """The units work side by side, and other warps run while one waits. But neither is perfect."""
        first_waits = min(self.far_waits, _WAITS_IN_STEP)
        one_warp = (
            self.longest_ops * rates.op_latency
            + self.near_waits * rates.near_latency
            + (self.far_waits - first_waits) * rates.load_latency
            + self.store_waits * rates.store_latency
        )
        loads = self.misses * rates.miss + self.hits * rates.hit
        units = self.ops * rates.op, self.ub_cycles - saved_in_ub, loads, self.stores * rates.store
        # Nothing hides these waits, since all warps begin and end together.
        ends = max(first_waits * rates.load_latency, rates.store_latency if self.stores else 0)
        return rates.barrier + ends + hypot(one_warp, *units)


class _Loads(NamedTuple):
    """The loads of one tensor in a phase."""

    sites: list[Executions]
    requests: float
    repeated: float  # requests for a line that the same warp has just asked for, for a structure's other part
    fresh: float  # the share of the requests whose line no neighbour has asked for
    at_once: float  # lines that one round of all threads uses
    span: Footprint  # from its lowest address to its highest
    lines: float  # of that
    least: float  # lines that it must fetch


class _Queues(dict[str, np.ndarray]):
    """For each line of each tensor, the cycles that the atomics of a launch have taken there."""


class _CoreStart:
    """What a block has done on its core."""

    has_run_threads = has_loaded = False


class Meter:
    """Adds up the phases of one call."""

    def __init__(self, core: Core, threads: int) -> None:
        self._core, self._threads, self._line = core, threads, core.launch.chip.gm.line_bytes
        self.dynamic_ub: int | None = None  # Only a kernel that is all SIMT has it.
        self.requests = 0.0
        self._cycles = self._ops = self._atomics_end = 0.0
        self._hbm_bytes = self._l2_bytes = 0.0
        self._has_loaded = False
        self._conflicts: dict[tuple[Location, bool], Conflict] = {}

    def add(self, ops: float, longest_ops: float, sites: Sequence[Executions], fences: int = 0) -> None:
        """Adds a phase. `fences` counts those for other blocks, of the thread that has the most."""
        phase, conflicts, atomics = Phase(ops, longest_ops, store_waits=fences), [], 0.0
        loads: dict[tuple[Region, bool], list[Executions]] = {}
        in_place: list[Executions] = []  # L2 must meet these writes after the loads of their tensor.
        for site in sites:
            if site.region.on_chip:
                conflicts += self._in_ub(phase, site)
            elif site.atomic_starts is not None:
                atomics += self._atomics(phase, site, site.atomic_starts)
            elif site.writes:
                self._stores(phase, site)
            else:
                loads.setdefault((site.region, site.cached), []).append(site)
            if site.writes and not site.region.on_chip:
                if (site.region, True) in loads or (site.region, False) in loads:
                    in_place.append(site)
                else:
                    self._write(site)
        if loads:
            self._has_loaded = True
            self._through_cache(phase, [self._loads(own) for own in loads.values()])
        for site in in_place:
            self._write(site)
        cycles = max(phase.cycles(THREADS), atomics)
        self._cycles, self._ops = self._cycles + cycles, self._ops + ops
        if conflicts:
            without = max(phase.cycles(THREADS, sum(each.cycles for each in conflicts)), atomics)
            for conflict in banks.scaled(conflicts, cycles - without):
                key = conflict.location, conflict.patterns[0].writes
                known = self._conflicts.get(key)
                total = known._replace(cycles=known.cycles + conflict.cycles) if known else conflict
                self._conflicts[key] = total

    def _in_ub(self, phase: Phase, site: Executions) -> list[Conflict]:
        sample = site.sample
        if site.atomic_starts is not None:  # The threads take turns, whatever their addresses.
            phase.ub_cycles += site.count * THREADS.ub_atomic[site.returns]
            phase.near_waits += site.rounds * site.returns
            return []
        layout, accesses = self._core.launch.chip.banks, sample.accesses()
        found = banks.turns(layout, layout.subbank_bytes, accesses, sample.starts)
        # At worst, the threads are served one in each cycle.
        needed, least = (np.minimum(each * THREADS.turn, WARP) for each in found)
        further = (site.parts - 1) * THREADS.turn * np.count_nonzero(needed)
        phase.ub_cycles += site.scale * (float(needed.sum()) + further)
        phase.near_waits += site.rounds * (not site.writes)
        pattern = Pattern(site.region.name, site.writes, sample.starts)
        conflict = banks.conflict(site.location, "threads", pattern, accesses, needed - least, site.scale)
        return [conflict] if conflict else []

    def _stores(self, phase: Phase, site: Executions) -> None:
        is_skipped = site.rounds > 1 and site.count < _MOSTLY * site.rounds * self._threads
        sample = site.sample.realigned(self._line) if is_skipped else site.sample
        requests = warps.requests(sample, self._line).count * site.scale * site.parts
        phase.stores += requests * (2 if site.is_wide else 1)
        phase.store_waits += site.rounds * (site.parts - 1)
        self.requests += requests

    def _atomics(self, phase: Phase, site: Executions, starts: np.ndarray) -> float:
        """They queue for each line, from all cores. Returns the cycles of this core's longest queue."""
        region, sample = site.region, site.sample
        turns, cycles, shared = 1.0, THREADS.atomic, THREADS.atomic_neighbour
        if site.size <= 4 and not site.returns:  # Threads at different addresses of a line go together.
            turns = warps.requests(sample, self._line).count / warps.requests(sample, site.size).count
            cycles, shared = THREADS.merged_atomic, 0
        phase.stores += site.count * turns
        phase.far_waits += site.rounds * site.returns
        self.requests += warps.requests(sample, self._line).count * site.scale
        queues, last = self._core.launch.state[_Queues], (region.stop - region.start) // self._line
        if region.name not in queues:
            queues[region.name] = np.zeros((last // _NEIGHBOURS + 1, _NEIGHBOURS))
        lines, counts = np.unique(((starts - region.start) // self._line).clip(0, last), return_counts=True)
        self._read(region, site.footprint, len(lines))  # L2 needs the old values.
        groups, rows = np.unique(lines // _NEIGHBOURS, return_inverse=True)
        times = np.zeros((len(groups), _NEIGHBOURS))
        times[rows, lines % _NEIGHBOURS] = counts
        times += shared * (times.sum(1, keepdims=True) - times)
        queues[region.name][groups] += times * (turns * cycles)
        self._atomics_end = max(self._atomics_end, float(queues[region.name].flat[lines].max()))
        return float(times.max()) * turns * (cycles + THREADS.atomic_trip)

    def _loads(self, sites: list[Executions]) -> _Loads:
        requests = repeated = at_once = 0.0
        found = [warps.requests(site.sample, self._line) for site in sites]
        for site, own in zip(sites, found, strict=True):
            scale = site.scale
            requests += own.count * scale
            repeated += own.count * scale * (site.parts - 1)
            at_once = max(at_once, own.side_by_side * min(scale, self._threads / WARP / own.accesses))
        seen = found[0].lines
        if len(sites) > 1:
            origins = [site.sample.starts[0] // self._line for site in sites]
            seen = banks.distinct(np.concatenate([a.lines + b for a, b in zip(found, origins, strict=True)]))
        start = min(site.footprint.start for site in sites)
        span = Footprint(start, max(site.footprint.stop for site in sites) - start)
        lines, fresh = ceil(span.width / self._line), len(seen) / sum(own.count for own in found)
        least = min(lines, max(site.count * site.size for site in sites) / self._line)
        return _Loads(sites, requests, repeated, fresh, min(at_once, lines), span, lines, least)

    def _cache_lines(self) -> float:
        least, most = THREADS.cache_bytes
        used = sum(each.allocation.size for each in self._core.pool.buffers if each.allocation.space == "ub")
        left = self._core.launch.chip.simt_ub_capacity - max(used, self.dynamic_ub or 0)
        return min(least + max(left, 0), most) / self._line

    def _through_cache(self, phase: Phase, tensors: list[_Loads]) -> None:
        """A line is found again if a neighbour has just used it, or if its tensor stays in the cache."""
        cached = [each for each in tensors if each.sites[0].cached]
        room, at_once = self._cache_lines(), sum(each.at_once for each in cached)
        far: dict[int, float] = {}  # by `Executions.wait`
        near: dict[int, float] = {}
        for each in tensors:
            misses = each.requests
            if each.sites[0].cached:
                by_neighbours = each.requests * (1 - (1 - each.fresh) * min(1, room / at_once))
                evicted = max(0, 1 - room / len(cached) / each.lines)
                by_staying = each.lines + (each.requests - each.lines) * evicted
                misses = min(misses, max(each.least, min(by_neighbours, by_staying)))
            self._read(each.sites[0].region, each.span, misses)
            phase.misses += misses
            phase.hits += each.requests - misses + each.repeated
            self.requests += each.requests + each.repeated
            rounds: dict[int, int] = {}
            for site in each.sites:
                rounds[site.wait] = max(rounds.get(site.wait, 0), site.rounds)
            # A warp also waits for a line that is on its way to a neighbour.
            missing = min(1, misses / each.at_once / sum(rounds.values()))
            for wait, count in rounds.items():
                far[wait] = max(far.get(wait, 0), count * missing)
                near[wait] = max(near.get(wait, 0), count)
        phase.far_waits += sum(far.values())
        phase.near_waits += sum(near.values())

    def _read(self, region: Region, span: Footprint, misses: float) -> None:
        """Each block fetches an equal part of a tensor from HBM, for all."""
        part = (region.stop - region.start) / self._line / self._core.launch.blocks
        lines = min(misses, ceil(span.width / self._line), part)
        if self._core.share.l2.read(region, span, ceil(lines * self._line), for_cube=False):
            lines = 0
        self._hbm_bytes += lines * self._line
        self._l2_bytes += (misses - lines) * self._line

    def _write(self, site: Executions) -> None:
        size = min(site.count * site.size, site.footprint.size())
        if self._core.share.l2.write(site.region, site.footprint, size):
            self._l2_bytes += size
        else:
            self._hbm_bytes += size

    def _start_cycles(self) -> int:
        """A block's first call takes over a core that another block has left, or meets one that is cold."""
        done = self._core.state[_CoreStart]
        if self._core.start:
            cycles = 0 if done.has_run_threads else THREADS.restart
        else:
            cycles = THREADS.cold_load if self._has_loaded and not done.has_loaded else 0
        done.has_run_threads, done.has_loaded = True, done.has_loaded or self._has_loaded
        return cycles

    def cost(self, start: int, operations: int) -> Cost:
        """`start` is when the call was issued, and `operations` counts its arithmetic on floats."""
        lanes = WARP / THREADS.op
        cycles = ceil(max(THREADS.call + self._start_cycles() + self._cycles, self._atomics_end - start))
        cost = Cost(cycles, round(self._ops * WARP), lanes, conflicts=tuple(self._conflicts.values()))
        cost.operations, cost.least_cycles = operations, operations / lanes
        cost.gm_bytes = cost.hbm_bytes = round(self._hbm_bytes)
        cost.l2_bytes = round(self._l2_bytes)
        return cost
