"""Collects ops into a `Program`. Pure ops are folded, reused when equal, and dropped when unused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.program import Program
from simulator.compiler.ir.serial import MAX_DEPTH, MAX_OPS
from simulator.compiler.staging import folding
from simulator.compiler.staging.errors import here, reject, staging_error
from simulator.compiler.staging.folding import Range, Value
from simulator.diagnostics import Location
from simulator.isa.code import Block, Op
from simulator.isa.declarations import Buffer, CrossFlag, Flag, Mutex
from simulator.isa.dtypes import INTEGERS, wrap
from simulator.isa.modes import COMPARISONS

B = TypeVar("B", bound="Builder")

active: ContextVar["Builder | None"] = ContextVar("builder", default=None)


def current() -> "Builder":
    builder = active.get()
    if builder is None:
        raise staging_error("outside-kernel")
    return builder


def current_of(kind: type[B], key: str) -> B:
    """Returns the active builder. Raises the diagnostic `key` if it belongs to another dialect."""
    builder = current()
    if not isinstance(builder, kind):
        raise reject(key)
    return builder


class Scope:
    """A block under construction. `place` is its innermost region, as the op table names it."""

    def __init__(self, place: str) -> None:
        self.place = place
        self.block = Block([], [], [])
        self.shared: dict[Any, Value] = {}


class Builder:
    def __init__(self, name: str, dialect: str, chip: str) -> None:
        self.name, self.dialect, self.chip = name, dialect, chip
        self.types: list[str] = []
        self.scalars: list[int] = []
        self.buffers: list[Buffer] = []
        self.mutexes: list[Mutex] = []
        self.flags: list[Flag] = []
        self.cross_flags: list[CrossFlag] = []
        self.scopes = [Scope("top")]
        self.statements = 0
        self.interpreters: dict[Any, Any] = {}  # by function
        self.calling: list[Any] = []  # the functions being inlined, the kernel first
        self._constants: dict[tuple[str, str], tuple[Value, int | float]] = {}
        self._op_count = 0

    @property
    def place(self) -> str:
        return self.scopes[-1].place

    @property
    def core(self) -> str:
        """Returns "cube", "vector" or, outside both, "top"."""
        return "vector" if self.place in ("simd", "simt") else self.place

    def constant(self, number: int | float, dtype: str) -> Value:
        number = wrap(int(number), dtype) if dtype in INTEGERS else float(number)
        key = (dtype, repr(number))  # as text, so that 0.0 and -0.0 differ
        if key not in self._constants:
            known = (number, number) if isinstance(number, int) else None
            self._constants[key] = self._value(dtype, None, known), number
        return self._constants[key][0]

    def launch_value(self, dtype: str, known: Range | None = None) -> Value:
        """Returns the next value that a launch supplies."""
        value = self._value(dtype, None, known)
        self.scalars.append(value.id)
        return value

    def add_tensor_argument(self, name: str, location: Location) -> int:
        """Declares the next buffer that a launch supplies, and returns its index."""
        self.buffers.append(Buffer(name, "gm", "argument", 0, 1, location))
        return len(self.buffers) - 1

    def parameter(self, type: str, known: Range | None = None) -> Value:
        """Adds a parameter to the innermost block."""
        value = self._value(type, self.scopes[-1], known)
        self.scopes[-1].block.params.append(value.id)
        return value

    def emit(
        self,
        name: str,
        args: Sequence[Value] = (),
        results: Sequence[str] = (),
        blocks: Sequence[Block] = (),
        /,
        **attrs: Any,
    ) -> list[Value]:
        self._op_count += 1
        ids, location = self.prepare_op(args, self._op_count)
        scope = self.scopes[-1]
        values = [self._value(type, scope) for type in results]
        scope.block.ops.append(Op(name, ids, [v.id for v in values], attrs, [*blocks], location))
        return values

    def prepare_op(self, args: Sequence[Value], count: int) -> tuple[list[int], Location]:
        """Checks the limit on ops for the `count`-th one, and returns its operand ids and its location."""
        if count > MAX_OPS:
            raise reject("limit-exceeded.staging-ops", limit=MAX_OPS)
        return self.ids(args), here()

    def compute(self, name: str, args: Sequence[Value], result: str, /, **attrs: Any) -> Value:
        """Emits an op with one result, unless it is pure and an enclosing block already has it."""
        if not OPS[name].pure:
            return self.emit(name, args, [result], **attrs)[0]
        key = (name, result, *args, *attrs.values())
        for scope in self.scopes:
            if key in scope.shared:
                return scope.shared[key]
        value = self.scopes[-1].shared[key] = self.emit(name, args, [result], **attrs)[0]
        return value

    def binary(self, name: str, left: Value, right: Value) -> Value:
        """Emits a scalar op on two values of one type."""
        result = "i1" if name in COMPARISONS else left.type
        if left.type not in INTEGERS:
            return self.compute(name, (left, right), result)
        return folding.same_as_operand(name, left, right) or self.compute_in_range(
            name, (left, right), result, folding.result_range(name, left, right, result)
        )

    def convert(self, value: Value, dtype: str) -> Value:
        if value.type == dtype:
            return value
        known = folding.range_if_fits(value.range, dtype) if dtype in INTEGERS else None
        return self.compute_in_range("convert", (value,), dtype, known)

    def compute_in_range(self, name: str, args: Sequence[Value], result: str, known: Range | None) -> Value:
        """Emits a pure op whose result lies in a known range."""
        if known and known[0] == known[1]:
            return self.constant(known[0], result)
        value = self.compute(name, args, result)
        value.range = known or value.range
        return value

    def unsupported(self, feature: str) -> None:
        """Marks a vendor feature that the simulator lacks. It stops only a run that reaches it."""
        self.emit("unsupported", feature=feature)

    def ids(self, values: Sequence[Value]) -> list[int]:
        if not all(map(self.is_in_scope, values)):
            raise staging_error("value-out-of-scope")
        return [value.id for value in values]

    def is_in_scope(self, value: Value) -> bool:
        return value.scope is None or value.scope in self.scopes

    @contextmanager
    def block(self, place: str | None = None) -> Iterator[Block]:
        """Collects the ops of a nested block, to be handed to `emit` afterwards."""
        block = self.open_block(place)
        try:
            yield block
        finally:
            self.scopes.pop()

    def open_block(self, place: str | None = None) -> Block:
        """Starts a nested block. The caller ends it by popping `scopes`."""
        if len(self.scopes) >= MAX_DEPTH:
            raise reject("limit-exceeded.staging-depth", limit=MAX_DEPTH)
        self.scopes.append(Scope(place or self.place))
        return self.scopes[-1].block

    def emit_if(self, condition: Value, action: Callable[[], None]) -> None:
        """Emits an `if` with no `else` around the ops that `action` emits."""
        with self.block() as taken:
            action()
        self.emit("if", [condition], (), [taken, Block([], [], [])])

    @contextmanager
    def activated(self) -> Iterator[None]:
        token = active.set(self)
        try:
            yield
        finally:
            active.reset(token)

    def finish(self) -> Program:
        body, used = self.scopes[0].block, set[int]()
        _drop_unused(body, used)
        constants = {value.id: number for value, number in self._constants.values() if value.id in used}
        tables = (self.buffers, self.mutexes, self.flags, self.cross_flags)
        return Program(self.name, self.dialect, self.chip, self.types, constants, self.scalars, *tables, body)

    def _value(self, type: str, scope: Scope | None, known: Range | None = None) -> Value:
        self.types.append(type)
        return Value(len(self.types) - 1, type, scope, known)


def _drop_unused(block: Block, used: set[int]) -> None:
    used.update(block.yields)
    kept = []
    for op in reversed(block.ops):
        if not OPS[op.name].pure or not used.isdisjoint(op.results):
            for inner in op.blocks:
                _drop_unused(inner, used)
            used.update(op.args)
            kept.append(op)
    block.ops[:] = reversed(kept)
