"""A stand-in for `torch_npu`. Importing it gives PyTorch an "npu" device whose memory is the host's.

As on a card, moving a tensor to or from the device copies it. PyTorch's own operators run on the CPU.
"""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from simulator.frontends.host import npu
from simulator.machine.units.cube import bf16_sum

__all__ = ["__version__", "npu"]
__version__ = torch.__version__

_UNINITIALISED = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)
_STALE_BYTE = 0xFF  # NaN or -1, so that a kernel that expects zeros there always fails
# On a card, PyTorch and a kernel share the circuits for these, and scripts compare them to the last bit.
# The CPU's versions differ in the last bits, so on the device they round to nearest, as the simulator does.
_ROUNDED_TO_NEAREST = {
    getattr(owner, name) for owner in (torch, torch.Tensor) for name in ("exp", "log", "sum")
}
_PRODUCTS = {torch.matmul, torch.mm, torch.Tensor.matmul, torch.Tensor.mm, torch.Tensor.__matmul__}
_SIGMOIDS = {torch.sigmoid, torch.Tensor.sigmoid}
_default_device = ExitStack()
_GETTERS: dict[Any, Callable[[], Any]] = {
    torch.Tensor.device.__get__: lambda: torch.device("npu", npu.current_device()),
    torch.Tensor.is_cpu.__get__: lambda: False,
    torch.Tensor.get_device: npu.current_device,
}


class NpuTensor(torch.Tensor):
    """A tensor on the simulated device. What is computed from one is on the device too."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _GETTERS:
            return _GETTERS[func]()
        if (
            func in _ROUNDED_TO_NEAREST
            and args
            and args[0].dtype == torch.float32
            and not {"dtype", "out"} & {*(kwargs or ())}
        ):
            return super().__torch_function__(func, types, (args[0].double(), *args[1:]), kwargs).float()
        result = super().__torch_function__(func, types, args, kwargs)
        if (func in _PRODUCTS or func in _SIGMOIDS) and not kwargs and not result.requires_grad:
            if func in _SIGMOIDS and result.dtype == torch.float32:
                return 1 / (1 + torch.exp(-args[0]))
            if func in _PRODUCTS and result.dtype == torch.bfloat16 and _are_matrices(*args):
                result.copy_(torch.from_numpy(bf16_sum(*(each.detach().float().numpy() for each in args))))
        return result

    def __repr__(self, *, tensor_contents: Any = None) -> str:
        return f"{repr(self.as_subclass(torch.Tensor))[:-1]}, device='{self.device}')"

    def __deepcopy__(self, memo: Any) -> torch.Tensor:
        return self.detach().clone().requires_grad_(self.requires_grad)

    def __format__(self, format_spec: str) -> str:
        return format(self.item(), format_spec) if self.dim() == 0 else repr(self)


class _Placement(TorchFunctionMode):
    """Runs on the CPU each call that names a device, and then marks where its result lives."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        device = "cpu" if func is torch.Tensor.cpu else kwargs.get("device")
        if func is torch.Tensor.to and args[1:] and not isinstance(args[1], torch.dtype):
            target = args[1]
            is_tensor = isinstance(target, torch.Tensor)
            device = target.device if is_tensor else target
            args = (args[0], "cpu", *([target.dtype] if is_tensor else []), *args[2:])
        on_npu = _names_npu(device)
        if on_npu and "device" in kwargs:
            kwargs["device"] = "cpu"
        result = func(*args, **kwargs)
        if not isinstance(result, torch.Tensor):
            return result
        if func in _UNINITIALISED and (on_npu or isinstance(result, NpuTensor)):
            result.untyped_storage().fill_(_STALE_BYTE)
        if device is None or on_npu == isinstance(result, NpuTensor):
            return result
        source = args[0] if args else None
        if func is torch.as_tensor or isinstance(source, torch.Tensor) and _shares_memory(result, source):
            result = result.clone()
        return _as_kind(result, NpuTensor if on_npu else torch.Tensor)


def _are_matrices(left: torch.Tensor, right: torch.Tensor) -> bool:
    return left.dim() == right.dim() == 2 and right.numel() > 0


def _shares_memory(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()


def _as_kind(tensor: torch.Tensor, kind: type[torch.Tensor]) -> torch.Tensor:
    if tensor.requires_grad and tensor.is_leaf:  # It must stay a leaf to receive its gradient.
        return tensor.detach().as_subclass(kind).requires_grad_()
    return tensor.as_subclass(kind)


class _AnyGenerator(type(torch.Generator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch._C.Generator)


class _Generator(torch.Generator, metaclass=_AnyGenerator):
    """`torch.Generator`, whose constructor no mode can intercept."""

    def __new__(cls, device: Any = "cpu") -> Any:
        return torch._C.Generator("cpu" if _names_npu(device) else device)


def _names_npu(device: Any) -> bool:
    return isinstance(device, int) or str(device).partition(":")[0] == "npu"


def _set_default_device(device: Any) -> None:
    """Replaces PyTorch's version, which adds the device too late for `_Placement` to see it."""
    _default_device.close()
    if device is not None:
        _default_device.enter_context(torch.device(device))


def _to_npu(self: Any, device: Any = None, non_blocking: bool = False, **options: Any) -> Any:
    return self.to("npu", **options)


# PyTorch reserves one device type for backends like this one. It also becomes `torch.npu`.
torch.utils.rename_privateuse1_backend("npu")
torch._register_device_module("npu", npu)
for _owner, _name, _value in (
    (torch.Tensor, "npu", _to_npu),
    (torch.Tensor, "is_npu", property(lambda self: isinstance(self, NpuTensor))),
    (torch.Tensor, "pin_memory", lambda self, device=None: self.clone()),
    (torch, "set_default_device", _set_default_device),
    (torch, "Generator", _Generator),
    (torch.nn.Module, "npu", _to_npu),
):
    setattr(_owner, _name, _value)
_Placement().__enter__()
