"""The sentences about a verdict that the terminal and the page share."""

from grader.judging.verdict import FAILED, CaseResult, Verdict
from grader.messages import Catalogue


def case_state(case: CaseResult) -> str:
    return "passed" if case.passed else "failed" if case.trace else "not-run"


def case_remark(case: CaseResult, words: Catalogue) -> str:
    if case.passed:
        return words.term("case-cycles", cycles=case.cycles)
    return words.term("case-numbers-right") if case.numbers_right else ""


def total_cycles(verdict: Verdict, words: Catalogue) -> str:
    if not verdict.passed or len(verdict.cases) == 1:
        return ""
    return words.term("cases-total", count=len(verdict.cases), cycles=verdict.cycles)


def todo_titles(verdict: Verdict, language: str) -> dict[int, str]:
    if not (verdict.challenge and verdict.todos):
        return {}
    return {number: todo.title for number, todo in verdict.challenge.hints(language).todos.items()}


def outcome(verdict: Verdict, words: Catalogue) -> tuple[str, str]:
    """Returns "passed", "failed" or "not-judged", and the sentence that follows that word."""
    if verdict.passed:
        par = verdict.challenge.par if verdict.challenge else None
        key = "outcome-par" if par else "outcome-cycles"
        return "passed", words.term(key, seed=verdict.seed, cycles=verdict.cycles, par=par)
    if verdict.status != FAILED:
        return "not-judged", words.term("outcome-no-fault")
    ran = any(case.trace for case in verdict.cases)
    return "failed", words.term("outcome-seed", seed=verdict.seed) if ran else words.term("outcome-not-run")
