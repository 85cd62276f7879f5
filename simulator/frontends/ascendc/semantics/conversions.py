"""Vector instructions that compute and then narrow the result, some of them with a scale."""

from collections.abc import Callable
from typing import Any

from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.lanes import Extent, lanewise, require_type, require_ub
from simulator.frontends.ascendc.semantics.state import emit, index, refuse
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.vector import with_count_or_mask

_AFTER_RELU = ("f32>f16", "f16>i8", "i16>i8")
# The IR's function, and the pairs of types.
_NARROWING = {
    "add_relu_cast": ("add_relu", _AFTER_RELU),
    "sub_relu_cast": ("sub_relu", _AFTER_RELU),
    "mul_cast": ("mul", ("f16>i8", "f16>u8")),
    "add_deq_relu": ("add_scale_relu", ("i32>f16",)),
}


def _narrowing(name: str) -> Callable[..., None]:
    function, pairs = _NARROWING[name]

    def head(dst: Tensor, src0: Tensor, src1: Tensor) -> Callable[[Extent], None]:
        require_ub(name, dst)
        require_type(name, src0, src1)
        if f"{src0.element}>{dst.element}" not in pairs:
            raise refuse("cast", source=str(src0.dtype), target=str(dst.dtype))
        return lambda extent: lanewise(name, function, dst, [src0, src1], extent)

    return with_count_or_mask(name, head, 3, p.BinaryRepeatParams)


def set_deq_scale(bits: Any) -> None:
    """Takes the bits of a float16."""
    emit("configure", [index(bits)], setting="deq_scale")


CPP_ONLY: dict[str, Any] = {name: _narrowing(name) for name in _NARROWING} | {"set_deq_scale": set_deq_scale}
