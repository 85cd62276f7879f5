"""`asc.lib.host`, the toolkit's tiling library."""

from typing import Any

from simulator.frontends.ascendc.python.missing import Missing

_TILING = """
BatchMatmulTiling CubeFormat DataType DequantType MatmulApiTiling MatmulConfigParams MatrixMadType
MatrixTraverse MultiCoreMatmulTiling PlatformAscendC PlatformAscendCManager ScheduleType TPosition
get_ascendc_platform
"""

__all__ = _TILING.split()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return Missing(f"asc.lib.host.{name}")
