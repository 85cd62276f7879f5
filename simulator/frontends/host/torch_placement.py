"""Decides on which device the result of a PyTorch call lives. As on a card, moving a tensor copies it."""

from contextlib import nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from simulator.frontends.host.torch_random import drawing_on_device, may_draw
from simulator.frontends.host.torch_tensor import NpuTensor, place, tensors_in

_UNINITIALISED = (torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty)
_STALE_BYTE = 0xFF  # NaN or -1, so that a kernel that expects zeros there always fails
_CONVERTERS = (torch.as_tensor, torch.asarray, torch.tensor)  # They may share the memory of any array.
_SET_DATA = torch.Tensor.data.__set__


def names_npu(device: Any) -> bool:
    return isinstance(device, int) or str(device).partition(":")[0] == "npu"


class Placement(TorchFunctionMode):
    """Runs on the CPU each call that names a device, and then marks where its result lives."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        device, args = _target(func, args, kwargs)
        on_npu = names_npu(device)
        if on_npu and "device" in kwargs:
            kwargs["device"] = "cpu"
        kwargs.pop("pin_memory", None)
        draws = may_draw(getattr(func, "__name__", "")) and (
            on_npu or device is None and any(isinstance(t, NpuTensor) for t in tensors_in((args, kwargs)))
        )
        with drawing_on_device() if draws else nullcontext():
            result = func(*args, **kwargs)
        if func == _SET_DATA and isinstance(args[0], NpuTensor) != isinstance(args[1], NpuTensor):
            place(args[0], isinstance(args[1], NpuTensor))  # This is how a module moves its parameters.
        if not isinstance(result, torch.Tensor):
            return result
        if func in _UNINITIALISED and (on_npu or isinstance(result, NpuTensor)):
            result.untyped_storage().fill_(_STALE_BYTE)
        if device is None:
            return result
        source = args[0] if args else None
        moves = on_npu != isinstance(source, NpuTensor)
        if moves and (func in _CONVERTERS or _shares_memory(result, source)):
            is_new_leaf = result is not source and result.is_leaf and result.requires_grad
            result = result.detach().clone().requires_grad_() if is_new_leaf else result.clone()
        return result if on_npu == isinstance(result, NpuTensor) else place(result, on_npu)


def _target(func: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
    """Returns the device that a call asks for, or None, and the arguments with which it runs on the CPU."""
    if func is torch.Tensor.cpu:
        return "cpu", args
    if func is torch.Tensor.type_as:
        return next(tensors_in((args[1:], kwargs)), args[0]).device, args
    if func is torch.Tensor.type and args[1:] and isinstance(args[1], type | str):  # `torch.FloatTensor`
        if isinstance(args[1], str) and ".npu." in args[1]:
            return "npu", (args[0], args[1].replace(".npu.", "."), *args[2:])
        return "cpu", args
    if func is torch.Tensor.to and args[1:] and not isinstance(args[1], torch.dtype | None):
        if isinstance(args[1], torch.Tensor):
            return args[1].device, args
        return args[1], (args[0], "cpu" if names_npu(args[1]) else args[1], *args[2:])
    if func in _CONVERTERS and args and isinstance(args[0], NpuTensor) and kwargs.get("device") is None:
        return "npu", args
    return kwargs.get("device"), args


def _shares_memory(result: torch.Tensor, source: Any) -> bool:
    if not isinstance(source, torch.Tensor) or result.layout != torch.strided:
        return result is source
    return result.untyped_storage().data_ptr() == source.untyped_storage().data_ptr()
