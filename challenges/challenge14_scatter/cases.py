import math
import operator

import numpy as np

from grader.cases import Case, Checkpoint, Constant, Input, Output
from grader.requirements import busy_blocks, busy_threads, few_scalar_accesses, uses

TYPES = {"i8": np.int8, "f16": np.float16, "f32": np.float32, "i32": np.int32, "i64": np.int64}
REDUCTIONS = {"none": lambda old, update: update, "add": operator.add, "mul": operator.mul}
# Negative zero, a signalling NaN and a quiet one with a payload: arithmetic would change each.
FRAGILE_F32 = [0x8000_0000, 0x7F80_0001, 0xFFC1_2345]


def elements(rng, dtype, count, reduction):
    if dtype.startswith("i"):
        # No sum, and no product of three, overflows. Both need more bits than a float64 has.
        bound = 2**20 if reduction == "mul" else np.iinfo(TYPES[dtype]).max // 16
        return rng.integers(-bound, bound, count).astype(TYPES[dtype])
    values = (rng.uniform(0.5, 2, count) * rng.choice([-1, 1], count)).astype(TYPES[dtype])
    if reduction == "none" and dtype == "f32":
        values.view(np.uint32)[::5] = np.resize(FRAGILE_F32, len(values[::5]))
    return values


def draw_indices(rng, shape, axis, size):
    """The first line sends all its updates to the last element, and the last line to the first."""
    if not math.prod(shape):
        return np.zeros(1)
    indices = rng.integers(0, size, shape)
    lines = np.moveaxis(indices, axis, -1)
    lines[(-1,) * (len(shape) - 1)] = 0
    lines[(0,) * (len(shape) - 1)] = size - 1
    return indices.ravel()


def scatter(data, reduction=None, order=list, update_shape=None, from_data=False):
    start = data.data.reshape(data.data_shape)
    y, combine = start.copy(), REDUCTIONS[reduction or data.reduction]
    indices, updates = (
        flat[: math.prod(shape)].reshape(shape)
        for flat, shape in [
            (data.indices, data.index_shape),
            (data.updates, update_shape or data.update_shape),
        ]
    )
    with np.errstate(all="ignore"):
        for position in order(list(np.ndindex(indices.shape))):
            target = list(position)
            target[data.axis] = indices[position]
            y[*target] = combine((start if from_data else y)[*target], updates[position])
    return y.ravel()


MISTAKES = {
    "no-updates": lambda data: {"y": data.data},
    "replaced": lambda data: {"y": scatter(data, reduction="none")},
    "backwards": lambda data: {"y": scatter(data, order=reversed)},
    "from-data": lambda data: {"y": scatter(data, from_data=True)},
    "update-strides": lambda data: {"y": scatter(data, update_shape=data.index_shape)},
}


def ran_cleanly(run):
    return run.finished and not run.diagnostics and run.outputs_written


def gives(*references):
    def check(writes, run):
        wanted = (reference(run.data).tobytes() for reference in references)
        return (ran_cleanly(run) and run.result("y").tobytes() in wanted) or None

    return check


def copied(writes, run):
    """Looks at the elements that no update changes."""
    data, bits = run.data, f"u{run.data.data.itemsize}"
    kept = scatter(data).view(bits) == data.data.view(bits)
    return (ran_cleanly(run) and (run.result("y").view(bits) == data.data.view(bits))[kept].all()) or None


def case(name, dtypes, data_shape, index_shape, axis, reduction="none", update_shape=None, blocks=2):
    dtype, index_dtype = dtypes.split()
    update_shape = update_shape or index_shape
    # The compiler takes no empty tensor, so empty indices have one element.
    total, indices, updates = (max(1, math.prod(shape)) for shape in (data_shape, index_shape, update_shape))
    requirements = [uses("simt"), few_scalar_accesses(64)]
    requirements += [busy_blocks(blocks), busy_threads(32)] * (total // data_shape[axis] > 128)

    def owned(writes, run):
        return (ran_cleanly(run) and not any(unmet(run) for unmet in requirements)) or None

    checks = [owned, copied, gives(scatter, lambda data: scatter(data, reduction="none")), gives(scatter)]
    return Case(
        name,
        [
            Input("data", dtype, (total,)),
            Input("indices", index_dtype, (indices,)),
            Input("updates", dtype, (updates,)),
            Output("y", dtype, (total,)),
            Constant("data_shape", data_shape),
            Constant("index_shape", index_shape),
            Constant("update_shape", update_shape),
            Constant("axis", axis),
            Constant("reduction", reduction),
        ],
        inputs=lambda rng: {
            "data": elements(rng, dtype, total, reduction),
            "indices": draw_indices(rng, index_shape, axis, data_shape[axis]),
            "updates": elements(rng, dtype, updates, reduction),
        },
        reference=lambda data: {"y": scatter(data)},
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[Checkpoint(number, check) for number, check in enumerate(checks, 1)],
        requirements=requirements,
    )


CASES = [
    case("last-write-wins", "f32 i32", [5, 150], [4, 150], axis=0),
    case("negative-axis", "i8 i64", [6, 7], [6, 9], axis=-1),
    case("smaller-indices", "i32 i32", [4, 5, 6], [3, 4, 2], axis=1),
    case("larger-updates", "f16 i64", [3, 4, 5], [2, 3, 6], axis=2, update_shape=[4, 5, 8]),
    case("empty-indices", "f32 i32", [4, 6], [0, 3], axis=1, update_shape=[2, 3]),
    case("add", "f32 i32", [3, 20], [8, 20], axis=0, reduction="add"),
    case("add-int64", "i64 i64", [5], [7], axis=0, reduction="add"),
    case("mul-int64", "i64 i32", [4, 2], [2, 2], axis=0, reduction="mul"),
    case("mul", "f16 i32", [3, 4, 5], [3, 6, 4], axis=-2, reduction="mul", update_shape=[3, 7, 5]),
]


def random_case(rng):
    data_shape = rng.integers(1, 8, rng.integers(1, 4))
    axis, reduction = int(rng.integers(-len(data_shape), len(data_shape))), str(rng.choice(list(REDUCTIONS)))
    index_shape = rng.integers(1, data_shape + 1)
    index_shape[axis] = rng.integers(1, 3 if reduction == "mul" else 9)  # No product may overflow.
    shapes = [shape.tolist() for shape in (data_shape, index_shape)]
    update_shape = (index_shape + rng.integers(0, 3, len(index_shape))).tolist()
    dtypes = f"{rng.choice(['f16', 'f32', 'i64'])} {rng.choice(['i32', 'i64'])}"
    name = f"{dtypes} {shapes} {update_shape}, {axis=}, {reduction}"
    return case(name, dtypes, *shapes, axis, reduction, update_shape, blocks=int(rng.integers(1, 3)))
