"""Vector instructions that number lanes, or pick elements or blocks."""

from typing import Any

from simulator.frontends.ascendc.semantics.lanes import count_extent, lanewise, mask_extent, require_type
from simulator.frontends.ascendc.semantics.params import BYTE
from simulator.frontends.ascendc.semantics.results import read_result
from simulator.frontends.ascendc.semantics.state import check_range, emit, index, pick, runs_on
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import PlainValue, plain_value
from simulator.isa.dtypes import REGISTER_BYTES


def create_vec_index(dst: Tensor, first: Any, count_or_mask: Any, *repeats_and_strides: Any) -> None:
    name = "create_vec_index"
    require_type(name, dst)
    if repeats_and_strides:
        extent = mask_extent(name, count_or_mask, repeats_and_strides[0], [repeats_and_strides[1:]])
    else:
        extent = count_extent(name, count_or_mask)
    lanewise(name, "count_from", dst, [first], extent)


def gather_mask(
    dst: Tensor,
    src: Tensor,
    pattern: Any,
    reduce_mode: Any,
    mask: Any,
    block_stride: Any = 1,
    repeats: Any = 1,
    repeat_stride: Any = 8,
    pattern_stride: Any = 0,
) -> PlainValue:
    """Returns how many elements it kept. `pattern` is a tensor of bits, or a built-in one's number."""
    require_type("gather_mask", dst, src)
    if not runs_on("vector", "gather_mask"):
        return plain_value(0, "i64")
    if isinstance(pattern, Tensor):
        require_type("gather_mask", pattern, legal=(f"u{8 * dst.size}",))
        bits, number = pattern, index(0)
    else:
        bits, number = src, index(pattern)
        check_range("gather_mask", "src1_pattern", number, 1, 7)
    count = pick(index(reduce_mode) != 0, index(mask), REGISTER_BYTES // dst.size)
    check_range("gather_mask", "mask", count, 0, 2**31 - 1)
    source = [*src.at(), index(block_stride), index(repeat_stride)]
    operands = [index(repeats), *dst.at(), *source, *bits.at(), index(pattern_stride), number, count]
    emit("compact", operands, dst=dst.view(), src=src.view(), bits=bits.name, name="gather_mask")
    emit("configure", [0], setting="mask_counts")
    # Most kernels never look at the count, so reading it must not order the pipes for them.
    return read_result("GatherMask", "kept", waits=False)


def gatherb(dst: Tensor, src: Tensor, offsets: Tensor, repeats: Any, block: Any, repeat: Any) -> None:
    require_type("gatherb", dst, src)
    require_type("gatherb", offsets, legal=("u32",))
    if runs_on("vector", "gatherb"):
        check_range("gatherb", "repeat_times", index(repeats), 0, BYTE)
        target = [*dst.at(), pick(index(block) == 0, 1, index(block)), index(repeat)]
        operands = [index(repeats), *target, *src.at(), *offsets.at()]
        emit("gather_blocks", operands, dst=dst.view(), src=src.view(), offsets=offsets.name, name="gatherb")


CPP_ONLY: dict[str, Any] = {each.__name__: each for each in (create_vec_index, gather_mask, gatherb)}
