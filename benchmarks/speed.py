"""Times the simulator, with every check on, beside its peers and beside itself at ten times the work.

    pip install -e ".[benchmark]" && python benchmarks/speed.py [peers] [gather] [scaling] [large] [cold]

The two sides of each ratio take turns, so that a busy machine slows both. It needs Linux or macOS.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as under `grade`

import argparse
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cold_start
import numpy as np
import workloads
from workloads import Workload

from simulator.trace.events import Trace


class Row(NamedTuple):
    work: str
    detail: str
    figure: float
    target: float
    at_least: bool = False

    def __str__(self) -> str:
        met = self.figure >= self.target if self.at_least else self.figure <= self.target
        target = f"{'≥' if self.at_least else '≤'} {self.target:g}{'' if met else ', missed'}"
        return f"| {self.work} | {self.detail} | {self.figure:.1f} | {target} |"


def checked(workload: Workload) -> Callable[[], Trace]:
    trace = workload.launch()
    if trace.diagnostics or not workload.is_right():
        sys.exit(f"{trace.kernel} is wrong: {trace.diagnostics}")
    return workload.launch


def compare(first: Callable[[], object], second: Callable[[], object], rounds: int) -> tuple[str, float]:
    """Returns the median times in words, and the median of first over second."""

    def seconds(work: Callable[[], object]) -> float:
        work()  # so that it does not find the processor's caches as the other left them
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    pairs = [(seconds(first), seconds(second)) for _ in range(rounds)]
    medians = [1000 * statistics.median(times) for times in zip(*pairs, strict=True)]
    return "{:.1f} ms / {:.1f} ms".format(*medians), statistics.median(a / b for a, b in pairs)


def against_peers() -> Iterator[Row]:
    import peers

    for size, rounds in ((256, 21), (1024, 3)):
        ours, arrays = checked(workloads.matmul_add_relu(size)), workloads.matmul_arrays(size)
        for name, build, target in (("Triton", peers.on_triton, 8), ("Pallas", peers.on_pallas, 15)):
            peer = build(*arrays)
            if not workloads.is_matmul_add_relu(peer(), *arrays):
                sys.exit(f"{name} is wrong")
            yield Row(f"ReLU(A @ B + X), {size}³: {name} over us", *compare(peer, ours, rounds), target, True)


def gather() -> Iterator[Row]:
    table, indices = workloads.gather_arrays(1_000_000)
    ours = checked(workloads.gather(1_000_000))
    yield Row(
        "SIMT gather of a million, over `np.take`", *compare(ours, lambda: np.take(table, indices), 21), 30
    )


def peak_megabytes(launch: Callable[[], Trace]) -> float:
    """Leaves out the tensors' shadow, which says for each of their bytes whether it is written."""
    tracemalloc.start()
    trace = launch()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    shadow = sum(tensor.size for tensor in trace.allocations if tensor.space == "gm" and not tensor.preset)
    return (peak - shadow - sum(flags.nbytes for flags in trace.unwritten.values())) / 1e6


def scaling() -> Iterator[Row]:
    for name, parameter, count in (
        ("ops", "unrolled", 100),
        ("trips", "trips", 2000),
        ("blocks", "blocks", 200),
    ):
        small, large = (checked(workloads.doubling(**{parameter: n})) for n in (count, 10 * count))
        times, ratio = compare(large, small, 3)
        memory = f"{peak_megabytes(large):.1f} MB / {peak_megabytes(small):.1f} MB"
        yield Row(f"{10 * count} {name} over {count}", f"{times}; {memory}", ratio, 12)


def large() -> Iterator[Row]:
    code = "import speed; speed.checked(speed.workloads.matmul_add_relu(4096, 32))"
    os.environ["PYTHONPATH"] = str(Path(__file__).resolve().parent)
    seconds, megabytes = cold_start.measure([sys.executable, "-c", code])
    yield Row("4096³ on 32 blocks: GB", f"{seconds:.0f} s, with the check of its result", megabytes / 1000, 2)


def cold() -> Iterator[Row]:
    ours, megabytes, baseline = cold_start.medians(cold_start.solutions("challenge09")[0], 21)
    detail = f"{ours * 1000:.0f} ms / {baseline * 1000:.0f} ms; {megabytes:.0f} MB"
    yield Row("Cold `grade challenge09`, over `import numpy`", detail, ours / baseline, 3)


# A child's peak memory counts from its parent's, so those that measure it come first.
PARTS = {"cold": cold, "large": large, "gather": gather, "scaling": scaling, "peers": against_peers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    wanted = parser.parse_args().parts or PARTS
    if unknown := set(wanted).difference(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    print("| Work | Measured | Figure | Target |\n|---|---|---|---|")
    for part in (part for name, part in PARTS.items() if name in wanted):
        for row in part():
            print(row, flush=True)


if __name__ == "__main__":
    main()
