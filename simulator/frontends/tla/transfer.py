"""`tla.copy`, which moves a whole tile between two memories."""

from typing import Any

from simulator.compiler.staging.errors import here
from simulator.compiler.staging.scalars import as_value
from simulator.diagnostics import Note
from simulator.frontends.tla.layout import Pair
from simulator.frontends.tla.numeric import require_type, type_name
from simulator.frontends.tla.operands import base_of, tile_of, view_of
from simulator.frontends.tla.params import (
    AtomicMode,
    CopyL0C2DstParams,
    CopyParams,
    CopyUbToGmParams,
    L0C2UBMode,
    QuantMode,
)
from simulator.frontends.tla.state import instance, one_of, refuse, state
from simulator.frontends.tla.tensor import Tensor
from simulator.isa.chips import ASCEND_950
from simulator.isa.dtypes import BITS, FP4, FP8
from simulator.isa.layouts import SCALES, c0_of, round_up
from simulator.isa.modes import SPLIT_MODES

ROUTES = {path: route for path, route in ASCEND_950.routes.items() if route.layouts}  # those that take tiles
_FLOATS = {"f32", "f16", "bf16"}
_PLAIN = _FLOATS | {"i8", "i16", "i32"}
_OPERANDS = _FLOATS | {"i8"} | FP8
# The element types that each route moves. Out of L0C, they are the destination's, by the source's.
ROUTE_TYPES = {
    ("gm", "l1"): _OPERANDS | FP4 | {"f8e8m0"},
    ("l1", "l0a"): _OPERANDS,
    ("l1", "l0b"): _OPERANDS,
    ("gm", "ub"): _PLAIN,
    ("ub", "gm"): _PLAIN,
    ("ub", "l1"): _FLOATS,
}
FIXPIPE_TYPES = {"f32": _FLOATS, "i32": {"i32"}}


def copy(dst: Tensor, src: Tensor, params: CopyParams | None = None, *, scale: Tensor | None = None) -> None:
    """Starts moving `src` to `dst`, on the pipe that joins their memories. The destination comes first.

    It converts the layout on the way. `scale` brings an operand's MX scales from L1 along into L0.
    """
    instance(dst, Tensor, "tla.copy", "dst")
    instance(src, Tensor, "tla.copy", "src")
    names = {"dst": dst._name, "src": src._name, "source": src.addrspace, "target": dst.addrspace}
    path = (src.addrspace, dst.addrspace)
    route = ROUTES.get(path)
    if route is None:
        targets = [target for source, target in ROUTES if source == path[0] and "_" not in target]
        swapped = path[::-1] in ROUTES
        variant = "route-swapped" if swapped else "route" if targets else "route-dead-end"
        raise refuse(variant, targets=targets, **names)
    kernel = state()
    if kernel.core != route.core:
        raise refuse("route-core", core=route.core, pipe=route.pipe, **names)
    if (src.layout_tag, dst.layout_tag) not in route.layouts:
        pairs = [f"{a} -> {b}" for a, b in route.layouts if (a in SCALES) == (src.layout_tag in SCALES)]
        raise refuse("route-layouts", given=f"{src.layout_tag} -> {dst.layout_tag}", pairs=pairs, **names)
    _check_types(dst, src, scale is not None, names)
    attrs = _options(dst, src, params)
    _check_routine(dst, src)
    if scale is not None:
        _check_scale(dst, src, instance(scale, Tensor, "tla.copy", "scale"))
    if scale is None and src.dtype not in ROUTE_TYPES.get(path, BITS):
        # The vendor's compiler accepts these, but its library has no such copy.
        kernel.unsupported(f"tla.copy {path[0].upper()} -> {path[1].upper()}, {type_name(src.dtype)}")
        return
    unlocked = ("gm", "l0c") if attrs["unit_flag"] else ("gm",)
    buffers = [t._pointer.buffer for t in (dst, src, scale) if t is not None and t.addrspace not in unlocked]
    size = map(as_value, _copied_size(dst, src, scale is not None))
    operands = [*tile_of(dst), *tile_of(src), *size]
    with kernel.instruction(route.pipe, buffers, guarded=scale is None):
        kernel.emit("copy", operands, dst=view_of(dst), src=view_of(src), **attrs)
        if scale is not None:
            _load_scales(dst, scale, attrs)


