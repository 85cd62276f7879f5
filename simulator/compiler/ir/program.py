"""A staged kernel: typed values, structured control flow, and a source location on every op.

Values are numbered. A type is an element type (`i32`), a register of one (`v:f32`) or a mask with
its number of lanes (`m:64`). Tensors and pointers are no values: they travel as plain integers.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from simulator.diagnostics import Location

FORMAT_VERSION = 1
DIALECTS = ("tla", "asc", "pypto")


class Block(NamedTuple):
    params: list[int]
    ops: list["Op"]
    yields: list[int]


class Op(NamedTuple):
    name: str
    args: list[int]
    results: list[int]
    attrs: dict[str, Any]
    blocks: list[Block]
    location: Location


class View(NamedTuple):
    """What is known about a tensor operand before the run. It is stored as an attribute."""

    name: str
    space: str
    dtype: str
    layout: str


class Buffer(NamedTuple):
    """`kind` is "static", "dynamic" (sized at launch) or "raw" (a whole memory) on chip.

    In GM it is "argument", or "workspace": blank memory that the launch itself supplies.
    """

    name: str
    space: str
    kind: str
    size: int
    alignment: int
    location: Location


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


class Program(NamedTuple):
    name: str
    dialect: str
    chip: str
    types: list[str]  # of each value
    constants: dict[int, int | float]
    scalars: list[int]  # the values that a launch supplies, in order
    buffers: list[Buffer]  # arguments first, in order
    mutexes: list[Mutex]
    flags: list[Flag]
    cross_flags: list[CrossFlag]
    body: Block

    def core_kinds(self) -> tuple[str, ...]:
        """Returns the kinds of core that a block of this kernel occupies."""
        kinds = {op.attrs["core"] for op in walk(self.body) if op.name == "on_core"}
        return tuple(sorted(kinds)) or ("vector",)


def walk(block: Block) -> Iterator[Op]:
    """Yields every op in program order, each before the ops that it contains."""
    for op in block.ops:
        yield op
        for inner in op.blocks:
            yield from walk(inner)
