"""What each bundled challenge has, beyond what `grade check` proves of any."""

from pathlib import Path

import numpy as np
import pytest

from grader.course.challenge import all_challenges
from grader.judging.case_runner import CaseRunner

PAGE = Path(__file__).parents[2] / "docs" / "course.md"
pytestmark = pytest.mark.parametrize("challenge", all_challenges(), ids=lambda challenge: challenge.id)


def test_the_course_page_lists_it(challenge):
    assert f"| {challenge.number:02} |" in PAGE.read_text(encoding="utf-8")


def test_it_has_several_cases_and_checkpoints(challenge):
    assert len(challenge.cases) >= 2
    assert any(case.checkpoints for case in challenge.cases)


def test_no_constant_output_can_pass(challenge):
    """A kernel never learns the seed, so it is enough that some case's answer changes with it."""

    def changes(case):
        first, second = (case.reference(CaseRunner(case, seed).data) for seed in (1, 2))
        return any(np.mean(~np.isclose(first[name], second[name], 0.1, 0, True)) > 0.25 for name in first)

    assert any(map(changes, challenge.cases))
