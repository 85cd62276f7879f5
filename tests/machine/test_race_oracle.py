"""The race checker against an oracle that tries every legal schedule and knows nothing of vector clocks."""

import random
from collections import Counter
from typing import NamedTuple

import numpy as np
import pytest

from simulator.compiler.execution import run
from simulator.compiler.ir.program import Program
from simulator.compiler.ir.verify import verify
from simulator.diagnostics import Line
from simulator.isa.code import Block, Op, View
from simulator.isa.declarations import Buffer, CrossFlag, Flag, Mutex
from simulator.machine import GlobalTensor

SLOT = 64  # f32 elements: one register
SLOTS = 2


class Step(NamedTuple):
    line: int
    kind: str  # work, set, wait, lock, unlock, barrier, cross_set or cross_wait
    core: str
    pipe: str
    name: object = None  # a flag's or a mutex's number, or for work the UB slots (first, count)


def generate(rng):
    """Work on UB by four pipes of two cores, with sync that is often enough, but not always."""
    mixed = rng.random() < 0.35
    steps, flags, cross_flags, previous = [], [], 0, None

    def add(kind, core, pipe, name=None):
        steps.append(Step(len(steps) + 1, kind, core, pipe, name))

    pipes = [("vector", pipe) for pipe in ("MTE2", "VECTOR", "MTE3")] + [("cube", "FIX")] * 2 * mixed
    for _ in range(rng.randint(2, 4)):
        core, pipe = rng.choice(pipes)
        chance = rng.random()
        if previous and previous[0] != core and chance < 0.85:
            add("cross_set", previous[0], rng.choice([previous[1]] * 5 + ["MTE2"]), cross_flags)
            add("cross_wait", core, rng.choice([pipe] * 5 + ["MTE2", "SCALAR"]), cross_flags)
            cross_flags += 1
        elif previous and previous[0] == core == "vector" and previous[1] != pipe and chance < 0.6:
            flags.append((previous[1], rng.choice([pipe] * 5 + ["SCALAR"])))
            pair = [("set", core, flags[-1][0], len(flags) - 1), ("wait", core, flags[-1][1], len(flags) - 1)]
            for step in pair:
                add(*step)
        elif chance < 0.75:
            add("barrier", core, rng.choice([pipe, "ALL"]))
        mutexes = rng.sample(range(2), rng.choice([0, 1, 1, 2]))
        holder = rng.choice([pipe] * 8 + ["MTE2"])
        for mutex in mutexes:
            add("lock", core, holder, mutex)
        first = rng.randrange(SLOTS)
        add("work", core, pipe, (first, 1 if pipe == "VECTOR" else rng.randint(1, SLOTS - first)))
        for mutex in mutexes:
            add("unlock", core, holder, mutex)
        previous = core, pipe
    movable = [step for step in steps if "set" in step.kind or "wait" in step.kind]
    if movable and rng.random() < 0.4:
        step = rng.choice(movable)
        steps.remove(step)
        steps.insert(rng.randint(0, len(steps)), step)
    return steps, flags, cross_flags


def build(steps, flags, cross_flags):
    types, constants = [], {}

    def value(kind, number=None):
        types.append(kind)
        if number is not None:
            constants[len(types) - 1] = number
        return len(types) - 1

    def tile(buffer, offset, pitch):
        return [
            value("i32", buffer),
            value("i64", offset),
            value("i32", 0),
            value("i32", 0),
            value("i32", pitch),
        ]

    def op(step, name, args, results=(), blocks=(), **attrs):
        return Op(name, args, list(results), attrs, list(blocks), (Line("kernel", step.line),))

    gm, ub = View("gm", "gm", "f32", "RowMajor"), View("ub", "ub", "f32", "RowMajor")

    def work(step):
        first, count = step.name
        here, size = tile(2, first * SLOT * 4, SLOT), [value("i32", count), value("i32", SLOT)]
        plain = {"split": "aiv0", "unit_flag": 0, "atomic": False}
        if step.pipe == "MTE2":
            return op(step, "copy", here + tile(0, 0, SLOT) + size, dst=ub, src=gm, **plain)
        if step.pipe == "FIX":
            l0c = View("l0c", "l0c", "f32", "L0Clayout")
            return op(step, "copy", here + tile(3, 0, 256) + size, dst=ub, src=l0c, **plain)
        if step.pipe == "MTE3":  # atomic adds commute, so that GM plays no part
            return op(
                step, "copy", tile(1, 0, SLOT) + here + size, dst=gm, src=ub, **plain | {"atomic": True}
            )
        register, mask = value("v:f32"), value("m:64")
        body = [
            op(step, "vsplat", [value("f32", 1.0)], [register]),
            op(step, "mask_first", [value("i32", SLOT)], [mask]),
            op(step, "vstore", [*here[:4], register, mask], view=ub, pattern="norm"),
        ]
        return op(step, "simd", [], blocks=[Block([], body, [])])

    def lower(step):
        if step.kind == "work":
            return work(step)
        if step.kind == "barrier":
            return op(step, "barrier", [], pipe=step.pipe)
        if step.kind in ("set", "wait"):
            return op(step, f"{step.kind}_flag", [value("i32", step.name)])
        return op(step, step.kind, [value("i32", step.name)], pipe=step.pipe, peer=None)

    kinds = ["cube", "vector"] if any(step.core == "cube" for step in steps) else ["vector"]
    regions = [
        Op(
            "on_core",
            [],
            [],
            {"core": kind},
            [Block([], [lower(s) for s in steps if s.core == kind], [])],
            (),
        )
        for kind in kinds
    ]
    buffers = [Buffer(name, "gm", "argument", 0, 1, ()) for name in "xy"]
    buffers += [
        Buffer("ub", "ub", "static", SLOTS * SLOT * 4, 256, ()),
        Buffer("c", "l0c", "static", 4096, 1024, ()),
    ]
    tables = (
        [Mutex(f"m{index}", index) for index in range(2)],
        [Flag(f"f{index}", *pipes) for index, pipes in enumerate(flags)],
        [CrossFlag(f"c{index}", 2) for index in range(cross_flags)],  # AIV1 only mirrors AIV0
    )
    return Program(
        "random", "tla", "ascend950", types, constants, [], buffers, *tables, Block([], regions, [])
    )


