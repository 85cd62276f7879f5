"""Writes the type stubs of a vendor package from the live objects that implement it.

An editor cannot use our source, because the dialects build many functions and methods from tables.
Wherever the real type is not certain, a stub says `Any`, so that the editor reports no false error.
"""

import ast
import enum
import inspect
import sys
import typing
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from textwrap import indent
from typing import Any

from simulator.compiler.staging.trees import Staged
from simulator.frontends.host.names import MODULES
from simulator.frontends.missing import MissingName

# The stubs define names such as `range` and `property` themselves, so builtins are always qualified.
_IMPORTS = "import builtins, collections.abc, enum\nfrom typing import Any, Self, TypeVar, overload"
_PLAIN = (bool, int, float, str)
_CONTAINERS = ("builtins", "collections.abc")
_INTERNAL = {name for name in vars(Staged) if not name.startswith("_")} | {"lacking"}
_NOT_FOR_EDITORS = {"__init_subclass__", "__new__", "__repr__", "__str__", "__hash__", "__setattr__"}
_UNSUPPORTED = repr("The vendor has this, but the simulator does not.")


def stubs_of(package: str) -> dict[Path, str]:
    """Returns a stub for each module of a package, and one that holds the classes of them all."""
    writer = _Writer(package)
    modules = [module for module in MODULES if module.partition(".")[0] == package]
    files = {Path(*module.split("."), "__init__.pyi"): writer.module(module) for module in modules}
    return files | {Path(package, "_types.pyi"): writer.classes()}


def offered_by(module: str) -> dict[str, Any]:
    sources = map(import_module, reversed(MODULES[module]))  # An earlier source wins, as at run time.
    return {name: getattr(source, name) for source in sources for name in source.__all__}


