"""Stand-ins for the vendor's names that the simulator lacks, and for the modules that offer them."""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from functools import cache
from traceback import walk_tb
from types import ModuleType
from typing import Any, NoReturn

from simulator.compiler.staging import builder
from simulator.compiler.staging.errors import reject
from simulator.diagnostics import Diagnostic
from simulator.frontends.host.observer import refusal
from simulator.frontends.vendor_names import has_member

# For each vendor package: our package for it, and the diagnostic for a name that we lack.
_DIALECTS = {
    "catlass": ("simulator.frontends.tla", "unsupported.tla-name"),
    "asc": ("simulator.frontends.ascendc", "unsupported.asc-feature"),
    "pypto": ("simulator.frontends.pypto", "unsupported.pypto"),
}
_IMPORTED_NAME = re.compile(r"cannot import name '(\w+)'")
_OPERATORS = "add sub mul truediv floordiv mod pow matmul lshift rshift and xor"
_OTHER_USES = """
bool int float index len iter contains setitem neg pos invert lt le gt ge enter exit fspath instancecheck
subclasscheck mro_entries
"""


class MissingName:
    """Looking it up is allowed, as in an annotation, and so is looking up its members. Using it fails."""

    _key = ""  # of the diagnostic. A subclass may give it for all its instances.

    def __init__(self, name: str, key: str | None = None) -> None:
        self._name, self._key = name, key or self._key

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return type(self)(f"{self._name}.{name}", self._key)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        if not builder.active.get():  # A test runner may catch the error, and `grade run` must still know.
            raise refusal(self._key, feature=self._name)
        self._refuse()

    def _refuse(self, *args: Any) -> NoReturn:
        raise reject(self._key, feature=self._name)

    def __eq__(self, other: object) -> bool:
        """Only a comparison with a value is a use. `typing` compares an annotation with its own classes."""
        return self._refuse() if isinstance(other, str | int | float | Enum | MissingName) else False

    def __hash__(self) -> int:
        return id(self)

    def __getitem__(self, other: object) -> "MissingName":
        """`Name[int]` and `Name | None` are annotations."""
        return self

    __or__ = __ror__ = __getitem__

    def __repr__(self) -> str:
        return self._name


for _use in [*_OTHER_USES.split(), *(side + name for name in _OPERATORS.split() for side in ("", "r"))]:
    setattr(MissingName, f"__{_use}__", MissingName._refuse)


def stand_in_for(module: str, name: str, home: str) -> Any:
    """Returns the stand-in for a name that the vendor defines in `home`, and offers in `module`."""
    if name.endswith("Error"):
        return _error_class(home, name)
    return MissingName(f"{module}.{name}", _DIALECTS[module.partition(".")[0]][1])


@cache
def _error_class(home: str, name: str) -> type[Exception]:
    """An `except` clause needs a real class. The simulator never raises it."""
    return type(name, (RuntimeError,), {"__module__": home})


def module_getattr(members: Mapping[str, Any]) -> Callable[[str], Any]:
    """Returns the `__getattr__` of a module whose members are in a table."""

    def find(name: str) -> Any:
        if name not in members:
            raise AttributeError(name)
        return members[name]

    return find


def lack_behind(error: BaseException | None) -> Diagnostic | None:
    """Returns an `unsupported` diagnostic if something that we lack caused this error, or an earlier one."""
    while error:
        for value in _operands(error):
            if isinstance(value, MissingName):
                return Diagnostic(value._key, {"feature": value._name})
        if isinstance(error, AttributeError) and error.name and (lack := _lacking(error.obj, error.name)):
            return lack
        owner, name = failed_lookup(error)
        if owner.partition(".")[0] in _DIALECTS and name.startswith("_") and not name.endswith("__"):
            return Diagnostic("unsupported.run-private", {"name": f"{owner}.{name}"})
        error = error.__context__
    return None


def failed_lookup(error: BaseException) -> tuple[str, str]:
    """Returns the module and the name of a failed lookup."""
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return error.obj.__name__, error.name or ""
    if isinstance(error, ImportError) and error.name:
        if imported := _IMPORTED_NAME.match(str(error)):
            return error.name, imported[1]
        return error.name.rpartition(".")[::2]
    return "", ""


def _operands(error: BaseException) -> Iterator[Any]:
    """Yields what our functions held during the learner's call that failed."""
    for frame, _ in reversed([*walk_tb(error.__traceback__)]):
        if not frame.f_globals.get("__name__", "").startswith("simulator."):
            return
        for value in [*frame.f_locals.values()]:
            yield value
            if type(value) in (tuple, list):
                yield from value
            elif type(value) is dict and "__builtins__" not in value:  # keywords, not the learner's scope
                yield from value.values()


def _lacking(owner: object, member: str) -> Diagnostic | None:
    for kind in (owner if isinstance(owner, type) else type(owner)).__mro__:
        for package, (ours, key) in _DIALECTS.items():
            if kind.__module__.startswith(ours) and has_member(package, kind.__name__, member):
                return Diagnostic(key, {"feature": f"{kind.__name__}.{member}"})
    return None
