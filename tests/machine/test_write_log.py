"""The write log, replayed, against the machine's own memories."""

import random

import numpy as np
import pytest

from grader.course.challenge import find_challenge
from simulator.compiler.execution import run
from simulator.machine.pipes import Pipe
from tests.machine.kernels import launches_of, outcome


@pytest.mark.parametrize("number", [3, 5, 9, 10, 12, 14, 16])
def test_any_buffer_at_any_instruction_is_a_replay_of_the_log(number, monkeypatch):
    program, tensors, scalars, options = launches_of(find_challenge(str(number)))[0]
    rng, seen, work = random.Random(number), [], Pipe.work

    def watched(pipe, event, operands, *rest):
        work(pipe, event, operands, *rest)
        region = rng.choice(rng.choice(operands).region.memory.regions)
        planes = (
            plane[region.start : region.stop].copy() for plane in (region.memory.data, region.memory.shadow)
        )
        seen.append((region.memory.name, region.start, region.stop, event.index, *planes))

    def traced(**more):
        return run(
            program, [each._replace(data=each.data.copy()) for each in tensors], scalars, **options | more
        )

    unlogged = traced()
    monkeypatch.setattr(Pipe, "work", watched)
    trace = traced(log_writes=True)
    assert unlogged.writes is None and outcome(trace) == outcome(unlogged) and seen
    for *where, data, shadow in rng.sample(seen, min(len(seen), 60)):
        for replayed, actual in zip(trace.writes.replay(*where), (data, shadow), strict=True):
            np.testing.assert_array_equal(replayed, actual, str(where))
