"""Bank conflicts on Atlas A2, against the vendor's worked examples and a count of every repeat."""

import random
from collections import Counter

import numpy as np
import pytest

from simulator.views.insight import sentences

ADD = """
x, y, z = (asc.LocalTensor(float32, P.VECIN, {}, 8192), asc.LocalTensor(float32, P.VECIN, {}, 8192),
           asc.LocalTensor(float32, P.VECIN, {}, 8192))
asc.add(z, x, y, 64, {}, asc.BinaryRepeatParams{})
"""
DENSE = (1, 1, 1, 8, 8, 8)


@pytest.fixture
def add(run):
    def launch(places, repeats=64, strides=DENSE):
        trace = run(ADD.format(*places, repeats, strides), gm=np.zeros(8, "f4"))
        return trace, next(event for event in trace.events if event.kind == "simd")

    return launch


@pytest.mark.parametrize(
    ("places", "repeats", "strides", "kind", "lost"),
    [
        ((0, 0x10100, 0x20000), 64, DENSE, None, 0),
        ((0, 0x8000, 0x10000), 64, DENSE, "reads", 64),
        ((0, 0x10000, 0x18100), 64, DENSE, "reads", 64),
        ((0, 0x10100, 0x8000), 64, DENSE, None, 0),  # The write comes one repeat later.
        ((0, 0x10100, 0x8020), 64, DENSE, "read-write", 64),
        ((0, 0x10100, 0x20000), 64, (1, 0, 1, 8, 1, 8), "reads", 32),
        ((0, 0x10100, 0x20000), 64, (1, 0, 1, 8, 8, 8), None, 0),
        ((0, 0x10100, 0x20000), 1, (16, 1, 1, 8, 8, 8), "blocks", 7),
        ((0, 0x10100, 0x20000), 1, (8, 1, 1, 8, 8, 8), "blocks", 3),
        ((0, 0x10100, 0x20000), 1, (17, 1, 1, 8, 8, 8), None, 0),
    ],
)
def test_the_documented_cases(add, places, repeats, strides, kind, lost):
    trace, event = add(places, repeats, strides)
    assert [(each.kind, each.cycles) for each in event.conflicts] == [(kind, lost)] * bool(kind)
    _, free = add((0, 0x10100, 0x20000), repeats)
    assert (event.end - event.start) - (free.end - free.start) == lost
    assert not trace.diagnostics
    assert ("bank-conflict" in sentences(trace)[-1]) == bool(kind)


def test_any_strides_cost_what_a_count_of_each_repeat_gives(add):
    rng = random.Random(0)
    for _ in range(12):
        x, y, repeats = 32 * rng.randrange(16), 0x10000 + 32 * rng.randrange(16), rng.randrange(1, 40)
        blocks, steps = ([rng.randrange(1, 20) for _ in "xy"] for _ in range(2))
        expected = 0
        for repeat in range(repeats):
            starts = [at // 32 + repeat * step for at, step in zip((x, y), steps, strict=True)]
            read = [start + i * block for start, block in zip(starts, blocks, strict=True) for i in range(8)]
            expected += max(Counter(block % 16 for block in read).values()) - 1
        _, event = add((x, y, 0x20000), repeats, (1, *blocks, 8, *steps))
        assert sum(each.cycles for each in event.conflicts) == expected
