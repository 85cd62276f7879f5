import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.checkpoints import hands_over
from grader.requirements import few_scalar_accesses, overlap, vector_work

LANES, TILE = 64, 2048


def case(name, length):
    requirements = [vector_work(length // LANES), few_scalar_accesses(64)]
    # The last tile has no later one to run beside, so a short vector proves nothing.
    if length > 16 * TILE:
        requirements += [overlap(f"vector.{pipe}", "vector.VECTOR", share=0.75) for pipe in ("MTE2", "MTE3")]

    def guards(*pairs):
        def check(writes, run):
            only_races = all(diagnostic.code == "race" for diagnostic in run.diagnostics)
            ordered = only_races and all(hands_over(*pair)(writes, run) for pair in pairs)
            # While races remain, a lock of another TODO may be what holds the pipes up.
            serial = run.passed and any(unmet(run) for unmet in requirements)
            return (ordered and not serial) or None

        return check

    inward, outward = [("MTE2", "VECTOR"), ("VECTOR", "MTE2")], [("VECTOR", "MTE3"), ("MTE3", "VECTOR")]
    return Case(
        name,
        [
            Input("x", "f32", (length,), dynamic=True),
            Input("g", "f32", (length,), dynamic=True),
            # The sign of a zero depends on how ReLU is written, and does not count.
            Output("y", "f32", (length,), dynamic=True, tolerance=Tolerance(relative=2e-7)),
        ],
        inputs=lambda rng: {"x": rng.standard_normal(length), "g": rng.standard_normal(length)},
        reference=lambda data: {"y": np.maximum(data.x, 0).astype(np.float64) * data.g},
        checkpoints=[
            Checkpoint(1, guards(*inward)),
            Checkpoint(2, guards(*outward)),
            Checkpoint(3, guards(*inward, *outward)),
        ],
        requirements=requirements,
    )


CASES = [case("five-tiles", 5 * TILE), case("one-short-tile", 100), case("long", 19 * TILE + 77)]


def random_case(rng):
    length = any_size(rng, 20 * TILE, TILE)
    return case(f"length {length}", length)
