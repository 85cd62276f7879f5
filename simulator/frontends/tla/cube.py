"""The Cube's matrix multiplies."""

from typing import Any

from simulator.compiler.staging.scalars import Index, as_value
from simulator.frontends.tla.layout import shape_text
from simulator.frontends.tla.numeric import Bool, Numeric, as_index, type_name
from simulator.frontends.tla.operands import base_of, view_of
from simulator.frontends.tla.params import ComputeOrder, HF32Mode
from simulator.frontends.tla.state import inside, instance, one_of, refuse, wrong_argument
from simulator.frontends.tla.tensor import Tensor
from simulator.isa.dtypes import FP4
from simulator.isa.rules import mmad_accumulator

_MMAD_OPERANDS = {"acc": ("l0c", "L0Clayout"), "lhs": ("l0a", "zN"), "rhs": ("l0b", "nZ")}
_HF32 = {HF32Mode.HF32_DISABLE: "off", HF32Mode.HF32_NEAREST_ZERO: "away", HF32Mode.HF32_NEAREST_EVEN: "even"}


def mmad(
    acc: Tensor,
    lhs: Tensor,
    rhs: Tensor,
    init_c: bool | Bool | None = None,
    unit_flag: int | Numeric | None = None,
    compute_order: ComputeOrder = ComputeOrder.M_FIRST,
    hf32_mode: HF32Mode = HF32Mode.HF32_DISABLE,
) -> None:
    """Adds `lhs` (M x K, in L0A) times `rhs` (K x N, in L0B) to `acc` (M x N, in L0C), on the Cube.

    With `init_c` true it overwrites `acc` instead, as the first step along K must.
    """
    instance(compute_order, ComputeOrder, "tla.mmad", "compute_order")
    _multiply(
        "tla.mmad", acc, lhs, rhs, init_c, unit_flag, instance(hf32_mode, HF32Mode, "tla.mmad", "hf32_mode")
    )


def mmad_mx(
    acc: Tensor,
    lhs: Tensor,
    rhs: Tensor,
    init_c: bool | Bool | None = None,
    unit_flag: int | Numeric | None = None,
    compute_order: ComputeOrder = ComputeOrder.M_FIRST,
) -> None:
    """Like `mmad`, for FP8 or FP4 operands that `copy(..., scale=)` loaded: one scale per 32 along K."""
    instance(compute_order, ComputeOrder, "tla.mmad_mx", "compute_order")
    _multiply("tla.mmad_mx", acc, lhs, rhs, init_c, unit_flag, HF32Mode.HF32_DISABLE)


def _multiply(
    function: str, acc: Tensor, lhs: Tensor, rhs: Tensor, init: Any, unit_flag: Any, hf32: HF32Mode
) -> None:
    kernel, scaled = inside("cube", function), function == "tla.mmad_mx"
    for (role, (space, layout)), tensor in zip(_MMAD_OPERANDS.items(), (acc, lhs, rhs), strict=True):
        instance(tensor, Tensor, function, role)
        fields = {"function": function, "role": role, "name": tensor._name}
        if tensor.addrspace != space:
            raise refuse("mmad-space", needed=space, space=tensor.addrspace, **fields)
        if tensor.layout_tag != layout or tensor._geometry.rank != 2:
            raise refuse("mmad-layout", needed=layout, layout=tensor.layout_tag, **fields)
        if role != "acc" and tensor._scaled != scaled:
            raise refuse("mmad-unscaled" if scaled else "mmad-scaled", name=tensor._name)
    if mmad_accumulator(lhs.dtype, rhs.dtype) != acc.dtype or lhs.dtype in FP4 and not scaled:
        types = {"acc": type_name(acc.dtype), "lhs": type_name(lhs.dtype), "rhs": type_name(rhs.dtype)}
        raise refuse("mmad-types", function=function, **types)
    if hf32 is not HF32Mode.HF32_DISABLE and lhs.dtype != "f32":
        raise refuse("hf32", name=lhs._name, type=type_name(lhs.dtype))
    sizes = [tensor._geometry.origin for tensor in (acc, lhs, rhs)]
    (m, k), (_, n) = sizes[1:]
    if all(isinstance(size, int) for pair in sizes for size in pair) and sizes != [(m, n), (m, k), (k, n)]:
        texts = (f"{t._name} {shape_text(t._geometry.origin)}" for t in (acc, lhs, rhs))
        raise refuse("mmad-shapes", function=function, **dict(zip(_MMAD_OPERANDS, texts, strict=True)))
    if not isinstance(init, bool | Bool | None):
        raise wrong_argument(function, "init_c", "Bool", init)
    flag: Index = 0 if unit_flag is None else as_index(unit_flag, function, "unit_flag")
    if isinstance(flag, int):
        one_of(flag, (0, 2, 3), function, "unit_flag")
    operands = [*base_of(acc), *base_of(lhs), *base_of(rhs), *map(as_value, (m, n, k))]
    operands += [as_value(False if init is None else init), mark := as_value(flag)]
    views = {"acc": view_of(acc), "lhs": view_of(lhs), "rhs": view_of(rhs)}
    low, high = mark.range
    if kernel.auto_sync and not (low == high == 0 or 2 <= low <= high <= 3):
        raise refuse("auto-sync-unit-flag")
    locked = (acc, lhs, rhs) if mark.known == 0 else (lhs, rhs)
    with kernel.instruction("CUBE", [tensor._pointer.buffer for tensor in locked], guarded=not scaled):
        kernel.emit("mmad", operands, scaled=scaled, hf32=_HF32[hf32], **views)
