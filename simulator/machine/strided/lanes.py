"""What the vector instructions on UB share. One repeat takes 256 bytes, and a mask picks lanes of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from simulator.compiler.ir.ops import ELEMENTARY
from simulator.compiler.ir.program import Op, View
from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.isa.dtypes import BLOCK_BYTES, REGISTER_BYTES, size_of
from simulator.isa.formats import decode
from simulator.isa.layouts import ceil_div
from simulator.machine.costs import Cost
from simulator.machine.instructions import Instruction
from simulator.machine.strided.operands import Listed, Operand, Spread, charge
from simulator.machine.strided.settings import follow_own_pipe

if TYPE_CHECKING:
    from simulator.machine.core import Core

_ALL = (1 << 64) - 1
_LONGEST_STRIDE = 0xFFFF
_COSTED_AS = {"ln": "vlog", "rsqrt": "vsqrt", "reciprocal": "vdiv"} | dict.fromkeys(
    (*ELEMENTARY, "pow"), "vexp"
)


class Lanes:
    """The lanes that an instruction works on, given its `repeats, low, high` and the core's modes."""

    def __init__(self, core: "Core", op: Op, size: int, numbers: Sequence[int]) -> None:
        self.core, self.op = core, op
        self.width = REGISTER_BYTES // size
        kind, settings = op.attrs["mask"], core.settings
        self.repeats, low, high = numbers
        if kind == "held":
            low, high = settings.get("mask_low", _ALL), settings.get("mask_high", _ALL)
        counts = kind == "count" or settings.get("mask_counts")
        if kind == "first" and not counts:
            if not 0 <= low <= self.width:
                fields = {"function": op.attrs["name"], "parameter": "mask", "value": low}
                raise fault("invalid-kernel.parameter-range", op.location, low=0, high=self.width, **fields)
            low, high = ((1 << low) - 1) & _ALL, ((1 << low) - 1) >> 64
        if kind == "count":
            settings.update(mask_counts=0, mask_low=_ALL, mask_high=_ALL)
        else:
            settings.update(mask_low=low, mask_high=high)
        self.bits = (1 << self.width) - 1
        if counts:
            self.repeats, self.count = ceil_div(low, self.width), low
        else:
            self.bits &= (high & _ALL) << 64 | low & _ALL
            self.count = self.repeats * self.bits.bit_count()
        self.gapless = self.bits + 1 == 1 << self.width
        charge(core, op, op.attrs["dst"], (self.repeats, self.width))

    def chosen(self) -> tuple[np.ndarray, np.ndarray]:
        """Returns the repeat and the lane of each element."""
        bits = np.frombuffer(self.bits.to_bytes(self.width // 8, "little"), np.uint8)
        lanes = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
        repeats, places = np.divmod(np.arange(self.count), len(lanes))
        return repeats, lanes[places]

    def operand(self, view: View, place: Sequence[int], writes: bool = False) -> Operand:
        """`place` is a buffer, an offset, and the strides of a block and of a repeat, in blocks."""
        size, (block, repeat) = size_of(view.dtype), place[2:4]
        if not 0 <= min(block, repeat) <= max(block, repeat) <= _LONGEST_STRIDE:
            raise fault("invalid-kernel.negative-stride", self.op.location, tile=view.name)
        if self.gapless and block == 1 and (self.repeats == 1 or repeat * BLOCK_BYTES == self.width * size):
            return Spread(self.core, self.op, view, place, [(self.count, size)], writes)
        repeats, lanes = self.chosen()
        blocks, within = np.divmod(lanes * size, BLOCK_BYTES)
        offsets = (repeats * repeat + blocks * block) * BLOCK_BYTES + within
        return Listed(self.core, self.op, view, place, offsets, writes)


class VectorInstruction(Instruction):
    def __init__(self, core: "Core", op: Op, context: Context, lanes: Lanes) -> None:
        label = f"{op.attrs['dst'].name} ← {op.attrs['name']}"
        super().__init__(core, "VECTOR", op._replace(name="simd"), context, label)
        self.lanes, self.follows = lanes, bool(core.settings.get("vector_barriers"))

    def finish(self, sources: Sequence[Operand], target: Operand, values: np.ndarray, kind: str) -> None:
        """Records the work. `kind` names the function, whose cost is that of the like op on registers."""
        launch, repeats = self.pipe.core.launch, self.lanes.repeats
        if self.follows:
            follow_own_pipe(self)
        kept = decode(values, target.view.dtype).reshape(1, -1).copy() if launch.keep_values else None
        each = launch.chip.vector_cycles.get(_COSTED_AS.get(kind, f"v{kind}"), 1)
        accesses = (*(source.access() for source in sources), target.access(kept))
        self.work(accesses, Cost(launch.chip.vector_latency + round(repeats * each), repeats, 1))
