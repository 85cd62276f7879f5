"""What a page shows."""

from typing import NamedTuple

from simulator.trace.events import Trace


class Report(NamedTuple):
    trace: Trace
    learner: str = ""
    back: str = ""  # the path of a page to link to, relative to this one
