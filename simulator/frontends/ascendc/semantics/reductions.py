"""Vector instructions that sum lanes, or find the greatest or the least."""

from collections.abc import Callable
from typing import Any

from simulator.compiler.staging.scalars import Index
from simulator.frontends.ascendc.semantics.enums import ReduceOrder
from simulator.frontends.ascendc.semantics.lanes import (
    Extent,
    Mask,
    count_extent,
    mask_extent,
    require_type,
)
from simulator.frontends.ascendc.semantics.overloads import overloaded, type_checked
from simulator.frontends.ascendc.semantics.state import check_range, emit, index, runs_on
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import Integer
from simulator.isa.dtypes import REGISTER_BYTES

_FUNCTIONS = {"sum": "add", "max": "max", "min": "min"}
_RESULT_FIELDS = ("value index", "index value", "value", "index zero")  # by `ReduceOrder`


def _fold(
    name: str,
    over: str,
    dst: Tensor,
    src: Tensor,
    extent: Extent,
    stride: Index,
    gives: str,
    scratch: Tensor | None = None,
) -> None:
    """`stride` is that of the results, in elements."""
    scratch = scratch or dst
    require_type(name, dst, src, scratch)
    if runs_on("vector", name):
        attrs = {"name": name, "mask": extent.kind, "function": _FUNCTIONS[name[-3:]], "over": over}
        operands = [*dst.at(), stride, *extent.place(0, src, src.size), *scratch.at(), *extent.operands]
        emit("fold", operands, dst=dst.view(), src=src.view(), scratch=scratch.name, gives=gives, **attrs)


def _whole(name: str) -> Callable[..., None]:
    def reduce(
        dst: Tensor,
        src: Tensor,
        mask: Mask,
        repeat_time: Integer,
        dst_rep_stride: Integer,
        src_blk_stride: Integer,
        src_rep_stride: Integer,
        order: ReduceOrder | bool = ReduceOrder.ORDER_VALUE_INDEX,
        is_set_mask: bool = True,
    ) -> None:
        if isinstance(order, bool):  # A sum takes no order, so this is its `is_set_mask`.
            order, is_set_mask = ReduceOrder.ORDER_ONLY_VALUE, order
        gives = "value" if name.endswith("sum") else _RESULT_FIELDS[order]
        gives = "index" if gives == "index zero" and dst.size == 4 else gives
        extent = mask_extent(name, mask, repeat_time, [(src_blk_stride, src_rep_stride)], is_set_mask)
        _fold(name, "repeat", dst, src, extent, index(dst_rep_stride) * len(gives.split()), gives)

    return overloaded(f"asc.{name}", reduce)


def _by_block(name: str) -> Callable[..., None]:
    def reduce(
        dst: Tensor,
        src: Tensor,
        repeat: Integer,
        mask: Mask,
        dst_rep_stride: Integer,
        src_blk_stride: Integer,
        src_rep_stride: Integer,
        is_set_mask: bool = True,
    ) -> None:
        extent = mask_extent(name, mask, repeat, [(src_blk_stride, src_rep_stride)], is_set_mask)
        _fold(name, "block", dst, src, extent, index(dst_rep_stride) * 8, "value")

    return overloaded(f"asc.{name}", reduce)


def _over_all(name: str) -> Callable[..., None]:
    def by_count(
        dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor, count: Integer, cal_index: bool = False
    ) -> None:
        if cal_index and dst.size == 2:  # The index is stored in 16 bits.
            check_range(name, "count", index(count), 0, 1 << 16)
        _fold(
            name,
            "all",
            dst,
            src,
            count_extent(name, count),
            0,
            "value index" if cal_index else "value",
            shared_tmp_buffer,
        )

    def by_mask(
        dst: Tensor,
        src: Tensor,
        shared_tmp_buffer: Tensor,
        mask: Mask,
        repeat_time: Integer,
        src_rep_stride: Integer,
        cal_index: bool = False,
    ) -> None:
        extent = mask_extent(name, mask, repeat_time, [(1, src_rep_stride)], most=2**31 - 1)
        _fold(name, "all", dst, src, extent, 0, "value index" if cal_index else "value", shared_tmp_buffer)

    return overloaded(f"asc.{name}", by_count, by_mask)


@type_checked
def pair_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: Integer,
    mask: Mask,
    dst_rep_stride: Integer,
    src_blk_stride: Integer,
    src_rep_stride: Integer,
    is_set_mask: bool = True,
) -> None:
    extent = mask_extent(
        "pair_reduce_sum", mask, repeat_time, [(src_blk_stride, src_rep_stride)], is_set_mask
    )
    stride = index(dst_rep_stride) * (REGISTER_BYTES // 2 // dst.size)
    _fold("pair_reduce_sum", "pair", dst, src, extent, stride, "value")


@type_checked
def repeat_reduce_sum(
    dst: Tensor,
    src: Tensor,
    repeat_time: Integer,
    mask: Integer,
    dst_blk_stride: Integer,
    src_blk_stride: Integer,
    dst_rep_stride: Integer,
    src_rep_stride: Integer,
    is_set_mask: bool = True,
) -> None:
    extent = mask_extent(
        "repeat_reduce_sum", mask, repeat_time, [(src_blk_stride, src_rep_stride)], is_set_mask
    )
    _fold("repeat_reduce_sum", "repeat", dst, src, extent, index(dst_rep_stride), "value")


VOCABULARY: dict[str, Any] = {
    **{
        f"{prefix}_{kind}": make(f"{prefix}_{kind}")
        for prefix, make in (("whole_reduce", _whole), ("block_reduce", _by_block), ("reduce", _over_all))
        for kind in _FUNCTIONS
    },
    "pair_reduce_sum": pair_reduce_sum,
    "repeat_reduce_sum": repeat_reduce_sum,
}
