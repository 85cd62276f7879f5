"""Code as data: the body of a vector function, which the compiler's IR extends to a whole kernel.

Values are numbered. A type is an element type (`i32`), a register of one (`v:f32`) or a mask with
its number of lanes (`m:64`).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from simulator.diagnostics import Location


class View(NamedTuple):
    """What is known about a tensor operand before the run. It is stored as an attribute."""

    name: str
    space: str
    dtype: str
    layout: str
    bypasses_l2: bool = False  # of a tensor in GM; it only shapes time


class Block(NamedTuple):
    params: list[int]
    ops: list["Op"]
    yields: list[int]


class Op(NamedTuple):
    name: str
    args: list[int]
    results: list[int]
    attrs: dict[str, Any]
    blocks: list[Block]
    location: Location


def walk(block: Block) -> Iterator[Op]:
    """Yields every op in program order, each before the ops that it contains."""
    for op in block.ops:
        yield op
        for inner in op.blocks:
            yield from walk(inner)


def free_values(block: Block) -> list[int]:
    """Returns the values that a block uses and does not define, in rising order."""
    ops = list(walk(block))
    blocks = [block, *(inner for op in ops for inner in op.blocks)]
    used = set().union(*(op.args for op in ops), *(each.yields for each in blocks))
    return sorted(used.difference(*(op.results for op in ops), *(each.params for each in blocks)))
