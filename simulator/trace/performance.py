"""How fast a launch ran, against the chip's peaks. Every figure is an estimate; see docs/tuning.md."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from simulator.isa.chips import CHIPS
from simulator.trace.events import Trace

__all__ = ["Performance", "combined", "performance"]


class Performance(NamedTuple):
    """The fields are keys of `grade run --json`, so they are public."""

    cycles: int
    microseconds: float
    launch_cycles: int  # the part of `cycles` that starting the blocks takes
    bound_by: str  # the busiest pipe of the block that ends last
    bound_core: str
    busy: float  # the share of that block's time in which the pipe works
    gm_bytes: int
    gb_per_second: float
    peak_gb_per_second: float  # for this launch's mix of HBM and L2
    unit: str  # "CUBE" or "VECTOR", whose operations are counted; "" with no arithmetic
    operations: int
    tflops: float
    peak_tflops: float  # of the whole chip, for this launch's types; 0 with no arithmetic

    @property
    def of_peak_bandwidth(self) -> float:
        return self.gb_per_second / self.peak_gb_per_second

    @property
    def of_peak_tflops(self) -> float:
        return self.tflops / self.peak_tflops if self.peak_tflops else 0


def performance(trace: Trace) -> Performance | None:
    """Returns None unless the launch reached its end with no fault."""
    if not (trace.cycles and trace.passed and trace.usage):
        return None
    chip, block, lanes = CHIPS[trace.chip], trace.last_block, list(zip(trace.lanes, trace.usage, strict=True))
    nanoseconds = trace.cycles / chip.clock_ghz
    bound, used = max(
        (pair for pair in lanes if pair[0].block == block.number), key=lambda pair: pair[1].busy
    )

    from_hbm, from_l2 = sum(u.hbm_bytes for u in trace.usage), sum(u.l2_bytes for u in trace.usage)
    moving = max(from_hbm / chip.gm.hbm_per_cycle, (from_hbm + from_l2) / chip.gm.l2_per_cycle)
    bytes_per_cycle = (from_hbm + from_l2) / moving if moving else chip.gm.hbm_per_cycle

    pipes = {lane.pipe for lane, usage in lanes if usage.operations}
    unit = "CUBE" if "CUBE" in pipes else "VECTOR" if pipes else ""
    operations = sum(usage.operations for lane, usage in lanes if lane.pipe == unit)
    computing = sum(usage.least_cycles for lane, usage in lanes if lane.pipe == unit)
    cores = chip.ai_cores * (1 if unit == "CUBE" else 2)
    return Performance(
        cycles=trace.cycles,
        microseconds=nanoseconds / 1000,
        launch_cycles=trace.launch_cycles,
        bound_by=bound.pipe,
        bound_core=bound.core.split()[-1],
        busy=used.busy / max(block.end - block.start, 1),
        gm_bytes=from_hbm + from_l2,
        gb_per_second=(from_hbm + from_l2) / nanoseconds,
        peak_gb_per_second=bytes_per_cycle * chip.clock_ghz,
        unit=unit,
        operations=operations,
        tflops=operations / nanoseconds / 1000,
        peak_tflops=operations / computing * cores * chip.clock_ghz / 1000 if unit else 0.0,
    )


def combined(parts: Sequence[Performance]) -> Performance:
    """Adds up launches that run one after another. The pipe is the one that bounds the most time."""
    if len(parts) == 1:
        return parts[0]
    time, moved = sum(part.microseconds for part in parts), sum(part.gm_bytes for part in parts)
    moving = sum(part.gm_bytes / part.peak_gb_per_second for part in parts)
    units = {part.unit for part in parts}
    unit = next((unit for unit in ("CUBE", "VECTOR") if unit in units), "")
    counted = [part for part in parts if unit and part.unit == unit]
    operations = sum(part.operations for part in counted)
    computing = sum(part.operations / part.peak_tflops for part in counted)
    by_pipe: dict[tuple[str, str], list[Performance]] = defaultdict(list)
    for part in parts:
        by_pipe[part.bound_core, part.bound_by].append(part)
    bounded = max(by_pipe.values(), key=lambda own: sum(part.microseconds for part in own))
    return Performance(
        cycles=sum(part.cycles for part in parts),
        microseconds=time,
        launch_cycles=sum(part.launch_cycles for part in parts),
        bound_by=bounded[0].bound_by,
        bound_core=bounded[0].bound_core,
        busy=sum(part.busy * part.cycles for part in bounded) / sum(part.cycles for part in bounded),
        gm_bytes=moved,
        gb_per_second=moved / time / 1e3,
        peak_gb_per_second=moved / moving if moving else parts[0].peak_gb_per_second,
        unit=unit,
        operations=operations,
        tflops=operations / time / 1e6,
        peak_tflops=operations / computing if computing else 0.0,
    )
