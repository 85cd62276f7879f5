"""Follows data that a thread hands over: it writes the data, calls a fence, and then raises a flag.

Any write after the fence may raise a flag, but only an atomic or a `volatile` load can read one. Exchanges
are not logged, so a flag hands over what its writer's whole warp has fenced, to its reader's whole warp.
A warp runs in step, so those of its threads that pass a fence together need no flag.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from simulator.machine.units.threads.accesses import Accesses, Site
from simulator.machine.units.threads.cells import Cells

_WARP = 32
_ALL_LANES = (1 << _WARP) - 1
_NEVER = 1 << 32  # later than any moment


class Access(NamedTuple):
    moment: int
    thread: int
    group: Accesses | None  # None for a fence
    row: int = 0  # for a fence, the lanes that meet, if any


class _Role(NamedTuple):
    writes: bool
    reads_flag: bool
    raises_flag: bool

    def conflicts_with(self, other: "_Role") -> bool:
        are_flags = (self.reads_flag or self.raises_flag) and (other.reads_flag or other.raises_flag)
        return (self.writes or other.writes) and not (are_flags and (self.reads_flag or other.reads_flag))


_PLAIN_WRITE = _Role(writes=True, reads_flag=False, raises_flag=False)


def _stores_the_same(access: Access, writes: dict[int, Access]) -> bool:
    """`writes` all store one value."""
    other = next(iter(writes.values()), None)
    if not (other and other.group and access.group):
        return False
    return bool(other.group.values[other.row] == access.group.values[access.row])


def _first_moments(count: int, owners: np.ndarray, moments: np.ndarray) -> np.ndarray:
    first = np.full(count, _NEVER)
    np.minimum.at(first, owners, moments)
    return first


class WithinBlock:
    """Orders the accesses between two barriers, with a vector clock for each warp."""

    def __init__(self, groups: Sequence[Accesses], fences: np.ndarray, threads: int) -> None:
        self._groups, self._fences, self._threads = groups, fences, threads
        calls = fences[fences["offset"] == 0]
        self._fenced = _first_moments(threads, calls["thread"], calls["moment"])

    @property
    def joins_lanes(self) -> bool:
        return bool(self._fences["offset"].any())

    def taken_in_turns(self, cells: Cells) -> np.ndarray:
        """Marks the cells of one warp alone whose users are kept apart by fences that all its lanes pass.

        That is the common case, and `unordered` is slow.
        """
        whole = self._fences[self._fences["offset"] == _ALL_LANES]
        if not len(whole):
            return np.zeros(cells.count, bool)
        meetings = np.sort(whole["thread"].astype(np.int64) // _WARP * _NEVER + whole["moment"])
        columns = [
            (
                own,
                *(cells.spread(g, each) for each in (g.threads, g.moments)),
                np.full(len(own), g.site.writes),
            )
            for g, own in cells
        ]
        numbers, threads, moments, writes = map(np.concatenate, zip(*columns, strict=True))
        warps = threads.astype(np.int64) // _WARP
        turns = numbers * (len(meetings) + 1) + np.searchsorted(meetings, warps * _NEVER + moments)
        turns = np.unique(turns, return_inverse=True)[1]
        owner, writer = np.zeros(cells.count, np.int64), np.full(len(turns), -1)
        owner[numbers], writer[turns[writes]] = warps, threads[writes]
        clashes = (owner[numbers] != warps) | ((writer[turns] >= 0) & (writer[turns] != threads))
        return np.bincount(numbers[clashes], minlength=cells.count) == 0

    @cached_property
    def raises_flags(self) -> bool:
        has_reader = any(group.site.reads_flag for group in self._groups)
        return has_reader and any(self._raises(group).any() for group in self._groups)

    def _raises(self, group: Accesses) -> np.ndarray:
        return (group.moments > self._fenced[group.threads]) & group.site.writes

    def _in_order(self, cells: Cells, suspect: np.ndarray) -> list[Access]:
        """Returns the fences, the accesses to flags, and those to suspect cells."""
        fences = self._fences[["moment", "thread", "offset"]].tolist()
        found = [Access(moment, thread, None, lanes) for moment, thread, lanes in fences]
        watched = {group: cells.rows(group, suspect[numbers]) for group, numbers in cells}
        flags = np.zeros(0, np.int64)
        if self.raises_flags:
            flags = np.intersect1d(
                np.concatenate([group.starts for group in self._groups if group.site.reads_flag]),
                np.concatenate([group.starts[self._raises(group)] for group in self._groups]),
            )
        for group in self._groups:
            picked = np.isin(group.starts, flags)  # Those of another memory only cost time.
            picked[watched.get(group, [])] = True
            rows = np.flatnonzero(picked)
            columns = (each.tolist() for each in (group.moments[rows], group.threads[rows], rows))
            found += [Access(m, t, group, row) for m, t, row in zip(*columns, strict=True)]
        return sorted(found, key=lambda access: access.moment)

    def unordered(self, cells: Cells, suspect: np.ndarray) -> Iterator[tuple[Access, Access]]:
        """Yields the pairs in suspect cells that conflict, the earlier access first."""
        nothing, numbers = np.zeros(self._threads, np.uint32), dict(iter(cells))
        warps = -(-self._threads // _WARP)
        # Each clock has a moment for each thread. They are shared, and so never changed in place.
        known, fenced = [nothing] * warps, [nothing] * warps
        raised: dict[tuple[str, int], np.ndarray] = {}
        last: dict[int, dict[_Role, dict[int, Access]]] = {}  # by cell, role and thread
        polled: dict[tuple[int, int], int] = {}  # when each warp last read each cell as a flag
        met = np.zeros((warps, _WARP, _WARP), np.uint32)  # up to when each lane follows each other one
        for access in self._in_order(cells, suspect):
            (moment, thread, group, row), warp = access, access.thread // _WARP
            if group is None and row:
                lanes = np.flatnonzero(row >> np.arange(_WARP) & 1)
                met[warp, lanes] = met[warp, lanes].max(0)
                met[warp, lanes[:, None], lanes] = moment
                continue
            if group is None:
                fenced[warp] = np.maximum(fenced[warp], known[warp])
                fenced[warp][thread] = moment
                continue
            site, flag = group.site, (group.site.region.memory.name, int(group.starts[row]))
            role = _Role(site.writes, site.is_atomic, False)
            if self.raises_flags:
                role = _Role(site.writes, site.reads_flag, site.writes and moment > int(self._fenced[thread]))
            if role.reads_flag and flag in raised:
                known[warp] = np.maximum(known[warp], raised[flag])
            if role.raises_flag:
                raised[flag] = np.maximum(raised[flag], fenced[warp]) if flag in raised else fenced[warp]
            own = numbers[group].reshape(len(group.starts), -1)[row] if group in numbers else ()
            for cell in (int(each) for each in own if suspect[each]):
                if role.reads_flag:
                    polled[warp, cell] = moment
                # Writes of one value need not be in order, so the last of them cannot stand for the others.
                writes = last.setdefault(cell, {}).get(_PLAIN_WRITE, {})
                agrees = role == _PLAIN_WRITE and _stores_the_same(access, writes)
                for earlier, others in last[cell].items():
                    seen = polled.get((warp, cell), 0) * earlier.raises_flag
                    rivals = (
                        islice(reversed(writes.values()), 1)
                        if agrees and others is writes
                        else others.values()
                    )
                    for other in rivals if role.conflicts_with(earlier) else ():
                        follows = max(seen, known[warp][other.thread])
                        if other.thread // _WARP == warp:
                            follows = max(follows, met[warp, thread % _WARP, other.thread % _WARP])
                        if other.thread != thread and follows < other.moment:
                            yield other, access
                if role == _PLAIN_WRITE:
                    writes.pop(thread, None)
                    last[cell] = {role: writes if agrees else {}}
                last[cell].setdefault(role, {})[thread] = access


class RaisedFlags(dict[str, set[int]]):
    """The addresses of the flags that a launch's finished calls have raised, by memory."""


