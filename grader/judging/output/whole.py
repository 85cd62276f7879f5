"""A verdict as the viewer shows it: every diagnostic, every case and the checklist."""

from dataclasses import replace

from grader.judging.empty_tiles import is_empty_tile
from grader.judging.output.wording import case_remark, case_state, outcome, todo_titles, total_cycles
from grader.judging.verdict import Verdict
from grader.messages import Catalogue, catalogue
from simulator.trace.events import Trace
from simulator.views.report import Case, Report, Todo

_VERDICTS = {"passed": "passed", "failed": "failed", "not-judged": "unjudged"}


def whole_report(verdict: Verdict, language: str, case: str | None = None) -> Report:
    """Unless `case` says otherwise, it opens on the diagnostic that names the wrong TODO, or on the first."""
    words, challenge = catalogue(language), verdict.challenge
    lead = next(
        (d for d in verdict.diagnostics if any(note.key == "first-differs" for note in d.notes)), None
    )
    opening = verdict.trace(case or (lead.case if lead else None))
    if any(result.trace for result in verdict.cases):
        cases = _cases(verdict, words)
    else:
        cases = [Case(replace(opening, case="", diagnostics=verdict.diagnostics))]
    titles = todo_titles(verdict, language)
    state, sentence = outcome(verdict, words)
    return Report(
        _VERDICTS[state],
        f"{words.term(f'outcome-{state}')} {sentence}",
        verdict.diagnostics,
        cases,
        next((position for position, each in enumerate(cases) if each.trace.case == opening.case), 0),
        lead,
        tuple(
            Todo(number, state, words.term(f"todo-{state}"), titles.get(number, ""), line)
            for number, state, line in verdict.todos
        ),
        total_cycles(verdict, words),
        f"{challenge.id}: {challenge.title_in(language)}" if challenge else "",
    )


def _cases(verdict: Verdict, words: Catalogue) -> list[Case]:
    return [
        Case(
            _trace(verdict, result.name),
            case_state(result),
            words.term(f"case-{case_state(result)}"),
            case_remark(result, words),
        )
        for result in verdict.cases
    ]


def _trace(verdict: Verdict, case: str) -> Trace:
    """Leaves out the empty tiles that the verdict found harmless."""
    trace, told = verdict.trace(case), {diagnostic.identity() for diagnostic in verdict.diagnostics}
    kept = [each for each in trace.diagnostics if each.identity() in told or not is_empty_tile(each)]
    return replace(trace, diagnostics=kept)
