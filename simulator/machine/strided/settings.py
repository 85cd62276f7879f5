"""What the scalar unit does for the other instructions: it holds modes, checks parameters and keeps order."""

from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context, Diagnostic
from simulator.errors import fault
from simulator.isa.dtypes import size_of
from simulator.isa.footprint import Footprint
from simulator.isa.formats import STORAGE
from simulator.machine.instructions import Instruction
from simulator.machine.scalar_unit import Junk, as_array
from simulator.machine.signals import Notify, Signal, Wait

if TYPE_CHECKING:
    from simulator.machine.core import Core


def operand_value(value: Any, dtype: str) -> tuple[np.ndarray, int]:
    """Returns a scalar operand as an array of one element, and its taint."""
    if isinstance(value, Junk):
        return np.zeros(1, STORAGE[dtype]), value.origin
    return as_array(value, dtype), 0


def follow_own_pipe(instruction: Instruction) -> None:
    """Lets an instruction start only when the earlier ones of its pipe have finished."""
    instruction.pipe.clock = instruction.pipe.finished()


def configure(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    core.settings[op.attrs["setting"]] = args[0]


def expect_range(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    value, low, high, multiple = args
    fields = {**op.attrs, "value": value, "low": low, "high": high, "multiple": multiple}
    if not low <= value <= high:
        raise fault(f"invalid-kernel.parameter-{'value' if low == high else 'range'}", op.location, **fields)
    if multiple and value % multiple:
        raise fault("invalid-kernel.parameter-multiple", op.location, **fields)


def caveat(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    if args[0]:
        key, fields = op.attrs["key"], {"name": op.attrs["name"]}
        diagnostic = Diagnostic(key, fields, op.location)
        core.launch.report(diagnostic._replace(severity="warning"), context)
        suspects = core.launch.trace.suspects
        if key.startswith("misaligned") and diagnostic not in suspects and len(suspects) < 16:
            suspects.append(diagnostic)


def settle(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    """Stands before a scalar access, for the flags that a compiler puts around it."""
    view = op.attrs["element"]
    region, size, scalar = core.region(args[0], view, op), size_of(view.dtype), core.scalar
    element, history = Footprint(region.start + args[1], size), region.memory.history
    earlier = []
    if history and region.holds(element):
        earlier = history.writes.near(element) + (history.reads.near(element) if op.attrs["writes"] else [])
    lanes = {old.event.lane for old in earlier if scalar.clock.get(old.event.lane, 0) < old.event.epoch}
    for pipe in core.pipes.values():
        if pipe.lane in lanes and pipe is not scalar and not pipe.queue:
            signal = Signal((core.name,), core.launch.chip.flag_latency)
            notify = Notify(core, pipe.name, op._replace(name="set_flag"), context, view.name)
            notify.fires(signal)
            core.issue(notify)
            wait = Wait(core, "SCALAR", op._replace(name="wait_flag"), context, view.name)
            wait.signal = signal
            core.issue(wait)
    # The access is the scalar unit's next event, and whatever is issued later waits for it.
    scalar.clock = scalar.clock | {scalar.lane: scalar.epoch + 1}
