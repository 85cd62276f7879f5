"""What the C API needs beyond tensors: arrays on the chip, and copies whose strides count bytes."""

from typing import Any

from simulator.frontends.ascendc.semantics.moving import Side, check_route, move
from simulator.frontends.ascendc.semantics.params import WORD
from simulator.frontends.ascendc.semantics.state import check_range, chip, index, pick
from simulator.frontends.ascendc.semantics.tensors import BaseTensor, kept_bytes, space_of
from simulator.frontends.ascendc.semantics.values import Integer
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.modes import PAD_FIRST, PAD_VALUE

_MAX_BURSTS, _MAX_LENGTH = 4095, 2**21 - 1


def place_array(position: Any, size: Integer, name: str) -> Any:
    """An array keeps its place when its function runs again."""
    unit = chip().spaces[space_of(position)].alignment
    return kept_bytes(position, (index(size) + unit - 1) // unit * unit, name)


def copy_bursts(
    dst: BaseTensor, src: BaseTensor, count: Integer, length: Integer, strides: list, padding: Any = None
) -> None:
    """`strides` are those of `dst` and `src`. `padding` is left, right, whether it has a value, and that."""
    function = f"asc_copy_{src.space}2{dst.space}_align"
    if not check_route(function, dst, src, ("gm>ub", "ub>gm")):
        return
    bursts, size, (target, source) = index(count), index(length), map(index, strides)
    check_range(function, "n_burst", bursts, 0, _MAX_BURSTS)
    check_range(function, "len_burst", size, 0, _MAX_LENGTH, dst.size)
    name, on_chip = ("dst_stride", target) if dst.space == "ub" else ("src_stride", source)
    check_range(function, name, pick(on_chip == size, 0, pick(bursts > 1, on_chip, 0)), 0, WORD, BLOCK)
    shape = 1, bursts, size // dst.size
    if padding is None:
        move(Side(dst, target), Side(src, source), shape, name="data_copy_pad")
        return
    left, right, has_value = map(index, padding[:3])
    check_range(function, "left_padding_num", left, 0, BLOCK // dst.size)
    check_range(function, "right_padding_num", right, 0, BLOCK // dst.size)
    pad = left, right, pick(has_value != 0, PAD_VALUE, PAD_FIRST), padding[3]
    rows = Side(dst, target, 0, BLOCK // dst.size, BLOCK)
    move(rows, Side(src, source), shape, name="data_copy_pad", pad=pad)


CPP_ONLY = {"place_array": place_array, "copy_bursts": copy_bursts}
