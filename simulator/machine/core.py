"""One cube or vector core: its memories, its pipes, and the scalar unit that feeds them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from simulator.compiler.ir.program import Op, View
from simulator.compiler.ir.serial import malformed
from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError, fault
from simulator.machine.bandwidth import Share
from simulator.machine.instructions import Instruction, Pipe
from simulator.machine.local_sync import LocalSync
from simulator.machine.memory import Region
from simulator.machine.pool import Pool
from simulator.machine.queues import Queues
from simulator.machine.storage import Storage
from simulator.machine.unit_flags import UnitFlags
from simulator.trace.events import Lane

if TYPE_CHECKING:
    from simulator.machine.launch import Launch

Item = TypeVar("Item")

_BACKLOG = 64  # instructions queued before a core lets the others catch up
_MAX_PLANS = 512


class Core:
    def __init__(
        self, launch: "Launch", block: int, role: str, start: int, share: Share, spare: Storage | None = None
    ) -> None:
        self.launch, self.block, self.share = launch, block, share
        self.kind = "cube" if role == "AIC" else "vector"
        self.sub_block = int(role == "AIV1")
        self.name = launch.core_name(block, role)
        self.pipes: dict[str, Pipe] = {}
        for name in launch.chip.pipes[self.kind]:
            self.pipes[name] = Pipe(self, name, len(launch.trace.lanes))
            launch.trace.lanes.append(Lane(block, self.name, name))
        self.scalar = self.pipes["SCALAR"]
        self.time = start  # of the scalar unit
        self.issued = self.backlog = 0
        self.halted = False
        self.neighbours: dict[str, Core] = {}  # the cores of the same block, by role
        self.sync = LocalSync(self)
        self.unit_flags = UnitFlags(launch.chip.spaces["l0c"].capacity)
        self.pool, self.queues = Pool(self), Queues(self)
        self.settings: dict[str, int] = {}  # modes that last until they are set again
        self.storage = (
            spare.hand_to(self.name, block) if spare else Storage(launch, self.kind, self.name, block)
        )
        self.plans = self.storage.plans

    def region(self, index: int, view: View, op: Op, peer: int = 0) -> Region:
        """Returns a buffer as this core sees it. A cube core reaches the UB of the vector core `peer`."""
        if region := self.storage.regions.get((index, view.space)):
            return region
        if index < 0:
            return self.pool.region(index, view, op)
        buffer = self.pick(self.launch.program.buffers, index, op)
        if buffer.space != view.space.removesuffix("_mx"):
            raise fault("invalid-kernel.wrong-memory", op.location, tile=view.name, space=buffer.space)
        if view.space == "gm":
            return self.launch.arguments[index]
        owner = self.launch.chip.spaces[view.space].core
        if owner == self.kind:
            return self.storage.allocate(index, view.space)
        role = "AIC" if owner == "cube" else f"AIV{peer}"
        if role not in self.neighbours:  # it runs no code, but its memory can still be written
            self.neighbours[role] = Core(self.launch, self.block, role, 0, self.share)
        return self.neighbours[role].region(index, view, op)

    def planned(self, plan: Callable[["Core", Op, Any], Item], op: Op, args: tuple[int, ...]) -> Item:
        """Works out and checks which bytes an op touches, unless a loop has lately asked the same."""
        found = self.plans.get(key := (plan, id(op), args))
        if found is None:
            if len(self.plans) == _MAX_PLANS:
                self.plans.clear()
            found = self.plans[key] = plan(self, op, args)
        return found

    @staticmethod
    def pick(table: Sequence[Item], index: int, op: Op) -> Item:
        if not 0 <= index < len(table):
            raise KernelError(malformed(f"{op.name} names nothing").diagnostic._replace(location=op.location))
        return table[index]

    def pipe(self, name: str, op: Op) -> Pipe:
        if name not in self.pipes:
            fields = {"pipe": name, "kind": f"{self.kind}-core", "pipes": list(self.pipes)}
            raise fault("invalid-kernel.absent-pipe", op.location, **fields)
        return self.pipes[name]

    def issue(self, instruction: Instruction) -> None:
        queue = instruction.pipe.queue
        if queue or not instruction.ready():
            queue.append(instruction)
            self.backlog += 1
        else:
            instruction.execute()
            if self.backlog and instruction.releases:
                self.drain()

    def drain(self) -> bool:
        """Runs every queued instruction that can run, and says whether there was one."""
        before = self.backlog
        while self.backlog:
            stalled = self.backlog
            for pipe in self.pipes.values():
                while pipe.queue and not self.halted and pipe.queue[0].ready():
                    self.backlog -= 1
                    pipe.queue.popleft().execute()
            if self.backlog == stalled:
                break
        return self.backlog != before

    def must_pause(self) -> bool:
        return bool(self.scalar.queue) or (self.backlog > _BACKLOG and not self.issued % _BACKLOG)

    def end_time(self) -> int:
        return max(self.time, *(pipe.last.end if pipe.last else 0 for pipe in self.pipes.values()))

    def leftovers(self) -> list[Diagnostic]:
        return self.sync.leftovers() + self.unit_flags.leftovers() + self.queues.leftovers()

    def power_off(self) -> None:
        """Frees a finished core at once. Its parts name it, so it would wait for the garbage collector."""
        vars(self).clear()
