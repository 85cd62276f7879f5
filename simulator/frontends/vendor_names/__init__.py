"""Which names the vendor's packages have, so that a real name that we lack is told from a misspelt one.

Each table is read only when a script asks for a name that the stand-ins do not offer.
"""

from functools import cache
from pathlib import Path
from typing import Any

__all__ = ["PACKAGES", "alias_of", "has_member", "is_module", "names_in", "starred", "submodules"]

PACKAGES = ("catlass", "asc", "pypto")


@cache
def _table(package: str) -> dict[str, Any]:
    if package not in PACKAGES:
        return {"modules": {}, "aliases": {}, "starred": {}, "members": {}}
    import tomllib

    return tomllib.loads(Path(__file__).with_name(f"{package}.toml").read_text(encoding="utf-8"))


def _section(title: str, dotted: str) -> dict[str, Any]:
    return _table(dotted.partition(".")[0])[title]


def is_module(name: str) -> bool:
    return name in _section("modules", name)


def alias_of(dotted: str) -> str | None:
    """Returns the module that an attribute such as `asc.basic` refers to, if it is one."""
    return _section("aliases", dotted).get(dotted)


def submodules(module: str) -> list[str]:
    """Returns the attributes of a module that are modules."""
    parts = (name.rpartition(".") for title in ("modules", "aliases") for name in _section(title, module))
    return [name for parent, _, name in parts if parent == module]


@cache
def names_in(module: str) -> dict[str, str]:
    """Returns a module's other names, each with the module that defines it."""
    homes = _section("modules", module).get(alias_of(module) or module, {})
    return {name: home for home, names in homes.items() for name in names.split()}


def starred(module: str) -> list[str]:
    """Returns the names that `from module import *` gives."""
    declared = _section("starred", module).get(alias_of(module) or module)
    return [*names_in(module)] if declared is None else declared.split()


def has_member(package: str, class_name: str, member: str) -> bool:
    return member in _section("members", package).get(class_name, "").split()
