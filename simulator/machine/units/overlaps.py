"""Checks how an instruction's destination overlaps its sources, and itself."""

import numpy as np

from simulator.diagnostics import Diagnostic
from simulator.isa.constraints import Constraints
from simulator.isa.dtypes import BLOCK_BYTES, REGISTER_BYTES, size_of
from simulator.machine.memory.operands import Operand
from simulator.machine.memory.strided import Listed, Spread


def _addresses(operand: Operand) -> np.ndarray:
    assert isinstance(operand, Spread | Listed)
    return operand.addresses().ravel() if isinstance(operand, Spread) else operand.index * operand.size


def _finding(
    variant: str, name: str, target: Operand, source: Operand, severity: str = "warning"
) -> Diagnostic:
    fields = {"name": name, "tile": source.view.name}
    return Diagnostic(f"invalid-kernel.{variant}", fields, target.location, severity=severity)


def with_source(
    rules: Constraints, name: str, target: Operand, source: Operand, lanes: int = 0, may_sum: bool = False
) -> Diagnostic | None:
    """`lanes` counts the elements of a repeat, if there are repeats. `may_sum` allows a running result."""
    if rules.overlap == "any" or target.region.memory is not source.region.memory:
        return None
    if not target.footprint.overlap(source.footprint):
        return None
    if rules.overlap == "none":
        return _finding("forbidden-overlap", name, target, source, "error")
    if rules.overlap == "undefined":
        return _finding("undefined-overlap", name, target, source)
    sizes = size_of(target.view.dtype), size_of(source.view.dtype)
    if sizes[0] > sizes[1]:
        return _finding("widening-overlap", name, target, source)
    if (
        isinstance(target, Spread)
        and isinstance(source, Spread)
        and target.footprint.count == source.footprint.count == 1
    ):
        ahead = source.address - target.address
        safe = ahead == 0 or ahead >= REGISTER_BYTES or (ahead > 0 and sizes[0] < sizes[1])
    elif lanes:
        safe = _safe_by_repeats(_addresses(target), _addresses(source), lanes, sizes[0] < sizes[1], may_sum)
    else:
        safe = target.footprint.covers(source.footprint)
    return None if safe else _finding("partial-overlap", name, target, source)


def _safe_by_repeats(written: np.ndarray, read: np.ndarray, lanes: int, narrows: bool, may_sum: bool) -> bool:
    """The arrays hold the address of each element. A comparison writes a byte for eight of them."""
    writers = np.arange(len(written)) * len(read) // len(written) // lanes
    readers = np.arange(len(read)) // lanes
    first_writer = np.full(max(written.max(), read.max()) // BLOCK_BYTES + 1, readers[-1] + 1)
    np.minimum.at(first_writer, written // BLOCK_BYTES, writers)
    written_by = first_writer[read // BLOCK_BYTES]
    if (written_by < readers).any() and not may_sum:
        return False
    in_same_repeat = np.isin(readers, readers[written_by == readers])
    return narrows or bool((written[in_same_repeat] == read[in_same_repeat]).all())


def with_itself(target: Operand) -> Diagnostic:
    return Diagnostic(
        "invalid-kernel.self-overlap", {"tile": target.view.name}, target.location, severity="warning"
    )
