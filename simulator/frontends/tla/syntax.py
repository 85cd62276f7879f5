"""The rules that the vendor's compiler applies to a function's text, whichever branches then run."""

import ast
from types import FunctionType, ModuleType
from typing import Any

from simulator.compiler.staging import source
from simulator.compiler.staging.errors import staging_error
from simulator.diagnostics import Line, Note
from simulator.frontends.tla import structure
from simulator.frontends.tla.numeric import as_numeric
from simulator.frontends.tla.state import refuse

_JUMPS = {ast.Return: "return", ast.Raise: "raise", ast.Break: "break", ast.Continue: "continue"}
_NEVER = {
    ast.Global: "global",
    ast.Nonlocal: "nonlocal",
    ast.ClassDef: "class",
    ast.AsyncFunctionDef: "async",
}
_ONLY_AT_TOP = {
    ast.Delete: "del",
    ast.Try: "try",
    ast.TryStar: "try",
    ast.Match: "match",
    ast.NamedExpr: ":=",
}
_OUTER = (ast.Global, ast.Nonlocal)
_REGIONS = {"cube", "vector", "vec.func"}
_IMPORTABLE = {
    "range": structure.range,
    "range_constexpr": structure.range_constexpr,
    "const_expr": structure.const_expr,
    "as_numeric": as_numeric,
}


