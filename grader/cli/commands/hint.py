"""`grade hint [CHALLENGE] [PATH]`"""

from argparse import Namespace
from pathlib import Path

from grader.cli.parser import Parser, natural
from grader.course.challenge import Challenge
from grader.judging.grading import Options, grade_path
from grader.judging.verdict import WRONG_USAGE, Verdict
from grader.learning.coaching import Topic, edited_outside, first_error, topics
from grader.learning.learner import Learner, offer, running_notebook
from grader.learning.work import Work
from grader.messages import fault
from grader.messages.terminal import Terminal
from simulator.errors import KernelError


def configure(parser: Parser) -> None:
    parser.add_current_challenge()
    parser.add_argument("path", metavar="PATH", nargs="?", type=Path, help="option-path")
    parser.add_argument("--todo", type=natural, metavar="N", help="option-hint-todo")
    parser.add_argument("--all", action="store_true", help="option-hint-all")
    parser.add_course()


def run(args: Namespace) -> int:
    learner, terminal = Learner(args.lang, args.course), Terminal(language=args.lang)
    challenge = learner.challenge(args.challenge)
    hints = learner.edition(challenge, args.path).hints(args.lang)
    if args.todo is not None:
        if args.todo not in hints.todos:
            raise fault("usage.no-such-todo", id=challenge.id, number=args.todo, numbers=list(hints.todos))
        candidates = [Topic("asked", args.todo, hints.todos[args.todo].hints)]
    else:
        work = Work(args.path) if args.path else learner.work(challenge)
        if work.conflict:
            terminal.say("hint-conflict")
            return 0
        if not args.path and work.path and (running_notebook() or work.path.suffix == ".ipynb"):
            terminal.say("hint-last-run")
            terminal.write()
        verdict = _verdict(learner, challenge, work.path, args.lang)
        if verdict.passed:
            if challenge.par and (verdict.cycles or 0) > challenge.par:
                terminal.say("hint-above-par", number=challenge.number)
            else:
                terminal.say("hint-passed")
            learner.record(verdict)
            learner.advise(verdict, terminal)
            return 0
        candidates = topics(verdict, hints)
        _show_first_error(verdict, terminal)
        if not candidates:
            terminal.say("hint-none")
            return 0

    with learner.progress.changing(challenge) as record:
        shown = record.setdefault("hints", {})
        topic = next((t for t in candidates if shown.get(t.key, 0) < len(t.steps)), candidates[0])
        shown[topic.key] = len(topic.steps) if args.all else shown.get(topic.key, 0) + 1
        shown[topic.key] = min(shown[topic.key], len(topic.steps))

    title = hints.todos[int(topic.name)].title if topic.kind != "diagnostic" else ""
    heading = terminal.words.term(f"hint-on-{topic.kind}", name=topic.name, title=title)
    terminal.write(terminal.styled(heading, "bold"))
    for step, text in enumerate(topic.steps[: shown[topic.key]], 1):
        terminal.paragraph(text.strip(), f"  {step}/{len(topic.steps)}  ", "cyan")
    terminal.write()
    only = f" --todo {topic.name}" if topic.kind != "diagnostic" else ""
    if any(shown.get(t.key, 0) < len(t.steps) for t in candidates):
        terminal.say("hint-more")
    else:
        offer(terminal, [(f"grade solution {challenge.number}{only}", "offer-answer")])
    return 0


def _verdict(learner: Learner, challenge: Challenge, path: Path | None, language: str) -> Verdict:
    """Uses the last attempt's inputs, so that the hint is on the fault that the learner has just seen."""
    seed, options = learner.progress.of(challenge.id).get("seed"), Options(language=language)
    verdict = grade_path(challenge, path, seed, options)
    if verdict.status == WRONG_USAGE:
        raise KernelError(verdict.diagnostics[0])
    return verdict


def _show_first_error(verdict: Verdict, terminal: Terminal) -> None:
    if right := [todo.number for todo in verdict.todos if todo.state == "right"]:
        terminal.say("hint-right", numbers=[f"TODO {number}" for number in right])
        terminal.write()
    if diagnostic := first_error(verdict):
        terminal.diagnostic(diagnostic, verdict.sources)
        terminal.write()
        if verdict.todos and edited_outside(verdict):
            terminal.say("hint-edited-outside")
            terminal.write()
