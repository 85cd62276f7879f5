"""A tile that starts outside its parent is legal, and empty. This decides when one explains a failure."""

from grader.judging.verdict import CaseResult
from simulator.diagnostics import Diagnostic

OF_MISSING_DATA = frozenset({"uninitialized-read", "output-unwritten", "wrong-result"})


def is_empty_tile(diagnostic: Diagnostic) -> bool:
    return diagnostic.key.startswith("out-of-bounds.tile-")


def without_harmless_tiles(diagnostics: list[Diagnostic], results: list[CaseResult]) -> list[Diagnostic]:
    """Drops an empty tile if a case passes with it, or if data goes wrong in a case that has none."""
    harmless = set()
    for result in results:
        if not result.trace:
            continue
        tiles = {suspect.location for suspect in result.trace.suspects if is_empty_tile(suspect)}
        if result.passed:
            harmless |= tiles
        elif not tiles and any(fault.code in OF_MISSING_DATA for fault in result.trace.diagnostics):
            return [diagnostic for diagnostic in diagnostics if not is_empty_tile(diagnostic)]
    return [d for d in diagnostics if not (is_empty_tile(d) and d.location in harmless)]
