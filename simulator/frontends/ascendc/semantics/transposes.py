"""Vector instructions that transpose within UB."""

from typing import Any

from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.enums import TransposeType
from simulator.frontends.ascendc.semantics.lanes import require_type, require_ub
from simulator.frontends.ascendc.semantics.moving import Side, move
from simulator.frontends.ascendc.semantics.overloads import overloaded, type_checked
from simulator.frontends.ascendc.semantics.state import (
    check_range,
    emit,
    runs_on,
    unsupported,
)
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.isa.constraints import ON_UB
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK

_SIDE = 16


def _transpose_square(dst: Tensor, src: Tensor) -> None:
    require_type("transpose", dst, src)
    if runs_on("vector", "transpose"):
        move(Side(dst, BLOCK), Side(src, BLOCK), (1, _SIDE, _SIDE), name="transpose", transpose=True)


def _transpose_images(
    dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor, params: p.TransposeParamsExt
) -> None:
    q, size = params.read(), dst.size
    kind = TransposeType(q.transpose_type).name if isinstance(q.transpose_type, int) else "PlainValue"
    if kind == "TRANSPOSE_ND2ND_B16":
        _transpose_square(dst, src)
        return
    if kind not in ("TRANSPOSE_NCHW2NHWC", "TRANSPOSE_NHWC2NCHW"):
        raise unsupported(f"asc.transpose({kind})")
    require_type("transpose", dst, src, legal=ON_UB["transpose_images"].types)
    require_ub("transpose", shared_tmp_buffer)
    if runs_on("vector", "transpose"):
        pixels = q.h_size * q.w_size
        check_range("TransposeParamsExt", "h_size * w_size", pixels, 0, 4095, BLOCK // size)
        rows, cols = (q.c_size, pixels) if kind == "TRANSPOSE_NCHW2NHWC" else (pixels, q.c_size)
        image = rows * cols * size
        sides = Side(dst, rows * size, image), Side(src, cols * size, image)
        planes = q.c_size + 2 if kind == "TRANSPOSE_NCHW2NHWC" else 2 * q.c_size + 1
        needed = planes * (2 * _SIDE if size == 1 else _SIDE) * BLOCK
        emit("use_scratch", [*shared_tmp_buffer.at(), needed], dst=shared_tmp_buffer.view(), name="transpose")
        move(*sides, (q.n_size, rows, cols), name="transpose_images", transpose=True)


@type_checked
def trans_data_to_5hd(dst_or_list: Any, src_or_list: Any, params: p.TransDataTo5HDParams) -> None:
    listed = isinstance(dst_or_list, list) and isinstance(src_or_list, list)
    blocks: list[Any] = [*dst_or_list, *src_or_list] if listed else []
    if not blocks or not all(isinstance(block, Tensor) for block in blocks):
        raise unsupported("asc.trans_data_to_5hd(get_phy_addr)")
    name, q = "trans_data_to_5hd", params.read()
    require_type(name, *blocks)
    if len(dst_or_list) != _SIDE or len(src_or_list) != _SIDE:
        check_range(name, "len(dst_or_list)", len(dst_or_list), _SIDE, _SIDE)
        check_range(name, "len(src_or_list)", len(src_or_list), _SIDE, _SIDE)
    elif runs_on("vector", name):
        numbers = q.repeat_times, q.dst_rep_stride, q.src_rep_stride, q.dst_high_half, q.src_high_half
        operands = [*numbers, *(part for block in blocks for part in block.at())]
        emit("transpose_blocks", operands, dst=blocks[0].view(), src=blocks[-1].view(), name=name)


VOCABULARY: dict[str, Any] = {
    "transpose": overloaded("asc.transpose", _transpose_square, _transpose_images),
    "trans_data_to_5hd": trans_data_to_5hd,
}
