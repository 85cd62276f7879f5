"""Batched vector functions against stepped ones, and both against plain Python loops."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from simulator.machine.units.vector.routines import Routine
from tests.machine.kernels import keys, launch, outcome, staged

SIZE = 1024
FRAME = """
with tla.vector():
    ub = buffer("ub", x)
    tla.copy(span(ub, 0, FILLED), span(x, 0, FILLED))
    settle()
    with tla.vec.func({mode}):
{body}
    settle()
    tla.copy(span(y, 0, FILLED), span(ub, 0, FILLED))
"""
BARRIERS = ["VEC_STORE, MemType.VEC_LOAD", "VEC_LOAD, MemType.VEC_STORE", "VEC_ALL, MemType.VEC_ALL"]


def simd_program(rng):
    """Returns the lines of a vector function, each with the same step in plain Python."""
    lines, variables = [], []

    def add(kernel, python=None):
        lines.append(["    " * depth + text for text in (kernel, python or kernel)])

    def address():
        terms = [f"{name} * {rng.choice([0, 8, 64, 64, 128, 256])}" for name in variables]
        return " + ".join([str(rng.choice([0, 0, 8, 64, 512])), *terms])

    for loop in range(rng.randint(1, 2)):
        depth, variables = 0, []
        left, total = f"left{loop}", f"total{loop}"
        add(f"{left} = {rng.choice([100, 200, 999])}")
        add(f"{total} = tla.full(0.0, tla.Float32)", f"{total} = np.zeros(64, np.float32)")
        counts, sums = rng.random() < 0.3, rng.random() < 0.2
        for name in (f"i{loop}", f"j{loop}")[: rng.randint(1, 2)]:
            add(f"for {name} in range({rng.choice([2, 3, *(f'{outer} + 1' for outer in variables)])}):")
            depth, variables = depth + 1, [*variables, name]
        source = address()
        add(f"v{loop} = span(ub, {source}).load() + 1.0", f"v{loop} = load({source}) + 1")
        if sums:
            add(f"{total} = {total} + v{loop}")
        if rng.random() < 0.3:
            add(f"tla.local_mem_bar(MemType.{rng.choice(BARRIERS)})", "pass")
        count = left if counts else rng.choice(["64", "64", "40", f"{variables[0]} * 20"])
        add(f"m{loop}, _ = tla.update_mask({count}, tla.Float32)", f"m{loop} = {count}")
        if counts:
            add(f"{left} = {left} - 30")
        branches = rng.random() < 0.3
        if branches:
            add(f"if {variables[-1]} != 1:")
        depth += branches
        target, value = rng.choice([source, source, address()]), total if sums else f"v{loop}"
        add(f"span(ub, {target}).store({value}, mask=m{loop})", f"store({target}, {value}, m{loop})")
        depth -= rng.choice([branches, depth])
        if rng.random() < 0.6:
            add(f"tla.local_mem_bar(MemType.{rng.choice([BARRIERS[2], *BARRIERS])})", "pass")
    return 'mode="simd"', lines


def simt_program(rng):
    lines = [["t, _, _ = tla.arch.thread_idx()", "pass"]]
    for loop in range(rng.randint(1, 2)):
        i = f"i{loop}"
        indices = [i, i, i, f"{i} + 8", f"{i} + 8", f"{i} + 1", f"{i} * 16", "t", f"{i} + 512", "0"]
        statement = f"ub[{rng.choice(indices)}] = ub[{rng.choice(indices)}] * 2.0 + 1.0"
        guard = rng.choice([f"{i} >= 0", f"{i} % 3 > 0", f"ub[{i}] > 4.0"])
        texts = [
            f"for {i} in range(t, {rng.choice([30, 32, 70])}, 8):",
            f"    if {guard}:",
            " " * 8 + statement,
        ]
        lines += [[text, text] for text in texts]
        if rng.random() < 0.7:
            lines.append(["tla.arch.sync_threads()", "yield"])
    return 'mode="simt", thread_block_dim=8', lines


def in_plain_python(lines, memory, threads):
    def store(start, values, count):
        count = 64 if count < 0 else min(count, 64)
        memory[start : start + count] = values[:count]

    names = {"np": np, "ub": memory, "load": lambda start: memory[start : start + 64], "store": store}
    exec("def thread(t):\n" + "".join(f"    {python}\n" for _, python in lines) + "    yield", names)
    list(zip(*map(names["thread"], range(threads)), strict=True))


@pytest.mark.parametrize(("generate", "threads", "programs"), [(simd_program, 1, 150), (simt_program, 8, 60)])
def test_batching_changes_neither_results_nor_diagnostics(generate, threads, programs):
    rng, verdicts = random.Random(1), Counter()
    for _ in range(programs):
        mode, lines = generate(rng)
        body = FRAME.format(mode=mode, body="\n".join(" " * 8 + kernel for kernel, _ in lines))
        x = np.random.default_rng(0).integers(0, 9, 2 * SIZE).astype(np.float32)[:SIZE]
        filled = rng.choice([SIZE, SIZE, SIZE, 576])
        program, outcomes = staged(body, {"x": x, "y": x}, FILLED=filled), []
        for plain in (False, True):
            y = np.zeros(SIZE, np.float32)
            trace = launch(program, {"x": x, "y": y}, plain=plain)
            outcomes.append((y.tobytes(), trace.diagnostics, trace.cycles))
        assert outcomes[0] == outcomes[1], body
        verdicts[keys(trace)[0].partition(".")[0] if trace.diagnostics else "clean"] += 1
        if not trace.diagnostics:
            expected = np.append(x, np.zeros(SIZE, np.float32))
            in_plain_python(lines, expected, threads)
            np.testing.assert_array_equal(y[:filled], expected[:filled], body)
    assert min(verdicts["clean"], verdicts["race"]) > programs // 8, verdicts


CALLS = """
with tla.vector():
    ub, blank = buffer("ub", x), buffer("ub", x)
    for call in range(4):
        base = (tla.arch.block_idx() * 4 + call) * SIZE
        tla.copy(span(ub, 0, {filled}), span(x, base, {filled}))
        settle()
        if call == {spoiled}:
            ub[5] = blank[0]
            settle()
        shift = tla.Float32({shift})
        with tla.vec.func(mode="simd"):
{body}
        settle()
        tla.copy(span(y, base, 576), span(ub, 0, 576))
        settle()
