"""The decorators of `pypto.frontend`. The host adds what launches a kernel."""

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from simulator.compiler.staging.errors import describe
from simulator.frontends.pypto.rules import PyptoInterpreter
from simulator.frontends.pypto.state import refuse
from simulator.frontends.pypto.symbolic import SymbolicScalar
from simulator.frontends.pypto.tensor import Tensor

__all__ = ["dynamic", "function"]


class Kernel:
    __name__: str

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.function: FunctionType = inspect.unwrap(function)
        if not isinstance(self.function, FunctionType):
            raise refuse("not-a-function", got=describe(function))
        self.options = [getattr(function, "pypto_options", {}), options]
        self.signature = inspect.signature(self.function)
        functools.update_wrapper(self, self.function)  # type: ignore[arg-type]

    def annotations(self) -> dict[str, Tensor]:
        """Returns the parameters that are tensors."""
        parameters = self.signature.parameters.values()
        return {each.name: each.annotation for each in parameters if isinstance(each.annotation, Tensor)}


def function(func: Any = None) -> Any:
    """Makes a helper whose statements are parsed like a kernel's."""
    if func is None:
        return function
    return functools.wraps(func)(lambda *args, **keywords: PyptoInterpreter(func).call(*args, **keywords))


def dynamic(name: str) -> SymbolicScalar:
    """Returns a size for annotations that is known only at launch."""
    return SymbolicScalar(name)
