"""The high-level vector library, in the forms that pyasc gives it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from simulator.frontends.ascendc.semantics.high_level import CALLS
from simulator.frontends.ascendc.semantics.high_level.elementwise import BASIC
from simulator.frontends.ascendc.semantics.overloads import overloaded
from simulator.frontends.ascendc.semantics.state import unsupported
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import Integer, Numeric

SUMMARY = "Applies a function to `count` lanes, or to the whole source."


class QuantConfig(NamedTuple):
    """Fixes the counts of `quant` when the kernel is compiled."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


def _count(count: Integer | None, src: Tensor) -> Integer:
    return src.get_size() if count is None else count


def _function(name: str) -> Callable[..., None]:
    call = CALLS[f"adv.{name.title()}"]

    def unary(
        dst: Tensor,
        src: Tensor,
        count: Integer | None = None,
        temp_buffer: Tensor | None = None,
        is_reuse_source: Integer = False,
    ) -> None:
        call(dst, src, temp_buffer, _count(count, src))

    def binary(
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Integer | None = None,
        temp_buffer: Tensor | None = None,
        is_reuse_source: Integer = False,
    ) -> None:
        call(dst, src0, src1, temp_buffer, _count(count, src0))

    function = overloaded(f"asc.adv.{name}", binary if name in ("power", "xor") else unary)
    function.__doc__ = SUMMARY
    return function


def exp(
    dst: Tensor,
    src: Tensor,
    count: Integer,
    taylor_expand_level: Integer,
    temp_buffer: Tensor | None = None,
    is_reuse_source: Integer = False,
) -> None:
    """The exponential, from so many terms of its series. With 0 terms it is exact."""
    CALLS["adv.Exp"](dst, src, taylor_expand_level, temp_buffer, count)


def axpy(
    dst: Tensor,
    src: Tensor,
    scalar: Numeric,
    count: Integer | None = None,
    temp_buffer: Tensor | None = None,
    is_reuse_source: Integer = False,
) -> None:
    """Adds `src * scalar` to the destination."""
    CALLS["adv.Axpy"](dst, src, scalar, temp_buffer, _count(count, src))


def softmax(
    dst: Tensor,
    sum: Tensor,
    max: Tensor,
    src: Tensor,
    tiling: Any,
    temp_buffer: Tensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """The softmax of each of the tiling's `src_m` rows. A row's sum and maximum each fill a block."""
    if data_format_nz:
        raise unsupported("asc.adv.softmax(data_format_nz=True)")
    CALLS["adv.SoftMax"](dst, sum, max, src, temp_buffer, [tiling.src_m, tiling.src_k, tiling.src_k])


def rmsnorm(
    dst: Tensor,
    src: Tensor,
    gamma: Tensor,
    epsilon: Numeric,
    tiling: Any,
    temp_buffer: Tensor | None = None,
    basic_block: bool = False,
) -> None:
    """Divides each row by the root of its mean square, and multiplies it by `gamma`."""
    shape = [tiling.b_length * tiling.s_length, tiling.h_length, tiling.original_h_length]
    CALLS["adv.RmsNorm"](dst, src, gamma, temp_buffer, epsilon, shape, tiling.reciprocal_of_h_length)


def quant(
    dst: Tensor,
    src: Tensor,
    scale: Numeric,
    offset: Numeric,
    count: Integer | None = None,
    temp_buffer: Tensor | None = None,
    reuse_source: bool = False,
    config: QuantConfig | None = None,
) -> None:
    """Rounds `src * scale + offset` to int8."""
    fixed = config.calc_count if config else 0
    CALLS["adv.AscendQuant"](dst, src, temp_buffer, scale, offset, fixed or _count(count, src))


def concat(dst: Tensor, src: Tensor, tmp: Tensor, repeat_time: Integer) -> None:
    """Prepares values for a sort. On this chip `dst` becomes another name for `src`."""
    dst.set_addr_with_offset(src, 0)


def extract(dst_value: Tensor, dst_index: Tensor, src: Tensor, repeat_time: Integer) -> None:
    """Splits sorted pairs into values and indices, 32 in a repeat."""
    CALLS["adv.Extract"](dst_value, dst_index, src, repeat_time)


def _checked(form: Callable[..., None]) -> Callable[..., None]:
    function = overloaded(f"asc.adv.{form.__name__}", form)
    function.__doc__ = form.__doc__
    return function


VOCABULARY = {
    **{name: _function(name) for name in (*BASIC, "lgamma", "digamma")},
    **{form.__name__: _checked(form) for form in (exp, axpy, softmax, rmsnorm, quant, concat, extract)},
}
