"""Copies out of L0C, which may also cast, quantise, apply ReLU and change the layout."""

from typing import Any

from simulator.compiler.staging.scalars import Index
from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics import registers
from simulator.frontends.ascendc.semantics.enums import FIXPIPE_BUFFER, CO2Layout, QuantModes
from simulator.frontends.ascendc.semantics.moving import Side, check_route, move
from simulator.frontends.ascendc.semantics.state import check_range, refuse, state, unsupported
from simulator.frontends.ascendc.semantics.tensors import BaseTensor, LocalTensor, tensor_at
from simulator.frontends.ascendc.semantics.values import DATA_TYPES
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.layouts import FRACTAL_ROWS

# The types that each mode takes and gives. A mode that starts with V has a scale for each column.
_CASTS = {"NoQuant": ("f32>f32", "i32>i32"), "F322F16": ("f32>f16",), "F322BF16": ("f32>bf16",)}
_SCALED = {"DEQF16": ("i32>f16",), "QF322B8_PRE": ("f32>i8", "f32>u8"), "REQ8": ("i32>i8", "i32>u8")}
_TYPES = _CASTS | _SCALED | {f"V{mode}": types for mode, types in _SCALED.items()}


def plain(dst: BaseTensor, src: LocalTensor, params: p.FixpipeParamsV220, config: Any = None) -> None:
    _fixpipe(dst, src, None, params, config)


def with_scales(
    dst: BaseTensor,
    src: LocalTensor,
    cbuf_workspace: LocalTensor,
    params: p.FixpipeParamsV220,
    config: Any = None,
) -> None:
    if cbuf_workspace.at() and cbuf_workspace.space != "l1":
        raise refuse("operand-place", function="fixpipe", name=cbuf_workspace.name, places=["C1"])
    if cbuf_workspace.element != "u64":
        raise refuse("element-type", function="fixpipe", type=str(cbuf_workspace.dtype), types=["uint64"])
    _fixpipe(dst, src, cbuf_workspace, params, config)


def _fixpipe(
    dst: BaseTensor, src: LocalTensor, table: LocalTensor | None, params: p.Params, config: Any
) -> None:
    config = config() if callable(config) else config or p.FixpipeConfig.cfg_row_major()
    if not isinstance(config, p.FixpipeConfig) or config.layout == CO2Layout.COLUMN_MAJOR:
        raise refuse("fixpipe-config")
    q, by_rows = params.read(), config.layout == CO2Layout.ROW_MAJOR
    if not (mode := _mode_of("fixpipe", dst, src, q, by_rows)):
        return
    scales: BaseTensor | Index | None = None
    if mode in _SCALED:
        registers.write("scale", scales := q.deq_scalar)
    elif mode not in _CASTS and (scales := table) is None:
        raise refuse("quant-scales", mode=mode)
    if by_rows and not state().is_pyasc:
        registers.set_fixpipe_nz2nd_flag(q.nd_num, q.src_nd_stride, q.dst_nd_stride)
    _move("fixpipe", dst, src, q, by_rows, q.relu_en, q.is_channel_split, scales)


def copy_from_l0c(dst: BaseTensor, src: BaseTensor, intri_params: p.DataCopyCO12DstParams) -> None:
    """Takes from the registers what `fixpipe` takes as parameters."""
    q = intri_params.read()
    if not isinstance(q.nz2nd_en, int):
        raise unsupported("DataCopyCO12DstParams(nz2nd_en=PlainValue)")
    if not (mode := _mode_of("data_copy", dst, src, q, by_rows := bool(q.nz2nd_en))):
        return
    vars(q).update(nd_num=1, src_nd_stride=0, dst_nd_stride=0, unit_flag=getattr(q, "unit_flag", 0))
    if by_rows and not state().is_pyasc:  # pyasc cannot set this register.
        q.nd_num, q.src_nd_stride, q.dst_nd_stride = registers.unpacked(
            registers.read("nz2nd"), registers.NZ2ND_FIELDS
        )
        check_range("SetFixpipeNz2ndFlag", "ndNum", q.nd_num, 1, p.SHORT)
    scales: BaseTensor | Index | None = None
    if mode in _SCALED:
        scales = registers.read("scale")
    elif mode not in _CASTS:
        scales = tensor_at(FIXPIPE_BUFFER, registers.read("scales"), DATA_TYPES["u64"]).changed(name="scales")
    check_range("DataCopyCO12DstParams", "relu_pre", q.relu_pre, 0, 1)
    _move("data_copy", dst, src, q, by_rows, q.relu_pre, q.channel_split, scales)


def _mode_of(function: str, dst: BaseTensor, src: BaseTensor, q: Any, by_rows: bool) -> str:
    """Returns nothing if this core skips the call."""
    if not check_route(function, dst, src, ("l0c>gm",) if by_rows else ("l0c>gm", "l0c>l1")):
        return ""
    if not isinstance(q.quant_pre, int):
        raise unsupported(f"asc.{function}(quant_pre=PlainValue)")
    mode: str = QuantModes(q.quant_pre).name
    if f"{src.element}>{dst.element}" not in _TYPES[mode]:
        raise refuse("quant-mode", function=function, mode=mode, source=str(src.dtype), target=str(dst.dtype))
    return mode


def _move(
    function: str,
    dst: BaseTensor,
    src: BaseTensor,
    q: Any,
    by_rows: bool,
    relu: Index,
    split: Index,
    scales: BaseTensor | Index | None,
) -> None:
    row = FRACTAL_ROWS * src.size
    source = Side(src, row, q.src_nd_stride * FRACTAL_ROWS * row, FRACTAL_ROWS, q.src_stride * row)
    changes = {"unit_flag": q.unit_flag, "relu": relu != 0, "scales": scales}
    if by_rows:
        check_range(function, "m_size", q.m_size, 0, 8192)
        target = Side(dst, q.dst_stride * dst.size, q.dst_nd_stride * dst.size)
        move(target, source, (q.nd_num, q.m_size, q.n_size), **changes)
        return
    splits = (dst.space, dst.element) == ("gm", "f32") and (not isinstance(split, int) or bool(split))
    if splits and not isinstance(split, int):
        raise unsupported(f"asc.{function}(is_channel_split=PlainValue)")
    if splits:
        check_range(f"{function}(is_channel_split)", "unit_flag", q.unit_flag, 0, 0)
    check_range(function, "n_size", q.n_size, 0, 4095, 8 if splits else FRACTAL_ROWS)

    def fractals(width: int, first: Index, cols: Index) -> None:
        skip = first // BLOCK * q.dst_stride * BLOCK
        target = Side(dst, width * dst.size, 0, width, q.dst_stride * BLOCK, skip=skip)
        own = (
            changes | {"scales": scales.changed(offset=scales.offset + first * 8)}
            if isinstance(scales, BaseTensor)
            else changes
        )
        part = source._replace(skip=first // FRACTAL_ROWS * source.col_block)
        move(target, part, (1, q.m_size, cols), **own)

    if dst.size == 1:  # Pairs of fractals merge, so that a row fills a block. An odd last one stays as it is.
        merged = q.n_size // BLOCK * BLOCK
        fractals(BLOCK, 0, merged)
        fractals(FRACTAL_ROWS, merged, q.n_size - merged)
    else:
        fractals(8 if splits else FRACTAL_ROWS, 0, q.n_size)
