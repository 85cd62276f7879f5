"""Vector instructions that pick elements or whole blocks out of UB, and change no bit of them."""

from collections.abc import Sequence

import numpy as np

from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.code import View
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.formats import STORAGE
from simulator.isa.layouts import ceil_div
from simulator.machine.core import Core, Place
from simulator.machine.memory.operands import Operand, Taint
from simulator.machine.memory.origins import worst
from simulator.machine.memory.strided import Listed, aligned_start, steps_for
from simulator.machine.pipes import Pipe
from simulator.machine.units import overlaps
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.results import Results
from simulator.trace.conflicts import Conflict
from simulator.trace.events import Event

_SIDE = 16  # blocks in one repeat of a transposition
# The period and the first lane of each built-in pattern, from 1 on.
_PATTERNS = ((2, 0), (2, 1), (4, 0), (4, 1), (4, 2), (4, 3), (1, 0))


class _Shuffle(VectorWork):
    """Its addresses may depend on data, so it finds its operands as it executes."""

    function = "copy"

    def decode(self) -> None:
        self.size = size_of(self.attrs["dst"].dtype)
        self.decode_lanes(self.size, self.function)
        self.in_block = np.arange(0, BLOCK_BYTES, self.size)

    def issue(self, core: Core, context: Context, repeats: int, *operands: object) -> None:
        if repeats > 0:
            self.submit(core, context, self.label, (repeats, *operands))

    def done(
        self,
        core: Core,
        pipe: Pipe,
        event: Event,
        operands: Sequence[Operand],
        repeats: int,
        *conflicts: Conflict,
    ) -> None:
        follows = bool(core.settings.get("vector_barriers"))
        self.finish(pipe, event, operands, Lanes(self.width, repeats, 0, 0), follows, conflicts)


class Compact(_Shuffle):
    """Packs the lanes whose bits are set, and counts them."""

    function = "squeeze"

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple) -> None:
        repeats, dst, src, bits, bits_stride, pattern, count = job
        core.launch.budget.charge(steps_for((repeats, count), self.dst, self.location), self.location)
        operands: list[Operand] = []
        rows, lanes = np.arange(repeats)[:, None], np.arange(count)
        doubt: Taint = None
        if pattern:
            period, first = _PATTERNS[pattern - 1]
            kept = np.broadcast_to(lanes % period == first, (repeats, count))
        else:
            view = self.dst._replace(name=self.attrs["bits"], dtype="u8")
            offsets = rows * bits_stride * BLOCK_BYTES + lanes // 8
            operands.append(self.listed(core, view, bits, offsets.ravel()))
            raw, doubt = read_lanes(operands[0])
            kept = raw.reshape(repeats, count) >> lanes % 8 & 1 == 1
            if doubt is not None:  # From an unwritten bit on, no element's place is known.
                doubt = np.maximum.accumulate(doubt)
        core.state[Results]["kept"] = np.array([kept.sum()], "<i8"), None if doubt is None else doubt[-1:]
        if kept.any():
            blocks, within = np.divmod(lanes * self.size, BLOCK_BYTES)
            offsets = ((rows * src[3] + blocks * src[2]) * BLOCK_BYTES + within)[kept]
            source = self.listed(core, self.attrs["src"], src, offsets)
            target = self.dense(core, self.dst, dst, len(offsets), writes=True)
            values, taint = read_lanes(source)
            write_lanes(target, values, worst(taint, None if doubt is None else doubt[kept.ravel()]), event)
            operands += [source, target]
        self.done(core, pipe, event, operands, repeats * ceil_div(count, self.width))


class GatherBlocks(_Shuffle):
    function = "gather_blocks"

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple) -> None:
        repeats, dst, src, offsets_at = job
        view = self.dst._replace(name=self.attrs["offsets"], dtype="u32")
        listing = self.dense(core, view, offsets_at, 8 * repeats)
        offsets, doubt = read_lanes(listing)
        offsets = np.where(0 if doubt is None else doubt, 0, offsets.astype(np.int64))
        if (offsets % BLOCK_BYTES).any():
            raise fault("misaligned.gather", self.location, tile=self.attrs["src"].name, size=BLOCK_BYTES)
        source = self.listed(core, self.attrs["src"], src, (offsets[:, None] + self.in_block).ravel())
        lanes = Lanes(self.width, repeats, (1 << self.width) - 1, repeats * self.width)
        target = self.operand(core, lanes, self.dst, dst, writes=True)
        if found := overlaps.with_source(self.rules, self.attrs["name"], target, source):
            core.launch.report(found, event.context)
        values, taint = read_lanes(source)
        doubt = None if doubt is None else doubt.repeat(len(self.in_block))
        write_lanes(target, values, worst(taint, doubt), event)
        conflicts = self.listed_conflicts("blocks", source, self.width)
        conflicts += self.conflicts(core, lanes, [(self.dst, dst, True)])
        self.done(core, pipe, event, [listing, source, target], repeats, *conflicts)


