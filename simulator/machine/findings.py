"""The diagnostics of one launch, and which of them the user has allowed."""

from simulator.diagnostics import Context, Diagnostic
from simulator.errors import KernelError

# After any other fault, a card cannot go on either.
ALLOWABLE = (
    *("race", "out-of-bounds", "misaligned", "uninitialized-read", "unbalanced-sync", "invalid-kernel"),
    "over-capacity",
)
_MAX_REPEATS = 8
_MAX_DIAGNOSTICS = 100


class Findings:
    def __init__(self, allowed: frozenset[str] = frozenset()) -> None:
        self.allowed = allowed
        self.survivable: set[str] = set()  # the codes of errors after which the run could go on
        self._found: dict[tuple[object, ...], tuple[Diagnostic, Context]] = {}

    def report(self, diagnostic: Diagnostic, context: Context = ()) -> None:
        """Takes a fault after which the run goes on. It is only a warning if its code is allowed."""
        if diagnostic.code in self.allowed:
            diagnostic = diagnostic._replace(severity="warning")
        elif diagnostic.is_error and diagnostic.code in ALLOWABLE:
            self.survivable.add(diagnostic.code)
        self.keep(diagnostic, context)

    def stop_unless_allowed(self, diagnostic: Diagnostic) -> None:
        if diagnostic.code not in self.allowed:
            self.survivable.add(diagnostic.code)
            raise KernelError(diagnostic)
        self.report(diagnostic)

    def keep(self, diagnostic: Diagnostic, context: Context = ()) -> None:
        """Keeps the first report of each mistake, and notes the iterations in which it comes again."""
        identity = diagnostic.identity()
        if identity in self._found:
            first, seen_at = self._found[identity]
            if context and context not in (seen_at, *first.repeats) and len(first.repeats) < _MAX_REPEATS:
                self._found[identity] = first._replace(repeats=(*first.repeats, context)), seen_at
        elif len(self._found) < _MAX_DIAGNOSTICS or (diagnostic.is_error and not self.has_error()):
            self._found[identity] = diagnostic, context

    def diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic, _ in self._found.values()]

    def has_error(self) -> bool:
        return any(diagnostic.is_error for diagnostic in self.diagnostics())
