"""SIMT in C++. All kernels are in `threads.asc`, which is built once."""

import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from grader.cli.native import cpp_messages
from grader.requirements import few_scalar_accesses
from simulator.frontends.ascendc.cpp.build import Settings, build
from simulator.frontends.ascendc.cpp.session import run_command
from simulator.frontends.host.observer import as_plain_text, observing
from tests.cpp.conftest import Outcome, Watcher
from tests.tla.harness import edited, simulate
from tests.tla.test_streams import REVERSAL

pytestmark = pytest.mark.needs("ziglang")
SOURCE = Path(__file__).with_name("threads.asc")
LAYOUT = "tla.make_layout(tla.make_shape(64), tla.make_stride(1))"
SHARED = f"tla.make_tensor(tla.allocate(64, tla.Float32, S.ub, 32), {LAYOUT})"


@pytest.fixture(scope="module")
def executable():
    return str(build([SOURCE], Settings("dav-3510")))


@pytest.fixture
def run(executable, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def launch(kernel, x, y, *, blocks=1, threads=64, fault=0, **settings):
        x.tofile("x.bin"), y.tofile("y.bin")
        vars(watcher := Watcher()).update(settings)
        with observing(watcher), cpp_messages():
            run_command([executable, kernel, *map(str, (blocks, threads, fault))])
            words = "\n".join(map(as_plain_text, watcher.found))
        y[...] = np.fromfile("y.bin", y.dtype).reshape(y.shape)
        return Outcome(watcher.traces, watcher.found, words)

    return launch


def comment_at(location):
    return SOURCE.read_text(encoding="utf-8").splitlines()[location[0].number - 1].partition("// ")[2]


def found(outcome):
    return [(each.key, comment_at(each.location)) for each in outcome.diagnostics]


def floats(length=64):
    return np.arange(1, length + 1, dtype=np.float32), np.zeros(length, np.float32)


def integers(length):
    return np.random.default_rng(length).integers(-99, 99, length, np.int32)


def described(diagnostic):
    """Leaves out the names and the lines, which belong to the source."""
    numbers = {name: value for name, value in diagnostic.fields.items() if isinstance(value, int)}
    notes = [(note.key, note.context) for note in diagnostic.notes if note.key != "cpp-into-variable"]
    return diagnostic.key, diagnostic.severity, numbers, notes


@pytest.mark.parametrize(
    ("fault", "blocks", "old", "new", "expected"),
    [
        (0, 1, "", "", []),
        (0, 2, "", "", [("race.write-after-write", "empties")]),
        (1, 1, "A.sync_threads()", "pass", [("race.threads", "fills")]),
        (2, 1, "A.sync_threads()", "if t < 32: A.sync_threads()", [("deadlock.sync-threads", "waits")]),
        (3, 1, "y[t] =", "y[t // 2] =", [("race.threads", "empties")]),
        (4, 1, "y[t] =", "y[t + 64] =", [("out-of-bounds.element-write", "empties")]),
        (5, 1, "shared[t] =", "shared[t + 1] =", [("out-of-bounds.element-write", "fills")]),
        (6, 1, "shared[t] =", "if t < 60: shared[t] =", [("uninitialized-read.read", "empties")]),
        (7, 1, "y[t] = shared[63 - t]", "y[t // 2] = shared[0]", [("race.threads-agree", "empties")]),
    ],
)
def test_bytes_and_diagnostics_are_those_of_tla(run, fault, blocks, old, new, expected):
    (x, ours), (_, theirs) = floats(), floats()
    outcome = run("reversal", x, ours, blocks=blocks, fault=fault)
    body = edited(edited(REVERSAL, old, new), "row(tla.Float32, 64)", SHARED)
    staged = simulate(body, x=x, y=theirs, blocks=blocks)
    assert found(outcome) == expected
    assert list(map(described, outcome.diagnostics)) == list(map(described, staged.diagnostics))
    if staged.passed:
        assert ours.tobytes() == theirs.tobytes() and (fault or np.array_equal(ours, x[::-1]))


GATHER = """
with tla.vector():
    with tla.vec.func(mode="simt", thread_block_dim=2048):
        t = A.thread_idx()[0]
        y[t] = x[x[t]]
"""


def test_cycles_are_those_of_tla_where_requests_decide_them(run):
    x, y = np.random.default_rng(0).permutation(2048).astype(np.int32), np.zeros(2048, np.int32)
    (trace,) = run("gather", x, y, threads=2048).traces
    assert np.array_equal(y, x[x])
    [ours], [theirs] = trace.events, simulate(GATHER, x=x, y=y).events
    assert ours.end - ours.start == pytest.approx(theirs.end - theirs.start, rel=0.01)


def test_a_challenge_must_ask_for_threads(run):
    """Otherwise they would be a way round its limit on scalar code."""
    (trace,) = run("reversal", *floats()).traces
    assert few_scalar_accesses()(SimpleNamespace(trace=trace)).key == "requirement-unmet.threads"
    assert few_scalar_accesses(threads=True)(SimpleNamespace(trace=trace)) is None


def test_atomics_of_many_blocks_need_no_order(run):
    x, y = integers(70 * 48), np.zeros(12, np.int32)
    assert not run("atomics", x, y, blocks=70, threads=48).diagnostics
    bits = [np.bitwise_or.reduce(x), np.bitwise_xor.reduce(x)]
    assert y.tolist() == [x.sum(), x.max(), x.min(), -x.sum(), *bits, len(x) % 10, -len(x) % 10, 1, 1, 5, 1]


@pytest.mark.parametrize(
    ("fault", "key"), [(1, "race.threads"), (2, "race.write-after-read"), (3, "uninitialized-read.read")]
)
def test_atomics_excuse_no_plain_access(run, fault, key):
    outcome = run("atomics", integers(128), np.zeros(12, np.int32), blocks=2, fault=fault)
    assert {each.key for each in outcome.diagnostics} == {key}


def test_warps_exchange_between_the_threads_that_take_part(run):
    x, y = integers(64), np.zeros((64, 8), np.int32)
    assert not run("warps", x, y).diagnostics
    for t, own in enumerate(y.view(np.uint32).tolist()):
        lane, warp = t % 32, range(t // 32 * 32, t // 32 * 32 + 32)
        alike = [x[each] for each in warp if bool(each % 3) == bool(t % 3)]
        expected = [
            x[t // 16 * 16 + 5],
            x[t - 3 if t % 8 >= 3 else t],
            x[t + 5 if lane < 27 else t],
            x[t ^ 9],
        ]
        expected += [sum(alike) if t % 3 else max(alike), sum(1 << each % 32 for each in warp if x[each] > 0)]
        expected += [1 if t >= 32 else 2, 15 * (lane < 4)]
        assert own == [int(each) % 2**32 for each in expected]
    assert found(run("warps", x, y, fault=1)) == [("uninitialized-read.idle-lane", "idle")]
    assert not run("warps", x, y, fault=3).traces[0].passed
    assert found(run("warps", x, y, fault=2)) == [("unsupported.cpp-parted-warp", "parted")]


def test_a_flag_hands_over_only_what_a_fence_follows_and_only_to_its_reader(run):
    for fault in range(5):  # The last has a plain store for a flag, and a volatile load.
        x, y = integers(8), np.zeros(8, np.int32)
        keys = [key for key, _ in found(run("handover", x, y, threads=96, fault=fault))]
        assert (keys == [] and y[2] == x[0]) if fault in (0, 4) else keys == ["race.threads"], fault


def test_a_fence_orders_the_threads_of_a_warp_that_pass_it_together(run):
    x = integers(64)
    for fault, lanes in ((0, 32), (5, 16)):
        assert not run("in_step", x, y := np.zeros(2, np.int32), fault=fault).diagnostics
        assert y.tolist() == x.reshape(2, 32)[:, :lanes].sum(1).tolist()
    for fault in range(1, 5):  # Either fence is missing, each arm has its own, or two warps share the sum.
        assert "race.threads" in [key for key, _ in found(run("in_step", x, y, fault=fault))], fault


def test_a_thread_at_a_fence_does_not_wait_for_one_that_waits_for_it(run):
    x, y = integers(64), np.zeros(8, np.int32)
    assert not run("locked", x, y).diagnostics and y[1] == x.sum()
    for fault in (0, 4):
        assert not run("handover", x, y := y * 0, threads=32, fault=fault).diagnostics and y[2] == x[0]


def test_a_spin_is_told_from_other_reads(run):
    x, y = np.zeros(4, np.int32), np.zeros(2, np.int32)
    assert not run("long_in_step", x, y, threads=2).diagnostics and not y[0]
    assert not run("locked", integers(64), y, fault=1).diagnostics and y[1] == integers(64).sum()
    assert [key for key, _ in found(run("plain_spin", x, y * 0, threads=2))] == ["race.threads"]


def test_writes_that_agree_hide_no_race_behind_a_fence(run):
    def races(threads, way):
        outcome = run("agreed", integers(2), integers(2), threads=threads, fault=way)
        return "race.threads" in [each.key for each in outcome.diagnostics]

    assert [races(32, way) for way in range(3)] == [False, False, True]
    assert all(races(64, way) for way in range(3))


def test_blocks_hand_data_over_in_the_same_way(run):
    x, y = integers(256), np.zeros(6, np.int32)
    assert not run("last_block", x, y, blocks=4).diagnostics and y[:2].tolist() == [0, x.sum()]
    assert [key for key, _ in found(run("last_block", x, y * 0, fault=1))] == ["race.threads"]
    for fault in (2, 3, 4):
        assert {each.code for each in run("last_block", x, y * 0, blocks=4, fault=fault).diagnostics} == {
            "race"
        }
    assert {each.code for each in run("too_early", x, y * 0, blocks=2).diagnostics} == {"race"}
    assert not run("chain", x, y := y * 0, blocks=3).diagnostics and y[1] == x[:3].sum()
    assert {each.code for each in run("chain", x, y * 0, blocks=3, fault=1).diagnostics} == {"race"}
    assert found(run("last_block", x, y, threads=129)) == [("invalid-kernel.cpp-launch-bounds", "bounds")]


def test_what_is_computed_from_unwritten_bytes_is_an_error_if_it_matters(run):
    x, y = floats()[0], np.ones(64, np.float32)
    assert ("uninitialized-read.in-thread", "reads") in found(outcome := run("unwritten", x, y))
    assert outcome.traces[0].passed and np.array_equal(y, np.tile(x[:32] + 2, 2))
    assert run("unwritten", x, y, fault=5).traces[0].passed and np.isnan(y).all()
    for fault in range(1, 5):
        assert found(run("unwritten", *floats(), fault=fault)) == [("uninitialized-read.read", "reads")], (
            fault
        )


@pytest.mark.parametrize("settings", [{}, {"timing_only": True}, {"keeps_values": True}])
def test_threads_run_in_their_pipes_turn(run, settings):
    x, y = floats()[0], np.zeros((3, 64), np.float32)
    assert not run("hybrid", x, y, **settings).diagnostics
    assert np.array_equal(y, [x, x + 1, x[::-1]])


def test_threads_are_checked_against_other_pipes_and_their_own_buffer(run):
    x, y = floats()[0], np.zeros((3, 64), np.float32)
    outcome = run("hybrid", x, y, fault=1)
    (race,) = outcome.diagnostics
    assert race.code == "race" and "flips" in [comment_at(note.location) for note in race.notes]
    assert found(run("hybrid", x, y, fault=2)) == [("out-of-bounds.element-read", "flips")]


def test_infinity_is_traced_to_its_store(run, capfd):
    x, y = floats()[0] - 4, np.zeros((2, 64), np.float32)
    assert found(run("reciprocal", x, y)) == [("non-finite.scalar", "divides")]
    assert np.allclose(y[1], np.cos(x), atol=1e-6) and capfd.readouterr().out.count("once") == 1


def test_each_misuse_is_named_on_its_line(run):
    keys = ["invalid-kernel.cpp-in-thread", "misaligned.start", "invalid-kernel.cpp-shuffle-width"]
    keys += ["out-of-bounds.thread-nowhere", "over-capacity.simt", "invalid-kernel.cpp-thread-pointer"]
    for fault, key in enumerate([*keys, "out-of-bounds.element-write", "unsupported.cpp-name"]):
        assert found(run("misuse", *floats(), threads=2, fault=fault)) == [(key, f"misuse {fault}")]
    assert found(run("misuse", *floats(), threads=2049))[0][0] == "invalid-kernel.cpp-thread-count"
    assert found(run("threadless", *floats()))[0][0] == "invalid-kernel.cpp-no-threads"


def test_a_forged_message_is_checked_like_any_other(run):
    """The honest one stores 7 in y[2]. A changed one may store elsewhere in y, or must be refused."""
    honest, rng, refused = [1, 0, 0, 0, 0, 1, 0, 1, 4, 0, 0, 0, 1, 8, 7, 1], random.Random(0), 0
    y = np.zeros(8, np.int32)
    assert not run("forged", np.array(honest), y, threads=1).diagnostics and y[2] == 7
    for position in [*range(16)] * 2:
        words = np.array(honest)
        words[position] = rng.choice([-1, 2, 3, 1 << 33, 2**63 - 1, -(2**63)])
        refused += bool(run("forged", words, y, threads=1).diagnostics)  # Nothing may raise.
    assert refused > 8


def test_the_cycles_follow_requests_arithmetic_the_cache_and_atomics(run):
    def cycles(way, blocks=1, **settings):
        x, y = np.zeros((2, 4096), np.float32)
        [trace] = run("costs", x, y, blocks=blocks, threads=1024, fault=way, **settings).traces
        assert not trace.diagnostics
        return trace.cycles - trace.launch_cycles

    side_by_side, scattered, dependent, independent, aligned, loose, *more = map(cycles, range(15))
    by_constant, by_variable, in_one_warp, in_every_warp, cached, uncached, merged, queued, spread = more
    assert scattered > 1.3 * side_by_side and dependent > 1.15 * independent
    assert loose / aligned == pytest.approx(38.4 / 33.0, rel=0.1)  # as the vendor measured for 16 bytes
    assert by_variable > 2 * by_constant
    assert in_every_warp == pytest.approx(by_variable, rel=0.15) and in_every_warp > 1.5 * in_one_warp
    assert uncached > 1.5 * cached
    assert queued > 20 * merged and queued > 15 * spread
    assert cycles(13, blocks=4) > 3 * queued  # All cores share a line's queue.
    assert cycles(7, timing_only=True) == by_variable

    far_apart, many_bins, one_bin, small_angle, large_angle, unfenced, fenced, *more = map(
        cycles, range(15, 27)
    )
    volatile, in_turn, loads_first, narrow, wide = more
    assert spread > 1.3 * far_apart
    assert many_bins == pytest.approx(one_bin, rel=0.01) and one_bin > 8 * 1024
    assert large_angle > 5 * small_angle and fenced > 1.25 * unfenced
    assert volatile == pytest.approx(uncached, rel=0.05)
    assert in_turn > 1.1 * loads_first and wide > 1.2 * narrow
    assert cycles(27) == pytest.approx(unfenced, rel=0.02)  # A fence for the block does not wait for L2.


def test_a_short_loop_with_a_constant_bound_is_unrolled(run):
    traces = [run("short_loops", *floats(), threads=1024, fault=way).traces[0] for way in (0, 1)]
    unrolled, rolled = (trace.cycles - trace.launch_cycles for trace in traces)
    assert rolled > 2 * unrolled


def test_what_threads_change_in_place_comes_from_hbm_first(run):
    traces = [run("in_place", *floats(1024), threads=1024, fault=way).traces[0] for way in range(3)]
    assert [sum(usage.hbm_bytes for usage in trace.usage) for trace in traces] == [0, 4096, 4096]
