"""Runs the staged programs on every case, and gathers what went wrong, causes first."""

from functools import partial

from grader.cases import Case, Run
from grader.course.challenge import Challenge
from grader.course.hints import Advice
from grader.course.source import Submission
from grader.course.todos import find_todos
from grader.judging.case_runner import CaseRunner
from grader.judging.empty_tiles import OF_MISSING_DATA, without_harmless_tiles
from grader.judging.options import Options
from grader.judging.results import Results, reversed_copies
from grader.judging.verdict import CaseResult, TodoState, Verdict
from grader.messages import fault
from grader.runners.replies import Refusal
from simulator.compiler.ir.program import Program
from simulator.diagnostics import Diagnostic, cause_first
from simulator.machine import Limits

_ABOUT_RESULTS = frozenset({"output-unwritten", "wrong-result", "requirement-unmet"})
_OF_TIMING = frozenset({"race", "deadlock"})


def judge(
    challenge: Challenge,
    submission: Submission,
    programs: dict[str, Program | Refusal],
    seed: int,
    options: Options,
) -> Verdict:
    limits = Limits(seconds=options.case_seconds)
    results: list[CaseResult] = []
    found: list[Diagnostic] = []
    failed: list[tuple[CaseRunner, Program] | Refusal | None] = []  # None for a case that was cut short
    for case in challenge.cases:
        program = programs[case.name]
        result = CaseResult(case.name, False)
        if isinstance(program, Refusal):
            shared = all(other == program for other in programs.values())
            found.append(program.diagnostic._replace(case=None if shared else case.name))
            failed.append(program)
        elif _hit_limit(found):
            failed.append(None)
        else:
            runner = CaseRunner(case, seed)
            result = _judge_case(challenge, runner, program, limits, options.language)
            assert result.trace
            found += result.trace.diagnostics
            if not result.passed:
                failed.append(None if _hit_limit(found) else (runner, program))
        results.append(result)

    diagnostics = _without_consequences(without_harmless_tiles(found, results))
    if failed:
        from grader.judging.blame import blame

        todos, diagnostics = blame(challenge, submission, failed, diagnostics, limits, options.checkpoints)
    else:
        fences = find_todos(submission.text)
        todos = [
            TodoState(number, "right", fences[number].lines.start if number in fences else None)
            for number in sorted(find_todos(challenge.skeleton().text))
        ]
    prints = [line for result in results if result.trace for line in result.trace.printed]
    printed = "".join(f"[{line.core}] {line.text.rstrip()}\n" for line in prints)
    return Verdict(challenge, submission, seed, diagnostics, tuple(results), tuple(todos), printed)


def _judge_case(
    challenge: Challenge, runner: CaseRunner, program: Program, limits: Limits, language: str
) -> CaseResult:
    run, memory = runner.run(program, limits)
    trace, case = run.trace, runner.case
    faults, finished = [], trace.cycles is not None
    if trace.passed:
        faults = list(
            Results(runner, trace, memory).faults(partial(_advice, challenge, language, "mistakes"))
        )
        numbers_right = not faults
        faults = faults or _unmet(challenge, case, run, language)
    else:  # What the machine found explains any wrong numbers.
        numbers_right = finished and Results(runner, trace, memory).all_right()
        trace.comparisons.clear()
    if finished and (faults or not trace.passed) and (copies := reversed_copies(trace)):
        trace.diagnostics, faults = [], copies  # Such a copy also runs on another pipe than was meant.
    errors = [diagnostic for diagnostic in trace.diagnostics + faults if diagnostic.is_error]
    if errors and all(error.code in OF_MISSING_DATA and "mistake" not in error.fields for error in errors):
        faults += [suspect._replace(severity="error") for suspect in trace.suspects]
    trace.diagnostics = [
        d._replace(case=case.name) for d in _without_consequences(trace.diagnostics + faults)
    ]
    return CaseResult(case.name, finished and trace.passed, trace.cycles, trace, numbers_right, program)


def _unmet(challenge: Challenge, case: Case, run: Run, language: str) -> list[Diagnostic]:
    if case.requirements and run.trace.dropped_events:
        return [Diagnostic("limit-exceeded.kept-events", {"limit": len(run.trace.events)})]
    unmet = []
    for requirement in case.requirements:
        if diagnostic := requirement(run):
            if diagnostic.key == "requirement-unmet.own":
                advice = _advice(challenge, language, "requirements", diagnostic.fields["name"])
                diagnostic.fields.update(advice._asdict())
            unmet.append(diagnostic)
    return unmet


def _advice(challenge: Challenge, language: str, section: str, name: str) -> Advice:
    entries = getattr(challenge.hints(language), section)
    if name not in entries:
        file = str(challenge.folder / "hints.toml")
        raise fault("usage.manifest-missing-key", file=file, key=f"{section.removesuffix('s')}.{name}")
    return entries[name]


def _hit_limit(diagnostics: list[Diagnostic]) -> bool:
    return any(diagnostic.code == "limit-exceeded" for diagnostic in diagnostics)


def _without_consequences(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """After a race or a deadlock, the data is whatever one timing happened to leave."""
    ordered = cause_first(diagnostics)
    if any(diagnostic.is_error and diagnostic.code in _OF_TIMING for diagnostic in ordered):
        return [d for d in ordered if d.code not in _ABOUT_RESULTS | {"uninitialized-read"}]
    return ordered
