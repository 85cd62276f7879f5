"""A function's syntax tree, and which names its statements set and read."""

import ast
import inspect
import linecache
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from types import FunctionType
from typing import Any

from simulator.compiler.staging.errors import staging_error
from simulator.diagnostics import Line, Location

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def start_of(function: object) -> Location:
    """Returns the first line of a function, or no place for anything else."""
    code = getattr(function, "__code__", None)
    return (Line(code.co_filename, code.co_firstlineno),) if code else ()


def start_of_wrapped(function: object) -> Location:
    """Like `start_of`, but looks through decorators."""
    return start_of(inspect.unwrap(function) if callable(function) else None)


def takes_count(parameters: Sequence[inspect.Parameter], count: int) -> bool:
    """Says whether a call may give exactly the first `count` parameters."""
    return count <= len(parameters) and all(each.default is not each.empty for each in parameters[count:])


def definition_of(function: FunctionType) -> ast.FunctionDef:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    found = _definitions(text).get((code.co_name, code.co_firstlineno))
    if found is None:
        raise staging_error("no-source", at=start_of(function), name=code.co_name)
    return found


@lru_cache(maxsize=8)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    try:
        pending: list[ast.AST] = [ast.parse(text)]
    except SyntaxError:  # the file has changed since it was imported
        return {}
    found = {}
    for node in pending:
        pending += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
        if isinstance(node, ast.FunctionDef):
            found[node.name, min([node.lineno, *(part.lineno for part in node.decorator_list)])] = node
    return found


def outer_names(function: FunctionType) -> dict[str, Any]:
    """Returns the globals and the closure of a function, without the names that it sets itself."""
    code = function.__code__
    names = dict(function.__globals__)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # not set yet
            names.pop(name, None)
    for name in (*code.co_varnames, *code.co_cellvars):
        names.pop(name, None)
    return names


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walks in source order, without entering nested functions, lambdas and classes."""
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (*DEFINITIONS, ast.Lambda, ast.Name, ast.Constant)):
            pending += list(ast.iter_child_nodes(node))[::-1]


class Names:
    """The names that a piece of code sets and reads, each with the line that first does so."""

    def __init__(self, node: ast.AST) -> None:
        self.set: dict[str, int] = {}
        self.read: dict[str, int] = {}
        if isinstance(node, ast.Name):
            (self.read if isinstance(node.ctx, ast.Load) else self.set)[node.id] = node.lineno
        elif isinstance(node, DEFINITIONS):
            self.set[node.name] = node.lineno
        elif isinstance(node, ast.alias):
            self.set[node.asname or node.name.partition(".")[0]] = node.lineno
        elif not isinstance(node, ast.Lambda | ast.Constant):
            for child in ast.iter_child_nodes(node):
                inner = names_in(child) if isinstance(child, ast.stmt) else Names(child)
                self.set, self.read = inner.set | self.set, inner.read | self.read
        if isinstance(node, COMPREHENSIONS):
            for name in [name for generator in node.generators for name in Names(generator.target).set]:
                self.set.pop(name, None)
                self.read.pop(name, None)


@lru_cache(maxsize=4096)
def names_in(statement: ast.AST) -> Names:
    return Names(statement)


def set_by(statements: Iterable[ast.AST]) -> dict[str, int]:
    return {name: line for statement in statements for name, line in names_in(statement).set.items()}