class BetweenBlocks:
    """Says which accesses of one call follow another block's flag, and which no fence follows."""

    def __init__(self, earlier: RaisedFlags, threads: int) -> None:
        self._earlier, self._raised, self._read = earlier, RaisedFlags(), RaisedFlags()
        # Since which moment each warp has read a flag, and each thread has called a fence.
        self._acquired, self._fenced = np.full(-(-threads // _WARP), _NEVER), np.full(threads, _NEVER)
        self._seen: set[Site] = set()
        self._published: set[Site] = set()
        self._on_flags: set[Site] = set()

    def split(self, groups: Sequence[Accesses], fences: np.ndarray) -> list[Accesses]:
        """Takes all that lies between two barriers. Gives the accesses after a flag sites of their own."""
        far = fences[fences["value"] != 0]
        np.minimum.at(self._fenced, far["thread"], far["moment"])
        for group in groups:
            if not group.site.region.on_chip:
                self._note_flags(group)
        parts = [part for group in groups for part in self._parts(group)]
        for part in parts:
            read = self._read.get(part.site.region.memory.name)
            if part.site.handed_over and read and read.issuperset(map(int, part.starts)):
                self._on_flags.add(part.site)
        if len(far):
            last = np.zeros(len(self._acquired), np.int64)
            np.maximum.at(last, fences["thread"] // _WARP, fences["moment"])
            self._published |= self._seen
            self._published |= {p.site for p in parts if (p.moments < last[p.threads // _WARP]).any()}
        self._seen |= {part.site for part in parts}
        for moments in (self._acquired, self._fenced):  # A barrier passes these on to every thread.
            moments[:] = 0 if moments.min() < _NEVER else _NEVER
        return parts

    def _note_flags(self, group: Accesses) -> None:
        memory, warps = group.site.region.memory.name, group.threads // _WARP
        if group.site.reads_flag and (flags := self._earlier.get(memory)):
            rows = np.array([start in flags for start in group.starts.tolist()])
            np.minimum.at(self._acquired, warps[rows], group.moments[rows])
            self._read.setdefault(memory, set()).update(group.starts[rows].tolist())
        if group.site.writes and self._fenced.min() < _NEVER:
            raised = group.starts[group.moments > self._fenced[group.threads]]
            self._raised.setdefault(memory, set()).update(raised.tolist())

    def _parts(self, group: Accesses) -> list[Accesses]:
        if group.site.region.on_chip or self._acquired.min() == _NEVER:
            return [group]
        after = group.moments >= self._acquired[group.threads // _WARP]
        sides = (~after, group.site), (after, group.site._replace(handed_over=True))
        return [group.part(picked, site) for picked, site in sides if picked.any()]

    @property
    def takes_part(self) -> bool:
        return bool(min(self._acquired.min(), self._fenced.min()) < _NEVER)

    def is_on_flag(self, site: Site) -> bool:
        """Says whether it reads flags, or touches only those that this call has read."""
        return site.reads_flag or site in self._on_flags

    def is_unfenced(self, site: Site) -> bool:
        """A call that has no part in a handover may have its data published by a later call."""
        return self.takes_part and not site.reads_flag and site not in self._published

    def finish(self) -> None:
        for memory, flags in self._raised.items():
            self._earlier.setdefault(memory, set()).update(flags)