class Syntax:
    """Checks a function. `names_before` then has the variables that exist before each run-time construct."""

    def __init__(self, function: FunctionType, definition: ast.FunctionDef, local_names: set[str]) -> None:
        self.file = function.__code__.co_filename
        self.hidden = local_names | set(function.__code__.co_freevars)
        self.globals = function.__globals__
        self.impure_helpers: set[str] = set()
        self.names_before: dict[ast.AST, frozenset[str]] = {}
        parameters = {part.arg for part in ast.walk(definition.args) if isinstance(part, ast.arg)}
        self._block(definition.body, parameters, set(), staged=False, in_loop=False)

    def at(self, line: int) -> tuple[Line, ...]:
        return (Line(self.file, line),)

    def keyword(self, node: ast.AST) -> str:
        """Returns which word of the language a call spells out, such as "vec.func". Aliases do not count."""
        path: list[str] = []
        root = node.func if isinstance(node, ast.Call) else None
        while isinstance(root, ast.Attribute):
            path.insert(0, root.attr)
            root = root.value
        if not isinstance(root, ast.Name) or root.id in self.hidden:
            return ""
        value = self.globals.get(root.id, structure.range if root.id == "range" else None)
        if not path:
            return next((word for word, function in _IMPORTABLE.items() if function is value), "")
        is_tla = isinstance(value, ModuleType) and value.__name__ in ("catlass.tla", __package__)
        return ".".join(path) if is_tla else ""

    def is_static(self, test: ast.expr) -> bool:
        if isinstance(test, ast.Name):
            return test.id not in self.hidden and isinstance(self.globals.get(test.id), bool)
        return isinstance(getattr(test, "value", None), bool) or self.keyword(test) == "const_expr"

    def _block(
        self, body: list[ast.stmt], active: set[str], ranges: set[str], staged: bool, in_loop: bool
    ) -> None:
        """`staged`: a run-time construct encloses the block. `in_loop`: a `break` would not leave it."""
        for index, node in enumerate(body):
            self._statement(node, staged, in_loop)
            if not isinstance(node, ast.If | ast.For | ast.While | ast.With | ast.Try):
                active |= source.names_in(node).set.keys() - {"_"}
                if isinstance(node, ast.Assign):
                    targets = source.names_in(node).set.keys()
                    ranges = ranges | targets if self.keyword(node.value) == "range" else ranges - targets
                continue
            blocks = [node.body, getattr(node, "orelse", []), getattr(node, "finalbody", [])]
            header = {name for part in _targets(node) for name in source.Names(part).set} - {"_"}
            if self._is_run_time(node, ranges):
                self.names_before[node] = frozenset(active)
                self._check_escapes(node, active, body[index + 1 :])
                for block in blocks:
                    self._block(block, active | header, ranges - header, True, False)
                continue
            is_loop = isinstance(node, ast.For | ast.While)
            for block in blocks:
                inner = set() if isinstance(node, ast.For) else ranges
                self._block(block, active | header, inner, staged, in_loop or is_loop and block is node.body)
            # What a nested run-time construct sets for the first time stays inside it.
            active |= header | self._set_statically([part for block in blocks for part in block])

    def _set_statically(self, body: list[ast.stmt]) -> set[str]:
        names: set[str] = set()
        for node in body:
            if isinstance(node, ast.If | ast.For | ast.While | ast.With):
                if node not in self.names_before:
                    names |= self._set_statically(node.body + getattr(node, "orelse", []))
                    names.update(name for part in _targets(node) for name in source.Names(part).set)
            else:
                names.update(source.names_in(node).set)
        return names - {"_"}

    def _is_run_time(self, node: ast.stmt, ranges: set[str]) -> bool:
        if isinstance(node, ast.If | ast.While):
            for part in ast.walk(node.test):
                if isinstance(part, (ast.NamedExpr, ast.Lambda, *source.COMPREHENSIONS)):
                    raise refuse("condition-form", at=self.at(part.lineno))
            return not self.is_static(node.test)
        if isinstance(node, ast.For):
            return self.keyword(node.iter) == "range" or getattr(node.iter, "id", None) in ranges
        items = node.items if isinstance(node, ast.With) else []
        return len(items) == 1 and self.keyword(items[0].context_expr) in _REGIONS

    def _check_escapes(self, node: Any, active: set[str], later: list[ast.stmt]) -> None:
        if isinstance(node, ast.For | ast.While) and node.orelse:
            raise staging_error("loop-else", at=self.at(node.lineno))
        if isinstance(node, ast.With):
            for child in node.body:
                if isinstance(child, ast.AnnAssign) and (name := ast.unparse(child.target)) in active:
                    raise refuse("annotated-outer", at=self.at(child.lineno), name=name)
            return
        for part in source.own_nodes(node.body + node.orelse) if self.impure_helpers else ():
            if isinstance(part, ast.Call) and ast.unparse(part.func) in self.impure_helpers:
                raise refuse("nonlocal-helper", at=self.at(part.lineno), name=ast.unparse(part.func))
        variable = getattr(getattr(node, "target", None), "id", None)
        inner = source.names_in(node).set
        has_step = len(getattr(getattr(node, "iter", None), "args", ())) == 3
        if variable in active and (has_step or variable in source.set_by(node.body)):
            raise refuse("loop-variable-taken", at=self.at(node.lineno), name=variable)
        for statement in later:
            names = source.names_in(statement)
            for name, line in names.read.items():
                if name in inner and (name == variable or name not in active):
                    variant = "loop-variable" if name == variable else "set-inside"
                    variant = "name-reused" if name in names.set or name in source.set_by(later) else variant
                    error = refuse(variant, at=self.at(line), name=name)
                    note = Note("tla-first-set", {"name": name}, self.at(inner[name]))
                    error.diagnostic = error.diagnostic._replace(notes=(note,))
                    raise error

    def _statement(self, node: ast.stmt, staged: bool, in_loop: bool) -> None:
        at, kind = self.at(node.lineno), type(node)
        if kind in _NEVER:
            raise refuse("statement", at=at, keyword=_NEVER[kind])
        if isinstance(node, ast.FunctionDef) and any(type(part) in _OUTER for part in node.body):
            self.impure_helpers.add(node.name)
        if not staged:
            return
        if kind in _JUMPS and not (in_loop and kind in (ast.Break, ast.Continue)):
            raise refuse("jump", at=at, keyword=_JUMPS[kind])
        expressions = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt)]
        for part in (node, *source.own_nodes([] if isinstance(node, source.DEFINITIONS) else expressions)):
            if type(part) in _ONLY_AT_TOP:
                raise refuse("statement-in-region", at=at, keyword=_ONLY_AT_TOP[type(part)])
        targets = _targets(node)
        for target in targets:
            if isinstance(target, ast.Subscript) and isinstance(node, ast.AugAssign):
                raise refuse("augmented-store", at=at, target=ast.unparse(target))
            if isinstance(target, ast.Subscript) and isinstance(node, ast.Assign) and len(targets) == 1:
                is_legal = not any(isinstance(part, ast.Slice) for part in ast.walk(target.slice))
            else:
                is_legal = all(isinstance(part, ast.Name) for part in getattr(target, "elts", [target]))
            if not is_legal:
                raise refuse("assignment-target", at=at, target=ast.unparse(target))


def _targets(node: ast.stmt) -> list[ast.expr]:
    if isinstance(node, ast.With):
        return [item.optional_vars for item in node.items if item.optional_vars]
    if isinstance(node, ast.For | ast.AugAssign | ast.AnnAssign):
        return [node.target]
    return node.targets if isinstance(node, ast.Assign) else []
