"""`grade ci --base REF`"""

import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from grader.ci import trust
from grader.ci.annotations import annotations, warning
from grader.ci.change import classify_change
from grader.ci.repository import Repository
from grader.ci.summary import write_summary
from grader.cli.parser import Parser
from grader.cohort.layouts import Course
from grader.cohort.log import Log, one_line
from grader.cohort.marks import Marked
from grader.cohort.outputs import conclude, write_outputs
from grader.cohort.run import Results, grade_entries
from grader.cohort.totals import totals
from grader.cohort.tree import Tree
from grader.course.challenge import all_challenges

_DEFAULT_FOLDER = Path("grade-ci")  # not `batch`'s, which may hold a cohort's results


def configure(parser: Parser) -> None:
    parser.add_argument("--base", required=True, metavar="REF", help="option-base")
    parser.add_seed()
    parser.add_cohort_options()


def run(args: Namespace) -> int:
    log = Log(sys.stderr if args.json else sys.stdout, args.lang)
    repository, out = Repository(), args.out or _DEFAULT_FOLDER
    changed, tracked = repository.changed_since(args.base), repository.tracked()
    for path in filter(None, (out, args.junit)):
        trust.check_output(repository, tracked, path)
    with TemporaryDirectory(prefix="npu-dojo-") as scratch:
        course = Course(
            all_challenges(trust.course_of_base(repository, args.base, args.course, Path(scratch)))
        )
        tree = Tree(Path(), Path(scratch), cwd=repository.root)
        change = classify_change(changed, tracked, tree, course, out)
        if change.grades:
            trust.check_grader(repository, changed)
        stored = grade_entries(change.entries, course, args, root=Path(), out=out, cwd=repository.root)

    results = Marked(stored)
    remarks = change.remarks(args.base, log.words)
    write_outputs(results, out, log.words)
    write_summary(stored, remarks, out, log.words)
    _show(stored, log)
    if not log.stream.isatty():
        warnings = map(warning, change.warnings(log.words))
        for command in (*annotations(results, repository.root, log.words), *warnings):
            print(command, file=log.stream)
    for remark in remarks:
        log.write(one_line(remark))
    if change.entries:
        log.write(totals(results, log.words))
        log.say("wrote-file", path=str(out / "index.html"))
    return conclude(results, args)


def _show(results: Results, log: Log) -> None:
    errors = Log(sys.stderr, log.words.language)
    for record in results.records():
        if record.result["listed"]:
            log.say("cohort-listed-line", reason=record.result["diagnostics"][0]["message"])
        else:
            log.write(record.text)
        if record.printed:
            errors.say("ci-printed", path=record.result["id"])
            errors.quote(record.printed)
