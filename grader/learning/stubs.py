"""Writes the type stub of a vendor module from the live objects that implement it.

What an editor can read in our source is re-exported. What a dialect builds from tables is spelt out.
"""

import ast
import enum
import inspect
import re
import sys
from functools import cache
from importlib import import_module
from typing import Any

from simulator.frontends.host.names import MODULES

_DOTTED = re.compile(r"\b((?:simulator|collections|numpy)(?:\.[a-z_]\w*)*)\.\w+")
_NOT_IMPORTED = re.compile(r"""[<~'"]|(?<![.\w])(?!Any\b|None\b)[A-Z]""")  # A stub imports no such name.


def stub_of(module: str) -> str:
    offered = offered_by(module)
    children = [name for parent, _, name in (other.rpartition(".") for other in MODULES) if parent == module]
    declarations = [f"from . import {name}" for name in children]
    declarations += [_declaration(name, value) for name, value in offered.items() if name not in children]
    used = {name for text in declarations if not text.startswith("from ") for name in _DOTTED.findall(text)}
    imports = [
        "import enum",
        "from typing import Any, overload",
        *(f"import {name}" for name in sorted(used)),
    ]
    return "\n".join([*imports, f"__all__ = {sorted({*children, *offered})}", *declarations, ""])


def offered_by(module: str) -> dict[str, Any]:
    """Leaves out the names that exist only to be reported as unsupported."""
    sources = map(import_module, reversed(MODULES[module]))  # An earlier source wins, as at run time.
    offered = {name: getattr(source, name) for source in sources for name in source.__all__}
    return {name: value for name, value in offered.items() if not type(value).__module__.endswith(".missing")}


def _declaration(name: str, value: Any) -> str:
    if inspect.ismodule(value):
        return "from {} import {} as {}".format(*value.__name__.rsplit(".", 1), name)
    if not (inspect.isclass(value) or inspect.isroutine(value)):
        return f"{name}: {_annotation(type(value))}"
    written = _definitions(value.__module__).get(value.__qualname__)
    if written and bool(ast.get_docstring(written)) == bool(value.__doc__):
        return f"from {value.__module__} import {value.__qualname__} as {name}"
    about = repr(inspect.cleandoc(value.__doc__ or ""))
    if inspect.isroutine(value):
        forms = getattr(value, "forms", (value,))
        lead = "@overload\n" * (len(forms) > 1)
        return "\n".join(f"{lead}def {name}{_signature(form)}:\n    {about}" for form in forms)
    if written:
        return f"class {name}({_annotation(value)}):\n    {about}"
    if issubclass(value, enum.Enum):
        members = "".join(f"\n    {member} = {place}" for place, member in enumerate(value.__members__))
        return f"class {name}(enum.Enum):\n    {about}{members}"
    fields = "".join(f"\n    {field}: Any" for field in inspect.signature(value).parameters)
    return f"class {name}:\n    {about}{fields}\n    def __init__(self, {_signature(value)[1:]}: ..."


@cache
def _definitions(module: str) -> dict[str, ast.FunctionDef | ast.ClassDef]:
    """Returns a module's classes, and the functions that no decorator has changed."""
    if not module.startswith("simulator."):
        return {}
    return {
        node.name: node
        for node in ast.parse(inspect.getsource(sys.modules[module])).body
        if isinstance(node, ast.ClassDef) or (isinstance(node, ast.FunctionDef) and not node.decorator_list)
    }


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def _signature(value: Any) -> str:
    def default(given: Any) -> Any:
        is_literal = given is inspect.Parameter.empty or type(given) in (bool, int, float, str, type(None))
        return given if is_literal else _Verbatim("...")

    def annotation(given: Any) -> Any:
        return given if given is inspect.Parameter.empty else _Verbatim(_annotation(given))

    signature = inspect.signature(value)
    parameters = [
        each.replace(default=default(each.default), annotation=annotation(each.annotation))
        for each in signature.parameters.values()
    ]
    returned = annotation(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=returned))


def _annotation(annotation: Any) -> str:
    if inspect.isclass(annotation) and annotation.__module__ != "builtins":
        is_readable = annotation.__qualname__ in _definitions(annotation.__module__)
        return f"{annotation.__module__}.{annotation.__qualname__}" if is_readable else "Any"
    text = inspect.formatannotation(annotation)
    return "Any" if _NOT_IMPORTED.search(text) else text
