"""The checklist: it may say "unknown", but what else it says must be so."""

import re

import pytest

from grader.course.challenge import find_challenge
from grader.course.todos import find_todos, with_bodies
from grader.learning.coaching import topics

INITIALS = {"right": "r", "wrong": "W", "open": "o", "unknown": "?"}


def opened(text, *numbers):
    lines, todos = text.split("\n"), find_todos(text)
    return with_bodies(text, {number: [lines[todos[number].lines.start - 1]] for number in numbers})


def summary(verdict):
    codes = list(dict.fromkeys(diagnostic.code for diagnostic in verdict.diagnostics))
    return "".join(INITIALS[todo.state] for todo in verdict.todos), codes


@pytest.mark.parametrize(
    ("numbers", "states"),
    [
        ((1,), "o????"),
        ((2,), "ro???"),
        ((3,), "rro??"),
        ((4,), "rrro?"),
        ((5,), "rrrro"),
        ((3, 4, 5), "rrooo"),
    ],
)
def test_open_todos_hide_their_consequences(grade_text, solution, numbers, states):
    assert summary(grade_text(opened(solution, *numbers))) == (states, ["todo-open"])


@pytest.mark.parametrize(
    ("old", "new", "still_open", "states", "codes"),
    [
        ("(l1_b, gm_b)", "(l1_b, gm_a)", (), "W????", ["wrong-result"]),
        ("(l1_b, gm_b)", "(l1_b, gm_a)", (2, 3, 4, 5), "Woooo", ["todo-open", "wrong-result"]),
        ("tla.copy(l0_b, l1_b_k)", "", (), "rW???", ["uninitialized-read"]),
        ("init_c=k_tile == 0", "init_c=True", (5,), "rrW?o", ["todo-open", "wrong-result"]),
        ("tla.mmad(", "tla.mmadd(", (4, 5), "??Woo", ["todo-open", "invalid-kernel"]),
        ("tla.mmad(", "tla.mmadd(", (1,), "o????", ["todo-open", "invalid-kernel"]),
        # An open TODO above them does not hide faults that it cannot have caused.
        ("tla.max(total, 0.0)", "max(total, 0.0)", (1,), "o????", ["todo-open", "invalid-kernel"]),
        ("l0_c, split)", "l0_c, 2)", (3,), "??o??", ["todo-open", "invalid-kernel"]),
        ("l0_c, l0_a,", "l0_c，l0_a,", (1,), "o?W??", ["todo-open", "invalid-kernel"]),
        ("l0_c, split)", "l0_c)", (), "rrrW?", ["out-of-bounds"]),
        ("tla.max(total, 0.0)", "total", (), "rrrrW", ["wrong-result"]),
        # The fault is in the given code, so no TODO is to blame.
        ("M, K_STEP, 0, k_tile)", "M, K_STEP, 0, 0)", (), "r????", ["wrong-result"]),
        ("l1_b_k, tla.arch.nZ", "l1_b_k, tla.arch.zN", (), "?????", ["invalid-kernel"]),
        ("tla.copy(y_chunk, acc_chunk)", "", (), "?????", ["output-unwritten"]),
    ],
)
def test_a_fault_is_laid_at_its_own_todo(grade_text, solution, old, new, still_open, states, codes):
    assert old in solution
    assert summary(grade_text(opened(solution.replace(old, new), *still_open))) == (states, codes)


def test_comments_never_fail_a_kernel(grade_text, solution):
    bare = re.sub(r"(?m)^\s*#.*$", "", solution)
    assert summary(grade_text(bare)) == ("rrrrr", [])
    rule = "        # " + "-" * 60 + "\n"
    code_below_its_fence = solution.replace("        tla.copy(l1_a", f"{rule}        tla.copy(l1_a")
    assert find_todos(code_below_its_fence)[1].is_open
    assert summary(grade_text(code_below_its_fence)) == ("rrrrr", [])


def test_fences_in_any_language():
    text = "# -----\n# TODO 1（搬运）\n...\n# -----\n# -----\n#TODO 2\nx = 1\n# -----\n# ----\n# TODO 3\n"
    assert {number: todo.is_open for number, todo in find_todos(text).items()} == {1: True, 2: False}


def test_a_missing_store_shows_while_a_later_todo_is_open(grade_text):
    challenge = find_challenge("challenge01")
    text = challenge.solution().text.replace("z_part.store(", "z_part = (")
    assert summary(grade_text(opened(text, 3), challenge)) == ("??o", ["todo-open", "invalid-kernel"])
    assert topics(grade_text(text, challenge), challenge.hints("en"))[0].key == "todo.2"


def test_a_method_called_as_a_function_is_named(grade_text, solution):
    verdict = grade_text(solution.replace("x_reg.load()", "tla.load(x_reg)"))
    assert verdict.diagnostics[0].help.fields == {"name": "load", "owner": "Tensor"}
