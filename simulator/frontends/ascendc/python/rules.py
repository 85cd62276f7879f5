"""The language's rules for static and run-time values, applied while a function is traced."""

import ast
import builtins
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any, get_args

from simulator.compiler.staging import control, source
from simulator.compiler.staging.conditions import Lazy
from simulator.compiler.staging.errors import describe
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.interpreter import Interpreter, Jump, RunTimeRange
from simulator.compiler.staging.scalars import Number, Scalar
from simulator.compiler.staging.trees import Staged
from simulator.frontends.ascendc.python.compile_time import ConstExpr, run_time_range, static_range
from simulator.frontends.ascendc.semantics.state import caveat, refuse, state
from simulator.frontends.ascendc.semantics.tensors import Place
from simulator.frontends.ascendc.semantics.values import PlainValue, plain_value, truth

_BUILTINS = frozenset("dict float int isinstance issubclass len list range repr str tuple type".split())  # noqa: SIM905
_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Assert, ast.Expr, ast.Pass, ast.Return)
_COUNT = "iterate()"  # the name under which `with matmul.iterate()` carries its count
_COMPOUND = (ast.If, ast.For, ast.While, ast.With)
_EXPRESSIONS = (
    *(ast.Attribute, ast.BinOp, ast.BoolOp, ast.Call, ast.Compare, ast.Constant, ast.FormattedValue),
    *(ast.IfExp, ast.JoinedStr, ast.List, ast.Name, ast.Slice, ast.Subscript, ast.Tuple, ast.UnaryOp),
)


def constant_parameters(function: FunctionType) -> dict[str, tuple[Any, ...]]:
    """Returns the parameters that are marked `ConstExpr`, each with the types that it names."""
    return {
        name: tuple(kind for kind in get_args(annotation) if isinstance(kind, type))
        for name, annotation in inspect.get_annotations(function).items()
        if "ConstExpr" in str(annotation)
    }


def call(function: FunctionType, args: Any, keywords: dict[str, Any]) -> Any:
    """Traces a call. `ConstExpr` parameters stay static. Other parameters and all results are run-time."""
    kernel, name = state(), function.__name__
    with AscInterpreter.inlining(function, "invalid-kernel.asc-recursion") as interpreter:
        bound = interpreter.signature.bind(*args, **keywords)
        _stage_arguments(function, bound)
        result = interpreter.call(*bound.args, **bound.kwargs)
    if result is not None and not kernel.calling:
        raise refuse("kernel-result", at=interpreter.at(interpreter.definition.body[-1].lineno))
    if isinstance(result, tuple | list):
        return [_result(each, name) for each in result] if len(result) != 1 else _result(result[0], name)
    return None if result is None else _result(result, name)


def _stage_arguments(function: FunctionType, bound: inspect.BoundArguments) -> None:
    """Converts the arguments in place, and compares them with those of the function's first call."""
    kernel, name, constants = state(), function.__name__, constant_parameters(function)
    bound.apply_defaults()
    for key, value in bound.arguments.items():
        value = ConstExpr.unwrap(value)
        if key in constants and constants[key] and not isinstance(value, constants[key]):
            raise refuse(
                "constexpr", function=name, name=key, got=describe(value), type=constants[key][0].__name__
            )
        bound.arguments[key] = value if key in constants else _run_time(value, key)
    given = repr([value for key, value in bound.arguments.items() if key in constants])
    caveat(
        "invalid-kernel.caveat-first-call", name, kernel.first_constants.setdefault(function, given) != given
    )
    types = [_type_of(value) for key, value in bound.arguments.items() if key not in constants]
    if (first := kernel.first_types.setdefault(function, types)) != types:
        raise refuse("helper-types", name=name, first=first, second=types)


def _type_of(value: Staged) -> str:
    if isinstance(value, Place) and value.buffer is not None:
        return f"{type(value).__name__}[{value.dtype}]"
    return value.signature() if isinstance(value, Scalar) else type(value).__name__


def _result(value: Any, name: str) -> Staged:
    """A tensor takes the name that the caller gives it."""
    return (
        value.changed() if isinstance(value, Place) and value.buffer is not None else _run_time(value, name)
    )


def _run_time(value: Any, name: str) -> Staged:
    if not isinstance(value, Staged | Number):
        raise refuse("static-argument", name=name, got=describe(value))
    return value if isinstance(value, Staged) else PlainValue(value)


