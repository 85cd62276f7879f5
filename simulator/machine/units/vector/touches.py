"""The log of one run of a vector function: the bytes that each op touched, and how to undo its stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simulator.isa.code import Op
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.formats import STORAGE, decode
from simulator.machine.memory.operands import Accessor
from simulator.machine.memory.regions import Region
from simulator.machine.units.vector.addresses import Runs
from simulator.machine.units.vector.frames import Frame, per_row


class Stored(NamedTuple):
    """What a store was given, with the lanes that its mask left out."""

    data: np.ndarray
    rows: int
    dtype: str
    live: np.ndarray | slice = slice(None)  # A row whose mask is all off stores nothing.

    def elements(self) -> np.ndarray:
        return per_row(self.data, self.rows).view(STORAGE[self.dtype])


class Touched(Accessor):
    """All that one op read or wrote of one buffer."""

    stored: Sequence[Stored] = ()

    def stored_numbers(self) -> np.ndarray:
        return np.concatenate(
            [decode(each.elements(), each.dtype).reshape(each.rows, -1)[each.live] for each in self.stored]
        )


def label_of(touched: Sequence[Touched], mode: str) -> str:
    written = {each.region.name: None for each in touched if each.writes}
    return f"{', '.join(written)} ← {mode}" if written else mode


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
    stored: Stored | None = None

    def run_rows(self) -> np.ndarray:
        return np.arange(len(self.starts)) if self.rows is None else self.rows


class Log:
    def __init__(self) -> None:
        self.touches: list[Touch] = []
        self.barriers: list[Step] = []
        self.judged = 0  # touches before this one lie before a `sync_threads`
        self._undo: list[tuple[Region, bool, np.ndarray, np.ndarray | slice, np.ndarray]] = []

    def save(self, runs: Runs, shadow: bool) -> None:
        """Keeps what a store is about to overwrite."""
        memory = runs.region.memory
        for view, index in map(runs.items, (memory.data, memory.shadow)[: 1 + shadow]):
            self._undo.append(
                (
                    runs.region,
                    shadow,
                    view,
                    index,
                    view[index].copy() if isinstance(index, slice) else view[index],
                )
            )

    def roll_back(self) -> None:
        for region, saved_shadow, view, index, before in reversed(self._undo):
            view[index] = before
            region.clean = region.clean and not saved_shadow

    def storing_threads(self, threads: int) -> int:
        stored = np.zeros(threads, bool)
        for touch in self.touches:
            if touch.writes and not stored.all():
                stored[touch.frame.lineage(touch.run_rows())[0][1]] = True
        return int(np.count_nonzero(stored))

    def touched(self) -> list[Touched]:
        """Returns one for each op and buffer, with the reads first."""
        groups: dict[tuple[int, int], list[Touch]] = {}
        for touch in self.touches:
            groups.setdefault((id(touch.op), id(touch.region)), []).append(touch)
        found = []
        for touches in groups.values():
            first = touches[0]
            footprint = _together(touches) if len(touches) > 1 else first.footprint
            found.append(Touched(first.region, footprint, first.writes, first.op.location))
            found[-1].stored = [touch.stored for touch in touches if touch.stored]
        return sorted(found, key=lambda each: each.writes)


def _together(touches: list[Touch]) -> Footprint:
    footprints = [touch.footprint for touch in touches]
    if all(a.count == b.count == 1 and a.stop == b.start for a, b in pairwise(footprints)):
        return Footprint(footprints[0].start, footprints[-1].stop - footprints[0].start)
    return footprint_of(np.concatenate([touch.starts for touch in touches]), widths_of(touches))


def widths_of(touches: list[Touch]) -> np.ndarray | int:
    first = touches[0].widths
    if isinstance(first, int) and all(isinstance(t.widths, int) and t.widths == first for t in touches):
        return first
    return np.concatenate([np.broadcast_to(touch.widths, touch.starts.shape) for touch in touches])
