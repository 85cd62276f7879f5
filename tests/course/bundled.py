"""The bundled challenges, for tests that run each one."""

import pytest

from grader.course.challenge import CPP, all_challenges, find_challenge
from grader.judging.grading import Options, grade
from grader.runners.stagers import TrustingStager

IN_PYTHON = [challenge for challenge in all_challenges() if challenge.dialect != CPP]
IN_CPP = [challenge for challenge in all_challenges() if challenge.dialect == CPP]


def parameter(challenge, *marks):
    """A challenge in C++ needs the compiler, which also makes its test slow."""
    needs = [pytest.mark.needs("ziglang")] if challenge.dialect == CPP else []
    return pytest.param(challenge, marks=[*marks, *needs], id=challenge.id)


def verdict_on(number, text):
    challenge = find_challenge(str(number))
    return grade(challenge, challenge.solution()._replace(text=text), 1, Options(stager=TrustingStager))
