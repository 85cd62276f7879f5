"""Lists a block's calls without running them, so that a timing-only launch finds the blocks that repeat."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from simulator.compiler.calls import instruction_of
from simulator.compiler.codegen import generate
from simulator.compiler.ir.program import Program
from simulator.diagnostics import Context
from simulator.errors import KernelError
from simulator.isa.code import Op, walk
from simulator.isa.instructions import INSTRUCTIONS, Instruction
from simulator.machine import Kernel
from simulator.machine.core import Core
from simulator.machine.options import Outliner
from simulator.machine.timing.l2 import Access, pattern_of
from simulator.machine.units.copies import Copy
from simulator.machine.units.vector.body import FACTS

# They give no result, and their operands alone decide their time.
_PREDICTABLE = frozenset(
    {"copy", "fill", "mmad", "simd", "barrier", "set_flag", "wait_flag", "expect_inside"}
    | {"lock", "unlock", "lock_buffers", "unlock_buffers"}
)
_VARYING_IN_SIMD = frozenset({*FACTS, "vgather", "vstore_scattered"})
_MOST_TURNS = 500  # of about 10,000 scalar ops each
_MOST_TILES = 1 << 16


def outliner(program: Program, kernel: Kernel, scalars: Sequence[Any]) -> Outliner | None:
    """Returns None unless the blocks can be told apart by their calls alone."""
    ops = list(walk(program.body))
    # Where blocks are copies of each other, the host needs their races to see that.
    splits_work = any(op.name == "block_idx" for op in ops)
    if not splits_work or len(program.core_kinds()) > 1 or program.cross_flags:
        return None
    if not all(_is_predictable(program, kernel, op) for op in ops if op.name in INSTRUCTIONS):
        return None
    lister = _Lister(kernel)
    stream = generate(program, lister, program.core_kinds()[0])

    def outline(core: Core) -> list[Hashable] | None:
        lister.calls.clear()
        lister.accesses.clear()
        try:
            if any(turn > _MOST_TURNS for turn, _ in enumerate(stream(core, scalars))):
                return None
        except KernelError:  # The block then runs, and reports it.
            return None
        return [*lister.calls, pattern_of(lister.accesses)]

    return outline


def _is_predictable(program: Program, kernel: Kernel, op: Op) -> bool:
    if op.name == "simd":
        return _VARYING_IN_SIMD.isdisjoint(inner.name for inner in walk(op.blocks[0]))
    if op.name == "copy":
        return not Copy(instruction_of(program, op), kernel.chip).may_write_indices
    return op.name in _PREDICTABLE


class _Listed(NamedTuple):
    issue: Callable[..., None]


class _Lister:
    """Stands in for a kernel. Its instructions only add themselves to a list."""

    def __init__(self, kernel: Kernel) -> None:
        self.chip = kernel.chip
        self.calls: list[Hashable] = []
        self.accesses: list[Access] = []  # to GM

    def decode(self, instruction: Instruction) -> _Listed:
        add = self.calls.append
        if instruction.name == "expect_inside":
            return _Listed(lambda *_: None)
        if instruction.name == "simd":
            return _Listed(lambda core, context, scalars: add((instruction, *map(_bits, scalars))))
        if instruction.name == "copy" and "gm" in (instruction.attrs[end].space for end in ("dst", "src")):
            return _Listed(self._through_gm(Copy(instruction, self.chip)))
        return _Listed(lambda core, context, *operands: add((instruction, operands)))

    def _through_gm(self, copy: Copy) -> Callable[..., None]:
        """Lists a copy apart from its address in GM, which matters only to L2."""
        known: dict[object, tuple[Hashable, Access]] = {}

        def issue(core: Core, context: Context, *operands: Any) -> None:
            if (found := known.get(operands)) is None:
                if min(operands[2:]) <= 0:
                    return
                if len(known) == _MOST_TILES:
                    known.clear()
                found = known[operands] = copy.outline(core, *operands)
            self.calls.append(found[0])
            self.accesses.append(found[1])

        return issue


def _bits(scalar: Any) -> Hashable:
    return scalar.tobytes() if isinstance(scalar, np.ndarray) else scalar
