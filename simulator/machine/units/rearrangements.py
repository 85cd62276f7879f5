"""Notes where the first few loads of the Cube's operands put each element, for the fractal view."""

from math import prod

import numpy as np

from simulator.isa.dtypes import size_of
from simulator.machine.core import Core
from simulator.machine.memory.operands import Operand
from simulator.trace.events import Rearrangement

SPACES = ("l1", "l0a", "l0b")
_MAX_ELEMENTS = 1 << 15
_MAX_RECORDS = 48


def has_room(core: Core, shape: tuple[int, ...]) -> bool:
    return (
        core.block == 0
        and len(core.launch.trace.rearrangements) < _MAX_RECORDS
        and prod(shape) <= _MAX_ELEMENTS
    )


def record(
    core: Core, source: Operand, target: Operand | None, sources: np.ndarray, targets: np.ndarray | None
) -> None:
    ends = source.region.allocation, target.region.allocation if target else None
    size = size_of((target or source).view.dtype)
    core.launch.trace.rearrangements.append(Rearrangement(source.location, *ends, size, sources, targets))
