"""Blocks that repeat an earlier block at other addresses in GM. A timing-only launch does not run them."""

from typing import NamedTuple

from simulator.machine.core import Core
from simulator.machine.options import Outliner
from simulator.trace.usage import Usage

_LEAST_INSTRUCTIONS = 20_000  # A smaller launch is quick anyway, and keeps its whole timeline.
_MOST_KEPT = 16


class _Block(NamedTuple):
    outline: object
    end: int
    filled: int  # of L2, at its end
    events: int
    usage: list[Usage]  # of each pipe


class Repeats:
    def __init__(self, outliner: Outliner | None) -> None:
        self._outliner = outliner
        self._blocks: list[_Block] = []  # that have run, the latest first
        self._outline: object = None  # of the block that is running
        self._first_event = 0

    def skips(self, core: Core) -> bool:
        """If the core repeats an earlier one, takes it to its end and returns True."""
        launch, self._outline = core.launch, None
        if self._outliner is None or (calls := self._outliner(core)) is None:
            return False
        if not core.block and len(calls) * launch.blocks < _LEAST_INSTRUCTIONS:
            self._outliner = None
            return False
        outline = core.time, core.share.blocks_at_once, core.share.l2.filled, calls
        for block in self._blocks:
            if block.outline == outline:
                core.time, core.share.l2.filled = block.end, block.filled
                launch.kept_events = len(launch.events)  # An event's index is its place in the list.
                launch.event_count += block.events
                launch.trace.usage[-len(block.usage) :] = block.usage
                launch.trace.repeated_blocks += 1
                return True
        self._outline, self._first_event = outline, launch.event_count
        return False

    def note_end(self, core: Core) -> None:
        if self._outline:
            events = core.launch.event_count - self._first_event
            usage = [pipe.usage for pipe in core.pipes.values()]
            block = _Block(self._outline, core.end_time(), core.share.l2.filled, events, usage)
            self._blocks = [block, *self._blocks[: _MOST_KEPT - 1]]
