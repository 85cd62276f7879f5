"""Reads the registers in which vector instructions leave their results."""

from simulator.frontends.ascendc.semantics.state import emit, runs_on
from simulator.frontends.ascendc.semantics.values import PlainValue, plain_value


def read_result(function: str, register: str, waits: bool = True) -> PlainValue:
    """With `waits`, the scalar unit first waits for the vector pipe."""
    runs = runs_on("vector", function)
    return plain_value(
        emit("read_result", register=register, name=function, waits=waits) if runs else 0, "i64"
    )
