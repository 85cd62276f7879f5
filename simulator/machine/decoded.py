"""An instruction as the machine keeps it: all that follows from its attributes is worked out once."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simulator.diagnostics import Context
from simulator.isa.chips import Chip
from simulator.isa.instructions import INSTRUCTIONS, Instruction
from simulator.machine.core import Core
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
    """An instruction that touches memory. `issue` plans a job and submits it, and the pipe executes it."""

    kind: str  # of its events

    def execute(self, core: Core, pipe: Pipe, event: Event, job: Any) -> None:
        raise NotImplementedError

    def submit(self, core: Core, context: Context, label: str, job: Any, turn: Turn | None = None) -> None:
        """`turn` is what it must wait for in L0C, if it has a unit flag."""
        pipe = core.pipes[self.pipe]
        event = core.issue(pipe, self.kind, label, self.location, context)
        if turn is None:
            if pipe.queue:
                core.enqueue(pipe, event, None, partial(self.execute, core, pipe, event, job))
            else:
                self.execute(core, pipe, event, job)
        elif pipe.queue or not turn.ready():
            core.enqueue(pipe, event, turn, partial(self._execute_in_turn, core, pipe, event, job, turn))
        else:
            self._execute_in_turn(core, pipe, event, job, turn)
            if turn.flips and core.backlog:
                core.drain()

    def _execute_in_turn(self, core: Core, pipe: Pipe, event: Event, job: Any, turn: Turn) -> None:
        turn.take(pipe, event)
        self.execute(core, pipe, event, job)
