"""Loads, stores and gathers, which move data between UB and the registers."""

from collections.abc import Collection
from typing import Any

from simulator.compiler.staging.scalars import Index, as_value
from simulator.frontends.tla import params as options
from simulator.frontends.tla.numeric import as_index, require_type, type_name
from simulator.frontends.tla.operands import TensorBase, address_of, declared_size, view_of
from simulator.frontends.tla.registers import MaskSSA, VectorSSA, first_lanes, mask_for, vector_of
from simulator.frontends.tla.state import (
    KernelState,
    inside,
    instance,
    is_int,
    one_of,
    refuse,
    wrong_argument,
)
from simulator.isa.dtypes import BITS, BLOCK_BYTES, FP4, FP8, lanes_of, size_of


def _of_bits(*widths: int) -> list[str]:
    return [name for name, bits in BITS.items() if bits in widths and name[0] != "u" and name != "f8e8m0"]


_ANY = _of_bits(8, 16, 32, 64)
_MASK_HOLDERS = [name for name, bits in BITS.items() if bits in (8, 16, 32)]
# The IR's patterns, and the element types, of each distribution.
LOADS: dict[str, tuple[tuple[str, ...], Collection[str]]] = {
    "norm": (("norm",), _ANY),
    "brc_b16": (("broadcast",), _of_bits(16)),
    "brc_b32": (("broadcast",), _ANY),
    "dintlv_b32": (("even", "odd"), ["f32"]),
    "us_b8": (("upsample",), _of_bits(8)),
    "us_b16": (("upsample",), _of_bits(16)),
    "unpack_b16": (("unpack",), _of_bits(16)),
    "e2b_b16": (("element_to_block",), _of_bits(16)),
    "e2b_b32": (("element_to_block",), _of_bits(32)),
    "blk": (("block",), _ANY),
}
STORES: dict[str, tuple[str, Collection[str]]] = {
    "norm": ("norm", _ANY),
    "pack_b16": ("pack16", _ANY),
    "pack_b32": ("pack32", _ANY),
    **{f"first_element_b{bits}": ("first", _of_bits(bits)) for bits in (8, 16, 32)},
}


