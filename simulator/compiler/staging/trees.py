"""Takes Python values apart into IR values and back, so that loops and branches can carry them."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

from simulator.compiler.staging.folding import Value


class Staged:
    """An object of a dialect that stands for values of the program: a scalar, a tensor, a mutex."""

    __slots__ = ()

    def parts(self) -> list[Value]:
        """Returns the values that may differ from one iteration or branch to the next."""
        raise NotImplementedError

    def with_parts(self, parts: Iterator[Value]) -> "Staged":
        """Returns an object like this one, taking as many values as `parts` gave."""
        raise NotImplementedError

    def signature(self) -> str:
        """Returns, as the learner would write it, all that must stay the same when this is carried."""
        return type(self).__name__

    def adopt_name(self, name: str) -> None:
        """Takes the name of the variable that it is assigned to, for use in diagnostics."""


def children(tree: Any) -> dict[Any, Any] | None:
    """Returns the members of a container by key, or None for a leaf."""
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if isinstance(tree, dict):
        return tree
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return None


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    members = children(tree)
    if members is None:
        return function(tree)
    mapped = {key: map_leaves(function, member) for key, member in members.items()}
    if isinstance(tree, tuple | list):
        return (tuple if isinstance(tree, tuple) else list)(mapped.values())
    return mapped if isinstance(tree, dict) else type(tree)(**mapped)


def leaves(tree: Any) -> Iterator[Any]:
    members = children(tree)
    if members is None:
        yield tree
    for member in (members or {}).values():
        yield from leaves(member)


def structure_text(tree: Any, leaf: Callable[[Any], str]) -> str:
    """Returns the structure of a tree as text, with each leaf described by a function."""
    members = children(tree)
    if members is None:
        return leaf(tree)
    if isinstance(tree, tuple | list):
        inner = ", ".join(structure_text(member, leaf) for member in tree)
        return f"({inner})" if isinstance(tree, tuple) else f"[{inner}]"
    inner = ", ".join(f"{key}={structure_text(member, leaf)}" for key, member in members.items())
    return f"{type(tree).__name__}({inner})"


def flatten(tree: Any) -> list[Value]:
    return [part for leaf in leaves(tree) for part in leaf.parts()]


def rebuild(tree: Any, parts: list[Value]) -> Any:
    supply = iter(parts)
    return map_leaves(lambda leaf: leaf.with_parts(supply), tree)


def name_leaves(tree: Any, name: str, depth: int = 2) -> None:
    if isinstance(tree, Staged):
        tree.adopt_name(name)
    elif depth and isinstance(tree, tuple | list | dict) and len(tree) <= 64:
        for key, member in (children(tree) or {}).items():
            name_leaves(member, f"{name}[{key!r}]", depth - 1)
