"""What is known of a vector function before it runs."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from simulator.isa import dtypes
from simulator.isa.chips import THREADS
from simulator.isa.code import Block, Op, free_values, walk
from simulator.isa.instructions import Instruction
from simulator.isa.operations import OPERATIONS
from simulator.machine.timing.costs import is_vector_arithmetic
from simulator.machine.units.vector import registers
from simulator.machine.units.vector.loops import Recurrence

FACTS = ("block_idx", "block_num", "sub_block_idx", "thread_idx")


def _is_pure(op: Op) -> bool:
    return op.name in OPERATIONS and OPERATIONS[op.name].pure


class Batching(NamedTuple):
    """How the iterations of a loop can run at once."""

    counters: dict[int, tuple[int, int]]  # by carried value: the sign and the stride with which it counts
    ops: list[Op]  # those that use no other carried value
    recurrence: Recurrence | None  # the rest, such as a running sum


class Body:
    def __init__(self, instruction: Instruction) -> None:
        assert instruction.body
        self.mode, self.attrs, self.location = instruction.name, instruction.attrs, instruction.location
        self.block, self.types = instruction.body, instruction.types
        self.threads = self.attrs["x"] * self.attrs["y"] * self.attrs["z"] if self.mode == "simt" else 1
        self.ops, self.captured = list(walk(self.block)), free_values(self.block)
        self.producers = {value: op for op in self.ops for value in op.results}
        self.operations = {
            id(op): registers.operation(op, [self.types[value] for value in (*op.args, *op.results)])
            for op in self.ops
            if _is_pure(op) and op.name not in FACTS
        }
        blocks = [self.block, *(block for op in self.ops for block in op.blocks)]
        self._names = {id(block): Counter(op.name for op in block.ops) for block in blocks}
        self._elements = {id(block): sum(map(self._elements_of, block.ops)) for block in blocks}
        self.batchings = {id(op): self._batching(op) for op in self.ops if op.name == "for"}
        self._thread_ops: dict[int, int] = {}
        self.spread_ops = {  # Only these can meet themselves in a bank.
            id(op)
            for op in self.ops
            if op.name in ("vgather", "vstore_scattered") or op.attrs.get("pattern") == "strided"
        }

    def executed(self, rows_run: dict[int, int]) -> dict[str, int]:
        """Counts the executions of each kind of op, from those of each block."""
        executed: dict[str, int] = {}
        for block, rows in rows_run.items():
            for name, count in self._names[block].items():
                executed[name] = executed.get(name, 0) + count * rows
        return executed

    def operations_run(self, rows_run: dict[int, int]) -> int:
        """Counts one operation for each element that arithmetic worked on."""
        return sum(self._elements[block] * rows for block, rows in rows_run.items())

    def _elements_of(self, op: Op) -> int:
        types = [self.types[value] for value in (*op.args, *op.results)]
        if self.mode == "simt":  # A thread's integers are mostly addresses.
            return int(id(op) in self.operations and bool(op.args) and types[-1] in dtypes.FLOATS)
        lanes = [dtypes.lanes_of(each[2:]) for each in types if each.startswith("v:")]
        return min(lanes, default=0) if is_vector_arithmetic(op.name) else 0

    def thread_ops(self, block: Block) -> int:
        """Returns what one execution of a block costs a thread. A loop's body also counts and compares."""
        if id(block) not in self._thread_ops:
            self._thread_ops[id(block)] = 2 * bool(block.params) + sum(map(self._weight_of, block.ops))
        return self._thread_ops[id(block)]

    def _weight_of(self, op: Op) -> int:
        name = op.name
        if name in ("div", "rem"):
            if self.types[op.results[0]] in dtypes.FLOATS:
                name = "fdiv"
            else:  # A scalar from outside the function is taken for a constant.
                name = "div_by_constant" if op.args[1] in self.captured else "div"
        return THREADS.ops.get(name, int(name not in (*FACTS, "bitcast", "expect_inside")))

    @cached_property
    def waits(self) -> dict[int, int]:
        """Numbers the loads. Those with the same number are under way together."""
        depths: dict[int, int] = {}  # the loads that must deliver its address, one after another
        numbers: dict[tuple[int, int], int] = {}
        waits, stretch = {}, 0
        ends = {id(list(walk(op.blocks[0]))[-1]) for op in self.ops if op.name == "for" and op.blocks[0].ops}
        for op in self.ops:
            if op.name in ("load", "if"):
                depth = max((depths[at] + 1 for at in self.sources(op.args) if at in depths), default=0)
            if op.name == "load":
                depths[id(op)], waits[id(op)] = depth, numbers.setdefault((stretch, depth), len(numbers))
            # No load can be moved across these.
            stretch += bool(op.name in ("for", "store") or id(op) in ends or (op.name == "if" and depth))
        return waits

    def _counter(self, param: int, yielded: int, varying: set[int]) -> tuple[int, int] | None:
        op = self.producers.get(yielded)
        if not op or op.name not in ("add", "sub") or self.types[param] not in dtypes.SIGNED:
            return None
        counter, stride = op.args[::-1] if op.name == "add" and op.args[1] == param else op.args
        return (1 if op.name == "add" else -1, stride) if counter == param and stride not in varying else None

    def _batching(self, loop: Op) -> Batching | None:
        """Returns None if the loop must be stepped, as when a running value is stored in each round."""
        body = loop.blocks[0]
        inside = list(walk(body))
        if any(op.name in ("sync_threads", "print") for op in inside):
            return None
        varying = {*body.params, *(value for op in inside for value in op.results)}
        carried = dict(enumerate(zip(body.params[1:], body.yields, strict=True)))
        counters = {at: found for at, pair in carried.items() if (found := self._counter(*pair, varying))}
        running = {at: pair for at, pair in carried.items() if at not in counters}
        if not running:
            return Batching(counters, body.ops, None)
        if self.mode == "simt":
            return None
        dependent, free, serial = {param for param, _ in running.values()}, [], []
        for op in body.ops:
            if dependent.isdisjoint(
                [*op.args, *(value for block in op.blocks for value in free_values(block))]
            ):
                free.append(op)
            elif id(op) in self.operations and op.name not in ("div", "rem"):  # Those check their divisor.
                serial.append((self.operations[id(op)], op))
                dependent.update(op.results)
            else:
                return None
        return Batching(counters, free, Recurrence(running, serial))

    @cached_property
    def _inputs(self) -> dict[int, list[int]]:
        inputs: dict[int, list[int]] = {}
        for op in self.ops:
            for position, result in enumerate(op.results):
                inputs[result] = [block.yields[position] for block in op.blocks] or op.args
                if op.name == "for":
                    inputs[result].append(op.args[3 + position])
                    inputs[op.blocks[0].params[1 + position]] = inputs[result]
        return inputs

    def sources(self, values: Sequence[int]) -> set[int]:
        """Returns the identity of every op from whose result these values are computed."""
        seen, pending = set(values), list(values)
        while pending:
            fresh = set(self._inputs.get(pending.pop(), ())) - seen
            seen |= fresh
            pending += fresh
        return {id(self.producers[value]) for value in seen if value in self.producers}

    def packing_advice(self, access: Op) -> str:
        """Names the note for a plain load or store beside a cast, if there is one. Casts do not pack."""
        if access.attrs.get("pattern") != "norm":
            return ""
        casts = [op for op in self.ops if op.name == "vcast"]
        lanes = {
            id(op): [dtypes.lanes_of(self.types[v][2:]) for v in (op.args[0], *op.results)] for op in casts
        }
        if access.name == "vload":
            widens = any(op.args[0] in access.results and lanes[id(op)][0] > lanes[id(op)][1] for op in casts)
            return "unpack-first" * widens
        narrows = any(op.results[0] in access.args and lanes[id(op)][0] < lanes[id(op)][1] for op in casts)
        return "pack-on-store" * narrows

    @cached_property
    def feeds(self) -> dict[int, set[int]]:
        """Maps each store to the ops that must have delivered before it can start."""
        return {id(op): self.sources(op.args) for op in self.ops if "store" in op.name}

    @cached_property
    def idle_loads(self) -> set[int]:
        """The loads whose registers nothing uses, so that it cannot matter what they read."""
        used = [value for op in self.ops if not _is_pure(op) for value in op.args]
        used += [value for op in self.ops for block in op.blocks for value in block.yields]
        return {id(op) for op in self.ops if op.name == "vload"} - self.sources(used)
