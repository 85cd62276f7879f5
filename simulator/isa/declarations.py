"""What the machine must know of a kernel before its first instruction."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from simulator.diagnostics import Location
from simulator.errors import KernelError, fault
from simulator.isa.chips import CHIPS, PIPES

MAX_DECLARATIONS = 4096
MAX_WORKSPACE = 512 << 20
MUTEX_IDS = 32


class Buffer(NamedTuple):
    """`kind` is "static", "dynamic" (sized at launch) or "raw" (a whole memory) on chip.

    In GM it is "argument", or "workspace": blank memory that the launch itself supplies.
    """

    name: str
    space: str
    kind: str
    size: int = 0
    alignment: int = 1
    location: Location = ()


class Mutex(NamedTuple):
    name: str
    id: int


class Flag(NamedTuple):
    name: str
    source: str
    target: str


class CrossFlag(NamedTuple):
    name: str
    mode: int
    is_barrier: bool = False  # a call that waits for all cores sets it and waits for it


class Declarations(NamedTuple):
    """Instructions name buffers, mutexes and flags by their place in these tables."""

    name: str
    chip: str
    core_kinds: tuple[str, ...]  # "cube", "vector" or both: the cores that a block occupies
    buffers: Sequence[Buffer] = ()  # those in GM first
    mutexes: Sequence[Mutex] = ()
    flags: Sequence[Flag] = ()
    cross_flags: Sequence[CrossFlag] = ()
    uses_simt: bool = False  # SIMT takes a part of UB for itself
    # Facts that only a whole program can supply. Without them, the machine assumes nothing.
    read_only: frozenset[int] = frozenset()  # GM buffers that nothing writes, and so need no race check
    set_lines: Mapping[tuple[str, int], Sequence[Location]] | None = None  # by set instruction and flag
    paired_vectors: int = 2  # the vector cores of a block that also has a cube core


def malformed(reason: str, location: Location = ()) -> KernelError:
    """Returns the error for code that no front end of ours would produce."""
    return fault("invalid-kernel.malformed-program", location, reason=reason)


def require(holds: object, reason: str) -> None:
    if not holds:
        raise malformed(reason)


def check_declarations(declared: Declarations) -> None:
    require(declared.chip in CHIPS, "unknown chip")
    require(declared.paired_vectors in (1, 2), "impossible number of vector cores")
    tables = (declared.buffers, declared.mutexes, declared.flags, declared.cross_flags)
    if any(len(table) > MAX_DECLARATIONS for table in tables):
        raise fault("limit-exceeded.declarations", limit=MAX_DECLARATIONS)
    if sum(buffer.size for buffer in declared.buffers if buffer.kind == "workspace") > MAX_WORKSPACE:
        raise fault("limit-exceeded.workspace", limit=MAX_WORKSPACE >> 20)
    spaces = (*CHIPS[declared.chip].spaces, "gm")
    for buffer in declared.buffers:
        kinds = ("argument", "workspace") if buffer.space == "gm" else ("static", "dynamic", "raw")
        require(buffer.space in spaces and buffer.kind in kinds, "unknown kind of buffer")
        require(buffer.size >= 0 and buffer.alignment > 0, "impossible size or alignment")
    require(all(0 <= mutex.id < MUTEX_IDS for mutex in declared.mutexes), "mutex id out of range")
    require(all({flag.source, flag.target} <= set(PIPES) for flag in declared.flags), "unknown pipe")
    require(all(flag.mode in (0, 1, 2, 4) for flag in declared.cross_flags), "unknown cross-core mode")
