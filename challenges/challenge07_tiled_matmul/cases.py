import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.requirements import busy_blocks, cube_work, few_scalar_accesses, overlap, rule

TILE, K_STEP = 128, 64
# Summing 520 products in f32, in any order, errs by less than a tenth of this.
TOLERANCE = Tolerance(absolute=1e-3)
PING_PONG = [overlap("cube.MTE2", "cube.MTE1", share=0.25), overlap("cube.MTE1", "cube.CUBE", share=0.25)]


def product(data, k=slice(None)):
    return {"c": data.a[:, k].astype(np.float64) @ data.b[k]}


def last_step(data):
    return (len(data.b) - 1) // K_STEP * K_STEP


MISTAKES = {
    "tail-dropped": lambda data: product(data, slice(len(data.b) // K_STEP * K_STEP)),
    "last-step-only": lambda data: product(data, slice(last_step(data), None)),
}


def pieces(length, size):
    return [slice(start, start + size) for start in range(0, length, size)]


def written(run, space):
    """Returns what went into a kind of memory, block by block."""
    instructions = sorted(run.instructions(), key=lambda each: each.block)
    return [write.values for each in instructions for write in each.writes if write.buffer.space == space]


def same(got, wanted):
    """Cannot tell if the work was cut up in another way, or if a hang cut it short."""
    if [part.shape for part in got] != [part.shape for part in wanted]:
        return None
    return all(np.allclose(x, y, 0, TOLERANCE.absolute) for x, y in zip(got, wanted, strict=True))


def contents(parts):
    return sorted(part.astype(np.float32).tobytes() for part in parts)


def turns(instructions):
    return {tuple(each.loops.items()) for each in instructions}


def few_empty_tiles(run):
    """A spare row and column of tiles, as `m // TILE_M + 1` may give, are at most three quarters of all."""
    on_cube = run.instructions(pipe="CUBE")
    return len(turns(on_cube)) <= 4 * len(turns(each for each in on_cube if each.writes))


def case(name, m, n, k, blocks=1, requirements=()):
    grid = [(rows, cols) for rows in pieces(m, TILE) for cols in pieces(n, TILE)]
    tiles = [place for block in range(blocks) for place in grid[block::blocks]]
    steps = [(rows, cols, part) for rows, cols in tiles for part in pieces(k, K_STEP)]

    def counted(writes, run):
        """An empty tile loads nothing, and may come from a count, a coordinate or a size."""
        if not run.finished or run.suspects:
            return None
        if len(written(run, "l1")) == 2 * len(steps):
            return True
        return None if len(turns(run.instructions(pipe="CUBE"))) == len(steps) else False

    def sliced(writes, run):
        a, b = run.data.a, run.data.b
        got = written(run, "l1")
        wanted = [x for rows, cols, part in steps for x in (a[rows, part], b[part, cols])]
        answer = same(got, wanted)
        reordered = answer is False and contents(got) == contents(wanted)  # K may be walked in any order.
        return None if reordered else answer

    def summed(writes, run):
        a, b = run.data.a.astype(np.float64), run.data.b
        sums = [a[rows, : part.stop] @ b[: part.stop, cols] for rows, cols, part in steps]
        # The marks show only in what they let out of L0C.
        return same([write.values for write in writes], sums) and (copied_out(writes, run) or None)

    def copied_out(writes, run):
        return same(written(run, "gm"), [product(run.data)["c"][place] for place in tiles])

    return Case(
        name,
        [
            Input("a", "f16", (m, k), dynamic=True),
            Input("b", "f16", (k, n), dynamic=True),
            Output("c", "f32", (m, n), dynamic=True, tolerance=TOLERANCE),
        ],
        inputs=lambda rng: {"a": rng.uniform(-1, 1, (m, k)), "b": rng.uniform(-1, 1, (k, n))},
        reference=product,
        blocks=blocks,
        mistakes=MISTAKES,
        checkpoints=[
            Checkpoint(1, counted),
            Checkpoint(2, sliced),
            Checkpoint(3, summed),
            Checkpoint(4, copied_out),
        ],
        requirements=[
            cube_work(m * n * k),
            few_scalar_accesses(most_bytes=64),
            busy_blocks(min(blocks, len(grid))),
            rule("few-empty-tiles", few_empty_tiles),
            *requirements,
        ],
    )


CASES = [
    case("two-whole-tiles", 128, 256, 256, requirements=[*PING_PONG, overlap("cube.CUBE", "cube.FIX")]),
    case("ragged-k", 128, 128, 520, requirements=PING_PONG),
    case("ragged-everywhere", 150, 300, 131, blocks=4),
    case("one-step", 257, 40, 24, blocks=2),
    case("one-column-of-tiles", 257, 128, 16, blocks=4),
    case("one-element", 1, 1, 1, blocks=2),
]


def random_case(rng):
    m, n, k = any_size(rng, 300, TILE), any_size(rng, 300, TILE), any_size(rng, 300, K_STEP)
    blocks = int(rng.integers(1, 5))
    return case(f"{m}x{n}x{k} on {blocks} blocks", m, n, k, blocks)
