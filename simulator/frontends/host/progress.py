"""One line on the terminal while a launch takes long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from simulator.messages import catalogue
from simulator.messages.text import columns

_INTERVAL = 1.0


@contextmanager
def progress_line(kernel: str, blocks: int, language: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yields the machine's `progress` callback. A thread writes the line, since one block may take long."""
    stream = sys.stderr
    if not (stream and stream.isatty()):
        yield None
        return
    began, ended, done = time.monotonic(), threading.Event(), 0

    def advance(finished: int, _: int) -> None:
        nonlocal done
        done = finished

    def show() -> None:
        text = ""
        while not ended.wait(_INTERVAL):
            fields = {"kernel": kernel, "done": done, "blocks": blocks, "seconds": time.monotonic() - began}
            text = catalogue(language).term("host-progress", **fields)
            print(f"\r{text}", end="", file=stream, flush=True)
        if text:
            print(f"\r{' ' * columns(text)}\r", end="", file=stream, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield advance
    finally:
        ended.set()
        thread.join()
