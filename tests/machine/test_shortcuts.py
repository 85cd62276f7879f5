"""Each shortcut of the machine against the plain way, on seeded random inputs."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from simulator.errors import KernelError
from simulator.isa.chips import ASCEND_950
from simulator.isa.code import View
from simulator.isa.footprint import Footprint, footprint_of
from simulator.isa.layouts import c0_of, dense_pitch
from simulator.machine import Limits
from simulator.machine.memory.history import Record, Records, Traits
from simulator.machine.memory.operands import Accessor, DirectCopy
from simulator.machine.memory.regions import Memory, Region
from simulator.machine.memory.tiles import Tile
from simulator.machine.pipes import merged
from simulator.machine.sync.shared_clocks import shared
from simulator.machine.timing.bandwidth import Share
from simulator.machine.units.vector import hazards
from simulator.machine.units.vector.invariants import Invariants
from simulator.trace.events import Access, Allocation, Event
from tests.machine.kernels import keys, launch, outcome, staged

SIZE = 1 << 15
BUFFER = Allocation("buffer", "l1", "l1", 0, SIZE, SIZE, (), 0, False)


def bytes_of(footprint):
    return {byte for start, stop in zip(*footprint.runs(), strict=True) for byte in range(start, stop)}


def random_footprint(rng, start):
    if rng.random() < 0.15:
        return footprint_of(start + np.array(rng.sample(range(0, 96, 4), 3)), 4)
    return Footprint(start, rng.choice([4, 8, 8, 100]), rng.choice([1, 1, 3]), rng.choice([8, 16, 300]))


def test_footprints_overlap_and_cover_as_sets_of_bytes_do():
    rng = random.Random(0)
    for _ in range(2000):
        one, other = (random_footprint(rng, 4 * rng.randrange(24)) for _ in range(2))
        shared = bytes_of(one) & bytes_of(other)
        assert one.overlap(other) == ((min(shared), max(shared) + 1) if shared else None)
        assert not one.covers(other) or shared == bytes_of(other)


@pytest.mark.parametrize("kept_events", [0, 50, 10**6])
def test_a_history_finds_what_a_plain_list_would(kept_events):
    rng, records, plain = random.Random(kept_events), Records(), []

    def identity(record):
        return (
            record.event.lane,
            record.event.epoch,
            record.access.location,
            record.footprint.start,
            record.footprint.stop,
        )

    index = hits = 0
    for _ in range(120):
        lane, line, start = rng.randrange(2), rng.randrange(2), 4 * rng.randrange(1000)
        step, shape = rng.choice([0, 4, 8, 8, 64, -8]), rng.random()
        for turn in range(rng.choice([1, 3, 20])):
            index += rng.choice([1] * 9 + [2])
            event = Event(index, lane, "copy", "", (), (), 0, 0, index, {}, None)
            footprint = random_footprint(random.Random(shape), 200 + start + turn * step)
            plain.append(Record(event, Access(BUFFER, footprint, True, (line,)), footprint, 0, (), Traits()))
            records.add(plain[-1], kept_events)
        asked = random_footprint(rng, 200 + rng.choice([start + 16, 4 * rng.randrange(1000)]))
        found = [record for record in records.near(asked) if record.access.footprint.overlap(asked)]
        expected = [record for record in plain if record.access.footprint.overlap(asked)]
        assert Counter(map(identity, found)) == Counter(map(identity, expected))
        hits += len(found)
        if found and rng.random() < 0.5:
            records.recent.remove(found[0])
            plain.remove(next(record for record in plain if identity(record) == identity(found[0])))
    assert hits > 200


ROUTES = sorted(
    {pair for route in ASCEND_950.routes.values() for pair in route.layouts if "Scale" not in pair[0]}
)


def test_a_copy_in_one_step_equals_a_read_and_a_write():
    rng, taken = random.Random(0), Counter()
    noise = np.random.default_rng(0).integers(0, 256, SIZE, dtype=np.uint8)
    for _ in range(1500):
        layouts, dtype = rng.choice(ROUTES), rng.choice(["f32", "f16", "i8", "f4e2m1"])
        dtype = "f32" if layouts[0] == "L0Clayout" else dtype
        block = max(c0_of(dtype), 16)
        rows, cols = (rng.choice([block, block, 2 * block, 1, 6, 24]) for _ in range(2))
        places = []
        for layout in layouts:
            row, col, spare = (block * rng.randrange(2) for _ in range(3))
            pitch = dense_pitch(layout, dtype, row + rows + spare, col + cols + spare)
            places.append((32 * rng.randrange(3), row, col, pitch))
        outcomes = []
        for direct in (True, False):
            memories = Memory(noise, np.zeros_like(noise)), Memory(noise[::-1].copy(), np.ones_like(noise))
            try:
                source, target = (
                    Tile(
                        Region(BUFFER, memory, SIZE), View("t", "l1", dtype, layout), place, (rows, cols), ()
                    )
                    for memory, layout, place in zip(memories, layouts, places, strict=True)
                )
                source.require_inside("copy-read"), target.require_inside("copy-write")
            except KernelError:
                break
            if not direct:
                target.write(*source.read(), ())
            elif not (
                (windows := target.windows_for_copy(source)) and DirectCopy(target, source, windows).run()
            ):
                break
            outcomes.append((memories[1].data.tobytes(), memories[1].shadow.tobytes()))
        if outcomes:
            assert outcomes[0] == outcomes[1], (layouts, dtype, rows, cols, places)
            taken[layouts] += 1
    assert set(taken) == set(ROUTES)


def pipeline(rng):
    """Returns loops that copy in, compute and copy out, with tiles and barriers that are often right."""

    def place(tensor, length):
        start = rng.choice(["64 * i"] * 10 + ["64 * (i % 2)", "64 * (11 - i)", "64 * i + 8", "0"])
        return f"span({tensor}, {start}, {length})"

    targets = ["out, 64 * i"] * 6 + ["ub, 64 * i", "ub, 64 * i + 32", "out, 32 * i"]
    lines = ['ub, out = buffer("ub", x), buffer("ub", x)', "with tla.vector():"]
    if rng.random() < 0.5:  # Buffers that are written all over take the clean path.
        lines += [
            f"    tla.copy(span({name}, 0, 1024), span(x, 0, 1024)); settle()" for name in ("ub", "out")
        ]
    stages = [
        lambda n: [f"tla.copy({place('ub', n)}, {place('x', n)})"],
        lambda n: [
            'with tla.vec.func(mode="simd"):',
            f"    for j in range({rng.choice([1, 2])}):",
            f"        v = span(ub, 64 * i + 32 * j, {n} // {rng.choice([1, 2])}).load()",
            f"        span({rng.choice(targets)} + 32 * j, 32).store(v + 1.0)",
        ],
        lambda n: [f"tla.copy({place('y', n)}, {place('out', n)})"],
    ]
    for number, stage in enumerate(stages + rng.sample(stages, rng.randrange(3))):
        body = stage(rng.choice([64] * 5 + [32, 61, 61])) + ["settle()"] * (rng.random() < 0.3)
        loop = ["    for i in range(12):", *(" " * 8 + line for line in body)]
        lines += [re.sub(r"\b[ijv]\b", rf"\g<0>{number}", line) for line in loop]
        lines += ["    settle()"] * (rng.random() < 0.9)
    return "\n".join(lines)


def without_shortcuts(patch):
    """Also turns off those that a plain run keeps."""
    patch.setattr(Invariants, "of", lambda _, rows, compute, operands, *numbers: compute(*operands, *numbers))
    patch.setattr(Region, "note_written", lambda *_: None)
    patch.setattr(Accessor, "surely_written", lambda _: False)
    patch.setattr(Records, "add", lambda records, record, _: records.recent.append(record))
    patch.setattr(hazards, "_plainly_apart", lambda *_: False)


def test_no_shortcut_and_no_limit_on_events_changes_a_run(monkeypatch):
    rng, verdicts = random.Random(0), Counter()
    x = np.arange(1024, dtype=np.float32)

    def outcome(program, **options):
        y = np.zeros_like(x)
        trace = launch(program, {"x": x, "y": y}, **options)
        verdicts[keys(trace)[0].partition(".")[0] if trace.diagnostics else "clean"] += 1
        return y.tobytes(), {each.identity() for each in trace.diagnostics}, trace.cycles

    for _ in range(50):
        body = pipeline(rng)
        program = staged(body, {"x": x, "y": x})
        with monkeypatch.context() as patch:
            without_shortcuts(patch)
            plain = outcome(program, plain=True)
        assert outcome(program) == plain, body
        assert outcome(program, limits=Limits(events=rng.choice([0, 20]))) == plain, body
    assert min(verdicts["clean"], verdicts["race"], verdicts["uninitialized-read"]) >= 6, verdicts


SPOILED = """
with tla.vector():
    ub, blank = buffer("ub", x), buffer("ub", x)
    tla.copy(span(ub, 0, 256), span(x, 0, 256)); settle()
    {spoil}
    settle()
    tla.copy(span(y, 0), span(ub, 0))
