"""What each kind of instruction costs."""

from collections.abc import Mapping
from dataclasses import dataclass

from simulator.isa.chips import Chip, Route
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, round_up
from simulator.machine.memory.operands import Accessor
from simulator.trace.conflicts import Conflict

ISSUE_CYCLES = 2
_LOADS = frozenset({"vload", "vgather", "mask_load", "load"})
_STORES = frozenset({"vstore", "vstore_scattered", "mask_store", "store"})
_NO_ARITHMETIC = _LOADS | _STORES | {"vkeep", "vsplat"}  # masking and splatting are parts of other ops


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
