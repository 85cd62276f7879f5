"""The `grade` command: picks a subcommand, and turns whatever goes wrong into a message and a status."""

import argparse
import importlib
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from grader.language import code_of, explain_escapes, preferred_language
from grader.output.terminal import Terminal
from grader.verdict import FAILED, Verdict
from simulator.errors import fault
from simulator.messages import catalogue, languages, speaking

# Each names a module in `grader.commands`, and has the term `command-<name>` in the catalogue.
COMMANDS = {
    "next": "next",
    "list": "listing",
    "start": "start",
    "watch": "watch",
    "hint": "hint",
    "solution": "solution",
    "reset": "reset",
    "lab": "lab",
    "language": "language",
    "run": "run",
    "explain": "explain",
    "ci": "ci",
    "batch": "batch",
    "new": "new",
    "check": "check",
}
_DEFAULT = "grade"  # what runs when the first word is no command
_PRINT_LISTS = ("ci", "batch")
_INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    """Its `description` and every `help` are keys of the catalogue's terms, looked up only for `--help`."""

    language = "en"
    passes_on = False  # whether unknown options are for another program

    def error(self, message: str) -> NoReturn:
        raise fault("usage.arguments", reason=self.reworded(message), command=self.prog)

    def reworded(self, message: str) -> str:
        from grader.parser_words import reworded

        return reworded(message, self.language)

    def format_help(self) -> str:
        from grader.parser_words import formatter

        term = catalogue(self.language).term
        if self.language != "en":
            self.formatter_class = formatter(self.language)
        self.description = term(self.description or "")
        for action in self._actions:
            action.help = action.help and term(action.help).replace("%", "%%")
        if self.prog != "grade":
            return super().format_help()
        lines = [f"  {name:<10}{term(f'command-{name}')}\n" for name in COMMANDS]
        return f"{super().format_help()}\n{term('other-commands')}\n{''.join(lines)}"

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="option-json")

    def add_course(self) -> None:
        self.add_argument("--course", type=Path, metavar="DIR", help="option-course")

    def add_current_challenge(self) -> None:
        self.add_argument("challenge", metavar="CHALLENGE", nargs="?", help="option-current-challenge")

    def add_seed(self) -> None:
        self.add_argument("--seed", type=natural, metavar="N", help="option-seed")


def natural(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def print_json(data: object) -> None:
    print(json.dumps(data))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _command_first(list(sys.argv[1:] if argv is None else argv))
    # The matrices are small, so more threads would cost more to start than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    asked = _asked_language(arguments)
    language = asked or preferred_language()
    try:
        if "--json" not in arguments:
            explain_escapes(sys.stdout, language)
        with speaking(language):
            status = _run(arguments, language, asked)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # The reader has gone, so the last flush must go elsewhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        from grader.grading import diagnostic_for

        verdict = Verdict(None, None, None, [diagnostic_for(error)])
        if "--json" in arguments:
            data = verdict.to_json(language)
            print_json([data] if arguments[0] in _PRINT_LISTS else data)
        else:
            Terminal(sys.stderr, language).diagnostic(verdict.diagnostics[0], {})
        return verdict.status


def _command_first(arguments: list[str]) -> list[str]:
    """`--lang` may also stand before a command's name. With nothing else, the command is `next`."""
    first = arguments[0] if arguments else ""
    length = 2 if first == "--lang" else 1 if first.startswith("--lang=") else 0
    option, (name, *rest) = arguments[:length], arguments[length:] or ["next"]
    return [name, *option, *rest] if name in COMMANDS else arguments


def _asked_language(arguments: list[str]) -> str | None:
    """Finds `--lang` ahead of the parser, whose own complaints and help need it."""
    words = [part for argument in arguments for part in argument.split("=", 1)]
    asked = code_of(words[words.index("--lang") + 1]) if "--lang" in words[:-1] else None
    return asked if asked in languages() else None


def _run(arguments: list[str], language: str, asked: str | None) -> int:
    name = arguments[0] if arguments and arguments[0] in COMMANDS else None
    command = importlib.import_module(f"grader.commands.{COMMANDS[name] if name else _DEFAULT}")
    parser = Parser(
        prog=f"grade {name}" if name else "grade",
        description=f"command-{name or _DEFAULT}",
        add_help=False,
        allow_abbrev=False,
    )
    parser.language = language
    command.configure(parser)
    parser.add_argument("--lang", type=code_of, choices=languages(), default=language, help="option-lang")
    parser.set_defaults(lang_asked=asked is not None)
    parser.add_argument("-h", "--help", action="help", help="option-help")
    if parser.passes_on:
        args, rest = parser.parse_known_args(arguments[1:])
        return command.run(argparse.Namespace(**vars(args), passed_on=rest))
    if name:
        return command.run(parser.parse_args(arguments[1:]))
    return command.run(parser.parse_intermixed_args(arguments))  # An option may stand before PATH.
