"""What the page's script draws of one case, as plain data. Events are stored by column, to stay small."""

from base64 import b64encode
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from simulator.diagnostics import Diagnostic, Location
from simulator.trace.events import Allocation, Comparison, Event, Trace
from simulator.views import insight, lanes, occupancy
from simulator.views.banks import bank_data
from simulator.views.fractals import fractal_data
from simulator.views.heatmap import LONGEST_SIDE, heatmap
from simulator.views.report import Report
from simulator.views.shared_bytes import shared_bytes
from simulator.views.speed import speed_data
from simulator.views.words import Words, core_kind

_MOST_PRINTS = 200
Data = dict[str, Any]


class Detail(NamedTuple):
    events: int
    heatmap_side: int
    fractals: bool


FULL, BRIEF = Detail(100_000, LONGEST_SIDE, True), Detail(5_000, 64, False)


class _Table(dict[Any, int]):
    """Numbers each distinct value, in order of first use."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = len(self)
        return self[value]


def payload(report: Report, trace: Trace, words: Words, detail: Detail) -> Data:
    return _Builder(report, trace, words, detail).build()


def shown_events(trace: Trace, most: int) -> list[Event]:
    """Keeps the opening block first, each block from its start, and whatever a diagnostic points at."""
    if len(trace.events) <= most:
        return trace.events
    opening = lanes.opening_block(trace)
    ranks = [-1 if lane.block == opening else lane.block for lane in trace.lanes]
    kept = sorted(trace.events, key=lambda event: (ranks[event.lane], event.start))[:most]
    kept += [event for diagnostic in trace.diagnostics for event in lanes.fault_events(trace, diagnostic)]
    return [trace.events[index] for index in sorted({event.index for event in kept})]


class _Builder:
    def __init__(self, report: Report, trace: Trace, words: Words, detail: Detail) -> None:
        self.report, self.trace, self.words, self.detail = report, trace, words, detail
        self.events = shown_events(trace, detail.events)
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
            "facts": words.facts(trace),
            "cycles": words.cycles(trace),
            "cut": self.cut(total),
            "lanes": [lane._asdict() for lane in trace.lanes],
            "blocks": [self.block(block) for block in blocks if block.cores],
            "memories": {number: list(map(self.memory, own)) for number, own in memories.items()},
            "opening": opening,
            **self.event_columns(),
            "critical": self.known(lanes.critical_path(trace))
            if trace.cycles and total == len(self.events)
            else [],
            **self.faults(),
            "insight": self.insight(),
            "speed": speed_data(trace, blocks, total > len(self.events), words),
            "banks": bank_data(trace, blocks, words),
            "comparisons": [self.comparison(each) for each in trace.comparisons if each.wrong.size],
            "fractals": fractal_data(trace, words) if self.detail.fractals else [],
            "printed": [(line.core, line.text) for line in trace.printed[:_MOST_PRINTS]],
            "unprinted": max(len(trace.printed) - _MOST_PRINTS, 0),
        }
        return data | {"allocations": list(map(self.allocation, self.allocations))}

    def cut(self, total: int) -> str:
        """Says what the page leaves out."""
        if total > len(self.events):
            key = "cut" if self.detail == FULL else "cut-case"
            return self.words(key, shown=len(self.events), total=total, name=self.trace.case)
        if self.trace.rearrangements and not self.detail.fractals:
            return self.words("cut-fractals", name=self.trace.case)
        return ""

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
                (self.allocations[allocation], area.start, area.stop, writes, area.size())
                for allocation, area, writes, *_ in event.accesses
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

    def faults(self) -> Data:
        """Lists the report's diagnostics, in the same order for every case, and then this case's others."""
        trace, names = self.trace, [case.trace.case for case in self.report.cases]
        own = {diagnostic.identity(): diagnostic for diagnostic in trace.diagnostics}
        faults, opens = [], None
        for diagnostic in self.report.diagnostics:
            is_ours = diagnostic.case == trace.case or diagnostic.case not in names
            if not is_ours and diagnostic.identity() not in own:
                elsewhere = diagnostic._replace(events=(), span=None)
                faults.append(self.fault(elsewhere, []) | {"elsewhere": names.index(diagnostic.case or "")})
                continue
            if opens is None or (is_ours and diagnostic is self.report.lead):
                opens = len(faults)
            faults.append(self.own_fault(diagnostic if is_ours else own[diagnostic.identity()]))
        told = {diagnostic.identity() for diagnostic in self.report.diagnostics}
        others = [each for identity, each in own.items() if identity not in told]
        if trace.comparisons:
            others += [
                each._replace(severity="suspect") for each in trace.suspects if each.identity() not in own
            ]
        if opens is None and others:
            opens = len(faults)
        return {"faults": faults + list(map(self.own_fault, others)), "opens": opens}

    def own_fault(self, diagnostic: Diagnostic) -> Data:
        return self.fault(diagnostic, lanes.fault_events(self.trace, diagnostic))

    def fault(self, diagnostic: Diagnostic, events: list[Event]) -> Data:
        catalogue, span = self.words.catalogue, self.span(diagnostic, events)
        places = [(note.location, catalogue.note(note)) for note in diagnostic.notes if note.location]
        if diagnostic.location and diagnostic.location not in dict(places):
            places.insert(0, (diagnostic.location, ""))
        remarks = [catalogue.note(note) for note in diagnostic.notes if not note.location]
        remarks += [span["remark"] if span else "", catalogue.repeats(diagnostic)]
        if any(index >= len(self.trace.events) for index in diagnostic.events):
            remarks.append(self.words("fault-past-cut"))
        badges = _badges([location for location, _ in places], events)
        return {
            "code": diagnostic.code,
            "severity": diagnostic.severity,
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
            "span": span,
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
        label, remark = self.words.addresses(start, stop), ""
        if diagnostic.code == "race" and (shared := shared_bytes(diagnostic.span, events)):
            size = self.words.size(shared.size)
            label = self.words("race-bytes", size=size)
            if shared.pieces > 1:
                remark = self.words("race-pieces", size=size, count=shared.pieces)
        return {"allocation": home, "start": start, "stop": stop, "label": label, "remark": remark}

    def insight(self) -> list[Data]:
        found = insight.insight(self.trace)
        if not found:
            return []
        events = [None, found.stall and self.ids.get(found.stall.longest.index), None]
        texts = insight.describe(self.trace, found, self.words)
        return [{"text": text, "event": event} for text, event in zip(texts, events, strict=False)]

    def comparison(self, comparison: Comparison) -> Data:
        grid = heatmap(self.trace, comparison, self.detail.heatmap_side)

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
