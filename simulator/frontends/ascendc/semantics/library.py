"""The high-level vector library. The simulator has its lane-by-lane mathematical functions."""

from collections.abc import Callable

from simulator.frontends.ascendc.semantics.lanes import count_extent, lanewise, require_type
from simulator.frontends.ascendc.semantics.overloads import overloaded
from simulator.frontends.ascendc.semantics.state import unsupported
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import Integer
from simulator.isa.modes import ELEMENTARY

SUMMARY = "Applies a function to `count` lanes, or to the whole source."
_RENAMED = {"log": "ln", "power": "pow"}


def _apply(name: str, dst: Tensor, sources: list[Tensor], count: Integer | None) -> None:
    if (name, dst.element) == ("power", "i32"):
        raise unsupported("asc.adv.power(int32)")
    require_type(f"adv.{name}", dst, *sources)
    extent = count_extent(f"adv.{name}", sources[0].get_size() if count is None else count)
    lanewise(f"adv.{name}", _RENAMED.get(name, name), dst, sources, extent)


def _function(name: str) -> Callable[..., None]:
    def unary(
        dst: Tensor,
        src: Tensor,
        count: Integer | None = None,
        temp_buffer: Tensor | None = None,
        is_reuse_source: Integer = False,
    ) -> None:
        _apply(name, dst, [src], count)

    def binary(
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Integer | None = None,
        temp_buffer: Tensor | None = None,
        is_reuse_source: Integer = False,
    ) -> None:
        _apply(name, dst, [src0, src1], count)

    function = overloaded(f"asc.adv.{name}", binary if name in ("power", "xor") else unary)
    function.__doc__ = SUMMARY
    return function


VOCABULARY = {name: _function(name) for name in (*ELEMENTARY, "log", "power", "xor")}
