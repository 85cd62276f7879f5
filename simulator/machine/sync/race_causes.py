"""One mistake makes many races. This finds the one that is nearest to it, and never changes a verdict."""

from collections.abc import Iterator

from simulator.diagnostics import Diagnostic, Note
from simulator.trace.events import Access, Event

_RELEASES = {"wait_flag": "set_flag", "lock": "unlock", "cross_wait": "cross_set"}
_REACH = 2_000  # events searched on either side of a race

_Pair = tuple[Event, Event]


def nearest_first(found: list[Diagnostic], events: list[Event]) -> list[Diagnostic]:
    """Puts each race after those whose mending would mend it, and names a buffer that two slots share."""
    pairs = {
        at: (events[race.events[0]], events[race.events[1]])
        for at, race in enumerate(found)
        if race.code == "race" and race.is_error and race.span and max(race.events) < len(events)
    }
    shared = [race for at, pair in pairs.items() if (race := _shared_slot(found[at], pair, events))]
    explained = {race.fields["buffer"] for race in shared}
    ranks = {at: sum(_implies(other, pair) for other in pairs.values()) for at, pair in pairs.items()}
    return shared + [
        found[at]
        for at in sorted(range(len(found)), key=lambda at: ranks.get(at, 1))
        if at not in pairs or found[at].fields["buffer"] not in explained
    ]


def _implies(cause: _Pair, other: _Pair) -> bool:
    """Says whether ordering the first pair of accesses would also order the second."""
    (first, second), (other_first, other_second) = cause, other
    return (first is other_first or other_first.precedes(first)) and (
        second is other_second or second.precedes(other_second)
    )


def _earlier_on_lane(event: Event, events: list[Event]) -> Iterator[Event]:
    window = events[max(event.index - _REACH, 0) : event.index]
    return (other for other in reversed(window) if other.lane == event.lane)


def _guard(event: Event, events: list[Event]) -> Event | None:
    return next((other for other in _earlier_on_lane(event, events) if other.kind in _RELEASES), None)


def _same_write(event: Event, access: Access) -> bool:
    return any(
        other.writes
        and other.location == access.location
        and other.allocation is access.allocation
        and other.footprint.overlap(access.footprint)
        for other in event.accesses
    )


def _hands_back(user: Event, guard: Event, events: list[Event]) -> bool:
    """Says whether the guard is released again once `user` is done, which shows that it is this buffer's."""
    return any(
        (other.kind, other.label) == (_RELEASES[guard.kind], guard.label)
        and other.lane != guard.lane
        and (other.lane == user.lane or user.precedes(other))
        for other in events[user.index : user.index + _REACH]
    )


def _shared_slot(race: Diagnostic, pair: _Pair, events: list[Event]) -> Diagnostic | None:
    """Recognises a line that fills the same bytes in two rounds, each behind a flag or mutex of its own."""
    user, fill = pair
    for access in fill.accesses:
        buffer = access.allocation
        if not access.writes or buffer.name != race.fields["buffer"] or buffer.space == "gm":
            continue
        before = next((other for other in _earlier_on_lane(fill, events) if _same_write(other, access)), None)
        if not (before and user.lane != fill.lane and before.precedes(user)):
            continue
        first, second = _guard(before, events), _guard(fill, events)
        if not (first and second and first.kind == second.kind and first.label != second.label):
            continue
        if _hands_back(user, first, events):
            fields = {"buffer": buffer.name, "first": first.label, "second": second.label}
            notes = (
                Note("allocation", {"buffer": buffer.name, "size": buffer.size}, buffer.location),
                Note("filled-behind", fields | {"name": first.label}, access.location, before.context),
                Note("filled-behind", fields | {"name": second.label}, access.location, fill.context),
            )
            return race._replace(key="race.shared-slot", fields=fields, notes=notes, help=None, repeats=())
    return None