"""


@pytest.mark.parametrize(
    "spoil",
    [
        "tla.copy(span(ub, 0, 61), span(x, 0, 61))",
        "ub[3] = blank[0]",
        'with tla.vec.func(mode="simd"): span(ub, 0).store(span(blank, 0).load())',
        'with tla.vec.func(mode="simt", thread_block_dim=1): ub[3] = blank[0]',
    ],
)
def test_junk_is_followed_through_a_buffer_that_was_written_all_over(spoil):
    arrays = {"x": np.ones(256, np.float32), "y": np.zeros(256, np.float32)}
    (key,) = keys(launch(staged(SPOILED.format(spoil=spoil), arrays), arrays))
    assert key.startswith("uninitialized-read")


AHEAD = """
ready, free = tla.cross_flag("ready"), tla.cross_flag("free")
with tla.cube():
    for i in range(40):
        if i >= LEAD:
            tla.cross_core_wait_flag(free, FIX)
        tla.cross_core_set_flag(ready, FIX)
    for k in range(LEAD):
        tla.cross_core_wait_flag(free, FIX)
with tla.vector():
    for j in range(40):
        tla.cross_core_wait_flag(ready, MTE3)
        tla.cross_core_set_flag(free, MTE3)
"""


@pytest.mark.parametrize("lead", [1, 14, 15, 16, 30])
def test_a_counter_overflows_just_when_its_sender_may_lead_by_more_than_15(lead):
    arrays = {"y": np.zeros(8, np.float32)}
    found = keys(launch(staged(AHEAD, arrays, LEAD=lead), arrays))
    assert set(found) == ({"unbalanced-sync.overflow"} if lead > 15 else set())


def test_transfers_share_bandwidth_as_cycle_by_cycle_booking_would():
    rng, gm = random.Random(0), ASCEND_950.gm._replace(l2_per_cycle=1, lead=0)
    share, busy = Share(gm, 1, 1), set()
    for _ in range(120):
        now, cycles = rng.randrange(3000), rng.randint(1, 40)
        finish = share.carry(now, cycles, hit=True)
        while cycles:
            cycles -= now not in busy
            busy.add(now)
            now += 1
        # A transfer that ends where another starts is taken to end with it.
        assert finish >= now and busy.issuperset(range(now, int(finish)))


PASSED_ROUND = """
barrier, full, empty = tla.cross_flag("all", mode=0), tla.flag("full", MTE2, MTE3), tla.flag("e", MTE3, MTE2)
row = buffer("ub", tile(y, 1, 8, 0, 0))
with tla.vector():
    block = tla.arch.block_idx()
    for i in range(3):
        tla.copy(row, tile(y, 1, 8, 32 * i + (block + 1) % 32, 0))
        tla.set_flag(full)
        tla.wait_flag(full)
        tla.copy(tile(y, 1, 8, 32 * (i + 1) + block, 0), row)
        if i != SKIPPED:
            tla.cross_core_set_flag(barrier, MTE3)
            tla.cross_core_wait_flag(barrier, MTE3)
        tla.set_flag(empty)
        tla.wait_flag(empty)
