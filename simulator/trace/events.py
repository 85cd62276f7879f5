"""The record of one launch. Views and challenge requirements read nothing else.

Every time is an estimate in cycles, and no verdict depends on one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Location
from simulator.isa.footprint import Footprint
from simulator.isa.instructions import Instruction
from simulator.trace.conflicts import Conflict
from simulator.trace.usage import BlockTime, Usage
from simulator.trace.write_log import WriteLog

# For each lane, how many of its instructions are known to have finished. Under `~lane`, for a scalar unit:
# how many of its loads and waits are known to have finished, which says nothing of its stores.
Clock = dict[int, int]


class Lane(NamedTuple):
    """One pipe of one core."""

    block: int
    core: str  # "AIC", "AIV0" or "AIV1", after "block 3 " if the launch has several blocks
    pipe: str


class Allocation(NamedTuple):
    """A buffer in one memory. Each vector core has its own copy of a UB buffer."""

    name: str
    memory: str  # such as "AIV0.ub", or "gm.<argument>"
    space: str
    address: int
    size: int
    capacity: int
    location: Location
    block: int | None  # None in GM
    preset: bool  # it holds data when the kernel starts


class Access(NamedTuple):
    allocation: Allocation
    footprint: Footprint  # in addresses of the memory
    writes: bool
    location: Location  # inside a vector function, the line of the load or store
    # What a write stored, if the launch logs its writes: a matrix, or one row per register.
    values: np.ndarray | None = None


@dataclass(slots=True)
class Event:
    """An instruction on a pipe. A wait lasts as long as it stalls its pipe."""

    index: int  # -1 while it waits in its pipe's queue
    lane: int
    kind: str  # the name of an instruction, or "unit_wait" for a stall on a unit flag
    label: str  # in the learner's names: "l0_a ← l1_a_k", or a mutex's or a flag's name
    location: Location
    context: Context
    start: int
    end: int
    epoch: int  # its position on its lane, from 1
    clock: Clock  # what has surely finished when it starts, under any timing
    after: int | None  # the event whose end decided when this one could run: a link of the critical path
    mutex: int | None = None  # the id, for a lock or an unlock
    accesses: tuple[Access, ...] = ()
    signals: tuple[int, ...] = ()  # the sets or unlocks that let this wait or lock pass
    work: int = 0  # multiply-adds of an mmad, bytes of a transfer, or operations of a vector function
    peak: float = 0  # the most work that its pipe can do in a cycle
    stuck: bool = False  # a wait that never ends
    threads: int = 0  # those of a SIMT function that stored something
    requests: int = 0  # that its threads sent to GM, as estimated
    snapshot_bytes: int = 0  # of memory, that were shown to threads in native code
    conflicts: tuple[Conflict, ...] = ()  # in the banks of UB; their cycles are a part of its time

    def precedes(self, other: "Event") -> bool:
        """Says whether synchronisation makes this event finish before the other starts."""
        return other.clock.get(self.lane, 0) >= self.epoch


class Comparison(NamedTuple):
    """An output that differs from what was expected. The arrays have one shape."""

    name: str
    expected: np.ndarray
    actual: np.ndarray
    wrong: np.ndarray


class Shape(NamedTuple):
    """How the host laid an argument out."""

    dtype: str
    layout: str
    shape: tuple[int, ...]  # The last axis gives the columns, and all others the rows.
    pitch: int


class Rearrangement(NamedTuple):
    """Where an instruction found each element of a matrix, and where it put it, as addresses."""

    location: Location
    source: Allocation
    target: Allocation | None  # None for the Cube's own read of an operand
    size: int  # of an element
    sources: np.ndarray  # -1 for padding
    targets: np.ndarray | None


class Printed(NamedTuple):
    core: str
    text: str
    # The same, taken apart. A value is a number, or "?" where memory is unwritten.
    block: int = 0
    op: Instruction | None = None
    values: Sequence[int | float | str] = ()
    shape: tuple[int, ...] = ()


@dataclass
class Trace:
    kernel: str
    chip: str
    blocks: int
    lanes: list[Lane] = field(default_factory=list)
    allocations: list[Allocation] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    dropped_events: int = 0  # run and checked, but past the number that the launch keeps
    cycles: int | None = None  # None unless the run reached its end
    launch_cycles: int = 0  # the part of them that passes before the time of events begins
    usage: list[Usage] = field(default_factory=list)  # for each lane
    last_block: BlockTime = BlockTime()  # the one that ends last
    diagnostics: list[Diagnostic] = field(default_factory=list)
    survivable: set[str] = field(default_factory=set)  # the codes of errors that `--allow` can get past
    # Oddities that are legal, such as a tile outside its parent. They explain a wrong result.
    suspects: list[Diagnostic] = field(default_factory=list)
    # For each argument that started blank, which of its bytes are still unwritten.
    unwritten: dict[int, np.ndarray] = field(default_factory=dict)
    printed: list[Printed] = field(default_factory=list)
    rearrangements: list[Rearrangement] = field(default_factory=list)  # the first few, into L1 and L0
    writes: WriteLog | None = None  # if the launch asked for it
    timing_only: bool = False  # its outputs are not valid, and no check of numbers was made
    repeated_blocks: int = 0  # that a timing-only launch did not run; their events count as dropped
    # Added by whoever launched the kernel.
    case: str = ""  # of a challenge
    sources: dict[str, str] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    shapes: dict[int, Shape] = field(default_factory=dict)  # by argument, where they are known
    renamed: Callable[[Location], Location] | None = None  # how its files were renamed after the launch
    again: "Callable[[], Trace] | None" = None  # runs it again on the same inputs, and keeps its values

    @property
    def passed(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)

    def __repr__(self) -> str:
        return f"<Trace of {self.kernel}: {len(self.events)} events, {len(self.diagnostics)} diagnostics>"
