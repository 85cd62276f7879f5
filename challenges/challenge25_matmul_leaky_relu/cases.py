import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Scalar, Tolerance, any_size
from grader.requirements import busy_blocks, cube_work, few_scalar_accesses, rule

ERROR, BASE_M, BASE_N = 1e-3, 32, 64


def product(data):
    return data.a.astype(np.float64) @ data.b.astype(np.float64)


def leaky(values, slope):
    return np.where(values > 0, values, values * slope)


def layer(data):
    return leaky(product(data) + data.bias, data.slope)


def same_numbers(pieces, expected):
    """The pieces hold the numbers of the matrix, in any order. Other ways may be right too."""
    found = np.sort(np.concatenate([[], *map(np.ravel, pieces)]))
    return (found.size == expected.size and np.allclose(found, np.sort(expected, None), 0, ERROR)) or None


def multiplied(writes, run):
    """K fits one mmad in every case, so each mmad leaves a finished tile. One at an edge may be padded."""
    tiles = [write.values for each in run.instructions("mmad") for write in each.writes]
    whole = product(run.data) + run.data.bias

    def is_there(top, left):
        wanted = whole[top : top + BASE_M, left : left + BASE_N]
        corners = (tile[: wanted.shape[0], : wanted.shape[1]] for tile in tiles)
        return any(each.shape == wanted.shape and np.allclose(each, wanted, 0, ERROR) for each in corners)

    tops, lefts = range(0, whole.shape[0], BASE_M), range(0, whole.shape[1], BASE_N)
    return all(is_there(top, left) for top in tops for left in lefts) or None


def activated(writes, run):
    results = [write for each in run.instructions(pipe="VECTOR") for write in each.writes]
    return same_numbers([write.values for write in results], layer(run.data))


def is_fused(run):
    y = run.buffers[3]
    return not any(read.buffer == y for each in run.instructions(pipe="MTE2") for read in each.reads)


def case(m, n, k):
    def inputs(rng):
        a, b = rng.uniform(-1, 1, (m, k)), rng.uniform(-1, 1, (k, n))
        return {"a": a, "b": b, "bias": rng.uniform(-2, 2, n), "slope": rng.uniform(0.05, 0.4)}

    return Case(
        f"{m}x{n}x{k}",
        [
            Input("a", "f16", (m, k)),
            Input("b", "f16", (k, n)),
            Input("bias", "f32", (n,)),
            Output("y", "f32", (m, n), tolerance=Tolerance(absolute=ERROR)),
            Scalar("slope", "f32"),
        ],
        inputs,
        reference=lambda data: {"y": layer(data)},
        mistakes={
            "no-bias": lambda data: {"y": leaky(product(data), data.slope)},
            "no-activation": lambda data: {"y": product(data) + data.bias},
            "plain-relu": lambda data: {"y": leaky(product(data) + data.bias, 0)},
        },
        checkpoints=[Checkpoint(1, activated), Checkpoint(3, multiplied), Checkpoint(4, activated)],
        requirements=[
            cube_work(m * n * k),
            few_scalar_accesses(16384),  # 72 cores may each read the tiling data
            rule("fused", is_fused),
            *([busy_blocks(2)] if min(m, n) >= 128 else []),
        ],
    )


CASES = [
    case(32, 64, 48),
    case(96, 64, 17),
    case(161, 208, 40),
    case(97, 336, 80),
    case(193, 272, 16),  # Both the shares and their tiles have several rows and columns.
]


def random_case(rng):
    return case(any_size(rng, 200, 32, least=32), 16 * any_size(rng, 24, 4, least=4), any_size(rng, 96, 16))
