"""Counts how many submissions passed, failed, or got no verdict."""

from collections import Counter
from collections.abc import Iterable

from grader.cohort.store import Result
from grader.judging.verdict import FAILED, PASSED
from grader.messages import Catalogue


def outcome_of(result: Result) -> str:
    if result.get("listed"):
        return "listed"
    return {PASSED: "passed", FAILED: "failed"}.get(result["status"], "unjudged")


def totals(results: Iterable[Result], words: Catalogue) -> str:
    counts = Counter(map(outcome_of, results))
    fields = {outcome: counts[outcome] for outcome in ("passed", "failed", "unjudged")}
    graded = words.term("cohort-totals", count=sum(fields.values()), **fields)
    return (
        words.term("cohort-totals-listed", graded=graded, count=counts["listed"])
        if counts["listed"]
        else graded
    )
