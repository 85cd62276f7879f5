"""The vector challenges, answered in other ways: right ones pass, and shortcuts fail."""

import re

import pytest

from grader.course.challenge import find_challenge
from grader.course.todos import body_of, find_todos, with_bodies
from grader.learning.coaching import topics
from tests.course.bundled import verdict_on

BARRIER = "tla.pipe_barrier(tla.pipes.ALL)"
TOTAL = "total = tla.full(sums.reduce(tla.ReductionOp.ADD, mask=all_lanes), tla.Float32)\n"
FETCH = "gm_y[n] = gm_x[((b * outer + o) * size + index.to(tla.Int32)) * inner + i]"


def answer(number, changes):
    """Returns the solution with other code in some TODOs."""
    text = find_challenge(str(number)).solution().text
    todos, bodies = find_todos(text), {}
    for todo, code in changes.items():
        heading = body_of(text, todos[todo])[0]
        bodies[todo] = [heading, *(heading.partition("#")[0] + line for line in code.split("\n"))]
    return with_bodies(text, bodies)


def codes(verdict):
    return {diagnostic.code for diagnostic in verdict.diagnostics}


OTHER_WAYS = {
    "in place": (1, {2: "x_part.store(x_part.load() + y_part.load())", 3: "tla.copy(gm_z, ub_x)"}),
    "a last barrier": (1, {3: f"tla.copy(gm_z, ub_z)\n{BARRIER}"}),
    "a wait before its set": (
        2,
        {3: 'f = tla.flag("f", tla.arch.MTE3, tla.arch.MTE2)\ntla.wait_flag(f)\ntla.set_flag(f)'},
    ),
    "a second, masked add that leaves the first loads unused": (
        3,
        {
            3: "m, _ = tla.update_mask(count - i * LANES)\n"
            "total = tla.add(x_part.load(), y_part.load(), mask=m)"
        },
    ),
    "an empty last piece": (3, {1: "return count // size + 1"}),
    "conditions for priming and draining": (
        4,
        {
            2: "pass",
            3: "if t >= 2:\n    tla.wait_flag(free[slot])",
            4: "if t + 2 < tiles:\n    tla.set_flag(free[slot])",
            5: "pass",
        },
    ),
    "a reduction of each register": (
        5,
        {
            1: "best = tla.max(best, tla.full(x_in.reduce(tla.ReductionOp.MAX, mask=mask_in), tla.Float32))",
            2: "peak = best",
        },
    ),
    "exponentials computed twice": (
        5,
        {
            3: "sums = sums + tla.exp(x - peak, mask=mask)",
            4: TOTAL + "for k in range(registers):\n"
            "    part(ub_y, k).store(tla.exp(part(ub_x, k).load() - peak) / total)",
            5: "pass",
        },
    ),
    "a guard": (8, {2: "with tla.mutex_guard(out_mutexes[slot]):\n    tla.copy(y_tile, ub_y)"}),
    "zero first": (13, {3: f"gm_y[n] = 0\nif zero <= index < limit:\n    {FETCH}"}),
}


@pytest.mark.parametrize("name", OTHER_WAYS)
def test_another_right_answer_passes(name):
    number, changes = OTHER_WAYS[name]
    verdict = verdict_on(number, answer(number, changes))
    assert (verdict.passed, verdict.diagnostics) == (True, [])


def on_the_scalar_unit(text):
    """Lets each block run the SIMT function's body once, as its only thread."""
    text = re.sub(r"with tla\.vec\.func\(.*\):", "if True:", text)
    return re.sub(r"THREADS = \d+", "THREADS = 1", text).replace("tla.arch.thread_idx()", "0, 0, 0")


def barrier_after_each_copy(text):
    return re.sub(r"(?m)^( *)tla\.copy\(.*\)$", rf"\g<0>\n\1{BARRIER}", text)


