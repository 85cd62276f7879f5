"""What `grade compare` and `grade sweep` try: a program as `grade run` takes it, or a challenge's answer."""

import argparse
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from grader.cli import native
from grader.cli.parser import Parser
from grader.cli.programs import Program, prints_to_stderr
from grader.course.challenge import CPP
from grader.course.detective import find_gradable
from grader.course.submission import read_submission
from grader.judging.grading import new_seed
from grader.learning.learner import Learner
from grader.messages import fault
from grader.runners.native import prepare, prepare_for
from grader.tuning.record import Record
from grader.tuning.trials import Answer, Subject, Trial, trial_of


def add_options(parser: Parser, report: str) -> None:
    parser.add_argument("--challenge", metavar="CHALLENGE", help="option-tuned-challenge")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help=report)
    parser.add_argument("--timing-only", action="store_true", help="option-timing-only")
    parser.add_json()
    parser.add_seed()
    parser.add_course()


def base_of(args: argparse.Namespace, seed: int | None = None) -> Program | Answer:
    """Checks what is asked for, and prepares C++ here, so that the trials do not all do it at once."""
    base = _answer(args, new_seed() if seed is None else seed) if args.challenge else Program.of(args)
    if isinstance(base, Program):
        base.check_exists()
        if _is_cpp_source(base):
            prepare(with_operators=False)
    elif base.challenge.dialect == CPP:
        prepare_for(base.challenge)
    return base


def subject_of(base: Program | Answer, values: Mapping[str, str]) -> Subject:
    if isinstance(base, Answer):
        return base.with_values(values).grade
    return partial(_run, base._replace(values=values))


def _is_cpp_source(program: Program) -> bool:
    return program.is_native and Path(program.words[0]).suffix.lower() in native.SUFFIXES


def _answer(args: argparse.Namespace, seed: int) -> Answer:
    if args.timing_only:
        raise fault("usage.tuned-timing-only")
    if args.words[1:]:
        raise fault("usage.tuned-arguments", words=" ".join(args.words[1:]))
    learner = Learner(args.lang, args.course)
    challenge = find_gradable(args.challenge, learner.courses)
    path = Path(args.words[0]) if args.words else learner.work(challenge).path
    return Answer(
        challenge, read_submission(path, challenge) if path else challenge.skeleton(args.lang), seed
    )


def _run(program: Program, record: Record) -> Trial:
    with program.messages():
        with prints_to_stderr():
            status = program.execute(record)
        return trial_of(*record.conclude(status), record)
