"""Makes every mutant of a solution that is written in Python."""

import ast
import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from types import ModuleType
from typing import Any

from grader.course.challenge import Challenge
from grader.course.todos import find_todos
from grader.judging.mutation.mutant import Mutant
from grader.judging.mutation.python_scopes import Scope, kind_of, scopes

Change = tuple[str, ast.AST]  # its kind, and what replaces the node

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.Mult,),
    ast.FloorDiv: (ast.Mod, ast.Mult),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
# Functions, and the strings that name a comparison, which are operators under another spelling.
_ALIKE = (
    ("add", "sub", "mul"),
    ("min", "max"),
    ("bitwise_and", "bitwise_or"),
    ("shift_left", "shift_right"),
    ("set_flag", "wait_flag"),
    ("cross_core_set_flag", "cross_core_wait_flag"),
    ("lock", "unlock"),
    ("block_idx", "block_num", "sub_block_idx"),
    ("lt", "le", "gt", "ge", "eq", "ne"),
)


def python_mutants(challenge: Challenge) -> list[Mutant]:
    text, visible = challenge.solution().text, scopes(challenge)
    todos = {line: todo.number for todo in find_todos(text).values() for line in todo.lines}
    tree, found = ast.parse(text), {}
    first_values = _first_values(tree)
    for statement in ast.walk(tree):
        if not isinstance(statement, ast.stmt) or statement.lineno not in todos:
            continue
        changes: list[tuple[ast.stmt | ast.expr, str, ast.AST]] = [
            (statement, *change) for change in _statement_changes(statement)
        ]
        for node in _expressions(statement):
            scope = visible[node.lineno] or visible[statement.lineno]
            changes += [(node, *change) for change in _expression_changes(node, scope)]
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in first_values:
                changes.append((node, "operand", first_values[node.id]))
        for old, kind, new in changes:
            if (mutant := _applied(text, old, new)) is not None:
                found[mutant[2]] = Mutant(todos[statement.lineno], old.lineno, kind, *mutant)
    return sorted(found.values(), key=lambda mutant: mutant.line)


def _first_values(tree: ast.Module) -> dict[str, ast.expr]:
    """Returns what each variable starts as that is assigned again, such as a running maximum."""
    values = defaultdict(list)
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(name)], value):
                values[name].append(value)
    return {name: min(each, key=lambda value: value.lineno) for name, each in values.items() if each[1:]}


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """Yields those of one statement, without those of the statements inside it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            yield child
        if not isinstance(child, ast.stmt | ast.JoinedStr):
            yield from _expressions(child)


def _statement_changes(node: ast.stmt) -> Iterator[Change]:
    yield "statement", ast.Pass()
    if isinstance(node, ast.AugAssign):
        yield "operand", ast.Assign([node.target], node.value, lineno=0)
        for operator in _OPERATORS.get(type(node.op), ()):
            yield "operator", _with(node, op=operator())


def _expression_changes(node: ast.expr, scope: Scope) -> Iterator[Change]:
    match node:
        case ast.Name(name, ast.Load()):
            yield from (("name", ast.Name(other)) for other in _same_kind(name, scope))
            yield from (("operator", ast.Name(other)) for other in _alike(name) if name not in scope)
            if kind_of(scope.get(name)) == "number":
                yield from (
                    ("constant", ast.BinOp(node, op, ast.Constant(1))) for op in (ast.Add(), ast.Sub())
                )
        case ast.Attribute(owner, name, ast.Load()):
            yield from (("operator", _with(node, attr=other)) for other in _alike(name))
            members = _members(owner, scope)
            yield from (("constant", _with(node, attr=other)) for other in _same_kind(name, members))
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            for number in (value + 1, value - 1, value * 0, value * 2):
                yield "constant", ast.parse(repr(number), mode="eval").body
        case ast.Constant(str(value)):
            yield from (("operator", ast.Constant(other)) for other in _alike(value))
        case ast.BinOp(left, op, right):
            yield from (("operator", _with(node, op=other())) for other in _OPERATORS.get(type(op), ()))
            yield from (("operand", part) for part in (left, right))
            if not isinstance(op, ast.Add | ast.Mult):
                yield "operand", ast.BinOp(right, op, left)
        case ast.BoolOp(op, values):
            yield from (("operator", _with(node, op=other())) for other in _OPERATORS[type(op)])
            yield from (("operand", part) for part in values)
        case ast.Compare(_, [op], _):
            yield from (("operator", _with(node, ops=[other()])) for other in _OPERATORS.get(type(op), ()))
            yield from (("constant", ast.Constant(truth)) for truth in (True, False))
        case ast.UnaryOp(_, operand):
            yield "operand", operand
        case ast.IfExp(test, body, orelse):
            yield from (("operand", part) for part in (body, orelse, ast.IfExp(test, orelse, body)))
        case ast.Call(_, args, keywords):
            yield from (("operand", part) for part in args if isinstance(part, ast.Name | ast.Call))
            yield from (("operand", _with(node, args=order)) for order in _neighbours_swapped(args))
            for dropped in keywords:  # such as a mask
                yield "operand", _with(node, keywords=[each for each in keywords if each is not dropped])
        case ast.Tuple(items) | ast.List(items):
            yield from (("operand", _with(node, elts=order)) for order in _neighbours_swapped(items))


def _same_kind(name: str, scope: Scope) -> list[str]:
    kind = kind_of(scope[name]) if name in scope else None
    return sorted(other for other, value in scope.items() if kind and kind_of(value) == kind)


def _members(owner: ast.expr, scope: Scope) -> Scope:
    """Returns what a dotted name that starts at a module holds, such as the pipes in `tla.arch`."""
    root, *path = ast.unparse(owner).split(".")
    if not isinstance(scope.get(root), ModuleType) or not all(map(str.isidentifier, path)):
        return {}
    holder = reduce(getattr, path, scope[root])
    members = getattr(holder, "__members__", None) or vars(holder)
    return {name: value for name, value in members.items() if name[0] != "_"}


def _alike(word: str) -> list[str]:
    return [other for group in _ALIKE if word in group for other in group]


def _neighbours_swapped(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for at in range(len(items) - 1):
        yield [*items[:at], items[at + 1], items[at], *items[at + 2 :]]


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _applied(text: str, old: ast.stmt | ast.expr, new: ast.AST) -> tuple[str, str, str] | None:
    """Returns the lines before and after, and the new file. None means no Python, or no change."""
    lines = text.split("\n")
    first, last = old.lineno - 1, old.end_lineno or old.lineno
    # Columns count bytes.
    head = lines[first].encode()[: old.col_offset].decode()
    tail = lines[last - 1].encode()[old.end_col_offset :].decode()
    code = ast.unparse(new)
    if code == ast.unparse(old):
        return None
    if isinstance(new, ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.UnaryOp):
        stands_alone = re.search(r"([(\[,]|[^=!<>]=|\b(if|return))\s*$", head) and re.match(
            r"\s*([)\],:#]|$)", tail
        )
        code = code if stands_alone else f"({code})"
    line = head + code + tail
    changed = "\n".join([*lines[:first], line, *[""] * (last - first - 1), *lines[last:]])
    try:
        ast.parse(changed)
    except SyntaxError:
        return None
    return _plain(lines[first:last]), _plain([line]), changed


def _plain(lines: list[str]) -> str:
    return " ".join(line.partition("  #")[0].strip() for line in lines)
