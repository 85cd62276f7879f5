from collections import defaultdict

import numpy as np

from grader.cases import Case, Checkpoint, Constant, Input, Output, Tolerance, any_size
from grader.requirements import cube_work, rule

VIEW = 128
# The bits of precision, and the exponent of the smallest step.
FLOATS = {"f16": (11, -24), "bf16": (8, -133)}


def away(values):
    return np.trunc(values + np.copysign(0.5, values))


def cast(values, dtype, rounding=None):
    values = values.astype(np.float64)
    if dtype == "i8":
        return (rounding or np.trunc)(values)
    bits, smallest = FLOATS[dtype]
    step = np.ldexp(1.0, np.maximum(np.frexp(values)[1] - bits, smallest))
    return (rounding or np.rint)(values / step) * step


def product(data, rounding=None):
    a, b = (cast(stored, data.cube_type, rounding) for stored in (data.a, data.b))
    return {"c": (a.T if data.transpose_a else a) @ (b.T if data.transpose_b else b)}


def corner(instruction):
    """Returns where the block of C starts that an instruction works for, if it is inside both loops."""
    indices = instruction.loops
    return (indices["m_idx"] * VIEW, indices["n_idx"] * VIEW) if {"m_idx", "n_idx"} <= {*indices} else None


def views_cut(writes, run):
    """A view moves nothing by itself, so this looks at the bytes that other ops fetch through it."""
    data, lines, fetched = run.data, {write.location for write in writes}, defaultdict(list)
    arguments = run.buffers[:2]
    for copy in run.instructions("copy", pipe="MTE2"):
        source = copy.reads[0]
        if copy.location in lines and corner(copy) and source.buffer in arguments:
            fetched[corner(copy), arguments.index(source.buffer)].append(source)
    whole = bool(fetched)
    for (start, side), reads in fetched.items():
        stored, turned = ((data.a, data.transpose_a), (data.b, data.transpose_b))[side]
        elements = np.arange(stored.size).reshape(stored.shape)
        wanted = (elements.T if turned != side else elements)[start[side] : start[side] + VIEW]
        size = reads[0].buffer.size // stored.size
        low, high = min(read.start for read in reads), max(read.stop for read in reads)
        first, past = wanted.min() * size, (wanted.max() + 1) * size
        if low < first or high > past:
            return False
        whole &= (low, high) == (first, past)  # A wrong product or write may ask for only a part.
    return bool(whole) or None


def operands_cast(writes, run):
    """Each tile that leaves a vector core must be the cast of the one that came in."""

    def copies(pipe, core):
        return run.instructions("copy", pipe=pipe, core=core)

    pairs = [
        (came.writes[-1].values, left.writes[-1].values)
        for core in ("AIV0", "AIV1")
        for came, left in zip(copies("MTE2", core), copies("MTE3", core), strict=False)
        if left.location in {write.location for write in writes}
    ]
    if not pairs or any(before.shape != after.shape for before, after in pairs):
        return None
    return all(np.array_equal(cast(before, run.data.cube_type), after) for before, after in pairs)


def close(actual, expected, tolerance):
    absolute, relative = tolerance or (0, 0)
    return actual.shape == expected.shape and np.allclose(actual, expected, relative, absolute)


def multiplied(tolerance):
    def check(writes, run):
        sums, expected = defaultdict(list), product(run.data)["c"]
        for copy in run.instructions("copy", pipe="FIX"):
            sums[corner(copy)].append(copy.writes[-1].values)
        if not sums or None in sums:
            return None
        for (row, col), tiles in sums.items():
            block, (rows, cols) = expected[row : row + VIEW, col : col + VIEW], tiles[0].shape
            # A product that is written to the wrong place may be cut short, or never be sent.
            if not close(np.sort(np.concatenate(tiles, None)), np.sort(block, None), tolerance):
                return None
            if not close(tiles[0], block[:rows, :cols], tolerance):
                return None  # The transpose has the same numbers.
        return True

    return check


