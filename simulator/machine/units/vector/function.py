"""A vector function as an instruction.

Stepping defines its meaning. A call first takes loops in batches; if the addresses then show that
iterations depend on one another, it is undone and tried again with the loops at fault stepped.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from simulator.diagnostics import Context
from simulator.errors import KernelError
from simulator.isa.declarations import Declarations
from simulator.isa.formats import STORAGE
from simulator.isa.instructions import Instruction
from simulator.machine.core import Core
from simulator.machine.decoded import Work
from simulator.machine.memory.regions import Region
from simulator.machine.options import Options
from simulator.machine.pipes import Pipe
from simulator.machine.timing import costs
from simulator.machine.timing.dual_issue import Timer
from simulator.machine.units import printing
from simulator.machine.units.scalar import Junk
from simulator.machine.units.vector import pricing
from simulator.machine.units.vector.attempt import Learned, UsedBeyondTile
from simulator.machine.units.vector.body import Body
from simulator.machine.units.vector.conflicts import OutOfOrder
from simulator.machine.units.vector.evaluator import Evaluator
from simulator.machine.units.vector.frames import Value, integer
from simulator.machine.units.vector.routines import EFFECTS, Routine
from simulator.machine.units.vector.touches import Touched, label_of
from simulator.trace.events import Allocation, Event

_MOST_ROUTINES = 64


class Call(NamedTuple):
    """What it takes, besides the log of writes, to run a function again."""

    scalars: Sequence[Any]
    buffers: dict[int, tuple[Allocation, int, int]]  # each with its region's `reserved` and `slack`
    block: int
    sub_block: int
    declared: Declarations
    options: Options
    learned: Learned


def _real(bits: bytes, dtype: str) -> Value:
    return Value(np.frombuffer(bits, STORAGE[dtype]))


class VectorFunction(Work):
    def decode(self) -> None:
        self.kind, self.body = self.name, Body(self.instruction)
        self.timer = Timer(self.chip, self.body.block, self.body.types) if self.name == "simd" else None
        effects = {op.name for op in self.body.ops if id(op) not in self.body.operations}
        self.may_be_routine = self.name == "simd" and effects <= EFFECTS
        self.routines: dict[object, Routine | None] = {}  # by scalars; None if they allow no routine

    def issue(self, core: Core, context: Context, scalars: Sequence[Any]) -> None:
        self.submit(core, context, self.name, scalars)

    def _routine_key(self, core: Core, scalars: Sequence[Any]) -> object:
        launch = core.launch
        if (
            self.may_be_routine
            and launch.shortcuts
            and not launch.follower
            and Junk not in map(type, scalars)
        ):
            numbers = [each.tobytes() if type(each) is np.ndarray else each for each in scalars]
            return launch.options.dynamic_ub, *numbers
        return None

    def _routine(self, core: Core, scalars: Sequence[Any]) -> Routine:
        routine = self.routines[self._routine_key(core, scalars)]
        assert routine
        return routine

    def can_postpone(self, core: Core, scalars: Sequence[Any]) -> bool:
        """Only a routine knows its addresses and its cost before it runs."""
        return self.routines.get(self._routine_key(core, scalars)) is not None

    def compute(self, core: Core, event: Event, scalars: Sequence[Any]) -> None:
        if self._routine(core, scalars).run(core) is not None:
            return
        if error := self.evaluate(core, event.context, scalars, False)[1]:
            raise error

    def record(self, core: Core, pipe: Pipe, event: Event, scalars: Sequence[Any]) -> None:
        routine = self._routine(core, scalars)
        core.launch.budget.spend(routine.effort, self.location)
        event.label = routine.label
        pipe.work(event, routine.touched(core), routine.cost)

    def execute(self, core: Core, pipe: Pipe, event: Event, scalars: Sequence[Any]) -> None:
        launch, key = core.launch, self._routine_key(core, scalars)
        routine = self.routines.get(key)
        if routine and (touched := routine.run(core)) is not None:
            launch.budget.spend(routine.effort, self.location)
            event.label = routine.label
            if launch.log:
                regions = {
                    buffer: core.region(buffer, op.attrs["view"], op) for buffer, op in routine.buffers
                }
                launch.log.jobs[id(event)] = self, self._call(core, scalars, regions)
            pipe.work(event, touched, routine.cost)
            return
        recording = key is not None and key not in self.routines and len(self.routines) < _MOST_ROUTINES
        attempt, error = self.evaluate(core, event.context, scalars, recording)
        if launch.log:
            launch.log.jobs[id(event)] = self, self._call(core, scalars, attempt.regions)
        touched, cost = self._record(attempt, pipe, event)
        if error:
            raise error
        if attempt.recorder:
            found = attempt.found
            self.routines[key] = None if found else attempt.recorder.routine(touched, cost, attempt.effort)

    @staticmethod
    def _call(core: Core, scalars: Sequence[Any], regions: dict[int, Region]) -> Call:
        buffers = {buffer: (each.allocation, each.reserved, each.slack) for buffer, each in regions.items()}
        launch = core.launch
        return Call(
            scalars,
            buffers,
            core.block,
            core.sub_block,
            launch.declared,
            launch.options,
            launch.state[Learned],
        )

    def _captured(self, attempt: Evaluator, scalars: Sequence[Any]) -> dict[int, Value]:
        invariants, follower, types, captured = (
            attempt.invariants,
            attempt.launch.follower,
            self.body.types,
            {},
        )
        invariants.make_room()
        for value, held in zip(self.body.captured, scalars, strict=True):
            if isinstance(held, Junk):
                captured[value] = Value(np.zeros(1, STORAGE[types[value]]), np.full(1, held.origin, np.uint8))
            elif follower and (mark := follower.mark_of(held)):
                captured[value] = Value(held, np.full(1, mark, np.uint8))
            elif isinstance(held, int):
                captured[value] = invariants.of(1, integer, (), held, types[value])
            else:
                captured[value] = invariants.of(1, _real, (), held.tobytes(), types[value])
        return captured

    def evaluate(
        self,
        core: Core,
        context: Context,
        scalars: Sequence[Any],
        recording: bool,
        kind: type[Evaluator] = Evaluator,
    ) -> tuple[Evaluator, KernelError | None]:
        batching = core.launch.shortcuts
        while True:
            attempt = kind(self.body, core, context, batching, recording)
            try:
                attempt.run(self._captured(attempt, scalars))
            except OutOfOrder as late:
                attempt.learned.stepped |= late.loops
            except UsedBeyondTile as used:
                attempt.learned.full_width |= self.body.sources(used.values)
            except KernelError as raised:
                if raised.diagnostic.code == "limit-exceeded" or not attempt.batched:
                    return attempt, raised
                batching = False  # A batch may have read too early, or have met a later fault first.
            else:
                if not (attempt.batched and self.name == "simt" and attempt.found):
                    return attempt, None
                batching = False
            attempt.log.roll_back()

    def _record(self, attempt: Evaluator, pipe: Pipe, event: Event) -> tuple[list[Touched], costs.Cost]:
        body, log = self.body, attempt.log
        for diagnostic in attempt.found:
            attempt.launch.report(diagnostic)
        for op, numbers in attempt.prints:
            types = [body.types[value] for value in op.args]
            printing.show(attempt.core, Instruction(op.name, op.attrs, op.location, types), numbers)
        touched = log.touched()
        if self.timer:
            cost = pricing.simd_cost(attempt, self.timer)
        else:
            meter = pricing.simt_meter(attempt)
            cost = meter.cost(event.start, body.operations_run(attempt.rows_run))
            event.threads, event.requests = log.storing_threads(body.threads), round(meter.requests)
        event.label = label_of(touched, self.name)
        pipe.work(event, touched, cost)
        return touched, cost


DECODERS = {"simd": VectorFunction, "simt": VectorFunction}
