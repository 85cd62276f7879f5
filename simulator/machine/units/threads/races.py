"""Finds the cells that two threads share. `vector.conflicts` judges those, as it does for staged code."""

from collections.abc import Iterator

import numpy as np

from simulator.diagnostics import Diagnostic
from simulator.isa.footprint import footprint_of
from simulator.machine.units.threads.accesses import Accesses, Kind
from simulator.machine.units.threads.cells import Cells
from simulator.machine.units.threads.handovers import WithinBlock
from simulator.machine.units.vector.attempt import Attempt
from simulator.machine.units.vector.conflicts import Conflicts
from simulator.machine.units.vector.frames import Frame, Rows
from simulator.machine.units.vector.touches import Stored, Touch


def between_threads(run: Attempt, cells: Cells, order: WithinBlock | None) -> Iterator[Diagnostic]:
    """`order` is None if no fence orders anything."""
    groups = [group for group, _ in cells]
    if all(group.site.is_atomic for group in groups):
        return
    suspect = _shared(cells, groups)
    if order and suspect.any():
        suspect &= ~order.taken_in_turns(cells)
    if not suspect.any():
        return
    root = Frame(run.function.threads, run.invariants, None, Rows(None))
    root.variable = ("thread", np.arange(root.size))

    def touches(group: Accesses, picked: np.ndarray, writes: bool) -> list[Touch]:
        return touches_at(group, cells.rows(group, picked), writes)

    def touches_at(group: Accesses, rows: np.ndarray, writes: bool) -> list[Touch]:
        if not len(rows):
            return []
        site, starts = group.site, group.starts[rows]
        frame = Frame(len(rows), run.invariants, root, Rows(group.threads[rows]))
        step = site.op(writes), frame, int(group.moments.min())
        touch = Touch(*step, site.region, writes, starts, site.size, footprint_of(starts, site.size))
        touch.stored = Stored(group.values[rows], len(rows), f"u{8 * site.size}") if writes else None
        return [touch]

    if order:
        has_warned = False
        for pair in order.unordered(cells, suspect):
            sides = [(each.group, np.array([each.row])) for each in pair if each.group]
            agree = (
                all(g.site.writes for g, _ in sides) and len({g.values[at].item() for g, at in sides}) == 1
            )
            if not (agree and has_warned):
                both = [touch for g, at in sides for touch in touches_at(g, at, g.site.writes)]
                yield from Conflicts(run, both).diagnostics()
            if not agree:
                return
            has_warned = True
        return
    # Atomics never conflict with one another. So they count as reads first, which finds the plain stores.
    of = {group: touches(group, suspect[cells.of(group)], group.site.kind == Kind.STORE) for group in groups}
    if any(touch.writes for each in of.values() for touch in each):
        yield from Conflicts(run, [touch for each in of.values() for touch in each]).diagnostics()
    # A load conflicts with some atomic just if it does with that of the lowest or of the highest thread.
    loads = [touch for group in groups if not group.site.writes for touch in of[group]]
    atomics = [group for group in groups if group.site.is_atomic and of[group]]
    for sign in (1, -1) if loads and atomics else ():
        picked = _one_in_each_cell(cells, atomics, sign)
        writes = [
            t for group in atomics for t in touches(group, picked[group] & suspect[cells.of(group)], True)
        ]
        yield from Conflicts(run, loads + writes).diagnostics()


def _shared(cells: Cells, groups: list[Accesses]) -> np.ndarray:
    """Marks the cells that one thread writes and another touches, unless all of that is atomic."""
    writer = np.full(cells.count, -1, np.int32)
    shared, plain = np.zeros((2, cells.count), bool)
    for group in groups:
        if group.site.writes:
            writer[cells.of(group)] = cells.spread(group, group.threads)
    for group in groups:
        numbers = cells.of(group)
        found = writer[numbers]
        shared[numbers[(found >= 0) & (found != cells.spread(group, group.threads))]] = True
        if not group.site.is_atomic:
            plain[numbers] = True
    return shared & plain


def _one_in_each_cell(cells: Cells, groups: list[Accesses], sign: int) -> dict[Accesses, np.ndarray]:
    """Picks an access of the highest thread, or with a `sign` of -1, of the lowest."""
    ranks = {g: cells.spread(g, sign * (g.threads.astype(np.int64) << 32 | g.moments)) for g in groups}
    best = np.full(cells.count, np.iinfo(np.int64).min)
    for group in groups:
        np.maximum.at(best, cells.of(group), ranks[group])
    return {group: best[cells.of(group)] == ranks[group] for group in groups}
