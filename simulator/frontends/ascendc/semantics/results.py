"""The registers in which vector instructions leave their results."""

from typing import Any

from simulator.frontends.ascendc.semantics.lanes import lanewise, mask_extent, require_type, require_ub
from simulator.frontends.ascendc.semantics.state import emit, runs_on
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import PlainValue, plain_value
from simulator.isa.constraints import FLOATS
from simulator.isa.modes import CMP_MASK


def read_result(function: str, register: str, waits: bool = True) -> PlainValue:
    """With `waits`, the scalar unit first waits for the vector pipe."""
    runs = runs_on("vector", function)
    return plain_value(
        emit("read_result", register=register, name=function, waits=waits) if runs else 0, "i64"
    )


def _move_cmp_mask(name: str, tensor: Tensor, stores: bool) -> None:
    require_ub(name, tensor)
    if runs_on("vector", name):
        view = tensor.view()._replace(dtype="u8")
        emit("move_cmp_mask", tensor.at(), dst=view, name=name, stores=stores)


def compare_to_register(
    src0: Tensor, src1: Tensor, mode: Any, mask: Any, params: Any, sets_mask: bool
) -> None:
    require_type("compare", src0, src1, legal=FLOATS)
    extent = mask_extent("compare", mask, 1, params, sets_mask)
    register = src0.changed(name=CMP_MASK, element="u8")
    lanewise("compare", mode.name.lower(), register, [src0, src1], extent)


def select_by_register(dst: Tensor, src0: Tensor, src1: Tensor, repeats: Any, params: Any) -> None:
    require_type("select", dst, src0, src1)
    extent = mask_extent("select", 0, repeats, params, sets_mask=False)
    lanewise("select", "select_alike", dst, [src0, src1], extent, dst.changed(name=CMP_MASK))


CPP_ONLY: dict[str, Any] = {
    "compare_to_register": compare_to_register,
    "select_by_register": select_by_register,
    "get_cmp_mask": lambda dst: _move_cmp_mask("get_cmp_mask", dst, stores=True),
    "set_cmp_mask": lambda src: _move_cmp_mask("set_cmp_mask", src, stores=False),
    "get_cmp_mask_bits": lambda: read_result("Select", "compared", waits=False),
    "get_reduce_repeat_sum_spr": lambda: read_result("GetReduceRepeatSumSpr", "sum"),
    # The value lies in the low 32 bits, and its index in the high ones.
    "get_reduce_repeat_max_min_spr": lambda: read_result("GetReduceRepeatMaxMinSpr", "extreme"),
}
