"""The decorators: kernels, inlined helpers and functions written in C++."""

import functools
import inspect
from collections.abc import Callable
from importlib import import_module
from types import FunctionType
from typing import Any

from simulator.compiler.staging import builder
from simulator.frontends.tla import rules
from simulator.frontends.tla.state import inside, instance, one_of, refuse, state


class TlaJitFunction:
    """A kernel. `tla.compile` makes it ready to launch."""

    kind = "kernel"

    def __init__(self, fn: FunctionType, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, fn)
        self.fn, self.options = fn, options

    def __call__(self, *args: Any, **keywords: Any) -> None:
        raise refuse("kernel-call", name=self.fn.__name__)

    def compile(self, *, type_args: Any = None, **options: Any) -> Any:
        """Calls `tla.compile(kernel, *type_args)`. That is host code, so it is looked up by name."""
        return import_module("catlass.tla").compile(self, *(type_args or ()), **options)

    def dump_mlir(self, *, type_args: Any = None) -> str:
        """Returns the simulator's own IR as text, since it builds no MLIR."""
        return self.compile(type_args=type_args).listing()


def kernel(fn: Callable[..., Any] | None = None, *, auto_sync: str | None = None) -> Any:
    """Marks a function as a kernel. With `auto_sync="v0"`, each buffer gets a mutex of its own."""
    one_of(auto_sync, (None, "v0"), "tla.kernel", "auto_sync")
    if fn is None:
        return functools.partial(kernel, auto_sync=auto_sync)
    return TlaJitFunction(instance(fn, FunctionType, "tla.kernel", "fn"), {"auto_sync": auto_sync})


def jit(fn: Callable[..., Any] | None = None) -> Any:
    """Marks a helper that is inlined into its caller and may use run-time control flow and regions."""
    if fn is None:
        return jit
    function = instance(fn, FunctionType, "tla.jit", "fn")

    @functools.wraps(function)
    def helper(*args: Any, **keywords: Any) -> Any:
        return rules.call(function, args, keywords) if builder.active.get() else function(*args, **keywords)

    helper.inlined = function  # type: ignore[attr-defined]
    return helper


def extern(*, source: str, name: str | None = None, **options: Any) -> Callable[[Any], Any]:
    """Declares a function written in Ascend C. The simulator cannot run one."""

    def declare(function: Callable[..., Any]) -> Callable[..., None]:
        if not {"return", *inspect.signature(function).parameters} <= function.__annotations__.keys():
            raise refuse("extern-annotation", name=function.__name__)

        def call(*args: Any) -> None:
            if inside("core", "tla.extern").auto_sync:
                raise refuse("auto-sync-mixed", function="tla.extern")
            state().unsupported(f"tla.extern({name or function.__name__})")

        return call

    return declare
