"""A kernel whose estimated time is set beside a published one."""

from typing import NamedTuple

import numpy as np

from simulator.compiler.execution import run
from simulator.compiler.ir.arguments import ArgumentSpec, TensorSpec
from simulator.compiler.ir.verify import verify
from simulator.frontends import stage
from simulator.isa.chips import CHIPS
from simulator.isa.dtypes import BITS
from simulator.machine import GlobalTensor, Limits


class Timed(NamedTuple):
    dialect: str
    kernel: object
    arguments: list[ArgumentSpec]
    blocks: int
    scale: float = 1  # it does this many times less work than the published kernel
    index_limit: int = 1  # i32 tensors hold random numbers below it, and all others zeros
    races: bool = False

    def microseconds(self) -> float:
        program = stage(self.dialect, self.kernel, self.arguments)
        verify(program)
        specs = [spec for spec in self.arguments if isinstance(spec, TensorSpec)]
        tensors = [GlobalTensor(self._contents(spec)) for spec in specs]
        sizes = [size for spec in specs for size in spec.launch_values()]
        trace = run(program, tensors, sizes, blocks=self.blocks, limits=Limits(None, None, None, 0))
        faults = [
            each for each in trace.diagnostics if each.is_error and not (self.races and each.code == "race")
        ]
        if faults or trace.cycles is None:
            raise RuntimeError(faults)
        cycles = trace.launch_cycles + (trace.cycles - trace.launch_cycles) * self.scale
        return cycles / CHIPS[program.chip].clock_ghz / 1000

    def _contents(self, spec: TensorSpec) -> np.ndarray:
        count = int(np.prod(spec.shape))
        if spec.dtype == "i32":
            return np.random.default_rng(0).integers(0, self.index_limit, count, np.int32).view(np.uint8)
        return np.zeros(count * BITS[spec.dtype] // 8, np.uint8)
