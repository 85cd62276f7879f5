"""What the warps of a SIMT function ask of GM and UB at one load or store, judged from a sample."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Location
from simulator.isa.footprint import Footprint
from simulator.isa.rules import MAX_THREADS
from simulator.machine.memory.regions import Region
from simulator.machine.timing.banks import distinct

WARP = 32
SAMPLED_ROUNDS = 8
_SAMPLED = 1024  # executions
_WARPS = MAX_THREADS // WARP
_LINE_BITS = 40


class Sample(NamedTuple):
    """Round n of a thread is its execution number n. The threads of a warp make each round together."""

    starts: np.ndarray
    threads: np.ndarray
    rounds: np.ndarray

    def trimmed(self) -> "Sample":
        """Takes the first `SAMPLED_ROUNDS` rounds, and keeps those of the first warps."""
        if len(self.starts) <= _SAMPLED:
            return self
        warps = _SAMPLED // WARP // (int(self.rounds.max()) + 1)
        kept = np.flatnonzero(self.threads < (int(self.threads.min()) // WARP + warps) * WARP)
        return Sample(self.starts[kept], self.threads[kept], self.rounds[kept])

    def accesses(self) -> np.ndarray:
        """Returns a number for each execution, which those of one warp and round share."""
        return self.rounds.astype(np.int64) * _WARPS + self.threads // WARP


class Executions(NamedTuple):
    """Those of one load or store, in one buffer, between two barriers."""

    location: Location
    region: Region
    writes: bool
    size: int
    count: int  # type: ignore[assignment]
    rounds: int  # of the thread that has the most
    footprint: Footprint
    sample: Sample
    depth: int = 0  # the number of loads that must deliver its address, one after another
    parts: int = 1  # the accesses that a structure takes, which is more if it is poorly aligned
    cached: bool = True
    atomic_starts: np.ndarray | None = None  # all addresses, if it is atomic
    returns: bool = True  # the thread uses the result


class Requests(NamedTuple):
    """Of a sample. The lines count from its first."""

    accesses: int
    count: int  # type: ignore[assignment]
    lines: np.ndarray  # distinct


def requests(sample: Sample, line_bytes: int) -> Requests:
    lines = sample.starts // line_bytes
    return _requests((sample.accesses() << _LINE_BITS | lines - lines[0] + (1 << _LINE_BITS - 1)).tobytes())


@lru_cache(maxsize=128)
def _requests(packed: bytes) -> Requests:
    keys = distinct(np.frombuffer(packed, np.int64))
    accesses, lines = keys >> _LINE_BITS, (keys & (1 << _LINE_BITS) - 1) - (1 << _LINE_BITS - 1)
    return Requests(1 + int(np.count_nonzero(accesses[1:] != accesses[:-1])), len(keys), distinct(lines))
