"""Finds what threads have computed from unwritten bytes, by running them again with other bytes there.

Whatever then comes out differently depends on those bytes, and gets their mark. Nothing else is changed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.machine.memory.regions import Memory, Region
from simulator.machine.units.threads.accesses import Accesses, Site
from simulator.machine.units.vector.addresses import Runs
from simulator.trace.write_log import JUNK

# As floats and as integers, one is large and positive and the other negative. So `max` and `min` show it.
FILLERS = (0x7B, 0xFB)
_MOST_KEPT = 4 << 20  # stores of one call


class _Bytes(NamedTuple):
    addresses: np.ndarray
    data: np.ndarray
    shadow: np.ndarray
    sites: np.ndarray  # the number of the site that stores each

    @classmethod
    def of(cls, starts: np.ndarray, data: np.ndarray, shadow: np.ndarray | None, site: int) -> "_Bytes":
        """Takes a row of bytes for each start."""
        addresses = (starts[:, None] + np.arange(data.shape[1])).ravel()
        marks = np.zeros(data.size, np.uint8) if shadow is None else shadow.ravel()
        return cls(addresses, data.ravel(), marks, np.full(data.size, site, np.int32))

    @classmethod
    def joined(cls, parts: Sequence["_Bytes"]) -> "_Bytes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, index: np.ndarray | slice) -> "_Bytes":
        return _Bytes(*(column[index] for column in self))

    def firsts(self) -> "_Bytes":
        """Keeps the first entry for each address, and sorts them."""
        return self.at(np.unique(self.addresses, return_index=True)[1])


class Overwritten:
    """What the stores of one call have replaced."""

    def __init__(self) -> None:
        self.sites: dict[Site, int] = {}
        self._count = 0
        self._parts: dict[Memory, list[tuple[np.ndarray, np.ndarray, np.ndarray | None, int]]] = {}

    @property
    def is_whole(self) -> bool:
        return self._count <= _MOST_KEPT

    def number(self, site: Site) -> int:
        return self.sites.setdefault(site, len(self.sites))

    def keep(self, site: Site, runs: Runs) -> None:
        self._count += len(runs.at.starts)
        if self.is_whole:
            memory = site.region.memory
            shadow = None if site.region.clean else runs.take(memory.shadow)
            part = runs.at.starts, runs.take(memory.data), shadow, self.number(site)
            self._parts.setdefault(memory, []).append(part)

    def before(self) -> dict[Memory, _Bytes]:
        return {
            memory: _Bytes.joined([_Bytes.of(*part) for part in parts]).firsts()
            for memory, parts in self._parts.items()
        }


class Probe:
    """One more run of a call, with `filler` in the unwritten bytes of `region`, or else in idle lanes."""

    def __init__(self, overwritten: Overwritten, region: Region | None, filler: int) -> None:
        self._overwritten, self._region, self._filler = overwritten, region, filler
        self._before = overwritten.before()
        self.of_idle_lanes = JUNK if region else filler
        self._stored: dict[Memory, list[_Bytes]] = {}  # the latest first

    def shown(self, memory: Memory, start: int, stop: int) -> np.ndarray:
        """Returns these bytes as the call found them."""
        data, shadow = memory.data[start:stop].copy(), memory.shadow[start:stop].copy()
        if memory in self._before:
            old = self._before[memory].at(slice(*self._before[memory].addresses.searchsorted([start, stop])))
            data[old.addresses - start], shadow[old.addresses - start] = old.data, old.shadow
        if self._region and memory is self._region.memory:
            inside = slice(max(self._region.start - start, 0), max(self._region.stop - start, 0))
            data[inside][shadow[inside] != 0] = self._filler
        return data

    def take(self, groups: Sequence[Accesses], fences: np.ndarray) -> None:
        stores = [group for group in groups if group.site.writes]
        for memory in dict.fromkeys(group.site.region.memory for group in stores):
            parts, moments = [], []
            for group in (each for each in stores if each.site.region.memory is memory):
                site, starts = group.site, group.starts
                inside = (site.region.start <= starts) & (starts + site.size <= site.region.stop)
                data = group.values[inside, None].view(np.uint8)
                parts.append(_Bytes.of(starts[inside], data, None, self._overwritten.number(site)))
                moments.append(group.moments[inside].repeat(site.size))
            latest_first = _Bytes.joined(parts).at(np.argsort(np.concatenate(moments))[::-1])
            self._stored.setdefault(memory, []).insert(0, latest_first.firsts())

    def mark_differences(self, mark: int) -> None:
        sites = list(self._overwritten.sites)
        for memory in {**self._before, **self._stored}:
            untouched = [self._before[memory]] if memory in self._before else []
            left = _Bytes.joined(self._stored.get(memory, []) + untouched).firsts()
            left = left.at((left.data != memory.data[left.addresses]) & (memory.shadow[left.addresses] == 0))
            for site in set(left.sites.tolist()):
                addresses = left.addresses[left.sites == site]
                marks = np.full((len(addresses), 1), mark, np.uint8)
                sites[site].runs(addresses, 1, True).write(memory.data[addresses, None], marks, ())
