import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.requirements import busy_blocks, cube_work, few_scalar_accesses, overlap

# What each TODO must achieve.
OVERLAPS = {
    1: [overlap("cube.MTE2", "cube.CUBE", share=0.25), overlap("cube.MTE1", "cube.CUBE", share=0.25)],
    2: [overlap("cube.CUBE", "vector.VECTOR", share=0.25)],
    3: [overlap("cube.FIX", "vector.MTE3", share=0.25)],
}


def reference(data):
    return {"d": np.maximum(data.a.astype(np.float64) @ data.b * data.token.T * data.channel, 0)}


def bound(data):
    """Summing 512 products in f32, in any order, errs by less than this."""
    return 4e-5 * (abs(data.a) @ abs(data.b)) * abs(data.token.T * data.channel)


def achieved(overlaps):
    """Judges only a kernel that is otherwise right, since a lost wait makes overlap too."""

    def check(writes, run):
        if not run.passed:
            return None
        if not (abs(run.result("d") - reference(run.data)["d"]) <= bound(run.data)).all():
            return None
        return not any(unmet(run) for unmet in overlaps)

    return check


def case(name, m, n, k, blocks, overlaps=None):
    overlaps = overlaps or {}

    def inputs(rng):
        a, b = (rng.standard_normal(shape, np.float32) * 4 for shape in ((m, k), (k, n)))
        return {"a": a, "b": b, "token": rng.uniform(0.1, 2, (1, m)), "channel": rng.uniform(-2, 2, (1, n))}

    return Case(
        name,
        [
            Input("a", "f8e4m3fn", (m, k), dynamic=True),
            Input("b", "f8e4m3fn", (k, n), dynamic=True),
            Input("token", "f32", (1, m), dynamic=(1,)),
            Input("channel", "f32", (1, n), dynamic=(1,)),
            Output("d", "f32", (m, n), dynamic=True, tolerance=Tolerance(absolute=bound)),
        ],
        inputs,
        reference,
        blocks=blocks,
        checkpoints=[Checkpoint(todo, achieved(wanted)) for todo, wanted in overlaps.items()],
        requirements=[
            cube_work(m * n * k),
            few_scalar_accesses(most_bytes=64),
            busy_blocks(blocks if overlaps else 1),
            *(requirement for wanted in overlaps.values() for requirement in wanted),
        ],
    )


CASES = [
    case("four-tiles-a-block", 512, 256, 512, blocks=2, overlaps=OVERLAPS),
    case("ragged", 129, 150, 300, blocks=3),
    case("more-blocks-than-tiles", 99, 8, 16, blocks=2),
]


def random_case(rng):
    m, n, k = (any_size(rng, 300, 128) for _ in "mnk")
    blocks = int(rng.integers(1, 4))
    return case(f"{m}x{n}x{k} on {blocks} blocks", m, n, k, blocks)
