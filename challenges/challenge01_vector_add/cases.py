import numpy as np

from grader.cases import Case, Checkpoint, Input, Output
from grader.checkpoints import stores
from grader.requirements import few_scalar_accesses, vector_work

LANES = 64


def result(formula):
    return lambda data: {"z": formula(data.x.astype(np.float64), data.y.astype(np.float64))}


MISTAKES = {
    "only-x": result(lambda x, y: x),
    "only-y": result(lambda x, y: y),
    "x-twice": result(lambda x, y: x + x),
    "y-twice": result(lambda x, y: y + y),
    "subtracted": result(lambda x, y: x - y),
    "multiplied": result(lambda x, y: x * y),
}


def arrived(writes, run):
    """The inputs may also swap buffers, since their sum is the same."""
    in_place = stores(lambda data: {"x_ptr": [data.x], "y_ptr": [data.y]})(writes, run)
    return in_place or stores(lambda data: {"x_ptr": [data.y], "y_ptr": [data.x]})(writes, run) or in_place


def case(name, length, decades=0):
    def inputs(rng):
        x, y = rng.standard_normal((2, length)) * 10 ** rng.uniform(-decades, decades, length)
        return {"x": x, "y": y}

    return Case(
        name,
        [
            Input("x", "f32", (length,), dynamic=True),
            Input("y", "f32", (length,), dynamic=True),
            Output("z", "f32", (length,), dynamic=True),
        ],
        inputs,
        reference=result(np.add),
        mistakes=MISTAKES,
        checkpoints=[
            Checkpoint(1, arrived),
            Checkpoint(2, stores(lambda data: {"z_ptr": [data.x + data.y]})),
            Checkpoint(3, stores(lambda data: {"gm": [data.x + data.y]})),
        ],
        requirements=[vector_work(length // LANES), few_scalar_accesses(64)],
    )


CASES = [case("one-register", 64), case("full-buffers", 4096), case("huge-and-tiny", 448, decades=30)]


def random_case(rng):
    length = LANES * int(rng.integers(1, 65))
    return case(f"length {length}", length, decades=int(rng.choice([0, 30])))
