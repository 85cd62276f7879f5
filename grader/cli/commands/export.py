"""`grade export COURSE OUT`"""

import shlex
from argparse import Namespace
from pathlib import Path

from grader.cli.parser import Parser
from grader.course.export import export_course
from grader.messages.terminal import Terminal


def configure(parser: Parser) -> None:
    parser.add_argument("source", metavar="COURSE", type=Path, help="option-export-course")
    parser.add_argument("target", metavar="OUT", type=Path, help="option-export-out")


def run(args: Namespace) -> int:
    challenges, left_out = export_course(args.source, args.target)
    terminal = Terminal(language=args.lang)
    for file in left_out:
        terminal.say("export-left-out", path=str(file))
    terminal.say("export-written", path=str(args.target), count=len(challenges))
    start = f"  grade start {challenges[0].number} --course {shlex.quote(str(args.target))}"
    terminal.write(terminal.styled(start, "bold"))
    return 0
