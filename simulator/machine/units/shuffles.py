"""Vector instructions that pick elements or whole blocks out of UB, and change no bit of them."""

import numpy as np

from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.layouts import ceil_div
from simulator.machine.core import Core
from simulator.machine.memory.operands import Operand, Taint
from simulator.machine.memory.origins import worst
from simulator.machine.memory.strided import steps_for
from simulator.machine.pipes import Pipe
from simulator.machine.units import overlaps
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.results import Results
from simulator.machine.units.scalar import Junk
from simulator.trace.events import Event

# The period and the first lane of each built-in pattern, from 1 on.
_PATTERNS = ((2, 0), (2, 1), (4, 0), (4, 1), (4, 2), (4, 3), (1, 0))


class _Shuffle(VectorWork):
    """Its addresses may depend on data, so it finds its operands as it executes."""

    def decode(self) -> None:
        self.size = size_of(self.attrs["dst"].dtype)
        self.decode_lanes(self.size, "copy")
        self.in_block = np.arange(0, BLOCK_BYTES, self.size)

    def issue(self, core: Core, context: Context, repeats: int, *operands: object) -> None:
        if repeats > 0:
            self.submit(core, context, self.label, (repeats, *operands))

    def done(self, core: Core, pipe: Pipe, event: Event, operands: list[Operand], repeats: int) -> None:
        follows = bool(core.settings.get("vector_barriers"))
        self.finish(pipe, event, operands, Lanes(self.width, repeats, 0, 0), follows)


class Compact(_Shuffle):
    """Packs the lanes whose bits are set, and counts them."""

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
        core.state[Results]["kept"] = int(kept.sum()) if doubt is None else Junk(int(doubt[-1]))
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
        self.done(core, pipe, event, [listing, source, target], repeats)


DECODERS = {"compact": Compact, "gather_blocks": GatherBlocks}
