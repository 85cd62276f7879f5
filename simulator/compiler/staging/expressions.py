"""Compiles a statement or an expression, so that the interpreter decides its conditions and not Python.

`a if c else b`, `and`, `or`, `not` and chained comparisons cannot be overloaded, so they become calls
to the interpreter, which the compiled code finds under the name `INTERPRETER`.
"""

import __future__

import ast
import copy
from collections.abc import Collection
from types import CodeType
from typing import Any

INTERPRETER = "__interpreter__"
_REROUTED = (ast.IfExp, ast.BoolOp, ast.Not, ast.AnnAssign, ast.Nonlocal)


class Compiler(ast.NodeTransformer):
    """Serves one function. `operands` holds the source of each operand that is evaluated lazily."""

    def __init__(self, file: str, builtins: Collection[str], in_callees: bool) -> None:
        self.file = file
        self.builtins = builtins
        self.in_callees = in_callees
        self.operands: list[ast.expr] = []
        self._codes: dict[ast.AST, CodeType] = {}

    def code(self, node: ast.stmt | ast.expr) -> CodeType:
        if node not in self._codes:
            new: Any = node
            if any(map(self._is_rerouted, ast.walk(node))):
                new = ast.fix_missing_locations(ast.copy_location(self.visit(copy.deepcopy(node)), node))
            tree, mode = (
                (ast.Expression(new), "eval") if isinstance(new, ast.expr) else (_module(new), "exec")
            )
            flags = __future__.annotations.compiler_flag
            self._codes[node] = compile(tree, self.file, mode, flags, dont_inherit=True)
        return self._codes[node]

    def _is_rerouted(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.builtins
        return isinstance(node, _REROUTED) or isinstance(node, ast.Compare) and len(node.ops) > 1

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        # A nested function stays plain Python. The variables around it are its globals here.
        node.body = [
            ast.copy_location(ast.Global(part.names), part) if isinstance(part, ast.Nonlocal) else part
            for part in node.body
        ]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return (
            self.visit(ast.Assign([node.target], node.value, lineno=node.lineno))
            if node.value
            else ast.Pass()
        )

    def visit_Name(self, node: ast.Name) -> ast.AST:
        rerouted = node.id in self.builtins and isinstance(node.ctx, ast.Load)
        return _call(node, "builtin", ast.Constant(node.id)) if rerouted else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if self.in_callees or isinstance(node.func, ast.Name):
            node.func = self.visit(node.func)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        text = ast.Constant(ast.unparse(node)[:60])
        arms = (_function(self.visit(arm)) for arm in (node.body, node.orelse))
        return _call(node, "choose", self.visit(node.test), *arms, text)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _call(node, "negate", self.visit(node.operand))
        return self.generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        result = self.visit(node.values[0])
        for operand in node.values[1:]:
            number = self._remember(operand)
            is_and = ast.Constant(isinstance(node.op, ast.And))
            result = _call(node, "and_or", is_and, result, _function(self.visit(operand)), number)
        return result

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) == 1:
            return self.generic_visit(node)
        links = []
        for op, operand in zip(node.ops, node.comparators, strict=True):
            test = ast.Compare(ast.Name("a", ast.Load()), [op], [ast.Name("b", ast.Load())])
            number = self._remember(operand)
            links.append(
                ast.Tuple([_function(test, "a", "b"), _function(self.visit(operand)), number], ast.Load())
            )
        return _call(node, "chain", self.visit(node.left), *links)

    def _remember(self, operand: ast.expr) -> ast.Constant:
        self.operands.append(copy.deepcopy(operand))
        return ast.Constant(len(self.operands) - 1)


def _module(statement: ast.stmt) -> ast.Module:
    return ast.Module([statement], [])


def _function(body: ast.expr, *parameters: str) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, []), body)


def _call(origin: ast.expr, method: str, *args: ast.expr) -> ast.AST:
    function = ast.Attribute(ast.Name(INTERPRETER, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, list(args), []), origin)
