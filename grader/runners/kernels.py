"""Asks a stager for a submission's kernels."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from grader.course.challenge import Challenge
from grader.course.source import Submission
from grader.runners.stagers import Stager
from simulator.compiler.ir.arguments import spec_to_data

if TYPE_CHECKING:
    from grader.cases import Case


def request(challenge: Challenge, submission: Submission, cases: Sequence["Case"]) -> dict[str, Any]:
    """Returns the request for one kernel for each of these cases."""
    kernels = [[case.kernel or challenge.kernel, list(map(spec_to_data, case.specs()))] for case in cases]
    source = {"text": submission.text, "file": submission.file, "folder": str(submission.folder or "")}
    return {"dialect": challenge.dialect, **source, "kernels": kernels}


def reply_for(
    start: Callable[[str], Stager], challenge: Challenge, submission: Submission, case: "Case"
) -> bytes:
    """Stages one case's kernel, and drops what the submission prints. Raises `KernelError` for no reply."""
    stager = start(challenge.dialect)
    try:
        stager.send(request(challenge, submission, [case]))
        return stager.receive()
    finally:
        stager.close()
