"""One table per chip: cores, memories, copy routes, ordering rules and the rates behind cycle estimates."""

from collections.abc import Mapping
from typing import NamedTuple

KIB = 1024
MIB = KIB * KIB
SPACES = ("gm", "l1", "l0a", "l0b", "l0c", "ub", "l0a_mx", "l0b_mx", "bt", "fb", "l0b_index")
PIPES = ("SCALAR", "MTE2", "MTE1", "CUBE", "FIX", "VECTOR", "MTE3")


class Space(NamedTuple):
    core: str  # "cube" or "vector": the kind of core that owns one
    capacity: int
    alignment: int
    reserved: int = 0  # further bytes, which the vendor keeps for its compiler and library


class Route(NamedTuple):
    core: str
    pipe: str
    layouts: tuple[tuple[str, str], ...]  # legal (source, destination) pairs
    bytes_per_cycle: int
    latency: int


class GlobalMemory(NamedTuple):
    """Rates are bytes per cycle."""

    hbm_per_cycle: int  # for the whole chip
    l2_per_cycle: int  # likewise
    miss_per_cycle: int  # for one core that reads what L2 lacks
    line_bytes: int  # the least that HBM moves
    transfer_cycles: int  # the least that a transfer costs
    l2_bytes: int
    request_bytes: int  # L2 serves each row of a transfer in such pieces
    unused_cost: float  # what the unused lines of a request cost the core, against used ones
    ragged_fixpipe_cost: float  # of Fixpipe's rows whose pitch is not whole blocks, against others
    row_cycles: float  # what a core spends on each row besides
    alignment: int  # rows whose pitch is no multiple of it cross more lines
    miss_latency: int  # on top of the route's
    turning_cost: float  # of a write to HBM after a read from it, against one after a write
    lead: float  # the part of a transfer that may use its block's share of the time just before it


class ScalarRates(NamedTuple):
    """The cycles of the scalar unit, besides those that issue an instruction."""

    queue: int  # to allocate, queue, take or free a tensor
    matmul_load: int = 110  # for each tile that a `Matmul` object loads into L1 or L0
    ub_load: int = 31  # with the arithmetic on its result
    cache_hit: int = 4  # an access to a line of GM that the data cache holds
    cache_miss: int = 300
    store_miss: int = 30  # a store does not wait for its line, but only a few can be on their way
    cache_bytes: int = 16 * KIB


class Banks(NamedTuple):
    """UB's blocks go to the groups of banks in turn."""

    groups: int
    # If set, each such part of UB has one bank of every group, and all operands of an instruction compete.
    section_bytes: int = 0
    subbank_bytes: int = 0  # the unit of gathers, scatters and threads


class RegisterRates(NamedTuple):
    """The costs of SIMD functions, in cycles."""

    latency: int  # of an op
    latencies: Mapping[str, int]  # where it differs
    forwarded: float  # another op gets the result so much earlier
    access: float  # what a load or a store adds to a chain of ops
    strided: float  # for which a strided load or store holds UB
    dispatched: int  # the ops that enter the window in one cycle
    window: int  # the ops that can be under way at once
    partial_rounds: float  # of a loop, which are under way besides those that fill the window
    loop_start: float
    barrier: float
    wide_division: int  # of integers of 64 bits, which is a routine of many ops


class ThreadRates(NamedTuple):
    """The costs of SIMT threads, in cycles. A request is a warp's access to one line of GM."""

    op: float  # of a warp
    turn: float  # of UB's banks
    miss: float  # a load's request that goes to L2
    hit: float  # one that the data cache serves
    store: float  # for each 4 bytes that a thread stores
    op_latency: float
    near_latency: float  # of UB and of the data cache
    load_latency: float
    store_latency: float
    barrier: float
    call: int
    cold_load: int  # once on each core, for its threads' first load from GM
    restart: int  # for a block that starts threads on a core that another block has left
    ub_atomic: tuple[float, float]  # for each thread: if its result is not used, and if it is
    atomic: int  # on one line of GM, for each thread
    merged_atomic: int  # likewise for a warp, if it takes 32 bits and its result is not used
    atomic_trip: int  # what a core adds to each of its own
    atomic_neighbour: float  # the part of an atomic's time for which it also holds the lines beside it
    cache_bytes: tuple[int, int]  # the least and the most; it gets what the kernel leaves of UB
    ops: Mapping[str, int]  # what counts as more than one op


