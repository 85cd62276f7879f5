"""How the ops of a staged program become instructions. The interpreter and generated code share this."""

from collections.abc import Iterator

from simulator.compiler.ir.program import Program
from simulator.isa.code import Op, free_values, walk
from simulator.isa.instructions import INSTRUCTIONS, Instruction

MAX_LOOP_DEPTH = 18  # Python, to which scalar code is compiled, allows 20.


def instruction_of(program: Program, op: Op) -> Instruction:
    if op.blocks:
        return Instruction(op.name, op.attrs, op.location, program.types, op.blocks[0])
    return Instruction(op.name, op.attrs, op.location, [program.types[value] for value in op.args])


def operands_of(op: Op) -> Iterator[tuple[int | tuple[int, ...], bool]]:
    """Yields the value or values of each operand, and whether they may come from unwritten bytes."""
    definition = INSTRUCTIONS[op.name]
    for name, values in definition.grouped(values_used(op)).items():
        yield values, name in definition.takes_junk


def values_used(op: Op) -> list[int]:
    return free_values(op.blocks[0]) if op.blocks else op.args


def steps_per_round(loop: Op) -> int:
    return 1 + sum(1 for block in loop.blocks for _ in walk(block))
