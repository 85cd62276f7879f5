"""A run in Chrome's trace format, which Perfetto opens: a process for each core, a thread for each pipe."""

from typing import Any

from simulator.isa.chips import CHIPS
from simulator.trace.events import Event, Trace
from simulator.views.lanes import Core, arrange, fault_events, handovers, role
from simulator.views.words import Words

__all__ = ["events"]

FORMAT_VERSION = 1
Record = dict[str, Any]


def events(trace: Trace, language: str = "en") -> dict[str, Any]:
    """Returns an object for `json.dump`. Times are estimated microseconds at the chip's clock."""
    writer = _Writer(trace, Words(language))
    blocks = arrange(trace, trace.events)
    cores = [(core, block.horizon) for block in blocks for core in block.cores]
    for process, (core, horizon) in enumerate(cores, start=1):
        writer.add_core(process, core, horizon)
    writer.add_arrows()
    writer.add_diagnostics()
    about = {
        "version": FORMAT_VERSION,
        "kernel": trace.kernel,
        "chip": trace.chip,
        "estimated_cycles": trace.cycles,
        "dropped_events": trace.dropped_events,
        "note": writer.words("estimate"),
    }
    return {"traceEvents": writer.records, "displayTimeUnit": "ns", "otherData": about}


class _Writer:
    def __init__(self, trace: Trace, words: Words) -> None:
        self.trace, self.words = trace, words
        self.records: list[Record] = []
        self.threads = 0
        self.places: dict[int, Record] = {}  # where each event's slice begins
        self.positions: dict[int, int] = {}  # and where it stands in `records`
        self.clock_ghz = CHIPS[trace.chip].clock_ghz if trace.chip in CHIPS else 1.0

    def nanoseconds(self, cycles: int) -> int:
        """Perfetto counts whole nanoseconds. Rounding both ends first keeps neighbours from overlapping."""
        return round(cycles / self.clock_ghz)

    def add_thread(self, process: int, name: str) -> Record:
        self.threads += 1
        thread = {"pid": process, "tid": self.threads}
        self.records.append({"ph": "M", "name": "thread_name", **thread, "args": {"name": name}})
        order = {"sort_index": self.threads}
        self.records.append({"ph": "M", "name": "thread_sort_index", **thread, "args": order})
        return thread

    def add_slices(self, process: int, name: str, slices: list[tuple[int, int, Record, int | None]]) -> None:
        """Slices of a thread may not overlap, so one that starts early goes to a further thread."""
        threads: list[Record] = []
        free_at: list[int] = []
        for start, end, record, index in sorted(slices, key=lambda item: item[:2]):
            level = next((level for level, time in enumerate(free_at) if time <= start), len(threads))
            if level == len(threads):
                threads.append(self.add_thread(process, name))
                free_at.append(0)
            free_at[level] = end
            first, last = self.nanoseconds(start), self.nanoseconds(end)
            place = {**threads[level], "ts": first / 1000}
            self.records.append({"ph": "X", **place, "dur": (last - first) / 1000, **record})
            if index is not None:
                self.places[index], self.positions[index] = place, len(self.records) - 1

    def add_core(self, process: int, core: Core, horizon: int) -> None:
        self.records.append({"ph": "M", "name": "process_name", "pid": process, "args": {"name": core.name}})
        for pipe in core.pipes:
            self.add_slices(
                process,
                pipe.lane.pipe,
                [(e.start, horizon if e.stuck else e.end, self.describe(e), e.index) for e in pipe.events],
            )
        for mutex in core.mutexes:
            self.add_slices(
                process,
                self.words("mutex-named", id=mutex.id, name=mutex.name),
                [
                    (lock.end, until, {"name": self.trace.lanes[lock.lane].pipe, "cat": "held"}, None)
                    for lock, until in mutex.holds
                    if not lock.stuck
                ],
            )

    def describe(self, event: Event) -> Record:
        details: Record = {"kind": event.kind, "estimated_cycles": event.end - event.start}
        if event.location:
            details |= {"file": event.location[0].file, "line": event.location[0].number}
        if event.context:
            details["iteration"] = self.words.catalogue.context(event.context)
        if event.work:
            details["work"] = event.work
        return {"name": self.words.caption(event), "cat": role(event), "args": details}

    def add_arrows(self) -> None:
        """Perfetto attaches each end of an arrow to the last slice in the file that covers that instant.

        So a start is written right after its signal's slice. An arrow must point forwards in time, and a
        wait's slice does not cover its own end, so the arrow ends on an extra slice of length 0.
        """
        starts: dict[int, list[Record]] = {}
        landings = []
        for number, (signal, wait) in enumerate(handovers(self.trace, self.trace.events), start=1):
            if signal.index in self.places and wait.index in self.places:
                flow = {"name": wait.label, "cat": "sync", "id": number}
                source, target = self.places[signal.index], self.places[wait.index]
                starts.setdefault(self.positions[signal.index], []).append({"ph": "s", **flow, **source})
                landing = {**target, "ts": max(self.nanoseconds(wait.end) / 1000, source["ts"])}
                name = self.words("wait-over", name=wait.label)
                mark = {"ph": "X", **landing, "dur": 0, **self.describe(wait), "name": name, "cat": "sync"}
                landings += [mark, {"ph": "f", "bp": "e", **flow, **landing}]
        records = enumerate(self.records)
        self.records = [each for at, record in records for each in (record, *starts.get(at, ()))] + landings

    def add_diagnostics(self) -> None:
        for diagnostic in self.trace.diagnostics:
            details = {"message": self.words.catalogue.message(diagnostic)}
            for event in fault_events(self.trace, diagnostic):
                if place := self.places.get(event.index):
                    mark = {"ph": "i", "s": "t", "name": diagnostic.code, "cat": "diagnostic"}
                    self.records.append({**mark, **place, "args": details})
