"""`grade language [LANGUAGE]`"""

from argparse import Namespace

from grader.cli.parser import Parser
from grader.learning.language import code_of, locale_language
from grader.learning.learner import Learner
from grader.messages import languages
from grader.messages.terminal import Terminal

_AUTOMATIC = "auto"


def configure(parser: Parser) -> None:
    choices = [*languages(), _AUTOMATIC]
    parser.add_argument(
        "choice", metavar="LANGUAGE", nargs="?", type=code_of, choices=choices, help="option-language-choice"
    )


def run(args: Namespace) -> int:
    if not args.choice:
        Terminal(language=args.lang).say("language-current")
        return 0
    chosen = None if args.choice == _AUTOMATIC else args.choice
    language = chosen or locale_language()
    learner, terminal = Learner(language), Terminal(language=language)
    learner.workspace.set_language(chosen)
    terminal.say("language-set" if chosen else "language-unset")
    if count := learner.translate(language):
        terminal.say("language-notebooks", count=count)
        terminal.say("lab-reload")
    return 0
