"""Compares one tensor with what it should hold: what is wrong, where, by how much, and likely why."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grader.cases import Data, Tolerance
from simulator.diagnostics import Diagnostic, Note
from simulator.isa.footprint import Footprint
from simulator.trace.events import Trace


def mismatches(
    actual: np.ndarray, expected: np.ndarray, tolerance: Tolerance | None, data: Data
) -> np.ndarray:
    """Marks the elements that differ. With no tolerance, the arrays have one type and every bit counts."""
    if tolerance is None:
        bits = f"u{actual.itemsize}"
        return actual.view(bits) != expected.view(bits)
    absolute = tolerance.absolute
    if callable(absolute):
        bound = np.asarray(absolute(data))
        absolute = bound.reshape(actual.shape) if bound.size == actual.size else bound  # type: ignore[assignment]
    with np.errstate(all="ignore"):
        expected = expected.astype(np.float64, copy=False)
        close = np.abs(actual - expected) <= absolute + tolerance.relative * np.abs(expected)
        return ~np.where(
            np.isfinite(expected), close, (actual == expected) | np.isnan(actual) & np.isnan(expected)
        )


class Argument(NamedTuple):
    """A tensor of a launch that has ended."""

    trace: Trace
    number: int  # among the trace's allocations
    byte_of: Callable[[tuple[int, ...]], int]  # where an element starts in it

    @property
    def name(self) -> str:
        return self.trace.allocations[self.number].name

    def wrong_result(self, actual: np.ndarray, expected: np.ndarray, wrong: np.ndarray) -> Diagnostic:
        with np.errstate(all="ignore"):
            error = np.nan_to_num(np.abs(actual.astype(np.float64) - expected), nan=np.inf, posinf=np.inf)
        worst = np.unravel_index(np.where(wrong, error, -1).argmax(), wrong.shape)
        diagnostic = self.fault("wrong-result.values", wrong, "stored-here")
        fields = {
            "element": _element(diagnostic.fields["name"], worst),
            "actual": shown(actual[worst]),
            "expected": shown(expected[worst]),
            "error": f"{error[worst]:.4g}",
        }
        if error[worst] == 0 or (np.isnan(actual[worst]) and np.isnan(expected[worst])):
            bits = f"u{actual.itemsize}"
            fields |= {"actual": hex(actual[worst].view(bits)), "expected": hex(expected[worst].view(bits))}
            note = Note("other-bits", fields)
        else:
            has_worst = np.isfinite(error[worst]) and np.count_nonzero(wrong) > 1
            note = Note("worst-element" if has_worst else "wrong-element", fields)
        return diagnostic._replace(notes=(*diagnostic.notes, note), help=_pattern(actual, expected, wrong))

    def fault(self, key: str, marked: np.ndarray, note: str) -> Diagnostic:
        name = self.name
        where = np.nonzero(marked)
        first = tuple(int(axis[0]) for axis in where)
        box = ", ".join(f"{axis.min()}:{axis.max() + 1}" for axis in where)
        fields = {"name": name, "count": len(where[0]), "total": marked.size, "region": f"{name}[{box}]"}
        byte = self.byte_of(first)
        everywhere = all(np.ptp(axis) + 1 == size for axis, size in zip(where, marked.shape, strict=True))
        has_region = not everywhere and len(where[0]) > 1
        diagnostic = Diagnostic(key, fields, notes=(Note("region", fields),) if has_region else ())
        return self.at_last_write(diagnostic, byte, Note(note, {"element": _element(name, first)}))

    def at_last_write(self, diagnostic: Diagnostic, byte: int, note: Note) -> Diagnostic:
        """Points at the last write of a byte or, if there was none, at the last write of its tensor."""
        allocation = self.trace.allocations[self.number]
        spot = Footprint(allocation.address + byte, 1)
        writes = [
            (event, access)
            for event in self.trace.events
            for access in event.accesses
            if access.writes and access.allocation.memory == allocation.memory
        ]
        if not writes:
            return diagnostic
        event, access = next((w for w in reversed(writes) if w[1].footprint.overlap(spot)), writes[-1])
        notes = (note._replace(location=access.location, context=event.context), *diagnostic.notes)
        return diagnostic._replace(location=access.location, notes=notes, events=(event.index,))


def _pattern(actual: np.ndarray, expected: np.ndarray, wrong: np.ndarray) -> Note | None:
    """Names what the wrong numbers have in common, if there are enough of them to be sure."""
    with np.errstate(all="ignore"):
        got, wanted = actual[wrong].astype(np.float64), expected[wrong].astype(np.float64)
        if not np.isfinite(got).all() and np.isfinite(wanted).all():
            return Note("pattern-not-finite", {})
        if len(got) < 8 or not np.isfinite(wanted).all() or np.ptp(wanted) == 0:
            return None
        if np.ptp(got) == 0:
            return Note("pattern-constant", {"value": shown(got[0])})
        slack = 1e-3 * np.abs(wanted).mean()
        if (
            actual.ndim == 2
            and actual.shape == expected.T.shape
            and np.allclose(actual, expected.T, 0, slack)
        ):
            return Note("pattern-transposed", {})
        factor = got @ wanted / (wanted @ wanted)
        if abs(factor - 1) > 0.05 and np.allclose(got, factor * wanted, 1e-2, abs(factor) * slack):
            return Note("pattern-scaled", {"factor": f"{factor:.3g}"})
        if np.allclose(got, wanted, 1e-2, slack):
            return Note("pattern-near", {})
        if np.allclose(np.sort(got), np.sort(wanted), 1e-4, slack / 10):
            return Note("pattern-shuffled", {})
    return None


def _element(name: str, index: tuple[Any, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]"


def shown(value: Any) -> str:
    return str(value) if np.issubdtype(value.dtype, np.integer) else f"{value:.7g}"
