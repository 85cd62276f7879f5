"""What each kind of instruction costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, gcd

from simulator.isa.chips import Chip, Route
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, round_up
from simulator.machine.memory.operands import Accessor
from simulator.trace.conflicts import Conflict

ISSUE_CYCLES = 2
LOADS = frozenset({"vload", "vgather", "mask_load", "load"})
STORES = frozenset({"vstore", "vstore_scattered", "mask_store", "store"})
_NO_ARITHMETIC = LOADS | STORES | {"vkeep", "vsplat"}  # masking and splatting are parts of other ops
_SLOW_ON_HALVES = frozenset({"vexp", "vlog", "vsqrt", "vdiv", "vgather"})


@dataclass(slots=True)
class Cost:
    cycles: int  # for which the pipe can serve nothing else
    work: int  # see `Event`
    peak: float
    latency: int = 0  # until the result is there; the pipe meanwhile serves its next instruction
    gm_bytes: int = 0
    in_l2: bool = False
    writes_gm: bool = False
    # What it adds to its pipe's `Usage`. These bytes are not rounded up to lines.
    hbm_bytes: int = 0
    l2_bytes: int = 0
    operations: int = 0
    least_cycles: float = 0
    conflicts: tuple[Conflict, ...] = ()


def transfer(
    chip: Chip,
    route: Route,
    size: int,
    targets: int,
    in_gm: Accessor | None,
    joins_rows: bool,
) -> tuple[Cost, Cost]:
    """`size` bytes go to each of the targets at once. Returns the costs if HBM takes part, and if not.

    With `joins_rows`, rows that lie in one line of GM share a request.
    """
    memory, rate = chip.gm, route.bytes_per_cycle
    if in_gm is None:
        cost = Cost(ceil_div(size, rate), size * targets, rate * targets, route.latency)
        return cost, cost
    footprint = in_gm.footprint
    rows, width = (footprint.count, footprint.width) if footprint.count else (1, footprint.size())
    crossed = _crossed_bytes(width, footprint.stride, memory.alignment)
    if joins_rows and 0 < footprint.stride < memory.request_bytes:
        rows, width, crossed = 1, footprint.stop - footprint.start, 0
    request = round_up(width, memory.request_bytes)
    if rows > 1 and footprint.stride:  # Rows that lie close together leave no line between them unused.
        request = min(request, round_up(footprint.stride, memory.line_bytes))
    requested = rows * (request + crossed)
    lines = rows * (round_up(width, memory.line_bytes) + crossed)
    moved = lines + (requested - lines) * memory.unused_cost
    if route.pipe == "FIX" and footprint.stride % BLOCK_BYTES:
        moved *= memory.ragged_fixpipe_cost
    cycles = max(ceil(moved / rate + rows * memory.row_cycles), memory.transfer_cycles)
    hit = Cost(cycles, size, rate, route.latency, requested, in_l2=True, l2_bytes=footprint.size())
    miss = Cost(cycles, size, rate, route.latency, writes_gm=in_gm.writes, hbm_bytes=footprint.size())
    miss.gm_bytes = ceil(max(lines, requested * memory.hbm_per_cycle / memory.l2_per_cycle))
    if not in_gm.writes:
        miss.cycles = max(cycles, ceil(moved / memory.miss_per_cycle))
        miss.latency += memory.miss_latency
    return miss, hit


def _crossed_bytes(width: int, pitch: int, line: int) -> int:
    """Returns the bytes of the further line that a row touches on average, if it can start inside a line."""
    step = gcd(pitch, line)
    return round_up(width, step) + line - step - round_up(width, line)


def mmad(chip: Chip, kind: str, m: int, n: int, k: int) -> Cost:
    c0, rate = c0_of("f32" if kind == "hf32" else kind), chip.macs_per_cycle[kind]
    padded = round_up(m, FRACTAL_ROWS) * round_up(n, FRACTAL_ROWS) * round_up(k, c0)
    work, cycles = m * n * k, ceil_div(padded, rate)
    return Cost(cycles, work, rate, chip.mmad_latency, operations=2 * work, least_cycles=work / rate)


def is_vector_arithmetic(name: str) -> bool:
    return name[0] == "v" and name not in _NO_ARITHMETIC


def per_register(chip: Chip, name: str, dtype: str) -> int:
    """Some ops take as long for each element, however many a register holds."""
    cycles = chip.vector_cycles.get(name, 1)
    return cycles * max(4 // size_of(dtype), 1) if name in _SLOW_ON_HALVES else cycles


def simd(chip: Chip, executed: Mapping[str, int], operations: int, cycles: int) -> Cost:
    """`executed` counts each op."""
    work, peak = (
        sum(count for name, count in executed.items() if is_vector_arithmetic(name)),
        chip.vector_issues,
    )
    return Cost(cycles, work, peak, operations=operations, least_cycles=work / peak)
