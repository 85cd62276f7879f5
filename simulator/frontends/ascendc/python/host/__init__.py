"""The host side of pyasc. Staging imports this module too, so it loads NumPy only for a launch."""

from functools import partial
from typing import Any

from simulator.frontends.ascendc.python.functions import JITFunction

__all__ = ["jit"]


def jit(fn: Any = None, **options: Any) -> Any:
    """Marks a kernel, which `kernel[blocks](...)` launches, or a helper that kernels call."""
    return partial(jit, **options) if fn is None else JITFunction(fn, options, _launch)


def _launch(kernel: JITFunction, launch_options: Any, /, *args: Any, **keywords: Any) -> None:
    from simulator.frontends.ascendc.python.host.launcher import launch_kernel

    launch_kernel(kernel, launch_options, args, keywords)