"""
EXPRESSIONS = [
    ".load() + 1.0",
    ".load() * shift",
    ".load(NormalLoadParams(LoadDist.DIST_BRC_B32)) + shift",
    ".load() + span(ub, 64, 40).load()",
]


def one_pass(rng):
    """Returns a loop that is mostly free of races, unlike most of `simd_program`'s."""
    return [
        f"for i in range({rng.choice([1, 4, 8])}):",
        f"    v0 = span(ub, {rng.choice([0, 512])} + 64 * i).load() + 1.0",
        f"    m0, _ = tla.update_mask({rng.choice(['64', '64', '40', '0', '100 - 30 * i'])}, tla.Float32)",
        f"    span(ub, {rng.choice([0, 512])} + 64 * i).store(v0, mask=m0)",
    ]


def test_a_function_that_is_called_again_runs_as_it_would_the_first_time(monkeypatch):
    rng, verdicts, repeats = random.Random(2), Counter(), Counter()
    run = Routine.run

    def counted(routine, core):
        accesses = run(routine, core)
        repeats[accesses is not None] += 1
        return accesses

    monkeypatch.setattr(Routine, "run", counted)
    x = np.random.default_rng(0).integers(0, 9, 8 * SIZE).astype(np.float32)
    for _ in range(100):
        lines = one_pass(rng) if rng.random() < 0.7 else [kernel for kernel, _ in simd_program(rng)[1]]
        text = "\n".join(" " * 12 + line.replace(".load() + 1.0", rng.choice(EXPRESSIONS)) for line in lines)
        if rng.random() < 0.2:  # a mask that the data decide
            text = re.sub(r"m(\d), _ = .*", r"m\1 = tla.cmp(v\1, 3.0, 'gt')", text)
        body = CALLS.format(
            body=text,
            filled=rng.choice(["SIZE", "SIZE", "576", "SIZE - 448 * tla.arch.block_idx()"]),
            spoiled=rng.choice([9, 9, 2]),
            shift=rng.choice(["2", "call % 2", "call"]),
        )
        program, outcomes = staged(body, {"x": x, "y": x}, SIZE=SIZE), []
        for plain in (False, True):
            y = np.zeros_like(x)
            trace = launch(program, {"x": x, "y": y}, blocks=2, plain=plain)
            outcomes.append((y.tobytes(), outcome(trace)))
        assert outcomes[0] == outcomes[1], body
        verdicts[keys(trace)[0].partition(".")[0] if trace.diagnostics else "clean"] += 1
    assert min(verdicts["clean"], verdicts["race"], verdicts["uninitialized-read"]) >= 6, verdicts
    assert min(repeats[True], repeats[False]) >= 10, repeats


SIDE_BY_SIDE = """
lock = tla.mutex("ub", id=0)
with tla.cube():
    settle()
with tla.vector():
    ub, half = buffer("ub", x, elements=1024), tla.arch.sub_block_idx()
    for call in range(12):
        with tla.mutex_guard(lock):
            tla.copy(span(ub, 0, 1024), span(x, (half * 12 + call) % 8 * 1024, 1024))
        with tla.mutex_guard(lock):
            with tla.vec.func(mode="simd"):
                total = tla.full(0.0, tla.Float32)
                for i in range(3):
                    total = total + span(ub, 64 * i).load()
                span(ub, 0).store(total)
        with tla.mutex_guard(lock):
            tla.copy(span(y, ((tla.arch.block_idx() * 2 + half) * 12 + call) * 64), span(ub, 0))
"""


def test_cores_take_the_same_turns_however_their_functions_run():
    arrays = {"x": np.ones(64 * 1024, np.float32), "y": np.zeros(64 * 12 * 64, np.float32)}
    program, timelines = staged(SIDE_BY_SIDE, arrays), []
    for plain in (True, False, False):
        trace = launch(program, arrays, blocks=32, plain=plain)
        timelines.append([(event.lane, event.start, event.end) for event in trace.events])
    assert timelines[0] == timelines[1] == timelines[2]
