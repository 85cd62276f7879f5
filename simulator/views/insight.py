"""Where the time of a passing kernel goes: its busiest pipe, its costliest stall, and bank conflicts.

Everything here rests on estimated cycles.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, product
from typing import NamedTuple

from simulator.diagnostics import Location
from simulator.trace.conflicts import Conflict
from simulator.trace.events import Event, Lane, Trace
from simulator.views.banks import by_line
from simulator.views.lanes import Block, critical_path, one_block, role
from simulator.views.words import Words, printable

__all__ = ["Insight", "Stall", "insight", "sentences"]

_NOTABLE_CONFLICT = 0.05  # of the block's time
_LEAST_TO_BOUND = 0.25  # likewise


class Stall(NamedTuple):
    """The waits of one source line and one pipe that lie on the critical path."""

    lane: Lane
    location: Location
    cycles: int  # spent, in all, waiting for the pipe right before them on the path
    waits: int
    longest: Event
    behind: Event  # the work whose end let the longest wait pass
    reused: str | None  # the buffer, if the pipe waits only to refill one


class Insight(NamedTuple):
    bound: Lane  # the busiest pipe: no overlap can make the kernel shorter than this pipe's work
    busy: float  # the share of the time in which it works
    of_peak: float | None  # its work, over what it could do at its peak rate in the kernel's time
    stall: Stall | None
    conflict: Conflict | None = None  # the costliest line's, if it matters


def insight(trace: Trace) -> Insight | None:
    """Returns None unless the kernel passed, did some work, and the events of its last block were kept."""
    block = one_block(trace)
    if not (block and block.cores and trace.passed and trace.cycles) or not _is_whole(trace, block):
        return None
    pipe = max((pipe for core in block.cores for pipe in core.pipes), key=lambda pipe: pipe.busy)
    if not pipe.busy:
        return None
    at_peak = sum(event.work / event.peak for event in pipe.events if event.peak)
    of_peak = at_peak / (block.end - block.start) if at_peak else None
    conflicts = [each for each in by_line(block) if block.share(each.cycles) >= _NOTABLE_CONFLICT]
    conflict = conflicts[0] if conflicts and pipe.lane.pipe == "VECTOR" else None
    return Insight(pipe.lane, block.share(pipe.busy), of_peak, _costliest_stall(trace), conflict)


def _is_whole(trace: Trace, block: Block) -> bool:
    if not trace.dropped_events:
        return True
    lanes = zip(trace.lanes, trace.usage, strict=False)
    busy = sum(usage.busy for lane, usage in lanes if lane.block == trace.last_block.number)
    kept = sum(pipe.busy for core in block.cores for pipe in core.pipes)
    return (block.number, kept) == (trace.last_block.number, busy)


def sentences(trace: Trace, language: str = "en") -> list[str]:
    """Returns the insight in words: first the pipe, then the stall and the bank conflict, if any."""
    found = insight(trace)
    return describe(trace, found, Words(language)) if found else []


def describe(trace: Trace, found: Insight, words: Words) -> list[str]:
    bound, stall = found.bound, found.stall
    key = "insight-bound" if found.of_peak is None else "insight-bound-peak"
    if found.busy < _LEAST_TO_BOUND:
        key = "insight-unbound"
    lines = [words(key, core=bound.core, pipe=bound.pipe, busy=found.busy, peak=found.of_peak)]
    if stall:
        ahead = trace.lanes[stall.behind.lane]
        text = words(
            "insight-stall" if stall.waits == 1 else "insight-stalls",
            line=stall.location[0].number,
            core=stall.lane.core,
            pipe=stall.lane.pipe,
            wait=words.caption(stall.longest),
            cycles=stall.cycles,
            count=stall.waits,
            other_core=ahead.core,
            other_pipe=ahead.pipe,
            work=words.caption(stall.behind),
        )
        if stall.reused:
            text = words("insight-reuse", stall=text, name=stall.reused)
        lines.append(printable(text))
    if conflict := found.conflict:
        lines.append(words("insight-banks", line=conflict.location[0].number, cycles=conflict.cycles))
    return lines


class _Delay(NamedTuple):
    cycles: int
    wait: Event
    behind: Event
    held_up: Event | None


def _delays(trace: Trace) -> Iterator[_Delay]:
    """Charges each wait only for the pipe right before it on the path.

    A pipe at the end of a chain waits during the whole kernel, so its stall would always be the largest.
    """
    path = [event for event in reversed(critical_path(trace)) if event.end > event.start or event.signals]
    behind, since = None, 0
    for _, events in groupby(path, key=lambda event: event.lane):
        lane_events = list(events)
        wait, work = lane_events[0], [event for event in lane_events if role(event) == "work"]
        if behind and role(wait) == "wait" and wait.location and wait.end > wait.start:
            yield _Delay(wait.end - max(wait.start, since), wait, behind, work[0] if work else None)
        if work:
            behind, since = work[-1], work[0].start


def _costliest_stall(trace: Trace) -> Stall | None:
    groups: dict[tuple[int, Location], list[_Delay]] = defaultdict(list)
    for delay in _delays(trace):
        groups[delay.wait.lane, delay.wait.location].append(delay)
    stalls = []
    for (lane, location), delays in groups.items():
        _, wait, behind, held_up = max(delays, key=lambda delay: delay.cycles)
        cycles = sum(delay.cycles for delay in delays)
        reused = _refilled_buffer(behind, held_up) if held_up else None
        stalls.append(Stall(trace.lanes[lane], location, cycles, len(delays), wait, behind, reused))
    return max(stalls, key=lambda stall: stall.cycles, default=None)


def _refilled_buffer(first: Event, second: Event) -> str | None:
    """Names a buffer that `first` reads and `second` refills, unless `second` needs what `first` made."""
    shared = [
        (earlier.writes, later.writes, later.allocation)
        for earlier, later in product(first.accesses, second.accesses)
        if earlier.allocation.memory == later.allocation.memory and earlier.footprint.overlap(later.footprint)
    ]
    if any(wrote for wrote, _, _ in shared):
        return None
    return next((buffer.name for _, writes, buffer in shared if writes and buffer.space != "gm"), None)
