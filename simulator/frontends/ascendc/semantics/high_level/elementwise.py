"""Mathematical functions, activations, quantisation and filters, which work lane by lane."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simulator.frontends.ascendc.semantics.high_level.tables import (
    MOST,
    Scratch,
    Size,
    Table,
    check_rows,
    padded,
    per_block,
    run,
    use_scratch,
)
from simulator.frontends.ascendc.semantics.lanes import count_extent, lanewise, require_type
from simulator.frontends.ascendc.semantics.state import check_range, index, pick, unsupported
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.isa.modes import ELEMENTARY

BASIC = (*ELEMENTARY, "log", "power", "xor")  # Each is one `lanewise` op.
_RENAMED = {"log": "ln", "power": "pow"}
_ROUTINES = {
    **{name: name.lower() for name in ("Log2", "Log10", "Lgamma", "Digamma", "Fmod", "Sigmoid")},
    **{name: name.lower() for name in ("Swish", "Gelu", "GeGLU", "SwiGLU", "ReGlu")},
    **{"ClampMin": "at_least", "ClampMax": "at_most", "Silu": "swish", "Exp": "exp_series"},
    **{"FasterGelu": "faster_gelu", "FasterGeluV2": "faster_gelu_v2"},
}


def _basic(name: str, dst: Tensor, *operands: Any) -> None:
    *sources, scratch, count = operands
    if (name, dst.element) == ("power", "i32"):
        raise unsupported("asc.adv.power(int32)")
    require_type(f"adv.{name}", dst, *(each for each in sources if isinstance(each, Tensor)))
    use_scratch(f"adv.{name}", scratch)
    lanewise(f"adv.{name}", _RENAMED.get(name, name), dst, sources, count_extent(f"adv.{name}", count))


def _routine(name: str, dst: Tensor, *operands: Any) -> None:
    *given, scratch, count = operands
    tensors = [each for each in given if isinstance(each, Tensor)]
    require_type(f"adv.{name}", dst, *tensors)
    check_range(f"adv.{name}", "count", index(count), 0, MOST)
    sources = [Table(each, 1, count) for each in tensors]
    run(name, _ROUTINES[name], [Table(dst, 1, count)], sources, given[len(tensors) :], scratch)


def axpy(dst: Tensor, src: Tensor, scalar: Any, scratch: Scratch, count: Size) -> None:
    require_type("adv.Axpy", src, legal=("f16", dst.element))
    result = Table(dst, 1, count)
    run("Axpy", "axpy", [result], [Table(src, 1, count), result], [scalar], scratch, reads_result=True)


def arange(dst: Tensor, first: Any, step: Any, count: Size) -> None:
    run("Arange", "arange", [Table(dst, 1, count)], [], [count, first, step])


def _split(operands: list[Any], table: Callable[[Tensor], Table]) -> tuple[list[Table], list[Any]]:
    """Takes tensors and then numbers."""
    tables = [table(each) for each in operands if isinstance(each, Tensor)]
    return tables, operands[len(tables) :]


def quantize(dst: Tensor, src: Tensor, scratch: Scratch, scale: Any, offset: Any, *counts: Size) -> None:
    """The counts are those of the elements, and of the scales and the offsets where these are tensors."""
    count, *per_channel = map(index, counts)
    require_type("adv.AscendQuant", src, legal=("f16", "f32"))
    rows, cols = 1, count
    if per_channel:
        channels = per_channel[0]
        check_range("adv.AscendQuant", "scaleCount", channels, 32, MOST, 32)
        check_range("adv.AscendQuant", "calCount", count, 0, MOST, channels)
        rows, cols = count // channels, channels
        check_range("adv.AscendQuant", "offsetCount", per_channel[-1], channels, channels)
    tables, numbers = _split([scale, offset], lambda each: Table(each, 1, cols))
    sources = [Table(src, rows, cols), *tables]
    run("AscendQuant", "quantize", [Table(dst, rows, cols)], sources, numbers, scratch)


def dequantize(
    dst: Tensor, src: Tensor, scale: Any, scratch: Scratch, shape: list[Size], may_fold: bool
) -> None:
    """With `may_fold`, one row that holds several groups of `count` elements counts as several rows."""
    rows, width, count = map(index, shape)
    check_rows("AscendDequant", "n", src, width)
    check_range("adv.AscendDequant", "calCount", count, 1, width)
    if may_fold:
        folds = (rows == 1) & (count % per_block(dst) == 0) & (width % count == 0)
        rows, width = pick(folds, width // count, rows), pick(folds, count, width)
    tables, numbers = _split([scale], lambda each: Table(each, 1, count))
    result, source = Table(dst, rows, count, padded(dst, width)), Table(src, rows, count, width)
    run("AscendDequant", "dequantize", [result], [source, *tables], numbers, scratch)


def antiquantize(
    dst: Tensor, src: Tensor, offset: Any, scale: Any, scratch: Scratch, shape: list[Size], groups: list[Size]
) -> None:
    require_type("adv.AscendAntiQuant", src, legal=("i8",))
    if isinstance(scale, Tensor):
        for parameter, size, most in zip(("scaleHeight", "scaleWidth"), groups, shape, strict=True):
            check_range("adv.AscendAntiQuant", parameter, index(size), 1, index(most))
    tables, numbers = _split([scale, offset], lambda each: Table(each, *groups))
    sources = [Table(src, *shape), *tables]
    run("AscendAntiQuant", "antiquantize", [Table(dst, *shape)], sources, numbers, scratch)


def _filtered(name: str, src: Tensor, mask: Tensor, shape: list[Size], has_bits: bool) -> list[Table]:
    """The shape is the rows, their length, and the length of the mask's."""
    rows, cols, stride = map(index, shape)
    used = cols // 8 if has_bits else cols
    check_rows(name, "srcLastAxis", src, pick(stride == cols, 0, cols))
    check_range(f"adv.{name}", "maskLastAxis", stride, used, MOST)
    return [Table(src, rows, cols), Table(mask, rows, used, stride)]


def drop_out(
    dst: Tensor, src: Tensor, mask: Tensor, scratch: Scratch, share: Any, shape: list[Size], has_bits: bool
) -> None:
    sources = _filtered("DropOut", src, mask, shape, has_bits)
    run("DropOut", "drop_out", [Table(dst, *shape[:2])], sources, [share, int(has_bits)], scratch)


def select(dst: Tensor, first: Any, second: Any, mask: Tensor, scratch: Scratch, shape: list[Size]) -> None:
    where_set = isinstance(second, Tensor)
    src, other = (second, first) if where_set else (first, second)
    sources = _filtered("Select", src, mask, shape, False)
    run("Select", "select", [Table(dst, *shape[:2])], sources, [other, int(where_set)], scratch)


CALLS: dict[str, Callable[..., Any]] = {
    **{name.title(): partial(_basic, name) for name in BASIC},
    **{name: partial(_routine, name) for name in _ROUTINES},
    **{"Axpy": axpy, "Arange": arange, "DropOut": drop_out, "Select": select},
    **{"AscendQuant": quantize, "AscendDequant": dequantize, "AscendAntiQuant": antiquantize},
}
