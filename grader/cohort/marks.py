"""Finds answers that are the same code."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from grader.cohort.entries import digest_of
from grader.cohort.store import Result, learner_of
from grader.course.challenge import CPP, Challenge
from grader.course.cpp_text import code_tokens
from grader.course.editions import given_files
from grader.course.source import Submission


def code_digest(submission: Submission, challenge: Challenge) -> str | None:
    """Returns None for the skeleton, and for a file that only imports its kernel. Those prove nothing."""
    texts = {**submission.others, submission.file: submission.text}  # A project's entry is the template's.
    code = "\n".join(sorted(_code(text, challenge) for text in texts.values()))
    has_kernel = ("__global__" if challenge.dialect == CPP else f"def {challenge.kernel}") in code
    is_own = has_kernel and code not in _skeleton_codes(challenge)
    return digest_of(challenge.id, code) if is_own else None


@cache
def _skeleton_codes(challenge: Challenge) -> set[str]:
    return {_code(text, challenge) for text in given_files(challenge)}


def _code(text: str, challenge: Challenge) -> str:
    """Drops comments, docstrings and layout, which differ between languages and in a notebook."""
    if challenge.dialect == CPP:
        return " ".join(token.text for token in code_tokens(text))
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        for node in ast.walk(module):
            is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if is_text:
                vars(node)["value"] = ast.Constant("")
        return ast.unparse(module)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return " ".join(text.split())


class Marked:
    """Results with `identical`: a number that the same answer of two or more learners shares."""

    def __init__(self, results: Iterable[Result]) -> None:
        self._results = results
        learners = defaultdict(set)
        for result in results:
            if result.get("digest"):
                learners[result["digest"]].add(learner_of(result))
        shared = (digest for digest, names in learners.items() if len(names) > 1)
        self._numbers = {digest: number for number, digest in enumerate(shared, 1)}

    def __iter__(self) -> Iterator[Result]:
        for result in self._results:  # One that the first release stored has no digest, and stays as it is.
            yield (
                result | {"identical": self._numbers.get(result["digest"])} if "digest" in result else result
            )