def load(tile: TensorBase, params: Any) -> Any:
    function = "Tensor.load"
    kernel, element, view = _in_ub(tile, function), tile.dtype, view_of(tile)
    params = (
        options.NormalLoadParams()
        if params is None
        else instance(params, options.LoadParams, function, "params")
    )
    if isinstance(params, options.MaskLoadParams):
        one_of(params.load_dist, ["norm"], "MaskLoadParams", "load_dist")
        require_type(element, _MASK_HOLDERS, function)
        return MaskSSA(kernel.compute("mask_load", address_of(tile), f"m:{lanes_of(element)}", view=view))
    one_of(params.post_mode, ["norm"], function, "post_mode")
    address, stride = address_of(tile), 0
    patterns: tuple[str, ...]
    allowed: Collection[str]
    if isinstance(params, options.BlockLoadParams):
        patterns, allowed = ("strided",), _of_bits(16, 32)
        stride, skipped = (_field(params, name) for name in ("block_stride", "post_update_stride"))
        address[2] = kernel.binary(
            "add", address[2], as_value(skipped * BLOCK_BYTES // size_of(element), address[2].type)
        )
    elif isinstance(params, options.UnalignLoadParams):
        one_of(params.is_pre, [False], function, "is_pre")
        patterns, allowed = ("unaligned",), _ANY
    else:
        patterns, allowed = LOADS[one_of(params.load_dist, LOADS, function, "load_dist")]
    if patterns != ("strided",):
        one_of(params.post_update_stride, [0], function, "post_update_stride")
    require_type(element, allowed, function)
    valid = _valid_lanes(tile) if patterns[0] in ("norm", "unaligned") else lanes_of(element)
    operands = [*address, as_value(_elements(tile))]
    vectors = tuple(
        VectorSSA(
            kernel.compute("vload", operands, f"v:{element}", view=view, pattern=pattern, stride=stride),
            valid,
        )
        for pattern in patterns
    )
    return vectors if len(vectors) > 1 else vectors[0]


def store(tile: TensorBase, value: Any, params: Any, mask: MaskSSA | None) -> None:
    function = "Tensor.store"
    kernel, view = _in_ub(tile, function), view_of(tile)
    if isinstance(params, options.MaskStoreParams):
        one_of(params.store_dist, ["norm"], "MaskStoreParams", "store_dist")
        if mask is not None:
            raise wrong_argument(function, "mask", "none", mask)
        element = require_type(tile.dtype, _MASK_HOLDERS, function)
        stored = mask_for(instance(value, MaskSSA, function, "value"), element, function)
        kernel.emit("mask_store", [*address_of(tile), stored], view=view)
        return
    if isinstance(value, MaskSSA):
        raise wrong_argument(function, "params", "MaskStoreParams", params)
    vector = vector_of(value, _ANY, function, "value")
    stride: Index = 0
    params = (
        options.NormalStoreParams()
        if params is None
        else instance(params, options.StoreParams, function, "params")
    )
    require_type(tile.dtype, BITS.keys() - FP4 - {"i1"}, function)
    if isinstance(params, options.BlockStoreParams):
        pattern, stride = "strided", as_index(params.block_stride, "BlockStoreParams", "block_stride")
        require_type(vector._element, ["f32", "f16", "bf16"], "BlockStoreParams")
    elif isinstance(params, options.UnalignStoreParams):
        pattern = "unaligned"
    else:
        pattern, allowed = STORES[one_of(params.store_dist, STORES, function, "store_dist")]
        require_type(vector._element, allowed, function)
        if pattern == "first" and size_of(tile.dtype) != size_of(vector._element):
            require_type(tile.dtype, allowed, function)
    if pattern == "first" and mask is not None:
        raise wrong_argument(function, "mask", "none", mask)
    lanes = (
        first_lanes(_elements(tile), vector._element)
        if mask is None
        else mask_for(mask, vector._element, function)
    )
    kernel.emit(
        "vstore", [*address_of(tile), as_value(stride), vector.value, lanes], view=view, pattern=pattern
    )


def gather(x: TensorBase, y: VectorSSA, mask: MaskSSA | None) -> VectorSSA:
    function = "tla.gather"
    kernel = _in_ub(x, function)
    indices, element = vector_of(y, ["i32"], function, "y"), require_type(x.dtype, set(_ANY) - FP8, function)
    valid, lanes = _valid_lanes(x), mask_for(mask, element, function)
    if BITS[element] != 32:
        kernel.unsupported(f"tla.gather({type_name(element)})")
        return VectorSSA(kernel.compute("vsplat", [kernel.constant(0, element)], f"v:{element}"), valid)
    operands = [*address_of(x), indices.value, lanes]
    return VectorSSA(kernel.compute("vgather", operands, f"v:{element}", view=view_of(x)), valid)


def _in_ub(tile: TensorBase, function: str) -> KernelState:
    kernel = inside("simd", function)
    if tile.addrspace != "ub":
        raise refuse("register-space", function=function, name=tile._name, space=tile.addrspace)
    if tile._pointer.made_in is kernel.function:
        raise refuse("function-pointer", name=tile._name)
    return kernel


def _elements(tile: TensorBase) -> Index:
    rows, cols = tile._geometry.origin
    return rows * cols


def _valid_lanes(tile: TensorBase) -> int | None:
    """Returns how many elements the vendor's compiler assumes in a tile. It does not crop a 1-D tile."""
    rows, cols = declared_size(tile)
    count = rows * cols
    if isinstance(count, int) and count > lanes_of(tile.dtype):
        raise refuse(
            "tile-too-wide",
            name=tile._name,
            count=count,
            lanes=lanes_of(tile.dtype),
            type=type_name(tile.dtype),
        )
    return count if isinstance(count, int) else None


def _field(params: object, name: str) -> int:
    value = getattr(params, name)
    if not is_int(value) or not 0 <= value <= 0xFFFF:
        raise wrong_argument("BlockLoadParams", name, "16-bit", value)
    return value
