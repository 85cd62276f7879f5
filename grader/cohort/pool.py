"""Spreads entries over worker processes, and replaces a worker that dies or hangs.

`multiprocessing` does not fit: one dead worker breaks its whole pool, and a spawned one imports from the
working folder, which in a pull request is the submitter's.
"""

import contextlib
import json
import os
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path

from grader.cohort.entries import Entry
from grader.cohort.worker import GRADED, KEPT, UNSTORED, Settings, refusal, store_verdict
from grader.messages import fault
from grader.runners import limits
from grader.runners.stagers import CHILD_SETTINGS, python_command
from simulator.diagnostics import Diagnostic

_SECONDS_TO_NOTICE = 0.2
_SECONDS_TO_STOP = 5


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grade_all(
    entries: Sequence[Entry], settings: Settings, jobs: int, cwd: Path, on_done: Callable[[], object]
) -> int:
    """Stores a record for each entry, and returns how many were there already."""
    pending, lock, stopping = iter(entries), threading.Lock(), threading.Event()

    def drain(worker: _WorkerProcess) -> int:
        kept = 0
        try:
            while not stopping.is_set():
                with lock:
                    entry = next(pending, None)
                if entry is None:
                    break
                answer = worker.ask(entry)
                if isinstance(answer, Diagnostic) and not stopping.is_set():
                    store_verdict(entry, refusal(entry, settings, answer), settings)
                kept += answer == KEPT
                with lock:
                    on_done()
        finally:
            worker.close()
        return kept

    workers = [_WorkerProcess(settings, cwd) for _ in range(min(jobs, len(entries)))]
    with ThreadPoolExecutor(len(workers) or 1) as threads:
        try:
            running, kept = {threads.submit(drain, worker) for worker in workers}, 0
            while running:  # On Windows, Ctrl-C does not end a wait, so each one is short.
                done, running = wait(running, _SECONDS_TO_NOTICE, FIRST_EXCEPTION)
                kept += sum(future.result() for future in done)
            return kept
        finally:
            stopping.set()
            for worker in workers:
                worker.interrupt()


class _WorkerProcess:
    """One worker. It starts when there is work, and again after it has died."""

    def __init__(self, settings: Settings, cwd: Path) -> None:
        self._command = python_command("grader.cohort.worker", json.dumps(settings._asdict()))
        self._cwd = cwd
        self._worker: subprocess.Popen[bytes] | None = None

    def ask(self, entry: Entry) -> str | Diagnostic:
        """Returns `KEPT` or `GRADED`, or a diagnostic if the worker died or hung."""
        worker = self._worker = self._worker or subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._cwd,
            env={**os.environ, **CHILD_SETTINGS},
            start_new_session=True,  # Ctrl-C must come through `interrupt`, or it would look like a crash.
        )
        assert worker.stdin and worker.stdout
        watchdog = threading.Timer(limits.JUDGING_WALL_SECONDS, worker.kill)
        watchdog.start()
        try:
            worker.stdin.write(json.dumps(entry).encode() + b"\n")
            worker.stdin.flush()
            answer, *details = json.loads(worker.stdout.readline())
        except (OSError, ValueError):
            self.close()
            if watchdog.finished.is_set():
                return Diagnostic("internal-error.worker-stuck", {"limit": limits.JUDGING_WALL_SECONDS})
            return Diagnostic("internal-error.worker-ended", {"status": worker.returncode})
        finally:
            watchdog.cancel()
        if answer == UNSTORED:
            raise fault("usage.cannot-write", path=details[0], reason=details[1])
        return KEPT if answer == KEPT else GRADED

    def interrupt(self) -> None:
        if worker := self._worker:
            worker.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                worker.wait(_SECONDS_TO_STOP)
            worker.kill()

    def close(self) -> None:
        if worker := self._worker:
            with contextlib.suppress(OSError), worker:  # Closing its input ends it.
                pass
            worker.wait()
            self._worker = None