# The source of each rate, and which are fitted, is in docs/cycles.md.
THREADS = ThreadRates(
    op=0.25,
    turn=2,
    miss=2.75,
    hit=1.1,
    store=3.2,
    op_latency=2.9,
    near_latency=8,
    load_latency=525,
    store_latency=440,
    barrier=30,
    call=240,
    cold_load=1000,
    restart=500,
    ub_atomic=(1.5, 1.8),
    atomic=287,
    merged_atomic=70,
    atomic_trip=60,
    atomic_neighbour=0.22,
    cache_bytes=(32 * KIB, 128 * KIB),
    ops={
        "div_by_constant": 3,
        "div": 32,
        "div64": 96,
        **dict.fromkeys(("shuffle", "vote"), 4),
        **dict.fromkeys(("fdiv", "sqrt", "exp", "exp2", "log", "log2", "log10", "pow", "reduce"), 10),
        **dict.fromkeys(("fmod", "remainder", "cbrt", "expm1", "log1p", "sin", "cos", "tan"), 40),
        **dict.fromkeys(("erf", "erfc", "sinh", "cosh", "tanh", "asin", "acos", "atan", "atan2"), 40),
        "large_angle": 910,
    },
)


class Chip(NamedTuple):
    name: str
    title: str
    ai_cores: int
    clock_ghz: float
    pipes: Mapping[str, tuple[str, ...]]  # by kind of core
    # What a conflict between two instructions of one pipe is: "error", "warning", or absent if ordered.
    same_pipe_conflict: Mapping[str, str]
    spaces: Mapping[str, Space]
    routes: Mapping[tuple[str, str], Route]  # by (source, destination)
    simt_ub_capacity: int
    cross_flag_limit: int
    flag_latency: int
    cross_flag_latency: int  # within a block
    all_cores_latency: int  # of a flag that joins all blocks
    matmul_message_latency: int  # between a vector core and the cube core that serves its `Matmul`
    macs_per_cycle: Mapping[str, int]  # by operand type; "hf32" for rounded f32
    mmad_latency: int
    vector_latency: int
    vector_cycles: Mapping[str, int]  # per register, where it is not 1
    vector_issues: int  # arithmetic ops that can start in one cycle
    scalar: ScalarRates
    gm: GlobalMemory
    launch_cycles: int
    dispatch_cycles: int  # per block; blocks are handed out one after another
    mixed_dispatch_cycles: int  # more per block, if both kinds of cores work
    banks: Banks
    registers: RegisterRates | None = None
    l0a_layout: str = "zN"
    # An mmad onto at least this many waits for earlier ones, whatever the rule.
    ordered_mmad_fractals: int = 0
    absent_ops: frozenset[str] = frozenset()
    # Whether 16-bit floats saturate at the start of a kernel. None where the vendor's pages disagree.
    saturates: int | None = 0

    def can_write(self, core: str, space: str) -> bool:
        """Says whether a kind of core has a route into a memory on the chip."""
        return space != "gm" and any(to == space and by.core == core for (_, to), by in self.routes.items())


_TO_L1 = (
    ("RowMajor", "zN"),
    ("ColumnMajor", "nZ"),
    ("RowMajorMxScaleA", "zZMxScale"),
    ("ColMajorMxScaleA", "zZMxScale"),
    ("RowMajorMxScaleB", "nNMxScale"),
    ("ColMajorMxScaleB", "nNMxScale"),
)
_ROWS = (("RowMajor", "RowMajor"),)

