import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.requirements import few_scalar_accesses, vector_work

LANES = 64
# Summing 512 terms in f32, in any order, errs by far less. The absolute part lets tiny results underflow.
RELATIVE, ABSOLUTE = 2e-5, 1e-12


def exponentials(x, shift=lambda x: x.max(axis=1, keepdims=True)):
    return np.exp(x - shift(x))


def normalised(values):
    return values / values.sum(axis=1, keepdims=True)


def by_lane(values, combine):
    """Combines the columns that share a lane, and gives each column its lane's result."""
    lanes = np.arange(values.shape[1]) % LANES
    return np.stack([combine(values[:, lanes == lane], axis=1) for lane in lanes[:LANES]], axis=1)[:, lanes]


def over_some(x, counted):
    """Divides by the total of the columns that `counted` picks from their numbers."""
    values = exponentials(x)
    return values / values[:, counted(np.arange(x.shape[1]))].sum(axis=1, keepdims=True)


def peak_in_lane_0(x):
    return np.where(np.arange(x.shape[1]) % LANES, 0, x.max(axis=1, keepdims=True))


def result(formula):
    def reference(data):
        with np.errstate(all="ignore"):
            return {"y": formula(data.x.astype(np.float64))}

    return reference


softmax = result(lambda x: normalised(exponentials(x)))
MISTAKES = {
    "not-shifted": result(lambda x: normalised(np.exp(x.astype(np.float32)))),
    "not-divided": result(exponentials),
    "lane-maximum": result(lambda x: normalised(exponentials(x, lambda x: by_lane(x, np.max)))),
    "lane-total": result(lambda x: exponentials(x) / by_lane(exponentials(x), np.sum)),
    "last-register-total": result(lambda x: over_some(x, lambda c: c // LANES == c[-1] // LANES)),
    "wiped-sums": result(lambda x: over_some(x, lambda c: c % LANES <= c[-1] % LANES)),
    "peak-not-spread": result(lambda x: normalised(exponentials(x, peak_in_lane_0))),
    "padding-counted": result(
        lambda x: exponentials(x) / (exponentials(x).sum(axis=1, keepdims=True) + -x.shape[1] % LANES)
    ),
    "negated": result(lambda x: normalised(exponentials(-x))),
}


def close(actual, expected):
    return np.allclose(actual, expected, RELATIVE, ABSOLUTE)


def first_stores(function):
    return np.concatenate([[], *(write.values.ravel() for write in function.writes)])


def case(name, rows, cols, centre=0.0, spread=3.0, hidden=0.0, blocks=1):
    registers = -(-cols // LANES)

    def inputs(rng):
        x = rng.uniform(-spread, spread, (rows, cols)) + centre
        x[:, 1:][rng.random((rows, cols - 1)) < hidden] = -np.inf
        # The maximum lies at the start of the first row and at the end of the last, far above the rest.
        x[0, 0] = x[-1, -1] = centre + 2 * spread
        # In the other rows it lies in the last lane of a register, which a ragged tail leaves out.
        for row in range(1, rows - 1):
            x[row, min(row * LANES, cols) - 1] = centre + 2 * spread
        return {"x": x}

    def shifted(writes, run):
        """Compares the first stores of each row with exp(x - max). Another shift may be right too."""
        functions = sorted(run.instructions("simd"), key=lambda function: function.block)
        stored = [first_stores(function)[:cols] for function in functions]
        expected = exponentials(run.data.x[sorted(range(rows), key=lambda row: row % blocks)].astype(float))
        return (list(map(len, stored)) == [cols] * rows and close(stored, expected)) or None

    def finished(writes, run):
        return (run.finished and close(run.result("y"), softmax(run.data)["y"])) or None

    def ordered(writes, run):
        return (run.passed and finished(writes, run)) or None

    checks = [shifted, shifted, finished, finished, ordered]
    return Case(
        name,
        [
            Input("x", "f32", (rows, cols), dynamic=True),
            Output("y", "f32", (rows, cols), dynamic=True, tolerance=Tolerance(ABSOLUTE, RELATIVE)),
        ],
        inputs,
        reference=softmax,
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[Checkpoint(number, check) for number, check in enumerate(checks, 1)],
        requirements=[vector_work(rows * registers), few_scalar_accesses(64)],
    )


CASES = [
    case("whole-registers", 2, 512),
    case("ragged", 5, 150, blocks=2),
    case("one-column", 2, 1),
    case("large-values", 2, 200, centre=1000, spread=100),
    case("very-negative", 2, 70, centre=-1000),
    case("minus-infinity", 2, 130, hidden=0.5),
    case("maximum-before-the-tail", 5, 200, spread=100),
]


def random_case(rng):
    rows, cols, blocks = int(rng.integers(1, 5)), any_size(rng, 512, LANES), int(rng.integers(1, 4))
    centre, spread, hidden = rng.choice([0, 1000, -1000]), rng.choice([3, 100]), rng.choice([0, 0.5])
    name = f"{rows}x{cols}, {centre} +- {spread}, {hidden:.0%} hidden"
    return case(name, rows, cols, centre, spread, hidden, blocks)
