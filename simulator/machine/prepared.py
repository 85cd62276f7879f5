"""What follows from a program alone, worked out once however often it is launched."""

from functools import cached_property, lru_cache, partial

from simulator.compiler.ir.placement import Placed, over_capacity, place
from simulator.compiler.ir.program import Program, walk
from simulator.diagnostics import Diagnostic
from simulator.machine.stream import Stream, compile_stream


def _placed(program: Program, dynamic_ub: int) -> tuple[list[Placed], list[Diagnostic]]:
    places = place(program, dynamic_ub)
    return places, list(over_capacity(program, places).values())


class Prepared:
    """Two are equal if they have the very same program, which is too large to compare."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.placed = lru_cache(maxsize=4)(partial(_placed, program))

    def __hash__(self) -> int:
        return id(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prepared) and other.program is self.program

    @cached_property
    def core_kinds(self) -> tuple[str, ...]:
        return self.program.core_kinds()

    @cached_property
    def streams(self) -> dict[str, Stream]:
        return {kind: compile_stream(self.program, kind) for kind in self.core_kinds}

    @cached_property
    def written_buffers(self) -> set[int | float] | None:
        """Returns the GM buffers that the kernel may write, or None if that is decided at run time."""
        written: set[int | float] = set()
        for op in walk(self.program.body):
            view = op.attrs["view"] if op.name == "store" else op.attrs.get("dst")
            if view and view.space == "gm":
                if op.args[0] not in self.program.constants:
                    return None
                written.add(self.program.constants[op.args[0]])
        return written


@lru_cache(maxsize=8)
def _first_of(prepared: Prepared) -> Prepared:
    return prepared


def prepare(program: Program) -> Prepared:
    return _first_of(Prepared(program))