ATOMIC = "tla.params.CopyUbToGmParams(atomic_mode=tla.params.AtomicMode.ADD)"
SHORTCUTS = {
    "an atomic copy adds": (
        1,
        {
            2: "z_part.store(x_part.load())",
            3: f"tla.copy(gm_z, ub_z)\n{BARRIER}\ntla.copy(gm_z, ub_y, {ATOMIC})",
        },
        str,
    ),
    "barriers for flags": (2, dict.fromkeys((1, 2, 3), BARRIER), str),
    "automatic synchronisation": (
        2,
        dict.fromkeys((1, 2, 3), "unused = 0"),
        lambda text: text.replace("@tla.kernel", '@tla.kernel(auto_sync="v0")'),
    ),
    "barriers in a pipeline": (4, {}, barrier_after_each_copy),
    "a barrier after each pair of tiles": (
        4,
        {4: f"tla.set_flag(free[slot])\nif slot == 1:\n    {BARRIER}"},
        str,
    ),
    "barriers against races": (8, {}, barrier_after_each_copy),
    "one slot": (8, {}, lambda text: text.replace("SLOTS = 2", "SLOTS = 1")),
    "a scalar gather": (13, {}, on_the_scalar_unit),
    "a scalar scatter": (14, {}, on_the_scalar_unit),
    "one thread scatters": (14, {}, lambda text: text.replace("THREADS = 64", "THREADS = 1")),
}


@pytest.mark.parametrize("name", SHORTCUTS)
def test_a_shortcut_fails_for_being_one(name):
    number, changes, rewrite = SHORTCUTS[name]
    assert codes(verdict_on(number, rewrite(answer(number, changes)))) == {"requirement-unmet"}


@pytest.mark.parametrize(
    ("number", "done", "right"),
    [
        (1, 1, 1),
        (1, 2, 2),
        (2, 1, 1),
        (3, 2, 2),
        (4, 1, 1),
        (4, 4, 4),
        (5, 3, 2),
        (8, 1, 1),
        (13, 3, 3),
        (14, 2, 2),
    ],
)
def test_the_first_todos_are_called_right_before_the_rest_are_done(number, done, right):
    challenge = find_challenge(str(number))
    solution = challenge.solution().text
    bodies = {n: body_of(solution, todo) for n, todo in find_todos(solution).items() if n <= done}
    states = [todo.state for todo in verdict_on(number, with_bodies(challenge.skeleton().text, bodies)).todos]
    assert states[:right] == ["right"] * right
    assert "wrong" not in states


ONE_PIECE_TOO_MANY = (
    "for j in range(length // LANES + 1):\n    tla.copy(tile(gm_z, LANES, j), tile(ub_z, LANES, j))"
)


@pytest.mark.parametrize(
    ("number", "changes", "wrong"),
    [
        (3, {1: "return count // size + 1", 3: "total = total * 2.0"}, [3]),
        (1, {2: "z_part.store(x_part.load() + 1.0)", 3: ONE_PIECE_TOO_MANY}, [2]),
    ],
)
def test_a_harmless_empty_tile_is_not_blamed_for_another_fault(number, changes, wrong):
    verdict = verdict_on(number, answer(number, changes))
    assert "wrong-result" in codes(verdict)
    assert "out-of-bounds" not in codes(verdict)
    assert [todo.number for todo in verdict.todos if todo.state == "wrong"] == wrong


@pytest.mark.filterwarnings("error")
def test_a_known_mistake_may_overflow_without_a_word_from_numpy():
    assert codes(verdict_on(1, answer(1, {2: "z_part.store(x_part.load() + 1.0)"}))) == {"wrong-result"}


@pytest.mark.parametrize("code", ["z_part.store(x_part + y_part)", "z_part.store(x_part.load() + y_part)"])
def test_arithmetic_on_a_view_is_told_to_load_it(code):
    (diagnostic,) = verdict_on(1, answer(1, {2: code})).diagnostics
    assert diagnostic.key == "invalid-kernel.tla-tensor-operand"


def test_a_copy_written_as_an_assignment_is_pointed_out_and_gets_the_first_hint():
    text = answer(1, {1: "ub_x = gm_x\ntla.copy(ub_y, gm_y)"})
    verdict = verdict_on(1, text)
    (note,) = verdict.to_json()["diagnostics"][0]["related"]
    assert text.split("\n")[note["line"] - 1].strip() == "ub_x = gm_x"
    assert "moves no data" in note["message"]
    assert topics(verdict, verdict.challenge.hints("en"))[0].key == "todo.1"
