"""Turns the scalar part of a program into a Python generator, which issues instructions to a core.

Interpreting scalar ops one by one would cost more than everything else together. The generated source
holds only numbers and names of our own: whatever else a program supplies is passed in by reference.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.program import Block, Op, Program, walk
from simulator.errors import fault
from simulator.isa import dtypes
from simulator.machine import local_sync, scalar_unit
from simulator.machine.core import Core
from simulator.machine.cube import mmad
from simulator.machine.signals import barrier
from simulator.machine.strided import handlers as strided
from simulator.machine.transfers import transfer
from simulator.machine.vector.function import VectorFunction

_MAX_LOOP_DEPTH = 18  # Python's own limit is 20

Handler = Callable[[Core, Op, tuple[Any, ...], Any], Any]
# From a core and the launch's scalars, a generator that yields whenever other cores should get a turn.
Stream = Callable[[Core, Sequence[Any]], Iterator[None]]

HANDLERS: dict[str, Handler] = {
    "copy": transfer,
    "fill": transfer,
    "mmad": mmad,
    "barrier": barrier,
    **dict.fromkeys(("lock", "lock_buffers"), local_sync.lock),
    **dict.fromkeys(("unlock", "unlock_buffers"), local_sync.unlock),
    "set_flag": local_sync.set_flag,
    "wait_flag": local_sync.wait_flag,
    "cross_set": lambda core, *rest: core.launch.cross_sync.set(core, *rest),
    "cross_wait": lambda core, *rest: core.launch.cross_sync.wait(core, *rest),
    "load": scalar_unit.load,
    "store": scalar_unit.store,
    "print": scalar_unit.print_values,
    "print_tile": scalar_unit.print_tile,
    "expect_inside": scalar_unit.expect_inside,
    "unsupported": scalar_unit.unsupported,
    **strided.HANDLERS,
}
_TAKES_JUNK = {"store": 3, "print": 0, "expect_inside": 0, **strided.TAKES_JUNK}  # from this operand on
_WRAPPING = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "neg": "-{}", "convert": "{}"}
_EXACT = {
    **{name: f"{{}} {sign} {{}}" for name, sign in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="))},
    **{name: f"{{}} {sign} {{}}" for name, sign in (("eq", "=="), ("ne", "!="))},
    **{name: f"{{}} {sign} {{}}" for name, sign in (("and", "&"), ("or", "|"), ("xor", "^"))},
    "min": "{0} if {0} < {1} else {1}",
    "max": "{0} if {0} > {1} else {1}",
    "select": "{1} if {0} else {2}",
    "div": "{0} // {1} if {0} >= 0 < {1} else {slow}",
    "rem": "{0} % {1} if {0} >= 0 < {1} else {slow}",
}
_CORE_FACTS = {
    "block_idx": "core.block",
    "block_num": "core.launch.blocks",
    "sub_block_idx": "core.sub_block",
}


@lru_cache(maxsize=16)
def _compiled(source: str) -> CodeType:
    return compile(source, "<scalar stream>", "exec")


def compile_stream(program: Program, kind: str) -> Stream:
    return _Writer(program, kind).function()


class _Writer:
    def __init__(self, program: Program, kind: str) -> None:
        self.program, self.kind = program, kind
        self.constants = {v: scalar_unit.held(n, program.types[v]) for v, n in program.constants.items()}
        self.lines = ["def stream(core, scalars):", " budget = core.launch.budget", " c0 = ()"]
        self.lines += [f" v{value} = scalars[{position}]" for position, value in enumerate(program.scalars)]
        self.names: dict[str, Any] = {"need": scalar_unit.need, "indices": scalar_unit.loop_indices}
        self.names["got_past"] = scalar_unit.got_past
        # Values that may hold junk, because they come from memory. Only those pay for the checks.
        self.from_memory: set[int] = set()
        self.loads = any(op.name == "load" for op in walk(program.body))

    def function(self) -> Stream:
        self.block(self.program.body, 1, 0)
        self.lines += [" return", " yield"]
        exec(_compiled("\n".join(self.lines)), self.names)
        return self.names["stream"]

    def emit(self, indent: int, line: str) -> None:
        self.lines.append(" " * indent + line)

    def reference(self, thing: object) -> str:
        name = f"r{len(self.names)}"
        self.names[name] = thing
        return name

    def value(self, value: int) -> str:
        if value not in self.constants:
            return f"v{value}"
        known = self.constants[value]
        return f"({known:d})" if isinstance(known, int) else self.reference(known)

    def needed(self, value: int, op: Op, use: str, loops: int) -> str:
        """Returns the expression for a value that must not be junk."""
        if value not in self.from_memory:
            return self.value(value)
        return f"need(core, {self.reference(op)}, {self.value(value)}, {self.reference(use)}, c{loops})"

    def last_load(self, values: Sequence[int]) -> str:
        """Returns the expression for the epoch of the last scalar load that went into some values, or 0."""
        epochs = [f"e{value}" for value in values if value in self.from_memory]
        return f"max({', '.join(epochs)})" if len(epochs) > 1 else "".join(epochs) or "0"

    def await_loads(self, indent: int, values: Sequence[int]) -> None:
        """The scalar unit cannot use a value before its load has finished."""
        if self.loads and not self.from_memory.isdisjoint(values):
            self.emit(indent, f"got_past(core, {self.last_load(values)})")

    def note_loads(self, indent: int, op: Op) -> None:
        if self.loads and op.results[0] in self.from_memory:
            epoch = "core.scalar.epoch" if op.name == "load" else self.last_load(op.args)
            self.emit(indent, f"e{op.results[0]} = {epoch}")

    def assign(self, indent: int, targets: list[int], sources: list[int]) -> None:
        if self.loads and targets:
            epochs = ", ".join(self.last_load([source]) for source in sources)
            self.emit(indent, f"{', '.join(f'e{target}' for target in targets)} = {epochs}")
            self.from_memory.update(targets)
        if targets:
            self.emit(
                indent, f"{', '.join(map(self.value, targets))} = {', '.join(map(self.value, sources))}"
            )

    def block(self, block: Block, indent: int, loops: int) -> None:
        self.emit(indent, "pass")
        for op in block.ops:
            if op.name in ("for", "while"):
                self.loop(op, indent, loops)
            elif op.name == "if":
                self.await_loads(indent, op.args)
                heads = f"if {self.needed(op.args[0], op, 'branch', loops)}:", "else:"
                for head, arm in zip(heads, op.blocks, strict=True):
                    self.emit(indent, head)
                    self.block(arm, indent + 1, loops)
                    self.assign(indent + 1, op.results, arm.yields)
            elif op.name == "on_core":
                if op.attrs["core"] == self.kind:
                    self.block(op.blocks[0], indent, loops)
            elif OPS[op.name].pure:
                self.emit(indent, f"v{op.results[0]} = {self.expression(op)}")
                self.note_loads(indent, op)
            else:
                self.call(op, indent, loops)

    def loop(self, op: Op, indent: int, loops: int) -> None:
        if loops == _MAX_LOOP_DEPTH:
            raise fault("limit-exceeded.nesting", op.location, limit=_MAX_LOOP_DEPTH)
        first, body, where = op.blocks[0], op.blocks[-1], self.reference(op.location)
        counted = op.name == "for"
        carried = first.params[counted:]
        self.assign(indent, carried, op.args[3 * counted :])
        if counted:
            self.await_loads(indent, op.args[:3])
            bounds = ", ".join(self.needed(value, op, "branch", loops) for value in op.args[:3])
            self.emit(indent, f"for v{first.params[0]} in indices({bounds}, {where}):")
            variable = f"({self.reference(op.attrs['variable'])}, v{first.params[0]})"
            self.emit(indent + 1, f"c{loops + 1} = (*c{loops}, {variable})")
        else:
            self.emit(indent, "while True:")
            self.emit(indent + 1, f"c{loops + 1} = c{loops}")
            self.block(first, indent + 1, loops + 1)
            self.await_loads(indent + 1, first.yields[:1])
            self.emit(indent + 1, f"if not {self.needed(first.yields[0], op, 'branch', loops)}: break")
            self.assign(indent + 1, body.params, carried)
        self.emit(indent + 1, f"budget.fuel -= {1 + sum(1 for block in op.blocks for _ in walk(block))}")
        self.emit(indent + 1, f"if budget.fuel < 0: budget.refuel({where}); yield")
        self.block(body, indent + 1, loops + 1)
        self.assign(indent + 1, carried, body.yields)
        self.assign(indent, op.results, carried)

    def call(self, op: Op, indent: int, loops: int) -> None:
        handler: Handler
        if op.name in ("simd", "simt"):
            function = VectorFunction(self.program, op)
            handler, args = function.issue, [self.value(value) for value in function.captured]
            self.await_loads(indent, function.captured)
        else:
            strict = _TAKES_JUNK.get(op.name, len(op.args))
            args = [self.needed(value, op, "address", loops) for value in op.args[:strict]]
            handler, args = HANDLERS[op.name], args + [self.value(value) for value in op.args[strict:]]
            self.await_loads(indent, op.args)
        operands = "".join(f"{arg}, " for arg in args)
        call = f"{self.reference(handler)}(core, {self.reference(op)}, ({operands}), c{loops})"
        self.from_memory.update(op.results)
        if op.results:
            self.emit(indent, f"v{op.results[0]} = {call}")
            self.note_loads(indent, op)
        else:
            self.emit(indent, f"{call}")
            self.emit(indent, "if core.backlog and core.must_pause(): yield")

    def expression(self, op: Op) -> str:
        if op.name in _CORE_FACTS:
            return _CORE_FACTS[op.name]
        types = [self.program.types[value] for value in (*op.args, *op.results)]
        args = [self.value(value) for value in op.args]
        slow = f"{self.reference(scalar_unit.operation(op, types))}(core, {', '.join(args)})"
        if not self.from_memory.isdisjoint(op.args):
            self.from_memory.update(op.results)
        elif dtypes.INTEGERS.issuperset(types):
            if op.name in _EXACT:
                return _EXACT[op.name].format(*args, slow=slow)
            if op.name in _WRAPPING and types[-1] != "i1":
                low, high = dtypes.limits_of(types[-1])
                return f"t if {low} <= (t := {_WRAPPING[op.name].format(*args)}) <= {high} else {slow}"
        return slow
