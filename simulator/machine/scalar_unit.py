"""What the scalar unit does itself: arithmetic, single elements of GM and UB, and printing.

It holds an integer as a Python `int`, and a float as an array of one element in its stored form.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.compiler.ir.serial import malformed
from simulator.diagnostics import Context, Diagnostic, Location, Note
from simulator.errors import KernelError, fault
from simulator.isa import dtypes
from simulator.isa.arithmetic import elementwise, stored
from simulator.isa.footprint import Footprint
from simulator.isa.formats import STORAGE, decode
from simulator.machine.costs import Cost
from simulator.machine.instructions import Instruction
from simulator.machine.memory import Region
from simulator.machine.tiles import Tile
from simulator.trace.events import Access, Printed

if TYPE_CHECKING:
    from simulator.machine.core import Core

MAX_PRINTED = 10_000
_MOST_IN_FIRST_PRINT = 1 << 18  # elements: what the vendor's print queue holds
_MAX_SUSPECTS = 16


class Junk(NamedTuple):
    """A scalar that came from unwritten bytes."""

    origin: int


def held(number: int | float, dtype: str) -> Any:
    return dtypes.wrap(int(number), dtype) if dtype in dtypes.INTEGERS else stored(number, dtype)


def as_array(value: Any, dtype: str) -> np.ndarray:
    return np.array([value], STORAGE[dtype]) if isinstance(value, int) else value


def _from_array(value: np.ndarray, dtype: str) -> Any:
    return int(value[0]) if dtype in dtypes.INTEGERS else value


def need(core: "Core", op: Op, value: Any, use: str, context: Context) -> Any:
    if isinstance(value, Junk):
        note = Note(f"decides-{use}", {}, op.location, context)
        raise KernelError(core.launch.origins.explain(value.origin, note))
    return value


def got_past(core: "Core", epoch: int) -> None:
    """Notes that what is issued from now on comes after the scalar unit's loads up to this one."""
    scalar = core.scalar
    if scalar.clock.get(~scalar.lane, 0) < epoch:
        scalar.clock = scalar.clock | {~scalar.lane: epoch}


def loop_indices(start: int, stop: int, step: int, location: Location) -> range:
    if step == 0 and start < stop:
        raise fault("limit-exceeded.zero-step", location)
    return range(start, stop, step or 1)


def operation(op: Op, types: Sequence[str]) -> Callable[..., Any]:
    """Returns the general form of a scalar op, whose operands and result have the given types."""
    function = elementwise(op.name, types[-2], types[-1])
    decisive = {"and": 0, "or": 1}.get(op.name) if types[-1] == "i1" else None
    divides = op.name in ("div", "rem") and types[-1] in dtypes.INTEGERS

    def compute(core: "Core", *args: Any) -> Any:
        if op.name == "select" and not isinstance(args[0], Junk):
            return args[1] if args[0] else args[2]
        if junk := [arg for arg in args if isinstance(arg, Junk)]:
            return decisive if decisive is not None and decisive in args else max(junk)
        if divides and args[1] == 0:
            raise fault("invalid-kernel.zero-divisor", op.location)
        return _from_array(function(*map(as_array, args, types)), types[-1])

    return compute


