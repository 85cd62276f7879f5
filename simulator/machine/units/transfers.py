"""What every transfer does, however it is addressed: read, convert, pad, add atomically and write."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simulator.isa.arithmetic import elementwise
from simulator.isa.code import View
from simulator.isa.dtypes import INTEGERS, size_of
from simulator.isa.formats import STORAGE, convert, decode
from simulator.isa.modes import ATOMICS, PAD_FIRST, PAD_JUNK, PAD_VALUE
from simulator.isa.quantisation import quantised
from simulator.machine.core import Core
from simulator.machine.decoded import Work
from simulator.machine.memory.history import Traits
from simulator.machine.memory.operands import DirectCopy, Operand, Taint, overlaid
from simulator.machine.memory.origins import per_byte, per_element, worst
from simulator.machine.pipes import Pipe
from simulator.machine.timing import costs
from simulator.machine.units.scalar import operand_value
from simulator.machine.units.settings import warn_of_overflow
from simulator.trace.events import Event

_MOST_COSTS = 64
_INDEX_TYPES = INTEGERS - {"i8"}  # Those are quantised numbers.


@dataclass(slots=True)
class Changes:
    """What happens to the elements on their way, besides a conversion to the target's type."""

    relu: bool = False
    transpose: bool = False
    left: int = 0  # columns of padding before the elements
    padding: int = PAD_JUNK
    value: Any = 0  # to pad with
    traits: Traits = field(default_factory=Traits)
    follows: bool = False  # it waits for the earlier work of its pipe
    atomic_type: str = ""  # if it is not that of the data
    saturate: int | None = 0
    scales: Operand | np.ndarray | None = None  # Fixpipe's words: one for each column, or one for all


# Each target, with the part of the source that it takes.
Targets = tuple[tuple[Operand, Any], ...]


class Plan:
    """All that follows from a transfer's addresses."""

    __slots__ = ("costs", "direct", "fractals", "in_gm", "operands", "source", "targets")

    def __init__(
        self,
        transfer: "Transfer",
        source: Operand | None,
        targets: Targets,
        unchanged: bool,
        fractals: int = 0,
    ) -> None:
        self.source, self.targets, self.fractals = source, targets, fractals
        target = targets[0][0]
        written = (target, targets[1][0]) if len(targets) > 1 else (target,)
        self.operands = (source, *written) if source else written
        self.in_gm = in_gm = source if transfer.from_gm else target if transfer.to_gm else None
        if in_gm:
            in_gm.region.memory.uses.note(in_gm.view.dtype, in_gm.footprint, in_gm.writes)
        self.costs = transfer.costs(target.footprint.size(), len(targets), in_gm)
        windows = target.windows_for_copy(source) if unchanged else None
        self.direct = DirectCopy(target, source, windows) if source and windows else None


