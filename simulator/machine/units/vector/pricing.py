"""Hands what a run of a vector function did to the cycle model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from simulator.isa.code import Block, Op
from simulator.isa.footprint import Footprint
from simulator.machine.timing import banks, costs
from simulator.machine.timing.dual_issue import Timer
from simulator.machine.timing.threads import Meter
from simulator.machine.timing.warps import SAMPLED_ROUNDS, WARP, Executions, Sample
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.body import Body
from simulator.machine.units.vector.frames import Frame
from simulator.machine.units.vector.touches import Touch
from simulator.trace.conflicts import Conflict, Pattern


def simd_cost(attempt: Attempt, timer: Timer) -> costs.Cost:
    body, runs = attempt.function, attempt.rows_run
    cost = costs.simd(attempt.launch.chip, body.executed(runs), body.operations_run(runs), timer.cycles(runs))
    if body.spread_ops and (conflicts := _conflicts(attempt)):
        free, cost.cycles = (
            cost.cycles,
            timer.cycles(runs, {op: each.cycles for op, each in conflicts.items()}),
        )
        cost.conflicts = banks.scaled(list(conflicts.values()), cost.cycles - free)
    return cost


def _conflicts(attempt: Attempt) -> dict[int, Conflict]:
    """Returns them by the identity of their op."""
    by_op: dict[int, list[Touch]] = {}
    for touch in attempt.log.touches:
        if id(touch.op) in attempt.function.spread_ops:
            by_op.setdefault(id(touch.op), []).append(touch)
    found = {}
    for touches in by_op.values():
        op, rows, parts = touches[0].op, 0, []
        for touch in touches:
            parts.append(touch.run_rows() + rows)
            rows += touch.frame.size
        addresses = np.concatenate([touch.starts for touch in touches])
        pattern = Pattern(op.attrs["view"].name, touches[0].writes, addresses)
        accesses = np.concatenate(parts)
        found[id(op)] = banks.of_accesses(
            attempt.launch.chip.banks, _kind(op), op.location, pattern, accesses
        )
    return {op: each for op, each in found.items() if each}


def _kind(op: Op) -> str:
    return "blocks" if "pattern" in op.attrs else "lanes"


def simt_meter(attempt: Attempt) -> Meter:
    body, meter = attempt.function, Meter(attempt.core, attempt.function.threads)
    for before, after in pairwise([(0, 0), *attempt.phases]):
        by_site: dict[tuple[int, int], list[Touch]] = {}
        for touch in attempt.log.touches[before[1] : after[1]]:
            by_site.setdefault((id(touch.op), id(touch.region)), []).append(touch)
        ops = _ops_by_warp(body, attempt.entered[before[0] : after[0]])
        meter.add(int(ops.sum()), int(ops.max()), [_executions(body, own) for own in by_site.values()])
    return meter


def _times(frames: Sequence[Frame], threads: int) -> np.ndarray:
    """Returns how many rows each thread has."""
    times = np.full(threads, sum(frame.trips for frame in frames))
    for frame in frames:
        if not frame.trips:
            times += np.bincount(frame.threads, minlength=threads)
    return times


def _ops_by_warp(body: Body, entered: Sequence[tuple[Block, Frame]]) -> np.ndarray:
    """A warp runs a block as often as the thread that runs it most."""
    by_block: dict[int, tuple[Block, list[Frame]]] = {}
    for block, frame in entered:
        by_block.setdefault(id(block), (block, []))[1].append(frame)
    firsts = np.arange(0, body.threads, WARP)
    ops = np.zeros(len(firsts), np.int64)
    for block, frames in by_block.values():
        ops += body.thread_ops(block) * np.maximum.reduceat(_times(frames, body.threads), firsts)
    return ops


def _executions(body: Body, touches: list[Touch]) -> Executions:
    first, frames = touches[0], [touch.frame for touch in touches]
    start = min(touch.footprint.start for touch in touches)
    return Executions(
        first.op.location,
        first.region,
        first.writes,
        int(first.widths),
        sum(frame.size for frame in frames),
        int(_times(frames, body.threads).max()),
        Footprint(start, max(touch.footprint.stop for touch in touches) - start),
        _sample(touches, body.threads).trimmed(),
        body.waits.get(id(first.op), 0),
        is_wide=int(first.widths) == 8,
    )


def _sample(touches: list[Touch], count: int) -> Sample:
    parts, seen = [], np.zeros(count, np.int64)
    for touch in touches:
        if trips := min(touch.frame.trips, SAMPLED_ROUNDS):
            threads = np.tile(np.arange(count), trips)
            rounds = (seen + np.arange(trips)[:, None]).ravel()
        else:
            threads = touch.frame.threads
            order = np.argsort(threads, kind="stable")
            rounds, ordered = seen[threads], threads[order]
            rounds[order] += np.arange(len(order)) - np.searchsorted(ordered, ordered)
        parts.append((touch.starts[: len(threads)], threads, rounds))
        seen += _times([touch.frame], count)
        if seen.min() >= SAMPLED_ROUNDS:
            break
    starts, threads, rounds = map(np.concatenate, zip(*parts, strict=True))
    kept = rounds < SAMPLED_ROUNDS
    return Sample(starts[kept], threads[kept], rounds[kept])
