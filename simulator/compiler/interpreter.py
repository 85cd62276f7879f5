"""The plain definition of a program's scalar code: run op by op, as a stream for the machine's port."""

from collections.abc import Generator, Sequence
from typing import Any

from simulator.compiler.calls import instruction_of, operands_of, steps_per_round, values_used
from simulator.compiler.ir.program import Program
from simulator.diagnostics import Context
from simulator.isa.code import Block, Op
from simulator.isa.instructions import INSTRUCTIONS, Call, Instruction
from simulator.machine.core import Core
from simulator.machine.units import scalar

Calls = Generator[Call | None, Any, None]


class Interpreter:
    """`instructions` is shared by all cores, so that each op is decoded once."""

    def __init__(
        self, program: Program, instructions: dict[int, Instruction], core: Core, scalars: Sequence[Any]
    ) -> None:
        self.program, self.instructions, self.core = program, instructions, core
        self.values = {value: scalar.held(n, program.types[value]) for value, n in program.constants.items()}
        self.values.update(zip(program.scalars, scalars, strict=True))
        self.loaded_at: dict[int, int] = {}  # by value: the epoch of the last scalar load that went into it

    def block(self, block: Block, context: Context) -> Calls:
        for op in block.ops:
            if op.name == "for":
                yield from self._for(op, context)
            elif op.name == "while":
                yield from self._while(op, context)
            elif op.name == "if":
                arm = op.blocks[not self._decide(op, op.args, context)[0]]
                yield from self.block(arm, context)
                self._assign(op.results, arm.yields)
            elif op.name == "on_core":
                if op.attrs["core"] == self.core.kind:
                    yield from self.block(op.blocks[0], context)
            elif op.name in INSTRUCTIONS:
                yield from self._call(op, context)
            else:
                self.values[op.results[0]] = self._compute(op)
                self.loaded_at[op.results[0]] = self._last_load(op.args)

    def _compute(self, op: Op) -> Any:
        core = self.core
        facts = {"block_idx": core.block, "block_num": core.launch.blocks, "sub_block_idx": core.sub_block}
        if op.name in facts:
            return facts[op.name]
        types = [self.program.types[value] for value in (*op.args, *op.results)]
        return scalar.operation(op, types)(*[self.values[value] for value in op.args])

    def _last_load(self, values: Sequence[int]) -> int:
        return max([self.loaded_at.get(value, 0) for value in values], default=0)

    def _assign(self, targets: Sequence[int], sources: Sequence[int]) -> None:
        for table in (self.values, self.loaded_at):
            table.update(zip(targets, [table.get(source, 0) for source in sources], strict=True))

    def _decide(self, op: Op, values: Sequence[int], context: Context) -> list[int]:
        scalar.await_loads(self.core, self._last_load(values))
        return [
            scalar.need(self.core, op.location, self.values[value], "branch", context) for value in values
        ]

    def _round(self, loop: Op, carried: list[int], context: Context) -> Calls:
        budget = self.core.launch.budget
        budget.fuel -= steps_per_round(loop)
        if budget.fuel < 0:
            budget.refuel(loop.location)
            yield None
        yield from self.block(loop.blocks[-1], context)
        self._assign(carried, loop.blocks[-1].yields)

    def _for(self, op: Op, context: Context) -> Calls:
        variable, *carried = op.blocks[0].params
        self._assign(carried, op.args[3:])
        start, stop, step = self._decide(op, op.args[:3], context)
        for self.values[variable] in scalar.loop_indices(start, stop, step, op.location):
            yield from self._round(op, carried, (*context, (op.attrs["variable"], self.values[variable])))
        self._assign(op.results, carried)

    def _while(self, op: Op, context: Context) -> Calls:
        test, body = op.blocks
        self._assign(test.params, op.args)
        while True:
            yield from self.block(test, context)
            if not self._decide(op, test.yields, context)[0]:
                break
            self._assign(body.params, test.params)
            yield from self._round(op, test.params, context)
        self._assign(op.results, test.params)

    def _call(self, op: Op, context: Context) -> Calls:
        def get(value: int, takes_junk: bool) -> Any:
            held = self.values[value]
            return held if takes_junk else scalar.need(self.core, op.location, held, "address", context)

        scalar.await_loads(self.core, self._last_load(values_used(op)))
        operands = [
            get(values, junk) if isinstance(values, int) else tuple(get(value, junk) for value in values)
            for values, junk in operands_of(op)
        ]
        if id(op) not in self.instructions:
            self.instructions[id(op)] = instruction_of(self.program, op)
        result = yield Call(self.instructions[id(op)], operands, context)
        for value in op.results:
            self.values[value], self.loaded_at[value] = result, self.core.scalar.epoch * (op.name == "load")
