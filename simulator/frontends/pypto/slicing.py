"""`x[...]` and `x[...] = y`. Unlike Python's, a slice keeps its size where it overruns an edge."""

from typing import Any

from simulator.frontends.pypto import indexing, shaping
from simulator.frontends.pypto.state import refuse, unsupported
from simulator.frontends.pypto.symbolic import SymInt, node_of
from simulator.frontends.pypto.tensor import Tensor, operand


def read(tensor: Tensor, key: Any) -> Tensor:
    if _is_everything(key):
        return tensor
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        return indexing.gather(tensor, key.start, key.stop)
    parts = _by_axis(tensor, key)
    starts, sizes = [], []
    for part, size in zip(parts, tensor.shape, strict=True):
        start, stop = (part.start, part.stop) if isinstance(part, slice) else (part, part + 1)
        starts.append(0 if start is None else start)
        sizes.append((size if stop is None else stop) - starts[-1])
    result = shaping.view(tensor, sizes, starts)
    kept = [size for size, part in zip(result.sizes, parts, strict=True) if isinstance(part, slice)]
    return result if len(kept) == len(parts) else shaping.reshape(result, kept)


def write(tensor: Tensor, key: Any, value: Tensor) -> None:
    if _is_everything(key):
        return shaping.move(tensor, value)
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        raise unsupported("Tensor[dim:index] = ...")
    parts = _by_axis(tensor, key)
    starts = []
    for part, size in zip(parts, tensor.shape, strict=True):
        if not isinstance(part, slice):
            starts.append(part)
        elif part.start is not None:
            starts.append(part.start)  # As with the vendor, the value's size is what is written.
        elif part.stop is None or node_of(part.stop) == node_of(size):
            starts.append(0)
        else:  # The vendor would start at `stop - size`, in front of the tensor.
            raise refuse("open-start", name=tensor.name)
    sliced = [isinstance(part, slice) for part in parts]
    if not all(sliced) and sum(sliced) == operand("assemble", value).dim:
        sizes = iter(value.sizes)
        value = shaping.reshape(value, [next(sizes) if is_slice else 1 for is_slice in sliced])
    return shaping.assemble(value, starts, tensor)


def _is_everything(key: Any) -> bool:
    parts = key if isinstance(key, tuple) else (key,)
    return all(isinstance(p, slice) and p.start is p.stop is p.step is None for p in parts)


def _by_axis(tensor: Tensor, key: Any) -> list[Any]:
    parts, rank = list(key) if isinstance(key, tuple) else [key], operand("[]", tensor).dim
    dots = next((position for position, part in enumerate(parts) if part is ...), len(parts))
    parts[dots : dots + 1] = [slice(None)] * (rank - len(parts) + (dots < len(parts)))
    plain = [p.step in (None, 1) if isinstance(p, slice) else isinstance(p, SymInt) for p in parts]
    if len(parts) != rank or not all(plain):
        raise refuse("subscript", name=tensor.name, rank=rank)
    if not any(isinstance(part, slice) for part in parts):
        raise unsupported("Tensor[i, j] (GetTensorData, SetTensorData)")

    def counted(index: Any, size: SymInt) -> Any:
        return index + size if isinstance(index, int) and index < 0 else index

    return [
        slice(counted(p.start, size), counted(p.stop, size)) if isinstance(p, slice) else counted(p, size)
        for p, size in zip(parts, tensor.shape, strict=True)
    ]
