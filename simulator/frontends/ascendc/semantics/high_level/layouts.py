"""Functions that move elements and compute nothing: broadcasts, padding, transposes and fills."""

from collections.abc import Callable
from typing import Any

from simulator.compiler.staging.scalars import Index
from simulator.frontends.ascendc.semantics.enums import TransposeType
from simulator.frontends.ascendc.semantics.high_level.tables import (
    MOST,
    Scratch,
    Size,
    check_rows,
    padded,
    use_scratch,
)
from simulator.frontends.ascendc.semantics.lanes import require_type
from simulator.frontends.ascendc.semantics.moving import Side, move
from simulator.frontends.ascendc.semantics.state import (
    caveat,
    check_range,
    emit,
    index,
    pick,
    runs_on,
    state,
    unsupported,
    unsupported_if,
)
from simulator.frontends.ascendc.semantics.tensors import GlobalTensor
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import DATA_TYPES
from simulator.isa.modes import PAD_VALUE

_SIDE = 16  # of a fractal


def _begins(name: str, dst: Tensor, src: Tensor, scratch: Scratch) -> bool:
    require_type(name, dst, src)
    use_scratch(name, scratch)
    return runs_on("vector", name)


def broadcast(
    dst: Tensor, src: Tensor, shape: list[Size], src_shape: list[Size], scratch: Scratch, axis: int
) -> None:
    name, (rows, cols), (src_rows, src_cols) = "adv.Broadcast", map(index, shape), map(index, src_shape)
    if _begins(name, dst, src, scratch):
        # Only the given axis may grow, unless the source is one element.
        single = src_rows * src_cols == 1
        for position, (size, whole) in enumerate(((src_rows, rows), (src_cols, cols))):
            wanted = pick(size == whole, whole, 1) if position == axis else pick(single, 1, whole)
            check_range(name, f"srcShape[{position}]", size, wanted, wanted)
        if axis == 0:
            check_rows("Broadcast", "srcShape[1]", src, pick(single | (src_rows == rows), 0, src_cols))
        steps = pick(src_rows == 1, 0, src_cols * src.size), pick(src_cols == 1, 0, src.size)
        move(Side(dst, cols * dst.size), Side(src, steps[0], 0, 1, steps[1]), (1, rows, cols), name=name)


def pad(
    dst: Tensor, src: Tensor, padding: list[Size], scratch: Scratch, shape: list[Size], value: Any
) -> None:
    """Rows that fill whole blocks keep their length, and their last columns take the value."""
    (rows, cols, real), left, right = map(index, shape), index(padding[0]), index(padding[1])
    if _begins("adv.Pad", dst, src, scratch):
        stride = padded(src, cols)
        kept = pick(stride == cols, real, cols)
        check_range("adv.Pad", "leftPad", left, 0, stride - cols)
        check_range("adv.Pad", "rightPad", right, 0, stride - kept - left)
        sides = Side(dst, stride * dst.size), Side(src, cols * src.size)
        move(*sides, (1, rows, kept), name="adv.Pad", pad=(left, right, PAD_VALUE, value))


def unpad(dst: Tensor, src: Tensor, right: Size, scratch: Scratch, shape: list[Size]) -> None:
    rows, cols = map(index, shape)
    if _begins("adv.UnPad", dst, src, scratch):
        check_rows("UnPad", "srcWidth", src, cols)
        check_range("adv.UnPad", "rightPad", index(right), 0, cols)
        kept = cols - index(right)
        move(Side(dst, kept * dst.size), Side(src, cols * src.size), (1, rows, kept), name="adv.UnPad")


def transpose(dst: Tensor, src: Tensor, scratch: Scratch, kind: TransposeType, shape: list[Size]) -> None:
    """The shape is B, N, S and H / N. A plain matrix has only the last two."""
    name, size, (batches, heads, rows, cols) = "adv.Transpose", dst.size, map(index, shape)
    if not _begins(name, dst, src, scratch):
        return
    unsupported_if("Transpose(a size that is no multiple of 16)", (rows % _SIDE != 0) | (cols % _SIDE != 0))
    if kind == TransposeType.TRANSPOSE_ND2ND_ONLY:
        move(Side(dst, rows * size), Side(src, cols * size), (1, rows, cols), name=name, transpose=True)
        return
    head = rows * cols * size
    fractals: dict[str, Any] = {"row": _SIDE * size, "cols": _SIDE, "col_block": rows * _SIDE * size}
    if kind in (TransposeType.TRANSPOSE_NZ2ND_0213, TransposeType.TRANSPOSE_NZ2ND_012_WITHOUT_N):
        # The heads of a batch lie side by side, in both layouts.
        sides = Side(dst, heads * cols * size, heads * head), Side(src, matrix=heads * head, **fractals)
        move(*sides, (batches, rows, heads * cols), name=name)
    elif kind == TransposeType.TRANSPOSE_NZ2ND_012_WITH_N:
        sides = Side(dst, cols * size, head), Side(src, matrix=head, **fractals)
        move(*sides, (batches * heads, rows, cols), name=name)
    elif kind in (TransposeType.TRANSPOSE_NZ2NZ_012_WITH_N, TransposeType.TRANSPOSE_NZ2NZ_012_WITHOUT_N):
        move(Side(dst), Side(src), (1, 1, batches * heads * rows * cols), name=name)
    else:
        raise unsupported(f"Transpose({kind.name})")


def fill(dst: GlobalTensor, count: Size, value: Any) -> None:
    """A copy from UB that consists of padding."""
    check_range("adv.Fill", "size", index(count), 0, MOST)
    if "vector" not in state().cores:
        caveat("invalid-kernel.caveat-idle", "Fill")
    elif runs_on("vector", "adv.Fill"):
        nowhere = Tensor(dst.dtype).changed(name="Fill", space="ub", buffer=0)
        move(Side(dst), Side(nowhere), (1, 1, 0), name="adv.Fill", pad=(0, index(count), PAD_VALUE, value))


def stack_start() -> Index:
    """Returns the first address of UB that `InitBuffer` has not handed out."""
    if not runs_on("vector", "PopStackBuffer"):
        return 0
    view = Tensor(DATA_TYPES["u8"]).changed(space="ub").view()
    return emit("address_of", [emit("reserve", [-1, 0], name="PopStackBuffer", space="ub")], view=view)


CALLS: dict[str, Callable[..., Any]] = {
    **{"Broadcast": broadcast, "Pad": pad, "UnPad": unpad, "Transpose": transpose},
    **{"Fill": fill, "PopStackBuffer": stack_start},
}
