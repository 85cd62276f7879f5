"""The cell magic `%%grade CHALLENGE`. The cell is graded as a file of its own, in a child process."""

import shlex
import sys
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.magic import no_var_expand

from grader.api import to_graded, use_simulator
from grader.api.outcomes import Graded
from grader.cli.parser import Parser
from grader.course.challenge import find_challenge
from grader.course.notebook_cell import kernel_text
from grader.course.source import Submission
from grader.judging import grading
from grader.learning.language import code_of, preferred_language
from grader.learning.learner import Learner
from grader.messages import catalogue, fault, languages
from grader.messages.terminal import Terminal
from simulator.errors import KernelError


class _Parser(Parser):
    def error(self, message: str) -> NoReturn:
        raise fault("usage.magic-arguments", reason=self.reworded(message))


def register(shell: Any) -> None:
    typed = ""

    def remember(info: Any) -> None:
        """IPython drops a cell's leading blank lines, which would shift every line number."""
        nonlocal typed
        typed = info.raw_cell

    @no_var_expand
    def grade(line: str, cell: str | None = None) -> Graded | None:
        nonlocal typed
        language, whole, typed = preferred_language(), typed, ""
        try:
            if cell is None:
                raise fault("usage.magic-one-percent")
            if not whole.lstrip().startswith("%%grade"):  # A program called the magic.
                whole = f"%%grade {line}\n{cell}"
            return _grade(line, whole, language)
        except KernelError as error:
            Terminal(sys.stderr, language).diagnostic(error.diagnostic, {})
            return None

    grade.__doc__ = catalogue(preferred_language()).term("magic-help")
    use_simulator()
    shell.events.register("pre_run_cell", remember)
    shell.register_magic_function(grade, "line_cell", "grade")


def _grade(line: str, cell: str, language: str) -> Graded:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.language = language
    parser.add_argument("challenge", metavar="CHALLENGE")
    parser.add_seed()
    parser.add_argument("--case")
    parser.add_argument("--lang", type=code_of, choices=languages())
    try:
        args = parser.parse_args(shlex.split(line, comments=True))
    except ValueError as error:  # an open quote
        parser.error(str(error))
    language = args.lang or language
    challenge, name = find_challenge(args.challenge), catalogue(language).term("notebook-cell")
    submission = Submission(kernel_text(cell, name), name, "", Path.cwd())
    verdict = grading.grade(challenge, submission, args.seed, grading.Options(language=language))
    learner = Learner(language)
    if learner.workspace.exists:
        learner.progress.record(verdict)
    return to_graded(verdict, language, args.case)
