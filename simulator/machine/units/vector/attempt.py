"""The state of one attempt to run a vector function."""

from collections.abc import Sequence

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Note
from simulator.isa.code import Block, Op
from simulator.machine.core import Core
from simulator.machine.memory.origins import BEYOND_TILE
from simulator.machine.memory.regions import Region
from simulator.machine.units.vector.body import Body
from simulator.machine.units.vector.frames import Frame, Value
from simulator.machine.units.vector.invariants import Invariants
from simulator.machine.units.vector.routines import Recorder
from simulator.machine.units.vector.touches import Log


class Learned:
    """What failed attempts have shown in this launch, by the identities of ops."""

    def __init__(self) -> None:
        self.stepped: set[int] = set()  # loops that carry a dependence through memory
        self.full_width: set[int] = set()  # register loads whose lanes past the tile are used


class UsedBeyondTile(Exception):
    """Lanes from past a tile reached one of these values."""

    def __init__(self, values: Sequence[int]) -> None:
        self.values = values


class Attempt:
    def __init__(self, function: Body, core: Core, context: Context, batching: bool, recording: bool) -> None:
        self.function, self.core, self.launch, self.context = function, core, core.launch, context
        self.invariants, self.learned = core.launch.state[Invariants], core.launch.state[Learned]
        self.batching, self.invariant = batching, self.invariants.of
        self.batched = False
        self.log = Log()
        self.recorder = Recorder(self.invariants) if recording else None
        self.regions: dict[int, Region] = {}  # by buffer
        self.found: list[Diagnostic] = []
        self.rows_run: dict[int, int] = {}  # by block
        # For SIMT: the blocks that have run, and at each barrier the number of those and of the touches.
        self.entered: list[tuple[Block, Frame]] = []
        self.phases: list[tuple[int, int]] = []
        self.prints: list[tuple[Op, list[object]]] = []
        self._moment = self.effort = 0

    def moment(self) -> int:
        self._moment += 1
        return self._moment

    def context_of(self, frame: Frame, row: int) -> Context:
        return self.context + frame.context(row)

    def require_within_tiles(self, value: Value, sources: Sequence[int]) -> None:
        if value.taint is not None and value.taint.max() == BEYOND_TILE:
            raise UsedBeyondTile(sources)

    def require_real(self, op: Op, frame: Frame, value: Value, use: str, sources: Sequence[int]) -> None:
        if value.taint is not None and value.taint.any():
            self.require_within_tiles(value, sources)
            by_row = value.taint.reshape(len(value.taint), -1).max(1)
            row = int(np.flatnonzero(by_row)[0])
            note = Note(f"decides-{use}", {}, op.location, self.context_of(frame, row))
            self.launch.findings.stop_unless_allowed(self.launch.origins.explain(int(by_row[row]), note))

    def needed(self, op: Op, frame: Frame, value: int, use: str) -> Value:
        found = frame.get(value)
        if found.taint is not None:
            self.require_real(op, frame, found, use, [value])
        return found
