"""The rules for a program of tensor ops. What it is lowered to is verified again, like any program."""

from math import prod

from simulator.compiler.ir.ops import MAP_FUNCTIONS
from simulator.compiler.ir.program import Program
from simulator.isa.code import Op
from simulator.isa.declarations import malformed

TENSOR_DIALECTS = frozenset({"pypto"})
MAX_RANK = 8
MAX_ELEMENTS = 2**31 - 1

_INPUTS = {"argument": 0, "declare": 0, "fill": 0, "range": 0, "matmul": 2, "gather": 2, "scatter": 3}


def verify_tensor_op(program: Program, op: Op) -> None:
    if program.dialect not in TENSOR_DIALECTS:
        raise malformed(f"{program.dialect} has no tensor ops")
    if op.name == "tensor_extent":
        return
    attrs, name = op.attrs, op.name.removeprefix("tensor_")
    shape, inputs = (
        attrs["shape"],
        MAP_FUNCTIONS[attrs["function"]] if name == "map" else _INPUTS.get(name, 1),
    )
    rules = {
        "the wrong number of inputs": len(attrs["inputs"]) == inputs,
        "an impossible shape": 0 < len(shape) <= MAX_RANK and min(shape) > 0 and prod(shape) <= MAX_ELEMENTS,
        "an impossible tile": all(size > 0 for size in attrs["tile"]),
        "no such axis": 0 <= attrs.get("axis", 0) < len(shape),
        "no such order of axes": "axes" not in attrs or sorted(attrs["axes"]) == [*range(len(shape))],
        "no such argument": "buffer" not in attrs or 0 <= attrs["buffer"] < len(program.buffers),
        "a size that is no i32": all(program.types[value] == "i32" for value in op.args[name == "fill" :]),
    }
    for reason, holds in rules.items():
        if not holds:
            raise malformed(f"{op.name} has {reason}")
