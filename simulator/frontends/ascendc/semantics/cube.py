"""Loads into L0A and L0B, and the mmad."""

from typing import Any

from simulator.compiler.staging import control
from simulator.compiler.staging.scalars import Index, Scalar, as_value
from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.moving import FRACTAL, Side, check_route, move
from simulator.frontends.ascendc.semantics.overloads import overloaded, type_checked
from simulator.frontends.ascendc.semantics.state import (
    caveat,
    check_range,
    emit,
    index,
    pick,
    refuse,
    runs_on,
    unsupported,
    unsupported_if,
)
from simulator.frontends.ascendc.semantics.tensors import BaseTensor, LocalTensor
from simulator.frontends.ascendc.semantics.values import Integer
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.layouts import FRACTAL_ROWS, ceil_div, round_up
from simulator.isa.modes import PAD_VALUE
from simulator.isa.rules import mmad_accumulator

_INTO_L0 = ("l1>l0a", "l1>l0b")
_3D = "LoadData3DParamsV2"
_SMALL_CHANNELS = (4, 8, 16)  # what may follow the whole blocks of a pixel's channels


def _load_2d(dst: LocalTensor, src: BaseTensor, params: p.LoadData2DParams) -> None:
    if not check_route("load_data", dst, src, (*_INTO_L0, "gm>l1", "gm>l0a", "gm>l0b")):
        return
    q = params.read()
    unsupported_if("LoadData2DParams(addr_mode=1)", q.addr_mode != 0)
    can_transpose = dst.size == 2 and src.space == "l1"
    if not can_transpose:
        check_range("LoadData2DParams", "if_transpose", q.if_transpose, 0, 0)
    target = Side(dst, BLOCK, (1 + q.dst_gap) * FRACTAL)
    source = Side(src, BLOCK, q.src_stride * FRACTAL, skip=q.start_index * FRACTAL)

    def load(transpose: bool) -> dict[str, Any]:
        move(
            target,
            source,
            (q.repeat_times, FRACTAL_ROWS, BLOCK // dst.size),
            transpose=transpose and can_transpose,
        )
        return {}

    if isinstance(q.if_transpose, Scalar):
        control.branch(as_value(q.if_transpose != 0), lambda: load(True), lambda: load(False))
    else:
        load(bool(q.if_transpose))


@type_checked
def load_data_with_transpose(dst: LocalTensor, src: LocalTensor, params: p.LoadData2dTransposeParams) -> None:
    """Each repeat transposes a square: one fractal of 16-bit data, or two of 8-bit or 32-bit data."""
    if not check_route("load_data_with_transpose", dst, src, _INTO_L0):
        return
    q, c0 = params.read(), BLOCK // dst.size
    unsupported_if("LoadData2dTransposeParams(addr_mode=1)", q.addr_mode != 0)
    side, apart = max(c0, FRACTAL_ROWS), (1 + q.dst_frac_gap) * FRACTAL
    square = side * side * dst.size
    source = Side(
        src, BLOCK, q.src_stride * square, c0, FRACTAL, FRACTAL_ROWS, FRACTAL, q.start_index * square
    )
    target = Side(dst, BLOCK, (1 + q.dst_gap) * FRACTAL, c0, apart, FRACTAL_ROWS, apart)
    move(target, source, (q.repeat_times, side, side), transpose=True)


def _load_3d(dst: LocalTensor, src: LocalTensor, params: p.LoadData3DParamsV2) -> None:
    if not check_route(f"load_data({_3D})", dst, src, _INTO_L0):
        return
    if dst.element in ("i16", "u16", "i64", "u64") or (dst.size == 1 and dst.space == "l0b"):
        raise refuse("load3d-type", type=str(dst.dtype), space=dst.space)
    q, c0 = params.read(), BLOCK // dst.size
    if len(q.pad_list) != 4 or not all(isinstance(pad, Integer) for pad in q.pad_list):
        raise refuse("field-type", owner=_3D, name="pad_list", got=repr(q.pad_list)[:40])
    left, right, top, bottom = pads = [index(pad) for pad in q.pad_list]
    for position, pad in enumerate(pads):
        check_range(_3D, f"pad_list[{position}]", pad, 0, p.BYTE)
    if dst.size == 1:
        check_range(_3D, "en_transpose", q.en_transpose, 0, 0)
    filter_h, filter_w = (
        q.filter_h + pick(q.filter_size_h, 256, 0),
        q.filter_w + pick(q.filter_size_w, 256, 0),
    )
    height = [q.l1_h, top, bottom, filter_h, q.stride_h, q.dilation_filter_h]
    width = [q.l1_w, left, right, filter_w, q.stride_w, q.dilation_filter_w]
    unsupported_if(f"{_3D}(en_small_k)", getattr(q, "en_small_k", False))
    _check_window(q, c0, height, width)
    pad_too_wide = not isinstance(q.pad_value, Scalar) and q.pad_value not in range(p.SHORT + 1)
    caveat("invalid-kernel.caveat-narrow", "pad_value", pad_too_wide)
    caveat("invalid-kernel.caveat-narrow", "channel_size", q.channel_size > p.BYTE)
    window = [q.channel_size // c0, q.m_start_pt, q.k_start_pt, q.m_extension, q.k_extension]
    last = [q.en_transpose != 0, as_value(q.pad_value, dst.element)]
    emit("unfold", [*dst.at(), *src.at(), *height, *width, *window, *last], dst=dst.view(), src=src.view())


def _check_window(q: Any, c0: int, height: list[Index], width: list[Index]) -> None:
    """Refuses a window that the hardware cannot cut out of the unfolded matrix, unless it is empty."""
    sizes = (q.l1_h, q.l1_w, q.channel_size, q.k_extension, q.m_extension, height[3], width[3])
    empty: Any = False
    for size in sizes:
        empty = empty | (size == 0)

    def check(name: str, low: Index, high: Index, multiple: Index = 1) -> None:
        check_range(
            _3D,
            name,
            getattr(q, name),
            pick(empty, 0, low),
            pick(empty, p.SHORT, high),
            pick(empty, 1, multiple),
        )

    rest, ragged = q.channel_size % c0, False
    for small in _SMALL_CHANNELS:
        ragged = ragged | (rest == small)
    check("channel_size", 0, p.SHORT, pick(ragged, 1, c0))
    # The vendor allows these, but does not say what they do.
    unsupported_if(f"{_3D}(channel_size % {c0} != 0)", pick(empty, 0, rest) != 0)
    unsupported_if(f"{_3D}(stride=0)", q.stride_h * q.stride_w + pick(empty, 1, 0) == 0)
    rows: Index = 1
    for axis, (extent, before, after, taps, stride, dilation) in zip("hw", (height, width), strict=True):
        reach = dilation * (taps - 1) + 1
        check(f"l1_{axis}", pick(reach > before + after, reach - before - after, 1), 32767)
        rows = rows * ((extent + before + after - reach) // pick(stride == 0, 1, stride) + 1)
    cols = q.channel_size * height[3] * width[3]
    check("k_start_pt", 0, cols - 1, c0)
    check("m_start_pt", 0, rows - 1)
    last_cols, last_rows = q.k_start_pt + q.k_extension > cols - c0, ceil_div(rows, FRACTAL_ROWS) - 1
    check("k_extension", 0, round_up(cols - q.k_start_pt, max(c0, 16)), pick(last_cols, 1, c0))
    free = (q.m_start_pt + q.m_extension > last_rows * FRACTAL_ROWS) | (c0 == 8)
    check("m_extension", 0, round_up(rows - q.m_start_pt, FRACTAL_ROWS), pick(free, 1, FRACTAL_ROWS))


@type_checked
def init_const_value(dst: LocalTensor, init_const_value_params: p.InitConstValueParams) -> None:
    if dst.space not in ("l1", "l0a", "l0b"):
        raise refuse(
            "operand-place", function="init_const_value", name=dst.name, places=["A1", "B1", "A2", "B2"]
        )
    if dst.size not in (2, 4):
        raise refuse(
            "element-type", function="init_const_value", type=str(dst.dtype), types=["16 bit", "32 bit"]
        )
    if runs_on("cube", "init_const_value"):
        q, unit = init_const_value_params.read(), BLOCK if dst.space == "l1" else FRACTAL
        name = "init_value" if isinstance(q.init_value, Scalar) else str(q.init_value)
        no_source = dst.changed(name=name, space="gm" if dst.space == "l1" else "l1")  # selects the pipe
        pad = (0, q.block_num * unit // dst.size, PAD_VALUE, q.init_value)
        move(Side(dst, (q.block_num + q.dst_gap) * unit), Side(no_source), (1, q.repeat_times, 0), pad=pad)


def _mmad(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: p.MmadParams) -> None:
    for tensor, space, position in ((dst, "l0c", "CO1"), (fm, "l0a", "A2"), (filter, "l0b", "B2")):
        if tensor.at() and tensor.space != space:
            raise refuse("operand-place", function="mmad", name=tensor.name, places=[position])
    if mmad_accumulator(fm.element, filter.element) != dst.element:
        raise refuse("mmad-types", left=str(fm.dtype), right=str(filter.dtype), result=str(dst.dtype))
    if not runs_on("cube", "mmad"):
        return
    q = params.read()
    old = [q.is_bias, q.fm_offset, q.en_ssparse, q.en_winograd_a, q.en_winograd_b]
    new = [q.unit_flag, q.cmatrix_source, q.cmatrix_init_val]
    absent = [[value is None for value in group] for group in (old, new)]
    complete = (not any(absent[0]) and all(absent[1])) or (not any(absent[1]) and absent[0][0])
    caveat("invalid-kernel.caveat-sizes", "MmadParams", not complete)
    adds, flag, biased = (0 if value is None else value for value in (q.is_bias, *new[:2]))
    fresh = (adds == 0) if q.cmatrix_init_val is None else (q.cmatrix_init_val != 0)
    unsupported_if("MmadParams(cmatrix_source=True)", pick(fresh, 0, biased) != 0)
    caveat("invalid-kernel.caveat-unit-flag", "MmadParams", flag > 1)
    emit(
        "mmad",
        [*dst.at(), *fm.at(), *filter.at(), q.m, q.n, q.k, fresh, flag],
        acc=dst.view("L0Clayout"),
        lhs=fm.view("zZ16" if getattr(q, "k_direction_align", False) else "zZ"),
        rhs=filter.view("nZ"),
        scaled=False,
        hf32="off",
    )


def _mmad_with_bias(dst: Any, fm: Any, filter: Any, bias: LocalTensor, params: p.MmadParams) -> None:
    raise unsupported("asc.mmad(bias)")


VOCABULARY = {
    "load_data": overloaded("asc.load_data", _load_2d, _load_3d),
    "load_data_with_transpose": load_data_with_transpose,
    "init_const_value": init_const_value,
    "mmad": overloaded("asc.mmad", _mmad, _mmad_with_bias),
}
