"""One cube or vector core: its memories, its pipes, and the scalar unit that feeds them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from simulator.diagnostics import Context, Location
from simulator.errors import fault
from simulator.isa.code import View
from simulator.isa.declarations import malformed
from simulator.machine.budget import INSTRUCTIONS_BETWEEN_CHECKS
from simulator.machine.launch import Launch, States, core_name
from simulator.machine.memory.pool import Pool
from simulator.machine.memory.regions import Region
from simulator.machine.memory.storage import Storage
from simulator.machine.pipes import Awaited, Pipe, Queued
from simulator.machine.timing.bandwidth import Share
from simulator.machine.timing.costs import ISSUE_CYCLES
from simulator.trace.events import Event, Lane

Item = TypeVar("Item")
Place = tuple[int, ...]  # one of `isa.operands` that starts with a buffer

_BACKLOG = 64  # instructions queued before a core lets the others catch up
_MAX_PLANS = 2048


class Source(Protocol):
    """An instruction or an op, as far as a diagnostic needs it."""

    @property
    def name(self) -> str: ...

    @property
    def location(self) -> Location: ...


def pick(table: Sequence[Item], index: int, source: Source) -> Item:
    if not 0 <= index < len(table):
        raise malformed(f"{source.name} names nothing", source.location)
    return table[index]


@lru_cache(maxsize=256)
def _lanes_of(block: int, core: str, pipes: tuple[str, ...]) -> list[Lane]:
    return [Lane(block, core, pipe) for pipe in pipes]


class Core:
    def __init__(
        self, launch: Launch, block: int, role: str, start: int, share: Share, spare: Storage | None = None
    ) -> None:
        self.launch, self.block, self.share = launch, block, share
        self.postponed = launch.postponed
        self.kind = "cube" if role == "AIC" else "vector"
        self.sub_block = int(role == "AIV1")
        self.name = name = core_name(launch.blocks, block, role)
        lanes, pipes = launch.trace.lanes, launch.chip.pipes[self.kind]
        self.pipes = {pipe: Pipe(launch, share, pipe, lane) for lane, pipe in enumerate(pipes, len(lanes))}
        lanes += _lanes_of(block, name, pipes)
        self.scalar = self.pipes["SCALAR"]
        self.start = self.time = start  # `time` is that of the scalar unit
        self.issued = self.backlog = 0
        self.halted = False
        self.neighbours: dict[str, Core] = {}  # the cores of the same block, by role
        self.state = States()
        self.mutexes: dict[int, Event] = {}  # by id: the last lock or unlock
        self.settings: dict[str, int] = {}  # modes that last until they are set again
        self.storage = (
            spare.hand_to(launch, name, block) if spare else Storage(launch, self.kind, name, block)
        )
        self.pool = Pool(self.storage, self.kind)
        self._plans, self._live = self.storage.plans, self.pool.live

    def region(self, buffer: int, view: View, source: Source, peer: int = 0) -> Region:
        """Returns a buffer as this core sees it. A cube core reaches the UB of the vector core `peer`."""
        if region := self.storage.regions.get((buffer, view.space)):
            return region
        if buffer < 0:
            return self._placed(buffer, view, source)
        space = pick(self.launch.declared.buffers, buffer, source).space
        if space != view.space.removesuffix("_mx"):
            raise fault("invalid-kernel.wrong-memory", source.location, tile=view.name, space=space)
        if space == "gm":
            return self.launch.arguments[buffer]
        owner = self.launch.chip.spaces[view.space].core
        if owner == self.kind:
            return self.storage.allocate(buffer, view.space)
        return self._neighbour(owner, peer).region(buffer, view, source)

    def _placed(self, buffer: int, view: View, source: Source) -> Region:
        pool = self.pool
        if stand_in := pool.stand_ins.get(buffer):
            owner = self._neighbour(self.launch.chip.spaces[stand_in.space].core, stand_in.peer)
            real = owner.pool.made_real(stand_in)
            return real.used_as(real.number, view, source.location)
        found = pick(pool.buffers, pool.index_of(buffer), source)
        if view.space.endswith("_mx"):
            operand = view._replace(space=view.space.removesuffix("_mx"))
            return pool.scales_of(found.used_as(buffer, operand, source.location), view)
        return found.used_as(buffer, view, source.location)

    def _neighbour(self, kind: str, peer: int) -> "Core":
        role = "AIC" if kind == "cube" else f"AIV{peer}"
        if role not in self.neighbours:  # It runs no code, but its memory can still be written.
            self.neighbours[role] = Core(self.launch, self.block, role, 0, self.share)
        return self.neighbours[role]

    def planned(self, plan: Callable[..., Item], places: tuple[Place, ...], sizes: tuple[Any, ...]) -> Item:
        """Returns `plan(self, *places, *sizes)`: the checked operands, which later executions may reuse."""
        # A queue's buffer changes its number whenever it is freed. A stale number finds no plan.
        named: tuple[Any, ...] = places
        if live := self._live:
            named = ()
            for place in places:
                named += (live.get(place[0], place[0]), place[1:])
        key = plan, named, sizes
        found = self._plans.get(key)
        if found is None:
            if len(self._plans) == _MAX_PLANS:
                for _ in range(_MAX_PLANS // 2):  # the newer half, so that a long loop still finds some
                    self._plans.popitem()
            found = plan(self, *places, *sizes)
            if self.launch.shortcuts:
                self._plans[key] = found
        return found

    def pipe(self, name: str, location: Location) -> Pipe:
        if name not in self.pipes:
            fields = {"pipe": name, "kind": f"{self.kind}-core", "pipes": list(self.pipes)}
            raise fault("invalid-kernel.absent-pipe", location, **fields)
        return self.pipes[name]

    def issue(self, pipe: Pipe, kind: str, label: str, location: Location, context: Context) -> Event:
        """Takes the scalar unit's next slot. The event holds that time and clock until its pipe runs it."""
        scalar, time, after = self.scalar, self.time, None
        last = scalar.last
        if last is not None:
            after = last.index
            if last.end > time:
                time = last.end
        self.time = time = time + ISSUE_CYCLES
        self.issued = issued = self.issued + 1
        if not issued % INSTRUCTIONS_BETWEEN_CHECKS:
            self.launch.budget.count_instructions(location)
        return Event(-1, pipe.lane, kind, label, location, context, time, time, 0, scalar.clock, after)

    def compute(self, cycles: int) -> None:
        """Keeps the scalar unit busy with a library's own code, which leaves no event."""
        last = self.scalar.last
        self.time = cycles + (last.end if last is not None and last.end > self.time else self.time)

    def enqueue(self, pipe: Pipe, event: Event, awaited: Awaited | None, run: Callable[[], object]) -> None:
        pipe.queue.append(Queued(event, self.issued, awaited, run))
        self.backlog += 1

    def drain(self) -> bool:
        """Runs every queued instruction that can run, and says whether there was one."""
        before = self.backlog
        while self.backlog and not self.halted:
            stalled = self.backlog
            for pipe in self.pipes.values():
                queue = pipe.queue
                while queue and ((awaited := queue[0].awaited) is None or awaited.ready()):
                    self.backlog -= 1
                    queue.popleft().run()
            if self.backlog == stalled:
                break
        return self.backlog != before

    def must_pause(self) -> bool:
        return bool(self.scalar.queue) or (self.backlog > _BACKLOG and not self.issued % _BACKLOG)

    def end_time(self) -> int:
        return max(self.time, *[pipe.last.end if pipe.last else 0 for pipe in self.pipes.values()])

    def release(self) -> None:
        """Frees a finished core at once, without waiting for the garbage collector."""
        vars(self).clear()
