import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance
from grader.checkpoints import stores
from grader.requirements import cube_work, few_scalar_accesses

SIZE, K_STEP = 256, 64
SQUARE = (SIZE, SIZE)
STEPS = [slice(start, start + K_STEP) for start in range(0, SIZE, K_STEP)]


def product(data, k=slice(None)):
    return data.a[:, k].astype(np.float64) @ data.b[k].astype(np.float64)


def relu(values):
    return np.maximum(values, 0)


def result(formula):
    return lambda data: {"y": formula(data)}


MISTAKES = {
    "last-step-only": result(lambda data: relu(product(data, STEPS[-1]) + data.x)),
    "first-step-only": result(lambda data: relu(product(data, STEPS[0]) + data.x)),
    "late-start": result(lambda data: relu(product(data, slice(K_STEP, None)) + data.x)),
    "last-step-missing": result(lambda data: relu(product(data, slice(SIZE - K_STEP)) + data.x)),
    "operands-swapped": result(lambda data: relu(data.b.astype(np.float64) @ data.a + data.x)),
    "relu-before-add": result(lambda data: relu(product(data)) + data.x),
    "relu-twice": result(lambda data: relu(relu(product(data)) + data.x)),
    "no-relu": result(lambda data: product(data) + data.x),
    "min-for-max": result(lambda data: np.minimum(product(data) + data.x, 0)),
    "no-x": result(lambda data: relu(product(data))),
    "x-subtracted": result(lambda data: relu(product(data) - data.x)),
    "not-stored": result(product),
}


def case(name, scale):
    """A and B lie within +-scale. X is about as large as the product, so that it moves ReLU's cut."""
    # Summing in f32, in any order, errs by less than a tenth of this. One pass through f16 errs by more.
    tolerance = Tolerance(absolute=5e-4 * scale**2)

    def inputs(rng):
        a, b, x = rng.random((3, *SQUARE), np.float32) * 2 - 1
        return {"a": a * scale, "b": b * scale, "x": x * 8 * scale**2}

    def slices(data):
        return {"l0a": [data.a[:, k] for k in STEPS], "l0b": [data.b[k] for k in STEPS]}

    def partial_sums(data):
        return {"l0c": [product(data, slice(k.stop)) for k in STEPS]}

    return Case(
        name,
        [
            Input("a", "f16", SQUARE),
            Input("b", "f16", SQUARE),
            Input("x", "f32", SQUARE),
            Output("y", "f32", SQUARE, tolerance=tolerance),
        ],
        inputs,
        reference=result(lambda data: relu(product(data) + data.x)),
        mistakes=MISTAKES,
        checkpoints=[
            Checkpoint(1, stores(lambda data: {"l1_a_ptr": [data.a], "l1_b_ptr": [data.b]})),
            Checkpoint(2, stores(slices)),
            Checkpoint(3, stores(partial_sums, tolerance)),
            Checkpoint(4, stores(lambda data: {"ub": [product(data)]}, tolerance)),
            Checkpoint(5, stores(lambda data: {"ub_acc_ptr": [relu(product(data) + data.x)]}, tolerance)),
        ],
        requirements=[cube_work(SIZE**3), few_scalar_accesses()],
    )


# In the second, sums pass the largest f16, so only a kernel that keeps them in f32 gets through.
CASES = [case("256x256x256", scale=1), case("large-values", scale=128)]


def random_case(rng):
    """The kernel has one shape, so only the numbers vary."""
    scale = 2 ** rng.uniform(-4, 7)
    return case(f"scale {scale:.3g}", scale)
