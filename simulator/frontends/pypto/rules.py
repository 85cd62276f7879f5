"""How the vendor's parser treats the statements of a kernel. Undecorated helpers are plain Python."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

from simulator.compiler.staging import errors, source
from simulator.compiler.staging.interpreter import Interpreter, Jump
from simulator.frontends.pypto.control import cond
from simulator.frontends.pypto.shaping import clone, move
from simulator.frontends.pypto.state import refuse, state
from simulator.frontends.pypto.symbolic import SymbolicScalar
from simulator.frontends.pypto.tensor import Tensor

_PARSED = (
    *(ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Assert, ast.Delete, ast.Pass, ast.For, ast.If),
    ast.Raise,  # The vendor refuses it, but running it shows the kernel's own, clearer message.
)


def _min_or_max(plain: Callable[..., Any]) -> Callable[..., Any]:
    """Releases after 0.2.0 take Python's `min` and `max` of run-time integers, and their examples do so."""

    def call(*args: Any, **keywords: Any) -> Any:
        if not any(isinstance(arg, SymbolicScalar) for arg in args):
            return plain(*args, **keywords)
        return reduce(getattr(SymbolicScalar, plain.__name__), map(SymbolicScalar, args))

    return call


_EXTREMES = {"min": _min_or_max(min), "max": _min_or_max(max)}


class PyptoInterpreter(Interpreter):
    rerouted = frozenset()

    def block(self, statements: Sequence[ast.stmt]) -> Jump | None:
        for node in statements:
            if not isinstance(node, _PARSED):
                keyword = (
                    type(node).__name__.lower().replace("functiondef", "def").replace("classdef", "class")
                )
                variant = "return" if isinstance(node, ast.Return) else "statement"
                raise refuse(variant, at=self.at(node.lineno), keyword=keyword.removesuffix("from"))
        return super().block(statements)

    def evaluate(self, node: ast.stmt | ast.expr) -> Any:
        """Expressions are Python's own, `and` and `or` included."""
        tree = ast.Expression(node) if isinstance(node, ast.expr) else ast.Module([node], [])
        for name, function in _EXTREMES.items():
            self.names.setdefault(name, function)
        return eval(compile(tree, self.file, "eval" if isinstance(node, ast.expr) else "exec"), self.names)

    def run_plain(self, node: ast.stmt) -> None:
        self.evaluate(node)
        for name in source.names_in(node).set:
            value = self.names.get(name)
            if isinstance(value, Tensor) and not value.is_argument:
                value.name = name
            elif isinstance(value, SymbolicScalar) and value.is_concrete():
                self.names[name] = value.concrete()

    def run_If(self, node: ast.If) -> Jump | None:
        test = self.evaluate(node.test)
        if not isinstance(test, bool | SymbolicScalar):
            raise refuse("condition", got=type(test).__name__)
        return self.block(node.body if cond(test) else node.orelse)

    def run_For(self, node: ast.For) -> Jump | None:
        iterable, depth = self.evaluate(node.iter), len(state().loops)
        if node.orelse or not isinstance(iterable, range | list | tuple | Iterator):
            raise refuse("iterable")
        # The body of a `pypto.loop` is traced once, so a tensor that it rebinds needs one variable.
        is_traced = getattr(iterable, "__name__", "") in ("loop", "loop_unroll")
        carried = {name: clone(self.names[name]) for name in self._rebound(node) if is_traced}
        self.names.update(carried)
        at = errors.statement.get()
        for item in iterable:
            self.bind(node.target, item)
            self.block(node.body)
            for name, value in [(name, self.names.get(name)) for name in carried]:
                if isinstance(value, Tensor) and (value.sizes, value.type) == (
                    carried[name].sizes,
                    carried[name].type,
                ):
                    self.names[name] = clone(value)
                else:
                    del carried[name]
            for name, variable in carried.items():
                move(variable, self.names[name])
            self.names.update(carried)
            errors.statement.set(at)
        if len(state().loops) != depth:
            raise refuse("loop-left")
        return None

    def _rebound(self, node: ast.For) -> list[str]:
        values = {name: self.names.get(name) for name in source.set_by(node.body)}
        return [
            name
            for name, value in values.items()
            if isinstance(value, Tensor) and value.number is not None and _reads_first(node.body, name)
        ]


def _reads_first(body: Sequence[ast.stmt], name: str) -> bool:
    """Says whether an iteration may use the value that the one before it left in a variable."""
    for node in body:
        names = source.names_in(node)
        if name in names.read or (name in names.set and not isinstance(node, ast.Assign | ast.For)):
            return True
        if name in names.set and isinstance(node, ast.Assign):
            return False
    return True
