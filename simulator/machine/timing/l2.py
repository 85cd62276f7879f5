"""What one block finds in L2, which is empty when a launch starts. It only shapes time.

Blocks are simulated one after another, so each takes the others to do what it does, at other addresses or at
the same ones. It has an equal part of L2's room, and fetches an equal part of each tensor for all of them.
"""

from collections.abc import Hashable, Sequence

from simulator.isa.chips import GlobalMemory
from simulator.isa.footprint import Footprint
from simulator.isa.layouts import round_up
from simulator.machine.memory.regions import Region

Access = tuple[Region, Footprint, bool]  # the last says whether it writes


class _Tensor:
    __slots__ = (
        "fetched",
        "first_fetched",
        "made_at",
        "owed",
        "read_at",
        "size",
        "touched",
        "written_at",
        "written_start",
        "written_stop",
    )

    def __init__(self, size: int) -> None:
        self.size = size
        self.touched = self.fetched = 0  # bytes of distinct tiles, and bytes that came from HBM
        self.first_fetched = 0  # the whole lines of the tiles that came from HBM when they were first read
        self.owed = 0.0  # of evicted tiles, which the blocks that share them fetch in turn
        self.made_at: int | None = None  # how much had entered L2, if the first access was a write
        # By a tile's start: how much had entered L2 when the tile did.
        self.read_at: dict[int, int] = {}
        self.written_at: dict[int, int] = {}
        self.written_start, self.written_stop = size, 0


class L2:
    """The oldest bytes leave first. `filled` counts all that have entered from this block's cores."""

    def __init__(self, memory: GlobalMemory, blocks: int, blocks_at_once: int, filled: int = 0) -> None:
        self.filled, self._blocks, self._room = filled, blocks, memory.l2_bytes // blocks_at_once
        self._line = memory.line_bytes
        self._tensors: dict[str, _Tensor] = {}

    def _tensor(self, region: Region) -> _Tensor:
        self._tensors[region.name] = tensor = _Tensor(region.allocation.size)
        return tensor

    def read(self, region: Region, tile: Footprint, size: int, for_cube: bool) -> bool:
        """Says whether L2 has the tile."""
        tensor = self._tensors.get(region.name) or self._tensor(region)
        # Many blocks share the factors of a product, so only a factor's own bytes are taken to evict it.
        key, now = (~tile.start, tensor.fetched) if for_cube else (tile.start, self.filled)
        entered = tensor.read_at.get(key)
        if entered is None:
            hit = tensor.written_start <= tile.start and tile.stop <= tensor.written_stop
            if not hit and tensor.made_at is not None:  # Other blocks have written the other parts.
                hit = self.filled - tensor.made_at <= self._room
            if not hit:
                hit = tensor.first_fetched * self._blocks >= tensor.size
                tensor.touched += size
                if not hit:  # The rest of each line comes too, and later tiles find it.
                    in_lines = min(round_up(tile.width, self._line), tile.stride) * tile.count
                    tensor.first_fetched += max(size, in_lines)
        elif now - entered <= self._room:
            return True
        else:
            tensor.owed += size / max(tensor.touched * self._blocks / tensor.size, 1)
            hit = tensor.owed <= 0
            tensor.owed -= 0 if hit else size
        tensor.read_at[key] = now
        if not hit:
            tensor.fetched += size
            self.filled += size
        return hit

    def write(self, region: Region, tile: Footprint, size: int) -> bool:
        """Says whether L2 takes the tile without sending as many written bytes to HBM."""
        tensor, start, now = self._tensors.get(region.name) or self._tensor(region), tile.start, self.filled
        entered = tensor.written_at.get(start)
        if entered is not None and now - entered <= self._room:
            return True
        if not tensor.read_at:
            tensor.made_at = now
        if not tensor.written_at or start < tensor.written_start:
            tensor.written_start = start
        if tile.stop > tensor.written_stop:
            tensor.written_stop = tile.stop
        entered = tensor.read_at.get(start)
        if entered is None or now - entered > self._room:
            self.filled += size
        tensor.read_at[start] = tensor.written_at[start] = now
        return self.filled <= self._room


def pattern_of(accesses: Sequence[Access]) -> Hashable:
    """Returns all that L2 takes from the addresses of a block's accesses."""
    read = {region for region, _, writes in accesses if not writes}
    both = {region for region, _, writes in accesses if writes and region in read}
    firsts: dict[object, int] = {}
    places: list[object] = []
    for region, tile, _ in accesses:
        if region in both:  # A read may lie among the writes.
            first = firsts.setdefault(region, tile.start)
            places.append((tile.start - first, tile.stop - first))
        else:
            places.append(firsts.setdefault((region, tile.start), len(firsts)))
    return tuple(places)
