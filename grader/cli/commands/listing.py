"""`grade list`"""

from argparse import Namespace
from typing import Any

from grader.cli.parser import Parser, print_json
from grader.course.challenge import Challenge
from grader.learning.learner import Learner
from grader.learning.progress import is_comparable
from grader.learning.tracks import track_of, tracks
from grader.messages import Catalogue
from grader.messages.terminal import Terminal

_STYLES = {"passed": "green", "started": "yellow", "new": None}


def configure(parser: Parser) -> None:
    parser.add_json()
    parser.add_course()


def run(args: Namespace) -> int:
    learner = Learner(args.lang, args.course)
    challenges = learner.challenges()
    entries = [_entry(challenge, learner, args.lang) for challenge in challenges]
    if args.json:
        print_json(entries)
        return 0
    terminal = Terminal(language=args.lang)
    groups = tracks(challenges)
    for track in groups.values():
        own = [entry for entry in entries if entry["track"] == track.name]
        if len(groups) > 1:
            passed = sum(entry["state"] == "passed" for entry in own)
            heading = terminal.words.term(
                "track-heading", title=track.title(args.lang), passed=passed, count=len(own)
            )
            terminal.write(terminal.styled(heading, "bold"))
        terminal.table([_row(entry, terminal.words) for entry in own])
        terminal.write()
    terminal.say("list-total", passed=sum(e["state"] == "passed" for e in entries), count=len(entries))
    if count := sum(entry["passed_from_blank"] for entry in entries):
        terminal.say("list-blank-total", count=count)
    elif any(entry["state"] == "passed" for entry in entries):
        terminal.say("list-blank-tip")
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
        "best_is_current": is_comparable(record, challenge),
        "solution_seen": record.get("solution_seen", False),
        "track": track_of(challenge),
        "passed_from_blank": record.get("passed_from_blank", False),
    }


def _row(entry: dict[str, Any], words: Catalogue) -> list[tuple[str, str | None]]:
    state = "passed-from-blank" if entry["passed_from_blank"] else entry["state"]
    return [
        (entry["id"], "bold"),
        (entry["title"], None),
        (entry["dialect"], "dim"),
        (words.term(f"list-{state}"), _STYLES[entry["state"]]),
        (_remark(entry, words), "dim"),
    ]


def _remark(entry: dict[str, Any], words: Catalogue) -> str:
    if entry["state"] == "passed" and entry["best_cycles"] is not None:
        return words.term("list-par" if entry["par"] and entry["best_is_current"] else "list-cycles", **entry)
    return words.term("list-todos", **entry) if entry["state"] == "started" and entry["todos"] else ""
