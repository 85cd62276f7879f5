"""Serves the threads of a SIMT function. Their side is `runtime/thread_log.cpp`.

They run on copies of the pages that they touch, and send a log of their accesses at each barrier. Nothing in
a message is believed: the machine checks each access, and only the machine changes memory.
"""

import math
import os
from collections.abc import Callable, Mapping
from enum import IntEnum

import numpy as np

from simulator.diagnostics import Diagnostic, Location, Note
from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.channel import Channel, Message
from simulator.frontends.ascendc.cpp.lines import Lines
from simulator.isa.declarations import malformed, require
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.layouts import round_up
from simulator.machine.memory.regions import Region
from simulator.machine.units.buffers import buffer_at
from simulator.machine.units.threads.accesses import ENTRY, Accesses, Kind, Site
from simulator.machine.units.threads.function import Threads
from simulator.machine.units.threads.probes import Probe
from simulator.trace.write_log import JUNK

_Step = IntEnum("_Step", "DONE LOG FETCH DECLARE BARRIER IDLE_LANE NOWHERE", start=0)
_Target = IntEnum("_Target", "GM UB ARRAY", start=0)
_TYPES = ("", "f32", "f16", "bf16", "i8", "i16", "i32", "i64")  # as in `include/dojo/threads.h`
_HEAD_WORDS, _GROUP_WORDS = 3, 9
_MOST_OPS = 1 << 48
_RUNS_THREADS, _QUIETLY = 2, 1  # in a turn; see `runtime/cores.cpp`
_PAGE_BYTES = 64 << 10
_MAX_ACCESSES = 50_000_000  # of one call
_MORE_IN_A_PROBE = 4 << 20  # accesses beyond those of the first run
_BARRIER_ACCESSES = 1000  # what a message counts as, so that an endless loop of barriers ends too


class _Copies:
    """What the program's copies of GM are known to reflect, in one launch."""

    events: int | None = None


class _Arrays(dict[tuple[int, int], Region]):
    """The `__ubuf__` arrays of a core's threads, by the place of their declaration and their size."""


