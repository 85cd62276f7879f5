from collections import Counter

import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, any_size
from grader.requirements import busy_blocks, few_scalar_accesses, vector_work

LANES, TILE = 64, 1024


def padded_sum(data, kept=None):
    total = (data.x.astype(np.float64) + data.y)[:kept]
    return {"z": np.pad(total, (0, len(data.x) + -len(data.x) % LANES - len(total)))}


MISTAKES = {
    "tail-zeroed": lambda data: padded_sum(data, len(data.x) // LANES * LANES),
    "all-zero": lambda data: padded_sum(data, 0),
}


def covered(writes, run):
    """The adds store as many bytes as Z has, and so do the copies out."""
    stored = Counter()
    for instruction in run.instructions():
        stored[instruction.pipe] += sum(write.size for write in instruction.writes)
    return (run.finished and stored["VECTOR"] == stored["MTE3"] == run.result("z").nbytes) or None


def case(name, length, blocks):
    registers = -(-length // LANES)
    requirements = [vector_work(registers), few_scalar_accesses(64)]
    requirements += [busy_blocks(blocks)] * (length > 2 * blocks * TILE)

    def dealt_out(writes, run):
        raced = any(diagnostic.code == "race" for diagnostic in run.diagnostics)
        return (covered(writes, run) and not raced and not any(unmet(run) for unmet in requirements)) or None

    def masked(writes, run):
        return (
            run.passed and np.array_equal(run.result("z"), padded_sum(run.data)["z"].astype("f4"))
        ) or None

    return Case(
        name,
        [
            Input("x", "f32", (length,), dynamic=True),
            Input("y", "f32", (length,), dynamic=True),
            Output("z", "f32", (registers * LANES,), dynamic=True),
        ],
        inputs=lambda rng: {"x": rng.standard_normal(length), "y": rng.standard_normal(length)},
        reference=padded_sum,
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[Checkpoint(1, covered), Checkpoint(2, dealt_out), Checkpoint(3, masked)],
        requirements=requirements,
    )


CASES = [
    case("whole-tiles", 2 * TILE, blocks=1),
    case("short-tile", TILE + 3 * LANES, blocks=1),
    case("short-register", TILE + 3 * LANES + 21, blocks=1),
    case("one-element", 1, blocks=1),
    case("four-blocks", 11 * TILE - 1, blocks=4),
    case("idle-blocks", 2 * TILE + 1, blocks=5),
]


def random_case(rng):
    length, blocks = any_size(rng, 12 * TILE, LANES, TILE), int(rng.integers(1, 6))
    return case(f"length {length} on {blocks} blocks", length, blocks)
