"""The `lanewise` op: arithmetic, casts, comparisons, selection and gathering, from UB to UB."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from simulator.compiler.ir.ops import LANEWISE
from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context, Diagnostic
from simulator.errors import fault
from simulator.isa import dtypes
from simulator.isa.arithmetic import BITWISE, FUNCTIONS
from simulator.isa.formats import ROUND, convert, decode, encode
from simulator.isa.layouts import ceil_div
from simulator.isa.modes import COMPARISONS
from simulator.machine.strided.lanes import Lanes, VectorInstruction
from simulator.machine.strided.operands import Listed, Operand, Spread, Taint, worst
from simulator.machine.strided.settings import operand_value

if TYPE_CHECKING:
    from simulator.machine.core import Core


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
    "mul_add_dst": lambda a, b, dst: a * b + dst,
    "mul_dst_add": lambda a, b, dst: a * dst + b,
    "mul_dst_add_relu": lambda a, b, dst: _relu(a * dst + b),
}


def _overlaps_in_part(target: Operand, source: Operand) -> bool:
    """A dense source may lie exactly on the destination, or at least a repeat ahead of it."""
    if not (isinstance(target, Spread) and isinstance(source, Spread)) or target.shape != source.shape:
        return False
    ahead, length = source.start - target.start, target.footprint.size()
    return target.size == source.size and ahead != 0 and -length < ahead < min(length, dtypes.REGISTER_BYTES)


class Lanewise(VectorInstruction):
    def __init__(self, core: "Core", op: Op, args: tuple[Any, ...], context: Context, lanes: Lanes) -> None:
        super().__init__(core, op, context, lanes)
        attrs, self.function = op.attrs, op.attrs["function"]
        dst, roles = attrs["dst"], LANEWISE[self.function]
        self.dtype, self.scalar = attrs["first"].dtype, args[-1]
        places = {"a": (attrs["first"], args[4:8]), "b": (attrs["second"], args[8:12]), "d": (dst, args[:4])}
        used = [role for role in roles if role in places and role != attrs["scalar"]]
        self.sources = {role: lanes.operand(*places[role]) for role in used}
        self.gathered = args[4:6]
        if "m" in roles:  # a bit for each lane, from a repeat's own bytes or always from the first's
            repeats, chosen = lanes.chosen()
            self.bit_numbers = repeats * lanes.width * (self.function == "select") + chosen
            axes = [(int(self.bit_numbers.max()) // 8 + 1, 1)]
            self.sources["m"] = Spread(
                core, op, dst._replace(name=attrs["bits"], dtype="u8"), args[12:14], axes
            )
        if self.function in COMPARISONS:
            axes = [(ceil_div(lanes.repeats * lanes.width, 8), 1)]
            self.target: Operand = Spread(core, op, dst._replace(dtype="u8"), args[:2], axes, writes=True)
        else:
            self.target = lanes.operand(dst, args[:4], writes=True)
        for source in self.sources.values():
            if _overlaps_in_part(self.target, source):
                fields = {"name": attrs["name"], "tile": source.view.name}
                warning = Diagnostic("invalid-kernel.partial-overlap", fields, op.location)
                core.launch.report(warning._replace(severity="warning"), context)

    def execute(self) -> None:
        sources, target = list(self.sources.values()), self.target
        if self.function == "gather":
            table, values, taint = self._gather()
            sources.append(table)
        else:
            values, taint = self._compute()
        if self._feeds_itself():
            assert isinstance(target, Listed)
            values = self._repeat_by_repeat(target, values)
        else:
            target.write(values, taint, self.context)
        self.finish(sources, target, values, self.function)

    def _feeds_itself(self) -> bool:
        """Says whether a later repeat may read what an earlier one wrote, as when a sum has a stride of 0."""
        target = self.target
        if self.lanes.repeats == 1 or not isinstance(target, Listed) or self.function == "gather":
            return False
        shared = [source for source in self.sources.values() if source.footprint.overlap(target.footprint)]
        if target.footprint.size() < target.index.size * target.size:
            return bool(shared)
        return not all(
            isinstance(each, Listed) and np.array_equal(each.index, target.index) for each in shared
        )

    def _repeat_by_repeat(self, target: Listed, values: np.ndarray) -> np.ndarray:
        index, each = target.index, self.lanes.bits.bit_count()
        values, budget = values.copy(), self.pipe.core.launch.budget
        for first in range(0, len(index), each):
            part = slice(first, first + each)
            values[part], taint = self._compute(part)
            target.index = index[part]
            target.write(values[part], taint, self.context)
            budget.check_time(self.op.location)
        target.index = index
        return values

    def _read(self, role: str, part: slice) -> tuple[np.ndarray, Taint]:
        if role not in self.sources:
            value, origin = operand_value(self.scalar, self.dtype)
            return value, np.full(1, origin, np.uint8) if origin else None
        values, taint = self.sources[role].read()
        if role == "m":
            numbers = self.bit_numbers[part]
            return values[numbers // 8] >> numbers % 8 & 1, None if taint is None else taint[numbers // 8]
        return values[part], None if taint is None else taint[part]

    def _compute(self, part: slice = slice(None)) -> tuple[np.ndarray, Taint]:
        function, source, dtype = self.function, self.dtype, self.target.view.dtype
        roles, rounding = LANEWISE[function], self.op.attrs["rounding"]
        raws, taints = zip(*(self._read(role, part) for role in roles), strict=True)
        taint = worst(*taints)
        if "m" in roles:
            values = np.where(raws[2], raws[0], raws[1])
            if taint is not None:
                sides = (np.uint8(0) if side is None else side for side in taints[:2])
                taint = worst(np.where(raws[2], *sides), taints[2])
        elif function == "copy":
            values = raws[0]
        elif function == "cast" and source == dtype:
            values = encode(ROUND[rounding](decode(raws[0], source)), dtype)
        elif function == "cast":
            values = convert(raws[0], source, dtype, rounding, saturate=dtype in dtypes.INTEGERS)
        else:
            numbers = (
                decode(raw, dtype if role == "d" else source) for role, raw in zip(roles, raws, strict=True)
            )
            values = _FORMULAS[function](*numbers)
            if function in COMPARISONS:
                return self._packed(values, taint)
            values = encode(values, dtype)
        count = len(range(self.lanes.count)[part])
        return values if len(values) == count else np.broadcast_to(values, count), taint

    def _packed(self, truths: np.ndarray, taint: Taint) -> tuple[np.ndarray, Taint]:
        repeats, lanes = self.lanes.chosen()
        bits, taints = np.zeros((2, self.lanes.repeats, self.lanes.width), np.uint8)
        bits[repeats, lanes], taints[repeats, lanes] = truths, 0 if taint is None else taint
        # A byte is junk only if all of its bits are, so that a ragged tail spoils no real lane.
        return np.packbits(bits, bitorder="little"), taints.reshape(-1, 8).min(axis=1)

    def _gather(self) -> tuple[Operand, np.ndarray, Taint]:
        core, view = self.pipe.core, self.op.attrs["first"]
        offsets, taint = self.sources["b"].read()
        offsets = np.where(0 if taint is None else taint, 0, offsets.astype(np.int64) + self.scalar_offset())
        if (offsets % dtypes.size_of(view.dtype)).any():
            raise fault(
                "misaligned.gather", self.op.location, tile=view.name, size=dtypes.size_of(view.dtype)
            )
        table = Listed(core, self.op, view, self.gathered, offsets)
        values, table_taint = table.read()
        return table, values, worst(taint, table_taint)

    def scalar_offset(self) -> int:
        return self.scalar % (1 << 32) if isinstance(self.scalar, int) else 0


def lanewise(core: "Core", op: Op, args: tuple[Any, ...], context: Context) -> None:
    views = ["first"] if op.attrs["function"] in COMPARISONS else ["dst", "first"]
    lanes = Lanes(core, op, max(dtypes.size_of(op.attrs[view].dtype) for view in views), args[14:17])
    if lanes.count > 0:
        core.issue(Lanewise(core, op, args, context, lanes))
