"""A stand-in for `torch_npu`. Importing it gives PyTorch an "npu" device whose memory is the host's.

PyTorch's own operators run on the CPU.
"""

from contextlib import ExitStack
from enum import IntEnum
from typing import Any

import torch

from simulator.frontends.host import npu
from simulator.frontends.host.observer import refusal
from simulator.frontends.host.torch_placement import Placement, names_npu
from simulator.frontends.host.torch_random import NpuGenerator
from simulator.frontends.host.torch_tensor import NpuTensor, place

__all__ = ["Format", "__version__", "get_npu_format", "npu", "npu_format_cast"]
__version__ = torch.__version__

_default_device = ExitStack()


class Format(IntEnum):
    """How a card stores a tensor."""

    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    FRACTAL_NZ = 29
    NCDHW = 30


def get_npu_format(tensor: torch.Tensor) -> Format:
    """Every tensor on the simulated device is dense."""
    return Format.ND


def npu_format_cast(tensor: torch.Tensor, acl_format: int) -> torch.Tensor:
    if acl_format not in (Format.ND, Format.NCHW, Format.NCDHW):
        raise refusal("unsupported.run-npu-format", format=getattr(acl_format, "name", str(acl_format)))
    return tensor


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch.Generator, metaclass=_AnyGenerator):
    """`torch.Generator`, whose constructor no mode can intercept."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return NpuGenerator() if names_npu(device) else torch._C.Generator(device)


def _set_default_device(device: Any) -> None:
    """Replaces PyTorch's version, which adds the device too late for `Placement` to see it."""
    _default_device.close()
    if device is not None:
        _default_device.enter_context(torch.device(device))


def _to_npu(self: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return self.to("npu", **options)


def _location_of(storage: Any) -> str | None:
    return f"npu:{npu.current_device()}" if vars(storage).get("is_npu") else None


def _restored(storage: Any, location: str) -> Any:
    if not names_npu(location):
        return None
    vars(storage)["is_npu"] = True
    return storage


def _set_storage(self: torch.Tensor, *args: Any, **keywords: Any) -> torch.Tensor:
    """`Tensor.set_`, with which `torch.load` gives a tensor its memory. No mode can intercept it."""
    torch._C.TensorBase.set_(self, *args, **keywords)
    return place(self, on_npu=True) if _location_of(self.untyped_storage()) else self


# PyTorch reserves one device type for backends like this one. It also becomes `torch.npu`.
torch.utils.rename_privateuse1_backend("npu")
torch._register_device_module("npu", npu)
torch.serialization.register_package(0, _location_of, _restored)  # before the CPU's, which is 10
for _owner, _name, _value in (
    (torch.Tensor, "npu", _to_npu),
    (torch.Tensor, "is_npu", property(lambda self: isinstance(self, NpuTensor))),
    (torch.Tensor, "pin_memory", lambda self, device=None: self.clone()),
    (torch.Tensor, "set_", _set_storage),
    (torch, "set_default_device", _set_default_device),
    (torch, "get_default_device", lambda: torch.empty(0).device),
    (torch, "Generator", _Generator),
    (torch.nn.Module, "npu", _to_npu),
):
    setattr(_owner, _name, _value)
Placement().__enter__()
