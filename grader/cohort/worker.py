"""A process that judges one submission after another. It holds the seed and the cases; its children do not.

It reads a line of JSON for each entry, stores the record and the report, and answers with a line.
"""

import contextlib
import io
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, NoReturn

from grader.cohort.entries import Entry, checked_files, digest_of, fingerprint
from grader.cohort.store import Record, Store, report_of
from grader.course.challenge import Challenge
from grader.course.source import Submission
from grader.course.submission import read_submission
from grader.files.storage import replacing_text
from grader.judging.grading import Options, diagnostic_for, grade
from grader.judging.output.reports import verdict_page
from grader.judging.output.summary import show_verdict
from grader.judging.verdict import FAILED, PASSED, Verdict
from grader.messages import fault
from grader.messages.terminal import Terminal
from grader.runners import limits
from grader.runners.sandbox import Sandbox, unsandboxed_launch
from grader.runners.stagers import ChildStager
from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError

KEPT, GRADED, UNSTORED = "kept", "graded", "unstored"


class Settings(NamedTuple):
    root: str  # of the cohort, as verdicts should name it
    out: str
    seed: int
    language: str
    sandboxed: bool
    resume: bool
    edition: str  # a digest of the grader and the course
    hidden: list[str]  # from the submissions


def main(settings: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # A teacher's `cases.py` may print.
    _limit_memory()
    with (
        contextlib.suppress(SystemExit, BrokenPipeError, KeyboardInterrupt),  # Windows sends it to all.
        contextlib.closing(Worker(Settings(**json.loads(settings)))) as worker,
    ):
        for entry in _requests():
            try:
                answer = [worker.serve(entry)]
            except KernelError as error:  # The disk is full, or the like.
                answer = [UNSTORED, error.diagnostic.fields["path"], error.diagnostic.fields["reason"]]
            print(json.dumps(answer), file=answers)
    os._exit(0)


def _requests() -> Iterator[Entry]:
    """The end of the input stops even a busy worker, so that it never outlives a command that was killed."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    # On Windows, a read that waits on standard input itself can block the loading of NumPy.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        for line in requests:
            lines.put(line)
        os.kill(os.getpid(), signal.SIGTERM)
        lines.put(b"")  # On macOS, a signal need not wake a thread that waits.

    def stop(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, lambda *_: None)  # A second one must not interrupt the cleanup.
        sys.exit()

    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=listen, daemon=True).start()
    while line := lines.get():
        yield Entry(*json.loads(line))


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.root, self.store = settings, Path(settings.root), Store(Path(settings.out))
        self.sandbox = Sandbox(map(Path, settings.hidden))
        launch = self.sandbox.launch if settings.sandboxed else unsandboxed_launch
        self.options = Options(settings.language, lambda dialect: ChildStager(dialect, launch))

    def close(self) -> None:
        self.sandbox.close()

    def serve(self, entry: Entry) -> str:
        settings, key = self.settings, ""
        try:
            files = fingerprint(checked_files(self.root, entry), self.root)
            key = digest_of(files, entry, settings._replace(out="", resume=True, hidden=[]))
            if settings.resume and self.has(entry, key):
                return KEPT
            verdict = self.judge(entry)
        except Exception as error:
            verdict = refusal(entry, settings, diagnostic_for(error))
        store_verdict(entry, verdict, settings, key if verdict.status in (PASSED, FAILED) else "")
        return GRADED

    def has(self, entry: Entry, key: str) -> bool:
        record = self.store.load(entry.slug)
        return bool(record and record.key == key and (self.store.folder / report_of(entry.slug)).is_file())

    def judge(self, entry: Entry) -> Verdict:
        path = self.root / entry.id
        if not entry.challenge:
            raise fault("usage.unknown-shelf", path=str(path))
        challenge = _challenge(entry.challenge)
        _set_clock(limits.JUDGING_CPU_SECONDS)
        try:
            submission = read_submission(path, challenge)
            if not path.is_dir():  # A single file shares its folder with other learners' files.
                submission = submission._replace(folder=None)
            return grade(challenge, submission, self.settings.seed, self.options)
        finally:
            _set_clock(0)


def refusal(entry: Entry, settings: Settings, diagnostic: Diagnostic) -> Verdict:
    path = Path(settings.root, entry.id)
    challenge = _challenge(entry.challenge) if entry.challenge else None
    return Verdict(challenge, Submission("", path.name, str(path)), settings.seed, [diagnostic])


def store_verdict(entry: Entry, verdict: Verdict, settings: Settings, key: str = "") -> None:
    store, report, report_error = Store(Path(settings.out)), report_of(entry.slug), ""
    try:
        page = verdict_page(verdict, settings.language)
    except Exception as error:  # The verdict is still valid without its report.
        report_error = f"{type(error).__name__}: {error}"
    else:
        with replacing_text(store.folder / report) as stream:
            stream.write(page)
    first = None if verdict.passed else verdict.diagnostics[0]
    result = {
        **verdict.to_json(settings.language),
        "id": entry.id,
        "name": entry.name,
        "mistake": first and ":".join(map(str, filter(None, (first.key, first.fields.get("mistake"))))),
        "report": None if report_error else report,
        "sandboxed": settings.sandboxed,
    }
    shown = io.StringIO()
    terminal = Terminal(shown, settings.language)
    terminal.colour = False
    show_verdict(verdict, terminal, timeline=False)
    store.save(entry.slug, Record(key, result, shown.getvalue(), verdict.printed, report_error))


@cache
def _challenge(folder: str) -> Challenge:
    return Challenge(Path(folder))


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (limits.JUDGING_MEMORY,) * 2)


def _set_clock(seconds: float) -> None:
    def time_out(*_: object) -> NoReturn:
        raise fault("limit-exceeded.judging-time", limit=seconds)

    if sys.platform != "win32":
        if seconds:
            signal.signal(signal.SIGPROF, time_out)
        signal.setitimer(signal.ITIMER_PROF, seconds)
