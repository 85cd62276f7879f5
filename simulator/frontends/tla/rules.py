"""The language's rules for static and run-time values, applied while a function is traced."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from simulator.compiler.staging import source, trees
from simulator.compiler.staging.errors import describe
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.interpreter import Interpreter, Jump, RunTimeRange
from simulator.compiler.staging.scalars import Number
from simulator.compiler.staging.trees import Staged
from simulator.errors import KernelError
from simulator.frontends.tla import structure
from simulator.frontends.tla.advice import with_vocabulary_hint
from simulator.frontends.tla.numeric import Bool, Numeric, cast
from simulator.frontends.tla.registers import Register
from simulator.frontends.tla.state import is_ours, refuse, state
from simulator.frontends.tla.syntax import Syntax
from simulator.frontends.tla.tensor import Tensor

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range)
_CONTAINERS = (tuple, list, dict, set, frozenset)


def call(function: FunctionType, args: Any, keywords: dict[str, Any]) -> Any:
    """Traces a call of a kernel or of a `tla.jit` helper."""
    state()  # It refuses a helper that is called from a kernel of another dialect.
    with TlaInterpreter.inlining(function, "invalid-kernel.tla-recursion") as interpreter:
        return interpreter.call(*args, **keywords)


class TlaInterpreter(Interpreter):
    scalar = Numeric
    rerouted = Interpreter.rerouted | {"range"}
    reroutes_in_callees = False
    builtin_range = staticmethod(structure.range)

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self.syntax = Syntax(function, self.definition, self.local_names)

    def call(self, *args: Any, **keywords: Any) -> Any:
        self.depth = self.branch_depth = 0  # open constructs, with and without the `with` blocks
        self.was_static: dict[str, bool] = {}  # whether each top-level variable was static when first nested
        self.inner_names: set[str] = set()
        self.ended_with_region: set[str] = set()  # the variables that ended with their region
        return super().call(*args, **keywords)

    # Conditions

    def condition(self, value: Any) -> Value | bool:
        if isinstance(value, Bool):
            return value.ir_value()
        if _is_plain(value):
            return bool(value)
        if isinstance(value, Register):
            raise refuse("register-condition")
        raise refuse("condition-type", type=describe(value))

    def builtin_bool(self, value: Any) -> Any:
        if not isinstance(value, bool | Bool):
            raise refuse("condition-type", type=type(value).__name__)
        return value

    def check_lazy_operand(self, operand: ast.expr) -> None:
        pending: list[ast.AST] = [operand]
        for node in pending:
            if isinstance(node, ast.Call):
                is_legal = self._is_vocabulary(node)
                pending += [*node.args, *node.keywords]
            else:
                owner = self.names.get(getattr(getattr(node, "value", None), "id", ""))
                is_legal = (
                    not isinstance(node, ast.Attribute) or isinstance(owner, Staged) or _is_plain(owner)
                )
                pending += ast.iter_child_nodes(node)
            if not is_legal:
                raise refuse("lazy-operand", text=ast.unparse(node)[:60])

    def _is_vocabulary(self, call: ast.Call) -> bool:
        root, *path = ast.unparse(call.func).split(".")
        callee = None if root in self.local_names else self.names.get(root)
        for name in path:
            callee = getattr(callee, name, None)
        return isinstance(callee, FunctionType) and is_ours(callee) and callee is not cast

    # Control flow

    def carried_names(self, node: ast.If | ast.For | ast.While) -> list[str]:
        return sorted(self.syntax.names_before[node] & source.set_by(node.body + node.orelse).keys())

    def is_static_while(self, node: ast.While) -> bool:
        return node not in self.syntax.names_before

    def loop_range(self, node: ast.For, iterable: Any) -> RunTimeRange | None:
        return iterable if node in self.syntax.names_before else None

    def static_branch(self, node: ast.If, taken: list[ast.stmt]) -> Jump | None:
        if node not in self.syntax.names_before:
            return self.block(taken)
        # A plain `if` keeps the rules of a run-time branch even when Python can decide it.
        before = self._carried_values(node)
        with self.nested_names({}):
            self.block(taken)
            after = self._carried_values(node)
        for name, value in after.items():
            first, second = trees.structure_text(before[name], _kind), trees.structure_text(value, _kind)
            if first != second:
                raise refuse("static-branch-type", name=name, first=first, second=second)
        self.names.update(after)
        return None

    def _carried_values(self, node: ast.If) -> dict[str, Any]:
        return {name: self.variable(name) for name in self.carried_names(node)}

    def before_run_time_block(self, node: ast.If | ast.For | ast.While) -> None:
        if isinstance(node, ast.While) and state().place in ("simd", "simt"):
            raise refuse("while-in-function")
        outer = self.syntax.names_before[node] - set(self.carried_names(node))
        hosts = {name for name in outer if _is_host_object(self.names.get(name, len))}
        for part in source.own_nodes([*node.body, *node.orelse]) if hosts else ():
            if isinstance(part, ast.Call) and (name := ast.unparse(part.func).partition(".")[0]) in hosts:
                raise refuse("host-method", at=self.at(part.lineno), name=name)

    def run_If(self, node: ast.If) -> Jump | None:
        with self._construct(node):
            return super().run_If(node)

    def run_While(self, node: ast.While) -> Jump | None:
        with self._construct(node):
            return super().run_While(node)

    def run_For(self, node: ast.For) -> Jump | None:
        if (
            self.depth
            and node not in self.syntax.names_before
            and self.syntax.keyword(node.iter) != "range_constexpr"
        ):
            self._check_rebinding(source.names_in(node.target).set, is_promotion=False)
        with self._construct(node):
            return super().run_For(node)

    def run_With(self, node: ast.With) -> Jump | None:
        with self._construct(node):
            if node not in self.syntax.names_before:
                return super().run_With(node)
            with self.evaluate(node.items[0].context_expr).staged():
                self.block(node.body)
        for name in source.set_by(node.body).keys() - self.syntax.names_before[node]:
            self.names.pop(name, None)
            self.ended_with_region.add(name)
        return None

    @contextmanager
    def _construct(self, node: ast.stmt) -> Iterator[None]:
        is_run_time, is_with = node in self.syntax.names_before, isinstance(node, ast.With)
        if is_run_time:
            for name in self.syntax.names_before[node] & source.names_in(node).set.keys() - self.inner_names:
                is_static = not any(isinstance(leaf, Staged) for leaf in trees.leaves(self.names.get(name)))
                self.was_static.setdefault(name, is_static)
        self.depth += is_run_time or is_with
        self.branch_depth += is_run_time and not is_with
        yield
        self.depth -= is_run_time or is_with
        self.branch_depth -= is_run_time and not is_with

    # Assignments

    def run_plain(self, node: ast.stmt) -> None:
        is_assignment = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign)
        names = source.names_in(node).set if is_assignment else {}
        if self.depth and is_assignment:
            self._check_assignment(node, names)
        super().run_plain(node)
        if not self.depth and not isinstance(node, ast.AugAssign):
            for name in names:
                self.was_static.pop(name, None)

    def explain(self, error: BaseException) -> KernelError:
        if isinstance(error, NameError) and error.name in self.ended_with_region:
            return refuse("set-in-region", name=error.name)
        return with_vocabulary_hint(error, super().explain(error))

    def _check_assignment(self, node: Any, names: dict[str, int]) -> None:
        self._check_rebinding(names, any(map(self.was_static.get, names)) and self._is_promotion(node))
        target = node.targets[0] if isinstance(node, ast.Assign) else None
        if not self.branch_depth or not isinstance(target, ast.Subscript):
            return
        if not isinstance(container := self.evaluate(target.value), Tensor):
            raise refuse("item-assignment", name=ast.unparse(target.value), type=describe(container))

    def _check_rebinding(self, names: dict[str, int], is_promotion: bool) -> None:
        for name in names:
            if name not in self.names:
                self.inner_names.add(name)
            elif self.was_static.get(name) and name not in self.inner_names and not is_promotion:
                raise refuse("static-binding", name=name)

    def _is_promotion(self, node: Any) -> bool:
        value = None if isinstance(node, ast.AugAssign) else node.value
        if isinstance(value, ast.Call) and ast.unparse(value.func) == "tuple" and len(value.args) == 1:
            value = value.args[0]
        if isinstance(value, source.COMPREHENSIONS):
            if any(part.ifs or not isinstance(part.iter, ast.List | ast.Tuple) for part in value.generators):
                return False
            value = value.value if isinstance(value, ast.DictComp) else value.elt
        return value is not None and self.syntax.keyword(value) == "as_numeric"


def _is_plain(value: Any) -> bool:
    """Returns whether a value is made of Python's own types only."""
    if type(value) in _CONTAINERS:
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return type(value) in _ATOMS


def _is_host_object(value: Any) -> bool:
    return not (
        callable(value) or is_ours(value) or any(isinstance(leaf, Tensor) for leaf in trees.leaves(value))
    )


def _kind(leaf: Any) -> str:
    if isinstance(leaf, Number):
        return Numeric.of(leaf).signature()
    if isinstance(leaf, Tensor):
        return f"Tensor[{', '.join('?' * leaf.signature().count('?'))}]"
    return type(leaf).__name__ if isinstance(leaf, Staged) else "object"
