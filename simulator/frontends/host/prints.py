"""What a kernel printed, in the form of the vendor's runtime, which scripts parse."""

from collections.abc import Iterator

from simulator.compiler.ir.program import Program
from simulator.isa.chips import CHIPS
from simulator.isa.code import walk
from simulator.isa.dtypes import FLOATS
from simulator.isa.instructions import Instruction
from simulator.trace.events import Printed, Trace

__all__ = ["printed_lines"]


def printed_lines(program: Program, trace: Trace) -> Iterator[str]:
    if program.dialect != "tla":
        yield from (line.text.rstrip() for line in trace.printed)
        return
    sites = [id(op.attrs) for op in walk(program.body) if op.name == "print_tile"]
    kinds = len(program.core_kinds())  # It walks the whole program, so it is asked only once.
    for line in trace.printed:
        assert line.op
        role = line.core.split()[-1]
        sub_block = None if role == "AIC" else int(role[-1])
        if line.op.name == "print":
            core, text = _core(program, kinds, line.block, sub_block), _formatted(line.op, line)
            yield f"TLA printf: core={core} block={line.block} {text}"
            continue
        view = line.op.attrs["view"]
        fields = {
            **(
                {"call": sites.index(id(line.op.attrs)), "block": line.block}
                if len(sites) * trace.blocks > 1
                else {}
            ),
            "dtype": "float32" if view.dtype == "f32" else view.dtype,
            "position": view.space.upper() if kinds > 1 else None,
            "subblock": sub_block,
            "shape": f"[{','.join(map(str, line.shape))}]",
            "count": len(line.values),
            "values": f"[{', '.join(map(str, line.values))}]",
        }
        yield "tla.print " + " ".join(f"{key}={value}" for key, value in fields.items() if value is not None)


def _core(program: Program, kinds: int, block: int, sub_block: int | None) -> int:
    """Numbers the vector cores first, then the cube cores. On a card, the runtime picks the cores."""
    cubes = CHIPS[program.chip].ai_cores
    if sub_block is None:
        return 2 * cubes + block % cubes
    return (block * kinds + sub_block) % (2 * cubes)


def _formatted(op: Instruction, line: Printed) -> str:
    texts = [
        f"{value:f}" if dtype in FLOATS and value != "?" else value
        for dtype, value in zip(op.types, line.values, strict=True)
    ]
    return op.attrs["format"].format(*texts).rstrip()
