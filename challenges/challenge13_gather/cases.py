import math

import numpy as np

from grader.cases import Case, Checkpoint, Constant, Input, Output
from grader.requirements import busy_blocks, busy_threads, few_scalar_accesses, uses

TYPES = {"i8": np.int8, "f16": np.float16, "f32": np.float32, "i32": np.int32, "i64": np.int64}
# Negative zero, a signalling NaN and a quiet one with a payload: arithmetic would change each.
FRAGILE = {"f16": [0x8000, 0x7C01, 0xFE55], "f32": [0x8000_0000, 0x7F80_0001, 0xFFC1_2345]}


def elements(rng, dtype, count):
    size = np.dtype(TYPES[dtype]).itemsize
    values = rng.integers(1, 256, count * size, np.uint8).view(TYPES[dtype])
    if dtype in FRAGILE:
        values[:] = rng.uniform(1, 100, count)
        values.view(f"u{size}")[::4] = np.resize(FRAGILE[dtype], len(values[::4]))
    return values


def draw_indices(rng, dtype, count, size, strays):
    """Both ends of the axis and a duplicate always occur. So does each kind of stray, if any is wanted."""
    planted = [size - 1, 0, size - 1]
    if strays:
        limits = np.iinfo(TYPES[dtype])
        planted += [size, -1, -size, -size - 1, -2 * size, limits.min, limits.max]
        planted += [2**32 + 1, -(2**32), 2**32 - 1, -(2**32) - 1] * (dtype == "i64")  # near 0 in 32 bits
    indices = rng.integers(-size - 2, size + 2, count) if strays else rng.integers(0, size, count)
    indices[: len(planted)] = planted[:count]
    return rng.permutation(indices).astype(TYPES[dtype])


def gather(data, x=None, adjust=lambda indices, size: indices, wrap=None):
    x = data.x[: math.prod(data.x_shape)] if x is None else x
    x, indices = x.reshape(data.x_shape), data.indices.reshape(data.index_shape).astype(np.int64)
    size, batch_shape = x.shape[data.axis], indices.shape[: data.batch_dims]
    indices = adjust(indices, size)
    if data.wrap_negative if wrap is None else wrap:
        indices = np.where(indices < 0, indices + size, indices)
    # One more slice, of zeros, stands for every index that is out of range.
    axis = data.axis % x.ndim
    padded = np.pad(x, [(0, int(each == axis)) for each in range(x.ndim)])
    indices = np.where((indices >= 0) & (indices < size), indices, size)
    parts = [padded[at].take(indices[at], axis - len(at)) for at in np.ndindex(batch_shape)]
    return np.ravel(parts)


def variant(**changes):
    return lambda data: {"y": gather(data, **changes)}


MISTAKES = {
    "never-wraps": variant(wrap=False),
    "always-wraps": variant(wrap=True),
    "narrowed": variant(adjust=lambda indices, size: indices.astype(np.int32).astype(np.int64)),
    "clamped": variant(adjust=lambda indices, size: indices.clip(0, max(size - 1, 0))),
    "zero-left-out": variant(adjust=lambda indices, size: np.where(indices == 0, size, indices)),
}


def agrees(where):
    """Returns a check of the elements of Y that `where(found, wrapped)` marks."""

    def check(writes, run):
        data = run.data
        ones = np.ones(math.prod(data.x_shape), bool)
        found = gather(data, ones, wrap=False)
        chosen = where(found, gather(data, ones) & ~found)
        actual, expected = run.result("y")[chosen], gather(data)[chosen]
        return (run.passed and run.outputs_written and same(actual, expected)) or None

    return check


def same(first, second):
    return first.tobytes() == second.tobytes()


def case(name, dtypes, x_shape, index_shape, axis, batch_dims=0, wrap=False, strays=True, blocks=2):
    dtype, index_dtype = dtypes.split()
    size, count = x_shape[axis], math.prod(index_shape)
    stored = max(1, math.prod(x_shape))  # The compiler takes no empty tensor, so an empty X has one element.
    others = math.prod(np.delete(x_shape, axis).tolist())
    total = others * count // math.prod(index_shape[:batch_dims])
    requirements = [uses("simt"), few_scalar_accesses(64)]
    requirements += [busy_blocks(blocks), busy_threads(32)] * (total >= 1024)

    def dealt_out(writes, run):
        once = run.finished and not run.diagnostics and run.outputs_written
        return (once and not any(unmet(run) for unmet in requirements)) or None

    checks = [
        dealt_out,
        agrees(lambda found, wrapped: found),
        agrees(lambda found, wrapped: ~wrapped),
        agrees(lambda found, wrapped: found | ~found),
    ]
    if axis < 0 or batch_dims < 0:  # Its twin, which counts from the front, judges TODOs 1 to 4.
        checks = [lambda writes, run: True] * 4
    return Case(
        name,
        [
            Input("x", dtype, (stored,)),
            Input("indices", index_dtype, (count,)),
            Output("y", dtype, (total,)),
            Constant("x_shape", x_shape),
            Constant("index_shape", index_shape),
            Constant("axis", axis),
            Constant("batch_dims", batch_dims),
            Constant("wrap_negative", wrap),
        ],
        inputs=lambda rng: {
            "x": elements(rng, dtype, stored),
            "indices": draw_indices(rng, index_dtype, count, size, strays),
        },
        reference=variant(),
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[Checkpoint(number, check) for number, check in enumerate(checks, 1)],
        requirements=requirements,
    )


CASES = [
    case("embedding", "f32 i32", [50, 24], [45], axis=0, strays=False, blocks=3),
    case("one-index", "i32 i32", [3, 4, 5], [], axis=1, strays=False),
    case("out-of-range", "f16 i32", [5, 9, 3], [4, 6], axis=1),
    case("int64", "i64 i64", [7, 11], [20], axis=1),
    case("empty-axis", "f32 i32", [3, 0, 4], [12], axis=1, wrap=True),
    case("batches", "i8 i32", [2, 3, 2, 7, 5], [2, 3, 8], axis=3, batch_dims=2),
    case("negative-indices", "f32 i64", [3, 2, 6, 4], [3, 9], axis=2, batch_dims=1, wrap=True),
    case("negative-axis", "i64 i64", [7, 11], [20], axis=-1),
    case("negative-batch-dims", "i8 i32", [2, 3, 2, 7, 5], [2, 3, 8], axis=-2, batch_dims=-1),
]


def random_case(rng):
    x_shape = rng.integers(1, 7, rng.integers(1, 5)).tolist()
    axis = int(rng.integers(len(x_shape)))
    batch_dims = int(rng.integers(axis + 1))
    index_shape = x_shape[:batch_dims] + rng.integers(1, 9, rng.integers(3)).tolist()
    axis -= len(x_shape) * int(rng.integers(2))
    batch_dims -= len(index_shape) * int(batch_dims < len(index_shape) and rng.integers(2))
    dtypes, wrap = f"{rng.choice(list(TYPES))} {rng.choice(['i32', 'i64'])}", bool(rng.integers(2))
    blocks = int(rng.integers(1, 4))
    name = f"{dtypes} {x_shape} {index_shape}, {axis=}, {batch_dims=}, {wrap=}, {blocks=}"
    return case(name, dtypes, x_shape, index_shape, axis, batch_dims, wrap, blocks=blocks)
