"""Decides whether a launch has left NaN or infinity that its inputs do not explain, and rewinds it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from simulator.machine.memory.arguments import Arguments
from simulator.machine.memory.regions import Memory

# The host's bytes of each memory that was written, and what a second run must find in them, if anything.
Rewind = list[tuple[np.ndarray, np.ndarray | None]]


def of_host(arguments: Arguments, tensors: int) -> list[Memory]:
    """Leaves out the workspaces that a compiler added after the host's tensors."""
    return list(dict.fromkeys(region.memory for region in arguments.regions[:tensors]))


def rewind_if_suspect(arguments: Arguments, tensors: int) -> Rewind:
    memories = of_host(arguments, tensors)
    if not any(map(_has_left_some, memories)) or any(map(_was_given_some, memories)):
        return []
    rewind: Rewind = []
    for memory in memories:
        if memory.uses.is_written:
            before = memory.uses.before
            host, start = arguments.in_host(memory, memory.data if before is None else before)
            rewind.append((host, None if before is None else start))
    return rewind


def _has_left_some(memory: Memory) -> bool:
    """Unwritten bytes, and what is computed from them, are no numbers at all."""
    return any(not memory.shadow[found].all() for _, found in memory.uses.non_finite(memory.data, True))


def _was_given_some(memory: Memory) -> bool:
    uses = memory.uses
    if uses.is_written and uses.before is None:  # Nothing that it held was read, or it was blank.
        return False
    return uses.is_input and any(uses.non_finite(memory.data if uses.before is None else uses.before, False))


@contextmanager
def rewound(rewind: Sequence[tuple[np.ndarray, np.ndarray | None]]) -> Iterator[None]:
    """Afterwards, the host's tensors hold the results of the first run again."""
    results = [host.copy() for host, _ in rewind]
    try:
        for host, before in rewind:
            if before is not None:
                host[...] = before
        yield
    finally:
        for (host, _), result in zip(rewind, results, strict=True):
            host[...] = result
