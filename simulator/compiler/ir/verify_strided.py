"""The verifier's rules for the ops on queues, run-time buffers and strides."""

from collections.abc import Iterator

from simulator.compiler.ir.program import Op, Program
from simulator.isa import dtypes
from simulator.isa.chips import Chip
from simulator.isa.modes import COMPARISONS

_ON_INTEGERS = frozenset({"and", "or", "not", "shl", "shr"})
_ON_FLOATS = frozenset({"div", "exp", "ln", "sqrt", "rsqrt", "reciprocal"})
_CONVERSIONS = (("f32", "f16"), ("f32", "bf16"))


def rules(program: Program, chip: Chip, op: Op, args: list[str], place: str) -> Iterator[tuple[object, str]]:
    """Yields each thing that must hold, with the reason to give if it does not."""
    attrs = op.attrs
    if "space" in attrs:
        space = chip.spaces.get(attrs["space"])
        yield space and space.core == place, "another core's memory"
        yield all(buffer.space != attrs["space"] for buffer in program.buffers), "a memory is laid out twice"
    elif op.name == "settle":
        yield attrs["element"].space in ("gm", "ub"), "unreachable memory"
    elif op.name in ("move", "unfold"):
        dst, src = attrs["dst"], attrs["src"]
        route = chip.routes.get((src.space, dst.space))
        yield route and route.core == place, "no such route"
        yield {dst.dtype, src.dtype} <= dtypes.ARITHMETIC and args[-1] == dst.dtype, "bad element types"
        converts = src.space == "l0c" and (src.dtype, dst.dtype) in _CONVERSIONS
        yield dst.dtype == src.dtype or converts, "no such conversion"
        unfolds = src.space == "l1" and dst.space in ("l0a", "l0b") and dtypes.size_of(dst.dtype) <= 4
        yield op.name == "move" or unfolds, "bad unfold"
    elif op.name == "fold":
        dst, src = attrs["dst"], attrs["src"]
        yield dst.space == src.space == "ub" and dst.dtype == src.dtype in ("f16", "f32"), "bad fold"
    elif op.name == "lanewise":
        function, dst, first, second = (attrs[name] for name in ("function", "dst", "first", "second"))
        yield dst.space == first.space == second.space == "ub", "unreachable memory"
        yield {dst.dtype, first.dtype} <= dtypes.ARITHMETIC, "bad element types"
        operand = "u32" if function == "gather" else first.dtype
        yield second.dtype == args[-1] == operand, "operands of two types"
        yield function != "gather" or not attrs["scalar"], "a gather needs a table and offsets"
        converts = function in ("cast", *COMPARISONS) or (function, first.dtype, dst.dtype) == _WIDENING
        yield converts or dst.dtype == first.dtype, "only a cast converts"
        yield function != "cast" or dst.dtype != first.dtype or dst.dtype == "f32", "a cast to the same type"
        yield function not in (_ON_FLOATS if first.dtype in dtypes.INTEGERS else _ON_INTEGERS), "bad function"


_WIDENING = ("mul_add_dst", "f16", "f32")
