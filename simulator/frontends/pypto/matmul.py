"""`pypto.matmul`, with its batches, transposes and epilogue."""

import struct
from typing import Any

from simulator.compiler.staging.errors import describe, suggestion
from simulator.frontends.pypto.elementwise import applied, broadcast, converted
from simulator.frontends.pypto.settings import Tiles, scoped
from simulator.frontends.pypto.shaping import swapped
from simulator.frontends.pypto.state import refuse, unsupported
from simulator.frontends.pypto.tensor import Tensor, ir_type, new_tensor, operand, require_type
from simulator.frontends.pypto.tiling import cube_tile
from simulator.frontends.pypto.types import VENDOR_TYPES, DataType, ReLuType, TransMode
from simulator.isa.dtypes import FP8
from simulator.isa.rules import mmad_accumulator

__all__ = ["matmul"]

_RESULTS = {
    "f16": ("f16", "f32"),
    "bf16": ("bf16", "f32"),
    "f32": ("f32",),
    "i8": ("i32",),
    **dict.fromkeys(sorted(FP8), ("f16", "bf16", "f32")),
}
_HF32 = {TransMode.CAST_NONE: "off", TransMode.CAST_RINT: "even", TransMode.CAST_ROUND: "away"}
_EXTENSIONS = ("bias_tensor", "relu_type", "scale", "scale_tensor", "trans_mode")


def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: dict[str, Any] | None = None,
) -> Tensor:
    """Multiplies on the Cube. `a_trans` says that A is stored as K x M, and `b_trans` that B is N x K."""
    extensions, dtype = extend_params or {}, ir_type(out_dtype)
    _check_options(extensions, a_trans=a_trans, b_trans=b_trans, c_matrix_nz=c_matrix_nz)
    summed = _check_types(operand("matmul", input), operand("matmul", mat2), dtype, extensions)
    shapes = {"first": str(list(input.sizes)), "second": str(list(mat2.sizes))}
    if input.dim != mat2.dim or not 2 <= input.dim <= 4:
        raise refuse("matmul-rank", **shapes)
    left, right = (
        swapped(each, -2, -1) if turn else each for each, turn in ((input, a_trans), (mat2, b_trans))
    )
    (m, k), (depth, n) = left.sizes[-2:], right.sizes[-2:]
    if k != depth:
        raise refuse("matmul-k", left=k, right=depth, a_trans=str(a_trans), b_trans=str(b_trans), **shapes)
    sizes = (*broadcast("matmul", [left.sizes[:-2], right.sizes[:-2]]), m, n)
    how = {"tile": cube_tile((m, k, n), input.type, a_trans), "hf32": _HF32[_mode(extensions)]}
    bias, scale = extensions.get("bias_tensor"), extensions.get("scale")
    rectifies = extensions.get("relu_type") is ReLuType.RELU
    if bias is None and not scale and not rectifies:
        return new_tensor("matmul", [left, right], sizes, dtype, **how)
    result = new_tensor("matmul", [left, right], sizes, summed, **how)
    with scoped(vec=Tiles(())):  # The machine's Fixpipe only converts, so the vector cores do the rest.
        if bias is not None:
            if operand("matmul", bias).sizes not in ((1, n), (*sizes[:-2], 1, n)):
                raise refuse("matmul-bias", n=n, got=str(list(bias.sizes)))
            result = applied("add", result, converted(bias, summed))
        result = applied("max", result, 0) if rectifies else result
        result = applied("mul", converted(result, "f32"), _with_short_mantissa(scale)) if scale else result
        return converted(result, dtype)


def _mode(extensions: dict[str, Any]) -> Any:
    return extensions.get("trans_mode", TransMode.CAST_NONE)


def _with_short_mantissa(scale: float) -> float:
    """Fixpipe takes ten bits of a scale's mantissa."""
    (bits,) = struct.unpack("I", struct.pack("f", scale))
    return struct.unpack("f", struct.pack("I", bits & 0xFFFFE000))[0]


def _check_options(extensions: dict[str, Any], **switches: Any) -> None:
    for name, value in switches.items():
        choices = ["False"] if name == "c_matrix_nz" else ["False", "True"]
        if not isinstance(value, bool) or str(value) not in choices:
            raise refuse("choice", op="matmul", parameter=name, got=describe(value), choices=choices)
    for name in extensions:
        if name not in _EXTENSIONS:
            raise refuse(
                "unknown-option", call="extend_params", name=name, help=suggestion(name, _EXTENSIONS)
            )
    if "scale_tensor" in extensions:
        raise unsupported('pypto.matmul(extend_params={"scale_tensor": ...})')


def _check_types(left: Tensor, right: Tensor, result: str, extensions: dict[str, Any]) -> str:
    """Returns the type of the sum."""
    types = ("f32",) if _mode(extensions) is not TransMode.CAST_NONE else _RESULTS
    for each in (left, right):
        require_type("matmul", each, types)
    if not (summed := mmad_accumulator(left.type, right.type)):
        raise refuse("types-differ", op="matmul", first=left.dtype.name, second=right.dtype.name)
    results = ("f16",) if left.type == "i8" and extensions.get("scale") else _RESULTS[left.type]
    if extensions.get("scale") and left.type != "i8":
        raise unsupported(f'pypto.matmul({left.dtype.name}, extend_params={{"scale": ...}})')
    if result not in results:
        names = [VENDOR_TYPES[each].name for each in results]
        raise refuse("matmul-result", operands=left.dtype.name, got=VENDOR_TYPES[result].name, types=names)
    return summed
