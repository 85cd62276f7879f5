"""What the scalar unit does itself: arithmetic, single elements of GM and UB, modes and checks.

It holds an integer as a Python `int`, and a float as an array of one element in its stored form.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Location, Note
from simulator.errors import KernelError, fault
from simulator.isa import dtypes
from simulator.isa.arithmetic import elementwise, stored
from simulator.isa.chips import ScalarRates
from simulator.isa.code import Op
from simulator.isa.formats import STORAGE
from simulator.machine.core import Core, Place
from simulator.machine.decoded import Decoded
from simulator.machine.memory.history import Traits
from simulator.machine.memory.origins import per_byte, per_element
from simulator.machine.memory.strided import Lattice, Spread
from simulator.machine.non_finite.follower import FOLLOWER
from simulator.machine.timing.costs import Cost
from simulator.machine.timing.scalar_lines import ScalarLines
from simulator.machine.timing.scalar_loads import ScalarLoads

_MAX_SUSPECTS = 16


class Junk(NamedTuple):
    """A scalar that came from unwritten bytes."""

    origin: int


def held(number: int | float, dtype: str) -> Any:
    """Returns a number as the scalar unit holds it."""
    return dtypes.wrap(int(number), dtype) if dtype in dtypes.INTEGERS else stored(number, dtype)


def as_array(value: Any, dtype: str) -> np.ndarray:
    return value if isinstance(value, np.ndarray) else stored(value, dtype)


def _from_array(value: np.ndarray, dtype: str) -> Any:
    return int(value[0]) if dtype in dtypes.INTEGERS else value


def operand_value(value: Any, dtype: str) -> tuple[np.ndarray, int]:
    """Returns a scalar operand as an array of one element, and its taint."""
    if isinstance(value, Junk):
        return np.zeros(1, STORAGE[dtype]), value.origin
    return as_array(value, dtype), 0


def unless_junk(core: Core, value: Any, taint: int) -> Any:
    """Returns a scalar that was read with a taint, which in a second run may only mark a NaN."""
    follower = core.launch.follower
    return value if follower and follower.takes(value, taint) else Junk(taint)


def need(core: Core, location: Location, value: Any, use: str, context: Context) -> Any:
    """Returns a value that decides an "address" or a "branch", which junk must not."""
    if isinstance(value, Junk):
        note = Note(f"decides-{use}", {}, location, context)
        core.launch.findings.stop_unless_allowed(core.launch.origins.explain(value.origin, note))
        return 0
    return value


def await_loads(core: Core, epoch: int) -> None:
    """Notes that what is issued from now on comes after the scalar unit's loads up to this one."""
    scalar = core.scalar
    if scalar.clock.get(~scalar.lane, 0) < epoch:
        scalar.clock = scalar.clock | {~scalar.lane: epoch}


def loop_indices(start: int, stop: int, step: int, location: Location) -> range:
    if step == 0 and start < stop:
        raise fault("limit-exceeded.zero-step", location)
    return range(start, stop, step or 1)


def operation(op: Op, types: Sequence[str]) -> Callable[..., Any]:
    """Returns the plain definition of a scalar op, whose operands and result have the given types."""
    function = elementwise(op.name, types[-2], types[-1])
    decisive = {"and": 0, "or": 1}.get(op.name) if types[-1] == "i1" else None
    divides = op.name in ("div", "rem") and types[-1] in dtypes.INTEGERS

    def compute(*args: Any) -> Any:
        if op.name == "select" and not isinstance(args[0], Junk):
            return args[1] if args[0] else args[2]
        if junk := [arg for arg in args if isinstance(arg, Junk)]:
            return decisive if decisive is not None and decisive in args else max(junk)
        if divides and args[1] == 0:
            raise fault("invalid-kernel.zero-divisor", op.location)
        result = _from_array(function(*map(as_array, args, types)), types[-1])
        if follower := FOLLOWER.get():
            follower.in_scalar_code(op, types, args, result)
        return result

    return compute


class _ElementAccess(Decoded):
    traits = Traits()

    def decode(self) -> None:
        self.view = view = self.attrs["view"]
        self.size, self.in_gm = dtypes.size_of(view.dtype), view.space == "gm"
        self.site = self.location, view.name
        self.quick, self.slow = (
            Cost(cycles, 1, 1, hbm_bytes=self.size * self.in_gm) for cycles in self.cycles(self.chip.scalar)
        )
        self.lattice = Lattice(view, self.location, ((1, self.size),))

    def cycles(self, rates: ScalarRates) -> tuple[int, int]:
        """Returns those of a quick access and of a slow one."""
        raise NotImplementedError

    def element(self, core: Core, at: Place) -> Spread:
        (buffer, offset, index), view, writes = at, self.view, isinstance(self, Store)
        region = core.region(buffer, view, self)
        start = region.start + offset + index * self.size
        if start < region.start or start + self.size > region.stop:
            variant, stop = "element-write" if writes else "element-read", start + self.size
            found = region.outside(variant, self.location, start, stop, tile=view.name, index=index)
            region.overrun(found, start, stop)
        region.require_aligned(start, self.size, view.name, self.location)
        element = Spread(region, start, self.lattice, writes)
        if not region.on_chip:
            region.memory.uses.note(view.dtype, element.footprint, writes)
        if core.postponed:
            core.postponed.compute_for(element)
        return element

    def record(self, core: Core, context: Context, element: Spread, index: int) -> None:
        kind = "store" if element.writes else "load"
        event = core.issue(core.scalar, kind, f"{self.view.name}[{index}]", self.location, context)
        event.start = event.end = event.start - 1  # Its first cycle is the last of its issue.
        if self.in_gm:
            memory, capacity = element.region.allocation.memory, self.chip.scalar.cache_bytes
            is_quick = core.state[ScalarLines].holds(memory, element.address, capacity)
        else:
            is_quick = element.writes or core.state[ScalarLoads].joins(self.site, index, core.issued)
        core.scalar.work(event, (element,), self.quick if is_quick else self.slow, self.traits)


