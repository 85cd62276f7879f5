"""What the cores of one launch share: GM, the trace and the checks."""

import sys
from typing import TYPE_CHECKING, Any, TypeVar

from simulator.diagnostics import Context, Location
from simulator.isa.chips import CHIPS
from simulator.isa.declarations import Declarations
from simulator.isa.placement import Placed
from simulator.machine.budget import Budget
from simulator.machine.findings import Findings
from simulator.machine.memory.origins import Origins
from simulator.machine.memory.postponed import Postponed
from simulator.machine.memory.regions import Region
from simulator.machine.non_finite.follower import FOLLOWER
from simulator.machine.non_finite.steps import Step
from simulator.machine.options import KEPT_BYTES, Options
from simulator.machine.sync.races import Races
from simulator.trace.events import Trace
from simulator.trace.write_log import WriteLog

State = TypeVar("State")


class States(dict[Any, Any]):
    """What each kind of instruction remembers, by its class. An entry is made when first asked for."""

    def __missing__(self, kind: type[State]) -> State:
        self[kind] = state = kind()
        return state

    if TYPE_CHECKING:

        def __getitem__(self, kind: type[State]) -> State: ...


def core_name(blocks: int, block: int, role: str) -> str:
    return f"block {block} {role}" if blocks > 1 or block else role


class Launch:
    def __init__(
        self, declared: Declarations, places: list[Placed], arguments: list[Region], options: Options
    ) -> None:
        self.declared, self.chip, self.places = declared, CHIPS[declared.chip], places
        self.options, self.blocks = options, options.blocks
        self.budget = Budget(options.limits, options.pulse)
        self.shortcuts = not options.plain
        logs = (options.log_writes or options.keep_values) and not options.timing_only
        self.log = WriteLog(sys.maxsize if options.log_writes else KEPT_BYTES) if logs else None
        self.postponed = Postponed() if options.timing_only else None
        self.trace = Trace(declared.name, declared.chip, options.blocks, writes=self.log)
        self.trace.timing_only = options.timing_only
        self.events, self.event_count = self.trace.events, 0
        self.kept_events = sys.maxsize if options.limits.events is None else options.limits.events
        self.follower = FOLLOWER.get()  # only in the second run, which finds where NaN or infinity began
        self.origins: Origins = self.follower or Origins()
        self.findings, self.state = Findings(options.allowed), States()
        self.report = self.findings.report
        self.races = Races(self.chip, self.trace.lanes, self.findings, self.kept_events, self.shortcuts)
        self.halted = False  # a fault stopped a core, so what is left waiting or set means nothing
        self.arguments = arguments
        self.trace.allocations += [region.allocation for region in arguments]

    def step(self, name: str, location: Location, context: Context, of_many: bool = False) -> Step:
        """Describes an operation of the event that is recorded next."""
        return Step(name, location, context, self.event_count, of_many)

    def release(self) -> None:
        """Frees all but the trace at once, without waiting for the garbage collector."""
        self.origins.clear()
        vars(self).clear()
