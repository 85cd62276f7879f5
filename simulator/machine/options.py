"""All that can be chosen about one launch."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

# Given the only core of a block, lists all that decides its time: an item for each instruction, or None.
Outliner = Callable[[Any], Sequence[Hashable] | None]

KEPT_BYTES = 1 << 30  # of writes; the values of later instructions are lost


class Limits(NamedTuple):
    """None means no limit."""

    steps: int | None = 20_000_000  # scalar ops, and ops of a vector function whatever their batch
    instructions: int | None = 2_000_000  # handed to pipes
    seconds: float | None = None  # of processor time
    events: int | None = 200_000  # kept in the trace; further ones are still run and checked


class Options(NamedTuple):
    blocks: int = 1
    dynamic_ub: int = 0  # the bytes of the buffer that is sized at launch
    limits: Limits = Limits()
    log_writes: bool = False  # fills `Trace.writes` and `Access.values`
    keep_values: bool = False  # fills `Trace.writes` alone, up to `KEPT_BYTES`
    # Runs the plain definition of everything: no generated code, batches, routines, kept plans or direct
    # copies. The trace is the same, and tests compare the two.
    plain: bool = False
    allowed: frozenset[str] = frozenset()  # codes whose faults are warnings, and do not stop the run
    non_finite: bool = False  # warns of NaN and infinity that begin in the launch and stay in GM
    progress: Callable[[int, int], None] | None = None  # is told the finished blocks, and all blocks
    pulse: Callable[[int], None] | None = None  # is told the steps so far, often, also within a block
    # Gives the same cycles, and computes only the numbers that they may depend on. Outputs are not valid.
    timing_only: bool = False
    outliner: Outliner | None = None  # lets a timing-only launch skip blocks that repeat an earlier one
    # Runs the threads of a `native_simt`. It gets the job's number, and a `units.threads.function.Threads`.
    run_threads: Callable[[int, Any], None] | None = None

    @property
    def may_overrun(self) -> bool:
        return "out-of-bounds" in self.allowed
