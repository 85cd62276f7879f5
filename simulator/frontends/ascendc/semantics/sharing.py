"""Scalar accesses to GM through which cores talk to each other."""

from typing import Any

from simulator.compiler.staging.scalars import as_value
from simulator.frontends.ascendc.semantics.state import emit, state
from simulator.frontends.ascendc.semantics.tensors import GlobalTensor
from simulator.frontends.ascendc.semantics.values import PlainValue, converted


def load_shared(tensor: GlobalTensor, position: Any, uncached: bool, in_loop: bool) -> PlainValue:
    """`in_loop` says that the load may be repeated until another core has written."""
    attrs: dict[str, Any] = {"view": tensor.view(), "uncached": uncached, "in_loop": in_loop}
    return PlainValue(
        state().emit("load_shared", tensor._element(position, False) or [], [tensor.element], **attrs)[0]
    )


def write_gm_by_pass_dcache(tensor: GlobalTensor, value: Any) -> None:
    operands = [*(tensor._element(0, True) or []), converted(value, tensor.element)]
    state().emit("store_uncached", operands, view=tensor.view())


def data_sync_barrier() -> None:
    emit("barrier", pipe="SCALAR")


def get_system_cycle() -> PlainValue:
    return PlainValue(as_value(emit("read_clock"), "i64"))


CPP_ONLY: dict[str, Any] = {
    each.__name__: each for each in (write_gm_by_pass_dcache, data_sync_barrier, get_system_cycle)
}
