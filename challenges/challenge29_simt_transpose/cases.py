from itertools import combinations

import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Scalar, any_size
from grader.requirements import busy_blocks, busy_threads, few_requests, few_scalar_accesses, uses

TILE, FLOAT_BYTES = 32, 4


def accesses(run, tensor, side):
    return [
        a for call in run.instructions("simt") for a in getattr(call, side) if a.buffer.name == tensor.name
    ]


def read_once(run):
    """The threads of all blocks together read all of X, and no two blocks read the same part."""
    reads = accesses(run, run.buffers[0], "reads")
    apart = not any(first.overlaps(second) for first, second in combinations(reads, 2))
    return run.finished and apart and sum(read.size for read in reads) == run.buffers[0].size


def is_right(run):
    return run.passed and np.array_equal(run.result("y").ravel(), run.data.x.T.ravel())


def covered(writes, run):
    """Once Y is written, only the right result shows that the earlier steps fit together."""
    return (is_right(run) if accesses(run, run.buffers[1], "writes") else read_once(run)) or None


def row_length(run):
    return max((buffer.size for buffer in run.buffers if buffer.space == "ub"), default=0) // (
        TILE * FLOAT_BYTES
    )


def case(name, rows, cols, blocks, large=False):
    def brought_in(writes, run):
        if not (any(write.space == "ub" for write in writes) and covered(writes, run)):
            return None
        writes = (a for call in run.instructions("simt") for a in call.writes if a.buffer.space == "ub")
        last = ((min(rows, TILE) - 1) * row_length(run) + min(cols, TILE)) * FLOAT_BYTES
        return is_right(run) or max(a.stop for a in writes) == last or None

    requirements = [few_scalar_accesses(64, threads=True)]
    requirements += [uses("simt", source="gm", target="ub"), uses("simt", source="ub", target="gm")]
    # A small matrix has too few tiles to share, and rows too short for a whole warp.
    if large:
        requirements += [busy_blocks(blocks), busy_threads(256), few_requests(rows * cols // 4)]
    return Case(
        name,
        [
            Input("x", "f32", (rows, cols)),
            Output("y", "f32", (cols, rows)),
            Scalar("rows", "u32", rows),
            Scalar("cols", "u32", cols),
        ],
        inputs=lambda rng: {"x": rng.standard_normal((rows, cols))},
        reference=lambda data: {"y": data.x.T},
        blocks=blocks,
        mistakes={"not-transposed": lambda data: {"y": data.x}},
        checkpoints=[
            Checkpoint(1, covered),
            Checkpoint(2, covered),
            Checkpoint(3, lambda writes, run: row_length(run) >= TILE or None),
            Checkpoint(4, brought_in),
            Checkpoint(5, lambda writes, run: is_right(run) or None),
        ],
        requirements=requirements,
    )


CASES = [
    case("one-tile", TILE, TILE, blocks=1),
    case("wide", 2 * TILE, 3 * TILE, blocks=2),
    case("small", 5, 7, blocks=3),
    case("ragged", 2 * TILE + 6, TILE + 13, blocks=2),
    case("large", 4 * TILE, 6 * TILE, blocks=4, large=True),
]


def random_case(rng):
    rows, cols, blocks = any_size(rng, 4 * TILE, TILE), any_size(rng, 4 * TILE, TILE), int(rng.integers(1, 9))
    return case(f"{rows} x {cols} on {blocks} blocks", rows, cols, blocks)
