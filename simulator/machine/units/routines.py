"""Runs a function of the high-level vector library on tables in UB."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from simulator.diagnostics import Context
from simulator.isa.code import View
from simulator.isa.declarations import malformed, require
from simulator.isa.dtypes import INTEGERS, size_of
from simulator.isa.formats import STORAGE, decode
from simulator.isa.formulas import ROUTINES, stretched
from simulator.isa.layouts import ceil_div
from simulator.machine.core import Core
from simulator.machine.memory.operands import Taint
from simulator.machine.memory.strided import Spread, aligned_start, matrices
from simulator.machine.pipes import Pipe
from simulator.machine.timing.passes import FOLD
from simulator.machine.units import overlaps
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.settings import rounded, saturation_of
from simulator.trace.events import Event

_WORDS = 5  # of a table: its buffer, offset, rows, columns, and the elements from one row to the next
_TYPES = (*INTEGERS, "f16", "bf16", "f32", "f8e4m3fn", "f8e5m2", "hif8")
_Job = tuple[list[Spread], list[Spread], list[Any], bool, int | None]


def _reached(reach: str, taint: np.ndarray, shape: tuple[int, ...], numbers: list[Any]) -> np.ndarray:
    """Returns the junk that a source gives to a result of some shape."""
    if reach == "row":
        own = taint if taint.shape[1] == shape[1] else np.uint8(0)
        taint = np.maximum(taint[:, : numbers[0]].max(axis=1, keepdims=True), own)
    elif reach in ("column", "all"):
        taint = taint.max(axis=0 if reach == "column" else None, keepdims=True)
    elif reach != "lane":
        taint = np.maximum.accumulate(taint, axis=int(reach == "before"))
    return stretched(taint, shape)


def _operands(sources: list[Spread], read: list[Any], numbers: list[Any]) -> list[np.ndarray]:
    """Returns the tables as numbers, with zero for junk, and then the scalars that are not finite."""
    tables = [
        np.where(0 if taint is None else taint, 0, decode(raw, source.view.dtype)).reshape(source.shape[1:])
        for source, (raw, taint) in zip(sources, read, strict=True)
    ]
    return tables + [np.array([[number]]) for number in numbers if not np.isfinite(number)]


class RunRoutine(VectorWork):
    def decode(self) -> None:
        names, types = self.attrs["tables"].split("|"), self.attrs["types"].split("|")
        fits = 0 < self.attrs["results"] <= len(names) == len(types) and {*types} <= {*_TYPES}
        require(fits, "a routine's tables do not fit its types")
        self.views = [View(name, "ub", dtype, "RowMajor") for name, dtype in zip(names, types, strict=True)]
        require(self.attrs["function"] in ROUTINES, "unknown function")
        self.routine = ROUTINES[self.attrs["function"]]
        widest = max((view.dtype for view in self.views), key=size_of)
        if self.routine.reach == "row" and not self.routine.stepwise:
            widest = "f32"  # The vendor's functions on rows convert to it first.
        self.decode_lanes(size_of(widest), self.attrs["function"], widest)

    def issue(self, core: Core, context: Context, words: tuple[Any, ...]) -> None:
        end, results = _WORDS * len(self.views), self.attrs["results"]
        require(
            len(words) >= end and all(isinstance(word, int) for word in words[:end]), "a routine lacks sizes"
        )
        places = [words[start : start + _WORDS] for start in range(0, end, _WORDS)]
        require(min(place[4] for place in places) >= 0, "a routine has a negative stride")
        if min(min(place[2:4]) for place in places) <= 0:
            return
        tables = [
            self._table(core, view, position < results, *place)
            for position, (view, place) in enumerate(zip(self.views, places, strict=True))
        ]
        self.charge(core, tables)
        for source in tables[results:]:
            same = self.attrs["reads_result"] and source is tables[-1]
            if not same and (
                found := overlaps.with_source(self.rules, self.attrs["name"], tables[0], source)
            ):
                core.launch.report(found, context)
        numbers = [np.asarray(number).item() for number in words[end:]]
        modes = bool(core.settings.get("vector_barriers")), saturation_of(core)
        self.submit(core, context, self.label, (tables[:results], tables[results:], numbers, *modes))

    def _table(self, core: Core, view: View, writes: bool, *place: int) -> Spread:
        buffer, offset, rows, cols, stride = place
        region, strides = core.region(buffer, view, self), (0, 0, stride * size_of(view.dtype), 0)
        start = aligned_start(self.chip, region, offset, view, self.location)
        return Spread(region, start, matrices(view, self.location, strides, (0, 0), (1, rows, cols)), writes)

    def _values(self, raw: np.ndarray, dtype: str) -> np.ndarray:
        if dtype in INTEGERS or (self.routine.stepwise and dtype != "bf16"):
            return raw
        return decode(raw, dtype).astype(np.float32 if self.routine.stepwise else np.float64)

    def compute(self, core: Core, event: Event, job: _Job) -> None:
        targets, sources, numbers, _, saturate = job
        read = [read_lanes(source) for source in sources]
        try:
            results = list(self._compute(targets, sources, read, numbers, saturate))
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
        ):  # No front end emits such.
            raise malformed("a routine's operands do not fit its function") from None
        for target, (values, taint) in zip(targets, results, strict=False):
            if follower := core.launch.follower:
                step = core.launch.step(self.attrs["name"], self.location, event.context)
                tables = _operands(sources, read, numbers)
                taint = follower.in_table(step, values, target.view.dtype, taint, self.routine.reach, tables)
            write_lanes(target, values[None], taint, event)

    def record(self, core: Core, pipe: Pipe, event: Event, job: _Job) -> None:
        targets, sources, _, follows, _ = job
        operands = (*sources, *targets)
        rows, cols = max((each.shape[1:] for each in operands), key=math.prod)
        if FOLD not in self.passes.steps:
            rows, cols = 1, rows * cols
        repeats = rows * ceil_div(cols, self.width)
        whole = sum(2 * math.prod(each.shape[1:]) > rows * cols for each in sources)
        lanes = Lanes(self.width, repeats * max(len(self.passes.steps), 1), 0, 0)
        self.finish(pipe, event, operands, lanes, follows, cycles=self.passes.cycles(repeats, whole, rows))

    def _compute(
        self,
        targets: list[Spread],
        sources: list[Spread],
        read: list[Any],
        numbers: list[Any],
        saturate: int | None,
    ) -> Iterator[tuple[np.ndarray, Taint]]:
        routine, tables, taints = self.routine, [], []
        for source, (raw, taint) in zip(sources, read, strict=True):
            tables.append(self._values(raw.reshape(source.shape[1:]), source.view.dtype))
            taints.append(None if taint is None else taint.reshape(source.shape[1:]))
        if routine.uses_first and taints[0] is not None:
            taints[0] = taints[0] * routine.uses_first(*tables, *numbers)
        results = routine.formula(*tables, *numbers)
        for target, result in zip(
            targets, results if isinstance(results, tuple) else (results,), strict=False
        ):
            dtype, shape = target.view.dtype, target.shape[1:]
            result = np.ascontiguousarray(
                stretched(result, shape), STORAGE[dtype if dtype in INTEGERS else "f32"]
            )
            junk = [_reached(routine.reach, each, shape, numbers) for each in taints if each is not None]
            values = result if dtype in INTEGERS else rounded(result, dtype, saturate)
            yield values, np.maximum.reduce(junk) if junk else None


DECODERS = {"routine": RunRoutine}
