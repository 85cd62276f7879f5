"""Notes where the first few loads of the Cube's operands put each element, for the fractal view."""

import numpy as np

from simulator.machine.instructions import Instruction
from simulator.trace.events import Allocation, Rearrangement

_MAX_RECORDS = 48
_MAX_ELEMENTS = 1 << 15


def wants_record(instruction: Instruction, space: str, elements: int) -> bool:
    core = instruction.pipe.core
    room = len(core.launch.trace.rearrangements) < _MAX_RECORDS and elements <= _MAX_ELEMENTS
    return room and core.block == 0 and space in ("l1", "l0a", "l0b")


def record(
    instruction: Instruction,
    source: Allocation,
    target: Allocation | None,
    size: int,
    sources: np.ndarray,
    targets: np.ndarray | None,
) -> None:
    entry = Rearrangement(instruction.op.location, source, target, size, sources, targets)
    instruction.pipe.core.launch.trace.rearrangements.append(entry)