class Scatter(_Shuffle):
    def issue(self, core: Core, context: Context, count: int, *operands: object) -> None:
        super().issue(core, context, count, *operands)

    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple) -> None:
        count, dst, src, offsets_at, base = job
        listing = self.dense(
            core, self.dst._replace(name=self.attrs["offsets"], dtype="u32"), offsets_at, count
        )
        source = self.dense(core, self.dst._replace(name=self.attrs["src"].name), src, count)
        offsets, doubt = read_lanes(listing)
        offsets = np.where(0 if doubt is None else doubt, 0, offsets.astype(np.int64) + base)
        if (offsets % self.size).any():
            raise fault("misaligned.gather", self.location, tile=self.dst.name, size=self.size)
        target = self.listed(core, self.dst, dst, offsets, writes=True)
        if target.footprint.size() < count * self.size:
            core.launch.report(overlaps.with_itself(target), event.context)
        values, taint = read_lanes(source)
        write_lanes(target, values, worst(taint, doubt), event)
        conflicts = self.listed_conflicts("lanes", target, self.width)
        self.done(core, pipe, event, [listing, source, target], ceil_div(count, self.width), *conflicts)


class TransposeBlocks(_Shuffle):
    def execute(self, core: Core, pipe: Pipe, event: Event, job: tuple) -> None:
        repeats, dst_stride, src_stride, dst_half, src_half, *blocks = job
        sources = self._side(core, self.attrs["src"], blocks[_SIDE:], repeats, src_stride, src_half, False)
        targets = self._side(core, self.dst, blocks[:_SIDE], repeats, dst_stride, dst_half, True)
        shape = repeats, _SIDE, min(_SIDE, len(self.in_block))
        values, taints = np.zeros(shape, STORAGE[self.dst.dtype]), np.zeros(shape, np.uint8)
        for rows, source in sources:
            raw, taint = read_lanes(source)
            values[:, rows] = raw.reshape(repeats, len(rows), -1)
            taints[:, rows] = 0 if taint is None else taint.reshape(repeats, len(rows), -1)
        values, taints = (each.transpose(0, 2, 1).reshape(shape) for each in (values, taints))
        for rows, target in targets:
            for _, source in sources:
                if found := overlaps.with_source(self.rules, self.attrs["name"], target, source):
                    core.launch.report(found, event.context)
            write_lanes(
                target, values[:, rows].ravel(), taints[:, rows].ravel() if taints.any() else None, event
            )
        operands = [operand for _, operand in sources + targets]
        half = _SIDE // 2 * shape[2]  # A repeat takes its blocks in two accesses.
        conflicts = [found for each in operands for found in self.listed_conflicts("blocks", each, half)]
        self.done(core, pipe, event, operands, 2 * repeats, *conflicts)

    def _side(
        self, core: Core, view: View, blocks: list[Place], repeats: int, stride: int, half: int, writes: bool
    ) -> list[tuple[list[int], Listed]]:
        """Returns an operand for each buffer, with the blocks that lie in it."""
        # With one repeat, the access starts one stride after the address, as the vendor documents.
        steps = (np.arange(repeats) + (repeats == 1)) * stride * BLOCK_BYTES
        within = self.in_block[:_SIDE] + (_SIDE if half and self.size == 1 else 0)
        found: list[tuple[list[int], Listed]] = []
        for buffer in dict.fromkeys(at[0] for at in blocks):
            rows, region = (
                [row for row, at in enumerate(blocks) if at[0] == buffer],
                core.region(buffer, view, self),
            )
            starts = np.array(
                [aligned_start(self.chip, region, blocks[row][1], view, self.location) for row in rows]
            )
            addresses = steps[:, None, None] + starts[:, None] + within
            found.append((rows, Listed(region, addresses.ravel(), view, self.location, writes)))
        return found


DECODERS = {
    "transpose_blocks": TransposeBlocks,
    "compact": Compact,
    "gather_blocks": GatherBlocks,
    "scatter": Scatter,
}
