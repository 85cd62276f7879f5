import pytest

from grader.course.challenge import find_challenge
from grader.judging.grading import Options, grade
from grader.runners.stagers import TrustingStager


@pytest.fixture(scope="session")
def grade_text():
    """Grades a text on a challenge's first case alone, with no child process."""

    def grade_text(text, name="challenge09", seed=0, **options):
        challenge = find_challenge(name) if isinstance(name, str) else name
        challenge.cases = challenge.cases[:1]
        submission = challenge.skeleton()._replace(text=text)
        return grade(challenge, submission, seed, Options(stager=TrustingStager, **options))

    return grade_text
