"""The full and empty bits of L0C, through which an mmad and Fixpipe take turns without a flag.

A set of fractals is an integer, with one bit for each.
"""

from simulator.isa.footprint import Footprint
from simulator.isa.modes import FLIP
from simulator.machine.pipes import Pipe
from simulator.trace.events import Event

# The hardware keeps a bit per 512 B, but both units handle L0C in whole 16 x 16 fractals.
_FRACTAL_BYTES = 1024
_HANDOVER_CYCLES = 60  # for one fractal to pass through a unit


def fractals_of(footprint: Footprint) -> int:
    fractals = 0
    for start, stop in zip(*(edges.tolist() for edges in footprint.runs()), strict=True):
        fractals |= (1 << -(-stop // _FRACTAL_BYTES)) - (1 << start // _FRACTAL_BYTES)
    return fractals


def _lowest(fractals: int) -> int:
    return fractals & -fractals


class UnitFlags:
    def __init__(self) -> None:
        self.full = 0
        self.flips: list[tuple[int, Event]] = []  # the last instruction that flipped each fractal

    def flips_of(self, fractals: int) -> list[Event]:
        """Returns the instructions that last flipped these fractals, in the order of their addresses."""
        if len(self.flips) == 1:
            return [self.flips[0][1]] if self.flips[0][0] & fractals else []
        found = sorted((_lowest(own & fractals), event) for own, event in self.flips if own & fractals)
        return [event for _, event in found]


class Turn:
    """One instruction's claim on some fractals. An mmad `fills` them, and Fixpipe empties them."""

    __slots__ = ("fills", "flags", "flips", "fractals", "last_ready")

    def __init__(self, flags: UnitFlags, fractals: int, unit_flag: int, fills: bool) -> None:
        self.flags, self.fractals, self.flips, self.fills = flags, fractals, unit_flag == FLIP, fills
        self.last_ready = 0  # when the other unit is done with its last fractal

    def ready(self) -> bool:
        return self.flags.full & self.fractals == (0 if self.fills else self.fractals)

    def take(self, pipe: Pipe, event: Event) -> None:
        """Records the wait for the other unit's first fractal, and hands all over if the flag says so."""
        flags, fractals, time = self.flags, self.fractals, event.start
        label, location, context = event.label, event.location, event.context
        wait = Event(
            -1, event.lane, "unit_wait", label, location, context, time, time, 0, event.clock, event.after
        )
        pipe.begin(wait)
        for cause in flags.flips_of(fractals):
            pipe.stall(wait, cause, min(cause.start + _HANDOVER_CYCLES - cause.end, 0))
            self.last_ready = max(self.last_ready, cause.end)
        if self.flips:
            flags.full ^= fractals
            flags.flips = [(rest, flip) for own, flip in flags.flips if (rest := own & ~fractals)]
            flags.flips.append((fractals, event))

    def finish(self, pipe: Pipe, event: Event) -> None:
        """The instruction cannot overtake the other unit."""
        if self.last_ready and (late := self.last_ready + _HANDOVER_CYCLES - event.end) > 0:
            event.end += late
            pipe.served += late
            pipe.usage.busy += late
