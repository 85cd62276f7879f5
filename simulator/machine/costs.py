"""Estimated cycles. They shape the timeline and the score, and never a verdict."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simulator.isa.chips import Chip, Route
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, round_up
from simulator.trace.events import Access

if TYPE_CHECKING:
    from simulator.machine.core import Core
    from simulator.machine.vector.touches import Touch

ISSUE_CYCLES = 2
_LOADS = frozenset({"vload", "vgather", "mask_load", "load"})
_STORES = frozenset({"vstore", "mask_store", "store"})
_NO_ARITHMETIC = _LOADS | _STORES | {"vkeep", "vsplat"}  # masking and splatting are parts of other ops
_SAMPLED_THREADS = 1024


class Cost(NamedTuple):
    cycles: int  # for which the pipe can serve nothing else
    work: int  # see `Event`
    peak: float
    latency: int = 0  # until the result is there; the pipe meanwhile serves its next instruction
    gm_bytes: int = 0
    in_l2: bool = False


def transfer(core: "Core", route: Route, accesses: Sequence[Access], size: int, targets: int = 1) -> Cost:
    """`size` bytes go to each of the targets at once."""
    rate, memory = route.bytes_per_cycle, core.launch.chip.gm
    for access in accesses:
        if access.allocation.space == "gm":
            moved, hit = core.share.fetch(access)
            link = rate if hit or access.writes else memory.miss_per_cycle
            cycles = max(ceil_div(moved, link), memory.transfer_cycles)
            return Cost(cycles, size, rate, route.latency, moved, hit)
    return Cost(ceil_div(size, rate), size * targets, rate * targets, route.latency)


def mmad(chip: Chip, kind: str, m: int, n: int, k: int) -> Cost:
    c0, rate = c0_of("f32" if kind == "hf32" else kind), chip.macs_per_cycle[kind]
    padded = round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * round_up(k, c0)
    return Cost(ceil_div(padded, rate), m * n * k, rate, chip.mmad_latency)


def simd(chip: Chip, executed: Mapping[str, int]) -> Cost:
    """`executed` counts each op. Loads, stores and arithmetic overlap one another."""
    loads = stores = arithmetic = work = 0
    for name, count in executed.items():
        cycles = count * chip.vector_cycles.get(name, 1)
        if name in _LOADS:
            loads += cycles
        elif name in _STORES:
            stores += cycles
        elif name[0] == "v" and name not in _NO_ARITHMETIC:
            arithmetic, work = arithmetic + cycles, work + count
    fills = chip.vector_latency * (1 + executed.get("mem_bar", 0))
    return Cost(fills + max(loads, stores, arithmetic), work, 1)


def simt(chip: Chip, executed: Mapping[str, int], touches: Sequence["Touch"]) -> Cost:
    """Arithmetic overlaps memory. Threads side by side share a request where they share a line of GM."""
    work, line = sum(executed.values()), chip.gm.line_bytes
    requests = distinct = 0.0
    in_gm = [touch for touch in touches if touch.region.allocation.space == "gm"]
    for touch in in_gm:
        lines = touch.starts[:_SAMPLED_THREADS] // line
        changes = np.diff(lines, prepend=-1) != 0
        changes[:: chip.simt_lanes] = True
        count = np.count_nonzero(changes) / len(lines) * len(touch.starts)
        requests += count
        distinct += count if touch.footprint.count else 0  # scattered lines are taken to be in L2
    waits = len({id(touch.op) for touch in in_gm}) * chip.routes["gm", "ub"].latency
    cycles = ceil(max(work / chip.simt_lanes, requests * chip.simt_request_cycles))
    return Cost(chip.vector_latency + waits + cycles, work, chip.simt_lanes, 0, round(distinct * line))