class Transfer(Work):
    kind = "copy"

    def decode(self) -> None:
        self.dst: View = self.attrs["dst"]
        self.src: View = self.attrs.get("src") or self.dst._replace(name="0", space="gm")  # a fill's zeros
        self.route = self.chip.routes[self.src.space, self.dst.space]
        self.pipe, self.label = self.route.pipe, f"{self.dst.name} ← {self.src.name}"
        self.from_gm, self.to_gm = self.src.space == "gm", self.dst.space == "gm"
        self.bypasses_l2 = self.src.bypasses_l2 or self.dst.bypasses_l2
        self.joins_rows = self.attrs.get("name") == "NDDMA"  # It has a cache of its own.
        self.for_cube = self.route.core == "cube"
        self.keeps_bytes = self.dst.dtype == self.src.dtype
        self.may_write_indices = self.to_gm and self.dst.dtype in _INDEX_TYPES and self.src.space != "l0c"
        self._costs: dict[tuple[int, ...], tuple[costs.Cost, costs.Cost]] = {}

    def costs(self, size: int, targets: int, in_gm: Operand | None) -> tuple[costs.Cost, costs.Cost]:
        """Returns the cost if HBM takes part, and if not."""
        runs = (in_gm.footprint.size(), in_gm.footprint.width, in_gm.footprint.stride) if in_gm else ()
        if (found := self._costs.get(key := (size, *runs))) is None:
            if len(self._costs) == _MOST_COSTS:
                self._costs.clear()
            found = self._costs[key] = costs.transfer(
                self.chip, self.route, size, targets, in_gm, self.joins_rows
            )
        return found

    def compute(self, core: Core, event: Event, job: tuple[Plan, Changes]) -> None:
        plan, changes = job
        if plan.direct is None or not plan.direct.run():
            self._move(core, plan.source, plan.targets, changes, event)

    def record(self, core: Core, pipe: Pipe, event: Event, job: tuple[Plan, Changes]) -> None:
        plan, changes = job
        if changes.follows:
            pipe.follow_itself()
        cost, hit = plan.costs
        if (in_gm := plan.in_gm) is not None and not self.bypasses_l2:
            if self.to_gm:
                in_l2 = pipe.share.l2.write(in_gm.region, in_gm.footprint, hit.l2_bytes)
            else:
                in_l2 = pipe.share.l2.read(in_gm.region, in_gm.footprint, hit.l2_bytes, self.for_cube)
            cost = hit if in_l2 else cost
        pipe.work(event, plan.operands, cost, changes.traits)

    def _move(
        self, core: Core, source: Operand | None, targets: Targets, changes: Changes, event: Event
    ) -> None:
        elements, taint = source.read_raw() if source else (None, None)
        dtype, follower = self.dst.dtype, core.launch.follower
        for target, taken in targets:
            values, value_taint = None, None
            if elements is not None:
                values, value_taint = self._changed(
                    elements[taken], taint if taint is None else taint[taken], changes
                )
                if changes.saturate is None and dtype != self.src.dtype:
                    inputs = [(elements[taken], self.src.dtype)]
                    warn_of_overflow(core, event, dtype, values, value_taint, inputs)
                if follower and (changes.relu or changes.scales is not None or dtype != self.src.dtype):
                    given = decode(elements[taken], self.src.dtype)
                    value_taint = follower.transferred(
                        core.launch.step("cast", self.location, event.context),
                        values,
                        dtype,
                        value_taint,
                        [given.swapaxes(-1, -2) if changes.transpose else given],
                    )
            if values is None or values.shape != target.shape:
                padding = _padding(target, values, value_taint, changes)
                values, value_taint = (
                    padding if values is None else overlaid(padding, values, value_taint, changes.left)
                )
            if changes.traits.atomic:
                values, value_taint = self._atomic(core, target, values, value_taint, changes, event)
            target.write(values, value_taint, event.context)

    def _atomic(
        self, core: Core, target: Operand, values: np.ndarray, taint: Taint, changes: Changes, event: Event
    ) -> tuple[np.ndarray, Taint]:
        dtype, function = self.dst.dtype, ATOMICS[changes.traits.atomic]
        if self.to_gm:
            target.region.memory.uses.note(dtype, target.footprint, False)
        before, before_taint = target.read_raw()
        result = _combined(function, changes.atomic_type or dtype, before, values)
        taint = _of_whole_elements(dtype, taint, before_taint)
        if (follower := core.launch.follower) and changes.atomic_type in ("", dtype):
            step = core.launch.step(f"atomic {function}", self.location, event.context)
            taint = follower.transferred(
                step, result, dtype, taint, [decode(x, dtype) for x in (before, values)]
            )
        return result, taint

    def _changed(self, values: np.ndarray, taint: Taint, changes: Changes) -> tuple[np.ndarray, Taint]:
        source, target = self.src.dtype, self.dst.dtype
        if changes.relu:
            values = np.where(decode(values, source) < 0, np.zeros((), values.dtype), values)
        if changes.scales is not None:
            scales = changes.scales
            words, word_taint = scales.read_raw() if isinstance(scales, Operand) else (scales, None)
            if word_taint is not None:
                word_taint = np.broadcast_to(word_taint, values.shape).copy()
            values = quantised(values, words, target, bool(changes.saturate))
            taint = _of_whole_elements(target, taint, word_taint)
        elif source != target:
            values, taint = (
                convert(values, source, target, saturate=bool(changes.saturate)),
                _of_whole_elements(target, taint),
            )
        if changes.transpose:
            return values.swapaxes(-1, -2), None if taint is None else taint.swapaxes(-1, -2)
        return values, taint


def _combined(function: str, dtype: str, before: np.ndarray, values: np.ndarray) -> np.ndarray:
    """An atomic copy takes the bytes as numbers of its own type, whatever the tensor's."""
    if values.dtype == STORAGE[dtype] or values.nbytes % size_of(dtype):
        return elementwise(function, dtype, dtype)(before, values)
    sides = (np.ravel(side).view(STORAGE[dtype]) for side in (before, values))
    return elementwise(function, dtype, dtype)(*sides).view(values.dtype).reshape(values.shape)


def _of_whole_elements(dtype: str, *taints: Taint) -> Taint:
    """Returns the taint of computed elements, each of whose bytes depends on all bytes of the inputs."""
    taint = worst(*[per_element(each) for each in taints if each is not None])
    return None if taint is None else per_byte(taint, size_of(dtype))


def _padding(
    target: Operand, values: np.ndarray | None, taint: Taint, changes: Changes
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the whole target, filled with padding, and its taint."""
    dtype = target.view.dtype
    if changes.padding == PAD_VALUE:
        values, origin = operand_value(changes.value, dtype)
        taint = per_byte(np.array([origin]), size_of(dtype))
    elif changes.padding != PAD_FIRST or values is None or values.shape[-2] != target.shape[-2]:
        return target.junk()
    whole, whole_taint = np.empty(target.shape, STORAGE[dtype]), np.empty(target.shape, f"u{size_of(dtype)}")
    whole[...], whole_taint[...] = values[..., :1], 0 if taint is None else taint[..., :1]
    return whole, whole_taint
