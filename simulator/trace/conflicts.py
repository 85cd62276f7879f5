"""Bank conflicts in UB. They cost time, and are never a fault."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Location


class Pattern(NamedTuple):
    """The addresses that one operand asks for at the same moment."""

    name: str
    writes: bool
    addresses: Sequence[int] | np.ndarray


class Conflict(NamedTuple):
    """What one line of an instruction lost, with one of its worst accesses."""

    location: Location
    cycles: int
    # What meets: the "blocks" of one operand, two "reads", a "read-write" pair, "lanes" or "threads".
    kind: str
    patterns: tuple[Pattern, ...]
