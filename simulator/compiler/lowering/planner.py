"""Unrolls a program of tensor ops. With every index known, each op becomes a window or a task."""

import operator
from collections.abc import Callable
from math import prod
from typing import Any

from simulator.compiler.ir.program import Program
from simulator.compiler.lowering.graph import Graph
from simulator.compiler.lowering.tasks import Formula, Shape, Task, Window, dense_strides
from simulator.compiler.staging.folding import INTEGER_OPS
from simulator.errors import fault
from simulator.isa.code import Block, Op
from simulator.isa.declarations import malformed
from simulator.isa.dtypes import size_of, wrap
from simulator.isa.modes import COMPARISONS

_SCALAR: dict[str, Callable[..., int]] = {
    **{name: INTEGER_OPS[name] for name in ("add", "sub", "mul", "div", "rem", "min", "max", *COMPARISONS)},
    "convert": int,
}


def plan(program: Program, limit: int) -> list[Task]:
    planner = _Planner(program, limit)
    planner.block(program.body)
    return planner.graph.tasks()


class _Planner:
    def __init__(self, program: Program, limit: int) -> None:
        self.program, self.graph = program, Graph()
        self.limit = self.steps_left = limit
        self.numbers: dict[int, Any] = dict(program.constants)
        self.tensors: dict[int, Window] = {}
        self.owners: set[int] = set()  # tensors that stand for a storage, not for a value taken from one

    def block(self, block: Block) -> None:
        self.spend(1 + len(block.ops))
        graph = self.graph
        for op in block.ops:
            graph.location, args = op.location, [self.numbers[value] for value in op.args]
            if op.name == "for":
                self.loop(op, *args)
            elif op.name == "if":
                self.block(op.blocks[not args[0]])
            elif op.name in _SCALAR:
                if op.name in ("div", "rem") and not args[1]:
                    raise fault("invalid-kernel.zero-divisor", op.location)
                result = op.results[0]
                self.numbers[result] = wrap(int(_SCALAR[op.name](*args)), self.program.types[result])
            elif op.name == "tensor_extent":
                self.numbers[op.results[0]] = self.tensor(op.attrs["tensor"]).valid[op.attrs["axis"]]
            elif op.name.startswith("tensor_"):
                graph.tile, graph.scope = op.attrs["tile"], op.attrs["scope"]
                inputs = [self.tensor(number) for number in op.attrs["inputs"]]
                getattr(self, op.name.removeprefix("tensor_"))(op.attrs, args, *inputs)
            else:
                raise malformed(f"{op.name} is no tensor op")

    def loop(self, op: Op, start: int, stop: int, step: int, *carried: Any) -> None:
        if not step:
            raise fault("limit-exceeded.zero-step", op.location)
        outer = self.graph.context
        for index in range(start, stop, step):
            self.numbers[op.blocks[0].params[0]] = index
            self.graph.context = (*outer, (op.attrs["variable"], index))
            self.block(op.blocks[0])
        self.graph.context = outer

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise fault("limit-exceeded.lowering", self.graph.location, limit=self.limit)

    def tensor(self, number: int) -> Window:
        if number not in self.tensors:
            raise fault("uninitialized-read.tensor-never-computed", self.graph.location)
        window = self.tensors[number]
        if number in self.owners:
            return window._replace(version=len(window.storage.writes))
        self.spend((len(window.storage.writes) - window.version) // 4)  # what `unchanged` may search
        return window

    def define(self, op: dict[str, Any], window: Window, owns: bool = False) -> None:
        self.tensors[op["result"]] = window._replace(name=op["label"])
        (self.owners.add if owns else self.owners.discard)(op["result"])

    def fresh(self, op: dict[str, Any], valid: Shape | None = None) -> Window:
        dtype = "u8" if op["dtype"] == "i1" else op["dtype"]
        return self.graph.temporary(op["label"], dtype, op["shape"], valid)

    # One method for each tensor op

    def argument(self, op: dict[str, Any], args: list[int]) -> None:
        window = self.fresh(op)
        window.storage.buffer, window.storage.is_argument = op["buffer"], True
        window.storage.bypasses_l2 = op["bypasses_l2"]
        self.define(op, window, owns=True)

    def declare(self, op: dict[str, Any], args: list[int]) -> None:
        self.define(op, self.fresh(op), owns=True)

    def view(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        rank = len(source.shape)
        window = self.part(source, args[:rank], _clipped(args[rank:], op["shape"]))
        self.define(op, window._replace(shape=op["shape"], location=self.graph.location))

    def part(self, whole: Window, starts: list[int], sizes: Shape) -> Window:
        if min(starts) < 0:
            raise fault("out-of-bounds.tensor-offset", self.graph.location, name=whole.name, offsets=starts)
        room = [size - start for size, start in zip(whole.valid, starts, strict=True)]
        offset = whole.offset + sum(map(operator.mul, starts, whole.strides))
        return whole._replace(offset=offset, valid=_clipped(room, sizes))

    def transpose(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        self.define(op, source.permuted(op["axes"]))

    def reshape(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        shape = op["shape"]
        long = [axis for axis, size in enumerate(source.shape) if size != 1]
        if [source.shape[axis] for axis in long] == [size for size in shape if size != 1]:
            axes = iter(long)
            picks = [None if size == 1 else next(axes) for size in shape]
            strides = tuple(0 if axis is None else source.strides[axis] for axis in picks)
            valid = tuple(int(0 not in source.valid) if a is None else source.valid[a] for a in picks)
        else:
            if any(source.strides[axis] != dense_strides(source.shape)[axis] for axis in long):
                source = self.graph.copy(source)
            strides, valid = dense_strides(shape), shape
            if source.valid[1:] == source.shape[1:]:  # Only the end is missing.
                valid = (-(-prod(source.valid) // strides[0]), *shape[1:])
        valid = _clipped(args, shape) if args else valid
        aliases = op["alias"] and op["inputs"][0] in self.owners
        self.define(op, source._replace(strides=strides, valid=valid, shape=shape), owns=aliases)

    def fill(self, op: dict[str, Any], args: list[Any]) -> None:
        self.generate(op, "fill", args[0], _clipped(args[1:], op["shape"]))

    def range(self, op: dict[str, Any], args: list[int]) -> None:
        self.generate(op, "index", op["axis"], op["shape"])

    def generate(self, op: dict[str, Any], function: str, detail: Any, valid: Shape) -> None:
        out = self.fresh(op, valid)
        formula = Formula(function, out.storage.dtype, (), detail, self.graph.location)
        self.define(op, self.graph.compute(out, formula))

    def map(self, op: dict[str, Any], args: list[int], *sources: Window) -> None:
        out = self.fresh(op, _clipped(args or _common(op["shape"], sources), op["shape"]))
        operands = self.graph.operands([*sources], out.valid)
        rounding = op["rounding"], op["saturate"]
        formula = Formula(op["function"], out.storage.dtype, operands, rounding, self.graph.location)
        self.define(op, self.graph.compute(out, formula))

    def reduce(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        axis, space = op["axis"], source.valid
        out = self.fresh(op, (*space[:axis], min(space[axis], 1), *space[axis + 1 :]))
        (formula,) = self.graph.operands([source], space, size_of(out.storage.dtype))
        inputs = [*formula.loads.values()]
        how = {"formula": formula, "axis": axis, "function": op["function"]}
        self.define(op, self.graph.add("reduce", out, inputs, space, **how))

    def matmul(self, op: dict[str, Any], args: list[int], left: Window, right: Window) -> None:
        m, k, n = left.valid[-2], min(left.valid[-1], right.valid[-2]), right.valid[-1]
        batch = _common(op["shape"], (left, right))[:-2]
        inputs = []
        for window, size in ((left, (m, k)), (right, (k, n))):
            readable = window.strides[-2] == 1 and window.valid[-2] > 1  # column by column
            window = self.graph.unchanged(window) if readable else self.graph.in_rows(window)
            inputs.append(window.broadcast_to((*batch, *size)))
        out = self.fresh(op, (*batch, m * (k > 0), n))
        self.define(op, self.graph.add("matmul", out, inputs, (*batch, m, k, n), function=op["hf32"]))

    def gather(self, op: dict[str, Any], args: list[int], source: Window, index: Window) -> None:
        out = self.fresh(op, _common(op["shape"], (index,)))
        inputs = [self.graph.unchanged(source), self.graph.unchanged(index).broadcast_to(out.valid)]
        self.define(op, self.graph.add("gather", out, inputs, out.valid, axis=op["axis"]))

    def scatter(
        self, op: dict[str, Any], args: list[int], base: Window, index: Window, values: Window
    ) -> None:
        inputs = [self.graph.unchanged(window).broadcast_to(index.valid) for window in (index, values)]
        how = {"axis": op["axis"], "function": op["function"]}
        self.define(op, self.graph.add("scatter", self.graph.copy(base), inputs, index.valid, **how))

    def move(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        known = self.tensors.get(op["result"])
        if op["result"] in self.owners and known and known.storage.is_argument:
            if any(map(operator.gt, source.valid, known.shape)):
                sizes = {"shape": [*known.shape], "valid": [*source.valid]}
                raise fault("out-of-bounds.tensor-move", self.graph.location, name=known.name, **sizes)
            self.assemble(op, [0] * len(known.shape), source)
        else:
            self.define(op, source)

    def assemble(self, op: dict[str, Any], args: list[int], source: Window) -> None:
        if op["result"] not in self.owners:  # Other tensors may share its value, so it gets its own copy.
            known = self.tensor(op["result"])
            own = self.graph.temporary(op["label"], known.storage.dtype, known.shape, known.valid)
            self.graph.write(own, known)
            self.define(op, own, owns=True)
        target = self.part(self.tensor(op["result"]), args, source.valid)
        self.graph.write(target._replace(location=self.graph.location), source._replace(valid=target.valid))


def _clipped(sizes: list[int] | Shape, most: Shape) -> Shape:
    return tuple(max(0, min(pair)) for pair in zip(sizes, most, strict=True))


def _common(shape: Shape, windows: tuple[Window, ...]) -> Shape:
    """Returns the part of a broadcast shape in which every operand is valid."""
    valid = list(shape)
    for window in windows:
        for axis in range(-len(window.shape), 0):
            if window.shape[axis] > 1 or not window.valid[axis]:
                valid[axis] = min(valid[axis], window.valid[axis])
    return tuple(valid)
