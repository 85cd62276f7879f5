"""Applies the threads' stores, and follows unwritten bytes as far as native code lets them be followed.

A value is lost from sight in a C++ variable. So each read of unwritten bytes gives a warning. If the
thread's next access stores the same bits, or an atomic builds on them, their mark goes along too. `probes`
finds what else depends on them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Note
from simulator.isa.dtypes import FLOATS
from simulator.isa.formats import STORAGE, decode
from simulator.machine.launch import Launch
from simulator.machine.memory.origins import per_byte, per_element
from simulator.machine.units.threads.accesses import Accesses, Kind
from simulator.machine.units.threads.cells import Cells
from simulator.machine.units.threads.probes import Overwritten


class Tainted(NamedTuple):
    """The accesses of a group that read marked bytes."""

    group: Accesses
    rows: np.ndarray
    marks: np.ndarray
    bits: np.ndarray


def tainted_reads(launch: Launch, groups: Sequence[Accesses], cells: Cells | None) -> list[Tainted]:
    """Takes the accesses to one memory, before any is applied. `cells` is None if none of them writes."""
    found = []
    for group in groups:
        site = group.site
        if site.kind not in (Kind.LOAD, Kind.ATOMIC) or site.region.clean:
            continue
        if not site.region.memory.shadow[group.start : group.stop].any():
            continue
        marked = site.runs(group.starts, site.size, False).take(site.region.memory.shadow) != 0
        if cells and marked.any():
            too_early = _first_stores(cells)[cells.of(group)] > cells.spread(group, group.moments)
            marked &= too_early.repeat(cells.size).reshape(marked.shape)
        if not len(rows := np.flatnonzero(marked.any(1))):
            continue
        data, taint = site.runs(group.starts[rows], site.size, False).read()
        assert taint is not None
        marks = per_element(taint.view(f"u{site.size}")).ravel()
        found.append(Tainted(group, rows, marks, data.view(f"u{site.size}").ravel()))
        if launch.follower:
            launch.follower.takes(marks, int(marks.max()))
            continue
        use = Note("cpp-into-variable", {}, site.location, group.context(rows[0]))
        diagnostic = launch.origins.explain(int(marks[0]), use)
        launch.report(diagnostic._replace(key="uninitialized-read.in-thread", severity="warning"))
    return found


def _first_stores(cells: Cells) -> np.ndarray:
    first = np.full(cells.count, np.iinfo(np.uint32).max, np.uint32)
    for group, numbers in cells:
        if group.site.kind in (Kind.STORE, Kind.EXCHANGE):
            np.minimum.at(first, numbers, cells.spread(group, group.moments))
    return first


def apply_stores(launch: Launch, cells: Cells, reads: Sequence[Tainted], overwritten: Overwritten) -> None:
    """Each cell gets the value of its last store."""
    last = np.zeros(cells.count, np.uint32)
    stores = [(group, numbers) for group, numbers in cells if group.site.writes]
    for group, numbers in stores:
        np.maximum.at(last, numbers, cells.spread(group, group.moments))
    for group, numbers in stores:
        live = np.flatnonzero(last[numbers] == cells.spread(group, group.moments))
        if not len(live):
            continue
        marks, taint = _marks(launch, group, reads), None
        if marks is not None:
            taint = per_byte(cells.spread(group, marks)[live], cells.size)[:, None].view(np.uint8)
        data = group.values.view(f"u{cells.size}")[live, None].view(np.uint8)
        runs = group.site.runs(cells.addresses(group)[live], cells.size, True)
        overwritten.keep(group.site, runs)
        runs.write(data, taint, ())


def _marks(launch: Launch, group: Accesses, reads: Sequence[Tainted]) -> np.ndarray | None:
    if not (reads or launch.follower):
        return None
    site, marks = group.site, np.zeros(len(group.starts), np.uint8)
    if launch.follower and site.dtype in FLOATS:
        raw = group.values.view(STORAGE[site.dtype])
        numbers = decode(raw, site.dtype)
        if len(bad := np.flatnonzero(np.isnan(numbers) | (numbers == np.inf))):
            step = launch.step("thread", site.location, group.context(bad[0]))
            marks[bad] = launch.follower.of_operand(step, None, raw[bad[:1]], site.dtype, meant=())
    for read in reads:
        if read.group is group:
            marks[read.rows] = read.marks
        elif site.kind == Kind.STORE and not read.group.site.writes and read.group.site.size == site.size:
            _, loads, stores = np.intersect1d(
                read.group.moments[read.rows] + 1, group.moments, return_indices=True
            )
            # Blank GM holds zeros, and a zero may well be the thread's own.
            moved = (group.values[stores] == read.bits[loads]) & (read.bits[loads] != 0)
            moved &= group.threads[stores] == read.group.threads[read.rows[loads]]
            marks[stores[moved]] = read.marks[loads[moved]]
    return marks
