"""`with pypto.function(...)`: a kernel that is traced where it stands, as plain Python."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any, NamedTuple

from simulator.compiler.ir.arguments import ArgumentSpec, TensorSpec
from simulator.compiler.ir.program import Program
from simulator.compiler.staging.builder import active
from simulator.frontends.pypto.settings import scoped
from simulator.frontends.pypto.state import KernelState, refuse, unsupported
from simulator.frontends.pypto.tensor import Tensor, ir_type

__all__ = ["function"]


class Recording(NamedTuple):
    program: Program
    parameters: dict[str, Tensor]

    def program_for(self, specs: Sequence[ArgumentSpec]) -> Program:
        if len(specs) != len(self.parameters):
            raise refuse(
                "parameter-count", name=self.program.name, names=[*self.parameters], given=len(specs)
            )
        for (name, annotation), spec in zip(self.parameters.items(), specs, strict=True):
            assert isinstance(spec, TensorSpec)
            is_reshaped = prod(spec.shape) == prod(annotation.sizes)  # Only an address is passed.
            annotation.require_fit(name, annotation.sizes if is_reshaped else spec.shape, spec.dtype)
        return self.program


latest: list[Recording] = []  # at most one


@contextmanager
def function(name: str, *args: Any) -> Iterator[range]:
    """Traces its block as a kernel whose parameters are the tensors given, which need fixed shapes."""
    if active.get():
        raise unsupported("pypto.function(...): pypto.function(...)")
    latest.clear()
    state, parameters = KernelState(name), dict[str, Tensor]()
    tensors = [each for each in args if isinstance(each, Tensor)]
    try:
        with state.activated(), scoped():
            for position, tensor in enumerate(tensors):
                shape = tensor.shape if tensor.data is None else [*tensor.data.shape] or [1]
                if not all(isinstance(size, int) and size >= 0 for size in shape):
                    raise unsupported(f"pypto.function({tensor!r})")
                label = tensor.name if tensor.name not in ("", *parameters) else f"tensor_{position}"
                parameters[label] = tensor.become_argument(label, tuple(shape), ir_type(tensor.dtype))
            yield range(1)  # Scripts loop over the vendor's result, once for each path.
            if state.loops:
                raise refuse("loop-left")
    finally:
        for tensor in tensors:
            tensor.number = None
    latest.append(Recording(state.finish(), parameters))
