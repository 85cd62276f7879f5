"""Gives new values to the constants of a source, as `-D` asks. Every line keeps its number."""

import ast
import linecache
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType

from grader.course.cpp_text import masked
from grader.messages import fault

_CPP_CONSTANT = (
    r"(?m)(?:^|[;{}])[ \t]*(?:(?:static|inline)\s+)*const(?:expr)?\b[^;(){}]*?"  # a statement's start
)


def in_python(text: str, values: Mapping[str, str]) -> tuple[str, set[str]]:
    """Changes assignments at the top level. Returns the text, and the names that it found."""
    try:
        statements = ast.parse(text).body
    except SyntaxError:  # Running it will say so.
        return text, set(values)
    places = [(name, node) for each in statements for name, node in _assigned(each) if name in values]
    lines = text.encode().splitlines(keepends=True)  # The tree counts columns in bytes.
    for name, node in reversed(places):
        value, last = values[name], (node.end_lineno or node.lineno) - 1
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and value[:1] not in ("'", '"'):
            value = repr(value)
        try:
            ast.parse(value.strip(), mode="eval")
        except SyntaxError:  # Python would quote the file's own line, which is right.
            raise fault("usage.define-value", name=name, value=value) from None
        breaks = "\n" * (last + 1 - node.lineno)
        new = f"({value}{breaks})" if breaks else value
        changed = (
            lines[node.lineno - 1][: node.col_offset] + new.encode() + lines[last][node.end_col_offset :]
        )
        lines[node.lineno - 1 : last + 1] = changed.splitlines(keepends=True)
    return b"".join(lines).decode(), {name for name, _ in places}


def _assigned(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        target, value = statement.target, statement.value
    elif isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        target, value = statement.targets[0], statement.value  # type: ignore[assignment]
    else:
        return
    pairs: list[tuple[ast.expr, ast.expr]] = [(target, value)]
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) and len(target.elts) == len(value.elts):
        pairs = list(zip(target.elts, value.elts, strict=True))
    yield from ((name.id, node) for name, node in pairs if isinstance(name, ast.Name))


def in_cpp(text: str, values: Mapping[str, str]) -> tuple[str, set[str], set[str]]:
    """Changes a name that is defined once. Returns the text, the constants found, and the macros found."""
    constants, macros = set[str](), set[str]()
    for name, value in values.items():
        code = masked(text, literal='"')
        word = re.escape(name)
        patterns = (
            (constants, rf"{_CPP_CONSTANT}\b{word}\s*=(?!=)\s*((?:[^,;()]|\([^;]*?\))+)[,;]"),
            (macros, rf"(?m)^[ \t]*#[ \t]*define[ \t]+{word}[ \t]+(\S(?:[^\n]*[^\s\\])?)[ \t\r]*$"),
        )
        found = [(kind, match) for kind, pattern in patterns for match in re.finditer(pattern, code)]
        if len(found) == 1:
            ((kind, match),) = found
            text = text[: match.start(1)] + value + "\n" * match[1].count("\n") + text[match.end(1) :]
            kind.add(name)
    return text, constants, macros


class PythonConstants(MetaPathFinder):
    """Sets constants in a script, and in the modules that it imports from its own folder."""

    def __init__(self, folder: Path, values: Mapping[str, str]) -> None:
        self._folder, self._values = folder.resolve(), values
        self.found: set[str] = set()

    def text_of(self, path: str) -> str | None:
        """Returns None for a file that has none of the constants."""
        with suppress(OSError, SyntaxError, UnicodeError):  # Running it will say so.
            text, found = in_python(decode_source(Path(path).read_bytes()), self._values)
            self.found |= found
            if found:  # Diagnostics and pages then quote what ran.
                linecache.cache[path] = len(text), None, text.splitlines(keepends=True), path
                return text
        return None

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            file = Path(spec.origin).resolve()
            is_own = file.is_relative_to(self._folder) and "site-packages" not in file.parts
            if is_own and name.partition(".")[0] not in ("grader", "simulator"):
                text = self.text_of(spec.origin)
                spec.loader = spec.loader if text is None else _TextLoader(name, spec.origin, text)
        return spec

    @contextmanager
    def importing(self) -> Iterator[None]:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)


class _TextLoader(SourceFileLoader):
    """It neither reads nor writes a compiled file, which would keep the values of another run."""

    def __init__(self, name: str, path: str, text: str) -> None:
        super().__init__(name, path)
        self._text = text

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._text, self.path, "exec", dont_inherit=True)
