"""Takes a hang out of a program, so that the TODOs which have no part in it can run to their end."""

from simulator.compiler.ir.program import Program
from simulator.diagnostics import Diagnostic, Location
from simulator.isa.code import Block, Op, walk
from simulator.isa.instructions import INSTRUCTIONS

_UNIT_FLAG = len(INSTRUCTIONS["mmad"].args.split()) - 1  # its place among an mmad's numbers
_WAITS = frozenset({"wait_flag", "cross_wait"})
_FLAGS = _WAITS | {"set_flag", "cross_set"}


def without_hang(program: Program, deadlocks: list[Diagnostic]) -> tuple[Program, list[Location]]:
    """Returns a program that lacks the stuck waits, and the lines that its run cannot judge.

    Those are the lines that use a flag and, after a hang on L0C, the lines that could have a unit flag.
    """
    stuck = {deadlock.location for deadlock in deadlocks}
    on_l0c = any(deadlock.key.startswith("deadlock.unit-") for deadlock in deadlocks)
    zero = len(program.types)

    def freed(op: Op) -> Op:
        if on_l0c and op.name.startswith("mmad"):
            return op._replace(args=[*op.args[:_UNIT_FLAG], zero, *op.args[_UNIT_FLAG + 1 :]])
        if on_l0c and op.name == "copy":
            return op._replace(attrs=op.attrs | {"unit_flag": 0})
        return op._replace(blocks=list(map(rebuilt, op.blocks)))

    def rebuilt(block: Block) -> Block:
        kept = (op for op in block.ops if not (op.name in _WAITS and op.location in stuck))
        return block._replace(ops=list(map(freed, kept)))

    involved = [op.location for op in walk(program.body) if op.name in _FLAGS or (on_l0c and _uses_l0c(op))]
    types, constants = [*program.types, "i32"], program.constants | {zero: 0}
    return program._replace(types=types, constants=constants, body=rebuilt(program.body)), involved


def _uses_l0c(op: Op) -> bool:
    return op.name.startswith("mmad") or (op.name == "copy" and op.attrs["src"].space == "l0c")
