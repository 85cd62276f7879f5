"""An instruction as the machine keeps it: all that follows from its attributes is worked out once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simulator.diagnostics import Context
from simulator.isa.chips import Chip
from simulator.isa.instructions import INSTRUCTIONS, Instruction
from simulator.machine.core import Core
from simulator.machine.memory.postponed import Postponed
from simulator.machine.pipes import Pipe
from simulator.machine.sync.unit_flags import Turn
from simulator.trace.events import Event


class Decoded:
    """`issue(core, context, *operands)` does what the scalar unit does, and returns the result if any.

    It serves cores of one kind, in any launch of one kernel.
    """

    issue: Callable[..., Any]

    def __init__(self, instruction: Instruction, chip: Chip) -> None:
        self.instruction, self.chip, self.definition = instruction, chip, INSTRUCTIONS[instruction.name]
        self.name, self.attrs, self.location = instruction.name, instruction.attrs, instruction.location
        self.pipe: str = self.attrs.get("pipe", self.definition.pipe)
        self.decode()

    def decode(self) -> None:
        """Works out what a subclass needs of the attributes."""


class Work(Decoded):
    """An instruction that touches memory. `issue` plans a job and submits it, and the pipe executes it.

    A subclass defines `compute` and `record`. If its addresses or its cost come from the bytes that it reads,
    it defines `execute` instead, and a timing-only launch then computes it.
    """

    kind: str  # of its events
    uses_results = False  # it reads or writes the core's result registers
    may_write_indices = False  # to GM, where a later launch or the host may take addresses from them

    def compute(self, core: Core, event: Event, job: Any) -> None:
        """Reads and writes the bytes. It must not use the core's modes, which may have changed since."""
        raise NotImplementedError

    def record(self, core: Core, pipe: Pipe, event: Event, job: Any) -> None:
        """Calls `pipe.work` with the operands and the cost."""
        raise NotImplementedError

    def execute(self, core: Core, pipe: Pipe, event: Event, job: Any) -> None:
        self.compute(core, event, job)
        self.record(core, pipe, event, job)

    def can_postpone(self, core: Core, job: Any) -> bool:
        """Says whether `record` works without the bytes."""
        return type(self).execute is Work.execute

    def submit(self, core: Core, context: Context, label: str, job: Any, turn: Turn | None = None) -> None:
        """`turn` is what it must wait for in L0C, if it has a unit flag."""
        pipe = core.pipes[self.pipe]
        event = core.issue(pipe, self.kind, label, self.location, context)
        if core.launch.log is not None:
            core.launch.log.jobs[id(event)] = self, job
        if turn is None:
            if pipe.queue:
                core.enqueue(pipe, event, None, partial(self._execute_in_turn, core, pipe, event, job, None))
            elif core.postponed is None:
                self.execute(core, pipe, event, job)
            else:
                self._time(core.postponed, core, pipe, event, job)
        elif pipe.queue or not turn.ready():
            core.enqueue(pipe, event, turn, partial(self._execute_in_turn, core, pipe, event, job, turn))
        else:
            self._execute_in_turn(core, pipe, event, job, turn)
            if turn.flips and core.backlog:
                core.drain()

    def _execute_in_turn(self, core: Core, pipe: Pipe, event: Event, job: Any, turn: Turn | None) -> None:
        if turn is not None:
            turn.take(pipe, event)
        if core.postponed is None:
            self.execute(core, pipe, event, job)
        else:
            self._time(core.postponed, core, pipe, event, job)
        if turn is not None:
            turn.finish(pipe, event)

    def _time(self, postponed: Postponed, core: Core, pipe: Pipe, event: Event, job: Any) -> None:
        """Takes the place of `execute` in a timing-only launch."""
        if self.can_postpone(core, job):
            self.record(core, pipe, event, job)
            postponed.add((self.compute, core, event, job, self.uses_results))
            if self.may_write_indices:
                postponed.compute_last()
            return
        if self.kind == "simd":
            postponed.compute_ub(core.name)
        else:
            postponed.compute_all()
        self.execute(core, pipe, event, job)
        postponed.require_computed(event.accesses, self.location)
