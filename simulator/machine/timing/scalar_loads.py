"""Which of the scalar unit's loads from UB are under way together. It only shapes time."""

from collections.abc import Hashable


class ScalarLoads:
    """A load waits together with those just before it, unless it needs them or begins a loop's next round.

    The arithmetic of C++ is not seen, so an index that moves in uneven steps is taken to be a loaded one.
    """

    def __init__(self) -> None:
        self._issued = 0  # the core's instructions, up to its last load
        self._first = 0  # likewise, up to the first of the loads that wait together
        self._last: dict[Hashable, tuple[int, int, int | None]] = {}  # by site: `issued`, index and step

    def joins(self, site: Hashable, index: int, issued: int) -> bool:
        """`site` stands for the load's place in the source. It is the core's instruction number `issued`."""
        joins, step = issued == self._issued + 1 and self._first > 0, None
        if last := self._last.get(site):
            step = index - last[1]
            joins = joins and last[0] < self._first and last[2] in (step, None)
        self._last[site], self._issued = (issued, index, step), issued
        if not joins:
            self._first = issued
        return joins
