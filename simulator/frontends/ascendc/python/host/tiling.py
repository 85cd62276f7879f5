"""`asc.lib.host`, the toolkit's tiling library."""

from simulator.frontends.ascendc.semantics.matmul_tiling import ENUMS, TILERS, MatmulConfigParams
from simulator.frontends.missing import module_getattr


class PlatformAscendC:
    """The Atlas A2, which the tilers know already."""


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str = "") -> PlatformAscendC:
        return PlatformAscendC()


get_ascendc_platform = PlatformAscendCManager.get_instance
_VOCABULARY = {**ENUMS, **TILERS, "MatmulConfigParams": MatmulConfigParams}

__all__ = ["PlatformAscendC", "PlatformAscendCManager", "get_ascendc_platform", *_VOCABULARY]
__getattr__ = module_getattr(_VOCABULARY)
