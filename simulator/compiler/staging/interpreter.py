"""Runs a function's statements once, turning the control flow that depends on the run into ops.

Simple statements are executed by Python itself, with the function's variables as their globals.
"""

import ast
import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from simulator.compiler.staging import control, errors, source, trees
from simulator.compiler.staging.builder import current
from simulator.compiler.staging.conditions import Conditions
from simulator.compiler.staging.control import Carried
from simulator.compiler.staging.errors import staging_error
from simulator.compiler.staging.expressions import INTERPRETER, Compiler
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, as_value
from simulator.diagnostics import Line
from simulator.errors import KernelError

MAX_STATEMENTS = 200_000
_ITEM = "__item__"


class RunTimeRange:
    """What a `for` statement iterates over to become a loop of the program."""

    def __init__(self, start: Index, stop: Index, step: Index) -> None:
        self.start, self.stop, self.step = start, stop, step

    def __iter__(self) -> Iterator[Any]:
        raise staging_error("range-outside-for")


class Jump(NamedTuple):
    """A `break`, `continue` or `return` that has not yet reached its loop or function."""

    keyword: str
    line: int
    value: Any = None


class Interpreter(Conditions):
    """Stages the calls of one function. A dialect's rules are a subclass that overrides the first methods."""

    rerouted: frozenset[str] = frozenset({"min", "max", "any", "all", "bool"})
    reroutes_in_callees = True  # whether that also holds in front of a method call, as in `min(a, b).to(T)`

    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.file = function.__code__.co_filename
        self.definition = source.definition_of(function)
        self.signature = inspect.signature(function)
        self.local_names = {*self.signature.parameters, *source.set_by(self.definition.body)}
        outer = source.outer_names(function)
        builtins = self.rerouted - self.local_names - outer.keys()
        self.compiler = Compiler(self.file, builtins, self.reroutes_in_callees)
        self.names: dict[str, Any] = {}
        self._binders: dict[ast.expr, ast.stmt] = {}

    # What a dialect may override

    def carried_names(self, node: ast.If | ast.For | ast.While) -> list[str]:
        """Returns the variables that a run-time branch or loop may change, and that exist after it."""
        return [name for name in source.set_by(node.body + node.orelse) if name in self.names]

    def static_branch(self, node: ast.If, taken: list[ast.stmt]) -> Jump | None:
        return self.block(taken)

    def is_static_while(self, node: ast.While) -> bool:
        return False

    def loop_range(self, node: ast.For, iterable: Any) -> RunTimeRange | None:
        """Returns the bounds of a run-time loop, or None to unroll it."""
        return iterable if isinstance(iterable, RunTimeRange) else None

    def before_run_time_block(self, node: ast.If | ast.For | ast.While) -> None:
        """Called just before a branch or loop becomes part of the program."""

    def explain(self, error: BaseException) -> KernelError:
        """Returns the diagnostic for an exception that a statement raised."""
        return errors.from_exception(error, self.names)

    # Entry

    @classmethod
    @contextmanager
    def inlining(cls, function: FunctionType, recursion_key: str) -> Iterator["Interpreter"]:
        """Yields the kernel's one interpreter for a function. Recursion raises the diagnostic given."""
        builder = current()
        if function in builder.calling:
            raise errors.reject(recursion_key, name=function.__name__)
        if function not in builder.interpreters:
            builder.interpreters[function] = cls(function)
        builder.calling.append(function)
        try:
            yield builder.interpreters[function]
        finally:
            builder.calling.pop()

    def call(self, *args: Any, **keywords: Any) -> Any:
        bound = self.signature.bind(*args, **keywords)
        bound.apply_defaults()
        callers = errors.here() if errors.statement.get() else ()
        token = errors.statement.set((Line(self.file, self.definition.lineno), *callers))
        outer, self.names = self.names, {**source.outer_names(self.function), **bound.arguments}
        self.names[INTERPRETER] = self
        try:
            jump = errors.call_at_stack_root(self.block, self.definition.body)
        finally:
            self.names = outer
            errors.statement.reset(token)
        return jump and jump.value

    def block(self, statements: Sequence[ast.stmt]) -> Jump | None:
        builder, enclosing = current(), errors.statement.get()
        for node in statements:
            errors.statement.set((Line(self.file, node.lineno), *enclosing[1:]))
            builder.statements += 1
            if builder.statements > MAX_STATEMENTS:
                raise errors.reject("limit-exceeded.staging-statements", at=enclosing, limit=MAX_STATEMENTS)
            try:
                jump = getattr(self, f"run_{type(node).__name__}", self.run_plain)(node)
            except KernelError:
                raise
            except (Exception, SystemExit) as error:
                raise self.explain(error) from error
            if jump:
                break
        else:
            jump = None
        errors.statement.set(enclosing)
        return jump

    def evaluate(self, node: ast.stmt | ast.expr) -> Any:
        return eval(self.compiler.code(node), self.names)

    def at(self, line: int) -> tuple[Line, ...]:
        return (Line(self.file, line), *errors.statement.get()[1:])

    # Statements

    def run_plain(self, node: ast.stmt) -> None:
        self.evaluate(node)
        if isinstance(node, ast.Assign | ast.AnnAssign):
            for name in source.names_in(node).set:
                trees.name_leaves(self.names.get(name), name)

    def run_Return(self, node: ast.Return) -> Jump:
        return Jump("return", node.lineno, node.value and self.evaluate(node.value))

    def run_Break(self, node: ast.Break) -> Jump:
        return Jump("break", node.lineno)

    def run_Continue(self, node: ast.Continue) -> Jump:
        return Jump("continue", node.lineno)

    def run_Try(self, node: ast.Try) -> Jump | None:
        staged = (ast.If, ast.For, ast.While, ast.With, ast.Return)
        if not any(isinstance(part, staged) for part in source.own_nodes([node])):
            return self.evaluate(node)
        return self.block(node.body + node.orelse + node.finalbody)  # an exception here ends staging anyway

    def run_With(self, node: ast.With) -> Jump | None:
        with ExitStack() as stack:
            for item in node.items:
                entered = stack.enter_context(self.evaluate(item.context_expr))
                if item.optional_vars:
                    self.bind(item.optional_vars, entered)
            return self.block(node.body)

    def run_If(self, node: ast.If) -> Jump | None:
        condition = self.condition(self.evaluate(node.test))
        if isinstance(condition, bool):
            return self.static_branch(node, node.body if condition else node.orelse)
        carried = self._enter(node)
        carried = trees.rebuild(carried, trees.flatten(carried))
        then, otherwise = (lambda arm=arm: self._nested(arm, carried) for arm in (node.body, node.orelse))
        self.names.update(control.branch(condition, then, otherwise))
        return None

    def run_For(self, node: ast.For) -> Jump | None:
        iterable = self.evaluate(node.iter)
        steps = self.loop_range(node, iterable)
        if steps is None:
            return self._unroll(node, map(partial(self.bind, node.target), iterable))
        if node.orelse or not isinstance(node.target, ast.Name):
            raise staging_error("loop-else" if node.orelse else "loop-target")
        variable = node.target.id

        def body(index: Value, carried: Carried) -> Carried:
            return self._nested(node.body, carried, {variable: self.scalar.of(index)})

        bounds = [as_value(bound, "i32") for bound in (steps.start, steps.stop, steps.step)]
        self.names.update(control.counted_loop(variable, bounds, self._enter(node), body))
        return None

    def run_While(self, node: ast.While) -> Jump | None:
        if self.is_static_while(node):
            return self._unroll(node, iter(lambda: bool(self.evaluate(node.test)), False))
        if node.orelse:
            raise staging_error("loop-else")

        def condition(carried: Carried) -> Value:
            with self.nested_names(carried):
                truth = self.condition(self.evaluate(node.test))
            return as_value(truth) if isinstance(truth, bool) else truth

        self.names.update(control.while_loop(self._enter(node), condition, partial(self._nested, node.body)))
        return None

    # Helpers

    def variable(self, name: str) -> Any:
        if name not in self.names:
            raise staging_error("unknown-name", name=name)
        return self.names[name]

    def bind(self, target: ast.expr, value: Any) -> None:
        if target not in self._binders:
            binder = ast.copy_location(ast.Assign([target], ast.Name(_ITEM, ast.Load())), target)
            self._binders[target] = ast.fix_missing_locations(binder)
        self.names[_ITEM] = value
        self.evaluate(self._binders[target])

    @contextmanager
    def nested_names(self, changed: dict[str, Any]) -> Iterator[None]:
        """Gives a block its own variables, which are gone after it."""
        outer, self.names = self.names, self.names | changed
        try:
            yield
        finally:
            self.names = outer

    def _enter(self, node: ast.If | ast.For | ast.While) -> Carried:
        self.before_run_time_block(node)
        return self._carried(self.carried_names(node))

    def _carried(self, names: Any) -> Carried:
        return {name: self.carry(name, self.variable(name)) for name in names}

    def _nested(self, body: list[ast.stmt], carried: Carried, more: Carried | None = None) -> Carried:
        own = trees.map_leaves(lambda leaf: leaf, carried)  # `+=` changes a list in place
        with self.nested_names(own | (more or {})):
            if jump := self.block(body):
                raise staging_error("jump", at=self.at(jump.line), keyword=jump.keyword)
            return self._carried(carried)

    def _unroll(self, node: ast.For | ast.While, iterations: Iterator[Any]) -> Jump | None:
        for _ in iterations:
            jump = self.block(node.body)
            if jump and jump.keyword != "continue":
                return jump if jump.keyword == "return" else None
        return self.block(node.orelse)
