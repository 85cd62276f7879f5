"""The full/empty bits of L0C, through which an mmad and Fixpipe take turns without a flag."""

import numpy as np

from simulator.diagnostics import Diagnostic
from simulator.isa.footprint import Footprint
from simulator.machine.instructions import Instruction
from simulator.machine.local_sync import unbalanced

# The hardware keeps a bit per 512 B, but both units handle L0C in whole 16 x 16 fractals.
_FRACTAL_BYTES = 1024
HOLD, FLIP = 2, 3


def fractals_of(footprint: Footprint) -> list[int]:
    starts, stops = footprint.runs()
    ranges = zip((starts // _FRACTAL_BYTES).tolist(), (-(-stops // _FRACTAL_BYTES)).tolist(), strict=True)
    return [fractal for first, past in ranges for fractal in range(first, past)]


class UnitFlags:
    def __init__(self, capacity: int) -> None:
        self.full = np.zeros(capacity // _FRACTAL_BYTES + 1, bool)
        self.flipped_by: dict[int, Instruction] = {}

    def all_are(self, fractals: list[int], full: bool) -> bool:
        return bool((self.full[fractals] == full).all())

    def take_turn(self, instruction: Instruction, fractals: list[int], flag: int) -> None:
        """Records the wait for the other unit, and hands the fractals over if the flag says so."""
        others = {id(other): other for other in map(self.flipped_by.get, fractals) if other}
        causes = [other.event for other in others.values() if other.event]
        instruction.stall(instruction.begin("unit_wait"), causes)
        if flag == FLIP:
            self.full[fractals] = instruction.pipe.name == "CUBE"
            self.flipped_by.update(dict.fromkeys(fractals, instruction))
            instruction.releases = True

    def leftovers(self) -> list[Diagnostic]:
        full = [fractal for fractal in sorted(self.flipped_by) if self.full[fractal]]
        return [unbalanced("left-full", self.flipped_by[fractal]) for fractal in full[:1]]