def _check_types(dst: Tensor, src: Tensor, scaled: bool, names: dict[str, Any]) -> None:
    function = f"tla.copy {src.addrspace.upper()} -> {dst.addrspace.upper()}"
    if src.addrspace == "l0c":
        require_type(dst.dtype, FIXPIPE_TYPES[require_type(src.dtype, FIXPIPE_TYPES, function)], function)
    elif src.dtype != dst.dtype:
        raise refuse("copy-types", src_type=type_name(src.dtype), dst_type=type_name(dst.dtype), **names)
    elif scaled or src.layout_tag in SCALES:
        require_type(src.dtype, FP8 | FP4 if scaled else ["f8e8m0"], function)
    else:
        require_type(src.dtype, ROUTE_TYPES[src.addrspace, dst.addrspace] - {"f8e8m0"} | _PLAIN, function)


def _check_routine(dst: Tensor, src: Tensor) -> None:
    """The compiler declares each copy routine once, for the form of the first GM tensor that it meets."""
    tensor = dst if dst.addrspace == "gm" else src
    if tensor.addrspace != "gm" or tensor.layout_tag in SCALES:
        return
    routine = (*view_of(dst)[1:4], *view_of(src)[1:4])
    form, name, at = state().gm_copies.setdefault(routine, (tensor._passed_as, tensor._name, here()))
    if form != tensor._passed_as:
        forms = {"form": f"tla-form-{tensor._passed_as}", "other_form": f"tla-form-{form}"}
        error = refuse("copy-forms", name=tensor._name, other=name, type=type_name(tensor.dtype), **forms)
        error.diagnostic = error.diagnostic._replace(notes=(Note("tla-first-copy", {"name": name}, at),))
        raise error


def _options(dst: Tensor, src: Tensor, params: Any) -> dict[str, Any]:
    attrs: dict[str, Any] = {"split": "aiv0", "unit_flag": 0, "atomic": False}
    if params is None:
        return attrs
    if src.addrspace == "l0c":
        instance(params, CopyL0C2DstParams, "tla.copy", "params")
        attrs["unit_flag"] = one_of(params.unit_flag, (0, 3), "CopyL0C2DstParams", "unit_flag")
        if params.relu_enable is not False or params.quant_mode is not QuantMode.NO_QUANT:
            raise refuse("fixpipe-option", option="relu_enable" if params.relu_enable else "quant_mode")
        mode = instance(params.l0c2ub_mode, L0C2UBMode, "CopyL0C2DstParams", "l0c2ub_mode")
        if dst.addrspace == "ub":
            attrs["split"] = SPLIT_MODES[mode]
            if mode >= L0C2UBMode.SPLIT_M and (src.dtype != dst.dtype or dst.layout_tag != "RowMajor"):
                raise refuse("split", mode=mode.name, dst=dst._name, type=type_name(src.dtype))
    elif not isinstance(params, CopyL0C2DstParams):
        instance(params, CopyUbToGmParams, "tla.copy", "params")
    attrs["atomic"] = instance(params.atomic_mode, AtomicMode, "tla.copy", "atomic_mode") is AtomicMode.ADD
    if attrs["atomic"] and dst.addrspace != "gm":
        raise refuse("atomic-target", dst=dst._name, space=dst.addrspace)
    return attrs


def _copied_size(dst: Tensor, src: Tensor, scaled: bool) -> Pair:
    """Returns the rows and columns that move. Each route takes the size from one side only."""
    if src.addrspace == "gm":
        return src._geometry.origin
    if (src.addrspace, dst.addrspace) == ("ub", "l1"):
        rows, cols = src._geometry.extent
        if src.layout_tag == "RowMajor":
            return rows, cols
        return src._geometry.origin[0], round_up(cols, c0_of(src.dtype))
    return dst._geometry.extent if scaled else dst._geometry.origin


def _check_scale(dst: Tensor, src: Tensor, scale: Tensor) -> None:
    layout = {"l0a": "zZMxScale", "l0b": "nNMxScale"}.get(dst.addrspace)
    if layout is None:
        raise refuse("scale-route", source=src.addrspace, target=dst.addrspace)
    if (scale.addrspace, scale.dtype, scale.layout_tag) != ("l1", "f8e8m0", layout):
        raise refuse("scale", name=scale._name, target=dst.addrspace, layout=layout)


def _load_scales(dst: Tensor, scale: Tensor, attrs: dict[str, Any]) -> None:
    rows, cols = scale._geometry.extent
    pitch = round_up(cols if dst.addrspace == "l0a" else rows, 2) * 16
    side = view_of(scale)._replace(name=dst._name, space=f"{dst.addrspace}_mx")
    operands = [*base_of(dst), *map(as_value, (0, 0, pitch)), *tile_of(scale), as_value(rows), as_value(cols)]
    state().emit("copy", operands, dst=side, src=view_of(scale), **attrs)
    dst._scaled = True
