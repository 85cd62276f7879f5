"""Mutexes and flags between the pipes of one core. Both are paired up in program order."""

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.compiler.ir.program import Op
from simulator.diagnostics import Context, Diagnostic, Note
from simulator.errors import KernelError
from simulator.machine.instructions import Instruction
from simulator.machine.signals import Notify, Signal, Wait

if TYPE_CHECKING:
    from simulator.machine.core import Core

_FIRST_IMPLICIT_ID = 32  # past the ids that a kernel can name


def unbalanced(
    variant: str, at: Instruction, *notes: Note, earlier: Instruction | None = None, **fields: object
) -> Diagnostic:
    fields = {"name": at.label, "pipe": at.pipe.name, "core": at.pipe.core.name, **fields}
    events = tuple(each.event.index for each in (earlier, at) if each and each.event)
    return Diagnostic(f"unbalanced-sync.{variant}", fields, at.op.location, notes, events=events)


def note_at(key: str, at: Instruction) -> Note:
    fields = {"name": at.label, "pipe": at.pipe.name, "core": at.pipe.core.name}
    return Note(key, fields, at.op.location, at.context)


class LocalSync:
    def __init__(self, core: "Core") -> None:
        self.flags = core.launch.program.flags
        self.holders: dict[int, Wait] = {}  # by mutex id
        self.releases: dict[int, Signal] = {}  # the last unlock of each id
        # By flag: sets that no wait has taken yet, or waits that no set has served yet.
        self.unpaired: list[deque[Signal]] = [deque() for _ in self.flags]
        self.unwaited: dict[int, Notify] = {}  # by flag: the last set, if no wait has followed it yet

    def leftovers(self) -> list[Diagnostic]:
        held = [unbalanced("left-held", lock) for lock in self.holders.values()]
        return held + [
            unbalanced("left-set", unpaired[0].sets[0], target=flag.target)
            for flag, unpaired in zip(self.flags, self.unpaired, strict=True)
            if len(unpaired) == 1 and unpaired[0].sets  # more than one is a double set, reported already
        ]


def _mutexes(core: "Core", op: Op, args: tuple[int, ...]) -> Sequence[tuple[str, int]]:
    program = core.launch.program
    if op.name in ("lock", "unlock"):
        return (core.pick(program.mutexes, args[0], op),)
    buffers = {index: core.pick(program.buffers, index, op) for index in sorted(args)}
    return [(b.name, _FIRST_IMPLICIT_ID + index) for index, b in buffers.items() if b.space != "gm"]


def lock(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    holders = core.sync.holders
    for name, mutex in _mutexes(core, op, args):
        wait = Wait(core, op.attrs["pipe"], op, context, name)
        if holder := holders.get(mutex):
            variant = "nested-lock" if holder.label == name else "shared-id"
            notes = note_at("still-held", holder), note_at("locked-again", wait)
            raise KernelError(unbalanced(variant, wait, *notes, earlier=holder, other=holder.label, id=mutex))
        release = core.sync.releases.get(mutex)
        if release and release.sets[0].pipe is not wait.pipe:
            wait.signal = release
        wait.mutex, holders[mutex] = mutex, wait
        wait.pipe.held += (name,)
        core.issue(wait)


def unlock(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    for name, mutex in _mutexes(core, op, args)[::-1]:
        notify = Notify(core, op.attrs["pipe"], op, context, name)
        holder, pipe = core.sync.holders.pop(mutex, None), notify.pipe
        if holder is None:
            raise KernelError(unbalanced("stray-unlock", notify))
        if holder.pipe is not pipe:
            note, other = note_at("locked-here", holder), holder.pipe.name
            raise KernelError(unbalanced("wrong-pipe-unlock", notify, note, earlier=holder, holder=other))
        notify.mutex = mutex
        core.sync.releases[mutex] = release = Signal((core.name,), core.launch.chip.flag_latency)
        notify.fires(release)
        position = pipe.held.index(holder.label)
        pipe.held = pipe.held[:position] + pipe.held[position + 1 :]
        core.issue(notify)


def set_flag(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    flag = core.pick(core.sync.flags, args[0], op)
    notify = Notify(core, flag.source, op, context, flag.name)
    unpaired, unwaited = core.sync.unpaired[args[0]], core.sync.unwaited
    if first := unwaited.get(args[0]):
        notes = note_at("first-set", first), note_at("second-set", notify)
        core.launch.report(unbalanced("double-set", notify, *notes, earlier=first, target=flag.target))
    unwaited[args[0]] = notify
    if unpaired and not unpaired[0].sets:
        notify.fires(unpaired.popleft())
    else:
        unpaired.append(Signal((core.name,), core.launch.chip.flag_latency))
        notify.fires(unpaired[-1])
    core.issue(notify)


def wait_flag(core: "Core", op: Op, args: tuple[int, ...], context: Context) -> None:
    flag = core.pick(core.sync.flags, args[0], op)
    wait = Wait(core, flag.target, op, context, flag.name)
    unpaired = core.sync.unpaired[args[0]]
    core.sync.unwaited.pop(args[0], None)
    if unpaired and unpaired[0].sets:
        wait.signal = unpaired.popleft()
    else:
        wait.signal = Signal((core.name,), core.launch.chip.flag_latency)
        unpaired.append(wait.signal)
    core.issue(wait)
