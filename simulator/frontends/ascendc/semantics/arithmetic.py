"""Vector instructions that compute, lane by lane."""

from collections.abc import Callable
from typing import Any

from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.lanes import (
    Extent,
    Mask,
    count_extent,
    lanewise,
    mask_extent,
    require_type,
    require_ub,
)
from simulator.frontends.ascendc.semantics.overloads import overloaded
from simulator.frontends.ascendc.semantics.state import check_range, index
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import Integer, Numeric


def _same_name(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


# The IR's function, by the vendor's name.
_BINARY = {
    **_same_name("add sub mul max min div mul_add_dst add_relu sub_relu"),
    **{f"bitwise_{name}": name for name in ("and", "or")},
    "fused_mul_add": "mul_dst_add",
    "fused_mul_add_relu": "mul_dst_add_relu",
}
_WITH_SCALAR = {
    **{f"{name}s": name for name in ("add", "mul", "max", "min")},
    "leaky_relu": "leaky_relu",
    "axpy": "mul_add_dst",
    "shift_left": "shl",
    "shift_right": "shr",
}
_UNARY = _same_name("abs exp ln sqrt rsqrt reciprocal relu") | {"bitwise_not": "not"}
_FUNCTIONS = _BINARY | _WITH_SCALAR | _UNARY


def _arithmetic(name: str, dst: Tensor, sources: list[Any], extent: Extent) -> None:
    function = _FUNCTIONS[name]
    tensors = [source for source in sources if isinstance(source, Tensor)]
    widens = function == "mul_add_dst" and (dst.element, tensors[0].element) == ("f32", "f16")
    require_ub(name, dst)
    require_type(name, *([] if widens else [dst]), *tensors)
    if function in ("shl", "shr") and isinstance(sources[1], Integer):
        check_range(name, "scalar", index(sources[1]), 0, 8 * dst.size)
    lanewise(name, function, dst, sources, extent)


def _binary(name: str) -> Callable[..., None]:
    def by_count(dst: Tensor, src0: Tensor, src1: Tensor, count: Integer, is_set_mask: bool = True) -> None:
        _arithmetic(name, dst, [src0, src1], count_extent(name, count, is_set_mask))

    def by_mask(
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        mask: Mask,
        repeat_times: Integer,
        repeat_params: p.BinaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        _arithmetic(
            name, dst, [src0, src1], mask_extent(name, mask, repeat_times, repeat_params, is_set_mask)
        )

    return overloaded(f"asc.{name}", by_count, by_mask)


def _with_scalar(name: str) -> Callable[..., None]:
    def by_count(dst: Tensor, src: Tensor, scalar: Numeric, count: Integer, is_set_mask: bool = True) -> None:
        _arithmetic(name, dst, [src, scalar], count_extent(name, count, is_set_mask))

    def by_mask(
        dst: Tensor,
        src: Tensor,
        scalar: Numeric,
        mask: Mask,
        repeat_times: Integer,
        repeat_params: p.UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        _arithmetic(
            name, dst, [src, scalar], mask_extent(name, mask, repeat_times, repeat_params, is_set_mask)
        )

    return overloaded(f"asc.{name}", by_count, by_mask)


def _unary(name: str) -> Callable[..., None]:
    def by_count(dst: Tensor, src: Tensor, count: Integer) -> None:
        _arithmetic(name, dst, [src], count_extent(name, count))

    def by_mask(
        dst: Tensor,
        src: Tensor,
        mask: Mask,
        repeat_times: Integer,
        repeat_params: p.UnaryRepeatParams,
        is_set_mask: bool = True,
    ) -> None:
        _arithmetic(name, dst, [src], mask_extent(name, mask, repeat_times, repeat_params, is_set_mask))

    return overloaded(f"asc.{name}", by_count, by_mask)


VOCABULARY: dict[str, Any] = {
    **{name: _binary(name) for name in _BINARY},
    **{name: _with_scalar(name) for name in _WITH_SCALAR},
    **{name: _unary(name) for name in _UNARY},
}
