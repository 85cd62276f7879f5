"""What each kind of instruction costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil

import numpy as np

from simulator.isa.chips import Chip, Route
from simulator.isa.footprint import Footprint
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, round_up
from simulator.machine.memory.operands import Accessor
from simulator.trace.conflicts import Conflict

ISSUE_CYCLES = 2
_LOADS = frozenset({"vload", "vgather", "mask_load", "load"})
_STORES = frozenset({"vstore", "vstore_scattered", "mask_store", "store"})
_NO_ARITHMETIC = _LOADS | _STORES | {"vkeep", "vsplat"}  # masking and splatting are parts of other ops
_SAMPLED_THREADS = 1024


@dataclass(slots=True)
class Cost:
    cycles: int  # for which the pipe can serve nothing else
    work: int  # see `Event`
    peak: float
    latency: int = 0  # until the result is there; the pipe meanwhile serves its next instruction
    gm_bytes: int = 0
    in_l2: bool = False
    # What it adds to its pipe's `Usage`. These bytes are not rounded up to lines.
    hbm_bytes: int = 0
    l2_bytes: int = 0
    operations: int = 0
    least_cycles: float = 0
    conflicts: tuple[Conflict, ...] = ()


def transfer(chip: Chip, route: Route, size: int, targets: int, in_gm: Accessor | None) -> tuple[Cost, Cost]:
    """`size` bytes go to each of the targets at once. Returns the costs of an L2 miss and of a hit."""
    memory, rate = chip.gm, route.bytes_per_cycle
    if in_gm is None:
        cost = Cost(ceil_div(size, rate), size * targets, rate * targets, route.latency)
        return cost, cost
    footprint, line = in_gm.footprint, memory.line_bytes
    moved = round_up(footprint.width, line) * footprint.count or round_up(footprint.size(), line)
    miss, hit = (
        Cost(max(ceil_div(moved, link), memory.transfer_cycles), size, rate, route.latency, moved, in_l2)
        for link, in_l2 in ((rate if in_gm.writes else memory.miss_per_cycle, False), (rate, True))
    )
    miss.hbm_bytes = hit.l2_bytes = footprint.size()
    return miss, hit


def mmad(chip: Chip, kind: str, m: int, n: int, k: int) -> Cost:
    c0, rate = c0_of("f32" if kind == "hf32" else kind), chip.macs_per_cycle[kind]
    padded = round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * round_up(k, c0)
    work, cycles = m * n * k, ceil_div(padded, rate)
    return Cost(cycles, work, rate, chip.mmad_latency, operations=2 * work, least_cycles=work / rate)


def is_vector_arithmetic(name: str) -> bool:
    return name[0] == "v" and name not in _NO_ARITHMETIC


def simd(chip: Chip, executed: Mapping[str, int], operations: int, bank_turns: int = 0) -> Cost:
    """`executed` counts each op. Loads, stores and arithmetic overlap. `bank_turns` hold up the first two."""
    loads = stores = arithmetic = work = 0
    for name, count in executed.items():
        cycles = count * chip.vector_cycles.get(name, 1)
        if name in _LOADS:
            loads += cycles
        elif name in _STORES:
            stores += cycles
        elif is_vector_arithmetic(name):
            arithmetic, work = arithmetic + cycles, work + count
    fills = chip.vector_latency * (1 + executed.get("mem_bar", 0))
    cycles = fills + max(max(loads, stores) + bank_turns, arithmetic)
    return Cost(cycles, work, 1, operations=operations, least_cycles=work)


class Requests:
    """Counts a SIMT function's requests to GM. Threads side by side share one where they share a line."""

    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self.ops: set[int] = set()
        self.count = self.distinct = 0.0
        self.hbm_bytes = self.l2_bytes = 0

    def add(self, op: int, starts: np.ndarray, footprint: Footprint) -> None:
        """Takes the threads' addresses for one access. `op` identifies the load or store that made it."""
        lines = starts[:_SAMPLED_THREADS] // self._chip.gm.line_bytes
        changes = np.diff(lines, prepend=-1) != 0
        changes[:: self._chip.simt_lanes] = True
        count = np.count_nonzero(changes) / len(lines) * len(starts)
        self.ops.add(op)
        self.count += count
        if footprint.count:  # Scattered lines are taken to be in L2.
            self.distinct += count
            self.hbm_bytes += footprint.size()
        else:
            self.l2_bytes += footprint.moved_bytes()


def simt(chip: Chip, work: int, requests: Requests, operations: int) -> Cost:
    """`work` counts the ops of all threads. Arithmetic overlaps memory."""
    waits = len(requests.ops) * chip.routes["gm", "ub"].latency
    cycles = ceil(max(work / chip.simt_lanes, requests.count * chip.simt_request_cycles))
    cost = Cost(chip.vector_latency + waits + cycles, work, chip.simt_lanes)
    cost.gm_bytes = round(requests.distinct * chip.gm.line_bytes)
    cost.hbm_bytes, cost.l2_bytes = requests.hbm_bytes, requests.l2_bytes
    cost.operations, cost.least_cycles = operations, operations / chip.simt_lanes
    return cost
