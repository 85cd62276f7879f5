"""Which Python functions a kernel may call. The vendor decides this from the text, before tracing."""

import ast
import builtins
import dataclasses
import inspect
from types import FunctionType, ModuleType
from typing import Any

from simulator.compiler.staging import source
from simulator.diagnostics import Line
from simulator.frontends.tla.functions import TlaJitFunction
from simulator.frontends.tla.state import is_ours, refuse
from simulator.frontends.tla.tensor import Tensor

BUILTINS = (abs, all, any, isinstance, len, max, min, sorted, sum)
_UNKNOWN = object()
_LITERALS = {ast.Dict: dict, ast.List: list, ast.Set: set, ast.Tuple: tuple}


class CallChecker(ast.NodeVisitor):
    def __init__(self, function: FunctionType, checked: set[Any], callers: tuple[Any, ...] = ()) -> None:
        self.file, self.checked, self.callers = function.__code__.co_filename, checked, (*callers, function)
        code = function.__code__
        self.names = vars(builtins) | source.outer_names(function)
        self.names |= dict.fromkeys((*code.co_varnames, *code.co_cellvars), _UNKNOWN)
        self.depth = 0
        self._block(source.definition_of(function).body, 0)
        checked.add(function)

    def _block(self, body: list[ast.stmt], deeper: int) -> None:
        self.depth += deeper
        for statement in body:
            if not isinstance(statement, source.DEFINITIONS):
                self.visit(statement)
        self.depth -= deeper

    def _resolve(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return self.names.get(node.id, _UNKNOWN)
        if isinstance(node, ast.Attribute):
            owner = self._resolve(node.value)
            if isinstance(owner, ModuleType) and is_ours(owner):  # The vendor resolves only `Tensor`.
                return Tensor if node.attr == "Tensor" else _UNKNOWN
            return _UNKNOWN if owner is _UNKNOWN else inspect.getattr_static(owner, node.attr, _UNKNOWN)
        return _LITERALS.get(type(node), _UNKNOWN)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.generic_visit(node)
        self.names.update({t.id: self._resolve(node.value) for t in node.targets if isinstance(t, ast.Name)})

    def visit_If(self, node: ast.If) -> None:
        self.visit(node.test)
        if isinstance(node.test, ast.Constant) and isinstance(node.test.value, bool):
            self._block(node.body if node.test.value else node.orelse, 0)
            return
        before = self.names
        for arm in (node.body, node.orelse):
            self.names = dict(before)
            self._block(arm, 1)
        self.names = before

    def visit_For(self, node: ast.For) -> None:
        self.visit(node.iter)
        self._block(node.body + node.orelse, getattr(getattr(node.iter, "func", None), "attr", "") == "range")

    def visit_While(self, node: ast.While) -> None:
        self.visit(node.test)
        self._block(node.body + node.orelse, 1)

    def visit_With(self, node: ast.With) -> None:
        for item in node.items:
            self.visit(item.context_expr)
        self._block(node.body, 1)

    def visit_Constant(self, node: ast.Constant) -> None:
        """Skips the slow dispatch of the base class."""

    visit_Name = visit_Constant  # type: ignore[assignment]

    def visit_Call(self, node: ast.Call) -> None:
        callee = self._resolve(node.func)
        if callee is not _UNKNOWN and (variant := self._broken_rule(callee, node)):
            raise refuse(variant, at=(Line(self.file, node.lineno),), name=ast.unparse(node.func))
        for argument in (*node.args, *node.keywords):
            self.visit(argument)

    def _broken_rule(self, callee: Any, node: ast.Call) -> str | None:
        if isinstance(callee, TlaJitFunction):
            return "kernel-call"
        if isinstance(callee, FunctionType):
            inlined = getattr(callee, "inlined", None)
            if inlined and inlined not in self.checked and inlined not in self.callers:
                CallChecker(inlined, self.checked, self.callers)
            return "recursion" if inlined in self.callers else None
        if isinstance(callee, type):
            harmless = is_ours(callee) or callee.__module__ == "builtins" or dataclasses.is_dataclass(callee)
            return "class-in-region" if self.depth and not harmless else None
        if callee is isinstance:
            kinds = getattr(node.args[-1], "elts", node.args[-1:]) if len(node.args) == 2 else []
            known = kinds and all(isinstance(self._resolve(kind), type) for kind in kinds)
            return None if known else "isinstance"
        is_method = not isinstance(getattr(callee, "__self__", builtins), ModuleType)
        if is_method or is_ours(callee) or not callable(callee) or isinstance(callee, staticmethod):
            return None
        if any(callee is allowed for allowed in BUILTINS):
            return None
        return (
            "print-call"
            if callee is print
            else "method-call"
            if inspect.ismethoddescriptor(callee)
            else "call"
        )
