"""Copies between memories: what each route pads, converts and splits."""

from typing import TYPE_CHECKING

import numpy as np

from simulator.compiler.ir.program import Op, View
from simulator.diagnostics import Context, Note
from simulator.errors import KernelError, fault
from simulator.isa import dtypes
from simulator.isa.arithmetic import elementwise
from simulator.isa.formats import STORAGE, convert, decode
from simulator.isa.layouts import FRACTAL_ROWS, LINEAR, c0_of, round_up
from simulator.machine import costs
from simulator.machine.instructions import Instruction
from simulator.machine.origins import per_byte, per_element
from simulator.machine.tiles import Tile
from simulator.machine.unit_flags import FLIP, fractals_of
from simulator.trace.events import Access

if TYPE_CHECKING:
    from simulator.machine.core import Core

_SPLIT_COLUMNS = 32
_SHARES = {"aiv0": "whole", "aiv1": "whole", "rows": "rows", "columns": "columns"}


def _granule(dst: View, src: View) -> tuple[int, int]:
    """Returns the rows and columns of the smallest piece that the route can write."""
    if dst.space == "gm":
        return 1, 1
    along = 2 if dst.dtype == "f8e8m0" else c0_of(dst.dtype)
    across = FRACTAL_ROWS if dst.space.startswith("l0") else 1
    if dst.space in ("l0a", "l0b") and dst.layout != src.layout:
        along = max(along, FRACTAL_ROWS)
    return (along, across) if dst.layout in ("ColumnMajor", "nZ", "nNMxScale") else (across, along)


def _require_aligned(tile: Tile, core: "Core", whole_fractals: bool = False) -> None:
    view, region, form = tile.view, tile.region, tile.form
    if view.space == "gm":
        region.require_aligned(tile.address, form.size, view.name, tile.location)
        return
    line = tile.place[2 if form.transposed else 1]
    if whole_fractals and line % FRACTAL_ROWS:
        raise fault("misaligned.block", tile.location, tile=view.name, start=line, multiple=FRACTAL_ROWS)
    alignment = 2 if view.dtype == "f8e8m0" else core.launch.chip.spaces[view.space].alignment
    region.require_aligned(tile.address, alignment, view.name, tile.location)
    stride = form.line_stride * (form.lines > 1) if view.layout in LINEAR else form.block_stride
    if view.dtype != "f8e8m0" and stride % dtypes.BLOCK_BYTES:
        raise fault("misaligned.pitch", tile.location, tile=view.name, stride=stride)


def _padded(op: Op, rows: int, cols: int) -> tuple[int, int]:
    row_granule, col_granule = _granule(op.attrs["dst"], op.attrs["src"])
    return round_up(rows, row_granule), round_up(cols, col_granule)


def _source(core: "Core", op: Op, args: tuple[int, ...]) -> tuple[Tile, list[int]]:
    """Returns the tile that is read, and the fractals of L0C for which that waits."""
    src, (rows, cols) = op.attrs["src"], args[5:]
    source = Tile(core.region(args[0], src, op), src, args[1:5], rows, cols, op.location)
    _require_aligned(source, core, whole_fractals=op.attrs["dst"].space.startswith("l0"))
    source.require_inside("copy-read")
    fractals = fractals_of(source.footprint) if op.attrs["unit_flag"] else []
    if src.space != "gm" and op.attrs["split"] not in ("rows", "columns"):
        whole = source.resized(*_padded(op, rows, cols))
        source = whole if source.region.holds_padded(whole.footprint) else source
    return source, fractals


def _require_room(target: Tile, op: Op) -> None:
    try:
        target.require_inside("copy-write")
    except KernelError as error:
        if (op.attrs["src"].space, target.view.space) == ("l0c", "ub"):  # the mode decides how much arrives
            advice = Note(f"outside-ub-{_SHARES[op.attrs['split']]}", error.diagnostic.fields)
            error.diagnostic = error.diagnostic._replace(help=advice)
        raise


