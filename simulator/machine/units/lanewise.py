"""Arithmetic, casts, comparisons, selection and gathering, from UB to UB."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simulator.diagnostics import Context, Diagnostic, Note
from simulator.errors import fault
from simulator.isa import dtypes
from simulator.isa.arithmetic import BITWISE, FUNCTIONS, shift_keeping_sign, without_subnormals
from simulator.isa.constraints import RESERVED_UB
from simulator.isa.formats import ROUND, convert, decode, encode
from simulator.isa.layouts import ceil_div
from simulator.isa.modes import CMP_MASK, COMPARISONS, LANEWISE
from simulator.machine.core import Core, Place
from simulator.machine.memory.operands import Operand, Taint
from simulator.machine.memory.origins import worst
from simulator.machine.memory.strided import Listed
from simulator.machine.pipes import Pipe
from simulator.machine.units import overlaps
from simulator.machine.units.lanes import Lanes, VectorWork, read_lanes, write_lanes
from simulator.machine.units.results import Results
from simulator.machine.units.scalar import operand_value
from simulator.machine.units.settings import rounded, saturation_of, warn_of_overflow
from simulator.trace.conflicts import Conflict
from simulator.trace.events import Event

_WHOLE = slice(None)
_FLUSHING = ("exp", "ln", "sqrt", "div")  # as in `ON_REGISTERS`


def _relu(values: np.ndarray) -> np.ndarray:
    return np.where(values < 0, np.zeros((), values.dtype), values)


def _precisely(function: Callable[..., np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: function(values.astype(np.float64)).astype(values.dtype)


# On numbers, with the operands in the order that `LANEWISE` gives. A fused result is rounded once.
_FORMULAS: dict[str, Callable[..., np.ndarray]] = {
    **FUNCTIONS,
    **BITWISE,
    **{
        name: _precisely(getattr(np, name))
        for stem in ("sin", "cos", "tan")
        for name in (stem, f"{stem}h", f"a{stem}", f"a{stem}h")
    },
    **{name: _precisely(np.frompyfunc(getattr(math, name), 1, 1)) for name in ("erf", "erfc")},
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "round", "sign")},
    "frac": lambda a: a - np.trunc(a),
    "ln": np.log,
    "relu": _relu,
    "reciprocal": lambda a: 1 / a,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "leaky_relu": lambda a, b: np.where(a < 0, a * b, a),
    "add_relu": lambda a, b: _relu(a + b),
    "sub_relu": lambda a, b: _relu(a - b),
    "scale": lambda a, scale: a * scale,
    "add_scale_relu": lambda a, b, scale: _relu((a + b) * scale),
    "mul_add_dst": lambda a, b, dst: a * b + dst,
    "mul_dst_add": lambda a, b, dst: a * dst + b,
    "mul_dst_add_relu": lambda a, b, dst: _relu(a * dst + b),
}


def _feeds_itself(target: Listed, sources: list[Operand]) -> bool:
    """Says whether a later repeat may read what an earlier one wrote, as when a sum has a stride of 0."""
    shared = [source for source in sources if source.footprint.overlap(target.footprint)]
    if target.footprint.size() < target.index.size * target.size:
        return bool(shared)
    return not all(isinstance(each, Listed) and np.array_equal(each.index, target.index) for each in shared)


class _Plan(NamedTuple):
    lanes: Lanes
    sources: dict[str, Operand]  # by their letters in `LANEWISE`
    target: Operand | None  # None is the register of comparisons
    operands: tuple[Operand, ...]  # all of those
    bit_numbers: np.ndarray | None  # for a selection: which bit each lane looks at
    by_repeat: bool  # each repeat must see what the one before it wrote
    findings: list[Diagnostic]
    conflicts: tuple[Conflict, ...]


class _Job(NamedTuple):
    plan: _Plan
    value: Any
    first: Place
    follows: bool
    saturate: int | None


class _Loop:
    """The latest instruction of a core that a later one can be fused with."""

    last: Event | None = None
    result: object = None  # the key of its footprint


class Lanewise(VectorWork):
    def decode(self) -> None:
        attrs = self.attrs
        self.function, self.dtype = attrs["function"], attrs["first"].dtype
        self.roles, self.compares = LANEWISE[self.function], self.function in COMPARISONS
        widest = max(dtypes.size_of(self.dtype), 0 if self.compares else dtypes.size_of(attrs["dst"].dtype))
        self.decode_lanes(widest, self.function, self.dtype)
        self.formula = shift_keeping_sign if self.rules.keeps_sign else _FORMULAS.get(self.function)
        on_registers = "simd" not in self.chip.absent_ops  # Such a chip builds these from register ops.
        self.uses_reserved_ub = (
            self.rules.reserves_ub and self.function != "select_alike" and not on_registers
        )
        self.flushes = on_registers and attrs["name"] in _FLUSHING
        self.fuses = on_registers and attrs["mask"] == "count"
        self.uses_results = CMP_MASK in (self.dst.name, attrs["bits"])
        self.scales = "scale" in self.function
        self.narrows = dtypes.size_of(self.dst.dtype) < dtypes.size_of(self.dtype) and not self.compares

    def issue(
        self,
        core: Core,
        context: Context,
        dst: Place,
        first: Place,
        second: Place,
        bits: Place,
        mask: tuple[int, int, int],
        value: Any,
    ) -> None:
        lanes = self.lanes(core, mask)
        if lanes.count > 0:
            plan = core.planned(self._plan, (dst, first, second, bits), (lanes,))
            self.charge(core, plan.operands)
            for found in plan.findings:
                core.launch.report(found, context)
            if self.uses_reserved_ub:
                self._check_reserved_ub(core, context)
            if self.scales:
                if "deq_scale" not in core.settings:
                    raise fault("uninitialized-read.deq-scale", self.location, name=self.attrs["name"])
                value = np.array([core.settings["deq_scale"]], np.uint16).view(np.float16).astype(np.float64)
            job = _Job(plan, value, first, bool(core.settings.get("vector_barriers")), saturation_of(core))
            self.submit(core, context, self.label, job)

    def _check_reserved_ub(self, core: Core, context: Context) -> None:
        start = self.chip.spaces["ub"].capacity - RESERVED_UB.value
        if (last := core.storage.memories["ub"].last) and last.stop > start:
            fields = {
                "name": self.attrs["name"],
                "buffer": last.name,
                "size": RESERVED_UB.value,
                "start": start,
            }
            note = Note(
                "allocation", {"buffer": last.name, "size": last.allocation.size}, last.allocation.location
            )
            found = Diagnostic("over-capacity.reserved", fields, self.location, (note,), severity="warning")
            core.launch.report(found, context)

    def _plan(self, core: Core, dst: Place, first: Place, second: Place, bits: Place, lanes: Lanes) -> _Plan:
        attrs, bit_numbers = self.attrs, None
        places = {"a": (attrs["first"], first), "b": (attrs["second"], second), "d": (self.dst, dst)}
        used = [role for role in self.roles if role in places and role != attrs["scalar"]]
        sources = {role: self.operand(core, lanes, *places[role]) for role in used}
        walked = [(*places[role], False) for role in used] + [(self.dst, dst, True)] * (not self.compares)
        conflicts = self.conflicts(core, lanes, walked)
        as_bytes = self.dst._replace(dtype="u8")
        if "m" in self.roles:  # a bit for each lane, from a repeat's own bytes or always from the first's
            repeats, chosen = lanes.chosen()
            bit_numbers = repeats * lanes.width * (self.function == "select") + chosen
        if bit_numbers is not None and attrs["bits"] != CMP_MASK:
            sources["m"] = self.dense(
                core, as_bytes._replace(name=attrs["bits"]), bits, int(bit_numbers.max()) // 8 + 1
            )
        if self.dst.name == CMP_MASK:
            return _Plan(lanes, sources, None, tuple(sources.values()), None, False, [], conflicts)
        target: Operand
        if self.compares:
            target = self.dense(core, as_bytes, dst, ceil_div(lanes.repeats * lanes.width, 8), writes=True)
        else:
            target = self.operand(core, lanes, self.dst, dst, writes=True)
        read = list(sources.values())
        running = self.rules.overlap == "sums" and 0 in (dst[3], second[3]) and self.dtype != "i16"
        each = lanes.bits.bit_count()
        findings = [
            found
            for role, source in sources.items()
            if role in "ab" and self.function != "gather"
            if (
                found := overlaps.with_source(
                    self.rules, attrs["name"], target, source, each, running and role == "b"
                )
            )
        ]
        repeats_matter = lanes.repeats > 1 and self.function != "gather"
        by_repeat = repeats_matter and isinstance(target, Listed) and _feeds_itself(target, read)
        return _Plan(lanes, sources, target, (*read, target), bit_numbers, by_repeat, findings, conflicts)

    def compute(self, core: Core, event: Event, job: _Job) -> None:
        plan, target = job.plan, job.plan.target
        if target is None:
            core.state[Results].set_cmp_mask(*self._compute(core, event, job, _WHOLE))
        elif plan.by_repeat and isinstance(target, Listed):
            each = plan.lanes.bits.bit_count()
            for start in range(0, plan.lanes.count, each):
                part = slice(start, start + each)
                write_lanes(target.part(part), *self._compute(core, event, job, part), event)
                core.launch.budget.check_time(self.location)
        else:
            write_lanes(target, *self._compute(core, event, job, _WHOLE), event)

    def record(self, core: Core, pipe: Pipe, event: Event, job: _Job) -> None:
        plan = job.plan
        cycles = self._if_fused(core.state[_Loop], pipe, event, plan) if self.fuses else None
        if self.uses_reserved_ub:  # An instruction of its own first writes there.
            cycles = self.passes.cycles(1) + self.passes.cycles(plan.lanes.repeats)
        self.finish(pipe, event, plan.operands, plan.lanes, job.follows, plan.conflicts, cycles)

    def _if_fused(self, loop: _Loop, pipe: Pipe, event: Event, plan: _Plan) -> int | None:
        """The vendor's compiler puts it into the loop just before it, if it takes that one's result."""
        sources, cycles = [each.footprint.key for each in plan.sources.values()], None
        if loop.last is pipe.last and loop.result in sources:
            cycles = self.passes.fused(plan.lanes.repeats, len(sources) - sources.count(loop.result))
        loop.last, loop.result = event, plan.target.footprint.key if plan.target else None
        return cycles

    def can_postpone(self, core: Core, job: _Job) -> bool:
        return self.function != "gather"

    def execute(self, core: Core, pipe: Pipe, event: Event, job: _Job) -> None:
        plan, value, first, follows, _ = job
        target, operands, conflicts = plan.target, plan.operands, plan.conflicts
        if self.function == "gather" and target is not None:
            table, values, taint = self._gather(core, plan.sources["b"], first, value)
            if plan.lanes.repeats > 1 and (
                found := overlaps.with_source(self.rules, "gather", target, table, self.width)
            ):
                core.launch.report(found, event.context)
            write_lanes(target, values, taint, event)
            operands = (*operands[:-1], table, target)
            conflicts += self.listed_conflicts("lanes", table, plan.lanes.bits.bit_count())
            self.finish(pipe, event, operands, plan.lanes, follows, conflicts)
        else:
            self.compute(core, event, job)
            self.record(core, pipe, event, job)

    def _read(self, core: Core, plan: _Plan, role: str, value: Any, part: slice) -> tuple[np.ndarray, Taint]:
        if role in plan.sources:
            values, taint = read_lanes(plan.sources[role])
        elif role == "m":
            values, taint = core.state[Results].bytes_of("compared", self.attrs["name"], self.location)
        else:
            scalar, origin = operand_value(value, self.dtype)
            if (follower := core.launch.follower) and not origin:
                step = core.launch.step(self.attrs["name"], self.location, ())
                meant = () if self.function in ("mul", "div", "mul_add_dst") else (-np.inf, np.inf)
                origin = follower.of_operand(step, value, scalar, self.dtype, meant)
            return scalar, np.full(1, origin, np.uint8) if origin else None
        if role == "m" and plan.bit_numbers is not None:
            numbers = plan.bit_numbers[part]
            return values[numbers // 8] >> numbers % 8 & 1, None if taint is None else taint[numbers // 8]
        return (values, taint) if part is _WHOLE else (values[part], None if taint is None else taint[part])

    def _compute(self, core: Core, event: Event, job: _Job, part: slice) -> tuple[np.ndarray, Taint]:
        plan, value, saturate = job.plan, job.value, job.saturate
        function, source, dtype, roles = self.function, self.dtype, self.dst.dtype, self.roles
        raws, taints, taint = [], [], None
        for role in roles:
            raw, found = self._read(core, plan, role, value, part)
            raws.append(raw)
            taints.append(found)
            taint = taint if found is None else worst(taint, found)
        if "m" in roles:
            values = np.where(raws[2], raws[0], raws[1])
            if taint is not None:
                sides = (np.uint8(0) if side is None else side for side in taints[:2])
                taint = worst(np.where(raws[2], *sides), taints[2])
        elif function == "copy":
            values = raws[0]
        elif function == "count_from":
            repeats, chosen = plan.lanes.chosen()
            first = decode(raws[0], source)
            values = rounded(
                first + (repeats * self.width + chosen)[part].astype(first.dtype), dtype, saturate
            )
        elif function == "cast" and source == dtype:
            values = encode(ROUND[self.attrs["rounding"]](decode(raws[0], source)), dtype)
        elif function == "cast" and self.attrs["rounding"] == "odd":
            values = convert(raws[0], source, dtype, "trunc", bool(saturate))
            inexact = np.abs(decode(values, dtype)) < np.abs(raws[0])
            values = (values.view(np.uint16) | inexact).view(values.dtype)
        elif function == "cast":
            clamps = dtype in dtypes.INTEGERS or (
                dtype in dtypes.NARROW if saturate is None else bool(saturate)
            )
            values = convert(raws[0], source, dtype, self.attrs["rounding"], clamps)
        elif self.flushes:
            values = without_subnormals(partial(self._arithmetic, saturate), dtype)(*raws)
        elif self.narrows:
            assert self.formula
            exact = self.formula(
                *(decode(raw, source).astype(np.float64) for raw in raws), *[value] * self.scales
            )
            if dtype in dtypes.INTEGERS:
                values = convert(exact.astype(np.float32), "f32", dtype, saturate=True)
            else:
                values = rounded(exact, dtype, saturate or self.scales)
        else:
            assert self.formula
            values = self.formula(*map(decode, raws, (source, source, dtype)))
            if self.compares:
                return _packed(plan.lanes, values, self._followed(core, event, values, "i1", taint, raws))
            values = rounded(values, dtype, saturate)
        if saturate is None and function != "copy" and "m" not in roles:
            warn_of_overflow(
                core, event, dtype, values, taint, list(zip(raws, (source, source, dtype), strict=False))
            )
        if core.launch.follower and function != "copy" and "m" not in roles:
            taint = self._followed(core, event, values, dtype, taint, raws)
        count = plan.lanes.count if part is _WHOLE else len(range(plan.lanes.count)[part])
        return values if len(values) == count else values.repeat(count), taint

    def _arithmetic(self, saturate: int | None, *raws: np.ndarray) -> np.ndarray:
        assert self.formula
        return rounded(self.formula(*(decode(raw, self.dtype) for raw in raws)), self.dtype, saturate)

    def _followed(
        self, core: Core, event: Event, values: np.ndarray, dtype: str, taint: Taint, raws: list[np.ndarray]
    ) -> Taint:
        if not (follower := core.launch.follower):
            return taint
        step = core.launch.step(self.attrs["name"], self.location, event.context)
        operands = list(map(decode, raws, (self.dtype, self.dtype, dtype)))
        return follower.computed(step, values, dtype, taint, None if self.function in BITWISE else operands)

    def _gather(self, core: Core, listing: Operand, at: Place, base: Any) -> tuple[Listed, np.ndarray, Taint]:
        view, size = self.attrs["first"], dtypes.size_of(self.dtype)
        offsets, taint = read_lanes(listing)
        base = base % (1 << 32) if isinstance(base, int) else 0
        offsets = np.where(0 if taint is None else taint, 0, offsets.astype(np.int64) + base)
        if (offsets % size).any():
            raise fault("misaligned.gather", self.location, tile=view.name, size=size)
        table = self.listed(core, view, at, offsets)
        values, table_taint = read_lanes(table)
        return table, values, worst(taint, table_taint)


def _packed(lanes: Lanes, truths: np.ndarray, taint: Taint) -> tuple[np.ndarray, Taint]:
    cells = lanes.chosen()
    bits, taints = np.zeros((2, lanes.repeats, lanes.width), np.uint8)
    bits[cells], taints[cells] = truths, 0 if taint is None else taint
    # A byte is junk only if all of its bits are, so that a ragged tail spoils no real lane.
    return np.packbits(bits, bitorder="little"), taints.reshape(-1, 8).min(axis=1)


DECODERS = {"lanewise": Lanewise}
