"""A formula as operations on registers.

Elements of every type keep the spacing of the widest one, which is how a cast leaves them. So they are
spread out once when loaded, and packed once when stored.
"""

from collections.abc import Callable

from simulator.compiler.lowering.emitter import Emitter, Operand
from simulator.compiler.lowering.tasks import Formula
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, as_value
from simulator.isa.dtypes import REGISTER_BYTES, lanes_of, size_of
from simulator.isa.modes import COMPARISONS


class Registers:
    def __init__(self, out: Emitter, formula: Formula) -> None:
        self.out, self.formula = out, formula
        self.width = max(size_of(node.dtype) for node in formula.nodes)
        self.lanes = REGISTER_BYTES // self.width

    def evaluate(self, leaf: Callable[[Formula], Value]) -> Value:
        """`leaf` supplies the loads and the indices."""
        known: dict[object, Value] = {}

        def value_of(node: Formula) -> Value:
            key = node.detail.place if node.function == "load" else node
            if key not in known:
                operands = [value_of(operand) for operand in node.operands]
                with self.out.at(node.location):
                    is_leaf = node.function in ("load", "index")
                    known[key] = leaf(node) if is_leaf else self._apply(node, *operands)
            return known[key]

        return value_of(self.formula)

    def _apply(self, node: Formula, *operands: Value) -> Value:
        name, dtype = node.function, node.dtype
        if name == "fill":
            return self.splat(node.detail, dtype)
        if name == "copy":
            return operands[0]
        if name == "cast":
            rounding, saturate = node.detail
            source = operands[0].type[2:]
            args = [operands[0], self.mask(lanes_of(source), source)]
            return self.out.compute("vcast", args, f"v:{dtype}", slot=0, saturate=saturate, rounding=rounding)
        if name == "where":
            return self.select(self._compare("ne", operands[0], self.splat(0, dtype)), *operands[1:])
        if name in COMPARISONS:
            return self.select(self._compare(name, *operands), self.splat(1, dtype), self.splat(0, dtype))
        return self.out.compute(f"v{name}", operands, f"v:{dtype}")

    def _compare(self, name: str, *operands: Value) -> Value:
        return self.out.compute(f"v{name}", operands, f"m:{lanes_of(operands[0].type[2:])}")

    def select(self, mask: Value, *choices: Value) -> Value:
        return self.out.compute("vselect", [*choices, mask], choices[0].type)

    def splat(self, number: Index | float, dtype: str) -> Value:
        return self.out.compute("vsplat", [as_value(number, dtype)], f"v:{dtype}")

    def mask(self, count: Index, dtype: str) -> Value:
        return self.out.compute("mask_first", [as_value(count)], f"m:{lanes_of(dtype)}")

    def count_from(self, first: Index) -> Value:
        register = self.out.compute("vrange", [as_value(first, "i32")], "v:i32", descending=False)
        return self._shuffle("vinterleave", register, self.width // 4)

    def load(self, tile: Operand, index: Index, count: Index, repeated: bool = False) -> Value:
        dtype = tile.view.dtype
        spacing = 1 if repeated else self.width // size_of(dtype)
        pattern = "broadcast" if repeated else "unpack" if spacing > 1 else "norm"
        args = [*tile.address(), as_value(index), as_value(1 if repeated else count)]
        register = self.out.compute("vload", args, f"v:{dtype}", view=tile.view, pattern=pattern, stride=0)
        return self._shuffle("vinterleave", register, spacing // 2)

    def store(self, tile: Operand, index: Index, count: Index, register: Value) -> None:
        dtype = tile.view.dtype
        packed = self._shuffle("vdeinterleave", register, self.width // size_of(dtype))
        args = [*tile.address(), as_value(index), as_value(0), packed, self.mask(count, dtype)]
        self.out.emit("vstore", args, view=tile.view, pattern="norm")

    def _shuffle(self, name: str, register: Value, factor: int) -> Value:
        while factor > 1:
            register, factor = (
                self.out.compute(name, [register, register], register.type, half=0),
                factor // 2,
            )
        return register
