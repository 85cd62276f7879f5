"""The exception that carries a diagnostic."""

from typing import Any

from simulator.diagnostics import Diagnostic, Location
from simulator.messages import catalogue, current_language


class KernelError(Exception):
    """Carries a diagnostic out of staging or out of a run that cannot go on."""

    language: str | None = None  # for one that outlives the call which chose a language

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.key)
        self.diagnostic = diagnostic

    def __str__(self) -> str:
        words = catalogue(self.language or current_language())
        return f"error[{self.diagnostic.code}]: {words.message(self.diagnostic)}"


def fault(key: str, location: Location = (), /, **fields: Any) -> KernelError:
    return KernelError(Diagnostic(key, fields, location))
