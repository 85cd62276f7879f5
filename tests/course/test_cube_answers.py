"""The Cube challenges, answered in other ways: right ones pass, and shortcuts fail."""

import re

import pytest

from grader.course.challenge import find_challenge
from grader.course.todos import body_of, find_todos, with_bodies
from tests.course.bundled import verdict_on

BARRIER = "tla.pipe_barrier(tla.pipes.ALL)"


def edited(number, edits):
    """Returns the solution with each pattern replaced."""
    text = find_challenge(str(number)).solution().text
    for pattern, replacement in edits.items():
        text, count = re.subn(pattern, replacement, text)
        assert count, pattern
    return text


OTHER_WAYS = {
    "default layouts": (6, {r", tla\.arch\.(zN|nZ|L0Clayout)\)": ")"}),
    "ping-pong across tiles": (7, {"step % 2 == 1": "(index * steps + step) % 2 == 0"}),
    "longer steps": (7, {"K_STEP = 64": "K_STEP = 128"}),
    "packing in the register": (11, {r"store\(value, packed.*": "store(tla.deinterleave(value, value)[0])"}),
    "ties away from zero": (12, {"CAST_NONE": "CAST_ROUND"}),
    "spreading with zeros": (15, {r"interleave\((\w+), \w+\)": r"interleave(\1, tla.full(0, tla.Int8))"}),
    "zeroing L1 first": (
        16,
        {
            r"( +)tla\.copy\(tile\(l1_a, ": rf"\1l1_a.fill(0); l1_b.fill(0); {BARRIER}\n\g<0>",
            "k < k_padded": "False",
        },
    ),
    "a copy of no rows": (17, {r"if my_rows > 0:\s+": ""}),
    "one stage in L1": (18, {r"(l1\w*_ping) if even else \w+": r"\1"}),
    "larger tiles": (18, {"TILE_N = 128, 128": "TILE_N = 256, 128"}),
}


@pytest.mark.parametrize("name", OTHER_WAYS)
def test_another_right_answer_passes(name):
    number, edits = OTHER_WAYS[name]
    verdict = verdict_on(number, edited(number, edits))
    assert verdict.passed
    assert not verdict.diagnostics


@pytest.mark.parametrize(
    ("number", "edits"),
    [
        (7, {r"\w+\.unlock\(.*": rf"\g<0>; {BARRIER}"}),
        (18, {r"( +)with tla\.mutex_guard": rf"\1{BARRIER}\n\g<0>"}),
    ],
)
def test_barriers_everywhere_do_not_pass_for_overlap(number, edits):
    verdict = verdict_on(number, edited(number, edits))
    assert {diagnostic.code for diagnostic in verdict.diagnostics} == {"requirement-unmet"}


@pytest.mark.parametrize(
    ("number", "done"),
    [(6, 1), (7, 2), (7, 4), (11, 1), (11, 4), (15, 3), (16, 1), (16, 4), (17, 2), (18, 1)],
)
def test_the_first_todos_are_called_right_before_the_rest_are_done(number, done):
    challenge = find_challenge(str(number))
    solution = challenge.solution().text
    bodies = {n: body_of(solution, todo) for n, todo in find_todos(solution).items() if n <= done}
    verdict = verdict_on(number, with_bodies(challenge.skeleton().text, bodies))
    assert [todo.number for todo in verdict.todos if todo.state == "right"] == list(range(1, done + 1))


@pytest.mark.parametrize(
    ("number", "edits", "key"),
    [
        (7, {r"step, j\)": "j, step)"}, "deadlock.unit-fix"),
        (7, {"0b11 if step == steps - 1 else 0b10": "0b11"}, "deadlock.unit-cube"),
        (15, {r"left\(mantissa \+ 8": "left(tla.full(1, tla.Int32)"}, "invalid-kernel.tla-shift-lanes"),
    ],
)
def test_a_slip_gets_only_the_advice_that_fits_it(number, edits, key):
    verdict = verdict_on(number, edited(number, edits))
    assert {d.key for d in verdict.diagnostics if d.code == key.partition(".")[0]} == {key}


