"""How many turns UB's banks need for accesses that come at the same moment. See docs/cycles.md."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from simulator.diagnostics import Location
from simulator.isa.chips import Banks
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.trace.conflicts import Conflict, Pattern

_ADDRESS_BITS = 20
_ADDRESS_MASK = (1 << _ADDRESS_BITS) - 1
_MOST_REMEMBERED = 1 << 12  # addresses


class Turns(NamedTuple):
    needed: np.ndarray  # for each access
    least: np.ndarray  # if its addresses were spread over the banks


def turns(banks: Banks, unit: int, accesses: np.ndarray, addresses: np.ndarray) -> Turns:
    """`accesses` numbers, from 0, the access that each address belongs to.

    `unit` is the width of a bank, or of a subbank. Requests for the same unit count as one.
    """
    columns = banks.groups * BLOCK_BYTES // unit
    origin = int(addresses[0]) // unit  # Moving all addresses alike changes nothing, and lets patterns recur.
    keys = accesses.astype(np.int64) << _ADDRESS_BITS | (addresses // unit - origin) & _ADDRESS_MASK
    count = _turns if len(keys) <= _MOST_REMEMBERED else _turns.__wrapped__
    return count(keys.tobytes(), columns)


@lru_cache(maxsize=128)
def _turns(packed: bytes, columns: int) -> Turns:
    keys = distinct(np.frombuffer(packed, np.int64))
    accesses = keys >> _ADDRESS_BITS
    cells = accesses * columns + (keys & columns - 1)
    load = np.bincount(cells, minlength=(int(accesses.max()) + 1) * columns).reshape(-1, columns)
    return Turns(load.max(1), -(-load.sum(1) // columns))


def distinct(keys: np.ndarray) -> np.ndarray:
    """Does what `np.unique` does, several times as fast on a few thousand keys."""
    keys = np.sort(keys)
    return keys[np.concatenate(([True], keys[1:] != keys[:-1]))]


def of_accesses(
    banks: Banks, kind: str, location: Location, pattern: Pattern, accesses: np.ndarray
) -> Conflict | None:
    """For the "blocks" or the "lanes" of registers. `pattern` has the addresses of all accesses."""
    unit = BLOCK_BYTES if kind == "blocks" else banks.subbank_bytes
    if not unit:
        return None
    needed, least = turns(banks, unit, accesses, np.asarray(pattern.addresses))
    return conflict(location, kind, pattern, accesses, needed - least)


def conflict(
    location: Location, kind: str, pattern: Pattern, accesses: np.ndarray, lost: np.ndarray, scale: float = 1
) -> Conflict | None:
    """`lost` has the cycles of each access, which stands for `scale` like it. The worst one is shown."""
    if not lost.any():
        return None
    worst = pattern._replace(addresses=np.asarray(pattern.addresses)[accesses == lost.argmax()].tolist())
    return Conflict(location, ceil(scale * lost.sum()), kind, (worst,))


class Walk(NamedTuple):
    """How an operand of a vector instruction goes through UB. The strides count blocks."""

    name: str
    writes: bool
    start: int
    blocks: int  # in each repeat
    block_stride: int
    repeat_stride: int

    def pattern(self, repeat: int) -> Pattern:
        first, step = self.start + repeat * self.repeat_stride * BLOCK_BYTES, self.block_stride * BLOCK_BYTES
        return Pattern(
            self.name, self.writes, range(first, first + step * self.blocks or first + 1, step or 1)
        )


class _Form(NamedTuple):
    """All that a walk's conflicts depend on."""

    writes: bool
    section: int
    group: int
    blocks: int
    block_stride: int
    repeat_stride: int

    def groups(self, repeat: int, count: int) -> list[int]:
        if repeat and not (self.repeat_stride or self.writes):  # The unit keeps what it has just read.
            return []
        first = self.group + repeat * self.repeat_stride
        return [(first + block * self.block_stride) % count for block in range(self.blocks)]


class _Clash(NamedTuple):
    turns: int
    kind: str = ""
    walks: tuple[int, ...] = ()


def of_repeats(
    banks: Banks, location: Location, walks: Sequence[Walk], repeats: int, cycles: int
) -> tuple[Conflict, ...]:
    """For an instruction from UB to UB, which would take `cycles` for each repeat."""
    own = list({walk[1:]: walk for walk in walks}.values())  # Equal operands are read once.
    forms = tuple(
        [
            _Form(
                writes,
                start // banks.section_bytes if banks.section_bytes else 0,
                start // BLOCK_BYTES % banks.groups,
                blocks if block_stride else 1,
                block_stride,
                repeat_stride,
            )
            for _, writes, start, blocks, block_stride, repeat_stride in own
        ]
    )
    lost, repeat, clash = _lost(banks, forms, repeats, cycles)
    if not lost:
        return ()
    return (Conflict(location, lost, clash.kind, tuple([own[at].pattern(repeat) for at in clash.walks])),)


@lru_cache(maxsize=4096)
def _lost(banks: Banks, forms: tuple[_Form, ...], repeats: int, cycles: int) -> tuple[int, int, _Clash]:
    """Also returns the worst repeat. After the first, the repeats meet the groups in a cycle."""
    clashes = [_clash(banks, forms, repeat) for repeat in range(min(repeats, banks.groups + 1))]
    times = [len(range(at, repeats, banks.groups)) if at else 1 for at in range(len(clashes))]
    lost = sum(max(clash.turns - cycles, 0) * count for clash, count in zip(clashes, times, strict=True))
    worst = max(range(len(clashes)), key=lambda at: clashes[at].turns)
    return lost, worst, clashes[worst]


def _busiest(groups: list[int]) -> int:
    return max(Counter(groups).values(), default=1)


def _clash(banks: Banks, forms: tuple[_Form, ...], repeat: int) -> _Clash:
    groups = [form.groups(repeat, banks.groups) for form in forms]
    alone = [_Clash(_busiest(own), "blocks", (at,)) for at, own in enumerate(groups)]
    worst = max(alone, key=lambda clash: clash.turns)
    if not banks.section_bytes:  # Each operand is a load or a store of its own.
        return worst._replace(turns=1 + sum(clash.turns - 1 for clash in alone))
    reads = tuple(at for at, form in enumerate(forms) if not form.writes)
    found = [worst, _Clash(_busiest([group for at in reads for group in groups[at]]), "reads", reads)]
    for at, target in enumerate(forms):
        if target.writes:
            near = [source for source in reads if forms[source].section == target.section]
            now = [source for source in near if set(groups[source]) & set(groups[at])]
            # The unit avoids the conflict if it can, by writing one repeat later.
            later = {group for source in near for group in forms[source].groups(repeat + 1, banks.groups)}
            if now and later & set(groups[at]):
                found.append(_Clash(2, "read-write", (now[0], at)))
    return max(found, key=lambda clash: clash.turns)


def scaled(conflicts: Sequence[Conflict], cycles: float) -> tuple[Conflict, ...]:
    """Shares out the cycles that the conflicts cost together, since other work may hide some of them."""
    total = sum(conflict.cycles for conflict in conflicts)
    shares = [each._replace(cycles=round(each.cycles * cycles / total)) for each in conflicts]
    return tuple([each for each in shares if each.cycles > 0])
