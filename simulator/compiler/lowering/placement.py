"""Gives each intermediate result a buffer: in L1 if it can be handed straight to the Cube, else in GM."""

from collections import defaultdict, deque
from math import prod

from simulator.compiler.lowering.emitter import Emitter
from simulator.compiler.lowering.tasks import Storage, Task
from simulator.diagnostics import Location
from simulator.isa.chips import KIB
from simulator.isa.dtypes import size_of
from simulator.isa.layouts import c0_of, round_up

_L1_BYTES = 256 * KIB
_SPARES = 1  # so that the next iteration of a loop can start on one buffer while this one uses another


def place(out: Emitter, tasks: list[Task]) -> None:
    users: dict[Storage, list[Task]] = defaultdict(list)
    for task in tasks:
        for storage in dict.fromkeys(window.storage for window in (*task.inputs, task.out)):
            users[storage].append(task)
    free: dict[tuple[object, ...], deque[int]] = defaultdict(deque)
    kinds: dict[Storage, tuple[object, ...]] = {}
    wanted: list[tuple[str, str, int, Location]] = []
    l1_room = _L1_BYTES
    for task in tasks:
        storages = dict.fromkeys(window.storage for window in (*task.inputs, task.out))
        for storage in (storage for storage in storages if storage.buffer is None):
            name, size = storage.name, prod(storage.shape) * size_of(storage.dtype)
            if _can_be_handed_over(storage, users[storage]):
                rows, cols = storage.shape
                padded = (
                    round_up(rows, 32) * round_up(cols, 2 * c0_of(storage.dtype)) * size_of(storage.dtype)
                )
                if padded <= l1_room or free[name, "l1", padded]:
                    storage.space, size = "l1", padded
            kinds[storage] = kind = (name, storage.space, size)
            l1_is_full = storage.space == "l1" and size > l1_room
            # A used buffer would hide a read of what was never written.
            filled = task.out.storage is storage and task.out.valid == storage.shape
            if l1_is_full or (len(free[kind]) > _SPARES and (filled or storage.space == "l1")):
                storage.buffer = free[kind].popleft()
            else:
                storage.buffer = len(wanted)
                wanted.append((name, storage.space, size, storage.location))
                l1_room -= size * (storage.space == "l1")
        for storage in storages:
            if users[storage][-1] is task and storage in kinds and storage.buffer is not None:
                free[kinds[storage]].append(storage.buffer)
    in_gm_first = sorted(range(len(wanted)), key=lambda number: wanted[number][1] != "gm")
    buffers = {number: out.allocate(*wanted[number]) for number in in_gm_first}
    for storage in kinds:
        storage.buffer = buffers[storage.buffer or 0]


def _can_be_handed_over(storage: Storage, users: list[Task]) -> bool:
    """One elementwise task makes the matrix, and only products of the same scope read it, each as a whole."""
    maker, *readers = users
    made = maker.out
    if maker.kind != "map" or made.storage is not storage or len(made.valid) != 2 or min(made.valid) < 2:
        return False
    whole = storage.whole(made.valid)
    if made.place != whole.place or maker.scope < 0 or not readers:
        return False
    return all(
        (reader.kind, reader.scope) == ("matmul", maker.scope)
        and reader.out.storage is not storage
        and all(
            window.place in (whole.place, whole.permuted((1, 0)).place)
            for window in reader.inputs
            if window.storage is storage
        )
        for reader in readers
    )
