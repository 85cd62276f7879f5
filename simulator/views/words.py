"""The views' sentences, from the `viewer` table of the catalogue."""

from typing import TYPE_CHECKING, Any

from simulator.isa.chips import CHIPS
from simulator.messages import catalogue
from simulator.messages.text import columns
from simulator.trace.events import Allocation, Event, Lane, Trace
from simulator.views.lanes import role

if TYPE_CHECKING:
    from simulator.views.occupancy import Memory


class Words:
    def __init__(self, language: str) -> None:
        self.catalogue = catalogue(language)
        self.table: dict[str, str] = self.catalogue.table("viewer")

    def __call__(self, key: str, /, **fields: Any) -> str:
        return self.catalogue.vformat(self.table[key], (), fields)

    def first(self, *keys: str, **fields: Any) -> str:
        """Formats the first key that exists. A new dialect or chip may bring kinds that have no words yet."""
        return next((self(key, **fields) for key in keys if key in self.table), "")

    def caption(self, event: Event) -> str:
        """Returns what an event does, in the learner's names."""
        part = role(event)
        if part == "work":
            return event.label or event.kind
        text = self.first(f"{part}-{event.kind}", f"{part}-other", name=event.label or event.kind)
        return self("forever", wait=text) if event.stuck else text

    def job(self, lane: Lane) -> str:
        """Returns what a pipe is for, such as "GM → L1"."""
        return self.first(f"job-{core_kind(lane.core)}-{lane.pipe}", f"job-{lane.pipe}")

    def facts(self, trace: Trace) -> list[str]:
        """Returns what a picture's heading says of a run."""
        found = [CHIPS[trace.chip].title] if trace.chip in CHIPS else []
        if trace.case:
            found.append(self("fault-case", name=trace.case))
        if trace.blocks > 1:
            found.append(self("blocks", count=trace.blocks))
        if trace.cycles is not None:
            return [*found, self("cycles", cycles=trace.cycles)]
        return [*found, self("unfinished" if trace.events else "never-ran")]

    def cycles(self, trace: Trace) -> str:
        """Returns why the time axis ends before the run's count of cycles."""
        if trace.cycles is None or not trace.events:
            return ""
        key = "cycles-parts-blocks" if trace.blocks > 1 else "cycles-parts"
        launch = trace.launch_cycles
        return self(key, cycles=trace.cycles, launch=launch, rest=trace.cycles - launch)

    def cut_short(self, trace: Trace) -> str:
        return self("cut-short", shown=len(trace.events), total=len(trace.events) + trace.dropped_events)

    def memory_use(self, memory: "Memory") -> str:
        sizes = {name: self.size(getattr(memory, name)) for name in ("allocated", "capacity", "peak")}
        return self("memory-use" if memory.peak else "memory-allocated", **sizes)

    def size(self, size: int) -> str:
        return (
            f"{size / 1024:.4g} KiB"
            if 1024 <= size < 10_000 * 1024
            else self.catalogue.format_field(size, "bytes")
        )

    def row_range(self, allocation: Allocation, shown: int) -> str:
        if shown < allocation.size:
            return self("buffer-first", size=self.size(shown))
        return self.addresses(allocation.address, allocation.address + allocation.size)

    def addresses(self, start: int, stop: int) -> str:
        if start % 1024 == stop % 1024 == 0:
            return f"{start // 1024}–{stop // 1024} KiB"
        return f"{start}–{stop} B"


def core_kind(core: str) -> str:
    return "cube" if core.endswith("AIC") else "vector"


def printable(text: str) -> str:
    """Replaces the characters that would control a terminal or break an XML file."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)


def clip(text: str, width: int) -> str:
    """Returns printable text of at most `width` cells."""
    text = printable(text[: 4 * max(width, 0) + 1])
    if columns(text) <= width:
        return text
    while text and columns(text) >= width:
        text = text[:-1]
    return f"{text}…" if width > 0 else ""
