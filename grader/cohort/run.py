"""What `grade ci` and `grade batch` share: the way from entries to stored results."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.cohort.entries import Entry, digest_of, fingerprint
from grader.cohort.layouts import Course
from grader.cohort.log import Log
from grader.cohort.pool import grade_all, usable_cores
from grader.cohort.store import Record, Result, Store
from grader.cohort.worker import Settings, refusal, store_verdict
from grader.course.challenge import CPP
from grader.course.detective import TASKS
from grader.files.paths import PACKAGE
from grader.judging.grading import new_seed
from grader.messages import fault
from grader.messages.progress import progress_bar
from grader.runners import native
from grader.runners.sandbox import why_unavailable
from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError


class Results:
    """Reads the records afresh on each pass, so that memory does not grow with the cohort."""

    def __init__(self, store: Store, entries: Sequence[Entry]) -> None:
        self._store, self._entries = store, entries

    def records(self) -> Iterator[Record]:
        for entry in self._entries:
            if not (record := self._store.load(entry.slug)):
                raise fault("usage.no-such-path", path=str(self._store.folder))
            yield record

    def __iter__(self) -> Iterator[Result]:
        return (record.result for record in self.records())


def source_digest(course: Course) -> str:
    """Changes with the grader's code, its words and the challenges, so that no stale verdict is kept."""
    trees = [
        PACKAGE,
        PACKAGE.parent / "simulator",
        TASKS,
        *(each.folder for each in course.challenges.values()),
    ]
    return digest_of(*(fingerprint(_sources_under(tree), tree) for tree in trees))


def _sources_under(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.suffix in (".py", ".toml", ".h", ".cpp", ".asc"))


def _prepare_cpp(entries: Sequence[Entry], course: Course) -> None:
    """Builds the C++ library here, since it takes longer than a worker may."""
    wanted = {entry.challenge for entry in entries if not entry.problem}
    with contextlib.suppress(KernelError):  # Each C++ verdict then says why, and the others go on.
        for challenge in course.gradable:
            if challenge.dialect == CPP and str(challenge.folder) in wanted:
                native.prepare_for(challenge)


def grade_entries(
    entries: Sequence[Entry],
    course: Course,
    args: Namespace,
    *,
    root: Path,
    out: Path,
    cwd: Path = Path(),
    resume: bool = False,
) -> Results:
    """`root` is relative to `cwd`, and so are the paths in the verdicts."""
    log, store = Log(sys.stderr, args.lang), Store(out.absolute())
    graded = [entry for entry in entries if not entry.listed]
    lack = why_unavailable() if graded else None
    if lack and not args.allow_unsandboxed:
        raise fault("usage.no-sandbox", reason=lack)
    if lack:
        log.say("cohort-unsandboxed", reason=lack)
    seeds = (args.seed, store.last_seed() if resume else None, new_seed())
    seed = next(seed for seed in seeds if seed is not None)
    store.begin(seed)
    folders = [folder for c in course.challenges.values() for folder in (c.folder, c.solution_folder)]
    hidden = {str(path.resolve()) for path in (cwd / root, out, *(folder.parent for folder in folders))}
    settings = Settings(
        str(root), str(store.folder), seed, args.lang, not lack, resume, source_digest(course), sorted(hidden)
    )
    for entry in entries:
        if entry.listed and entry.problem:
            store_verdict(entry, refusal(entry, settings, Diagnostic(*entry.problem)), settings)
    _prepare_cpp(graded, course)
    with progress_bar(len(graded)) as bar:
        kept = grade_all(graded, settings, args.jobs or usable_cores(), cwd, bar.update)
    if kept:
        log.say("cohort-resumed", count=kept)
    results = Results(store, entries)
    for record in results.records():
        if record.report_error:
            log.say("cohort-no-report", path=record.result["id"], reason=record.report_error)
    return results
