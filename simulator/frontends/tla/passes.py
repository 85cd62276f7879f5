"""The rules that need the finished program, which the vendor's compiler applies in its passes."""

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.program import Program
from simulator.frontends.tla.state import refuse
from simulator.isa.code import Block, Op, walk

_MUTEXES = 32
_NOT_WITH_REGISTERS = ("abs", "pow", "print")
# How the learner spells the ops whose names differ.
_SPELLINGS = {
    "abs": "abs",
    "pow": "**",
    "print_tile": "tla.print",
    "barrier": "tla.pipe_barrier",
    "cross_set": "tla.cross_core_set_flag",
    "cross_wait": "tla.cross_core_wait_flag",
    **dict.fromkeys(("lock", "lock_buffers"), "Mutex.lock"),
    "unlock": "Mutex.unlock",
}


def check_functions(block: Block) -> None:
    """Checks each `vec.func`. One that copies or synchronises, and uses no register, is inlined."""
    ops: list[Op] = []
    for op in block.ops:
        if op.name in ("simd", "simt"):
            ops += op.blocks[0].ops if _should_inline(op) else [op]
            continue
        for inner in op.blocks:
            check_functions(inner)
        ops.append(op)
    block.ops[:] = ops


def check_prints(program: Program) -> None:
    prints = [op for op in walk(program.body) if op.name in ("print", "print_tile")]
    for op in prints:
        if op.name != prints[0].name:
            raise refuse("print-kinds", at=op.location)


def check_automatic_mutexes(program: Program) -> None:
    locked: dict[str, set[int]] = {"cube": set(), "vector": set()}
    for region in (op for op in walk(program.body) if op.name == "on_core"):
        core = region.attrs["core"]
        for op in (op for op in walk(region.blocks[0]) if op.name == "lock_buffers"):
            locked[core].update(value for value in op.args if value in program.constants)
            if len(locked[core]) > _MUTEXES:
                raise refuse("auto-sync-count", at=op.location, core=core, limit=_MUTEXES)


def _should_inline(function: Op) -> bool:
    ops = list(walk(function.blocks[0]))
    names = {op.name for op in ops}
    stores = names & {"vstore", "mask_store"}
    if names & {"vload", "vgather", "mask_load"} and not stores:
        raise refuse("no-store", at=function.location)
    foreign = [op for op in ops if function.name not in OPS[op.name].places]
    if all("vector" in OPS[name].places for name in names) and function.name == "simd":
        return bool(foreign)
    for op in foreign + [op for op in ops if stores and op.name in _NOT_WITH_REGISTERS]:
        raise refuse("outside-function", at=op.location, function=_SPELLINGS.get(op.name, f"tla.{op.name}"))
    return False
