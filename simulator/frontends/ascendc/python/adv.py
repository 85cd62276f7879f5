"""`asc.adv`: the vendor's library of composite operations, of which we have the lane-by-lane mathematics."""

from collections.abc import Callable
from typing import Any

from simulator.compiler.ir.ops import ELEMENTARY
from simulator.frontends.ascendc.python.lanes import FLOATS, WORDS, counted, lanewise, require_type
from simulator.frontends.ascendc.python.missing import Missing
from simulator.frontends.ascendc.python.state import overloaded, unsupported
from simulator.frontends.ascendc.python.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.python.values import Integer

LACKING = """
Matmul MatmulApiStaticTiling MatmulBatchParams MatmulConfig MatmulFuncParams MatmulQuantParams
MatmulShapeParams MatmulType QuantConfig RmsNormTiling SoftmaxTiling TCubeTiling axpy concat digamma exp
extract get_basic_config get_ib_share_norm_config get_matmul_api_tiling get_mdl_config get_mm_config
get_normal_config get_special_basic_config get_special_mdl_config lgamma quant register_matmul rmsnorm softmax
""".split()  # noqa: SIM905
SUMMARY = "Applies a function to `count` lanes, or to the whole source."
_RENAMED = {"log": "ln", "power": "pow"}


def _apply(name: str, dst: Tensor, sources: list[Tensor], count: Integer | None) -> None:
    if (name, dst.element) == ("power", "i32"):
        raise unsupported("asc.adv.power(int32)")
    require_type(f"adv.{name}", WORDS if name == "xor" else FLOATS, dst, *sources)
    extent = counted(f"adv.{name}", sources[0].get_size() if count is None else count)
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

__all__ = [*VOCABULARY, *LACKING]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return VOCABULARY.get(name) or Missing(f"asc.adv.{name}")
