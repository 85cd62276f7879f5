"""Wrong answers that once passed, or whose fault shows far from the TODO that causes it."""

import shutil

import pytest

from grader.course.challenge import Challenge, find_challenge
from grader.judging.grading import Options, grade
from grader.judging.mutation.python_mutants import python_mutants
from grader.runners.stagers import ChildStager, TrustingStager

WRONG = {
    "a floored count": (3, 1, "(count + size - 1) // size", "count // size"),
    "a mask that wipes the maximum": (5, 1, "x_in), best)", "x_in), tla.full(LOWEST, tla.Float32))"),
    "swapped coordinates": (7, 2, "step, j)", "j, step)"),
    "elements for tiles": (7, 1, "(m + TILE_M - 1) // TILE_M", "m"),
    "channels from k": (10, 2, "channel_size=round_up(a_cols, c0)", "channel_size=round_up(k, c0)"),
    "no padding": (10, 1, "dst_nz_c0_stride=round_up(a_rows, 16)", "dst_nz_c0_stride=a_rows"),
    "a fill of k rows": (16, 3, "make_shape(m, k_padded - k)", "make_shape(k, k_padded - k)"),
    "the whole scale tensor": (16, 4, "tile(l1_scale_a, m, K_STEP // GROUP, 0, step)", "l1_scale_a"),
}


def verdict_on(challenge, *edits, seed=1, stager=TrustingStager):
    solution = find_challenge(str(challenge.number)).solution()
    text = solution.text
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return grade(challenge, solution._replace(text=text), seed, Options(stager=stager))


def called_wrong(verdict):
    return [todo.number for todo in verdict.todos if todo.state == "wrong"]


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_fails_at_its_own_todo(name):
    number, todo, *edit = WRONG[name]
    assert called_wrong(verdict_on(find_challenge(str(number)), edit)) == [todo]


@pytest.mark.parametrize("name", ["a mask that wipes the maximum", "channels from k", "a fill of k rows"])
def test_the_mutants_include_the_answers_that_once_passed(name):
    number, _, old, new = WRONG[name]
    challenge = find_challenge(str(number))
    assert challenge.solution().text.replace(old, new) in {each.text for each in python_mutants(challenge)}


def test_a_fault_elsewhere_names_the_todo_among_others_that_are_right_in_their_own_way():
    own_ways = [("(k + K_STEP - 1) // K_STEP", "(k - 1) // K_STEP + 1"), ("step % 2 == 1", "step % 2 == 0")]
    verdict = verdict_on(find_challenge("7"), WRONG["swapped coordinates"][2:], *own_ways)
    assert called_wrong(verdict) == [2]
    assert "TODO 2" in verdict.to_json()["diagnostics"][0]["related"][-1]["message"]


def test_only_the_submissions_own_prints_are_shown():
    """Its code also runs beside the solution's, and could print that."""
    edits = [("tla.where(mask, total,", 'tla.where((__import__("os").write(2, b"seen"), mask)[1], total,')]
    verdict = verdict_on(find_challenge("3"), WRONG["a floored count"][2:], *edits, stager=ChildStager)
    assert called_wrong(verdict) == [1]
    assert verdict.printed == verdict_on(find_challenge("3"), *edits, stager=ChildStager).printed != ""


def test_a_course_without_solutions_still_grades(tmp_path):
    folder = find_challenge("7").folder
    bare = Challenge(shutil.copytree(folder, tmp_path / "challenges" / folder.name))
    verdict = verdict_on(bare, WRONG["swapped coordinates"][2:])
    assert verdict.diagnostics[0].code == "deadlock"
    assert called_wrong(verdict) in ([], [2])