def explore(steps):
    """Returns the pairs of lines that some schedule has running at once, and whether some schedule hangs.

    A state is the set of started steps and the set of finished ones.
    """

    def before(step):
        return [other for other in steps[: steps.index(step)] if other.core == step.core]

    def holds_up_issue(step):
        return step.pipe in ("ALL", "SCALAR")

    must_have_started, must_have_finished, finishes_after = {}, {}, {}
    for step in steps:
        earlier = before(step)
        same_pipe = [other for other in earlier if other.pipe == step.pipe]
        needs = [other for other in earlier if holds_up_issue(other)]
        if step.kind == "barrier":
            needs += earlier if step.pipe == "ALL" else same_pipe
        elif step.kind in ("wait", "cross_wait"):
            needs += [s for s in steps if s.kind == step.kind.replace("wait", "set") and s.name == step.name]
        elif step.kind == "lock":
            unlocks = [other for other in earlier if other.kind == "unlock" and other.name == step.name]
            while unlocks and unlocks[-1].pipe == step.pipe:
                unlocks.pop()
            needs += unlocks
        elif step.kind == "work" and step.pipe == "VECTOR":
            needs += [other for other in same_pipe if other.kind == "work"]
        must_have_started[step], must_have_finished[step] = set(same_pipe), set(needs)
        finishes_after[step] = set(same_pipe) if step.kind in ("set", "cross_set", "unlock") else set()

    def conflict(a, b):
        overlap = a.name[0] < sum(b.name) and b.name[0] < sum(a.name)
        return overlap and not a.pipe == b.pipe == "MTE3"

    races, hangs, seen, pending = set(), False, set(), [(frozenset(), frozenset())]
    while pending:
        started, finished = state = pending.pop()
        if state in seen:
            continue
        seen.add(state)
        running = [step for step in started - finished if step.kind == "work"]
        races |= {frozenset({a.line, b.line}) for a in running for b in running if a != b and conflict(a, b)}
        moves = [(started, finished | {s}) for s in started - finished if finishes_after[s] <= finished]
        for step in steps:
            if (
                step not in started
                and must_have_started[step] <= started
                and must_have_finished[step] <= finished
            ):
                instant = step.kind in ("wait", "cross_wait", "lock", "barrier")
                moves.append((started | {step}, finished | {step} if instant else finished))
        hangs |= not moves and len(finished) < len(steps)
        pending += moves
    return races, hangs


@pytest.mark.parametrize("seed", range(4))
def test_the_checker_agrees_with_every_schedule(seed):
    rng, outcomes = random.Random(seed), Counter()
    for _ in range(250):
        steps, flags, cross_flags = generate(rng)
        program = build(steps, flags, cross_flags)
        verify(program)
        tensors = [GlobalTensor(np.zeros(SLOTS * SLOT * 4, np.uint8)) for _ in "xy"]
        trace = run(program, tensors)
        races, hangs = explore(steps)
        found = [d for d in trace.diagnostics if d.code == "race"]
        assert any(d.code == "deadlock" for d in trace.diagnostics) == hangs, steps
        assert {frozenset(note.location[0].number for note in d.notes) for d in found} <= races, steps
        # Two overlapping FIX writes get only a warning, which an error elsewhere hides.
        fix = {step.line for step in steps if step.pipe == "FIX"}
        assert any(d.is_error for d in found) == any(not pair <= fix for pair in races), steps
        outcomes["hang" if hangs else "race" if races else "safe"] += 1
    assert outcomes["race"] > 40 and outcomes["safe"] > 40 and outcomes["hang"] > 0
