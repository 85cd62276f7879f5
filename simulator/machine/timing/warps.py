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

    def realigned(self, line_bytes: int) -> "Sample":
        """For an access that threads skip at times, so that their rounds drift apart.

        The threads of a warp are taken to use a line together, as often as the one that uses it most.
        """
        keys = self.starts // line_bytes * MAX_THREADS + self.threads
        order = np.argsort(keys, kind="stable")
        earlier = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
        return Sample(self.starts[order], self.threads[order], earlier)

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
    wait: int = 0  # Loads with the same number are under way together.
    parts: int = 1  # the accesses that a structure takes, which is more if it is poorly aligned
    is_wide: bool = False  # each takes 8 bytes for a thread
    cached: bool = True
    atomic_starts: np.ndarray | None = None  # all addresses, if it is atomic
    returns: bool = True  # the thread uses the result

    @property
    def scale(self) -> float:
        """The executions that each one of the sample stands for."""
        return self.count / len(self.sample.starts)


class Requests(NamedTuple):
    """Of a sample. The lines count from its first."""

    accesses: int
    count: int  # type: ignore[assignment]
    side_by_side: int  # the count, if the warps that ask for a line in one round share a request
    lines: np.ndarray  # distinct


def requests(sample: Sample, line_bytes: int) -> Requests:
    lines = sample.starts // line_bytes
    return _requests((sample.accesses() << _LINE_BITS | lines - lines[0] + (1 << _LINE_BITS - 1)).tobytes())


@lru_cache(maxsize=128)
def _requests(packed: bytes) -> Requests:
    keys = distinct(np.frombuffer(packed, np.int64))
    accesses, lines = keys >> _LINE_BITS, (keys & (1 << _LINE_BITS) - 1) - (1 << _LINE_BITS - 1)
    side_by_side = len(distinct(accesses // _WARPS << _LINE_BITS | keys & (1 << _LINE_BITS) - 1))
    count = 1 + int(np.count_nonzero(accesses[1:] != accesses[:-1]))
    return Requests(count, len(keys), side_by_side, distinct(lines))
