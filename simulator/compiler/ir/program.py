"""A staged kernel: declarations, and code with a source location on every op.

Tensors and pointers are no values: they travel as plain integers.
"""

from typing import NamedTuple

from simulator.diagnostics import Location
from simulator.isa.code import Block, walk
from simulator.isa.declarations import Buffer, CrossFlag, Declarations, Flag, Mutex

FORMAT_VERSION = 1
DIALECTS = ("tla", "asc", "pypto")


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
    paired_vectors: int = 2  # see `Declarations`

    def core_kinds(self) -> tuple[str, ...]:
        """Returns the kinds of core that a block of this kernel occupies."""
        kinds = {op.attrs["core"] for op in walk(self.body) if op.name == "on_core"}
        return tuple(sorted(kinds)) or ("vector",)

    def declarations(self) -> Declarations:
        """Returns what the machine must know, with the facts that a look at the whole code gives."""
        uses_simt, written = False, set[int | float | None]()
        set_lines: dict[tuple[str, int], list[Location]] = {}
        for op in walk(self.body):
            first = self.constants.get(op.args[0]) if op.args else None  # None if the run decides it
            view = op.attrs["view"] if op.name in ("store", "matmul_step") else op.attrs.get("dst")
            uses_simt |= op.name == "simt"
            if view and view.space == "gm":
                written.add(first)
            elif op.name in ("set_flag", "cross_set") and isinstance(first, int):
                set_lines.setdefault((op.name, first), []).append(op.location)
        unwritten = (index for index in range(len(self.buffers)) if written.isdisjoint((index, None)))
        tables = self.buffers, self.mutexes, self.flags, self.cross_flags
        return Declarations(
            self.name,
            self.chip,
            self.core_kinds(),
            *tables,
            uses_simt,
            frozenset(unwritten),
            set_lines,
            self.paired_vectors,
        )
