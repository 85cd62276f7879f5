"""Calls the cells of a notebook by their prompts, such as `In[3]`, in place of IPython's made-up paths."""

import sys
from functools import cache
from typing import TYPE_CHECKING, Any

from simulator.diagnostics import Line, Location

if TYPE_CHECKING:
    from simulator.trace.events import Trace


def name_cells(trace: "Trace") -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    labels = {file: shell.compile.format_code_name(file) for file in trace.sources} if shell else {}
    names = {file: label[1] for file, label in labels.items() if label}
    if not names:
        return

    @cache
    def renamed(location: Location) -> Location:
        return tuple(Line(names.get(line.file, line.file), line.number) for line in location)

    def moved(item: Any, **changes: Any) -> Any:
        return item._replace(location=renamed(item.location), **changes)

    trace.renamed = renamed
    trace.sources = {names.get(file, file): text for file, text in trace.sources.items()}
    trace.diagnostics = [moved(each, notes=tuple(map(moved, each.notes))) for each in trace.diagnostics]
    trace.allocations = list(map(moved, trace.allocations))
    for event in trace.events:
        event.location = renamed(event.location)
        event.conflicts = tuple(map(moved, event.conflicts))
        event.accesses = tuple(moved(each, allocation=moved(each.allocation)) for each in event.accesses)
