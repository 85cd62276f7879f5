"""What the threads did between two barriers, and the checks on each single access."""

from copy import copy
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Context, Location, Note
from simulator.isa.access_hints import MOST_PARTS, PARTS_SHIFT, UNCACHED, UNUSED, WAIT_SHIFT, WIDE_PARTS
from simulator.isa.code import Op
from simulator.isa.declarations import require
from simulator.isa.footprint import Footprint
from simulator.machine.memory.regions import Region
from simulator.machine.timing.warps import SAMPLED_ROUNDS, Executions, Sample
from simulator.machine.units.vector.addresses import Addresses, Runs

# `moment` counts the accesses in the order in which they ran. `value` holds the bits that a write left.
ENTRY = np.dtype([("offset", "i8"), ("value", "u8"), ("moment", "u4"), ("thread", "u2"), ("round", "u2")])
_FARTHEST = 1 << 40
_LAST_ROUND = 0xFFFF


class Kind(IntEnum):
    LOAD = 0
    STORE = 1
    ATOMIC = 2
    EXCHANGE = 3  # an atomic whose new value does not depend on the old one
    # No access. Its value says whether it reaches other blocks. Lanes that pass one together add a *meeting*,
    # whose offset has a bit for each of them.
    FENCE = 4


class Site(NamedTuple):
    """One load or store of the code, in one buffer."""

    place: int  # tells it from others on the same line
    location: Location
    region: Region
    kind: Kind
    size: int
    dtype: str
    is_volatile: bool
    handed_over: bool = False  # it follows the read of a flag that an earlier block has raised

    @property
    def writes(self) -> bool:
        return self.kind != Kind.LOAD

    @property
    def is_atomic(self) -> bool:
        return self.kind >= Kind.ATOMIC

    @property
    def reads_flag(self) -> bool:
        return self.is_atomic or (self.is_volatile and not self.writes)

    def op(self, writes: bool) -> Op:
        return Op("store" if writes else "load", [], [], {}, [], self.location)

    def runs(self, starts: np.ndarray, width: int, writes: bool) -> Runs:
        return Runs(self.region, self.op(writes), Addresses(starts), width)


class Accesses:
    """The executions of a site, ordered as if the threads ran in step. They are not trusted."""

    def __init__(self, site: Site, entries: np.ndarray, base: int, hint: int = 0) -> None:
        """The entries' offsets count from the address `base`. The hint only shapes time."""
        require(len(entries) and site.size in (1, 2, 4, 8), "it sent a broken access")
        self.site, self.starts = site, entries["offset"] + base
        self.threads, self.moments = entries["thread"].astype(np.int32), entries["moment"].copy()
        self.rounds, self.hint = entries["round"], hint
        self.values = entries["value"].astype(f"u{site.size}") if site.writes else np.zeros(0, np.uint8)
        self.start, self.stop = int(self.starts.min()), int(self.starts.max()) + site.size
        require(self.start > -_FARTHEST and self.stop < _FARTHEST, "it sent an impossible address")
        self.is_aligned = not int(np.bitwise_or.reduce(self.starts)) % site.size

    def part(self, picked: np.ndarray, site: Site) -> "Accesses":
        part = copy(self)
        part.site, part.starts = site, self.starts[picked]
        part.threads, part.moments = self.threads[picked], self.moments[picked]
        part.values = self.values[picked] if site.writes else self.values
        return part

    def context(self, row: int) -> Context:
        return (("thread", int(self.threads[row])),)

    def executions(self) -> Executions:
        site, rounds = self.site, int(self.rounds[-1]) + 1
        sampled = slice(None)
        if rounds > SAMPLED_ROUNDS:
            sampled = slice(max(int(np.argmax(self.rounds >= SAMPLED_ROUNDS)), 1))
        if rounds > _LAST_ROUND:  # The numbers have started again.
            rounds = int(np.bincount(self.threads).max())
        sample = Sample(self.starts[sampled], self.threads[sampled], self.rounds[sampled] % SAMPLED_ROUNDS)
        parts = self.hint >> PARTS_SHIFT & MOST_PARTS
        return Executions(
            site.location,
            site.region,
            site.writes,
            site.size,
            len(self.starts),
            rounds,
            Footprint(self.start, self.stop - self.start),
            sample.trimmed(),
            wait=self.hint >> WAIT_SHIFT,
            parts=max(parts, 1),
            is_wide=bool(self.hint & WIDE_PARTS) if parts else site.size == 8,
            cached=not (self.hint & UNCACHED or site.is_volatile),
            atomic_starts=self.starts if site.is_atomic else None,
            returns=not self.hint & UNUSED,
        )

    def check(self, threads: int) -> None:
        site, region, starts = self.site, self.site.region, self.starts
        require(self.threads.max() < threads, "it named an unknown thread")
        if not self.is_aligned:
            address = int(starts[np.argmax(starts % site.size != 0)])
            region.require_aligned(address, site.size, region.name, site.location)
        if self.start < region.start or self.stop > region.stop:
            row = int(np.argmax((starts < region.start) | (starts + site.size > region.stop)))
            start, variant = int(starts[row]), "element-write" if site.writes else "element-read"
            element = {"tile": region.name, "index": (start - region.start) // site.size}
            found = region.outside(variant, site.location, start, start + site.size, **element)
            note = Note("happens-here", {}, site.location, self.context(row))
            region.overrun(found._replace(notes=(note, *found.notes)), self.start, self.stop)
        if not region.on_chip:
            for writes in (False, True) if site.is_atomic else (site.writes,):
                region.memory.uses.note(site.dtype, Footprint(self.start, self.stop - self.start), writes)
