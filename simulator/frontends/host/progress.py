"""Says on standard error how far a long run has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from simulator.messages import catalogue, current_language
from simulator.messages.text import columns

_SECONDS_BETWEEN_REDRAWS = 1.0
_SECONDS_BETWEEN_LINES = 15.0


class Progress:
    """Of the launches of one program, and of its host's work between them.

    On a terminal, a long launch redraws one line. All else gets whole lines: a log cannot be redrawn, and
    the host may print at any time.
    """

    def __init__(self) -> None:
        self._began = self._said_at = self._launched_at = time.monotonic()
        self._is_terminal = bool(sys.stderr and sys.stderr.isatty())
        self._kernel: str | None = None
        self._launches = self._done = self._blocks = self._drawn = 0

    @contextmanager
    def launch(self, kernel: str, blocks: int) -> Iterator[None]:
        self._kernel, self._done, self._blocks, self._launched_at = kernel, 0, blocks, time.monotonic()
        self._launches += 1
        try:
            yield
        finally:
            self._kernel = None
            if self._drawn:
                _write(f"\r{' ' * self._drawn}\r")
                self._drawn = 0

    def advance(self, done: int, _: int) -> None:
        """The machine's `progress` callback."""
        self._done = done

    def pulse(self, steps: int = 0) -> None:
        """The machine's `pulse` callback. Whoever waits for the host calls it too."""
        now = time.monotonic()
        redraws = self._is_terminal and self._kernel is not None
        if redraws and now - max(self._said_at, self._launched_at) >= _SECONDS_BETWEEN_REDRAWS:
            text, self._said_at = self._text(steps, now), now
            self._drawn = max(self._drawn, columns(text))
            _write(f"\r{text}{' ' * (self._drawn - columns(text))}")
        elif now - self._said_at >= _SECONDS_BETWEEN_LINES and not self._drawn:
            self._said_at = now
            _write(f"{self._text(steps, now)}\n")

    def _text(self, steps: int, now: float) -> str:
        words, seconds = catalogue(current_language()), now - self._began
        if self._kernel is None:
            return words.term("host-progress-between", launches=self._launches, seconds=seconds)
        fields = {"kernel": self._kernel, "done": self._done, "blocks": self._blocks, "steps": steps}
        key = "host-progress-later" if self._launches > 1 else "host-progress"
        return words.term(key, **fields, launch=self._launches, seconds=seconds)


def _write(text: str) -> None:
    if sys.stderr:
        print(text, end="", file=sys.stderr, flush=True)
