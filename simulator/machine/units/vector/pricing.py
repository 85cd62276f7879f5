"""Hands what a run of a vector function did to the cycle model."""

import numpy as np

from simulator.isa.code import Op
from simulator.machine.timing import banks, costs
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.touches import Touch
from simulator.trace.conflicts import Conflict, Pattern


def simd_cost(attempt: Attempt) -> costs.Cost:
    body, chip = attempt.function, attempt.launch.chip
    executed, operations = body.executed(attempt.rows_run), body.operations_run(attempt.rows_run)
    cost = costs.simd(chip, executed, operations)
    if body.spread_ops and (conflicts := _conflicts(attempt)):
        free, cost = cost, costs.simd(chip, executed, operations, sum(each.cycles for each in conflicts))
        cost.conflicts = banks.scaled(conflicts, cost.cycles - free.cycles)
    return cost


def _conflicts(attempt: Attempt) -> list[Conflict]:
    by_op: dict[int, list[Touch]] = {}
    for touch in attempt.log.touches:
        if id(touch.op) in attempt.function.spread_ops:
            by_op.setdefault(id(touch.op), []).append(touch)
    found = []
    for touches in by_op.values():
        op, rows, parts = touches[0].op, 0, []
        for touch in touches:
            parts.append(touch.run_rows() + rows)
            rows += touch.frame.size
        addresses = np.concatenate([touch.starts for touch in touches])
        pattern = Pattern(op.attrs["view"].name, touches[0].writes, addresses)
        accesses = np.concatenate(parts)
        found.append(banks.of_accesses(attempt.launch.chip.banks, _kind(op), op.location, pattern, accesses))
    return [each for each in found if each]


def _kind(op: Op) -> str:
    return "blocks" if "pattern" in op.attrs else "lanes"
