"""The ops of the IR: the machine's instructions and operations, the regions around them, and tensor ops."""

from typing import Any

from simulator.isa import dtypes
from simulator.isa.definition import STREAMS, Definition
from simulator.isa.instructions import INSTRUCTIONS
from simulator.isa.modes import COMPARISONS, HF32_MODES, ROUNDINGS
from simulator.isa.operations import OPERATIONS

_TOP = frozenset({"top"})


def _tensor(numbers: str = "", **attrs: Any) -> Definition:
    """Tensors are numbered variables. An op reads `inputs`, and sets `result`, which `label` names."""
    result = {"result": int, "label": str, "shape": tuple, "dtype": tuple(dtypes.BITS)}
    attrs = {**result, "inputs": tuple, "tile": tuple, "scope": int, **attrs}
    return Definition({"numbers": numbers} if numbers else {}, "", attrs, _TOP)


# The functions of `tensor_map`, and how many operands each takes.
MAP_FUNCTIONS = {
    **dict.fromkeys(("copy", "cast", "neg", "abs", "not", "exp", "log", "sqrt"), 1),
    **dict.fromkeys(("add", "sub", "mul", "div", "min", "max", "and", "or", "xor", "shl", "shr"), 2),
    **dict.fromkeys(COMPARISONS, 2),
    "where": 3,
}

OPS: dict[str, Definition] = {
    **INSTRUCTIONS,
    **OPERATIONS,
    "while": Definition(places=STREAMS, blocks=2),
    "on_core": Definition(attrs={"core": ("cube", "vector")}, places=STREAMS, blocks=1),
    # Whole tensors, which `simulator.compiler.lowering` turns into the ops above. Operands are offsets, then
    # the sizes of the valid part, and for a fill first of all its value.
    "tensor_argument": _tensor(buffer=int, bypasses_l2=bool),
    "tensor_declare": _tensor(),
    "tensor_extent": Definition({}, "i32", {"tensor": int, "axis": int}, _TOP),
    "tensor_view": _tensor("int*"),
    "tensor_reshape": _tensor("int*", alias=bool),
    "tensor_transpose": _tensor(axes=tuple),
    "tensor_fill": _tensor("any*"),
    "tensor_range": _tensor(axis=int),
    "tensor_map": _tensor("int*", function=tuple(MAP_FUNCTIONS), rounding=ROUNDINGS, saturate=bool),
    "tensor_reduce": _tensor(function=("add", "mul", "max", "min"), axis=int),
    "tensor_matmul": _tensor(hf32=HF32_MODES),  # its tile is M, K and N, each in L0 and in L1
    "tensor_gather": _tensor(axis=int),
    "tensor_scatter": _tensor(function=("copy", "add", "mul"), axis=int),
    "tensor_move": _tensor(),
    "tensor_assemble": _tensor("int*"),
}
