"""Run-time branches and loops over carried variables, given as dicts of staged values by name."""

from collections.abc import Callable, Sequence
from typing import Any

from simulator.compiler.ir.ops import OPS
from simulator.compiler.staging import folding, trees
from simulator.compiler.staging.builder import current
from simulator.compiler.staging.errors import staging_error
from simulator.compiler.staging.folding import Value
from simulator.isa.code import Block
from simulator.isa.dtypes import BITS

Carried = dict[str, Any]


def branch(condition: Value, then: Callable[[], Carried], otherwise: Callable[[], Carried]) -> Carried:
    """Stages both arms. Returns what they yield, chosen by the condition."""
    builder = current()
    with builder.block() as first:
        taken = then()
        first.yields.extend(builder.ids(left := trees.flatten(taken)))
    with builder.block() as second:
        other = otherwise()
        _require_same_types(taken, other, "arms-differ")
        second.yields.extend(builder.ids(right := trees.flatten(other)))
    differing = [index for index, value in enumerate(left) if value is not right[index]]
    if (
        _may_run_untaken(first)
        and _may_run_untaken(second)
        and all(left[index].type in BITS for index in differing)
    ):
        scope = builder.scopes[-1]
        scope.block.ops.extend(first.ops + second.ops)
        results = [_select(condition, left[index], right[index]) for index in differing]
    else:
        for block in (first, second):
            block.yields[:] = [block.yields[index] for index in differing]
        results = builder.emit("if", [condition], [left[index].type for index in differing], [first, second])
    for index, result in zip(differing, results, strict=True):
        ends = (*left[index].range, *right[index].range)
        result.range = (min(ends), max(ends)) if left[index].range[0] <= left[index].range[1] else (0, -1)
        left[index] = result
    return trees.rebuild(taken, left)


def counted_loop(
    variable: str, bounds: Sequence[Value], carried: Carried, body: Callable[[Value, Carried], Carried]
) -> Carried:
    """Stages a loop over a start, a stop and a step."""
    builder, initial = current(), trees.flatten(carried)
    with builder.block() as block:
        index = builder.parameter("i32", folding.loop_range(*bounds))
        _close_iteration(block, carried, body(index, _parameters(carried, initial)))
    results = builder.emit("for", [*bounds, *initial], [v.type for v in initial], [block], variable=variable)
    return trees.rebuild(carried, results)


def while_loop(
    carried: Carried, condition: Callable[[Carried], Value], body: Callable[[Carried], Carried]
) -> Carried:
    builder, initial = current(), trees.flatten(carried)
    with builder.block() as test:
        test.yields.extend(builder.ids([condition(_parameters(carried, initial))]))
    with builder.block() as block:
        _close_iteration(block, carried, body(_parameters(carried, initial)))
    return trees.rebuild(carried, builder.emit("while", initial, [v.type for v in initial], [test, block]))


def _parameters(carried: Carried, initial: list[Value]) -> Carried:
    return trees.rebuild(carried, [current().parameter(value.type) for value in initial])


def _close_iteration(block: Block, before: Carried, after: Carried) -> None:
    _require_same_types(before, after, "carried-type")
    block.yields.extend(current().ids(trees.flatten(after)))


def _require_same_types(before: Carried, after: Carried, rule: str) -> None:
    for name in before:
        first, second = (
            trees.structure_text(side[name], lambda leaf: leaf.signature()) for side in (before, after)
        )
        if first != second:
            raise staging_error(rule, name=name, first=first, second=second)


def _may_run_untaken(block: Block) -> bool:
    """Returns whether an arm may run even when it is not taken."""
    return all(OPS[op.name].pure and op.name not in ("div", "rem") for op in block.ops)


def _select(condition: Value, left: Value, right: Value) -> Value:
    builder = current()
    for value in (left, right):
        if not builder.is_in_scope(value):  # The ops of its arm were just moved into this block.
            value.scope = builder.scopes[-1]
    return builder.emit("select", [condition, left, right], [left.type])[0]
