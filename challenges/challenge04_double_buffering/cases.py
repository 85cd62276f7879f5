from itertools import combinations

import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, any_size
from grader.checkpoints import hands_over
from grader.requirements import few_scalar_accesses, overlap, vector_work

LANES, TILE = 64, 2048


def separate_buffers(writes, run):
    """The copies of the first two tiles go to four places that share no byte."""
    copies = [each for each in run.instructions(pipe="MTE2") if each.reads or each.writes][:4]
    places = [write for copy in copies for write in copy.writes]
    shared = any(one.overlaps(other) for one, other in combinations(places, 2))
    return (len(copies) == min(4, 2 * -(-len(run.data.x) // TILE)) and not shared) or None


def case(name, length):
    requirements = [vector_work(length // LANES), few_scalar_accesses(64)]
    # The last tile has no later one to run beside, so a short vector proves nothing.
    requirements += [overlap("vector.MTE2", "vector.VECTOR", share=0.75)] * (length > 16 * TILE)

    def handed_back(writes, run):
        """One flag's four uses can only be judged together. They leave at most the last sets over."""
        faults = {diagnostic.key for diagnostic in run.diagnostics} - {"unbalanced-sync.left-set"}
        safe = not faults and hands_over("MTE3", "MTE2")(writes, run)
        return (safe and not any(unmet(run) for unmet in requirements)) or None

    def drained(writes, run):
        return (run.passed and handed_back(writes, run)) or None

    checks = [separate_buffers, handed_back, handed_back, handed_back, drained]
    return Case(
        name,
        [
            Input("x", "f32", (length,), dynamic=True),
            Input("y", "f32", (length,), dynamic=True),
            Output("z", "f32", (length,), dynamic=True),
        ],
        inputs=lambda rng: {"x": rng.standard_normal(length), "y": rng.standard_normal(length)},
        reference=lambda data: {"z": data.x.astype(np.float64) + data.y},
        checkpoints=[Checkpoint(number, check) for number, check in enumerate(checks, 1)],
        requirements=requirements,
    )


CASES = [
    case("six-tiles", 6 * TILE),
    case("one-short-tile", 100),
    case("two-tiles", 2 * TILE),
    case("long-and-odd", 20 * TILE + 77),
]


def random_case(rng):
    length = any_size(rng, 20 * TILE, TILE)
    return case(f"length {length}", length)
