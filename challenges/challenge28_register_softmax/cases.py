import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Scalar, Tolerance, any_size
from grader.requirements import few_scalar_accesses, vector_work

LANES, MAX_COLS = 64, 1024
# A sum of 1,024 floats, in any order, errs by far less. The absolute part lets tiny results underflow.
TOLERANCE = Tolerance(absolute=1e-12, relative=2e-5)


def powers(x, peak=None):
    return np.exp(x - (x.max(1, keepdims=True) if peak is None else peak))


def shares(terms, counted=slice(None)):
    return terms / terms[:, counted].sum(1, keepdims=True)


def lane_maxima(x):
    return np.stack([x[:, column % LANES :: LANES].max(1) for column in range(x.shape[1])], 1)


def in_last_mask(x):
    """Which columns share a lane with an element of the last register."""
    return np.arange(x.shape[1]) % LANES <= (x.shape[1] - 1) % LANES


def wiped_maxima(x):
    return np.where(in_last_mask(x), x, 0).max(1, keepdims=True).astype(np.float32)


def giving(formula):
    return np.errstate(all="ignore")(lambda data: {"y": formula(data.x.astype(np.float64))})


SOFTMAX = giving(lambda x: shares(powers(x)))
MISTAKES = {
    "not-divided": giving(powers),
    "not-shifted": giving(lambda x: shares(powers(x.astype(np.float32), 0))),
    "lane-maximum": giving(lambda x: shares(powers(x, lane_maxima(x)))),
    "wiped-maximum": giving(lambda x: shares(powers(x.astype(np.float32), wiped_maxima(x)))),
    "wiped-total": giving(lambda x: shares(powers(x), in_last_mask(x))),
}


def is_near(actual, expected):
    return np.allclose(actual, expected, TOLERANCE.relative, TOLERANCE.absolute)


def powers_stored(writes, run):
    """The first row's first stores are exp(x - max). Another shift may be right too."""
    row = run.data.x[:1].astype(np.float64)
    function = next((each for each in run.instructions("simd") if each.block == 0), None)
    stored = [number for write in (function.writes if function else ()) for number in write.values.flat]
    return (len(stored) >= row.size and is_near(stored[: row.size], powers(row))) or None


def all_right(writes, run):
    return (run.passed and is_near(run.result("y"), SOFTMAX(run.data)["y"])) or None


def case(name, rows, cols, blocks=1, centre=0.0, spread=3.0):
    def inputs(rng):
        x = centre + rng.uniform(-spread, spread, (rows, cols))
        # Far above the rest: at the end, and in a lane that a short last register leaves out.
        x[-1, -1] = x[0, min(cols, LANES) - 1] = centre + 2 * spread
        return {"x": x}

    return Case(
        name,
        [
            Input("x", "f16", (rows, cols)),
            Output("y", "f32", (rows, cols), tolerance=TOLERANCE),
            Scalar("rows", "u32", rows),
            Scalar("cols", "u32", cols),
        ],
        inputs,
        SOFTMAX,
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[
            *(Checkpoint(todo, powers_stored) for todo in (1, 2, 3)),
            *(Checkpoint(todo, all_right) for todo in (4, 5)),
        ],
        requirements=[vector_work(rows * -(-cols // LANES)), few_scalar_accesses(64)],
    )


CASES = [
    case("whole-registers", 2, MAX_COLS),
    case("ragged", 5, 150, blocks=2),
    case("one-column", 2, 1),
    case("large-values", 3, 200, centre=1000, spread=100),
    case("very-negative", 2, 70, centre=-1000),
]


def random_case(rng):
    rows, cols, blocks = int(rng.integers(1, 5)), any_size(rng, MAX_COLS, LANES), int(rng.integers(1, 4))
    centre, spread = rng.choice([0, 1000, -1000]), rng.choice([3, 100])
    return case(f"{rows}x{cols} around {centre}, within {spread}", rows, cols, blocks, centre, spread)
