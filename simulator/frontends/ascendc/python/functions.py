"""The result of `asc.jit`. It is a kernel when it is launched, and a helper when a kernel calls it."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from simulator.compiler.staging import builder
from simulator.compiler.staging.errors import describe, suggestion
from simulator.frontends.ascendc.python import rules
from simulator.frontends.ascendc.semantics.state import refuse

OPTIONS = frozenset(
    {"capture_exceptions", "ir_multithreading", "debug", "strip_loc", "verify_sync", "print_ir_before_all"}
    | {"run_passes", "kernel_type", "opt_level", "auto_sync", "auto_sync_log", "bisheng_options"}
    | {"always_compile", "matmul_cube_only", "insert_sync", "core_num", "stream"}
)


class JITFunction:
    """`launcher` takes the kernel, the launch options and then the arguments. The host supplies it."""

    def __init__(self, fn: Any, options: dict[str, Any], launcher: Callable[..., None]) -> None:
        if not isinstance(fn, FunctionType):
            raise refuse("not-a-function", got=describe(fn))
        for name in options.keys() - OPTIONS:
            raise refuse("option", help=suggestion(name, OPTIONS), name=name)
        signature = inspect.signature(fn)
        for name in OPTIONS.intersection(signature.parameters):
            raise refuse("option-clash", name=name, function=fn.__name__)
        functools.update_wrapper(self, fn)
        self.fn, self.options, self.launcher = fn, options, launcher
        self.signature = signature
        self.programs: dict[str, Any] = {}  # by the argument types and options

    def __getitem__(self, launch_options: Any) -> Callable[..., None]:
        return functools.partial(self.launcher, self, launch_options)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return rules.call(self.fn, args, keywords) if builder.active.get() else self.fn(*args, **keywords)
