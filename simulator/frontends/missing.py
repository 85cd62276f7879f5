"""Stand-ins for the vendor's names that the simulator lacks, and for the modules that offer them."""

from collections.abc import Callable, Mapping
from typing import Any

from simulator.compiler.staging.errors import reject


class MissingName:
    """Looking it up is allowed, as in an annotation, and so is looking up its members. Using it fails."""

    _key: str  # of the diagnostic

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return type(self)(f"{self._name}.{name}")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise reject(self._key, feature=self._name)

    __mro_entries__ = __call__  # Python calls this when the name is used as a base class.

    def __repr__(self) -> str:
        return self._name


def module_getattr(members: Mapping[str, Any]) -> Callable[[str], Any]:
    """Returns the `__getattr__` of a module whose members are in a table."""

    def find(name: str) -> Any:
        if name not in members:
            raise AttributeError(name)
        return members[name]

    return find
