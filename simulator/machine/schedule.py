"""Runs the blocks of a launch. Every legal order of the cores gives one verdict, so any will do."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from simulator.compiler.ir.program import Program
from simulator.diagnostics import Diagnostic, cause_first
from simulator.errors import KernelError
from simulator.machine import deadlock, scalar_unit
from simulator.machine.bandwidth import Share
from simulator.machine.budget import Limits
from simulator.machine.core import Core
from simulator.machine.launch import GlobalTensor, Launch
from simulator.machine.memory import UNWRITTEN
from simulator.machine.race_causes import nearest_first
from simulator.machine.storage import Storage
from simulator.trace.events import Trace

_DEFAULT_LIMITS = Limits()
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_SYNC_CODES = ("race", "deadlock", "unbalanced-sync")


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Most of what a run allocates lives on in its trace, so frequent searches for garbage find none."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_rare_collections()
def run(
    program: Program,
    tensors: Sequence[GlobalTensor],
    scalars: Sequence[int | float] = (),
    *,
    blocks: int = 1,
    dynamic_ub: int = 0,
    limits: Limits = _DEFAULT_LIMITS,
    keep_values: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Trace:
    """Simulates one launch. A faulty kernel does not raise: its faults are the trace's diagnostics."""
    workspaces = [np.zeros(buffer.size, np.uint8) for buffer in program.buffers if buffer.kind == "workspace"]
    tensors = [*tensors, *(GlobalTensor(data, blank=True) for data in workspaces)]
    launch = Launch(program, tensors, blocks, dynamic_ub, limits, keep_values)
    trace = launch.trace
    if launch.too_large:
        trace.diagnostics = list(launch.too_large)
        for role in _roles(launch):
            Core(launch, 0, role, 0, Share(launch.chip.gm, 1, 1))  # for its allocations, which views draw
        return trace
    with np.errstate(all="ignore"):
        try:
            trace.cycles = _run_blocks(launch, scalars, progress)
        except KernelError as error:
            launch.report(error.diagnostic)
    trace.dropped_events = launch.event_count - len(trace.events)
    for diagnostic in launch.origins.in_outputs():
        launch.report(diagnostic)
    trace.diagnostics = _causes(nearest_first(launch.diagnostics(), trace.events))
    for index, region in enumerate(launch.arguments):
        if tensors[index].blank:
            trace.unwritten[index] = region.memory.shadow[region.start : region.stop] == UNWRITTEN
    launch.power_off()
    return trace


def _causes(found: list[Diagnostic]) -> list[Diagnostic]:
    """What a read finds means nothing where its order with the write is not settled."""
    if any(diagnostic.is_error and diagnostic.code in _SYNC_CODES for diagnostic in found):
        found = [diagnostic for diagnostic in found if diagnostic.code != "uninitialized-read"]
    return cause_first(found)


def _roles(launch: Launch) -> tuple[str, ...]:
    kinds = launch.core_kinds
    return ("AIC", "AIV0", "AIV1") if len(kinds) > 1 else ("AIC",) if "cube" in kinds else ("AIV0",)


def _run_blocks(
    launch: Launch, scalars: Sequence[int | float], progress: Callable[[int, int], None] | None
) -> int | None:
    """Returns the estimated cycles, or None if the launch did not reach its end."""
    kinds, roles, program, streams = (
        launch.core_kinds,
        _roles(launch),
        launch.program,
        launch.prepared.streams,
    )
    held = [
        scalar_unit.held(n, program.types[value]) for value, n in zip(program.scalars, scalars, strict=True)
    ]
    slots = launch.chip.ai_cores * (1 if "cube" in kinds else 2)
    modes = {flag.mode for flag in program.cross_flags}
    # Blocks run side by side only if they can wait for one another.
    together = slots if 0 in modes else 2 if 1 in modes and "cube" not in kinds else 1
    free_at, chip = [0] * slots, launch.chip
    launch.trace.launch_cycles = chip.launch_cycles + chip.dispatch_cycles * min(slots, launch.blocks)
    spares: list[dict[str, Storage]] = []
    for first in range(0, launch.blocks, together):
        cores: list[Core] = []
        for block in range(first, min(first + together, launch.blocks)):
            at_once = min(slots, launch.blocks - block // slots * slots)
            start = free_at[block % slots] + chip.dispatch_cycles * at_once * (block >= slots)
            share = Share(chip.gm, launch.blocks, at_once)
            spare = spares.pop() if spares else {}
            neighbours = {role: Core(launch, block, role, start, share, spare.get(role)) for role in roles}
            for core in neighbours.values():
                core.neighbours = neighbours
            cores += neighbours.values()
        _run_together(launch, {core: streams[core.kind](core, held) for core in cores})
        if launch.halted:
            return None
        if any(core.backlog for core in cores):
            for diagnostic in deadlock.explain(cores):
                launch.report(diagnostic)
            return None
        for diagnostic in (
            *(each for core in cores for each in core.leftovers()),
            *launch.cross_sync.finish(),
        ):
            launch.report(diagnostic)
        for core in cores:
            free_at[core.block % slots] = max(free_at[core.block % slots], core.end_time())
        spares += [_power_off(core.neighbours, roles) for core in cores[:: len(roles)]]
        if progress:
            progress(min(first + together, launch.blocks), launch.blocks)
    return launch.trace.launch_cycles + max(free_at)


def _power_off(block: dict[str, Core], roles: tuple[str, ...]) -> dict[str, Storage]:
    """Returns the memories of a finished block, if its run added no buffer and no core to those declared."""
    storages = {role: core.storage for role, core in block.items()}
    reusable = len(block) == len(roles) and not any(storage.has_grown() for storage in storages.values())
    for core in block.values():
        core.power_off()
    if reusable:
        return storages
    for storage in storages.values():
        storage.release()
    return {}


def _run_together(launch: Launch, streams: dict[Core, Iterator[None]]) -> None:
    cores = list(streams)
    moved = True
    while moved:
        moved = False
        for core in cores:
            try:
                moved |= core.drain()
                if core in streams and not core.scalar.queue:
                    moved = True
                    if next(streams[core], True):
                        del streams[core]
            except KernelError as error:
                if error.diagnostic.code == "limit-exceeded":
                    raise
                # The other cores go on: one of them may show the race that led to this fault.
                launch.report(error.diagnostic)
                launch.halted = core.halted = True
                streams.pop(core, None)
