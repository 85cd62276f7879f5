"""The host's arrays in the machine's form: bytes that share the array's memory, and an element type."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from simulator.compiler.staging.errors import describe
from simulator.frontends.host.observer import refusal

__all__ = ["HostArray", "host_array"]

# NumPy, ml_dtypes and torch agree on these names, so none of them has to be imported to identify a type.
_DTYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float8_e4m3fn": "f8e4m3fn",
    "float8_e5m2": "f8e5m2",
    "float8_e8m0fnu": "f8e8m0",
    "float4_e2m1fn_x2": "u8",
}


class HostArray(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements
    data: np.ndarray  # the bytes from its first element to its last, gaps included
    contiguous: bool

    def dense_bytes(self, name: str) -> np.ndarray:
        if not self.contiguous:
            raise refusal(
                "usage.host-not-contiguous", name=name, shape=str(self.shape), strides=str(self.strides)
            )
        return self.data


def host_array(value: Any, name: str) -> HostArray:
    """Takes a NumPy array, a torch tensor, or any other DLPack array in host memory."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        dtype = _dtype(str(value.dtype).removeprefix("torch."), name)
        array = value.detach().view(getattr(torch, f"int{8 * value.element_size()}")).numpy()
    elif hasattr(value, "__dlpack__"):
        array = value if isinstance(value, np.ndarray) else np.from_dlpack(value)
        dtype = _dtype(str(array.dtype), name)
    else:
        raise refusal("usage.host-not-an-array", name=name, got=describe(value))
    shape, strides = array.shape, tuple(stride // array.itemsize for stride in array.strides)
    if any(stride < 0 and size > 1 for size, stride in zip(shape, strides, strict=True)):
        return HostArray(dtype, shape, strides, np.zeros(0, np.uint8), contiguous=False)
    span = (
        array.size
        and 1
        + sum((size - 1) * step for size, step in zip(shape, array.strides, strict=True)) // array.itemsize
    )
    flat = as_strided(array.view(f"u{array.itemsize}"), (span,), (array.itemsize,))
    return HostArray(dtype, shape, strides, flat.view(np.uint8), array.flags.c_contiguous)


def _dtype(given: str, name: str) -> str:
    if given not in _DTYPES:
        raise refusal("usage.host-dtype", name=name, dtype=given)
    return _DTYPES[given]
