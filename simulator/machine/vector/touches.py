"""The log of one run of a vector function: the bytes that each op touched, and how to undo its stores."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.isa.footprint import Footprint, footprint_of
from simulator.machine.memory import Region
from simulator.machine.vector.frames import Frame
from simulator.trace.events import Access

STORES = frozenset({"store", "vstore", "mask_store"})


@dataclass
class Step:
    """One execution of an op, for all rows of a frame."""

    op: Op
    frame: Frame
    moment: int  # counts executions, in the order in which they were simulated


@dataclass
class Touch(Step):
    region: Region
    writes: bool
    starts: np.ndarray
    widths: np.ndarray | int
    footprint: Footprint
    rows: np.ndarray | None = None  # the frame's row for each run; None if there is one run per row
    values: np.ndarray | None = None  # what each row of a store stored, where somebody will ask
    numbers: np.ndarray | None = None  # the same, decoded, if the launch keeps values

    def run_rows(self) -> np.ndarray:
        return np.arange(len(self.starts)) if self.rows is None else self.rows


class Log:
    def __init__(self) -> None:
        self.touches: list[Touch] = []
        self.barriers: list[Step] = []
        self.judged = 0  # touches before this one lie before a `sync_threads`
        self._undo: list[tuple[np.ndarray, np.ndarray | slice, np.ndarray]] = []

    def assign(self, window: np.ndarray, where: np.ndarray | slice, values: np.ndarray | int) -> None:
        self._undo.append(
            (window, where, window[where].copy() if isinstance(where, slice) else window[where])
        )
        window[where] = values

    def roll_back(self) -> None:
        for window, where, before in reversed(self._undo):
            window[where] = before

    def storing_threads(self, threads: int) -> int:
        stored = np.zeros(threads, bool)
        for touch in self.touches:
            if touch.writes and not stored.all():
                stored[touch.frame.lineage(touch.run_rows())[0][1]] = True
        return int(np.count_nonzero(stored))

    def accesses(self) -> tuple[Access, ...]:
        """Returns one access for each op and buffer."""
        groups: dict[tuple[int, int], list[Touch]] = {}
        for touch in self.touches:
            groups.setdefault((id(touch.op), id(touch.region)), []).append(touch)
        accesses = []
        for first, *rest in groups.values():
            touches = (first, *rest)
            footprint = _together(touches) if rest else first.footprint
            kept = [t.numbers.reshape(len(t.numbers), -1) for t in touches if t.numbers is not None]
            values = np.concatenate(kept) if kept else None
            accesses.append(
                Access(first.region.allocation, footprint, first.writes, first.op.location, values)
            )
        return tuple(sorted(accesses, key=lambda access: access.writes))


def _together(touches: tuple[Touch, ...]) -> Footprint:
    footprints = [touch.footprint for touch in touches]
    if all(a.count == b.count == 1 and a.stop == b.start for a, b in pairwise(footprints)):
        return Footprint(footprints[0].start, footprints[-1].stop - footprints[0].start)
    return footprint_of(np.concatenate([touch.starts for touch in touches]), widths_of(touches))


def widths_of(touches: "tuple[Touch, ...] | list[Touch]") -> np.ndarray | int:
    first = touches[0].widths
    if isinstance(first, int) and all(isinstance(t.widths, int) and t.widths == first for t in touches):
        return first
    return np.concatenate([np.broadcast_to(touch.widths, touch.starts.shape) for touch in touches])
