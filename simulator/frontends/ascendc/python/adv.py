"""`asc.adv`: pyasc's names for the high-level library."""

from simulator.frontends.ascendc.python import matmul
from simulator.frontends.ascendc.python.library_tilings import TILINGS
from simulator.frontends.ascendc.semantics import library
from simulator.frontends.ascendc.semantics.missing import Missing
from simulator.frontends.missing import module_getattr

VOCABULARY = {**library.VOCABULARY, **TILINGS, "QuantConfig": library.QuantConfig}
LACKING = """
MatmulApiStaticTiling MatmulBatchParams MatmulFuncParams MatmulQuantParams
MatmulShapeParams get_basic_config get_ib_share_norm_config get_matmul_api_tiling
get_mdl_config get_mm_config get_normal_config get_special_basic_config get_special_mdl_config
""".split()  # noqa: SIM905

__all__ = [*VOCABULARY, *matmul.VOCABULARY, *LACKING]
__getattr__ = module_getattr(
    VOCABULARY | matmul.VOCABULARY | {name: Missing(f"asc.adv.{name}") for name in LACKING}
)
