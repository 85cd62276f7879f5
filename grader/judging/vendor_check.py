"""`--vendor`: adds the opinion of the vendor's compiler to a verdict."""

from grader.judging.verdict import Verdict
from grader.runners.vendor import ask_vendor, submission_jobs
from simulator.diagnostics import cause_first


def with_vendor(verdict: Verdict) -> Verdict:
    """Fails a verdict that has passed, if the vendor's compiler rejects the kernel for any of its cases."""
    if not (verdict.passed and verdict.challenge and verdict.submission):
        return verdict
    jobs = submission_jobs(verdict.challenge, verdict.submission)
    answers = zip(jobs, ask_vendor(jobs), strict=True)
    failed = {case: answer._replace(case=case) for job, answer in answers if answer for case in job.cases}
    return verdict._replace(
        diagnostics=cause_first([*failed.values(), *verdict.diagnostics]),
        cases=tuple(case._replace(passed=case.name not in failed) for case in verdict.cases),
    )
