"""Bank conflicts by source line: what they cost, which banks they hit, and a layout that avoids them."""

from collections.abc import Sequence
from itertools import pairwise
from math import gcd
from typing import Any, NamedTuple

from simulator.isa.chips import CHIPS
from simulator.isa.dtypes import BLOCK_BYTES
from simulator.trace.conflicts import Conflict, Pattern
from simulator.trace.events import Trace
from simulator.views.lanes import Block
from simulator.views.words import Words

_MOST_LINES = 12  # of a block


class Cell(NamedTuple):
    """One request to a bank."""

    column: int
    turn: int
    pattern: int
    askers: list[int]  # the threads, lanes or blocks that share it
    address: int


def by_line(block: Block) -> list[Conflict]:
    """Returns the costliest first. Cores overlap, so each line has the cycles of the core that loses most."""
    found: dict[object, Conflict] = {}
    for core in block.cores:
        own: dict[object, Conflict] = {}
        for conflict in (each for pipe in core.pipes for event in pipe.events for each in event.conflicts):
            first = own.get(conflict.location)
            worse = conflict if not first or conflict.cycles > first.cycles else first
            own[conflict.location] = worse._replace(cycles=conflict.cycles + (first.cycles if first else 0))
        for line, conflict in own.items():
            if conflict.location and (line not in found or conflict.cycles > found[line].cycles):
                found[line] = conflict
    return sorted(found.values(), key=lambda conflict: -conflict.cycles)


def _cells(patterns: Sequence[Pattern], unit: int, columns: int) -> list[Cell]:
    cells: dict[tuple[int, int], Cell] = {}
    turns = [0] * columns
    for number, pattern in enumerate(patterns):
        # A transposition lists each element of its blocks.
        addresses = list(map(int, pattern.addresses))
        addresses = (
            list(dict.fromkeys(at // unit * unit for at in addresses)) if unit == BLOCK_BYTES else addresses
        )
        for asker, address in enumerate(addresses):
            if (key := (number, address // unit)) not in cells:
                column = address // unit % columns
                cells[key] = Cell(column, turns[column], number, [], address)
                turns[column] += 1
            cells[key].askers.append(asker)
    return list(cells.values())


def _turns(cells: Sequence[Cell]) -> int:
    return 1 + max(cell.turn for cell in cells)


def _better(
    patterns: Sequence[Pattern], unit: int, columns: int, words: Words
) -> tuple[str, list[Cell]] | None:
    """Tries a longer stride for one operand, and another address for the last of several."""
    *others, last = patterns
    addresses = [cell.address for cell in _cells([last], unit, columns)]
    strides = {b - a for a, b in pairwise(addresses)}
    if not others and (len(strides) != 1 or min(strides) < 0):
        return None
    tries = []
    step = unit if others else gcd(unit, *strides)  # A stride may end inside a subbank.
    for more in range(step, unit * columns, step):
        moved = [address + (more if others else more * at) for at, address in enumerate(addresses)]
        tries.append((more, _cells([*others, last._replace(addresses=moved)], unit, columns)))
    more, cells = min(tries, key=lambda each: _turns(each[1]))
    if _turns(cells) >= _turns(_cells(patterns, unit, columns)):
        return None
    fields = {"name": last.name, "more": more, "stride": min(strides, default=0) + more}
    return words("banks-moved" if others else "banks-padded", **fields), cells


def _described(trace: Trace, conflict: Conflict, words: Words) -> dict[str, Any]:
    banks, patterns = CHIPS[trace.chip].banks, conflict.patterns
    unit = banks.subbank_bytes if conflict.kind in ("threads", "lanes") else BLOCK_BYTES
    columns = banks.groups * BLOCK_BYTES // unit
    cells = _cells(patterns, unit, columns)
    pictures = [(words("banks-now"), cells), *filter(None, [_better(patterns, unit, columns, words)])]
    names = [each.name for each in patterns]
    return {
        "kind": conflict.kind,
        "names": names,
        "about": words(f"banks-about-{conflict.kind}", name=names[0], other=names[-1], turns=_turns(cells)),
        "groups": banks.groups,
        "columns": columns,
        "pictures": [{"title": title, "turns": _turns(own), "cells": own} for title, own in pictures],
    }


def bank_data(trace: Trace, blocks: Sequence[Block], words: Words) -> dict[str, Any] | None:
    """Returns what `web/banks.js` draws. Blocks mostly repeat each other, so a conflict is stored once."""
    files = {name: position for position, name in enumerate(trace.sources)}
    conflicts: dict[object, dict[str, Any]] = {}
    lines: dict[int, list[tuple[int, int]]] = {}  # by block: the number of a conflict, and its cycles there
    for block in blocks if trace.passed else ():
        for conflict in by_line(block)[:_MOST_LINES]:
            if (line := conflict.location[0]).file in files:
                key = conflict.location, conflict.kind
                if key not in conflicts:
                    place = {"number": len(conflicts), "line": (files[line.file], line.number)}
                    conflicts[key] = place | _described(trace, conflict, words)
                lines.setdefault(block.number, []).append((conflicts[key]["number"], conflict.cycles))
    if not conflicts:
        return None
    return {
        "lesson": words(f"banks-lesson-{trace.chip}"),
        "conflicts": list(conflicts.values()),
        "lines": lines,
    }