class Load(_ElementAccess):
    def cycles(self, rates: ScalarRates) -> tuple[int, int]:
        return (rates.cache_hit, rates.cache_miss) if self.in_gm else (1, rates.ub_load)

    def issue(self, core: Core, context: Context, src: Place) -> Any:
        element, dtype = self.element(core, src), self.view.dtype
        raw, taint = element.read()
        self.record(core, context, element, src[2])
        value = _from_array(raw != 0 if dtype == "i1" else raw.view(STORAGE[dtype]).copy(), dtype)
        return value if taint is None else unless_junk(core, value, int(per_element(taint)[0]))


class Store(_ElementAccess):
    def cycles(self, rates: ScalarRates) -> tuple[int, int]:
        return (rates.cache_hit, rates.store_miss) if self.in_gm else (1, 1)

    def issue(self, core: Core, context: Context, dst: Place, value: Any) -> None:
        element = self.element(core, dst)
        if isinstance(value, Junk):  # Only the shadow changes.
            element.real, taint = None, per_byte(np.array([value.origin]), self.size)
            element.write(element.take(element.region.memory.data), taint, context)
        else:
            raw, marks = as_array(value, self.view.dtype), None
            if follower := core.launch.follower:
                step = core.launch.step("set_value", self.location, context)
                mark = follower.of_operand(step, value, raw, self.view.dtype, meant=(-np.inf,))
                marks = per_byte(np.array([mark]), self.size)
            element.write(raw, marks, context)
        self.record(core, context, element, dst[2])


class FlushCache(Decoded):
    def issue(self, core: Core, context: Context, line: Place) -> None:
        region, scalar = core.region(line[0], self.attrs["view"], self), core.scalar
        event = core.issue(scalar, "barrier", "DCache", self.location, context)
        scalar.begin(event)
        scalar.follow_itself()
        place = None if self.attrs["whole"] else (region.allocation.memory, region.start + line[1])
        core.launch.races.caches.flush(event, place)
        core.state[ScalarLines].drop(place)


def suspect_tile(core: Core, attrs: dict[str, Any], location: Location, start: int, extent: int) -> None:
    suspects = core.launch.trace.suspects
    if len(suspects) < _MAX_SUSPECTS and all(suspect.location != location for suspect in suspects):
        axis = ("row", "column")[attrs["axis"]]
        fields = {"tile": attrs["tile"], "parent": attrs["parent"], "start": start, "extent": extent}
        suspects.append(Diagnostic(f"out-of-bounds.tile-{axis}", fields, location))


class ExpectInside(Decoded):
    def issue(self, core: Core, context: Context, start: Any, extent: Any) -> None:
        if isinstance(start, int) and isinstance(extent, int) and not 0 <= start < extent:
            suspect_tile(core, self.attrs, self.location, start, extent)


class ExpectRange(Decoded):
    def issue(self, core: Core, context: Context, value: int, low: int, high: int, multiple: int) -> None:
        if not low <= value <= high:
            variant = "value" if low == high else "range"
        elif multiple and value % multiple:
            variant = "multiple"
        else:
            return
        numbers = {"value": value, "low": low, "high": high, "multiple": multiple}
        found = Diagnostic(f"invalid-kernel.parameter-{variant}", self.attrs | numbers, self.location)
        core.launch.findings.stop_unless_allowed(found)


class Caveat(Decoded):
    def issue(self, core: Core, context: Context, applies: int) -> None:
        if applies:
            diagnostic = Diagnostic(self.attrs["key"], {"name": self.attrs["name"]}, self.location)
            core.launch.report(diagnostic._replace(severity="warning"), context)
            suspects = core.launch.trace.suspects
            if (
                diagnostic.code == "misaligned"
                and diagnostic not in suspects
                and len(suspects) < _MAX_SUSPECTS
            ):
                suspects.append(diagnostic)


def unsupported(attrs: dict[str, Any], location: Location) -> KernelError:
    return fault("unsupported.at-run-time", location, feature=attrs["feature"])


class Unsupported(Decoded):
    def issue(self, core: Core, context: Context) -> None:
        raise unsupported(self.attrs, self.location)


DECODERS = {
    "load": Load,
    "store": Store,
    "flush_cache": FlushCache,
    "expect_inside": ExpectInside,
    "expect_range": ExpectRange,
    "caveat": Caveat,
    "unsupported": Unsupported,
}