class Job:
    """One call of a SIMT function."""

    def __init__(self, threads: Threads, channel: Channel, lines: Lines, indices: Mapping[int, int]) -> None:
        self.threads, self.core, self.launch = threads, threads.core, threads.core.launch
        self.channel, self.lines, self.indices = channel, lines, indices
        self._declared: dict[int, Region] = {}  # by slot
        self._run: Threads | Probe = threads

    def run(self, number: int, next_batch: Callable[[], Message], limited: bool) -> None:
        self._require_room(0, self.threads.location, ())
        copies = self.launch.state[_Copies]
        self._start(number, bool(self.launch.follower), JUNK)
        work = self._serve(next_batch, _MAX_ACCESSES if limited else math.inf)
        copies.events = self.launch.event_count + 1
        for probe, mark in self.threads.probes():
            self._run, copies.events = probe, None
            self._start(number, True, probe.of_idle_lanes)
            try:
                self._serve(next_batch, work + _MORE_IN_A_PROBE)
            except KernelError as error:
                self.launch.budget.check_time(self.threads.location)
                use = Note("cpp-derails-threads", {}, error.diagnostic.location or self.threads.location)
                raise KernelError(self.launch.origins.explain(mark, use)) from None
            probe.mark_differences(mark)

    def _serve(self, next_batch: Callable[[], Message], limit: float) -> int:
        """Returns what the run has counted against the limit."""
        work = 0
        while (message := next_batch()).head[:8] != bytes(8):
            step, *words = memoryview(message.head).cast("q").tolist()
            require(0 < step < len(_Step), "its threads sent an unknown message")
            self._answer(_Step(step), words, self.channel.take(message.body_size))
            self.launch.budget.check_time(self.threads.location)
            work += (step != _Step.FETCH) * _BARRIER_ACCESSES + message.body_size // ENTRY.itemsize
            if work > limit:
                raise fault("limit-exceeded.cpp-threads", self.threads.location, limit=_MAX_ACCESSES)
        return work

    def _start(self, number: int, quietly: bool, of_idle_lanes: int) -> None:
        """Copies of GM last from call to call, unless another instruction may have written there."""
        seen, regions = self.launch.state[_Copies].events, self.launch.arguments
        stale = [each for each, index in self.indices.items() if regions[index].memory.uses.is_written]
        if seen == self.launch.event_count:
            stale = []
        self.channel.give_turn(
            number, _RUNS_THREADS, _QUIETLY * quietly, of_idle_lanes, -1 if seen is None else len(stale)
        )
        if seen is not None and stale:
            self.channel.send(np.array(stale, np.int64).tobytes())

    def _answer(self, step: _Step, words: list[int], body: bytes) -> None:
        if step == _Step.LOG:
            self._take(words, body)
            return
        require(len(words) == 3, "its threads sent a broken message")
        if step == _Step.FETCH:
            self._fetch(*words)
            return
        place, first, second = words
        location = self._location(place)
        if step == _Step.DECLARE:
            region = self._declared[first] = self._array(place, os.fsdecode(body[:80]), second, location)
            self.channel.send(np.int64(region.start).tobytes())
        elif step == _Step.BARRIER:
            raise fault("deadlock.sync-threads", location, arrived=first, threads=self.threads.count)
        elif step == _Step.IDLE_LANE:
            if self._run is self.threads:
                self.threads.take_from_idle_lane(first, second, location)
        else:
            raise fault("out-of-bounds.thread-nowhere", location, thread=first)

    def _location(self, place: int) -> Location:
        """An access inside the C++ library is blamed on the call of the SIMT function."""
        return self.lines.location_of([place]) or self.threads.location

    def _tensor(self, number: int) -> Region:
        require(number in self.indices, "its threads named an unknown allocation")
        return self.launch.arguments[self.indices[number]]

    def _fetch(self, target: int, number: int, page: int) -> None:
        require(page >= 0, "its threads asked for an impossible page")
        if target == _Target.GM:
            region = self._tensor(number)
            memory, start, stop = region.memory, region.start, region.stop + region.slack
        else:
            memory = self.core.storage.memory("ub", self.launch.chip.spaces["ub"].capacity)
            start, stop = 0, len(memory.data)
        start = min(start + page * _PAGE_BYTES, stop)
        data = self._run.shown(memory, start, min(start + _PAGE_BYTES, stop))
        self.channel.send(np.int64(len(data)).tobytes() + data.tobytes())

    def _array(self, place: int, name: str, size: int, location: Location) -> Region:
        """Arrays lie at the top of UB, since a kernel's tensors are placed from the bottom."""
        arrays = self.core.state[_Arrays]
        if (place, size) not in arrays:
            require(size >= 0, "its threads declared an impossible array")
            note = Note("allocation", {"buffer": name, "size": size}, location)
            address = self._require_room(round_up(size, BLOCK_BYTES), location, (note,))
            number = self.core.pool.place(name, "ub", address, size, location, "outside-array")
            arrays[place, size] = self.core.pool.live[number]
        return arrays[place, size]

    def _require_room(self, size: int, location: Location, notes: tuple[Note, ...]) -> int:
        """Returns the address for an array of this size."""
        arrays, capacity = self.core.state[_Arrays].values(), self.launch.chip.simt_ub_capacity
        address = min((each.start for each in arrays), default=capacity) - size
        buffers = [each for each in self.core.pool.buffers if each.allocation.space == "ub"]
        used = max((each.reserved for each in buffers if each not in arrays), default=0)
        if used > address:
            largest = sorted((each.allocation for each in buffers), key=lambda each: -each.size)[:7]
            notes += tuple(
                Note("allocation", {"buffer": a.name, "size": a.size}, a.location) for a in largest
            )
            fields = {"space": "ub", "capacity": capacity, "total": used + capacity - address}
            raise KernelError(Diagnostic("over-capacity.simt", fields, location, notes))
        return address

    def _take(self, words: list[int], body: bytes) -> None:
        require(len(words) >= _HEAD_WORDS, "its threads sent a broken log")
        (ops, longest_ops, dynamic_ub), words = words[:_HEAD_WORDS], words[_HEAD_WORDS:]
        require(0 <= longest_ops <= ops < _MOST_OPS, "its threads sent a broken log")
        counts = words[_GROUP_WORDS - 1 :: _GROUP_WORDS]
        fits = not len(words) % _GROUP_WORDS and sum(counts) * ENTRY.itemsize == len(body)
        require(fits and all(count > 0 for count in counts), "its threads sent a broken log")
        entries, groups, fences = np.frombuffer(body, ENTRY), [], np.zeros(0, ENTRY)
        for at in range(0, len(words), _GROUP_WORDS):
            target, number, place, kind, size, of_type, is_volatile, hint = words[at : at + _GROUP_WORDS - 1]
            count = counts[at // _GROUP_WORDS]
            require(0 <= kind < len(Kind) and 0 <= of_type < len(_TYPES), "its threads sent a broken log")
            dtype = _TYPES[of_type] if of_type and size_of(_TYPES[of_type]) == size else f"u{8 * size}"
            own, entries = entries[:count], entries[count:]
            if kind == Kind.FENCE:
                fences = own
                continue
            location = self._location(place)
            for region, part in self._regions(target, number, own, location):
                site = Site(place, location, region, Kind(kind), size, dtype, bool(is_volatile))
                groups.append(Accesses(site, part, 0 if region.on_chip else region.start, hint))
        groups.sort(key=lambda group: group.moments[0])  # They arrive in an order of their code's addresses.
        self._run.take(groups, fences)
        if self._run is self.threads:
            self.threads.meter.dynamic_ub = None if dynamic_ub < 0 else dynamic_ub
            far = fences["thread"][fences["value"] != 0]  # One for the block need not wait for L2.
            most_fences = int(np.bincount(far).max()) if len(far) else 0
            self.threads.meter.add(ops, longest_ops, [group.executions() for group in groups], most_fences)

    def _regions(
        self, target: int, number: int, entries: np.ndarray, location: Location
    ) -> list[tuple[Region, np.ndarray]]:
        """In UB, `number` is where the function's argument points, or -1 if the pointer came another way."""
        if target == _Target.GM:
            return [(self._tensor(number), entries)]
        if target == _Target.ARRAY and number in self._declared:
            return [(self._declared[number], entries)]
        if target != _Target.UB:
            raise malformed("its threads named an unknown buffer")
        if number >= 0:
            return [(buffer_at(self.core, "ub", number, location), entries)]
        parts: list[tuple[Region, np.ndarray]] = []
        while len(entries):
            offsets = entries["offset"]
            region = buffer_at(self.core, "ub", int(offsets[0]), location)
            # What lies past every buffer goes to this one as a whole, whose bounds then refuse it.
            inside = (region.start <= offsets) & ((offsets < region.stop) | (offsets[0] >= region.stop))
            parts.append((region, entries[inside]))
            entries = entries[~inside]
        return parts
