"""Explains a run in which nothing can move: who waits for what, and who should have provided it."""

from simulator.diagnostics import Diagnostic, Note
from simulator.machine.core import Core
from simulator.machine.pipes import Queued
from simulator.machine.sync.cross_core import Counters, Round
from simulator.machine.sync.local import Flags, OtherPipes
from simulator.machine.sync.signals import Signal, fields_of, note_at
from simulator.machine.sync.unit_flags import Turn
from simulator.trace.events import Event


def explain(cores: list[Core]) -> list[Diagnostic]:
    return _Deadlock(cores).diagnostics()


class _Deadlock:
    """A wait is named by its pipe's lane, since only the first instruction of a queue is stuck itself."""

    def __init__(self, cores: list[Core]) -> None:
        self.launch, self.lanes = cores[0].launch, cores[0].launch.trace.lanes
        self.cores = {core.name: core for core in cores}
        self.pipes = {pipe.lane: pipe for core in cores for pipe in core.pipes.values()}
        self.stuck: dict[int, Queued] = {
            lane: pipe.queue[0] for lane, pipe in self.pipes.items() if pipe.queue
        }

    def diagnostics(self) -> list[Diagnostic]:
        lanes = sorted(self.stuck, key=lambda lane: self.stuck[lane].order)
        for lane in lanes:
            event, awaited = self.stuck[lane].event, self.stuck[lane].awaited
            event.kind = "unit_wait" if isinstance(awaited, Turn) else event.kind
            event.stuck = True
            self.pipes[lane].begin(event)
        found = []
        explained: set[int] = set()
        for lane in lanes:
            chain = [lane]
            while (cause := self._held_up_by(chain[-1])) is not None and cause not in chain:
                chain.append(cause)
            root = chain[-1:] if cause is None else chain[chain.index(cause) :]
            if root[0] not in explained:
                explained.update(root)
                found.append(self._starved(root[0]) if cause is None else self._cycle(root))
        return found

    def _missing_senders(self, lane: int) -> list[str]:
        awaited = self.stuck[lane].awaited
        if not isinstance(awaited, Round):
            return [self.lanes[lane].core]
        fired = {self.lanes[event.lane].core for event in awaited.fired}
        return [sender for sender in awaited.senders if sender not in fired]

    def _pending_set(self, lane: int) -> Event | None:
        """Returns an instruction that would release this wait, and that is queued behind another."""
        awaited = self.stuck[lane].awaited
        if isinstance(awaited, Signal):
            return awaited.set
        if isinstance(awaited, Round):
            return next((event for event in awaited.sets if not event.epoch), None)
        if isinstance(awaited, Turn):
            other = self.cores[self.lanes[lane].core].pipes["FIX" if awaited.fills else "CUBE"]
            return next((queued.event for queued in other.queue if isinstance(queued.awaited, Turn)), None)
        return None

    def _held_up_by(self, lane: int) -> int | None:
        if isinstance(awaited := self.stuck[lane].awaited, OtherPipes):
            return next(pipe.lane for pipe in awaited if pipe.queue)
        if pending := self._pending_set(lane):
            return pending.lane
        scalars = [self.cores[name].scalar for name in self._missing_senders(lane) if name in self.cores]
        return next((scalar.lane for scalar in scalars if scalar.queue), None)

    def _waits_here(self, lane: int) -> Note:
        event, awaited = self.stuck[lane].event, self.stuck[lane].awaited
        kind = (
            "unit"
            if isinstance(awaited, Turn)
            else "barrier"
            if isinstance(awaited, OtherPipes)
            else "signal"
        )
        return note_at(self.launch, f"waits-for-{kind}", event)

    def _diagnostic(self, variant: str, lanes: list[int], notes: list[Note], **fields: object) -> Diagnostic:
        first, events = self.stuck[lanes[0]].event, tuple(self.stuck[lane].event.index for lane in lanes)
        fields = fields_of(self.launch, first) | fields
        return Diagnostic(f"deadlock.{variant}", fields, first.location, tuple(notes), events=events)

    def _cycle(self, cycle: list[int]) -> Diagnostic:
        stuck = self.stuck
        waits = [lane for lane in cycle if not isinstance(stuck[lane].awaited, OtherPipes)]
        if len(waits) == 1 and not self._pending_set(waits[0]):
            return self._starved(waits[0])
        if all(isinstance(stuck[lane].awaited, Turn) for lane in cycle):
            # Unit flags have no set to move. The later instruction only waits for the earlier to pass.
            return self._starved(min(cycle, key=lambda lane: stuck[lane].order))
        # A mutex alone cannot deadlock, so start from a flag.
        start = min(
            cycle, key=lambda lane: (lane not in waits, "lock" in stuck[lane].event.kind, stuck[lane].order)
        )
        cycle = cycle[cycle.index(start) :] + cycle[: cycle.index(start)]
        notes = []
        for lane in cycle:
            notes.append(self._waits_here(lane))
            if pending := self._pending_set(lane):
                notes.append(note_at(self.launch, "set-is-queued", pending))
        return self._diagnostic("cycle", cycle, notes)

    def _starved(self, lane: int) -> Diagnostic:
        event, awaited, declared = self.stuck[lane].event, self.stuck[lane].awaited, self.launch.declared
        notes = [self._waits_here(lane)]
        if not isinstance(awaited, Signal | Round):
            return self._diagnostic(f"unit-{self.lanes[lane].pipe.lower()}", [lane], notes)
        sets = set((declared.set_lines or {}).get((event.kind.replace("wait", "set"), awaited.flag), ()))
        notes += [Note("set-here", {"name": event.label}, location) for location in sorted(sets)[:4]]
        if isinstance(awaited, Signal):
            found = self._diagnostic("flag", [lane], notes, source=declared.flags[awaited.flag].source)
            pairing = self.cores[self.lanes[lane].core].state[Flags].pairings[awaited.flag]
            return _counted(found, event, pairing.times_set)
        senders = self._missing_senders(lane)
        if declared.cross_flags[awaited.flag].is_barrier:
            variant = "barrier" if all(sender in self.cores for sender in senders) else "barrier-absent"
            return self._diagnostic(variant, [lane], notes[:1], senders=senders[:4])
        if absent := [sender for sender in senders if sender not in self.cores]:
            return self._diagnostic("absent-core", [lane], notes, senders=absent[:4])
        never_set = declared.set_lines is not None and not sets
        found = self._diagnostic("cross-flag" + "-unset" * never_set, [lane], notes, senders=senders[:4])
        mode, core = declared.cross_flags[awaited.flag].mode, self.lanes[lane].core
        used = [
            each for each in self.launch.state[Counters].values() if each.flag == awaited.flag and each.sets
        ]
        if mode == 0 and used and all(core not in counter.receivers for counter in used):
            return found._replace(help=Note("other-mode", {"name": event.label, "mode": mode}))
        counts = [each.sets.get(senders[0], (0,))[0] for each in used if core in each.receivers]
        return _counted(found, event, max(counts, default=0))


def _counted(found: Diagnostic, wait: Event, sets: int) -> Diagnostic:
    """Once earlier waits have been served, priming the flag is not the cure."""
    advice = "wait-in-loop-unserved" if wait.context else "wait-too-many"
    return (
        found._replace(help=Note(advice, {"name": wait.label, "sets": sets, "wait": sets + 1}))
        if sets
        else found
    )
