"""`data_copy`, `data_copy_pad` and `fixpipe`."""

from typing import Any

from simulator.compiler.staging.scalars import Index
from simulator.frontends.ascendc.semantics import fixpipe
from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.moving import Side, check_route, move
from simulator.frontends.ascendc.semantics.overloads import overloaded
from simulator.frontends.ascendc.semantics.state import (
    caveat,
    check_range,
    chip,
    index,
    on_950,
    pick,
    refuse,
    unsupported,
    unsupported_if,
)
from simulator.frontends.ascendc.semantics.tensors import BaseTensor
from simulator.frontends.ascendc.semantics.values import Integer, type_names
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.layouts import FRACTAL_ROWS, c0_of
from simulator.isa.modes import PAD_FIRST, PAD_JUNK, PAD_VALUE

_UNCONVERTED_ROUTES = ("gm>ub", "ub>gm", "ub>ub", "gm>l1", "l1>gm", "l1>bt", "l1>fb", "ub>l1")
_TABLE_TYPES = {"bt": ("f32", "i32"), "fb": ("u64",)}


def _check_table(dst: BaseTensor) -> None:
    if (types := _TABLE_TYPES.get(dst.space)) and dst.element not in types:
        raise refuse("element-type", function="data_copy", type=str(dst.dtype), types=type_names(types))


def _by_count(dst: BaseTensor, src: BaseTensor, count: Integer) -> None:
    if check_route("data_copy", dst, src, _UNCONVERTED_ROUTES):
        _check_table(dst)
        length, c0 = index(count), c0_of(src.element)
        check_range("data_copy", "count", length, 0, 2**31 - 1)
        caveat("misaligned.rounded-down", "data_copy", length % c0 != 0)
        move(Side(dst), Side(src), (1, 1, length // c0 * (BLOCK // src.size)))


def _by_blocks(
    dst: BaseTensor,
    src: BaseTensor,
    repeat_params: p.DataCopyParams,
    enhanced_params: p.DataCopyEnhancedParams | None = None,  # only older chips use it
) -> None:
    if check_route("data_copy", dst, src, _UNCONVERTED_ROUTES):
        q = repeat_params.read()
        if dst.space in _TABLE_TYPES:
            _check_table(dst)
            # The vendor's pages give the gaps of these routes two meanings.
            unsupported_if(f"DataCopyParams(block_count > 1), L1 → {dst.space.upper()}", q.block_count > 1)
            unit = chip().spaces[dst.space].alignment // (2 if on_950() else 1) // src.size
            move(Side(dst), Side(src), (1, q.block_count, q.block_len * unit))
            return
        target, source = (BLOCK * (q.block_len + gap) for gap in (q.dst_stride, q.src_stride))
        move(Side(dst, target), Side(src, source), (1, q.block_count, q.block_len * (BLOCK // dst.size)))


def _to_fractals(dst: BaseTensor, src: BaseTensor, intri_params: p.Nd2NzParams) -> None:
    if check_route("data_copy(Nd2NzParams)", dst, src, ("gm>l1", "gm>ub", "ub>l1")):
        q, size = intri_params.read(), dst.size
        least = pick(q.n_value > 1, 1, 0)  # One row needs no stride, and the vendor's CATLASS then gives 0.
        check_range("Nd2NzParams", "dst_nz_n_stride", q.dst_nz_n_stride, least, 16384)
        if not on_950():
            check_range("Nd2NzParams", "src_d_value", q.src_d_value, least, p.SHORT)
        strides = q.dst_nz_n_stride * BLOCK, q.dst_nz_matrix_stride * size
        target = Side(dst, *strides, BLOCK // size, q.dst_nz_c0_stride * BLOCK)
        source = Side(src, q.src_d_value * size, q.src_nd_matrix_stride * size)
        move(target, source, (q.nd_num, q.n_value, q.d_value), pad=(0, 0, PAD_VALUE, 0))


def _from_fractals(dst: BaseTensor, src: BaseTensor, intri_params: p.Nz2NdParamsFull) -> None:
    if check_route("data_copy(Nz2NdParamsFull)", dst, src, ("ub>gm",)):
        q, row = intri_params.read(), FRACTAL_ROWS * dst.size
        check_range("Nz2NdParamsFull", "d_value", q.d_value, 0, 8192, FRACTAL_ROWS)
        source = Side(
            src, row, q.src_nd_matrix_stride * FRACTAL_ROWS * row, FRACTAL_ROWS, q.src_n_stride * row
        )
        target = Side(dst, q.dst_d_stride * dst.size, q.dst_nd_matrix_stride * dst.size)
        move(target, source, (q.nd_num, q.n_value, q.d_value))


def _by_slices(
    dst: BaseTensor, src: BaseTensor, slice_list1: list, slice_list2: list, dim_value: Any
) -> None:
    raise unsupported("asc.data_copy(SliceInfo)")


def _padded_in(
    dst: BaseTensor,
    src: BaseTensor,
    data_copy_params: p.DataCopyParams | p.DataCopyExtParams,
    pad_params: p.DataCopyPadParams | p.DataCopyPadExtParams,
) -> None:
    routes = ("gm>ub", "gm>l1") if on_950() else ("gm>ub",)
    if not check_route("data_copy_pad(data_copy_params, pad_params)", dst, src, routes):
        return
    q, pad, size = _in_bytes(data_copy_params, dst), pad_params.read(), dst.size
    for name in ("left_padding", "right_padding"):
        check_range(type(pad_params).__name__, name, getattr(pad, name), 0, BLOCK // size)
    sides = pad.left_padding + pad.right_padding
    kind = pick(sides == 0, PAD_FIRST, pick(pad.is_pad != 0, PAD_VALUE, PAD_JUNK))
    target = Side(dst, _padded_stride(q.block_len + sides * size, q.dst_stride), 0, BLOCK // size, BLOCK)
    padding = (pad.left_padding, pad.right_padding, kind, pad.padding_value)
    move(
        target,
        Side(src, q.block_len + q.src_stride),
        (1, q.block_count, q.block_len // size),
        name="data_copy_pad",
        pad=padding,
    )


def _padded_out(
    dst: BaseTensor,
    src: BaseTensor,
    data_copy_params: p.DataCopyParams | p.DataCopyExtParams,
    nd2nz_params: p.Nd2NzParams | None = None,
) -> None:
    if check_route("data_copy_pad(data_copy_params)", dst, src, ("ub>gm",)):
        q = _in_bytes(data_copy_params, dst)
        source = Side(src, _padded_stride(q.block_len, q.src_stride))
        move(
            Side(dst, q.block_len + q.dst_stride),
            source,
            (1, q.block_count, q.block_len // dst.size),
            name="data_copy_pad",
        )


def _in_bytes(params: p.Params, tensor: BaseTensor) -> Any:
    fields = params.read()
    check_range(type(params).__name__, "block_len", fields.block_len, 0, p.WORD, tensor.size)
    return fields


def _padded_stride(length: Index, gap: Index) -> Index:
    return ((length + BLOCK - 1) // BLOCK + gap) * BLOCK


VOCABULARY = {
    name: overloaded(f"asc.{name}", *forms)
    for name, *forms in (
        ("data_copy", _by_count, _by_blocks, _to_fractals, _from_fractals, fixpipe.copy_from_l0c, _by_slices),
        ("data_copy_pad", _padded_in, _padded_out),
        ("fixpipe", fixpipe.plain, fixpipe.with_scales),
    )
}
