"""Launches in which every block does the same work, as several of the vendor's examples make them.

Such blocks write the same bytes to the same places, so their order cannot change the result.
"""

import numpy as np

from simulator.compiler.ir.program import Program
from simulator.isa.code import Op, walk
from simulator.isa.footprint import merge_runs
from simulator.trace.events import Access, Trace

__all__ = ["only_identical_blocks_race"]


def only_identical_blocks_race(program: Program, trace: Trace) -> bool:
    """Says whether the faults of a launch are all races between blocks that are copies of each other."""
    errors = [each for each in trace.diagnostics if each.is_error]
    between_blocks = all(each.help and each.help.key == "order-blocks" for each in errors)
    if not errors or not between_blocks or trace.dropped_events or _blocks_may_differ(program):
        return False
    in_gm = [access for event in trace.events for access in event.accesses if access.allocation.space == "gm"]
    writes = [access for access in in_gm if access.writes]
    read = {access.allocation.memory for access in in_gm if not access.writes}
    return all(
        allocation.memory not in read
        and _cover_whole_tensor([w for w in writes if w.allocation == allocation], allocation.size)
        for allocation in {access.allocation for access in writes}
    )


def _blocks_may_differ(program: Program) -> bool:
    indices = {"block_idx", "block_num"} | ({"sub_block_idx"} if len(program.core_kinds()) == 1 else set())
    synchronise_blocks = any(flag.mode in (0, 1) for flag in program.cross_flags)
    return synchronise_blocks or any(op.name in indices or _is_atomic(op) for op in walk(program.body))


def _is_atomic(op: Op) -> bool:
    return bool(op.attrs.get("atomic")) or "atomic" in op.attrs.values()


def _cover_whole_tensor(writes: list[Access], size: int) -> bool:
    """If the blocks all write only one part of a tensor, the kernel probably meant to split the work."""
    starts, stops = merge_runs(
        *map(np.concatenate, zip(*(write.footprint.runs() for write in writes), strict=True))
    )
    return int((stops - starts).sum()) >= size
