import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.checkpoints import stores
from grader.requirements import cube_work, few_scalar_accesses

# Summing 128 products in f32, in any order, errs by less than a tenth of this.
SUM = Tolerance(absolute=2e-4)
ROUNDED = Tolerance(absolute=2e-4, relative=2.0**-10)

SQUARE_MISTAKES = {
    "operands-swapped": lambda data: {"c": data.b.astype(np.float64) @ data.a},
    "a-twice": lambda data: {"c": data.a.astype(np.float64) @ data.a},
    "b-twice": lambda data: {"c": data.b.astype(np.float64) @ data.b},
}


def product(data):
    return data.a.astype(np.float64) @ data.b


def case(name, m, n, k, b_layout="RowMajor", c_type="f32"):
    tolerance = SUM if c_type == "f32" else ROUNDED
    return Case(
        name,
        [
            Input("a", "f16", (m, k)),
            Input("b", "f16", (k, n), b_layout),
            Output("c", c_type, (m, n), tolerance=tolerance),
        ],
        inputs=lambda rng: {"a": rng.uniform(-1, 1, (m, k)), "b": rng.uniform(-1, 1, (k, n))},
        reference=lambda data: {"c": product(data)},
        mistakes=SQUARE_MISTAKES if m == n == k else {},
        checkpoints=[
            Checkpoint(1, stores(lambda data: {"l1_a_ptr": [data.a], "l1_b_ptr": [data.b]})),
            Checkpoint(2, stores(lambda data: {"l0a": [data.a], "l0b": [data.b]})),
            Checkpoint(3, stores(lambda data: {"l0c": [product(data)]}, SUM)),
            Checkpoint(4, stores(lambda data: {"gm": [product(data)]}, tolerance)),
        ],
        requirements=[cube_work(m * n * k), few_scalar_accesses(most_bytes=64)],
    )


CASES = [
    case("one-fractal", 16, 16, 16),
    case("64x96x128", 64, 96, 128),
    case("ragged", 33, 70, 45),
    case("one-row", 1, 128, 128),
    case("b-by-column", 48, 40, 72, b_layout="ColumnMajor"),
    case("f16-result", 128, 128, 128, c_type="f16"),
]


def random_case(rng):
    m, n, k = (any_size(rng, 128, 16) for _ in "mnk")
    b_layout, c_type = str(rng.choice(["RowMajor", "ColumnMajor"])), str(rng.choice(["f32", "f16"]))
    return case(f"{m}x{n}x{k}, B {b_layout}, C {c_type}", m, n, k, b_layout, c_type)
