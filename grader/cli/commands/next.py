"""`grade next`, or `grade` alone"""

from argparse import Namespace

from grader.cli.parser import Parser
from grader.learning.learner import Learner, offer, work_commands
from grader.messages.terminal import Terminal


def configure(parser: Parser) -> None:
    parser.add_course()


def run(args: Namespace) -> int:
    learner, terminal = Learner(args.lang, args.course), Terminal(language=args.lang)
    states = [learner.state(challenge) for challenge in learner.challenges()]
    if set(states) == {"new"}:
        terminal.say("next-welcome", count=len(states))
    else:
        terminal.say("list-total", passed=states.count("passed"), count=len(states))

    commands = []
    if challenge := learner.upcoming():
        number, fields = challenge.number, {"id": challenge.id, "title": challenge.title_in(args.lang)}
        if learner.state(challenge) == "started" and (work := learner.work(challenge).path):
            terminal.say("next-resume", file=str(work), **fields)
            commands = work_commands(challenge)
        else:
            terminal.say("next-start", **fields)
            commands = [(f"grade start {number}", "offer-start"), ("grade lab", "offer-lab")]
    else:
        terminal.say("next-all-passed")
    terminal.write()
    commands = [
        (text + learner.course_option(), key) for text, key in [*commands, ("grade list", "offer-list")]
    ]
    offer(terminal, [*commands, ("grade --help", "offer-help")])
    return 0
