from grader.cases import Case, Checkpoint, Input, Output
from grader.checkpoints import stores
from grader.requirements import uses

SHAPE = (4, 64)


def case(name, scale):
    return Case(
        name,
        # Doubling is exact, so the output needs no tolerance.
        [Input("x", "f32", SHAPE), Output("y", "f32", SHAPE)],
        inputs=lambda rng: {"x": scale * rng.standard_normal(SHAPE)},
        reference=lambda data: {"y": 2 * data.x},
        mistakes={"unchanged": lambda data: {"y": data.x}},
        checkpoints=[
            Checkpoint(1, stores(lambda data: {"ub": [data.x]})),
            Checkpoint(2, stores(lambda data: {"ub": [2 * data.x]})),
        ],
        requirements=[uses("simd")],
    )


CASES = [case("4x64", scale=1)]


def random_case(rng):
    """`grade check` tries these on each mutant that passes CASES. Vary all that the statement leaves open."""
    scale = 10 ** rng.uniform(-30, 30)
    return case(f"scale {scale:.3g}", scale)
