"""The lines of GM that a core's scalar unit has lately used. It only shapes time."""

from simulator.isa.constraints import CACHE_LINE


class ScalarLines(dict[tuple[str, int], None]):
    """The oldest line leaves first."""

    def holds(self, memory: str, address: int, capacity: int) -> bool:
        """Says whether the line was there. It is there afterwards."""
        if (line := (memory, address // CACHE_LINE.value)) in self:
            return True
        if len(self) * CACHE_LINE.value >= capacity:
            del self[next(iter(self))]
        self[line] = None
        return False

    def drop(self, place: tuple[str, int] | None) -> None:
        """Takes a memory and an address, or None for all lines."""
        if place is None:
            self.clear()
        else:
            self.pop((place[0], place[1] // CACHE_LINE.value), None)
