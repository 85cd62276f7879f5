"""The simulated chip: declarations, tensors and a stream of instructions for each core in, a `Trace` out."""

from simulator.machine.memory.arguments import GlobalTensor
from simulator.machine.options import Limits, Options
from simulator.machine.port import Kernel, Stream
from simulator.machine.scheduler import run

__all__ = ["GlobalTensor", "Kernel", "Limits", "Options", "Stream", "run"]
