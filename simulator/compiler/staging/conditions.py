"""Conditional expressions, Boolean operators and the builtins that compare, on run-time values."""

import ast
import builtins
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from simulator.compiler.staging import control, trees
from simulator.compiler.staging.builder import current
from simulator.compiler.staging.errors import describe, staging_error
from simulator.compiler.staging.expressions import Compiler
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Number, Scalar, is_run_time
from simulator.compiler.staging.trees import Staged

Lazy = Callable[[], Any]


class Conditions:
    """The interpreter's methods that compiled expressions call."""

    scalar: type[Scalar] = Scalar
    compiler: Compiler

    # What a dialect may override

    def condition(self, value: Any) -> Value | bool:
        """Returns the truth of a value: a bool if it is static, or else a Boolean of the program."""
        if not isinstance(value, Scalar) or value.is_static:
            return bool(value)
        return (value if value.dtype == "i1" else value != 0).ir_value()

    def check_lazy_operand(self, operand: ast.expr) -> None:
        """Called for an operand that is evaluated only if a run-time condition holds."""

    def builtin(self, name: str) -> Any:
        """Returns the replacement for one of the builtins in `Interpreter.rerouted`."""
        return getattr(self, f"builtin_{name}")

    # Operators

    def carry(self, name: str, tree: Any) -> Any:
        """Returns a value with each Python number as a scalar, ready to become a run-time value."""

        def promote(leaf: Any) -> Staged:
            if not isinstance(leaf, Staged | Number):
                raise staging_error("cannot-carry", name=name, value=describe(leaf))
            return leaf if isinstance(leaf, Staged) else self.scalar.of(leaf)

        return trees.map_leaves(promote, tree)

    def choose(self, test: Any, then: Lazy, otherwise: Lazy, text: str) -> Any:
        condition = self.condition(test)
        if isinstance(condition, bool):
            return then() if condition else otherwise()
        first, second = (lambda arm=arm: {text: self.carry(text, arm())} for arm in (then, otherwise))
        return control.branch(condition, first, second)[text]

    def and_or(self, is_and: bool, left: Any, right: Lazy, operand: int) -> Any:
        source, text = self.compiler.operands[operand], ""
        if not isinstance(self.condition(left), bool):
            self.check_lazy_operand(source)
            text = f"... {'and' if is_and else 'or'} {ast.unparse(source)[:60]}"
        return self.choose(left, *((right, lambda: left) if is_and else (lambda: left, right)), text)

    def chain(self, left: Any, *links: tuple[Callable[[Any, Any], Any], Lazy, int]) -> Any:
        compare, evaluate, _ = links[0]
        right = evaluate()
        if len(links) == 1:
            return compare(left, right)
        return self.and_or(True, compare(left, right), lambda: self.chain(right, *links[1:]), links[1][2])

    def negate(self, value: Any) -> Any:
        condition = self.condition(value)
        return not condition if isinstance(condition, bool) else ~self.scalar.of(condition)

    # Builtins

    def builtin_bool(self, value: Any) -> Any:
        condition = self.condition(value)
        return condition if isinstance(condition, bool) else self.scalar.of(condition)

    def builtin_any(self, values: Iterable[Any]) -> Any:
        return reduce(lambda left, right: left | right, map(self.builtin_bool, values), False)

    def builtin_all(self, values: Iterable[Any]) -> Any:
        return reduce(lambda left, right: left & right, map(self.builtin_bool, values), True)

    def builtin_min(self, *values: Any, **options: Any) -> Any:
        return self._min_or_max("min", values, options)

    def builtin_max(self, *values: Any, **options: Any) -> Any:
        return self._min_or_max("max", values, options)

    def _min_or_max(self, name: str, values: Any, options: dict[str, Any]) -> Any:
        if len(values) == 1 and not isinstance(values[0], Staged | Number):
            values = list(values[0])
        elif not options:
            values = list(trees.leaves(values))
        if options or not any(map(is_run_time, values)):
            return getattr(builtins, name)(values, **options)
        return reduce(lambda left, right: self._min_or_max_of_two(name, left, right), values)

    def _min_or_max_of_two(self, name: str, left: Any, right: Any) -> Scalar:
        result = self.scalar.binary(name, name, left, right)
        if not result.dtype.startswith(("f", "bf")):
            return result
        # A comparison and a choice, which treat NaN differently from the hardware's min and max.
        first, second = (current().convert(self.scalar.of(x).ir_value(), result.dtype) for x in (left, right))
        wins = current().binary("lt" if name == "min" else "gt", first, second)
        return self.scalar.of(current().compute("select", [wins, first, second], result.dtype))
