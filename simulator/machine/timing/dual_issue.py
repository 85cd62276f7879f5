"""How long a SIMD function takes. Its ops enter a window in order, and start out of order."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

from simulator.isa.chips import Chip
from simulator.isa.code import Block, Op, free_values, walk
from simulator.isa.dtypes import INTEGERS
from simulator.isa.modes import COMPARISONS
from simulator.machine.timing.costs import LOADS, STORES, is_vector_arithmetic, per_register

_ISSUED_ALONE = frozenset(
    {"vreduce", "vreduce_groups", "vsqueeze", "vcount_before", "vpermute", "vhistogram"}
)
_SLOW_ON_INTEGERS = frozenset({"vadd", "vsub", "vmul", "vmul_add", "vabs", "vneg", "vrange"})
_QUICK_TO_CAST = frozenset({"v:f16", "v:bf16", "v:f32"})
_LONGEST_IN_SLOT = 2  # cycles; other ops go on beside a longer one, such as `exp`
_NO_TURNS: Mapping[int, int] = {}


class _Demand(NamedTuple):
    """The cycles that some code needs of each part of the unit, and the ops that it puts into the window."""

    dispatch: float = 0
    arithmetic: float = 0
    long_ops: float = 0
    loads: float = 0
    stores: float = 0
    ops: float = 0

    def plus(self, other: "_Demand", times: float = 1) -> "_Demand":
        return _Demand(*[own + times * more for own, more in zip(self, other, strict=True)])

    def cycles(self) -> float:
        return max(self[:-1])


class _Step(NamedTuple):
    op: Op
    inputs: Sequence[int]
    latency: float


class _Code(NamedTuple):
    """A block, without the blocks inside it."""

    steps: list[_Step]
    demand: _Demand


class _Round(NamedTuple):
    """One run of a block, with the blocks inside it."""

    demand: _Demand
    path: float  # from its first op to its last result, if it ran alone
    running: float  # from a value that it carries to that value's successor
    has_barrier: bool


class Timer:
    def __init__(self, chip: Chip, body: Block, types: Sequence[str]) -> None:
        assert chip.registers
        self._chip, self._rates, self._body, self._types = chip, chip.registers, body, types
        ops = list(walk(body))
        self._blocks = [body, *(block for op in ops for block in op.blocks)]
        self._free = _parts_of_others(ops, self._blocks)
        self._code = {id(block): self._decode(block) for block in self._blocks}
        self._innermost: dict[int, _Round] = {}

    def cycles(self, runs: Mapping[int, int], turns: Mapping[int, int] = _NO_TURNS) -> int:
        """Takes the runs of each block, and the turns of UB that each op lost to conflicts, by identity."""
        whole = self._round(self._body, runs, turns)
        return self._chip.vector_latency + ceil(max(whole.path, whole.demand.cycles()))

    def _decode(self, block: Block) -> _Code:
        steps, demands = [], [_Demand()]
        for op in block.ops:
            demand, latency = self._cost(op)
            steps.append(_Step(op, [*op.args, *(v for b in op.blocks for v in free_values(b))], latency))
            if demand:
                demands.append(demand)
        total = _Demand(*map(sum, zip(*demands, strict=True)))
        return _Code(steps, total._replace(dispatch=ceil(total.dispatch / self._rates.dispatched)))

    def _cost(self, op: Op) -> tuple[_Demand | None, float]:
        """Also returns the cycles until another op can use its result."""
        name, rates, issues = op.name.removesuffix("_exact"), self._rates, self._chip.vector_issues
        if id(op) in self._free:
            return None, 0
        if name in LOADS or name in STORES:
            is_strided = op.attrs.get("pattern") == "strided"
            busy = rates.strided if is_strided else self._chip.vector_cycles.get(name, 1)
            return _Demand(1, 0, 0, busy * (name in LOADS), busy * (name in STORES), 1), rates.access
        if name == "mask_first":  # It needs no register of the window, and is there before the loads.
            return _Demand(1, 1 / issues), 0
        if not is_vector_arithmetic(name):
            return None, 0
        if name == "vdiv" and self._types[op.results[0]] in ("v:i64", "v:u64"):
            return _Demand(1, rates.wide_division, ops=1), rates.wide_division
        busy = self._busy(name, op)
        slots = busy * issues if name in _ISSUED_ALONE else busy if busy <= _LONGEST_IN_SLOT else 1
        latency = rates.latencies.get(f"{name} {op.attrs.get('kind')}") or rates.latencies.get(name)
        demand = _Demand(1, slots / issues, busy / issues * (busy > _LONGEST_IN_SLOT), 0, 0, 1)
        return demand, (latency or rates.latency) - rates.forwarded

    def _busy(self, name: str, op: Op) -> int:
        """Returns the cycles for which an op holds its unit."""
        result = self._types[op.results[0]]
        if name == "vcast":
            return 1 if {result, self._types[op.args[0]]} <= _QUICK_TO_CAST else 2
        is_slow = name in _SLOW_ON_INTEGERS and result[2:] in INTEGERS
        return per_register(self._chip, name, result[2:]) * (1 + is_slow)

    def _overlapped(self, cycles: float, ops: float, partial: float = 1) -> float:
        """Returns how long code holds back the code after it, which starts when the window has room."""
        return cycles * ops / (partial * ops + self._rates.window)

    def _round(self, block: Block, runs: Mapping[int, int], turns: Mapping[int, int]) -> _Round:
        found = self._innermost.get(id(block)) or self._schedule(block, runs, turns)
        if turns and (lost := sum(turns.get(id(op), 0) for op in block.ops) / runs[id(block)]):
            return found._replace(
                demand=found.demand.plus(_Demand(loads=lost, stores=lost)), path=found.path + lost
            )
        return found

    def _schedule(self, block: Block, runs: Mapping[int, int], turns: Mapping[int, int]) -> _Round:
        (steps, demand), rates = self._code[id(block)], self._rates
        ready: dict[int, float] = {}
        through: dict[int, float] = {}  # what each loop adds to a running value
        entered = end = 0.0
        has_barrier = False
        for op, inputs, latency in steps:
            start = max([entered, *[ready[value] for value in inputs if value in ready]])
            if op.name == "mem_bar":
                entered = start = max(entered, end) + rates.barrier
                has_barrier = True
            elif op.blocks:
                demand, before, through[id(op)] = demand.plus(_Demand(rates.loop_start)), demand.ops, 0
                waits = False
                for inner in op.blocks:
                    if trips := runs.get(id(inner), 0) / runs.get(id(block), 1):
                        each = self._round(inner, runs, turns)
                        demand, waits = demand.plus(each.demand, trips), waits or each.has_barrier
                        latency += self._repeated(each, trips)
                        through[id(op)] += trips * each.running
                has_barrier |= waits
                start = max(start, end if waits else entered + rates.loop_start)
                entered = start + (latency if waits else self._overlapped(latency, demand.ops - before))
            end = max(end, start + latency)
            for result in op.results:
                ready[result] = start + latency
        carried = zip(block.params[1:], block.yields, strict=False)
        running = max([_chain(steps, through, *pair) for pair in carried], default=0)
        found = _Round(demand, end, running, has_barrier)
        if not through:
            self._innermost[id(block)] = found
        return found

    def _repeated(self, each: _Round, trips: float) -> float:
        """`trips` is a mean, so it is below 1 for the arm of a branch."""
        first = max(each.path, each.demand.cycles())
        # A round of two windows or more overlaps its neighbours no further than any other code does.
        fits = min(max(2 - each.demand.ops / self._rates.window, 0), 1)
        partial = 1 + fits * (self._rates.partial_rounds - 1)
        held = each.path if each.has_barrier else self._overlapped(each.path, each.demand.ops, partial)
        return first * min(trips, 1) + max(trips - 1, 0) * max(each.demand.cycles(), each.running, held)


def _chain(steps: Sequence[_Step], through: Mapping[int, float], first: int, last: int) -> float:
    """Returns the cycles from one value to another, or 0 if that does not follow from it."""
    ready = {first: 0.0}
    for op, inputs, latency in steps:
        if times := [ready[value] for value in inputs if value in ready]:
            ready |= dict.fromkeys(op.results, max(times) + through.get(id(op), latency))
    return ready.get(last, 0)


def _parts_of_others(ops: Sequence[Op], blocks: Sequence[Block]) -> set[int]:
    """Returns the ops that are no instructions: fixed masks, and parts of `ExpSub` and of comparisons."""
    varying = {value for block in blocks for value in block.params}
    made: dict[int, Op] = {}
    free = set()
    for op in ops:
        source = made.get(op.args[0]) if op.args else None
        if op.blocks or not varying.isdisjoint(op.args):
            varying.update(op.results)
        elif op.name == "mask_first":
            free.add(id(op))
        if source and (source.name, op.name) == ("vsub", "vexp"):
            free.add(id(source))
        elif source and op.name == "vand" and source.name[1:] in COMPARISONS:
            free.add(id(op))
        made |= dict.fromkeys(op.results, op)
    return free
