"""Everything that the page's script draws, as plain data. Events are stored by column, to stay small."""

from base64 import b64encode
from collections.abc import Hashable
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from simulator.diagnostics import NO_VERDICT, Diagnostic, Location
from simulator.trace.events import Allocation, Comparison, Event, Trace
from simulator.views import insight, lanes, occupancy
from simulator.views.fractals import fractal_data
from simulator.views.heatmap import heatmap
from simulator.views.words import Words, core_kind

MOST_EVENTS = 100_000
_MOST_PRINTS = 200
Data = dict[str, Any]


class _Table(dict[Any, int]):
    """Numbers each distinct value, in order of first use."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def payload(trace: Trace, words: Words) -> Data:
    return _Builder(trace, words).build()


def _shown_events(trace: Trace) -> list[Event]:
    """Keeps the opening block first, each block from its start, and whatever a diagnostic points at."""
    if len(trace.events) <= MOST_EVENTS:
        return trace.events
    opening = lanes.opening_block(trace)
    ranks = [-1 if lane.block == opening else lane.block for lane in trace.lanes]
    kept = sorted(trace.events, key=lambda event: (ranks[event.lane], event.start))[:MOST_EVENTS]
    kept += [event for diagnostic in trace.diagnostics for event in lanes.fault_events(trace, diagnostic)]
    return [trace.events[index] for index in sorted({event.index for event in kept})]


class _Builder:
    def __init__(self, trace: Trace, words: Words) -> None:
        self.trace, self.words = trace, words
        self.events = _shown_events(trace)
        self.ids = {event.index: position for position, event in enumerate(self.events)}
        self.files = {name: position for position, name in enumerate(trace.sources)}
        self.allocations = _Table()

    def build(self) -> Data:
        trace, words = self.trace, self.words
        blocks = lanes.arrange(trace, self.events)
        memories = occupancy.memories(trace, blocks)
        opening = lanes.opening_block(trace)
        total = len(trace.events) + trace.dropped_events
        data = {
            "words": words.table,
            "kernel": trace.kernel,
            "verdict": _verdict(trace),
            "facts": words.facts(trace),
            "cut": words("cut", shown=len(self.events), total=total) if total > len(self.events) else "",
            "lanes": [lane._asdict() for lane in trace.lanes],
            "blocks": [self.block(block) for block in blocks if block.cores],
            "memories": {number: list(map(self.memory, own)) for number, own in memories.items()},
            "opening": opening,
            **self.event_columns(),
            "critical": self.known(lanes.critical_path(trace))
            if trace.cycles and total == len(self.events)
            else [],
            "faults": [self.fault(diagnostic, diagnostic.severity) for diagnostic in trace.diagnostics],
            "insight": self.insight(),
            "comparisons": [self.comparison(each) for each in trace.comparisons if each.wrong.size],
            "fractals": fractal_data(trace, words),
            "printed": [(line.core, line.text) for line in trace.printed[:_MOST_PRINTS]],
            "unprinted": max(len(trace.printed) - _MOST_PRINTS, 0),
            # A Windows path object splits at either kind of slash.
            "files": [
                {"name": PureWindowsPath(name).name, "text": text} for name, text in trace.sources.items()
            ],
        }
        if trace.comparisons:
            told = {diagnostic.identity() for diagnostic in trace.diagnostics}
            data["faults"] += [
                self.fault(each, "suspect") for each in trace.suspects if each.identity() not in told
            ]
        return data | {"allocations": list(map(self.allocation, self.allocations))}

    def known(self, events: list[Event]) -> list[int]:
        return [self.ids[event.index] for event in events if event.index in self.ids]

    def lines(self, location: Location) -> list[tuple[int, int]]:
        """A file whose text is missing gets the number -1."""
        return [(self.files.get(line.file, -1), line.number) for line in location]

    def allocation(self, allocation: Allocation) -> Data:
        start, stop = allocation.address, allocation.address + allocation.size
        core = allocation.memory.rpartition(".")[0]
        return {
            "name": allocation.name,
            "place": "GM" if allocation.block is None else f"{core} {allocation.space.upper()}",
            "space": allocation.space.upper(),
            "start": start,
            "stop": stop,
            "range": self.words.addresses(start, stop),
            "lines": self.lines(allocation.location),
        }

    def event_columns(self) -> Data:
        sites, contexts, touches = _Table(), _Table(), _Table()
        examples: dict[int, Event] = {}
        columns: dict[str, list[int]] = {name: [] for name in ("site", "context", "touch")}
        for event in self.events:
            inner = tuple(dict.fromkeys(access.location for access in event.accesses))
            site = sites[event.kind, event.label, event.location, inner, event.stuck, lanes.role(event)]
            examples.setdefault(site, event)
            touched = tuple(
                (self.allocations[each.allocation], each.footprint.start, each.footprint.stop, each.writes)
                for each in event.accesses
            )
            columns["site"].append(site)
            columns["context"].append(contexts[event.context])
            columns["touch"].append(touches[touched])
        for name in ("lane", "start", "end"):
            columns[name] = [getattr(event, name) for event in self.events]
        pairs = (self.known(list(pair)) for pair in lanes.handovers(self.trace, self.events))
        return {
            "events": columns,
            "sites": list(map(self.site, examples.values())),
            "contexts": list(map(self.words.catalogue.context, contexts)),
            "touches": list(touches),
            "arrows": [pair for pair in pairs if len(pair) == 2],
        }

    def site(self, event: Event) -> Data:
        inner = [line for access in event.accesses for line in access.location]
        return {
            "role": lanes.role(event),
            "kind": event.kind,
            "name": event.label,
            "caption": self.words.caption(event),
            "stuck": event.stuck,
            "lines": self.lines(tuple(dict.fromkeys([*event.location, *inner]))),
        }

    def block(self, block: lanes.Block) -> Data:
        cores = [
            {
                "name": core.name,
                "kind": self.words(f"core-{core_kind(core.name)}"),
                "pipes": [
                    {"lane": pipe.number, "job": self.words.job(pipe.lane), "busy": block.share(pipe.busy)}
                    for pipe in core.pipes
                ],
                "mutexes": [
                    {
                        "id": mutex.id,
                        "name": mutex.name,
                        "locks": [self.ids[hold.lock.index] for hold in mutex.holds],
                        "until": [hold.until for hold in mutex.holds],
                    }
                    for mutex in core.mutexes
                ],
            }
            for core in block.cores
        ]
        return {"number": block.number, "start": block.start, "horizon": block.horizon, "cores": cores}

    def memory(self, memory: occupancy.Memory) -> Data:
        return memory._asdict() | {
            "space": memory.space.upper(),
            "use": self.words.memory_use(memory),
            "buffers": [
                {
                    "allocation": self.allocations[allocation],
                    "bands": [band._asdict() for band in bands],
                    "shown": shown,
                    "range": self.words.row_range(allocation, shown),
                }
                for allocation, bands, shown in memory.buffers
            ],
        }

    def fault(self, diagnostic: Diagnostic, severity: str) -> Data:
        catalogue = self.words.catalogue
        events = lanes.fault_events(self.trace, diagnostic)
        places = [(note.location, catalogue.note(note)) for note in diagnostic.notes if note.location]
        if diagnostic.location and diagnostic.location not in dict(places):
            places.insert(0, (diagnostic.location, ""))
        remarks = [catalogue.note(note) for note in diagnostic.notes if not note.location]
        remarks.append(catalogue.repeats(diagnostic))
        if any(index >= len(self.trace.events) for index in diagnostic.events):
            remarks.append(self.words("fault-past-cut"))
        badges = _badges([location for location, _ in places], events)
        return {
            "code": diagnostic.code,
            "severity": severity,
            "cycle": diagnostic.key == "deadlock.cycle",
            "message": catalogue.message(diagnostic),
            "help": catalogue.help(diagnostic),
            "case": diagnostic.case,
            "places": [
                {"lines": self.lines(location), "note": note, "badge": number if any(badges) else None}
                for number, (location, note) in enumerate(places, start=1)
            ],
            "remarks": [remark for remark in remarks if remark],
            "events": self.known(events),
            "badges": badges,
            "span": self.span(diagnostic, events),
        }

    def span(self, diagnostic: Diagnostic, events: list[Event]) -> Data | None:
        if not diagnostic.span:
            return None
        memory, start, stop = diagnostic.span
        used = [access.allocation for event in events for access in event.accesses]
        homes = [each for each in (*used, *self.trace.allocations) if each.memory == memory]
        inside = [each for each in homes if each.address < stop and start < each.address + each.size]
        if not homes:
            return None
        home = self.allocations[(inside or homes)[0]]
        texts = {"range": self.words.addresses(start, stop), "size": self.words.size(stop - start)}
        return {"allocation": home, "start": start, "stop": stop, **texts}

    def insight(self) -> list[Data]:
        found = insight.insight(self.trace)
        if not found:
            return []
        events = [None, found.stall and self.ids.get(found.stall.longest.index)]
        texts = insight.describe(self.trace, found, self.words)
        return [{"text": text, "event": event} for text, event in zip(texts, events, strict=False)]

    def comparison(self, comparison: Comparison) -> Data:
        grid = heatmap(self.trace, comparison)

        def cells(values: np.ndarray, dtype: str) -> str:
            with np.errstate(over="ignore"):
                return b64encode(values.reshape(-1)[grid.elements].astype(dtype).tobytes()).decode()

        count, total = int(np.count_nonzero(comparison.wrong)), comparison.wrong.size
        # Float32 would show two large integers that differ as equal.
        number = "<f4" if comparison.expected.dtype.kind == "f" else "<f8"
        return {
            "name": comparison.name,
            "title": self.words("heat-title", name=comparison.name, count=count, total=total),
            "shape": comparison.wrong.shape,
            "rows": grid.rows,
            "columns": grid.columns,
            "grid": grid.elements.shape,
            "elements": None if grid.elements.size == total else grid.elements.reshape(-1).tolist(),
            "double": number == "<f8",
            "expected": cells(comparison.expected, number),
            "actual": cells(comparison.actual, number),
            "wrong": cells(comparison.wrong, "u1"),
            "blank": b64encode(grid.blank.tobytes()).decode(),
            "tiles": [tile._asdict() | {"event": self.ids.get(tile.event)} for tile in grid.tiles],
        }


def _verdict(trace: Trace) -> str:
    if any(diagnostic.is_error and diagnostic.code in NO_VERDICT for diagnostic in trace.diagnostics):
        return "unjudged"
    return "passed" if trace.passed else "failed"


def _badges(places: list[Location], events: list[Event]) -> list[int | None]:
    """Returns for each event the number, from 1, of the place that it ran at.

    Two events of one line get different numbers only if the diagnostic lists that line twice.
    """
    badges: list[int | None] = []
    for event in events:
        own = {event.location, *(access.location for access in event.accesses)}
        numbers = [number for number, place in enumerate(places, start=1) if place in own]
        unused = [number for number in numbers if number not in badges]
        badges.append(next(iter(unused + numbers), None))
    return badges
