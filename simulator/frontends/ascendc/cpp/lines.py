"""Finds the learner's line for a place in an executable's code, from its debugging information."""

import io
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from simulator.diagnostics import Line, Location
from simulator.frontends.ascendc.cpp.sources import remember
from simulator.frontends.ascendc.cpp.toolchain import is_learners

MARKER = "/npu-dojo"  # stands for the folder in which a learner's source was compiled
_MAX_FRAMES = 4
_MOST_ABBREVIATION_BYTES = 256  # of a unit that describes only lines


class Lines:
    def __init__(self, image: Callable[[], bytes], rename: Callable[[str], str] = str) -> None:
        """`rename` gives the name to show for a source's path, or nothing to leave the source out."""
        self._image, self._rename = image, rename

    def location_of(self, places: Iterable[int]) -> Location:
        """A place counts bytes from the start of the executable. Those in other code are left out."""
        starts, lines = self._table
        found = [lines[bisect_right(starts, place) - 1] for place in places]
        location = tuple(dict.fromkeys(line for line in found if line))[:_MAX_FRAMES]
        for line in location:
            remember(line.file)
        return location

    @cached_property
    def _table(self) -> tuple[list[int], list[Line | None]]:
        from elftools.elf.elffile import ELFFile

        rows: dict[int, Line | None] = {0: None}
        with io.BytesIO(self._image()) as file:
            elf = ELFFile(file)
            base = next(elf.iter_segments("PT_LOAD"))["p_vaddr"]
            dwarf = elf.get_dwarf_info(relocate_dwarf_sections=False)
            for unit in _units_of_lines(dwarf) if dwarf.has_debug_info else ():
                folder = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
                if folder and folder.value == MARKER.encode():
                    for address, line in _rows(dwarf.line_program_for_CU(unit), self._rename):
                        if address > base:  # The linker puts the code that it dropped at 0.
                            rows[address - base] = line or rows.get(address - base)
        starts = sorted(rows)
        return starts, [rows[start] for start in starts]


def _units_of_lines(dwarf: Any) -> list[Any]:
    """Leaves out the C++ library's units, which describe types too and are slow to open."""
    units = list(dwarf.iter_CUs())
    starts = sorted({unit["debug_abbrev_offset"] for unit in units} | {dwarf.debug_abbrev_sec.size})
    sizes = {start: stop - start for start, stop in pairwise(starts)}
    return [unit for unit in units if sizes.get(unit["debug_abbrev_offset"], 0) <= _MOST_ABBREVIATION_BYTES]


def _rows(program: Any, rename: Callable[[str], str]) -> Iterator[tuple[int, Line | None]]:
    shift = program["version"] < 5  # Older versions count files and folders from 1.
    folders = [b""] * shift + list(program["include_directory"])
    paths = [
        str(Path(os.fsdecode(folders[each.dir_index]), os.fsdecode(each.name)))
        for each in program["file_entry"]
    ]
    own = [""] * shift + [rename(path) if is_learners(path) else "" for path in paths]
    for state in (entry.state for entry in program.get_entries() if entry.state):
        if state.end_sequence or not own[state.file]:
            yield state.address, None
        elif state.line:
            yield state.address, Line(own[state.file], state.line)
