"""`asc.lib.runtime`. There is one device, and a launch has ended when it returns."""

from collections.abc import Callable
from typing import Any

from simulator.frontends.ascendc.python.host.config import Platform
from simulator.frontends.ascendc.semantics.missing import Missing
from simulator.frontends.missing import module_getattr

_ANSWERS = {
    **dict.fromkeys(("current_stream", "create_stream", "destroy_stream", "set_device", "reset_device")),
    **dict.fromkeys(("synchronize", "synchronize_device", "use_model", "use_npu", "set_soc_version")),
    **dict.fromkeys(("is_available", "is_initialized", "is_model"), True),
    **dict.fromkeys(("current_device", "default_device"), 0),
    "device_count": 1,
    "current_platform": Platform.Ascend910B1.value,
    "get_soc_version": Platform.Ascend910B1,
}
_LACKING = """
CoreType DeviceInfoType DeviceModuleType Stream c2c_ctrl_addr copy_data_from_device copy_data_to_device
current_tick device_info free free_mem launch_kernel malloc memcpy
"""

__all__ = [*_ANSWERS, *_LACKING.split()]


def _returning(answer: Any) -> Callable[..., Any]:
    return lambda *args, **keywords: answer


__getattr__ = module_getattr(
    {name: _returning(answer) for name, answer in _ANSWERS.items()}
    | {name: Missing(f"asc.lib.runtime.{name}") for name in _LACKING.split()}
)