def _element(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> tuple[Region, slice]:
    view, writes = op.attrs["view"], op.name == "store"
    region, size = core.region(args[0], view, op), dtypes.size_of(view.dtype)
    footprint = Footprint(region.start + args[1] + args[2] * size, size)
    if not region.holds(footprint):
        fields = {"tile": view.name, "index": args[2]}
        variant = "element-write" if writes else "element-read"
        raise KernelError(region.outside(variant, op.location, footprint.start, footprint.stop, **fields))
    region.require_aligned(footprint.start, size, view.name, op.location)
    kept = None
    if writes and core.launch.keep_values and not isinstance(args[3], Junk):
        kept = decode(as_array(args[3], view.dtype), view.dtype)[None]
    access = Access(region.allocation, footprint, writes, op.location, kept)
    cost = Cost(core.launch.chip.scalar_access_cycles[view.space], 1, 1)
    Instruction(core, "SCALAR", op, context, f"{view.name}[{args[2]}]").work((access,), cost)
    if not region.clean and view.space == "gm" and not writes:
        core.launch.origins.read_back(region, footprint)
    return region, slice(footprint.start, footprint.stop)


def load(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> Any:
    region, where = _element(core, op, args, context)
    if not region.clean:
        taint = core.launch.origins.admit(region.memory.shadow[where], region, op.location)
        if taint is not None:
            return Junk(int(taint.max()))
    dtype, raw = op.attrs["view"].dtype, region.memory.data[where].copy()
    return _from_array(raw != 0 if dtype == "i1" else raw.view(STORAGE[dtype]), dtype)


def store(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    region, where = _element(core, op, args, context)
    if isinstance(args[3], Junk):
        region.memory.shadow[where] = args[3].origin
        core.launch.origins.wrote_junk(
            region, Footprint(where.start, where.stop - where.start), op.location, context
        )
        return
    region.memory.data[where] = as_array(args[3], op.attrs["view"].dtype).view(np.uint8)
    if not region.clean:
        region.memory.shadow[where] = 0


def show(core: "Core", op: Op, numbers: Sequence[object]) -> None:
    """Prints the op's format, in which `{}` stands for each number in turn."""
    texts = op.attrs["format"].replace("{{", "\0").replace("}}", "\1").split("{}")
    if len(texts) != len(numbers) + 1:
        raise KernelError(malformed("a format does not match its values").diagnostic)
    text = "".join(f"{text}{number}" for text, number in zip(texts, (*numbers, ""), strict=True))
    _print(core, op, text.replace("\0", "{").replace("\1", "}"), numbers)


def _print(core: "Core", op: Op, text: str, numbers: Sequence[Any], shape: tuple[int, ...] = ()) -> None:
    if len(core.launch.trace.printed) < MAX_PRINTED:
        values = [number.item() if hasattr(number, "item") else number for number in numbers]
        core.launch.trace.printed.append(Printed(core.name, text, core.block, op, values, shape))


def print_values(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    types = [core.launch.program.types[value] for value in op.args]
    pairs = zip(args, types, strict=True)
    show(core, op, ["?" if isinstance(v, Junk) else decode(as_array(v, t), t)[0] for v, t in pairs])


def print_tile(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    """Shows memory from the tile's start on, once all that was issued has run. No check counts it."""
    view, (rows, cols, most) = op.attrs["view"], args[5:]
    shown: list[object] = []
    if min(rows, cols, most) > 0:
        region = core.region(args[0], view, op)
        offset = Tile(region, view, args[1:5], 1, 1, op.location).address - region.start
        count = min(most, rows * cols, MAX_PRINTED if core.launch.trace.printed else _MOST_IN_FIRST_PRINT)
        tile = Tile(region, view._replace(layout="RowMajor"), (offset, 0, 0, count), 1, count, op.location)
        tile.require_inside("copy-read", padded=True)
        raw, taint = tile.read_raw(core.launch.origins)
        numbers = decode(raw, view.dtype).ravel()
        shown = [n if taint is None or not taint.flat[i] else "?" for i, n in enumerate(numbers)]
    text = f"{view.name} = [{', '.join(map(str, shown[:MAX_PRINTED]))}]"
    _print(core, op, text, shown, (rows, cols)[-op.attrs["rank"] :])


def suspect_tile(core: "Core", op: Op, start: int, extent: int) -> None:
    suspects = core.launch.trace.suspects
    if len(suspects) < _MAX_SUSPECTS and all(suspect.location != op.location for suspect in suspects):
        axis = ("row", "column")[op.attrs["axis"]]
        fields = {"tile": op.attrs["tile"], "parent": op.attrs["parent"], "start": start, "extent": extent}
        suspects.append(Diagnostic(f"out-of-bounds.tile-{axis}", fields, op.location))


def expect_inside(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    start, extent = args
    if isinstance(start, int) and isinstance(extent, int) and not 0 <= start < extent:
        suspect_tile(core, op, start, extent)


def unsupported(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    raise fault("unsupported.at-run-time", op.location, feature=op.attrs["feature"])
