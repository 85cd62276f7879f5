"""The diagnostics of one launch."""

from simulator.diagnostics import Context, Diagnostic

_MAX_REPEATS = 8
_MAX_DIAGNOSTICS = 100


class Findings:
    def __init__(self) -> None:
        self._found: dict[tuple[object, ...], tuple[Diagnostic, Context]] = {}

    def report(self, diagnostic: Diagnostic, context: Context = ()) -> None:
        """Keeps the first report of each mistake, and notes the iterations in which it comes again."""
        identity = diagnostic.identity()
        if identity in self._found:
            first, seen_at = self._found[identity]
            if context and context not in (seen_at, *first.repeats) and len(first.repeats) < _MAX_REPEATS:
                self._found[identity] = first._replace(repeats=(*first.repeats, context)), seen_at
        elif len(self._found) < _MAX_DIAGNOSTICS or (diagnostic.is_error and not self._has_error()):
            self._found[identity] = diagnostic, context

    def diagnostics(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic, _ in self._found.values()]

    def _has_error(self) -> bool:
        return any(diagnostic.is_error for diagnostic in self.diagnostics())
