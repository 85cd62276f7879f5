"""The op table: the operands, attributes and legal places of every op in the IR.

In a signature, `int` is any integer, `T` and `U` are scalar type variables, `V` and `W` are register
variables, `R` is a register or a mask, `M` is the mask that fits `V`, and `E` is the element of `V`.
A trailing `*` repeats.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from simulator.compiler.ir.program import View
from simulator.isa import dtypes
from simulator.isa.chips import PIPES
from simulator.isa.dtypes import ARITHMETIC
from simulator.isa.modes import COMPARISONS

# A place is the innermost region: the top level, a core's stream, or a vector function.
CORES = frozenset({"cube", "vector"})
STREAMS = CORES | {"top"}
ANYWHERE = STREAMS | {"simd", "simt"}
SIMD = frozenset({"simd"})
SIMT = frozenset({"simt"})

SPLIT_MODES = ("aiv0", "aiv1", "rows", "columns")
ROUNDINGS = ("even", "away", "floor", "ceil", "trunc")
LOAD_PATTERNS = (
    "norm",
    "unaligned",
    "broadcast",
    "even",
    "odd",
    "upsample",
    "unpack",
    "element_to_block",
    "block",
    "strided",
)
STORE_PATTERNS = ("norm", "unaligned", "first", "pack16", "pack32", "strided")
MASK_PATTERNS = ("M3", "M4")
VECTOR_STREAMS = ("VEC_LOAD", "VEC_STORE", "SCALAR_LOAD", "SCALAR_STORE", "VEC_ALL", "SCALAR_ALL")

_REAL = frozenset({"f16", "bf16", "f32"})
_ADDRESS = "i32 i64 int"  # buffer, byte offset, element index
_TILE = "i32 i64 int int int"  # buffer, byte offset, row, column, pitch
_STRIDED = "i32 i64 int int int int"  # buffer, offset, strides of matrix, row block, row and column block
_REPEATED = "i32 i64 int int"  # buffer, byte offset, strides of a block and of a repeat
_BLOCK_SIZES = (0, 1, 4, 8, 16, 32)
_MASKS = ("count", "first", "bits", "held")  # what `low, high` mean, after the number of repeats

ATOMICS = ("", "add", "max", "min")  # by the value of the setting "atomic"
ELEMENTARY = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("erf", "erfc", "floor", "ceil", "trunc", "round", "frac", "sign"),
)
PAD_JUNK, PAD_VALUE, PAD_FIRST = range(3)  # what a `move` pads a row with
# The operands of each function: the sources `a` and `b`, the destination, and a bit for each lane.
LANEWISE = {
    **dict.fromkeys(("copy", "cast", "abs", "exp", "ln", "sqrt", "rsqrt", "reciprocal", "relu", "not"), "a"),
    **dict.fromkeys(("add", "sub", "mul", "div", "min", "max", "and", "or", "shl", "shr"), "ab"),
    **dict.fromkeys(ELEMENTARY, "a"),
    **dict.fromkeys(("pow", "xor", "leaky_relu", "add_relu", "sub_relu", *COMPARISONS), "ab"),
    **dict.fromkeys(("mul_add_dst", "mul_dst_add", "mul_dst_add_relu"), "abd"),
    **dict.fromkeys(("select", "select_alike"), "abm"),  # the second takes the same bits for every repeat
    "gather": "b",  # offsets in bytes into `a`, to which the scalar is added
}
SETTINGS = ("atomic", "vector_barriers", "mask_counts", "mask_low", "mask_high")
CAVEATS = (
    "misaligned.rounded-down",
    *(f"invalid-kernel.caveat-{kind}" for kind in ("sizes", "unit-flag", "core", "first-call", "narrow")),
    *(f"invalid-kernel.caveat-{kind}" for kind in ("unsigned", "negation", "cast")),
)


class OpSpec(NamedTuple):
    args: str
    results: str = ""
    attrs: Mapping[str, Any] = {}  # a type, or a tuple of the legal values
    places: frozenset[str] = ANYWHERE
    elements: Collection[str] = dtypes.BITS  # legal for T, V and W
    pure: bool = False
    blocks: int = 0


def _scalar(args: str, results: str, elements: Collection[str] = dtypes.BITS) -> OpSpec:
    return OpSpec(args, results, elements=elements, pure=True)


def _vector(args: str, results: str, elements: Collection[str] = dtypes.BITS, **attrs: Any) -> OpSpec:
    return OpSpec(args, results, attrs, SIMD, elements, pure=True)


def _tensor(args: str = "", **attrs: Any) -> OpSpec:
    """Tensors are numbered variables. An op reads `inputs`, and sets `result`, which `label` names."""
    result = {"result": int, "label": str, "shape": tuple, "dtype": tuple(dtypes.BITS)}
    return OpSpec(
        args, "", {**result, "inputs": tuple, "tile": tuple, "scope": int, **attrs}, frozenset({"top"})
    )


# The functions of `tensor_map`, and how many operands each takes.
MAP_FUNCTIONS = {
    **dict.fromkeys(("copy", "cast", "neg", "abs", "not", "exp", "log", "sqrt"), 1),
    **dict.fromkeys(("add", "sub", "mul", "div", "min", "max", "and", "or", "xor", "shl", "shr"), 2),
    **dict.fromkeys(COMPARISONS, 2),
    "where": 3,
}

OPS: dict[str, OpSpec] = {
    # Control flow. The verifier matches operands and results against the blocks.
    "for": OpSpec("i32 i32 i32", attrs={"variable": str}, blocks=1),
    "while": OpSpec("", places=STREAMS, blocks=2),
    "if": OpSpec("i1", blocks=2),
    "on_core": OpSpec("", attrs={"core": ("cube", "vector")}, places=STREAMS, blocks=1),
    "simd": OpSpec("", places=frozenset({"vector"}), blocks=1),
    "simt": OpSpec("", attrs={"x": int, "y": int, "z": int}, places=frozenset({"vector"}), blocks=1),
    # Scalars
    **{name: _scalar("T T", "T", ARITHMETIC | {"i1"}) for name in ("add", "sub", "mul", "min", "max")},
    "div": _scalar("T T", "T", ARITHMETIC),
    **{name: _scalar("T T", "T", dtypes.INTEGERS) for name in ("rem", "and", "or", "xor", "shl", "shr")},
    **{name: _scalar("T T", "i1") for name in COMPARISONS},
    **{name: _scalar("T", "T", ARITHMETIC) for name in ("neg", "abs")},
    **{name: _scalar("T", "T", _REAL) for name in ("exp", "log", "sqrt")},
    "pow": _scalar("T T", "T", _REAL),
    "select": _scalar("i1 T T", "T"),
    "convert": _scalar("T", "U"),
    "bitcast": _scalar("T", "U"),
    **{name: _scalar("", "i32") for name in ("block_idx", "block_num", "sub_block_idx")},
    "thread_idx": OpSpec("", "i32", {"axis": (0, 1, 2)}, SIMT, pure=True),
    "load": OpSpec(_ADDRESS, "T", {"view": View}),
    "store": OpSpec(f"{_ADDRESS} T", "", {"view": View}),
    # A tile's start and its parent's extent. Starting outside is legal, but explains a wrong result.
    "expect_inside": OpSpec("int int", attrs={"tile": str, "parent": str, "axis": (0, 1)}),
    "print": OpSpec("any*", attrs={"format": str}),
    "print_tile": OpSpec(f"{_TILE} int int int", attrs={"view": View, "rank": (1, 2)}, places=CORES),
    "unsupported": OpSpec("", attrs={"feature": str}),
    # Transfers: destination, source, then rows and columns.
    "copy": OpSpec(
        f"{_TILE} {_TILE} int int",
        attrs={"dst": View, "src": View, "split": SPLIT_MODES, "unit_flag": (0, 3), "atomic": bool},
        places=CORES,
    ),
    "fill": OpSpec(f"{_TILE} int int", attrs={"dst": View}, places=frozenset({"cube"})),
    # The buffer and offset of C, A and B, then m, n, k, init and the unit flag.
    "mmad": OpSpec(
        "i32 i64 i32 i64 i32 i64 int int int i1 int",
        attrs={"acc": View, "lhs": View, "rhs": View, "scaled": bool, "hf32": ("off", "even", "away")},
        places=frozenset({"cube"}),
    ),
    # Synchronisation. An i32 operand indexes the program's mutexes, flags or buffers.
    **{name: OpSpec("i32", attrs={"pipe": PIPES}, places=CORES) for name in ("lock", "unlock")},
    **{
        name: OpSpec("i32*", attrs={"pipe": PIPES}, places=CORES)
        for name in ("lock_buffers", "unlock_buffers")
    },
    **{name: OpSpec("i32", places=CORES) for name in ("set_flag", "wait_flag")},
    **{
        name: OpSpec("i32", attrs={"pipe": PIPES, "peer": (None, 0, 1)}, places=CORES)
        for name in ("cross_set", "cross_wait")
    },
    "barrier": OpSpec("", attrs={"pipe": (*PIPES, "ALL")}, places=CORES),
    "mem_bar": OpSpec("", attrs={"before": VECTOR_STREAMS, "after": VECTOR_STREAMS}, places=SIMD),
    "sync_threads": OpSpec("", places=SIMT),
    # Buffers placed at run time, by address and size, and queues of them. An i32 is a queue or a buffer.
    "reserve": OpSpec("int int", "i32", {"name": str, "space": str}, CORES),
    "reserve_once": OpSpec("int", "i32", {"name": str, "space": str}, CORES),  # even in a loop
    "address_of": OpSpec("i32", "i64", {"view": View}, CORES),
    "queue_new": OpSpec(
        "", "i32", {"name": str, "space": str, "depth": int, "filler": PIPES, "user": PIPES}, CORES
    ),
    "queue_reset": OpSpec("", places=CORES),  # takes every queue's buffers back
    "queue_init": OpSpec("i32 int int", places=CORES),
    "queue_buffer": OpSpec("i32", "i32", places=CORES),
    "queue_count": OpSpec("i32", "i32", {"state": ("free", "queued")}, CORES),
    **{f"queue_{verb}": OpSpec("i32", "i32", {"pipe": PIPES}, CORES) for verb in ("alloc", "deque")},
    **{f"queue_{v}": OpSpec("i32 i32", "", {"pipe": PIPES, "tile": str}, CORES) for v in ("enque", "free")},
    # Then matrices, rows, columns, left and right padding, its kind, the unit flag, ReLU and the pad value.
    "move": OpSpec(
        f"{_STRIDED} {_STRIDED} {'int ' * 7}i1 T",
        attrs={"dst": View, "src": View, "transpose": bool}
        | dict.fromkeys(("dst_rows", "dst_cols", "src_rows", "src_cols"), _BLOCK_SIZES),
        places=CORES,
    ),
    # For height, then width: extent, padding before and after, filter, stride and dilation. Then the blocks
    # of channels, the window's first row and column, its rows and columns, transposition and the pad value.
    "unfold": OpSpec(f"i32 i64 i32 i64 {'int ' * 17}i1 T", "", {"dst": View, "src": View}, CORES),
    "lanewise": OpSpec(
        f"{_REPEATED} {_REPEATED} {_REPEATED} i32 i64 int int int T",
        attrs={"dst": View, "first": View, "second": View, "bits": str, "name": str, "mask": _MASKS}
        | {"function": tuple(LANEWISE), "scalar": ("", "a", "b"), "rounding": ROUNDINGS},
        places=frozenset({"vector"}),
    ),
    # The destination's stride is that of a repeat, in elements.
    "fold": OpSpec(
        f"i32 i64 int {_REPEATED} int int int",
        attrs={"dst": View, "src": View, "name": str, "mask": _MASKS, "function": ("add", "max", "min")}
        | {"over": ("pair", "block", "repeat", "all")}
        | {"gives": ("value", "value index", "index value", "index", "index zero")},
        places=frozenset({"vector"}),
    ),
    "configure": OpSpec("int", attrs={"setting": SETTINGS}, places=CORES),
    "settle": OpSpec("i32 i64", attrs={"element": View, "writes": bool}, places=frozenset({"vector"})),
    # A value, its least and greatest, and what it must be a multiple of.
    "expect_range": OpSpec("int int int int", attrs={"function": str, "parameter": str}, places=CORES),
    "caveat": OpSpec("i1", attrs={"key": CAVEATS, "name": str}, places=CORES),
    # Register loads take the tile's element count; stores take a block stride and a mask.
    "vload": OpSpec(f"{_ADDRESS} int", "V", {"view": View, "pattern": LOAD_PATTERNS, "stride": int}, SIMD),
    "vstore": OpSpec(f"{_ADDRESS} int V M", "", {"view": View, "pattern": STORE_PATTERNS}, SIMD),
    "vgather": OpSpec(f"{_ADDRESS} v:i32 m:64", "V", {"view": View}, SIMD, ("f32", "i32", "u32")),
    "mask_load": OpSpec(_ADDRESS, "mask", {"view": View}, SIMD),
    "mask_store": OpSpec(f"{_ADDRESS} mask", "", {"view": View}, SIMD),
    # Register arithmetic works on every lane; `vkeep` then zeroes the lanes that a mask leaves out.
    **{f"v{name}": _vector("V V", "V", ARITHMETIC) for name in ("add", "sub", "mul", "div", "min", "max")},
    **{f"v{name}": _vector("V V", "V", dtypes.SIGNED) for name in ("shl", "shr")},
    **{f"v{name}": _vector("R R", "R") for name in ("and", "or", "xor")},
    **{f"v{name}": _vector("V V", "M", ARITHMETIC) for name in COMPARISONS},
    **{f"v{name}": _vector("V", "V", ARITHMETIC) for name in ("neg", "abs")},
    **{f"v{name}": _vector("V", "V", _REAL) for name in ("exp", "log", "sqrt")},
    "vnot": _vector("R", "R"),
    "vkeep": _vector("V M", "V"),
    "vselect": _vector("V V M", "V"),
    "vsplat": _vector("E", "V"),
    "vbroadcast": _vector("V", "V"),
    "vrange": _vector("E", "V", dtypes.SIGNED, descending=bool),
    "vreduce": _vector("V M", "V", ARITHMETIC, kind=("add", "max", "min")),
    "vsqueeze": _vector("V M", "V"),
    "vinterleave": _vector("V V", "V", half=(0, 1)),
    "vdeinterleave": _vector("V V", "V", half=(0, 1)),
    "vcast": _vector("V M", "W", ARITHMETIC, slot=(0, 1, 2, 3), saturate=bool, rounding=ROUNDINGS),
    "mask_first": _vector("int", "mask"),
    "mask_pattern": _vector("", "mask", pattern=MASK_PATTERNS),
    # Whole tensors, which `simulator.compiler.lowering` turns into the ops above. Operands are offsets, then
    # the sizes of the valid part, and for a fill first of all its value.
    "tensor_argument": _tensor(buffer=int),
    "tensor_declare": _tensor(),
    "tensor_extent": OpSpec("", "i32", {"tensor": int, "axis": int}, frozenset({"top"})),
    "tensor_view": _tensor("int*"),
    "tensor_reshape": _tensor("int*", alias=bool),
    "tensor_transpose": _tensor(axes=tuple),
    "tensor_fill": _tensor("any*"),
    "tensor_range": _tensor(axis=int),
    "tensor_map": _tensor("int*", function=tuple(MAP_FUNCTIONS), rounding=ROUNDINGS, saturate=bool),
    "tensor_reduce": _tensor(function=("add", "mul", "max", "min"), axis=int),
    "tensor_matmul": _tensor(hf32=("off", "even", "away")),  # its tile is M, K and N, each in L0 and in L1
    "tensor_gather": _tensor(axis=int),
    "tensor_scatter": _tensor(function=("copy", "add", "mul"), axis=int),
    "tensor_move": _tensor(),
    "tensor_assemble": _tensor("int*"),
}
