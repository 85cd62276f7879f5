"""Checks that a `Program` makes sense on its chip, so that the machine can trust it."""

from simulator.compiler.ir import verify_strided
from simulator.compiler.ir.ops import OPS, OpSpec
from simulator.compiler.ir.program import Block, Op, Program, View
from simulator.compiler.ir.serial import malformed
from simulator.compiler.ir.verify_tensors import TENSOR_DIALECTS, verify_tensor_op
from simulator.errors import fault
from simulator.isa import dtypes
from simulator.isa.chips import CHIPS, PIPES, Chip
from simulator.isa.layouts import LAYOUTS

MAX_THREADS = 2048
MAX_DECLARATIONS = 4096
MAX_WORKSPACE = 512 << 20
MASKS = frozenset(f"m:{lanes}" for lanes in (32, 64, 128, 256))
REGISTERS = frozenset(f"v:{dtype}" for dtype, bits in dtypes.BITS.items() if bits >= 8)
_TYPES = frozenset(dtypes.BITS) | REGISTERS | MASKS
_CLASSES = {
    "int": dtypes.INTEGERS,
    "any": frozenset(dtypes.BITS),
    "mask": MASKS,
    **dict.fromkeys("TU", frozenset(dtypes.BITS)),
    **dict.fromkeys("VW", REGISTERS),
    "R": REGISTERS | MASKS,
}


def verify(program: Program) -> None:
    """Raises `KernelError` for the first thing that is wrong."""
    _require(program.chip in CHIPS, "unknown chip")
    _require(_TYPES.issuperset(program.types), "unknown type")
    _verify_declarations(program, CHIPS[program.chip])
    verifier = _Verifier(program)
    verifier.define([*program.constants, *program.scalars])
    for value in (*program.constants, *program.scalars):
        _require(program.types[value] in dtypes.BITS, "a constant or an argument is no scalar")
    for value, number in program.constants.items():
        dtype = program.types[value]
        if dtype in dtypes.INTEGERS:
            _require(
                isinstance(number, int) and dtypes.wrap(number, dtype) == number, "constant out of range"
            )
    verifier.block(program.body, [], [], "top")


def mmad_accumulator(lhs: str, rhs: str) -> str | None:
    """Returns the type in which the Cube sums products of these operands, if it takes them."""
    if {lhs, rhs} <= dtypes.FP8 or {lhs, rhs} <= dtypes.FP4:
        return "f32"
    return {"f16": "f32", "bf16": "f32", "f32": "f32", "i8": "i32"}.get(lhs) if lhs == rhs else None


def _require(holds: object, reason: str) -> None:
    if not holds:
        raise malformed(reason)


def _verify_declarations(program: Program, chip: Chip) -> None:
    tables = (program.buffers, program.mutexes, program.flags, program.cross_flags)
    if any(len(table) > MAX_DECLARATIONS for table in tables):
        raise fault("limit-exceeded.declarations", limit=MAX_DECLARATIONS)
    if sum(buffer.size for buffer in program.buffers if buffer.kind == "workspace") > MAX_WORKSPACE:
        raise fault("limit-exceeded.workspace", limit=MAX_WORKSPACE >> 20)
    in_gm = ("argument", "workspace") if program.dialect in TENSOR_DIALECTS else ("argument",)
    for buffer in program.buffers:
        kinds = in_gm if buffer.space == "gm" else ("static", "dynamic", "raw")
        _require(buffer.space in (*chip.spaces, "gm") and buffer.kind in kinds, "unknown kind of buffer")
        _require(buffer.size >= 0 and buffer.alignment > 0, "impossible size or alignment")
    _require(all(0 <= mutex.id < 32 for mutex in program.mutexes), "mutex id out of range")
    _require(all({flag.source, flag.target} <= set(PIPES) for flag in program.flags), "unknown pipe")
    _require(all(flag.mode in (0, 1, 2, 4) for flag in program.cross_flags), "unknown cross-core mode")


