"""Gives each on-chip buffer its address, as the vendor's compiler does: in order, each one aligned."""

from collections import Counter
from typing import NamedTuple

from simulator.diagnostics import Diagnostic, Note
from simulator.isa.chips import CHIPS
from simulator.isa.declarations import Declarations
from simulator.isa.layouts import round_up


class Placed(NamedTuple):
    address: int
    size: int


def place(declared: Declarations, dynamic_bytes: int = 0) -> list[Placed]:
    """Returns a place for each buffer. An argument's is empty, since the launch decides it."""
    spaces = CHIPS[declared.chip].spaces
    places = [Placed(0, spaces[b.space].capacity if b.kind == "raw" else 0) for b in declared.buffers]
    used: Counter[str] = Counter()
    for kind in ("static", "dynamic"):
        for index, buffer in enumerate(declared.buffers):
            if buffer.kind == kind:
                address = round_up(used[buffer.space], buffer.alignment)
                places[index] = Placed(address, buffer.size if kind == "static" else dynamic_bytes)
                used[buffer.space] = address + round_up(places[index].size, buffer.alignment)
    return places


def capacity_of(declared: Declarations, space: str) -> int:
    """Returns the bytes that a kernel may allocate in a memory. SIMT takes a part of UB for itself."""
    chip = CHIPS[declared.chip]
    return chip.simt_ub_capacity if space == "ub" and declared.uses_simt else chip.spaces[space].capacity


def over_capacity(declared: Declarations, places: list[Placed]) -> dict[str, Diagnostic]:
    """Returns a diagnostic for each space whose buffers do not fit."""
    chip = CHIPS[declared.chip]
    found = {}
    for name, space in chip.spaces.items():
        capacity = capacity_of(declared, name)
        members = [
            (buffer, placed)
            for buffer, placed in zip(declared.buffers, places, strict=True)
            if buffer.space == name and buffer.kind != "raw"
        ]
        outside = [buffer for buffer, placed in members if placed.address + placed.size > capacity]
        if not outside:
            continue
        largest = sorted(members, key=lambda member: -member[1].size)[:8]
        notes = [Note("allocation", {"buffer": b.name, "size": p.size}, b.location) for b, p in largest]
        fields = {"space": name, "capacity": capacity, "total": max(sum(placed) for _, placed in members)}
        key = "over-capacity.simt" if capacity < space.capacity else "over-capacity.buffers"
        found[name] = Diagnostic(key, fields, outside[0].location, tuple(notes))
    return found