"""


@pytest.mark.parametrize("skipped", [-1, 1])
def test_clocks_that_share_what_a_barrier_told_them_equal_whole_ones(skipped):
    arrays = {"y": np.zeros((128, 8), np.float32)}
    program = staged(PASSED_ROUND, arrays, SKIPPED=skipped)
    quick, plain = (launch(program, arrays, blocks=32, plain=each) for each in (False, True))
    assert outcome(quick) == outcome(plain)
    assert {each.code for each in quick.diagnostics} == ({"race"} if skipped > 0 else set())
    held = [sum(len(event.clock) for event in trace.events) for trace in (quick, plain)]
    assert held[0] < held[1] / 5


def test_shared_clocks_merge_in_any_order():
    rng = random.Random(0)
    pairs = [({lane: rng.randint(1, 99) for lane in rng.sample(range(99), 20)},) * 2 for _ in range(12)]
    for _ in range(300):
        quick, plain = (merged(*each) for each in zip(*rng.sample(pairs, 2), strict=True))
        lane = rng.randrange(99)
        quick, plain = (each | {lane: plain.get(lane, 0) + 1} for each in (quick, plain))
        assert all(quick.get(k, 0) == plain.get(k, 0) and (k in quick) == (k in plain) for k in range(99))
        pairs.append((shared(quick) if rng.random() < 0.3 else quick, plain))
