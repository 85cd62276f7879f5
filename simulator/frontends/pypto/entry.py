"""Stages a whole kernel for one set of shapes."""

import inspect
from collections.abc import Sequence
from typing import Any

from simulator.compiler.ir.arguments import ArgumentSpec, ConstantSpec, TensorSpec
from simulator.compiler.ir.program import Program
from simulator.compiler.staging import errors
from simulator.compiler.staging.source import start_of, takes_count
from simulator.diagnostics import Location
from simulator.frontends.pypto.frontend import Kernel
from simulator.frontends.pypto.recording import Recording
from simulator.frontends.pypto.rules import PyptoInterpreter
from simulator.frontends.pypto.settings import scoped, set_options
from simulator.frontends.pypto.state import KernelState, refuse
from simulator.frontends.pypto.symbolic import SymbolicScalar
from simulator.frontends.pypto.tensor import Tensor
from simulator.frontends.pypto.types import StatusType


def stage(kernel: object, specs: Sequence[ArgumentSpec]) -> Program:
    if isinstance(kernel, Recording):
        return kernel.program_for(specs)
    while not isinstance(kernel, Kernel) and hasattr(kernel, "pypto_options"):
        kernel = vars(kernel)["__wrapped__"]
    function = kernel.function if isinstance(kernel, Kernel) else kernel
    at = start_of(function)
    if not isinstance(kernel, Kernel):
        raise refuse("not-a-kernel", at=at, name=errors.name_of(kernel))
    names, annotations = _parameters(kernel, specs, at), kernel.annotations()
    state = KernelState(kernel.__name__)
    with state.activated(), scoped():
        for options in kernel.options:
            set_options(**options)
        token = errors.statement.set(at)
        try:
            arguments = {
                name: errors.call_at_stack_root(_argument, state, name, annotations.get(name), spec)
                for name, spec in zip(names, specs, strict=False)
            }
        finally:
            errors.statement.reset(token)
        PyptoInterpreter(kernel.function).call(**arguments)
        if state.loops:
            raise refuse("loop-left", at=at)
    return state.finish()


def _parameters(kernel: Kernel, specs: Sequence[ArgumentSpec], at: Location) -> list[str]:
    parameters, tensors = kernel.signature.parameters, [*kernel.annotations()]
    names = [*parameters]
    if kernel.signature.return_annotation is not inspect.Signature.empty:
        raise refuse("return", at=at, keyword="->")
    if names[: len(tensors)] != tensors:
        raise refuse("tensors-first", at=at, name=kernel.__name__)
    if not takes_count([*parameters.values()], len(specs)):
        raise refuse("parameter-count", at=at, name=kernel.__name__, names=names, given=len(specs))
    return names


def _argument(state: KernelState, name: str, annotation: Tensor | None, spec: ArgumentSpec) -> Any:
    if annotation is None and isinstance(spec, ConstantSpec):
        known = isinstance(spec.value, SymbolicScalar) and spec.value.is_concrete()
        return spec.value.concrete() if known else spec.value
    if annotation is None or not isinstance(spec, TensorSpec):
        raise refuse("annotation", name=name)
    annotation.require_fit(name, spec.shape, spec.dtype)
    tensor = Tensor().become_argument(name, spec.shape or (1,), spec.dtype)
    for axis, size in enumerate(annotation.declared):
        if size is StatusType.DYN or size is StatusType.DYNAMIC or (isinstance(size, int) and size < 0):
            size = SymbolicScalar(f"{name}.shape[{axis}]")
        if isinstance(size, SymbolicScalar) and size.is_symbol():
            own = SymbolicScalar(f"{name}.shape[{axis}]")
            state.sizes = {str(size): spec.shape[axis]} | state.sizes | {str(own): spec.shape[axis]}
            tensor.declared[axis] = own
    return tensor