class _Writer:
    def __init__(self, package: str) -> None:
        self._heading = f"{_IMPORTS}\nimport {package}._types as _types"
        self._package = package
        self._names: dict[Any, str] = {}  # of each class and type variable that a stub has mentioned

    def module(self, module: str) -> str:
        offered = offered_by(module)
        children = [name for parent, _, name in (m.rpartition(".") for m in MODULES) if parent == module]
        lines = [self._heading, f"__all__ = {sorted({*children, *offered})}"]
        lines += [f"from . import {name}" for name in children]
        for name, value in offered.items():
            if inspect.ismodule(value):
                (public,) = (other for other, sources in MODULES.items() if sources == (value.__name__,))
                lines.append(f"import {public} as {name}")
            elif inspect.isclass(value) and _is_ours(value):
                lines.append(f"from {self._package}._types import {self._name(value)} as {name}")
            elif name not in children:
                lines.append(self._member(name, value))
        return "\n".join([*lines, ""])

    def classes(self) -> str:
        written: dict[Any, str] = {}
        while waiting := [each for each in self._names if each not in written]:  # A class mentions others.
            for each in waiting:
                written[each] = self._class(each) if inspect.isclass(each) else self._type_variable(each)
        return "\n".join([self._heading, *written.values(), ""])

    def _name(self, thing: Any) -> str:
        if thing not in self._names:
            name = thing.__name__
            while name in self._names.values():
                name += "_"
            self._names[thing] = name
        return self._names[thing]

    def _type_variable(self, variable: Any) -> str:
        name = self._name(variable)
        return f"{name} = TypeVar({', '.join([repr(name), *map(self._type, variable.__constraints__)])})"

    def _class(self, cls: type) -> str:
        if issubclass(cls, enum.Enum):
            bases = ["enum.IntEnum" if issubclass(cls, int) else "enum.Enum"]
            members = [f"{name} = {place}" for place, name in enumerate(cls.__members__)]
        else:
            parents = [base for base in cls.__bases__ if base not in (object, Staged)]
            bases = [self._name(base) if _is_ours(base) else "Any" for base in parents]
            members = list(self._members(cls))
            if _marks_a_constant(cls):
                bases = ["Any"]
        body = indent("\n".join([_about(cls), *members]), "    ")
        return f"class {self._name(cls)}({', '.join(bases)}):\n{body}"

    def _members(self, cls: type) -> Iterator[str]:
        own = dict(vars(cls))
        if "lacking" in own:  # `__getattr__` serves only these names, but would make an editor accept any.
            own.pop("__getattr__", None)
            own |= {name: MissingName(name) for name in own["lacking"].split()}
        fields = dict.fromkeys(_assigned(cls), Any) | inspect.get_annotations(cls)
        if "__signature__" in own:
            fields |= dict.fromkeys(own["__signature__"].parameters, Any)
            yield f"def __init__(self, {self._signature(own['__signature__'], {})[1:]}: ..."
        for name, value in own.items():
            if _is_method(value) or name not in fields:
                fields.pop(name, None)
                if (
                    _is_public(name)
                    or name[:2] == "__"
                    and name not in _NOT_FOR_EDITORS
                    and _is_method(value)
                ):
                    yield self._member(name, value)
        for name in filter(_is_public, fields):
            # A field that is declared as a number may also be given a run-time value.
            yield f"{name}: {self._type(fields[name]) if isinstance(fields[name], enum.EnumType) else 'Any'}"

    def _member(self, name: str, value: Any) -> str:
        if isinstance(value, MissingName):
            return f"{name}: Any\n{_UNSUPPORTED}"
        if isinstance(value, property):
            setter = f"\n@{name}.setter\ndef {name}(self, value: Any) -> None: ..." if value.fset else ""
            return self._function(name, value.fget, "@builtins.property\n") + setter
        if isinstance(value, staticmethod | classmethod):
            return self._function(name, value.__func__, f"@builtins.{type(value).__name__}\n")
        if inspect.isroutine(value):
            return self._function(name, value)
        return f"{name}: {self._type(type(value)) if type(value) is not type(None) else 'Any'}"

    def _function(self, name: str, function: Any, decorator: str = "") -> str:
        inner = inspect.unwrap(function)
        if not inspect.isfunction(inner):
            return f"{name}: Any"
        forms = getattr(function, "forms", None) or typing.get_overloads(inner) or [function]
        lead = "@overload\n" * (len(forms) > 1) + decorator
        declarations = []
        for form in forms:
            hints = _hints(form)
            if hasattr(function, "forms") and len(forms) > 1:
                # An editor takes `n / 2` for a float, and would then find no form that takes it.
                hints = {key: hint for key, hint in hints.items() if key == "return" or _is_ours(hint)}
            if inspect.isgeneratorfunction(inner) and inner is not function:  # a context manager
                hints.pop("return", None)
            signature = self._signature(inspect.signature(form), hints)
            declarations.append(f"{lead}def {name}{signature}:\n    {_about(function)}")
        return "\n".join(declarations)

    def _signature(self, signature: inspect.Signature, hints: dict[str, Any]) -> str:
        def written(parameter: inspect.Parameter) -> inspect.Parameter:
            default, hint = parameter.default, hints.get(parameter.name)
            is_literal = default is parameter.empty or default is None or type(default) in _PLAIN
            return parameter.replace(
                default=default if is_literal else _Verbatim("..."),
                annotation=parameter.empty if hint is None else _Verbatim(self._type(hint, accepted=True)),
            )

        returned = _Verbatim(self._type(hints.get("return", Any)))
        parameters = list(map(written, signature.parameters.values()))
        return str(signature.replace(parameters=parameters, return_annotation=returned))

    def _type(self, hint: Any, accepted: bool = False) -> str:
        """`accepted` is for a parameter. A result is never a union: each member must then have each name."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        parts = ["..." if each is ... else self._type(each, accepted) for each in arguments]
        if hint is type(None):
            return "None"
        if hint is typing.Self:
            return "Self"
        if origin in (typing.Union, type(int | str)):
            return " | ".join(parts) if accepted and "Any" not in parts else "Any"
        if origin is not None:
            is_container = origin.__module__ in _CONTAINERS and origin.__name__ != "Callable"
            return f"{origin.__module__}.{origin.__name__}[{', '.join(parts)}]" if is_container else "Any"
        if hint in _PLAIN:
            return f"builtins.{hint.__name__}"
        # The compiler's own classes stand for whichever subclass a dialect has.
        is_described = _is_ours(hint) and hint.__module__.startswith("simulator.frontends.")
        if is_described or getattr(hint, "__constraints__", None) or isinstance(hint, enum.EnumType):
            return f"_types.{self._name(hint)}"
        return "Any"


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


def _hints(function: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function)
    except NameError:  # It names a class that its module imports only for type checking.
        return {}


def _about(thing: Any) -> str:
    return repr(inspect.cleandoc(thing.__doc__ or ""))


def _is_ours(hint: Any) -> bool:
    return (
        isinstance(hint, enum.EnumType) or inspect.isclass(hint) and hint.__module__.startswith("simulator.")
    )


def _is_public(name: str) -> bool:
    return not name.startswith("_") and name not in _INTERNAL


def _is_method(value: Any) -> bool:
    return inspect.isfunction(value) or isinstance(value, property | staticmethod | classmethod)


def _marks_a_constant(cls: type) -> bool:
    """A parameter that is annotated with such a class holds the caller's own value, of any type."""
    return cls.__name__.lower() == "constexpr"


def _assigned(cls: type) -> Iterable[str]:
    """Returns the attributes that the methods of a class set on `self`."""
    definition = _definitions(cls.__module__).get(cls.__name__)
    return [
        node.attr
        for node in (ast.walk(definition) if definition else ())
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", None) == "self"
    ]


@cache
def _definitions(module: str) -> dict[str, ast.ClassDef]:
    body = ast.parse(inspect.getsource(sys.modules[module])).body
    return {node.name: node for node in body if isinstance(node, ast.ClassDef)}
