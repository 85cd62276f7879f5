"""`asc.runtime.config`. Every backend and platform is the simulated Atlas A2."""

from enum import Enum
from typing import Any

from simulator.frontends.ascendc.semantics.enums import KernelType

__all__ = ["Backend", "KernelType", "Platform", "set_platform"]

_CHIPS = "B1 B2 B2C B3 B4 B4-1 _9362 _9372 _9381 _9382 _9391 _9392"
_make: Any = Enum
Platform = _make(
    "Platform", {f"Ascend910{chip.replace('-', '_')}": f"Ascend910{chip}" for chip in _CHIPS.split()}
)


class Backend(Enum):
    Model = "Model"
    NPU = "NPU"


def set_platform(
    backend: Any, soc_version: Any = None, device_id: int | None = None, check: bool = True
) -> None:
    """Raises `ValueError` for a backend or a platform that the vendor does not know."""
    Backend(backend)
    Platform(soc_version or Platform.Ascend910B1)
