"""Chooses among a function's forms by the types of its arguments, as a C++ compiler does."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.frontends.ascendc.semantics.state import refuse

_signature = functools.cache(inspect.signature)


def overloaded(name: str, *forms: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a function that calls the first form whose annotations its arguments satisfy."""

    def call(*args: Any, **keywords: Any) -> Any:
        for form in forms:
            if _accepts(_signature(form), args, keywords):
                return form(*args, **keywords)
        skip = "self" in _signature(forms[0]).parameters
        given = [
            *map(describe, args[skip:]),
            *(f"{key}={describe(value)}" for key, value in keywords.items()),
        ]
        shown = dict.fromkeys(f"({', '.join(list(_signature(form).parameters)[skip:])})" for form in forms)
        raise refuse("arguments", function=name, given=given, forms=list(shown))

    call.__name__ = call.__qualname__ = name.rpartition(".")[2]
    vars(call)["forms"] = forms  # An editor's stubs list them.
    return call


def type_checked(function: Callable[..., Any]) -> Any:
    """Makes a function refuse arguments that its annotations do not allow."""
    return functools.wraps(function)(overloaded(function.__name__, function))


def _accepts(signature: inspect.Signature, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    try:
        bound = signature.bind(*args, **keywords)
    except TypeError:
        return False
    kinds = ((signature.parameters[name].annotation, value) for name, value in bound.arguments.items())
    return all(kind in (Any, signature.empty) or isinstance(value, kind) for kind, value in kinds)
