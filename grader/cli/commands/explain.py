"""`grade explain [CODE]`"""

import difflib
from argparse import Namespace

from grader.cli.parser import Parser
from grader.course.scaffold import template
from grader.judging.grading import Options, grade
from grader.learning.lessons import EXAMPLES, KernelExample
from grader.messages import fault
from grader.messages.terminal import Terminal
from simulator.diagnostics import CODES

_CONTEXT = 2


def configure(parser: Parser) -> None:
    parser.add_argument("code", metavar="CODE", nargs="?", help="option-code")


def run(args: Namespace) -> int:
    terminal = Terminal(language=args.lang)
    lessons = terminal.words.table("lessons")
    if not args.code:
        terminal.say("lesson-index")
        terminal.table([[(code, "bold"), (lessons[code]["title"], None)] for code in CODES])
        return 0
    # It may be pasted from a diagnostic, brackets and all.
    code = args.code.lower().rpartition("[")[2].rstrip("]:").replace("_", "-")
    if code not in CODES:
        raise fault("usage.unknown-code", name=args.code, codes=list(CODES))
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
    text, other = example.texts(terminal.words.language)[:: 1 if broken else -1]
    lines, others = _code_lines(text), _code_lines(other)
    matcher = difflib.SequenceMatcher(None, list(lines.values()), list(others.values()))
    numbers = list(lines)
    for hunk in matcher.get_grouped_opcodes(_CONTEXT):
        for tag, start, stop, _, _ in hunk:
            for number in numbers[start:stop]:
                mark, colour = (" ", None) if tag == "equal" else (">", style)
                terminal.write(terminal.styled(f"{mark} {number:>2} | {lines[number]}", colour))
    if broken and example.quick:
        challenge = template()
        options = Options(terminal.words.language)
        verdict = grade(challenge, challenge.solution()._replace(text=text), 0, options)
        terminal.write()
        terminal.diagnostic(verdict.diagnostics[0]._replace(case=None), verdict.sources, lesson=False)


def _code_lines(text: str) -> dict[int, str]:
    lines = enumerate(text.split("\n"), 1)
    return {number: line for number, line in lines if line.strip() and not line.strip().startswith("# ---")}
