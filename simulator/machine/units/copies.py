"""Transfers that are addressed by tiles: which bytes each route reads, pads and splits."""

from collections.abc import Hashable

import numpy as np

from simulator.diagnostics import Context, Note
from simulator.errors import KernelError, fault
from simulator.isa import dtypes
from simulator.isa.chips import Chip
from simulator.isa.code import View
from simulator.isa.formats import STORAGE
from simulator.isa.layouts import FRACTAL_ROWS, LINEAR, c0_of, round_up
from simulator.isa.modes import ATOMICS, PAD_VALUE
from simulator.machine.core import Core, Place
from simulator.machine.memory.history import Traits
from simulator.machine.memory.operands import Operand
from simulator.machine.memory.tiles import Tile
from simulator.machine.sync.unit_flags import Turn, UnitFlags, fractals_of
from simulator.machine.timing.l2 import Access
from simulator.machine.units import overlaps
from simulator.machine.units.transfers import Changes, Plan, Targets, Transfer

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


def _require_aligned(tile: Tile, chip: Chip, whole_fractals: bool = False) -> None:
    view, region, form = tile.view, tile.region, tile.form
    if view.space == "gm":
        region.require_aligned(tile.address, form.size, view.name, tile.location)
        return
    line = tile.place[2 if form.transposed else 1]
    if whole_fractals and line % FRACTAL_ROWS:
        raise fault("misaligned.block", tile.location, tile=view.name, start=line, multiple=FRACTAL_ROWS)
    alignment = 2 if view.dtype == "f8e8m0" else chip.spaces[view.space].alignment
    region.require_aligned(tile.address, alignment, view.name, tile.location)
    stride = form.line_stride * (form.lines > 1) if view.layout in LINEAR else form.block_stride
    if view.dtype != "f8e8m0" and stride % dtypes.BLOCK_BYTES:
        raise fault("misaligned.pitch", tile.location, tile=view.name, stride=stride)


class Copy(Transfer):
    def decode(self) -> None:
        super().decode()
        self.split, self.unit_flag = self.attrs["split"], self.attrs["unit_flag"]
        self.granule, self.halves = _granule(self.dst, self.src), self.split in ("rows", "columns")
        atomic = ATOMICS.index("add") * self.attrs["atomic"]
        self.changes = Changes(traits=Traits(atomic, bool(self.unit_flag)))
        self.keeps_bytes &= not (self.halves or atomic)

    def issue(self, core: Core, context: Context, dst: Place, src: Place, rows: int, cols: int) -> None:
        if rows > 0 and cols > 0:
            plan = core.planned(self._plan, (dst, src), (rows, cols))
            turn = (
                Turn(core.state[UnitFlags], plan.fractals, self.unit_flag, False) if self.unit_flag else None
            )
            self.submit(core, context, self.label, (plan, self.changes), turn)

    def outline(self, core: Core, dst: Place, src: Place, rows: int, cols: int) -> tuple[Hashable, Access]:
        """Checks the tile in GM. Returns all else that the time depends on, and the access to GM."""
        tile: Operand
        if self.from_gm:
            tile, on_chip = self._source(core, src, rows, cols)[0], dst
        else:
            tile, on_chip = self._targets(core, dst, rows, cols)[0][0], src
        footprint = tile.footprint
        shape = footprint.width, footprint.count, footprint.stride, footprint.size()
        return (self, on_chip, rows, cols, tile.region, shape), (tile.region, footprint, self.to_gm)

    def _plan(self, core: Core, dst: Place, src: Place, *shape: int) -> Plan:
        """The side on chip is mostly the same as in an earlier execution."""
        source, fractals = core.planned(self._source, (src,), shape)
        targets = core.planned(self._targets, (dst,), shape)
        return Plan(self, source, targets, self.keeps_bytes and core.launch.shortcuts, fractals)

    def _padded(self, rows: int, cols: int) -> tuple[int, int]:
        return round_up(rows, self.granule[0]), round_up(cols, self.granule[1])

    def _source(self, core: Core, at: Place, rows: int, cols: int) -> tuple[Tile, int]:
        """Returns the tile that is read, and the fractals of L0C for which that waits."""
        source = Tile(core.region(at[0], self.src, self), self.src, at[1:], (rows, cols), self.location)
        _require_aligned(source, self.chip, whole_fractals=self.dst.space.startswith("l0"))
        source.require_inside("copy-read")
        fractals = fractals_of(source.footprint) if self.unit_flag else 0
        if self.src.space != "gm" and not self.halves:
            whole = source.resized(self._padded(rows, cols), writes=False)
            source = whole if source.region.holds_padded(whole.footprint) else source
        return source, fractals

    def _targets(self, core: Core, at: Place, all_rows: int, all_cols: int) -> Targets:
        (rows, cols), (padded_rows, padded_cols) = (all_rows, all_cols), self._padded(all_rows, all_cols)
        starts = {int(self.split == "aiv1"): (0, 0)}  # by vector core: where its part of the source starts
        if self.split == "rows":
            rows = padded_rows = round_up(rows, 2) // 2
            starts[1] = (rows, 0)
        elif self.split == "columns":
            padded_cols = round_up(cols, _SPLIT_COLUMNS) // 2
            cols, starts[1] = min(cols, padded_cols), (0, padded_cols)
        targets = []
        for peer, (row, col) in starts.items():
            region = core.region(at[0], self.dst, self, peer)
            target = Tile(region, self.dst, at[1:], (rows, cols), self.location, writes=True)
            _require_aligned(target, self.chip)
            self._require_room(target)
            if target.form.overlaps_itself:
                core.launch.report(overlaps.with_itself(target))
            pads = self.src.space != "gm" or self.dst.layout in LINEAR  # From GM into fractals, it zeroes.
            if pads and (padded_rows, padded_cols) != (rows, cols):
                target = target.resized((padded_rows, padded_cols), writes=True)
                target.require_inside("copy-padding", padded=True)
            target.real = np.s_[: all_rows - row, : max(all_cols - col, 0)]
            targets.append((target, np.s_[row : row + target.shape[0], col : col + target.shape[1]]))
        return tuple(targets)

    def _require_room(self, target: Tile) -> None:
        try:
            target.require_inside("copy-write")
        except KernelError as error:
            if (self.src.space, self.dst.space) == ("l0c", "ub"):  # The mode decides how much arrives.
                advice = Note(f"outside-ub-{_SHARES[self.split]}", error.diagnostic.fields)
                error.diagnostic = error.diagnostic._replace(help=advice)
            raise


class Fill(Transfer):
    """A transfer with no source, which writes only its padding: zeros."""

    kind = "fill"

    def decode(self) -> None:
        super().decode()
        self.changes = Changes(padding=PAD_VALUE, value=np.zeros(1, STORAGE[self.dst.dtype]))

    def issue(self, core: Core, context: Context, dst: Place, rows: int, cols: int) -> None:
        if rows > 0 and cols > 0:
            region = core.region(dst[0], self.dst, self)
            target = Tile(region, self.dst, dst[1:], (rows, cols), self.location, writes=True)
            _require_aligned(target, self.chip)
            target.require_inside("copy-write", padded=True)
            self.submit(core, context, self.label, (Plan(self, None, ((target, ...),), False), self.changes))


DECODERS = {"copy": Copy, "fill": Fill}
