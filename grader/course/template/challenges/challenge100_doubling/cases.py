from grader.cases import Case, Checkpoint, Input, Output
from grader.checkpoints import stores
from grader.requirements import uses

SHAPE = (4, 64)

CASES = [
    Case(
        "4x64",
        # Doubling is exact, so the output needs no tolerance.
        [Input("x", "f32", SHAPE), Output("y", "f32", SHAPE)],
        inputs=lambda rng: {"x": rng.standard_normal(SHAPE)},
        reference=lambda data: {"y": 2 * data.x},
        mistakes={"unchanged": lambda data: {"y": data.x}},
        checkpoints=[
            Checkpoint(1, stores(lambda data: {"ub": [data.x]})),
            Checkpoint(2, stores(lambda data: {"ub": [2 * data.x]})),
        ],
        requirements=[uses("simd")],
    )
]
