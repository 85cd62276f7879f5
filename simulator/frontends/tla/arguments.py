"""A kernel's arguments, as its body sees them."""

import sys
from typing import Any

from simulator.compiler.ir.arguments import ArgumentSpec, ConstantSpec, GroupSpec, ScalarSpec, TensorSpec
from simulator.compiler.staging.scalars import Index, Scalar
from simulator.diagnostics import Location
from simulator.frontends.tla.layout import Geometry, as_pair
from simulator.frontends.tla.numeric import Numeric
from simulator.frontends.tla.pointer import Pointer
from simulator.frontends.tla.state import KernelState, refuse
from simulator.frontends.tla.tensor import Tensor
from simulator.isa.dtypes import size_of
from simulator.isa.layouts import LINEAR


def _hidden_from_kernels(member: str) -> Any:
    def get(tensor: Tensor) -> Any:
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("simulator."):
            raise refuse("dynamic-member", name=tensor._name, member=member)
        return getattr(Tensor, member).fget(tensor)

    return property(get)


class DynamicArgument(Tensor):
    """An argument with a run-time size. As with the vendor, only its tiles have these members."""

    dtype, element_type, coord = map(_hidden_from_kernels, ("dtype", "element_type", "coord"))
    layout_tag, addrspace, memspace = map(_hidden_from_kernels, ("layout_tag", "addrspace", "memspace"))


def argument(state: KernelState, name: str, spec: ArgumentSpec, at: Location) -> Any:
    if isinstance(spec, ConstantSpec):
        return spec.value
    if isinstance(spec, GroupSpec):
        members = zip(spec.keys, spec.members, strict=True)
        return spec.build([argument(state, name + key, member, at) for key, member in members])
    if isinstance(spec, ScalarSpec):
        return Numeric.of(state.launch_value(spec.dtype))
    return _tensor(state, name, spec, at)


def _tensor(state: KernelState, name: str, spec: TensorSpec, at: Location) -> Tensor:
    def size() -> Scalar:
        return Scalar(state.launch_value("i32", (0, 2**31 - 1)))

    shape: list[Index] = list(spec.shape)
    for axis in spec.dynamic_axes:
        shape[axis] = size()
    pitch = size() if spec.dynamic_pitch else spec.pitch if len(shape) == 2 else 0
    pointer = Pointer(state.add_tensor_argument(name, at), 0, spec.dtype, "gm", size_of(spec.dtype))
    extent = as_pair(tuple(shape), 1)
    kind = DynamicArgument if spec.dynamic_axes or spec.dynamic_pitch else Tensor
    if kind is Tensor and spec.layout not in LINEAR:
        raise refuse("static-layout", at=at, name=name, layout=spec.layout)
    tensor = kind(pointer, Geometry(spec.layout, len(shape), extent, extent, (0, 0), pitch), name, named=True)
    tensor._passed_as = "dynamic" if kind is DynamicArgument else ("vector", "matrix")[len(shape) - 1]
    return tensor
