"""`grade batch DIR`"""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from grader.cli.parser import Parser, natural
from grader.cohort.discovery import discover
from grader.cohort.entries import is_source
from grader.cohort.layouts import Course
from grader.cohort.log import Log, one_line
from grader.cohort.outputs import conclude, write_outputs
from grader.cohort.run import grade_entries, source_digest
from grader.cohort.shards import merged, shard
from grader.cohort.store import DEFAULT_FOLDER, Result, Store
from grader.cohort.totals import totals
from grader.course.challenge import all_challenges, find_challenge
from grader.messages import fault

_MOST_LISTED = 20


def configure(parser: Parser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+", type=Path, help="option-cohort")
    parser.add_argument("--challenge", metavar="CHALLENGE", help="option-cohort-challenge")
    parser.add_argument("--seed", type=natural, metavar="N", help="option-cohort-seed")
    parser.add_argument("--fresh", action="store_true", help="option-fresh")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--shard", type=shard, metavar="I/N", help="option-shard")
    either.add_argument("--merge", action="store_true", help="option-merge")
    parser.add_cohort_options()


def run(args: Namespace) -> int:
    log = Log(sys.stderr if args.json else sys.stdout, args.lang)
    out = args.out or DEFAULT_FOLDER
    if args.shard and not args.out:
        out /= "shard-{}-of-{}".format(*args.shard)
    results = _merge(args, out, log) if args.merge else _grade(args, out, log)
    _list_failures(results, log)
    log.write(totals(results, log.words))
    log.say("wrote-file", path=str(out / "index.html"))
    return conclude(results, args)


def _merge(args: Namespace, out: Path, log: Log) -> Iterable[Result]:
    results = merged(args.folders, out)
    Store(out).begin(Store(out).last_seed())
    write_outputs(results, out, log.words)
    return results


def _grade(args: Namespace, out: Path, log: Log) -> Iterable[Result]:
    root, *others = args.folders
    if others:
        raise fault("usage.one-cohort")
    if not os.path.isdir(root):  # noqa: PTH112 (Path.is_dir raises on a long name)
        raise fault("usage.no-cohort", path=str(root))
    only = find_challenge(args.challenge, args.course) if args.challenge else None
    course = Course([*all_challenges(args.course), *filter(None, [only])])
    entries, skipped = discover(root, course, only, out)
    for path in skipped:
        log.say(
            "cohort-skipped" if is_source(path) or (root / path).is_dir() else "cohort-no-source", path=path
        )
    if not entries:
        raise fault("usage.empty-cohort", path=str(root))
    part = args.shard.part(entries) if args.shard else entries
    try:
        results = grade_entries(part, course, args, root=root, out=out, resume=not args.fresh)
    except KeyboardInterrupt:
        Log(sys.stderr, args.lang).say("cohort-interrupted")
        raise
    write_outputs(results, out, log.words, args.shard and args.shard.label(entries, source_digest(course)))
    return results


def _list_failures(results: Iterable[Result], log: Log) -> None:
    failures = (result for result in results if not result["passed"])
    for result in islice(failures, _MOST_LISTED):
        error = result["diagnostics"][0]
        log.write(one_line(f"- {result['id']}: error[{error['code']}]: {error['message'][:200]}"))
    if more := sum(1 for _ in failures):
        log.say("cohort-more", count=more)