def test_one_cast_operand_of_two_on_chip_is_not_enough():
    scope = "pypto.set_pass_options(sg_set_scope=2 if a.dtype == b.dtype else 1)"
    verdict = verdict_on(12, edited(12, {"right = b_view": rf"{scope}; \g<0>"}))
    assert [diagnostic.code for diagnostic in verdict.diagnostics] == ["requirement-unmet"]


def checklist(number, edits, done=None):
    """Returns the TODOs that are called right, and those called wrong. Any after `done` are open."""
    skeleton = find_challenge(str(number)).skeleton().text
    later = {n: body_of(skeleton, todo) for n, todo in find_todos(skeleton).items() if done and n > done}
    todos = verdict_on(number, with_bodies(edited(number, edits), later)).todos
    return tuple([todo.number for todo in todos if todo.state == state] for state in ("right", "wrong"))


@pytest.mark.parametrize(
    ("number", "edits", "done", "right", "wrong"),
    [
        (7, {}, 3, [1, 2], []),
        (7, {"0b11 if step == steps - 1 else 0b10": "0b10"}, None, [1, 2], [3]),
        (7, {", unit_flag=unit_flag": ""}, None, [1, 2], [3]),
        (7, {r"\(k \+ K_STEP - 1\)": "(k + K_STEP)"}, None, [2], [1]),
        (4, {r"tla.set_flag\(free\[1\]\)": ""}, None, [1], [2]),
    ],
)
def test_a_hang_leaves_the_todos_ticked_that_have_no_part_in_it(number, edits, done, right, wrong):
    assert checklist(number, edits, done) == (right, wrong)


NEAR_MISSES = {
    "buffers that overlap": (
        4,
        {r"x_ptrs = .*": "x = new_buffer(); new_buffer(); x_ptrs = [x, x + 64]"},
        1,
        1,
    ),
    "a step too many": (7, {r"\(k \+ K_STEP - 1\)": "(k + K_STEP)"}, 1, 2),
    "a slice too far": (7, {r"i, step\)": "i, step + 1)"}, 2, 2),
    "no mark": (7, {"steps - 1 else": "steps else"}, 3, 3),
    "an early mark": (7, {"steps - 1 else": "steps - 2 else"}, 3, None),
    "rows of the wrong length": (10, {"n_value=a_rows": "n_value=m", "d_value=a_cols": "d_value=k"}, 1, None),
    "fractals turned twice": (10, {"src_stride=1": "src_stride=1, if_transpose=b.dtype.sizeof() == 2"}, 3, 3),
    "the wrong operand's fractals": (10, {"l1_b, asc.LoadData2D": "l1_a, asc.LoadData2D"}, 3, 3),
    "no hand-over to FIX": (16, {r"tla\.\w+_flag\(multiplied\)": "pass"}, 5, None),
    "a view of a whole tile": (
        7,
        {"l0_c_ptr, c_tile": "l0_c_ptr, tile(gm_c, TILE_M, TILE_N, 0, 0)"},
        4,
        None,
    ),
    "a part of each row": (11, {r"0\), ub_words\)": "0), tile(ub_words, my_rows, 16, 0, 0))"}, 3, None),
    "operands swapped": (12, {r"matmul\(left, right": "matmul(right, left"}, 3, None),
    "no transposes": (12, {", a_trans=.*": ")"}, 3, None),
    "a fill that starts early": (16, {r"make_coord\(k, 0\)": "make_coord(k - 1, 0)"}, 3, 3),
    "priming the other flag": (17, {r"(start\. .*\n.*)ub_free": r"\1ub_full"}, 1, None),
}


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_near_miss_is_not_ticked_and_no_other_todo_is_blamed(name):
    number, edits, at_fault, done = NEAR_MISSES[name]
    right, wrong = checklist(number, edits, done)
    assert at_fault not in right
    assert wrong in ([], [at_fault])


def test_walking_k_backwards_is_not_called_wrong():
    edits = {r"i, step\)": "i, steps - 1 - step)", r"step, j\)": "steps - 1 - step, j)"}
    assert checklist(7, edits, done=2) == ([1], [])
