import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.requirements import cube_work, few_scalar_accesses, uses

TILE_M, N, K = 32, 64, 64
VECTOR_CORES = ["AIV0", "AIV1"]


def kinds(run, core, pipe):
    """Returns the copies and the cross-core signals of one pipe, in order."""
    wanted = ("copy", "cross_set", "cross_wait")
    return [each.kind for each in run.instructions(core=core, pipe=pipe) if each.kind in wanted]


def primed(writes, run):
    sets = sorted((each.core, each.label) for each in run.instructions("cross_set") if not each.loops)
    return sets == [(core, "ub_free") for core in VECTOR_CORES] or None


def case(name, m):
    tiles = -(-m // TILE_M)

    def replied(writes, run):
        """Each core's MTE3 ends every tile with a set. The one that primes may be on any pipe."""
        for half, core in enumerate(VECTOR_CORES):
            sizes = [min(TILE_M, m - start) for start in range(0, m, TILE_M)]
            wanted = [kind for rows in sizes for kind in ["copy"] * (rows > half) + ["cross_set"]]
            if kinds(run, core, "MTE3") not in (wanted, ["cross_set", *wanted]):
                return None
        return True

    def handed_over(writes, run):
        return (
            kinds(run, "AIC", "FIX") == ["cross_wait", "copy", "cross_set"] * tiles + ["cross_wait"] or None
        )

    return Case(
        name,
        [
            Input("a", "f16", (m, K), dynamic=True),
            Input("b", "f16", (K, N), dynamic=True),
            Output("y", "f32", (m, N), dynamic=True, tolerance=Tolerance(absolute=1e-4)),
        ],
        inputs=lambda rng: {"a": rng.uniform(-1, 1, (m, K)), "b": rng.uniform(-1, 1, (K, N))},
        reference=lambda data: {"y": np.maximum(data.a.astype(np.float64) @ data.b, 0)},
        checkpoints=[Checkpoint(1, primed), Checkpoint(2, replied), Checkpoint(3, handed_over)],
        requirements=[cube_work(m * N * K), uses("copy", source="l0c", target="ub"), few_scalar_accesses(64)],
    )


CASES = [
    case("one-tile", 32),
    case("one-row", 1),
    case("last-tile-of-one-row", 65),
    case("eight-tiles", 247),
]


def random_case(rng):
    m = any_size(rng, 8 * TILE_M, TILE_M)
    return case(f"{m} rows", m)