def handed_over(run, operands):
    """So many of the Cube's two operands are loaded from what a vector core put into L1."""
    copies = run.instructions("copy", feeding=True)
    routes = [(copy.pipe, copy.reads[0].buffer, copy.writes[-1].buffer) for copy in copies]
    filled = {target for pipe, _, target in routes if (pipe, target.space) == ("MTE3", "l1")}
    return len({target.space for _, source, target in routes if source in filled}) >= operands


def off_ties(values):
    """Sets the last bit of each f32, so that every way of rounding to nearest gives the same."""
    return (values.astype(np.float32).view(np.uint32) | 1).view(np.float32)


def case(name, m, n, k, cube_type, casts, transposed="", result="f32"):
    whole = cube_type == "i8"
    shapes = {"a": (k, m) if "a" in transposed else (m, k), "b": (n, k) if "b" in transposed else (k, n)}
    types = {x: ("f16" if whole else "f32") if x in casts else cube_type for x in "ab"}
    # bf16 is for numbers that f16 cannot hold, so there A has some.
    limits = {"a": 127 if whole else 2.0**20 if cube_type == "bf16" else 1, "b": 127 if whole else 1}
    # An f32 sum errs by less than a tenth of this. A skipped cast errs by ten times more.
    tolerance = None if whole else Tolerance(2e-4 * limits["a"], 2.0**-10 * (result == "f16"))
    roundings = {"int-rounded": np.rint, "int-rounded-away": away, "int-floored": np.floor}
    roundings = roundings if whole else {"float-truncated": np.trunc}

    def stored(writes, run):
        return close(run.result("c"), product(run.data)["c"], tolerance)

    return Case(
        name,
        [
            Input("a", types["a"], shapes["a"]),
            Input("b", types["b"], shapes["b"]),
            Output("c", "i32" if whole else result, (m, n), tolerance=tolerance),
            Constant("cube_type", cube_type),
            Constant("transpose_a", "a" in transposed),
            Constant("transpose_b", "b" in transposed),
        ],
        inputs=lambda rng: {x: off_ties(rng.uniform(-limits[x], limits[x], shapes[x])) for x in "ab"},
        reference=product,
        mistakes={key: lambda data, how=how: product(data, how) for key, how in roundings.items()},
        checkpoints=[
            Checkpoint(1, views_cut),
            Checkpoint(2, operands_cast, after=()),
            Checkpoint(3, multiplied(tolerance)),
            Checkpoint(4, stored),
            Checkpoint(5, lambda writes, run: handed_over(run, len(casts)) or None),
        ],
        requirements=[cube_work(m * n * k), rule("on-chip", lambda run: handed_over(run, len(casts)))],
    )


CASES = [
    case("f16-cast-a", 128, 128, 128, "f16", casts="a"),  # as in Challenge 11
    case("f16-cast-a-four-blocks", 256, 256, 256, "f16", casts="a", result="f16"),
    case("bf16-cast-b-ragged-deep", 133, 70, 301, "bf16", casts="b"),
    case("f16-cast-both-transposed-a", 150, 40, 51, "f16", casts="ab", transposed="a"),
    case("int8-cast-both-transposed-b", 37, 140, 101, "i8", casts="ab", transposed="b"),
    case("int8-cast-b-transposed-both", 131, 135, 48, "i8", casts="b", transposed="ab"),
    case("f16-cast-b-few-rows", 5, 130, 40, "f16", casts="b"),
]


def random_case(rng):
    m, n, k = (any_size(rng, 280, VIEW, least=2) for _ in "mnk")
    choices = (["f16", "bf16", "i8"], ["a", "b", "ab"], ["", "a", "b", "ab"])
    cube_type, casts, transposed = (str(rng.choice(each)) for each in choices)
    name = f"{m}x{n}x{k} in {cube_type}, casts {casts}, transposes {transposed or 'nothing'}"
    return case(name, m, n, k, cube_type, casts, transposed)
