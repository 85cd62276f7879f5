"""Runs the blocks of a launch. Every legal order of the cores gives one verdict, so any will do."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from simulator.diagnostics import Diagnostic, cause_first
from simulator.errors import KernelError
from simulator.isa.declarations import require
from simulator.machine.core import Core
from simulator.machine.launch import Launch
from simulator.machine.memory.arguments import Arguments, GlobalTensor, groups_of
from simulator.machine.memory.storage import Storage
from simulator.machine.non_finite.follower import Follower
from simulator.machine.non_finite.look import Rewind, of_host, rewind_if_suspect, rewound
from simulator.machine.options import Options
from simulator.machine.port import Kernel, Stream
from simulator.machine.sync import cross_core, deadlock, local, queues
from simulator.machine.sync.race_causes import nearest_first
from simulator.machine.sync.signals import unbalanced
from simulator.machine.sync.unit_flags import UnitFlags
from simulator.machine.timing.bandwidth import Share
from simulator.machine.timing.repeats import Repeats
from simulator.machine.units import settings
from simulator.trace.events import Trace
from simulator.trace.usage import BlockTime
from simulator.trace.write_log import UNWRITTEN

_DEFAULTS = Options()
_ALLOCATIONS_BETWEEN_COLLECTIONS = 500_000
_SYNC_CODES = ("race", "deadlock", "unbalanced-sync")


def run(
    kernel: Kernel,
    stream: Stream,
    tensors: Sequence[GlobalTensor],
    options: Options = _DEFAULTS,
    replay: Stream | None = None,
) -> Trace:
    """Simulates one launch. A faulty kernel does not raise: its faults are the trace's diagnostics.

    `replay` repeats the calls of a stream whose scalar code runs elsewhere, and cannot be started again.
    """
    require(options.blocks > 0, "a launch has no blocks")
    with _few_collections():
        trace, rewind = _run(kernel, stream, tensors, options)
        if rewind:
            again = options._replace(log_writes=False, keep_values=False, non_finite=False, progress=None)
            with rewound(rewind), Follower(sees_scalar_code=replay is None).following() as follower:
                _run(kernel, replay or stream, tensors, again)
            trace.diagnostics += [
                each._replace(events=tuple(event for event in each.events if event < len(trace.events)))
                for each in cause_first(follower.warnings)
            ]
        return trace


@contextmanager
def _few_collections() -> Iterator[None]:
    """Most of what a run allocates lives on in its trace, so frequent collections would find no garbage."""
    thresholds = gc.get_threshold()
    if thresholds[0] == _ALLOCATIONS_BETWEEN_COLLECTIONS:  # Another thread's launch will restore it.
        yield
        return
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _run(
    kernel: Kernel, stream: Stream, tensors: Sequence[GlobalTensor], options: Options
) -> tuple[Trace, Rewind]:
    of_the_host = len(tensors)
    workspaces = [
        np.zeros(each.size, np.uint8) for each in kernel.declared.buffers if each.kind == "workspace"
    ]
    tensors = [*tensors, *(GlobalTensor(data, blank=True) for data in workspaces)]
    places, too_large = kernel.placed(options.dynamic_ub)
    groups = groups_of(tensors)
    key = options.dynamic_ub, groups, options.plain, options.allowed
    spare = kernel.spare.pop(key, None)
    arguments, storages = spare or (
        Arguments(kernel.declared, groups, options.may_overrun),
        {},
    )
    launch, spares = Launch(kernel.declared, places, arguments.regions, options), [storages]
    trace = launch.trace
    if launch.log:
        launch.log.explain = _explain
    if too_large:
        trace.diagnostics = list(too_large)
        for role in _roles(launch):
            Core(launch, 0, role, 0, Share(launch.chip.gm, 1, 1))  # for its allocations, which views draw
        return trace, []
    arguments.attach(tensors, launch.origins, launch.findings, launch.log)
    for memory in of_host(arguments, of_the_host) if options.non_finite else ():
        if options.allowed or any(region.allocation.preset for region in memory.regions):
            memory.uses.watch(memory.data)  # A run that passes uses nothing that a blank tensor held.
    with np.errstate(all="ignore"):
        try:
            trace.cycles = _run_blocks(launch, partial(kernel.turns, stream=stream), spares)
        except KernelError as error:
            launch.findings.keep(error.diagnostic)
    trace.dropped_events = launch.event_count - len(trace.events)
    for diagnostic in () if options.timing_only else launch.origins.in_outputs():
        launch.report(diagnostic)
    trace.diagnostics = _causes(nearest_first(launch.findings.diagnostics(), trace.events))
    trace.survivable = launch.findings.survivable
    looks = options.non_finite and trace.cycles is not None and trace.passed
    rewind = rewind_if_suspect(arguments, of_the_host) if looks else []
    if launch.follower:
        launch.follower.conclude(of_host(arguments, of_the_host))
    for index, region in enumerate(launch.arguments):
        if tensors[index].blank and not (launch.postponed and region.memory.name in launch.postponed.dropped):
            shadow = region.memory.shadow[region.start : region.stop]
            is_spare = len(region.memory.regions) == 1 and not launch.log  # Its bytes can hold the result.
            trace.unwritten[index] = np.equal(shadow, UNWRITTEN, out=shadow.view(bool) if is_spare else None)
    launch.release()
    arguments.detach()
    kernel.launches += 1
    if trace.cycles is not None and kernel.launches > 1:  # Most kernels that run once never run again.
        kernel.spare = {key: (arguments, spares.pop())}
    for storages in spares:
        for storage in storages.values():
            storage.release()
    return trace, rewind


def _explain(*logged: Any) -> Any:
    from simulator.machine.links import explain  # It imports every unit, and most runs never ask.

    return explain(*logged)


def _causes(found: list[Diagnostic]) -> list[Diagnostic]:
    """What a read finds means nothing where its order with the write is not certain."""
    if any(diagnostic.is_error and diagnostic.code in _SYNC_CODES for diagnostic in found):
        found = [diagnostic for diagnostic in found if diagnostic.code != "uninitialized-read"]
    return cause_first(found)


def _roles(launch: Launch) -> tuple[str, ...]:
    kinds = launch.declared.core_kinds
    if len(kinds) > 1:
        return ("AIC", "AIV0", "AIV1")[: 1 + launch.declared.paired_vectors]
    return ("AIC",) if "cube" in kinds else ("AIV0",)


def _run_blocks(
    launch: Launch, turns: Callable[[Core], Iterator[None]], spares: list[dict[str, Storage]]
) -> int | None:
    """Returns the estimated cycles, or None if the launch did not reach its end.

    A block takes its memories from `spares`, and puts them back when it has finished.
    """
    kinds, roles, progress = launch.declared.core_kinds, _roles(launch), launch.options.progress
    slots = launch.chip.ai_cores * (1 if "cube" in kinds else 2)
    modes = {flag.mode for flag in launch.declared.cross_flags}
    # Blocks run side by side only if they can wait for one another.
    together = slots if 0 in modes else 2 if 1 in modes and "cube" not in kinds else 1
    free_at, chip, repeats = [0] * slots, launch.chip, Repeats(launch.options.outliner)
    filled = [0] * slots  # the bytes that have entered L2
    first_blocks, working = min(slots, launch.blocks), set[str]()
    launch.trace.launch_cycles = chip.launch_cycles + chip.dispatch_cycles * first_blocks
    for first in range(0, launch.blocks, together):
        cores: list[Core] = []
        for block in range(first, min(first + together, launch.blocks)):
            at_once = min(slots, launch.blocks - block // slots * slots)
            # Later blocks are handed out while the earlier ones run.
            handed_out = max(block // slots * slots + at_once - slots, 0) * chip.dispatch_cycles
            start = max(free_at[block % slots], handed_out)
            share = Share(chip.gm, launch.blocks, at_once, start, filled[block % slots])
            spare = spares.pop() if spares else {}
            neighbours = {role: Core(launch, block, role, start, share, spare.get(role)) for role in roles}
            for core in neighbours.values():
                core.neighbours = neighbours
            cores += neighbours.values()
        if not repeats.skips(cores[0]):
            _run_together(launch, {core: turns(core) for core in cores})
            repeats.note_end(cores[0])
        if launch.postponed:
            launch.postponed.drop()
        if launch.halted:
            return None
        if any(core.backlog for core in cores):
            for diagnostic in deadlock.explain(cores):
                launch.report(diagnostic)
            return None
        leftovers = [each for core in cores for each in _leftovers(core)]
        for diagnostic in leftovers + cross_core.leftovers(launch):
            launch.report(diagnostic)
        for core in cores:
            end = core.end_time()
            if core.issued:
                working.add(core.kind)
            free_at[core.block % slots] = max(free_at[core.block % slots], end)
            filled[core.block % slots] = core.share.l2.filled
            if end > launch.trace.last_block.end:
                launch.trace.last_block = BlockTime(core.block, core.start, end)
        spares += [_release(core.neighbours, roles) for core in cores[:: len(roles)]]
        if progress:
            progress(min(first + together, launch.blocks), launch.blocks)
            launch.budget.pulse()
    if len(working) > 1:
        launch.trace.launch_cycles += chip.mixed_dispatch_cycles * first_blocks
    return launch.trace.launch_cycles + max(free_at)


def _leftovers(core: Core) -> list[Diagnostic]:
    found = local.leftovers(core) + (settings.leftovers(core) if core.settings else [])
    if unit_flags := core.state.get(UnitFlags):
        found += [
            unbalanced(core.launch, "left-full", mmad) for mmad in unit_flags.flips_of(unit_flags.full)[:1]
        ]
    return found + queues.leftovers(core) if queues.Queues in core.state else found


def _release(block: dict[str, Core], roles: tuple[str, ...]) -> dict[str, Storage]:
    """Returns the memories of a finished block, if its run added no buffer and no core to those declared."""
    storages = {role: core.storage for role, core in block.items()}
    reusable = len(block) == len(roles) and not any(storage.has_grown() for storage in storages.values())
    for core in block.values():
        core.release()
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
                launch.findings.keep(error.diagnostic)
                launch.halted = core.halted = True
                streams.pop(core, None)