# The source of each rate, and which are fitted, is in docs/cycles.md.
ASCEND_950 = Chip(
    name="ascend950",
    title="Ascend 950",
    ai_cores=32,
    clock_ghz=1.65,
    pipes={
        "cube": ("SCALAR", "MTE2", "MTE1", "CUBE", "FIX"),
        "vector": ("SCALAR", "MTE2", "VECTOR", "MTE3"),
    },
    same_pipe_conflict={"MTE2": "error", "MTE3": "error", "MTE1": "warning", "FIX": "warning"},
    spaces={
        "l1": Space("cube", 512 * KIB, 32),
        "l0a": Space("cube", 64 * KIB, 512),
        "l0b": Space("cube", 64 * KIB, 512),
        "l0c": Space("cube", 256 * KIB, 64),
        "l0a_mx": Space("cube", 4 * KIB, 32),
        "l0b_mx": Space("cube", 4 * KIB, 32),
        "ub": Space("vector", 248 * KIB, 32, reserved=8 * KIB),
        "bt": Space("cube", 4 * KIB, 64),
        "fb": Space("cube", 4 * KIB, 128),
    },
    routes={
        ("gm", "l1"): Route("cube", "MTE2", _TO_L1, 100, 280),
        ("l1", "l0a"): Route("cube", "MTE1", (("zN", "zN"), ("nZ", "zN")), 256, 20),
        ("l1", "l0b"): Route("cube", "MTE1", (("zN", "nZ"), ("nZ", "nZ")), 256, 20),
        ("l1", "l0a_mx"): Route("cube", "MTE1", (("zZMxScale", "zZMxScale"),), 32, 0),
        ("l1", "l0b_mx"): Route("cube", "MTE1", (("nNMxScale", "nNMxScale"),), 32, 0),
        ("l0c", "gm"): Route("cube", "FIX", (("L0Clayout", "RowMajor"),), 100, 180),
        ("l0c", "l1"): Route("cube", "FIX", (("L0Clayout", "zN"),), 128, 20),
        ("l0c", "ub"): Route(
            "cube", "FIX", (("L0Clayout", "RowMajor"), ("L0Clayout", "ColumnMajor")), 128, 20
        ),
        ("gm", "ub"): Route("vector", "MTE2", _ROWS, 100, 280),
        ("ub", "gm"): Route("vector", "MTE3", _ROWS, 100, 180),
        ("ub", "l1"): Route(
            "vector", "MTE3", (("RowMajor", "zN"), ("zN", "zN"), ("zNUnAlign", "zN")), 128, 20
        ),
        ("ub", "ub"): Route("vector", "VECTOR", (), 256, 20),
        ("l1", "ub"): Route("cube", "MTE1", (), 128, 20),
        ("l1", "bt"): Route("cube", "MTE1", (), 32, 20),
        ("l1", "fb"): Route("cube", "FIX", (), 32, 20),
    },
    simt_ub_capacity=216 * KIB,
    cross_flag_limit=15,
    flag_latency=1,
    cross_flag_latency=300,
    all_cores_latency=1500,
    matmul_message_latency=300,
    macs_per_cycle={
        "f32": 256,
        "hf32": 2048,
        "f16": 4096,
        "bf16": 4096,
        "i8": 8192,
        "f8e4m3fn": 8192,
        "f8e5m2": 8192,
        "hif8": 8192,
        "f4e2m1": 16384,
        "f4e1m2": 16384,
    },
    mmad_latency=92,
    vector_latency=26,
    vector_cycles={
        **dict.fromkeys(("vexp", "vlog", "vsqrt", "vdiv", "vpermute", "vcount_before"), 4),
        **dict.fromkeys(("vgather", "vstore_scattered", "vround"), 2),
        **{"vlog2": 5, "vlog10": 5, "vsqueeze": 5, "vhistogram": 8},
    },
    vector_issues=2,
    registers=RegisterRates(
        latency=7,
        latencies={
            **dict.fromkeys(("vmax", "vmin", "vselect"), 6),
            **dict.fromkeys(("vmul", "vmul_add"), 8),
            **dict.fromkeys(("vexp", "vlog", "vlog2", "vlog10", "vsqrt", "vdiv"), 17),
            **{"vbroadcast": 11, "vreduce": 16, "vreduce add": 22},
        },
        forwarded=3.5,
        access=5,
        strided=1.5,
        dispatched=8,
        window=92,
        partial_rounds=1.5,
        loop_start=4,
        barrier=9,
        wide_division=290,
    ),
    scalar=ScalarRates(queue=28),
    gm=GlobalMemory(
        hbm_per_cycle=970,
        l2_per_cycle=3400,
        miss_per_cycle=58,
        line_bytes=128,
        transfer_cycles=39,
        l2_bytes=128 * MIB,
        request_bytes=256,
        unused_cost=0.65,
        ragged_fixpipe_cost=2.5,
        row_cycles=0,
        alignment=128,
        miss_latency=220,
        turning_cost=1.25,
        lead=0.6,
    ),
    launch_cycles=1980,
    dispatch_cycles=24,
    mixed_dispatch_cycles=0,
    banks=Banks(8, subbank_bytes=8),
)

