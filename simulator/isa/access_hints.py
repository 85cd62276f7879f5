"""A hint says what the compiler knows of a thread's access. It only shapes time; see `Executions`."""

UNCACHED = 1
UNUSED = 2  # the result of an atomic
WIDE_PARTS = 4  # Each part of a structure has 8 bytes.
PARTS_SHIFT, MOST_PARTS = 3, 0xFF
WAIT_SHIFT, MOST_WAITS = 11, 0xFFFFF
