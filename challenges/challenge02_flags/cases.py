import numpy as np

from grader.cases import Case, Checkpoint, Input, Output
from grader.checkpoints import hands_over
from grader.requirements import few_scalar_accesses, rule, vector_work

LANES, TILE = 64, 4096


def only_flags(run):
    """No mutex, and no barrier on all pipes before the last instruction that moves data."""
    instructions = run.instructions()
    last = max((index for index, each in enumerate(instructions) if each.reads or each.writes), default=0)
    return not any(
        each.kind in ("lock", "lock_buffers") or (each.kind, each.label) == ("barrier", "ALL")
        for each in instructions[:last]
    )


def flag_from(source, target):
    def check(writes, run):
        only_races = all(diagnostic.code == "race" for diagnostic in run.diagnostics)
        return (only_races and only_flags(run) and hands_over(source, target)(writes, run)) or None

    return check


def case(name, tiles):
    length = tiles * TILE
    pipes = [("MTE2", "VECTOR"), ("VECTOR", "MTE3"), ("MTE3", "MTE2")]
    return Case(
        name,
        [
            Input("x", "f32", (length,), dynamic=True),
            Input("y", "f32", (length,), dynamic=True),
            Output("z", "f32", (length,), dynamic=True),
        ],
        inputs=lambda rng: {"x": rng.standard_normal(length), "y": rng.standard_normal(length)},
        reference=lambda data: {"z": data.x.astype(np.float64) + data.y},
        checkpoints=[Checkpoint(number, flag_from(*pair)) for number, pair in enumerate(pipes, 1)],
        requirements=[vector_work(length // LANES), few_scalar_accesses(64), rule("only-flags", only_flags)],
    )


CASES = [case("three-tiles", 3), case("one-tile", 1), case("larger-than-ub", 16)]


def random_case(rng):
    tiles = int(rng.integers(1, 9))
    return case(f"{tiles} tiles", tiles)
