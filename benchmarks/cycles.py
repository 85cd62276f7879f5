"""Sets our estimated times beside some of the vendor's measurements that the model was fitted to.

    python benchmarks/cycles.py

The measurements are Huawei's, from the best-practice examples of the asc-devkit repository.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
from itertools import combinations
from typing import NamedTuple

import timed_950 as on_950
import timed_a2 as on_a2
from timed import Timed


class Row(NamedTuple):
    kernel: str
    measured: float  # microseconds
    ours: Timed


MILLIONS = 1 << 21

# Families of rows, whose order is compared.
FAMILIES = {
    "950, f16 add of 8192²": [
        Row("1 core, 4096 a piece", 8924.021, on_950.vector_add(1, 4096, 1, share=16)),
        Row("64 cores, 4096 a piece", 310.489, on_950.vector_add(64, 4096, 1)),
        Row("21760 a piece", 251.684, on_950.vector_add(64, 21760, 1)),
        Row("double buffer", 247.665, on_950.vector_add(64, 21120, 2)),
    ],
    "A2, f16 add of 8192²": [
        Row("1 core, 4096 a piece", 6909.6, on_a2.vector_add(1, 4096, 1, share=16)),
        Row("48 cores, 4096 a piece", 306.58, on_a2.vector_add(48, 4096, 1)),
        Row("16384 a piece", 268.5, on_a2.vector_add(48, 16384, 1)),
        Row("double buffer", 264.02, on_a2.vector_add(48, 16384, 2)),
        Row("bypassing L2", 187.68, on_a2.vector_add(48, 16384, 2, bypass=True)),
    ],
    "A2, matmul of 8192³": [
        Row("f16", 4121.16, on_a2.matmul(with_gelu=False)),
        Row("f16, then GELU through GM", 4236.944, on_a2.matmul(with_gelu=True)),
    ],
    "950, matmul of 8192³": [
        Row("f16", 2572.047, on_950.matmul(64, 4)),
        Row("MX FP4, scales with each load", 750.219, on_950.matmul(256, 2, 1)),
        Row("MX FP4, scales with every fourth", 693.283, on_950.matmul(256, 2, 4)),
    ],
    # From grid_dim_config. The launches of simd_simt_grid_dim_config take longer; see docs/cycles.md.
    "950, empty SIMT kernel": [
        Row(f"blocks: {blocks}", measured, on_950.gather(blocks, 0))
        for blocks, measured in ((1, 1.221), (64, 2.173), (1024, 16.422))
    ],
    "950, SIMT gather of 2²¹": [
        Row(f"blocks: {blocks}", measured, on_950.gather(blocks, MILLIONS))
        for blocks, measured in ((32, 110.54), (64, 58.583), (1024, 78.289))
    ],
    "950, SIMT gather of 16384": [
        Row(f"blocks: {blocks}", measured, on_950.gather(blocks, 16384, min(2048, 16384 // blocks)))
        for blocks, measured in ((4, 10.831), (8, 6.569), (16, 4.5), (32, 3.696), (64, 4.133))
    ],
    "950, 12288² into UB": [
        Row("tiles of 1 x 64", 884.06, on_950.copy_in("ub", 1, 64, share=16)),
        Row("64 x 64", 208.64, on_950.copy_in("ub", 64, 64)),
        Row("64 x 1024", 188.52, on_950.copy_in("ub", 64, 1024)),
        Row("each quarter four times", 354.95, on_950.copy_in("ub", 64, 1024, passes=4)),
        Row("the whole four times", 741.58, on_950.copy_in("ub", 64, 1024, passes=4, parts=1)),
    ],
    "950, 12288² into L1": [
        Row("tiles of 64 x 64", 245.1, on_950.copy_in("l1", 64, 64)),
        Row("64 x 256", 190.52, on_950.copy_in("l1", 64, 256)),
        Row("each quarter four times", 390.347, on_950.copy_in("l1", 64, 1024, passes=4)),
    ],
}


def table(families: dict[str, list[Row]]) -> None:
    print("| Family | Kernel | Measured, µs | Estimated, µs | Error |\n|---|---|--:|--:|--:|")
    errors, in_order = [], []
    for family, rows in families.items():
        times = []
        for kernel, measured, ours in rows:
            times.append((measured, estimated := ours.microseconds()))
            errors.append(abs(estimated / measured - 1))
            figures = f"{estimated:.1f} | {estimated / measured - 1:+z.0%}"
            print(f"| {family} | {kernel} | {measured:.1f} | {figures} |", flush=True)
            family = ""
        pairs = combinations(sorted(times), 2)
        in_order += [fast[1] < slow[1] for fast, slow in pairs if slow[0] > 1.1 * fast[0]]
    print(
        f"\nThe median error is {statistics.median(errors):.1%}, and the worst {max(errors):.0%}. "
        f"Of the {len(in_order)} pairs in a family that differ by more\n"
        f"than 10%, {sum(in_order)} are in the right order.\n"
    )


if __name__ == "__main__":
    table(FAMILIES)