def _parts(core: "Core", op: Op, args: tuple[int, ...]) -> list[tuple[Tile, int, int]]:
    """Returns each destination, and the row and column of the source at which it starts."""
    dst, split, (rows, cols) = op.attrs["dst"], op.attrs["split"], args[5:]
    padded_rows, padded_cols = _padded(op, rows, cols)
    starts = {int(split == "aiv1"): (0, 0)}
    if split == "rows":
        rows = padded_rows = round_up(rows, 2) // 2
        starts[1] = (rows, 0)
    elif split == "columns":
        padded_cols = round_up(cols, _SPLIT_COLUMNS) // 2
        cols, starts[1] = min(cols, padded_cols), (0, padded_cols)
    parts = []
    for peer, start in starts.items():
        target = Tile(core.region(args[0], dst, op, peer), dst, args[1:5], rows, cols, op.location)
        _require_aligned(target, core)
        _require_room(target, op)
        # From GM into fractals, the tail is zeroed.
        pads = op.attrs["src"].space != "gm" or dst.layout in LINEAR
        if pads and (padded_rows, padded_cols) != (rows, cols):
            target = target.resized(padded_rows, padded_cols)
            target.require_inside("copy-padding", padded=True)
        parts.append((target, *start))
    return parts


class Copy(Instruction):
    def __init__(self, core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
        attrs = op.attrs
        dst, src = attrs["dst"], attrs["src"]
        self.route = core.launch.chip.routes[src.space, dst.space]
        super().__init__(core, self.route.pipe, op, context, f"{dst.name} ← {src.name}")
        self.atomic, self.handshake = attrs["atomic"], bool(attrs["unit_flag"])
        self.shape = args[10:]
        self.source, self.fractals = core.planned(_source, op, args[5:])
        self.parts = core.planned(_parts, op, args[:5] + self.shape)
        self.unchanged = dst.dtype == src.dtype and len(self.parts) == 1 and not self.atomic

    def ready(self) -> bool:
        return not self.handshake or self.pipe.core.unit_flags.all_are(self.fractals, full=True)

    def execute(self) -> None:
        core = self.pipe.core
        if self.handshake:
            core.unit_flags.take_turn(self, self.fractals, FLIP)
        target, reads = self.parts[0][0], self.source.access(False)
        if self.unchanged and not core.launch.keep_values and target.take_from(self.source):
            accesses: tuple[Access, ...] = reads, target.access(True)
        else:
            accesses = reads, *self._move()
        moved, targets = target.footprint.size(), len(self.parts)
        self.work(accesses, costs.transfer(core, self.route, accesses, moved, targets))

    def _move(self) -> list[Access]:
        launch, source, dtype = self.pipe.core.launch, self.source, self.op.attrs["dst"].dtype
        matrix, taint = source.read_raw(launch.origins)
        if dtype != source.view.dtype:
            matrix = convert(matrix, source.view.dtype, dtype)
            taint = None if taint is None else per_byte(per_element(taint), dtypes.size_of(dtype))
        accesses = []
        for target, row, col in self.parts:
            part = np.s_[row : row + target.rows, col : col + target.cols]
            values, value_taint = matrix[part], None if taint is None else taint[part]
            if self.atomic:
                values, value_taint = self._added_to(target, values, value_taint)
            target.write_padded(values, value_taint, launch.origins, self.context)
            kept = None
            if launch.keep_values:
                kept = decode(values[: self.shape[0] - row, : self.shape[1] - col], dtype).copy()
            accesses.append(target.access(True, kept))
        return accesses

    def _added_to(
        self, target: Tile, values: np.ndarray, taint: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        before, before_taint = target.read_raw(self.pipe.core.launch.origins)
        taints = [per_element(each) for each in (taint, before_taint) if each is not None]
        total = elementwise("add", target.view.dtype, target.view.dtype)(before, values)
        return total, per_byte(np.maximum.reduce(taints), target.form.size) if taints else None


class Fill(Instruction):
    def __init__(self, core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
        dst = op.attrs["dst"]
        self.route = core.launch.chip.routes["gm", dst.space]
        super().__init__(core, self.route.pipe, op, context, f"{dst.name} ← 0")
        self.target = Tile(core.region(args[0], dst, op), dst, args[1:5], args[5], args[6], op.location)
        _require_aligned(self.target, core)
        self.target.require_inside("copy-write", padded=True)

    def execute(self) -> None:
        target, launch = self.target, self.pipe.core.launch
        zeros = np.zeros((target.rows, target.cols), STORAGE[target.view.dtype])
        target.write(zeros, None, launch.origins, self.context)
        kept = decode(zeros, target.view.dtype) if launch.keep_values else None
        access = target.access(True, kept)
        self.work((access,), costs.transfer(self.pipe.core, self.route, (), target.footprint.size()))


def transfer(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    if args[-1] > 0 and args[-2] > 0:
        core.issue((Copy if op.name == "copy" else Fill)(core, op, args, context))
