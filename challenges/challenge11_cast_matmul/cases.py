import numpy as np

from grader.cases import Case, Checkpoint, Constant, Input, Output, Tolerance, any_size
from grader.requirements import cube_work, few_scalar_accesses, uses

# The bits of precision, and the exponent of the smallest step.
FLOATS = {"f16": (11, -24), "bf16": (8, -133)}


def nearest(values):
    """Rounds ties away from zero, as the vector unit does."""
    return np.trunc(values + np.copysign(0.5, values))


def cast(values, dtype, rounding=None):
    values = values.astype(np.float64)
    if dtype == "i8":
        return (rounding or np.trunc)(values)
    bits, smallest = FLOATS[dtype]
    step = np.ldexp(1.0, np.maximum(np.frexp(values)[1] - bits, smallest))
    return (rounding or nearest)(values / step) * step


def product(data, rounding=None):
    a, b = (cast(stored, data.cube_type, rounding) for stored in (data.a, data.b))
    return {"c": (a.T if data.transpose_a else a) @ (b.T if data.transpose_b else b)}


def shares(data, names):
    """Returns what the vector cores must make: core 0's rows of each operand, then core 1's."""
    halves = [np.array_split(cast(getattr(data, name), data.cube_type), 2) for name in names]
    return [pair[core] for core in (0, 1) for pair in halves]


def written(run, space, pipe):
    """Returns each write of a pipe to a kind of memory, with the core that made it."""
    instructions = run.instructions(pipe=pipe)
    return [(each.core, w) for each in instructions for w in each.writes if w.buffer.space == space]


def narrowed(names, lanes):
    def check(writes, run):
        if not writes:
            return False
        registers = np.concatenate([np.atleast_2d(write.values)[:, :lanes].ravel() for write in writes])
        wanted = shares(run.data, names)
        sizes = [len(rows) * -(-rows.shape[1] // lanes) * lanes for rows in wanted]
        if len(registers) != sum(sizes):
            return None
        # A mask may have kept a register's right numbers from being stored.
        stored = sum(access.size for _, access in written(run, "ub", "VECTOR"))
        if stored < sum(rows.size for rows in wanted) * (1 if run.data.cube_type == "i8" else 2):
            return False
        pairs = zip(np.split(registers, np.cumsum(sizes)[:-1]), wanted, strict=True)
        return all(
            np.array_equal(got.reshape(len(rows), -1)[:, : rows.shape[1]], rows) for got, rows in pairs
        )

    return check


def handed_over(names):
    """The numbers travel as words, so this looks at which go where: core 1's rows follow core 0's."""

    def check(writes, run):
        if not writes:
            return False
        landed = sorted(
            (access.buffer.address, core, access.start) for core, access in written(run, "l1", "MTE3")
        )
        wanted = [32 * row for name in names for row in (0, (len(getattr(run.data, name)) + 1) // 2)]
        placed = [start for _, _, start in landed] == wanted
        per_word = 2 if run.data.cube_type == "i8" else 1
        shapes = [(len(rows), -(-rows.shape[1] // per_word)) for rows in shares(run.data, names)]
        sources = {read.buffer.name for each in run.instructions(pipe="MTE3") for read in each.reads}
        whole = [write.values.shape for write in writes] == shapes
        return (placed and whole and sources == {"narrow_ptr"}) or None

    return check


def signals(kind, pipe, count):
    def check(writes, run):
        return [each.pipe for each in run.instructions(kind)] == [pipe] * count or None

    return check


def transposed_on_load(writes, run):
    data = run.data
    for space, stored, transposed in (("l0a", data.a, data.transpose_a), ("l0b", data.b, data.transpose_b)):
        loaded = [access.values for _, access in written(run, space, "MTE1")]
        operand = cast(stored, data.cube_type)
        if transposed and not np.array_equal(loaded, [operand.T]):
            return False if np.array_equal(loaded, [operand]) else None
    return True


def case(name, m, n, k, cube_type, casts, transposed=""):
    whole = cube_type == "i8"
    shapes = {"a": (k, m) if "a" in transposed else (m, k), "b": (n, k) if "b" in transposed else (k, n)}
    types = {x: ("f16" if whole else "f32") if x in casts else cube_type for x in "ab"}
    # bf16 is for numbers that f16 cannot hold, so there A has some.
    limits = {"a": 127 if whole else 2.0**20 if cube_type == "bf16" else 1, "b": 127 if whole else 1}
    # An f32 sum errs by less than a tenth of this. A skipped cast errs by ten times more.
    tolerance = None if whole else Tolerance(absolute=1e-4 * limits["a"])
    casting = narrowed(casts, 128 if whole else 64)
    roundings = (
        {"int-rounded": nearest, "int-floored": np.floor}
        if whole
        else {"float-truncated": np.trunc, "float-floored": np.floor}
    )
    mistakes = {key: lambda data, how=how: product(data, how) for key, how in roundings.items()}
    if transposed and m == n == k:
        mistakes["not-transposed"] = lambda data: {"c": cast(data.a, cube_type) @ cast(data.b, cube_type)}
    return Case(
        name,
        [
            Input("a", types["a"], shapes["a"]),
            Input("b", types["b"], shapes["b"]),
            Output("c", "i32" if whole else "f32", (m, n), tolerance=tolerance),
            Constant("cube_type", cube_type),
            Constant("transpose_a", "a" in transposed),
            Constant("transpose_b", "b" in transposed),
        ],
        inputs=lambda rng: {x: rng.uniform(-limits[x], limits[x], shapes[x]) for x in "ab"},
        reference=product,
        mistakes=mistakes,
        checkpoints=[
            Checkpoint(2 if whole else 1, casting, after=()),
            Checkpoint(1 if whole else 2, lambda writes, run: True),  # This case does not use it.
            Checkpoint(3, handed_over(casts)),
            Checkpoint(4, signals("cross_set", "MTE3", 2)),
            Checkpoint(5, signals("cross_wait", "MTE1", 1)),
            Checkpoint(6, transposed_on_load),
        ],
        requirements=[cube_work(m * n * k), uses("copy", source="ub", target="l1"), few_scalar_accesses()],
    )


CASES = [
    case("f16-cast-a", 128, 128, 128, "f16", casts="a"),
    case("bf16-cast-b-ragged", 33, 70, 45, "bf16", casts="b"),
    case("int8-cast-both", 64, 96, 128, "i8", casts="ab"),
    case("bf16-cast-a-transposed-both", 48, 48, 48, "bf16", casts="a", transposed="ab"),
    case("f16-cast-both-transposed-a", 75, 40, 51, "f16", casts="ab", transposed="a"),
    case("int8-cast-b-transposed-b-ragged", 5, 37, 101, "i8", casts="b", transposed="b"),
    case("int8-one-word-a-row", 9, 20, 2, "i8", casts="a"),
]


def random_case(rng):
    m, n, k = (any_size(rng, 128, 16, least=2) for _ in "mnk")
    choices = (["f16", "bf16", "i8"], ["a", "b", "ab"], ["", "a", "b", "ab"])
    cube_type, casts, transposed = (str(rng.choice(each)) for each in choices)
    name = f"{m}x{n}x{k} in {cube_type}, casts {casts}, transposes {transposed or 'nothing'}"
    return case(name, m, n, k, cube_type, casts, transposed)
