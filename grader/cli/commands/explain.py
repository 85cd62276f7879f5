"""`grade explain [CODE]`"""

from argparse import Namespace

from grader.cli.parser import Parser
from grader.learning.lessons import EXAMPLES, KernelExample
from grader.messages import fault
from grader.messages.terminal import Terminal
from simulator.diagnostics import CODES
from simulator.messages import catalogue

_BANKS = "bank-conflict"  # It is advice on speed, so no diagnostic has this code.


def configure(parser: Parser) -> None:
    parser.add_argument("code", metavar="CODE", nargs="?", help="option-code")


def run(args: Namespace) -> int:
    terminal = Terminal(language=args.lang)
    lessons = terminal.words.table("lessons")
    viewer = catalogue(terminal.words.language).table("viewer")
    if not args.code:
        terminal.say("lesson-index")
        titles = {code: lessons[code]["title"] for code in CODES} | {_BANKS: viewer["banks-title"]}
        terminal.table([[(code, "bold"), (title, None)] for code, title in titles.items()])
        return 0
    # It may be pasted from a diagnostic, brackets and all.
    code = args.code.lower().rpartition("[")[2].rstrip("]:").replace("_", "-")
    if code == _BANKS:
        terminal.write(terminal.styled(f"{code}: {viewer['banks-title']}", "bold"))
        for key, text in viewer.items():
            if key.startswith(("banks-lesson", "banks-advice")):
                terminal.write()
                terminal.paragraph(text)
        return 0
    if code not in CODES:
        raise fault("usage.unknown-code", name=args.code, codes=[*CODES, _BANKS])
    lesson, example = lessons[code], EXAMPLES[code]
    terminal.write(terminal.styled(f"{code}: {lesson['title']}", "bold"))
    terminal.write()
    terminal.paragraph(lesson["text"].strip())
    for kind, style in (("broken", "red"), ("mended", "green")):
        terminal.write()
        terminal.paragraph(lesson[kind], f"{terminal.words.term(f'lesson-{kind}')} ", style, "")
        terminal.write()
        if isinstance(example, KernelExample):
            _show_kernel(example, kind == "broken", style, terminal)
        else:
            terminal.write(f"  $ {getattr(example, kind)}")
    return 0


def _show_kernel(example: KernelExample, broken: bool, style: str, terminal: Terminal) -> None:
    for line in example.excerpt(broken, terminal.words.language):
        mark, colour = (">", style) if line.changed else (" ", None)
        terminal.write(terminal.styled(f"{mark} {line.number:>2} | {line.text}", colour))
    if broken and example.quick:
        terminal.write()
        example.write_diagnostic(terminal)