class AscInterpreter(Interpreter):
    scalar = PlainValue
    rerouted = frozenset({"range"})
    builtin_range = staticmethod(run_time_range)

    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self.checked: set[ast.stmt] = set()
        self.nested = 0  # open run-time branches and loops
        self.fixed: dict[int, set[str]] = {}  # for each of them, the Python numbers that it may not change

    def block(self, statements: Sequence[ast.stmt]) -> Jump | None:
        for node in statements:
            if node not in self.checked:
                self.checked.add(node)
                self._check_syntax(node)
        return super().block(statements)

    def _check_syntax(self, node: ast.stmt) -> None:
        if not isinstance(node, _STATEMENTS + _COMPOUND) or len(getattr(node, "targets", ())) > 1:
            raise refuse("syntax", at=self.at(node.lineno), text=ast.unparse(node).splitlines()[0][:60])
        own = [part for name, part in ast.iter_fields(node) if name not in ("body", "orelse", "annotation")]
        parts = [each for part in own for each in (part if isinstance(part, list) else [part])]
        for part in (inner for each in parts if isinstance(each, ast.AST) for inner in ast.walk(each)):
            if isinstance(part, ast.Name) and part.id not in self.local_names:
                self._check_name(part)
            elif isinstance(part, ast.expr) and not _is_legal(part):
                raise refuse("syntax", at=self.at(part.lineno), text=ast.unparse(part)[:60])

    def _check_name(self, node: ast.Name) -> None:
        if node.id in self.function.__code__.co_freevars and node.id not in self.function.__globals__:
            raise refuse("closure", at=self.at(node.lineno), name=node.id)
        found = self.names.get(node.id)
        if isinstance(found, FunctionType) and not str(found.__module__).startswith("simulator."):
            raise refuse("plain-function", at=self.at(node.lineno), name=node.id)
        if node.id not in self.names and node.id not in _BUILTINS and hasattr(builtins, node.id):
            raise refuse("builtin", at=self.at(node.lineno), name=node.id)

    def evaluate(self, node: ast.stmt | ast.expr) -> Any:
        for name in source.names_in(node).read:
            if isinstance(self.names.get(name), ConstExpr):
                self.names[name] = self.names[name].value
        return super().evaluate(node)

    # Conditions

    def condition(self, value: Any) -> Value | bool:
        if isinstance(value, Scalar):
            return truth(value).ir_value()
        if value is None or isinstance(value, Number):
            return bool(value)
        raise refuse("condition", got=describe(value))

    def choose(self, test: Any, then: Lazy, otherwise: Lazy, text: str) -> Any:
        """Even with a static condition, it gives a run-time number."""
        result = super().choose(test, then, otherwise, text)
        if not isinstance(result, Scalar | Number):
            raise refuse("conditional", got=describe(result))
        return PlainValue.of(result)

    def and_or(self, is_and: bool, left: Any, right: Lazy, operand: int) -> Any:
        other = right()  # Both sides always run.
        if not isinstance(left, Scalar):
            raise refuse("static-logic", word="and" if is_and else "or")
        return truth(left).logical_and(other) if is_and else truth(left).logical_or(other)

    def negate(self, value: Any) -> Any:
        if not isinstance(value, Scalar):
            raise refuse("static-logic", word="not")
        return value == 0

    # Control flow

    def run_If(self, node: ast.If) -> Jump | None:
        if not any(
            isinstance(part, ast.Attribute) and "ascend_is" in part.attr for part in ast.walk(node.test)
        ):
            return super().run_If(node)
        known = self.condition(self.evaluate(node.test))
        if isinstance(known, bool) or known.known is None:
            return super().run_If(node)
        # The body is staged again for the other kind of core, which takes the other arm.
        carried = self.carried_names(node)
        with self.nested_names({}):
            self.block(node.body if known.known else node.orelse)
            changed = {name: self.names[name] for name in carried}
        self.names.update(changed)
        return None

    def run_With(self, node: ast.With) -> Jump | None:
        call, target = node.items[0].context_expr, node.items[0].optional_vars
        if not (isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "iterate"):
            return super().run_With(node)
        rounds, loop = self.evaluate(call), ast.copy_location(ast.While(call, node.body, []), node)

        def body(carried: dict[str, Any]) -> dict[str, Any]:
            count = carried.pop(_COUNT)
            after = self._nested(node.body, carried, {ast.unparse(target): count} if target else None)
            return after | {_COUNT: count + 1}

        before = self._enter(loop) | {_COUNT: plain_value(0)}
        self.names.update(control.while_loop(before, lambda _: rounds.advance().ir_value(), body))
        del self.names[_COUNT]
        return None

    def loop_range(self, node: ast.For, iterable: Any) -> RunTimeRange | None:
        callee = self.evaluate(node.iter.func) if isinstance(node.iter, ast.Call) else None
        if (
            callee not in (run_time_range, static_range)
            or node.orelse
            or not isinstance(node.target, ast.Name)
        ):
            raise refuse("loop")
        return super().loop_range(node, iterable)

    def before_run_time_block(self, node: ast.If | ast.For | ast.While) -> None:
        """In a run-time block, pyasc lets a Python number change only if every path assigns a new one."""
        if isinstance(node, ast.If):
            self.fixed[self.nested] = source.set_by(node.body).keys() ^ source.set_by(node.orelse).keys()
            return
        updated = set(source.names_in(node.target).set) if isinstance(node, ast.For) else set()
        for part in source.own_nodes(node.body):
            if isinstance(part, ast.Assign | ast.AugAssign):
                names = source.names_in(part)
                updated |= names.set.keys() & (names.set if isinstance(part, ast.AugAssign) else names.read)
        self.fixed[self.nested] = updated
        if isinstance(node, ast.For) and isinstance(self.names.get(name := ast.unparse(node.target)), Number):
            raise refuse("static-variable", name=name)

    @contextmanager
    def nested_names(self, changed: dict[str, Any]) -> Iterator[None]:
        """A Python number stays static inside a run-time block."""
        numbers = {name: self.names[name] for name in changed if isinstance(self.names.get(name), Number)}
        self.nested += 1
        with super().nested_names(changed | numbers):
            yield
            for name, before in numbers.items():
                after = self.names[name]
                if isinstance(after, Scalar) or (name in self.fixed[self.nested - 1] and after != before):
                    raise refuse("static-variable", name=name)
        self.nested -= 1

    def run_Return(self, node: ast.Return) -> Jump:
        if self.nested:
            raise refuse("nested-return")
        return super().run_Return(node)

    def run_Assert(self, node: ast.Assert) -> None:
        if isinstance(self.evaluate(node.test), Scalar):
            raise refuse("run-time-assert")
        self.evaluate(node)


def _is_legal(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return len(node.values) == 2
    if isinstance(node, ast.Compare):
        return len(node.ops) == 1 and not isinstance(node.ops[0], ast.In | ast.NotIn)
    return isinstance(node, _EXPRESSIONS)