class _Verifier:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.chip = CHIPS[program.chip]
        self.defined: set[int] = set()
        self.visible: set[int] = set()

    def define(self, values: list[int]) -> None:
        for value in values:
            _require(0 <= value < len(self.program.types) and value not in self.defined, "bad value number")
            self.defined.add(value)
            self.visible.add(value)

    def types_of(self, values: list[int]) -> list[str]:
        _require(self.visible.issuperset(values), "a value is used where it is not defined")
        return [self.program.types[value] for value in values]

    def block(self, block: Block, params: list[str], yields: list[str], place: str) -> None:
        self.define(block.params)
        _require(self.types_of(block.params) == params, "block parameters of the wrong type")
        for op in block.ops:
            self.op(op, place)
        _require(self.types_of(block.yields) == yields, "a block yields the wrong types")
        self.visible.difference_update(block.params, *(op.results for op in block.ops))

    def op(self, op: Op, place: str) -> None:
        spec = OPS[op.name]
        _require(place in spec.places, f"{op.name} is not allowed in {place}")
        _require(op.name not in self.chip.absent_ops, f"this chip has no {op.name}")
        _require(len(op.blocks) == spec.blocks, f"{op.name} has the wrong number of blocks")
        args = self.types_of(op.args)
        self.define(op.results)
        results = self.types_of(op.results)
        if spec.blocks:
            self.visible.difference_update(op.results)
            self.structure(op, args, results, place)
            self.visible.update(op.results)
            return
        _require(_matches(spec, args, results), f"{op.name} has operands of the wrong type")
        for view in op.attrs.values():
            if isinstance(view, View):
                known = view.space in (*self.chip.spaces, "gm") and view.layout in LAYOUTS
                _require(known and view.dtype in dtypes.BITS, "unknown kind of tensor")
                _require(view.layout != "zZ" or op.name == "mmad", "only an mmad reads zZ")
        for holds, reason in verify_strided.rules(self.program, self.chip, op, args, place):
            _require(holds, reason)
        self.hardware_rules(op, args, results, place)

    def structure(self, op: Op, args: list[str], results: list[str], place: str) -> None:
        first, last = op.blocks[0], op.blocks[-1]
        if op.name == "for":
            _require(args == ["i32"] * 3 + results, "a loop's operands have the wrong type")
            self.block(first, ["i32", *results], results, place)
        elif op.name == "while":
            _require(args == results, "a loop's operands have the wrong type")
            self.block(first, results, ["i1"], place)
            self.block(last, results, results, place)
        elif op.name == "if":
            _require(args == ["i1"], "a condition is no Boolean")
            self.block(first, [], results, place)
            self.block(last, [], results, place)
        else:
            inner = op.attrs.get("core", op.name)
            _require(not args and not results, "a region has operands")
            _require(op.name != "on_core" or place in ("top", inner), "regions of two cores are nested")
            if op.name == "simt":
                x, y, z = op.attrs["x"], op.attrs["y"], op.attrs["z"]
                _require(min(x, y, z) > 0 and x * y * z <= MAX_THREADS, "impossible number of threads")
            self.block(first, [], [], inner)

    def hardware_rules(self, op: Op, args: list[str], results: list[str], place: str) -> None:
        attrs = op.attrs
        if op.name.startswith("tensor_"):
            verify_tensor_op(self.program, op)
        elif op.name == "copy":
            self.copy(op, place)
        elif op.name == "mmad":
            acc, lhs, rhs = attrs["acc"], attrs["lhs"], attrs["rhs"]
            operands = [(view.space, view.layout) for view in (acc, lhs, rhs)]
            layouts = [("l0c", "L0Clayout"), ("l0a", self.chip.l0a_layout), ("l0b", "nZ")]
            _require(operands == layouts and lhs.dtype in self.chip.macs_per_cycle, "bad mmad operands")
            _require(mmad_accumulator(lhs.dtype, rhs.dtype) == acc.dtype, "bad mmad types")
            _require(not attrs["scaled"] or lhs.dtype in dtypes.FP8 | dtypes.FP4, "bad scaled types")
            _require(attrs["hf32"] == "off" or lhs.dtype == "f32", "HF32 needs f32")
        elif op.name == "fill":
            _require(attrs["dst"].space == "l1" and attrs["dst"].layout in ("zN", "nZ"), "bad fill")
        elif op.name == "bitcast":
            _require(dtypes.BITS[args[0]] == dtypes.BITS[results[0]], "a bitcast changes the width")
        elif op.name == "print_tile":
            self.reachable(attrs["view"], place, ("gm", *self.chip.spaces))
        elif op.name in ("load", "store"):
            self.reachable(attrs["view"], place, ("gm", "ub"))
            _require((results or args)[-1] == attrs["view"].dtype, "an element has the wrong type")
        elif "view" in attrs:
            self.reachable(attrs["view"], place, ("ub",))
            loads_register = op.name in ("vload", "vgather")
            _require(not loads_register or results == [f"v:{attrs['view'].dtype}"], "bad register type")
            _require(0 <= attrs.get("stride", 0) <= 0xFFFF, "block stride out of range")

    def reachable(self, view: View, place: str, spaces: tuple[str, ...]) -> None:
        core = "vector" if place in ("simd", "simt") else place
        _require(view.space in spaces and dtypes.storage_bits(view.dtype) >= 8, "unreachable memory")
        _require(view.space == "gm" or self.chip.spaces[view.space].core == core, "another core's memory")

    def copy(self, op: Op, place: str) -> None:
        dst, src = op.attrs["dst"], op.attrs["src"]
        route = self.chip.routes.get((src.space, dst.space))
        _require(route and route.core == place and (src.layout, dst.layout) in route.layouts, "no such route")
        if src.space == "l0c":
            targets = {"f32": ("f32", "f16", "bf16"), "i32": ("i32",)}.get(src.dtype, ())
            _require(dst.dtype in targets, "no such conversion")
        else:
            _require(dst.dtype == src.dtype and not op.attrs["unit_flag"], "only Fixpipe converts")
        _require(("MxScale" in src.layout) == (src.dtype == "f8e8m0"), "scales need a scale layout")
        splits = (src.space, dst.space, dst.layout) == ("l0c", "ub", "RowMajor")
        _require(op.attrs["split"] in ("aiv0", "aiv1") or splits, "this copy cannot be split")
        adds = dst.space == "gm" and dst.dtype in ("f32", "f16", "bf16", "i8", "i16", "i32")
        _require(adds or not op.attrs["atomic"], "this copy cannot be atomic")


def _matches(spec: OpSpec, args: list[str], results: list[str]) -> bool:
    patterns = [spec.args[:-1]] * len(args) if spec.args.endswith("*") else spec.args.split()
    if len(patterns) != len(args) or len(spec.results.split()) != len(results):
        return False
    pairs = list(zip(patterns + spec.results.split(), args + results, strict=True))
    bound: dict[str, str] = {}
    for pattern, actual in pairs:
        if pattern in _CLASSES:
            if actual not in _CLASSES[pattern]:
                return False
            if len(pattern) == 1 and bound.setdefault(pattern, actual) != actual:
                return False
    if "V" in bound:
        bound |= {"E": bound["V"][2:], "M": f"m:{dtypes.lanes_of(bound['V'][2:])}"}
    elements = [bound[name].removeprefix("v:") for name in "TVW" if name in bound]
    exact = all(bound.get(pattern, pattern) == actual for pattern, actual in pairs if pattern not in _CLASSES)
    return exact and all(element in spec.elements for element in elements)
