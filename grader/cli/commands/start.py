"""`grade start [CHALLENGE]`"""

from argparse import Namespace
from pathlib import Path

from grader.cli.parser import Parser
from grader.course.challenge import Challenge
from grader.files import storage
from grader.learning.learner import Learner, offer, work_commands
from grader.learning.statements import figures
from grader.messages import languages
from grader.messages.terminal import Terminal


def configure(parser: Parser) -> None:
    parser.add_argument("challenge", metavar="CHALLENGE", nargs="?", help="option-start-challenge")
    parser.add_course()


def run(args: Namespace) -> int:
    learner, terminal = Learner(args.lang, args.course), Terminal(language=args.lang)
    challenge = learner.challenge(args.challenge) if args.challenge else learner.upcoming()
    if not challenge:
        terminal.say("next-all-passed")
        return 0
    folder, number = learner.workspace.folder(challenge), challenge.number
    written = {
        name: storage.create(folder / name, data) for name, data in _files(challenge, args.lang).items()
    }
    if args.lang_asked:
        learner.keep_language(args.lang)
        blanks = {each: challenge.skeleton(each).text.encode() for each in languages()}
        written[Path(challenge.file)] |= storage.swap(
            folder / challenge.file, blanks.pop(args.lang), blanks.values()
        )
    learner.update_editor_files()
    with learner.progress.changing(challenge):
        pass  # It is now the current one.

    terminal.title(challenge.id, challenge.title_in(args.lang))
    statement, script = str(folder / challenge.statement(args.lang).name), str(folder / challenge.file)
    commands = work_commands(challenge)
    if written[Path(challenge.file)]:
        terminal.say("start-written", statement=statement, file=script)
    else:
        terminal.say("start-kept", statement=statement, file=script)
        commands.append((f"grade reset {number}", "offer-reset"))
    terminal.write()
    offer(terminal, commands)
    return 0


def _files(challenge: Challenge, language: str) -> dict[Path, bytes]:
    statement = challenge.statement(language)
    given = [statement, *figures(statement)]
    files = {path.relative_to(challenge.folder): path.read_bytes() for path in given}
    return files | {Path(challenge.file): challenge.skeleton(language).text.encode()}
