"""A program as text, for a person to read."""

from collections.abc import Iterator

from simulator.compiler.ir.program import Program
from simulator.isa.code import Block, View

__all__ = ["listing"]


def listing(program: Program) -> str:
    def values(numbers: list[int]) -> str:
        return ", ".join(str(program.constants.get(number, f"%{number}")) for number in numbers)

    def lines(block: Block, indent: str) -> Iterator[str]:
        for op in block.ops:
            results = ", ".join(f"%{number}: {program.types[number]}" for number in op.results)
            attrs = (
                f" {key}={each.name if isinstance(each, View) else each}" for key, each in op.attrs.items()
            )
            yield f"{indent}{results}{' = ' * bool(results)}{op.name}({values(op.args)}){''.join(attrs)}"
            for inner in op.blocks:
                yield f"{indent}  block({values(inner.params)}):"
                yield from lines(inner, f"{indent}    ")
        if block.yields:
            yield f"{indent}yield {values(block.yields)}"

    buffers = [
        f"  buffer {index}: {each.name} {each.space} {each.size or each.kind}"
        for index, each in enumerate(program.buffers)
    ]
    return "\n".join(
        [f"kernel {program.name}({values(program.scalars)}):", *buffers, *lines(program.body, "  ")]
    )
