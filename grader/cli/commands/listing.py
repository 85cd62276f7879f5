"""`grade list`"""

from argparse import Namespace
from typing import Any

from grader.cli.parser import Parser, print_json
from grader.course.challenge import Challenge
from grader.learning.learner import Learner
from grader.messages import Catalogue
from grader.messages.terminal import Terminal

_STYLES = {"passed": "green", "started": "yellow", "new": None}


def configure(parser: Parser) -> None:
    parser.add_json()
    parser.add_course()


def run(args: Namespace) -> int:
    learner = Learner(args.lang, args.course)
    entries = [_entry(challenge, learner, args.lang) for challenge in learner.challenges()]
    if args.json:
        print_json(entries)
        return 0
    terminal = Terminal(language=args.lang)
    terminal.table(
        [
            [
                (entry["id"], "bold"),
                (entry["title"], None),
                (entry["dialect"], "dim"),
                (terminal.words.term(f"list-{entry['state']}"), _STYLES[entry["state"]]),
                (_remark(entry, terminal.words), "dim"),
            ]
            for entry in entries
        ]
    )
    terminal.write()
    terminal.say("list-total", passed=sum(e["state"] == "passed" for e in entries), count=len(entries))
    if any(entry["best_cycles"] is not None for entry in entries):
        terminal.say("list-legend")
    return 0


def _entry(challenge: Challenge, learner: Learner, language: str) -> dict[str, Any]:
    record = learner.progress.of(challenge.id)
    return {
        "id": challenge.id,
        "title": challenge.title_in(language),
        "dialect": challenge.dialect,
        "chip": challenge.chip,
        "name": challenge.name,
        "par": challenge.par,
        "state": learner.state(challenge),
        "attempts": record.get("attempts", 0),
        **{key: record.get(key) for key in ("best_cycles", "todos_right", "todos")},
        "solution_seen": record.get("solution_seen", False),
    }


def _remark(entry: dict[str, Any], words: Catalogue) -> str:
    if entry["state"] == "passed" and entry["best_cycles"] is not None:
        return words.term("list-par" if entry["par"] else "list-cycles", **entry)
    return words.term("list-todos", **entry) if entry["state"] == "started" and entry["todos"] else ""