# A route with no layouts takes only strided instructions.
ATLAS_A2 = Chip(
    name="atlas_a2",
    title="Atlas A2",
    ai_cores=24,
    clock_ghz=1.85,
    pipes={
        "cube": ("SCALAR", "MTE2", "MTE1", "CUBE", "FIX", "MTE3"),
        "vector": ("SCALAR", "MTE2", "VECTOR", "MTE3"),
    },
    same_pipe_conflict=dict.fromkeys(("MTE2", "MTE3", "MTE1", "FIX", "CUBE", "VECTOR"), "error"),
    spaces={
        "l1": Space("cube", 512 * KIB, 32),
        "l0a": Space("cube", 64 * KIB, 512),
        "l0b": Space("cube", 64 * KIB, 512),
        "l0c": Space("cube", 128 * KIB, 64),
        "ub": Space("vector", 192 * KIB, 32),
        "bt": Space("cube", 1 * KIB, 64),  # the bias table
        "fb": Space("cube", 4 * KIB, 128),  # Fixpipe's scales
        "l0b_index": Space("cube", 16 * KIB, 128),  # of a sparse B
    },
    routes={
        ("gm", "l1"): Route("cube", "MTE2", _TO_L1[:2], 110, 155),
        ("gm", "l0a"): Route("cube", "MTE2", (), 110, 155),
        ("gm", "l0b"): Route("cube", "MTE2", (), 110, 155),
        ("l1", "l0a"): Route("cube", "MTE1", (), 256, 20),
        ("l1", "l0b"): Route("cube", "MTE1", (("zN", "nZ"), ("nZ", "nZ")), 128, 20),
        ("l1", "bt"): Route("cube", "MTE1", (), 32, 20),
        ("l1", "fb"): Route("cube", "FIX", (), 32, 20),
        ("l1", "l0b_index"): Route("cube", "MTE1", (), 128, 20),
        ("l1", "gm"): Route("cube", "MTE3", (), 75, 155),
        ("l0c", "gm"): Route("cube", "FIX", (("L0Clayout", "RowMajor"),), 75, 155),
        ("l0c", "l1"): Route("cube", "FIX", (("L0Clayout", "zN"),), 128, 20),
        ("gm", "ub"): Route("vector", "MTE2", _ROWS, 110, 155),
        ("ub", "gm"): Route("vector", "MTE3", _ROWS, 75, 155),
        ("ub", "ub"): Route("vector", "VECTOR", (), 256, 20),
    },
    simt_ub_capacity=0,
    cross_flag_limit=15,
    flag_latency=1,
    cross_flag_latency=1000,
    all_cores_latency=1500,
    matmul_message_latency=1300,
    macs_per_cycle={"f32": 1024, "hf32": 2048, "f16": 4096, "bf16": 4096, "i8": 8192},
    mmad_latency=60,
    vector_latency=22,
    vector_cycles={
        **dict.fromkeys(("vrsqrt", "vreciprocal"), 1),
        **dict.fromkeys(("vexp", "vlog", "vsqrt", "vmul_add_dst", "vsqueeze"), 2),
        **{"vgather_blocks": 3, "vdiv": 4, "vreduce": 7, "vgather": 13},
    },
    vector_issues=1,
    scalar=ScalarRates(queue=32),
    gm=GlobalMemory(
        hbm_per_cycle=770,
        l2_per_cycle=2700,
        miss_per_cycle=45,
        line_bytes=128,
        transfer_cycles=21,
        l2_bytes=192 * MIB,
        request_bytes=512,
        unused_cost=0,
        ragged_fixpipe_cost=1,
        row_cycles=2.1,
        alignment=512,
        miss_latency=200,
        turning_cost=1.65,
        lead=0.5,
    ),
    launch_cycles=3450,
    dispatch_cycles=24,
    mixed_dispatch_cycles=570,
    banks=Banks(16, section_bytes=64 * KIB),
    l0a_layout="zZ",
    ordered_mmad_fractals=10,
    saturates=None,
    absent_ops=frozenset({"simd", "simt", "native_simt", "lock", "unlock", "lock_buffers", "unlock_buffers"}),
)

CHIPS = {chip.name: chip for chip in (ASCEND_950, ATLAS_A2)}
