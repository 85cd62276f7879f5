"""What the cores of one launch share: GM, the trace and the checks."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

from simulator.compiler.ir.program import Program
from simulator.diagnostics import Context, Diagnostic
from simulator.isa.chips import CHIPS
from simulator.machine.budget import Budget, Limits
from simulator.machine.cross_sync import CrossSync
from simulator.machine.memory import UNWRITTEN, Memory, Region
from simulator.machine.origins import Origins
from simulator.machine.prepared import prepare
from simulator.machine.races import Races
from simulator.machine.vector.invariants import Invariants
from simulator.trace.events import Allocation, Trace

_MAX_REPEATS = 8
_MAX_DIAGNOSTICS = 100


class GlobalTensor(NamedTuple):
    data: np.ndarray  # flat bytes, changed in place
    blank: bool = False  # it starts unwritten, as an output does


class Launch:
    def __init__(
        self,
        program: Program,
        tensors: Sequence[GlobalTensor],
        blocks: int,
        dynamic_ub: int,
        limits: Limits,
        keep_values: bool,
    ) -> None:
        self.program, self.chip, self.blocks = program, CHIPS[program.chip], blocks
        self.prepared = prepare(program)
        self.core_kinds = self.prepared.core_kinds
        self.dynamic_ub = dynamic_ub
        self.places, self.too_large = self.prepared.placed(dynamic_ub)
        self.budget, self.keep_values = Budget(limits), keep_values
        self.trace = Trace(program.name, program.chip, blocks)
        self.memories: dict[str, Memory] = {}
        self.origins, self.races, self.cross_sync = Origins(), Races(self), CrossSync(self)
        self.invariants = Invariants()
        self.stepped: set[int] = set()  # loops of vector functions found to carry a dependence through memory
        self.full_width: set[int] = set()  # register loads whose lanes past the tile were found to be used
        self.event_count = 0
        self.kept_events = sys.maxsize if limits.events is None else limits.events
        self.halted = False  # a fault stopped a core, so what is left waiting or set means nothing
        self._found: dict[tuple[object, ...], tuple[Diagnostic, Context]] = {}
        self.arguments = self._map_arguments(tensors)

    def core_name(self, block: int, role: str) -> str:
        return f"block {block} {role}" if self.blocks > 1 or block else role

    def report(self, diagnostic: Diagnostic, context: Context = ()) -> None:
        """Keeps the first report of each mistake, and notes the iterations in which it comes again."""
        identity = diagnostic.identity()
        if identity in self._found:
            first, seen_at = self._found[identity]
            if context and context not in (seen_at, *first.repeats) and len(first.repeats) < _MAX_REPEATS:
                self._found[identity] = first._replace(repeats=(*first.repeats, context)), seen_at
        elif len(self._found) < _MAX_DIAGNOSTICS or (diagnostic.is_error and not self.failed()):
            self._found[identity] = diagnostic, context

    def diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic, _ in self._found.values()]

    def failed(self) -> bool:
        return any(diagnostic.is_error for diagnostic in self.diagnostics())

    def power_off(self) -> None:
        """Frees all but the trace at once, as `Core.power_off` does."""
        for memory in self.memories.values():
            memory.release()
        vars(self).clear()

    def _map_arguments(self, tensors: Sequence[GlobalTensor]) -> list[Region]:
        """Arguments that overlap in the host's memory share one `Memory`, so that their races are seen."""
        buffers = self.program.buffers
        if [buffer.space == "gm" for buffer in buffers] != [i < len(tensors) for i in range(len(buffers))]:
            raise ValueError("the tensors do not match the program's arguments")
        bounds = [byte_bounds(tensor.data) for tensor in tensors]
        groups: list[list[int]] = []
        for index in sorted(range(len(tensors)), key=bounds.__getitem__):
            if not groups or bounds[index][0] >= max(bounds[member][1] for member in groups[-1]):
                groups.append([])
            groups[-1].append(index)
        written = self.prepared.written_buffers
        regions: dict[int, Region] = {}
        for group in sorted(groups, key=min):  # so that no name depends on the host's addresses
            base = bounds[group[0]][0]
            size = max(bounds[member][1] for member in group) - base
            name = f"gm.{buffers[min(group)].name}"
            name += "'" * len(self.memories) * (name in self.memories)
            first = tensors[group[0]].data
            whole = first if len(first) == size else as_strided(first, (size,), (1,))
            memory = self.memories[name] = Memory(name, whole, True)
            if written is not None and written.isdisjoint(group):
                memory.history = None
            for index in group:
                data, blank = tensors[index]
                start = bounds[index][0] - base
                where = (start, len(data), size, buffers[index].location)
                allocation = Allocation(buffers[index].name, name, "gm", *where, None, not blank)
                regions[index] = region = Region(allocation, memory, len(data))
                if blank:
                    memory.shadow[region.start : region.stop] = UNWRITTEN
        arguments = [regions[index] for index in range(len(tensors))]
        self.trace.allocations += [region.allocation for region in arguments]
        return arguments
