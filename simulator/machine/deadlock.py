"""Explains a run in which nothing can move: who waits for what, and who should have provided it."""

from typing import TYPE_CHECKING

from simulator.compiler.ir.program import walk
from simulator.diagnostics import Diagnostic, Note
from simulator.machine.instructions import Instruction
from simulator.machine.local_sync import note_at
from simulator.machine.signals import Barrier, Wait

if TYPE_CHECKING:
    from simulator.machine.core import Core


def explain(cores: list["Core"]) -> list[Diagnostic]:
    stuck = [pipe.queue[0] for core in cores for pipe in core.pipes.values() if pipe.queue]
    stuck.sort(key=lambda instruction: instruction.order)
    for instruction in stuck:
        instruction.begin("unit_wait" if instruction.handshake else None).stuck = True
    by_name = {core.name: core for core in cores}
    found = []
    explained: set[int] = set()
    for instruction in stuck:
        chain = [instruction]
        while (cause := _held_up_by(chain[-1], by_name)) and cause not in chain:
            chain.append(cause)
        root = chain[chain.index(cause) :] if cause else chain[-1:]
        if id(root[0]) not in explained:
            explained.update(map(id, root))
            found.append(_cycle(root, by_name) if cause else _starved(root[0], by_name))
    return found


def _missing_senders(wait: Wait) -> list[str]:
    assert wait.signal
    fired = {notify.pipe.core.name for notify in wait.signal.sets if notify.event}
    return [sender for sender in wait.signal.senders if sender not in fired]


def _pending_set(instruction: Instruction) -> Instruction | None:
    """Returns an instruction that would release this one, and that is queued behind another wait."""
    if isinstance(instruction, Wait) and instruction.signal:
        return next((notify for notify in instruction.signal.sets if not notify.event), None)
    if instruction.handshake:
        other = instruction.pipe.core.pipes["FIX" if instruction.pipe.name == "CUBE" else "CUBE"]
        return next((queued for queued in other.queue if queued.handshake), None)
    return None


def _held_up_by(instruction: Instruction, cores: dict[str, "Core"]) -> Instruction | None:
    if isinstance(instruction, Barrier):
        return next(pipe.queue[0] for pipe in instruction.awaited if pipe.queue)
    if pending := _pending_set(instruction):
        return pending.pipe.queue[0]
    senders = _missing_senders(instruction) if isinstance(instruction, Wait) else [instruction.pipe.core.name]
    halted = [cores[name].scalar.queue for name in senders if name in cores and cores[name].scalar.queue]
    return halted[0][0] if halted else None


def _waits_here(instruction: Instruction) -> Note:
    kind = "unit" if instruction.handshake else "barrier" if isinstance(instruction, Barrier) else "signal"
    return note_at(f"waits-for-{kind}", instruction)


def _diagnostic(variant: str, stuck: list[Instruction], notes: list[Note], **fields: object) -> Diagnostic:
    first = stuck[0]
    fields = {"name": first.label, "pipe": first.pipe.name, "core": first.pipe.core.name, **fields}
    events = tuple(instruction.event.index for instruction in stuck if instruction.event)
    return Diagnostic(f"deadlock.{variant}", fields, first.op.location, tuple(notes), events=events)


def _cycle(cycle: list[Instruction], cores: dict[str, "Core"]) -> Diagnostic:
    waits = [each for each in cycle if not isinstance(each, Barrier)]
    if len(waits) == 1 and not _pending_set(waits[0]):
        return _starved(waits[0], cores)
    if all(each.handshake for each in cycle):
        # Unit flags have no set to move. The later instruction only waits for the earlier to pass.
        return _starved(min(cycle, key=lambda each: each.order), cores)
    # A mutex alone cannot deadlock, so start from a flag.
    start = min(cycle, key=lambda each: (each not in waits, "lock" in each.op.name, each.order))
    cycle = cycle[cycle.index(start) :] + cycle[: cycle.index(start)]
    notes = []
    for instruction in cycle:
        notes.append(_waits_here(instruction))
        if pending := _pending_set(instruction):
            notes.append(note_at("set-is-queued", pending))
    return _diagnostic("cycle", cycle, notes)


def _starved(instruction: Instruction, cores: dict[str, "Core"]) -> Diagnostic:
    notes = [_waits_here(instruction)]
    if not isinstance(instruction, Wait):
        return _diagnostic(f"unit-{instruction.pipe.name.lower()}", [instruction], notes)
    program = instruction.pipe.core.launch.program
    crosses = instruction.op.name == "cross_wait"
    names = [flag.name for flag in program.cross_flags] if crosses else [flag.name for flag in program.flags]
    index = names.index(instruction.label)
    sets = {
        op.location
        for op in walk(program.body)
        if op.name == instruction.op.name.replace("wait", "set")
        and program.constants.get(op.args[0]) == index
    }
    notes += [Note("set-here", {"name": instruction.label}, location) for location in sorted(sets)[:4]]
    senders = _missing_senders(instruction)
    if not crosses:
        source = program.flags[index].source
        return _diagnostic("flag", [instruction], notes, source=source)
    if not all(sender in cores for sender in senders):
        return _diagnostic(
            "absent-core", [instruction], notes, senders=[s for s in senders if s not in cores][:4]
        )
    found = _diagnostic(
        "cross-flag" if sets else "cross-flag-unset", [instruction], notes, senders=senders[:4]
    )
    mode, core = program.cross_flags[index].mode, instruction.pipe.core
    counters = core.launch.cross_sync.counters
    used = [counter for (number, *_), counter in counters.items() if number == index and counter.sets]
    if mode == 0 and used and all(core.name not in counter.receivers for counter in used):
        return found._replace(help=Note("other-mode", {"name": instruction.label, "mode": mode}))
    return found
