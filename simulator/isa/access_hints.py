"""A hint says what the compiler knows of a thread's access. It only shapes time; see `Executions`."""

MOST_DEPTH = 3  # the lowest bits
UNCACHED = 4
UNUSED = 8  # the result of an atomic
PARTS_SHIFT = 4
