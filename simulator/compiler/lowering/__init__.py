"""Tensor ops in, machine ops out. The schedule is our own, and the machine checks it like any kernel."""

from simulator.compiler.ir.program import Program
from simulator.compiler.ir.serial import MAX_OPS
from simulator.compiler.ir.verify import verify
from simulator.compiler.lowering.planner import plan
from simulator.compiler.lowering.schedule import schedule
from simulator.compiler.staging.errors import call_at_stack_root
from simulator.isa.declarations import malformed

__all__ = ["lower"]


def lower(program: Program, limit: int = MAX_OPS) -> Program:
    """Takes a verified program of tensor ops. `limit` caps the ops unrolled, and the ops that result."""
    try:
        lowered = call_at_stack_root(schedule, program, plan(program, limit), limit)
    except (ArithmeticError, LookupError, ValueError) as error:  # shapes that staging never makes
        raise malformed(f"{type(error).__name__}: {error}"[:200]) from error
    verify(lowered)
    return lowered
