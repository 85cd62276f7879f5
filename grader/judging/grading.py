"""Grades one submission: stage in a child, simulate here, judge. Every error becomes part of the verdict."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course.challenge import Challenge
from grader.course.source import Submission
from grader.course.submission import read_submission
from grader.judging.options import Options
from grader.judging.verdict import Verdict
from grader.messages import catalogue
from grader.runners.kernels import request
from grader.runners.limits import MAX_PRINTED_BYTES
from grader.runners.stagers import Stager
from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError
from simulator.frontends.host.blas import one_blas_thread
from simulator.messages import using_language

if TYPE_CHECKING:
    from grader.cases import Case
    from grader.runners.replies import Refusal
    from simulator.compiler.ir.program import Program

__all__ = ["Options", "grade", "grade_path"]

DEBUG_VARIABLE = "NPU_DOJO_DEBUG"


DEFAULTS = Options()


def new_seed() -> int:
    return int.from_bytes(os.urandom(4)) >> 1


def grade_path(
    challenge: Challenge, path: Path | None, seed: int | None = None, options: Options = DEFAULTS
) -> Verdict:
    """With no path, it grades the blank skeleton."""
    if not path:
        return grade(challenge, challenge.skeleton(options.language), seed, options)
    try:
        submission = read_submission(path, challenge)
    except KernelError as error:
        return Verdict(challenge, Submission("", path.name, str(path)), seed, [error.diagnostic])
    return grade(challenge, submission, seed, options)


def grade(
    challenge: Challenge, submission: Submission, seed: int | None = None, options: Options = DEFAULTS
) -> Verdict:
    seed = new_seed() if seed is None else seed
    printed = ""
    try:
        stager = options.stager(challenge.dialect)  # It starts up while `cases.py` imports NumPy.
        try:
            kernels = _request(stager, challenge, submission)
            from grader.judging.judge import judge  # The machine loads while the child stages.

            programs = _receive(stager, challenge, kernels)
        finally:
            printed = stager.close()
        with using_language(options.language), one_blas_thread():
            verdict = judge(challenge, submission, programs, seed, options)
    except Exception as error:
        verdict = Verdict(challenge, submission, seed, [diagnostic_for(error, challenge)])
    printed += verdict.printed
    if len(printed.encode(errors="replace")) > MAX_PRINTED_BYTES:
        notice = catalogue(options.language).term("output-cut", limit=MAX_PRINTED_BYTES)
        printed = f"{printed[:MAX_PRINTED_BYTES]}\n{notice}\n"
    return verdict._replace(printed=printed)


def diagnostic_for(error: Exception, challenge: Challenge | None = None) -> Diagnostic:
    """Turns an exception into what the user sees in place of a traceback."""
    if isinstance(error, KernelError):
        return error.diagnostic
    if isinstance(error, MemoryError):
        return Diagnostic("limit-exceeded.judging-memory", {})
    if os.environ.get(DEBUG_VARIABLE):
        raise error
    if challenge and (fields := challenge.locate_error(error))["line"]:
        return Diagnostic("usage.cases-raised", fields)
    return Diagnostic("internal-error.exception", {"error": f"{type(error).__name__}: {error}"})


def _request(stager: Stager, challenge: Challenge, submission: Submission) -> list[list["Case"]]:
    """Asks for each distinct kernel once, and returns the cases that share each."""
    compilations = challenge.compilations()
    stager.send(request(challenge, submission, [cases[0] for _, cases in compilations]))
    return [cases for _, cases in compilations]


def _receive(
    stager: Stager, challenge: Challenge, groups: list[list["Case"]]
) -> "dict[str, Program | Refusal]":
    from grader.runners.replies import Refusal, read_reply

    programs: dict[str, Program | Refusal] = {}
    fatal = None
    for cases in groups:
        try:
            staged = fatal or read_reply(stager.receive(), challenge, cases[0].specs())
        except KernelError as error:
            staged = fatal = Refusal(error.diagnostic, on_import=True)
        if isinstance(staged, Refusal) and staged.diagnostic.code == "limit-exceeded":
            fatal = staged
        programs |= dict.fromkeys((case.name for case in cases), staged)
    return programs
