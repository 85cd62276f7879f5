"""Compares the memory after a run with the reference: what is wrong, where, by how much, and likely why."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from grader.cases import Data, Input, Output, Tolerance
from grader.course.hints import Advice
from grader.judging.case_runner import CaseRunner, Placed
from grader.judging.tensors import to_raw, to_values
from simulator.diagnostics import Diagnostic, Note
from simulator.isa.footprint import Footprint
from simulator.trace.events import Comparison, Trace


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


class Results:
    def __init__(self, runner: CaseRunner, trace: Trace, memory: list[np.ndarray]) -> None:
        self.runner, self.trace, self.memory = runner, trace, memory
        self.expected = runner.expected

    def all_right(self) -> bool:
        return not any(self.faults(None))

    def faults(self, advice: Callable[[str], Advice] | None) -> Iterator[Diagnostic]:
        """`advice` gives the words for one of the case's named mistakes. Without it, none is looked for."""
        for index, placed in enumerate(self.runner.tensors):
            if isinstance(placed.tensor, Input):
                yield from self._input_faults(index, placed)
            elif isinstance(placed.tensor, Output):
                yield from self._output_faults(index, placed, placed.tensor, advice)

    def _input_faults(self, index: int, placed: Placed) -> Iterator[Diagnostic]:
        changed = self.memory[index] != placed.before
        if changed.any():
            marked = placed.placement.elements_among(changed)
            if marked.any():
                yield self._fault("input-modified.changed", index, marked, "changed-here")
            else:
                yield self._padding_fault(index, changed)

    def _output_faults(
        self, index: int, placed: Placed, output: Output, advice: Callable[[str], Advice] | None
    ) -> Iterator[Diagnostic]:
        placement, unwritten = placed.placement, self.trace.unwritten.get(index)
        actual = to_values(placement.unpack(self.memory[index]), output.dtype)
        expected = self._wanted(self.expected, output, "reference")
        missing = placement.elements_among(np.zeros(0, bool) if unwritten is None else unwritten)
        wrong = mismatches(actual, expected, output.tolerance, self.runner.data) | missing
        if wrong.any():
            name = self.trace.allocations[index].name
            self.trace.comparisons.append(Comparison(name, expected, actual, wrong))
        if missing.any():
            variant = "all" if missing.all() else "part"
            yield self._fault(f"output-unwritten.{variant}", index, missing, "nearest-write")
        elif wrong.any():
            diagnostic = self._wrong_result(index, actual, expected, wrong)
            yield self._explained(diagnostic, output, actual, advice) if advice else diagnostic
        elif placement.has_gaps:
            touched = self.memory[index] != placed.before if unwritten is None else ~unwritten
            if (spilled := touched & placement.gaps()).any():
                yield self._padding_fault(index, spilled)

    def _wanted(self, arrays: Any, output: Output, source: str) -> np.ndarray:
        array = self.runner.shaped(arrays, output, source)
        return array if output.tolerance else to_values(to_raw(array, output.dtype), output.dtype)

    def _wrong_result(
        self, index: int, actual: np.ndarray, expected: np.ndarray, wrong: np.ndarray
    ) -> Diagnostic:
        with np.errstate(all="ignore"):
            error = np.nan_to_num(np.abs(actual.astype(np.float64) - expected), nan=np.inf, posinf=np.inf)
        worst = np.unravel_index(np.where(wrong, error, -1).argmax(), wrong.shape)
        diagnostic = self._fault("wrong-result.values", index, wrong, "stored-here")
        fields = {
            "element": _element(diagnostic.fields["name"], worst),
            "actual": _shown(actual[worst]),
            "expected": _shown(expected[worst]),
            "error": f"{error[worst]:.4g}",
        }
        if error[worst] == 0 or (np.isnan(actual[worst]) and np.isnan(expected[worst])):
            bits = f"u{actual.itemsize}"
            fields |= {"actual": hex(actual[worst].view(bits)), "expected": hex(expected[worst].view(bits))}
            note = Note("other-bits", fields)
        else:
            note = Note("worst-element", fields)
        return diagnostic._replace(notes=(*diagnostic.notes, note), help=_pattern(actual, expected, wrong))

    def _explained(
        self, diagnostic: Diagnostic, output: Output, actual: np.ndarray, advice: Callable[[str], Advice]
    ) -> Diagnostic:
        data = self.runner.data
        for name, mistake in self.runner.case.mistakes.items():
            arrays = mistake(data)
            if output.name not in arrays:
                continue
            if not mismatches(actual, self._wanted(arrays, output, name), output.tolerance, data).any():
                cause, way_out = advice(name)
                fields = {**diagnostic.fields, "mistake": name, "cause": cause, "way_out": way_out}
                return diagnostic._replace(key="wrong-result.known-cause", fields=fields, help=None)
        return diagnostic

    def _fault(self, key: str, index: int, marked: np.ndarray, note: str) -> Diagnostic:
        name = self.trace.allocations[index].name
        where = np.nonzero(marked)
        first = tuple(int(axis[0]) for axis in where)
        box = ", ".join(f"{axis.min()}:{axis.max() + 1}" for axis in where)
        fields = {"name": name, "count": len(where[0]), "total": marked.size, "region": f"{name}[{box}]"}
        byte = self.runner.tensors[index].placement.byte_of(first)
        everywhere = all(np.ptp(axis) + 1 == size for axis, size in zip(where, marked.shape, strict=True))
        diagnostic = Diagnostic(key, fields, notes=() if everywhere else (Note("region", fields),))
        return self._at_last_write(diagnostic, index, byte, Note(note, {"element": _element(name, first)}))

    def _padding_fault(self, index: int, marked: np.ndarray) -> Diagnostic:
        fields = {"name": self.trace.allocations[index].name, "count": int(marked.sum())}
        diagnostic = Diagnostic("out-of-bounds.between-rows", fields)
        return self._at_last_write(diagnostic, index, int(marked.argmax()), Note("spilled-here", {}))

    def _at_last_write(self, diagnostic: Diagnostic, index: int, byte: int, note: Note) -> Diagnostic:
        """Points at the last write of a byte or, if there was none, at the last write of its tensor."""
        allocation = self.trace.allocations[index]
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


def reversed_copies(trace: Trace) -> list[Diagnostic]:
    """Finds the copies that read an output which stays blank. No timing would change that."""
    blank = [trace.allocations[index] for index, unwritten in trace.unwritten.items() if unwritten.all()]
    return [
        Diagnostic("output-unwritten.read-instead", {"name": read.allocation.name}, read.location)
        for event in (trace.events if blank else ())
        if event.kind == "copy" and (read := event.accesses[0]).allocation in blank and not read.writes
    ]


def _pattern(actual: np.ndarray, expected: np.ndarray, wrong: np.ndarray) -> Note | None:
    """Names what the wrong numbers have in common, if there are enough of them to be sure."""
    with np.errstate(all="ignore"):
        got, wanted = actual[wrong].astype(np.float64), expected[wrong].astype(np.float64)
        if not np.isfinite(got).all() and np.isfinite(wanted).all():
            return Note("pattern-not-finite", {})
        if len(got) < 8 or not np.isfinite(wanted).all() or np.ptp(wanted) == 0:
            return None
        if np.ptp(got) == 0:
            return Note("pattern-constant", {"value": _shown(got[0])})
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


def _shown(value: Any) -> str:
    return str(value) if np.issubdtype(value.dtype, np.integer) else f"{value:.7g}"
