"""`asc.lib.host`, the toolkit's tiling library."""

from simulator.frontends.ascendc.semantics.missing import Missing
from simulator.frontends.missing import module_getattr

_TILING = """
BatchMatmulTiling CubeFormat DataType DequantType MatmulApiTiling MatmulConfigParams MatrixMadType
MatrixTraverse MultiCoreMatmulTiling PlatformAscendC PlatformAscendCManager ScheduleType TPosition
get_ascendc_platform
"""

__all__ = _TILING.split()


__getattr__ = module_getattr({name: Missing(f"asc.lib.host.{name}") for name in __all__})
