"""A PyTorch tensor on the simulated device. Its memory is the host's, and its class says where it lives."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import torch

from simulator.frontends.host import npu
from simulator.machine.units.cube import bf16_sum

# On a card, PyTorch and a kernel share the circuits for these, and scripts compare them to the last bit.
# The CPU's versions differ in the last bits, so on the device they round to nearest, as the simulator does.
_ROUNDED_TO_NEAREST = {
    getattr(owner, name) for owner in (torch, torch.Tensor) for name in ("exp", "log", "sum")
}
_PRODUCTS = {torch.matmul, torch.mm, torch.Tensor.matmul, torch.Tensor.mm, torch.Tensor.__matmul__}
_SIGMOIDS = {torch.sigmoid, torch.Tensor.sigmoid}
_SHAPE_TAKERS = {torch.Tensor.view_as, torch.Tensor.expand_as, torch.Tensor.reshape_as}
_GETTERS: dict[Any, Callable[[], Any]] = {
    torch.Tensor.device.__get__: lambda: torch.device("npu", npu.current_device()),
    torch.Tensor.is_cpu.__get__: lambda: False,
    torch.Tensor.get_device: npu.current_device,
    torch.get_device: npu.current_device,
    torch.Tensor.record_stream: lambda: None,
}
_AFTER_DEVICE = re.compile(r",\s+(?:size|dtype|grad_fn|requires_grad)=|\)$")  # in a tensor's text


class NpuTensor(torch.Tensor):
    """What is computed from a tensor on the device is on the device too."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _GETTERS:
            return _GETTERS[func]()
        if not all(issubclass(cls, kind) for kind in types):
            return NotImplemented
        with torch._C.DisableTorchFunctionSubclass():
            result = _computed(func, args, kwargs or {})
        if func is torch.Tensor.type and isinstance(result, str):
            return result.replace("torch.", "torch.npu.")
        if func not in _SHAPE_TAKERS or isinstance(args[0], NpuTensor):
            for tensor in tensors_in(result):
                # An argument stays where it is, such as the target of `copy_`.
                if type(tensor) is torch.Tensor and all(tensor is not t for t in tensors_in((args, kwargs))):
                    place(tensor, on_npu=True)
        return result

    def __repr__(self, *, tensor_contents: Any = None) -> str:
        with torch._C.DisableTorchFunction():
            text = torch._tensor_str._str(self).replace("NpuTensor(", "tensor(").replace("\n   ", "\n")
        return _AFTER_DEVICE.sub(lambda found: f", device='{self.device}'{found[0]}", text, count=1)

    def __deepcopy__(self, memo: Any) -> torch.Tensor:
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        vars(copy).update(vars(self))
        return copy

    def __format__(self, format_spec: str) -> str:
        return format(self.item(), format_spec) if self.dim() == 0 else repr(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Saves a plain tensor whose storage is tagged "npu", so that the file names no class of ours."""
        with torch._C.DisableTorchFunction():
            plain = self.detach().requires_grad_(self.requires_grad)
            vars(plain.untyped_storage())["is_npu"] = True
            if isinstance(self, torch.nn.Parameter):
                plain = torch.nn.Parameter(plain, self.requires_grad)
            return plain.__reduce_ex__(protocol)


def place(tensor: torch.Tensor, on_npu: bool) -> torch.Tensor:
    """Changes where this very tensor lives. A parameter stays one."""
    if isinstance(tensor, torch.nn.Parameter):
        vars(tensor)["_is_param"] = True  # PyTorch's mark for a parameter of another class
        tensor.__class__ = NpuTensor if on_npu else torch.nn.Parameter
    else:
        tensor.__class__ = NpuTensor if on_npu else torch.Tensor
    return tensor


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(part)


def _computed(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    is_single = args and getattr(args[0], "dtype", None) == torch.float32
    if func in _ROUNDED_TO_NEAREST and is_single and not {"dtype", "out"} & kwargs.keys():
        return func(args[0].double(), *args[1:], **kwargs).float()
    result = func(*args, **kwargs)
    if (func in _PRODUCTS or func in _SIGMOIDS) and not kwargs and not getattr(result, "requires_grad", True):
        if func in _SIGMOIDS and result.dtype == torch.float32:
            return 1 / (1 + torch.exp(-args[0].double()).float())
        if func in _PRODUCTS and result.dtype == torch.bfloat16 and _are_matrices(*args):
            result.copy_(torch.from_numpy(bf16_sum(*(each.detach().float().numpy() for each in args))))
    return result


def _are_matrices(left: torch.Tensor, right: torch.Tensor) -> bool:
    return left.dim() == right.dim() == 2 and right.numel() > 0
