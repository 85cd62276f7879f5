"""Orders tasks that share memory.

Inside a task, flags chain MTE2 to the pipe that stores. So a signal from the storing pipe of one task to
MTE2 of another puts all of the first before all of the second.
"""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

from simulator.compiler.lowering.emitter import Emitter
from simulator.compiler.lowering.tasks import Task, Window
from simulator.isa.chips import CHIPS
from simulator.isa.declarations import CrossFlag

_STORING_PIPE = {"cube": "FIX", "vector": "MTE3"}
_MAX_COMPARED = 64  # After this many comparisons, assume a conflict and wait, to keep lowering fast.


class Link(NamedTuple):
    sender: str  # a kind of core
    receiver: str
    pipe: str  # the one that waits: MTE2, or MTE1 for an operand that is already in L1


class _Access(NamedTuple):
    position: int
    window: Window


class Ordering:
    def __init__(self, out: Emitter, tasks: list[Task], vector_cores: int) -> None:
        self.out, self.vector_cores = out, vector_cores
        # By link, the positions of the tasks in front of which it is signalled, and waited for.
        self.signals: dict[Link, list[int]] = defaultdict(list)
        self.waits: dict[Link, list[int]] = defaultdict(list)
        self._flags: dict[str, int] = {}
        history: dict[tuple[object, ...], list[_Access]] = defaultdict(list)
        for position, task in enumerate(tasks):
            accesses = [(task.out, True), *((window, False) for window in task.inputs)]
            by_link = defaultdict(list)
            for core, (window, writes) in product(_STORING_PIPE, accesses):
                in_l1 = task.core == "cube" and window.storage.space == "l1"
                by_link[Link(core, task.core, "MTE1" if in_l1 else "MTE2")].append((window, writes))
            for link, these in by_link.items():
                core = link.sender
                ordered_up_to = self.signals[link][-1] if self.signals[link] else 0
                latest = max(
                    _latest_conflict(history[window.storage.buffer, core, wrote], window, ordered_up_to)
                    for window, writes in these
                    for wrote in (True, False)[: 1 + writes]
                )
                if latest >= 0:
                    # Between cores the signal goes early, so that the sender's next task can overlap.
                    earliest = max([latest, *self.waits[link][-1:]]) + 1
                    self.signals[link].append(position if core == task.core else earliest)
                    self.waits[link].append(position)
            for window, writes in accesses:
                history[window.storage.buffer, task.core, writes].append(_Access(position, window))
        self._syncs_before: dict[int, list[tuple[bool, Link, int]]] = defaultdict(list)
        for waits, table in ((False, self.signals), (True, self.waits)):
            for link, positions in table.items():
                for number, position in enumerate(positions):
                    self._syncs_before[position].append((waits, link, number))

    def emit_before(self, position: int) -> None:
        for waits, link, number in self._syncs_before[position]:
            core = link.receiver if waits else link.sender
            if link.sender != link.receiver:
                with self.out.region("on_core", core, core=core):
                    self._between_cores(waits, link, number)
            elif waits:
                with self.out.region("on_core", core, core=core):
                    self._within_one_kind(core)

    def _between_cores(self, waits: bool, link: Link, number: int) -> None:
        name, total = "l1_filled" if link.pipe == "MTE1" else f"{link.sender}_done", len(self.waits[link])
        # A counter holds only so many signals. Where it could overflow, each one is acknowledged.
        acknowledged = total > CHIPS[self.out.chip].cross_flag_limit
        if waits:
            self._cross("cross_wait", name, 2, link.pipe)
            if acknowledged and number + 1 < total:
                self._cross("cross_set", f"{name}_heard", 2, link.pipe)
        else:
            if acknowledged and number:
                self._cross("cross_wait", f"{name}_heard", 2, _STORING_PIPE[link.sender])
            self._cross("cross_set", name, 2, _STORING_PIPE[link.sender])

    def _within_one_kind(self, core: str) -> None:
        pipe, name = _STORING_PIPE[core], f"{core}_stored"
        if core == "vector" and self.vector_cores > 1:
            for action in ("cross_set", "cross_wait"):
                self._cross(action, "both_stored", 1, pipe)
        if name not in self._flags:
            self._flags[name] = self.out.flag(name, pipe, "MTE2")
        for action in ("set_flag", "wait_flag"):
            self.out.signal(action, self._flags[name])

    def _cross(self, action: str, name: str, mode: int, pipe: str) -> None:
        if name not in self._flags:
            self._flags[name] = len(self.out.cross_flags)
            self.out.cross_flags.append(CrossFlag(name, mode))
        self.out.signal(action, self._flags[name], pipe=pipe, peer=None)


def _latest_conflict(earlier: list[_Access], window: Window, ordered_up_to: int) -> int:
    """Returns the position of the last task from `ordered_up_to` on that touched these bytes, or -1."""
    for compared, (position, other) in enumerate(reversed(earlier)):
        if position < ordered_up_to:
            break
        if compared == _MAX_COMPARED or other.storage is not window.storage or other.overlaps(window):
            return position
    return -1
