"""Integers that are known only at run time: loop indices, dynamic sizes, and expressions of them."""

import builtins
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from simulator.compiler.staging.folding import Value
from simulator.frontends.pypto.state import refuse, state
from simulator.isa.dtypes import wrap

__all__ = ["SymInt", "SymbolicScalar", "ceildiv", "max", "min", "symbolic_scalar"]

# An int, an op with its two operands, or a leaf: ("symbol", name), ("index", name, value of the program),
# or ("extent", name, tensor, axis).
Node = Any

_OPS: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "add": ("({}+{})", operator.add),
    "sub": ("({}-{})", operator.sub),
    "mul": ("({}*{})", operator.mul),
    "div": ("({}/{})", operator.floordiv),
    "rem": ("({}%{})", operator.mod),
    "min": ("RUNTIME_Min({}, {})", builtins.min),
    "max": ("RUNTIME_Max({}, {})", builtins.max),
    **{
        name: (f"({{}}{sign}{{}})", getattr(operator, name))
        for name, sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items()
    },
}


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "SymbolicScalar", other: Any) -> Any:
        if not isinstance(other, SymbolicScalar) and not hasattr(other, "__index__"):
            return NotImplemented
        left, right = (self.node, node_of(other))[:: -1 if reflected else 1]
        both_known = isinstance(left, int) and isinstance(right, int)
        return SymbolicScalar.of(int(_OPS[name][1](left, right)) if both_known else (name, left, right))

    return method


class SymbolicScalar:
    node: Node
    bounds: tuple[Any, Any, Any] | None = None  # of the loop that it is the index of

    def __init__(self, first: "int | str | SymbolicScalar" = 0, value: int | None = None) -> None:
        named = isinstance(first, str)
        self.node = ("symbol", first) if named and value is None else node_of(value if named else first)

    @classmethod
    def of(cls, node: Node) -> "SymbolicScalar":
        scalar = cls()
        scalar.node = node
        return scalar

    def is_concrete(self) -> bool:
        return isinstance(self.node, int)

    is_immediate = is_concrete

    def is_symbol(self) -> bool:
        return not self.is_concrete() and not self.is_expression()

    def is_expression(self) -> bool:
        return not self.is_concrete() and self.node[0] in _OPS

    def concrete(self) -> int:
        if not self.is_concrete():
            raise refuse("not-concrete", value=str(self))
        return self.node

    def as_variable(self) -> None:
        """A hint to the vendor's code generator, which changes no result."""

    __int__ = __index__ = concrete

    def __bool__(self) -> bool:
        return bool(self.concrete())

    def __hash__(self) -> int:
        return hash(self.node)

    def __repr__(self) -> str:
        return _text(self.node)

    def __neg__(self) -> "SymbolicScalar":
        return 0 - self

    def __pos__(self) -> "SymbolicScalar":
        return self

    def __invert__(self) -> "SymbolicScalar":
        return self == 0

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __mod__, __rmod__ = _operator("rem"), _operator("rem", True)
    __floordiv__ = __truediv__ = _operator("div")
    __rfloordiv__ = __rtruediv__ = _operator("div", True)
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    min, max = _operator("min"), _operator("max")


symbolic_scalar = SymbolicScalar
SymInt = int | SymbolicScalar


def min(a: SymInt, b: SymInt) -> SymbolicScalar:
    """Returns the smaller of two integers, which may be known only at run time."""
    return SymbolicScalar(a).min(b)


def max(a: SymInt, b: SymInt) -> SymbolicScalar:
    """Returns the larger of two integers, which may be known only at run time."""
    return SymbolicScalar(a).max(b)


def ceildiv(a: SymInt, b: SymInt) -> SymInt:
    """Divides two integers, and rounds up."""
    return (a + b - 1) // b


def node_of(number: Any) -> Node:
    return number.node if isinstance(number, SymbolicScalar) else int(operator.index(number))


def _text(node: Node) -> str:
    if isinstance(node, int):
        return str(node)
    return _OPS[node[0]][0].format(*map(_text, node[1:])) if node[0] in _OPS else node[1]


def leaves(node: Node) -> Iterator[str]:
    """Yields the kind of each leaf."""
    if isinstance(node, tuple):
        yield from (kind for part in node[1:] for kind in leaves(part)) if node[0] in _OPS else node[:1]


def ir_value(number: SymInt) -> Value:
    return _emit_node(node_of(number))


def _emit_node(node: Node) -> Value:
    builder = state()
    if isinstance(node, int):
        if wrap(node, "i32") != node:
            raise refuse("index-range", value=str(node)[:40])
        return builder.constant(node, "i32")
    if node[0] == "index":
        return node[2]
    if node[0] == "extent":
        return builder.compute("tensor_extent", (), "i32", tensor=node[2], axis=node[3])
    if node[0] == "symbol":
        if node[1] not in builder.sizes:
            raise refuse("unbound-symbol", name=node[1])
        return builder.constant(builder.sizes[node[1]], "i32")
    return builder.convert(builder.binary(node[0], _emit_node(node[1]), _emit_node(node[2])), "i32")


def static_size(number: SymInt) -> int:
    """Returns a size. It may be written with a loop's index only if that cancels out."""
    terms = _terms(node_of(number))
    if not any(factor for term, factor in terms.items() if term != 1):
        return terms[1]
    known = None if {"index", "extent"} & {*leaves(node_of(number))} else ir_value(number).known
    if known is None:
        raise refuse("dynamic-size", size=str(number))
    return known


def _terms(node: Node) -> Counter[Any]:
    """Returns the factor of each term of a sum. The constant is the factor of the term 1."""
    if isinstance(node, int):
        return Counter({1: node})
    if node[0] in ("add", "sub"):
        total = _terms(node[1])
        (total.update if node[0] == "add" else total.subtract)(_terms(node[2]))
        return total
    if node[0] == "mul":
        for factor, rest in (node[1:], node[:0:-1]):
            if isinstance(factor, int):
                return Counter({term: factor * count for term, count in _terms(rest).items()})
    return Counter({node: 1})
