"""Lays a case's arrays out as the bytes of global memory, and reads them back."""

from functools import cached_property

import numpy as np

from simulator.compiler.ir.arguments import TensorSpec
from simulator.isa.dtypes import FP4, INTEGERS, size_of
from simulator.isa.formats import STORAGE, decode, encode, pack_nibbles, unpack_nibbles
from simulator.isa.layouts import LAYOUTS, axes_of, ceil_div, element_offset, round_up

_NATIVE = INTEGERS | {"f16", "f32"}  # NumPy has these types itself.


def to_raw(values: object, dtype: str) -> np.ndarray:
    """Rounds values to a type. An array that already has the type's storage is taken bit for bit."""
    array = np.asarray(values)
    if array.dtype == STORAGE[dtype]:
        return array
    with np.errstate(over="ignore"):  # What is too large becomes infinity, as on the chip.
        return array.astype(STORAGE[dtype]) if dtype in _NATIVE else encode(array.astype(np.float32), dtype)


def to_values(raw: np.ndarray, dtype: str) -> np.ndarray:
    return raw if dtype in _NATIVE else decode(raw, dtype)


class Placement:
    """Where the elements of one tensor lie."""

    def __init__(self, spec: TensorSpec) -> None:
        self.spec = spec
        self.rows, self.columns = (1, *spec.shape)[-2:]
        if len(spec.shape) == 1 or not self.rows * self.columns:
            self.length = self.rows * self.columns
        else:
            axis = LAYOUTS[spec.layout].pitch_axis
            block = axes_of(spec.layout, spec.dtype, spec.pitch)[axis].block
            self.length = ceil_div(spec.shape[axis], block) * spec.pitch
        self.has_gaps = self.length != self.rows * self.columns
        if spec.dtype in FP4:
            self.length = round_up(self.length, 2)

    @cached_property
    def offsets(self) -> np.ndarray | slice:
        spec = self.spec
        if len(spec.shape) == 1 or (spec.layout == "RowMajor" and not self.has_gaps):
            return slice(self.rows * self.columns)
        rows, columns = np.ogrid[: self.rows, : self.columns]
        return element_offset(spec.layout, spec.dtype, spec.pitch, rows, columns).ravel()

    def blank(self) -> np.ndarray:
        return self.pack(np.zeros(self.spec.shape, STORAGE[self.spec.dtype]))

    def pack(self, raw: np.ndarray) -> np.ndarray:
        flat = np.zeros(self.length, raw.dtype)
        flat[self.offsets] = raw.ravel()
        return pack_nibbles(flat) if self.spec.dtype in FP4 else flat.view(np.uint8)

    def unpack(self, memory: np.ndarray) -> np.ndarray:
        dtype = self.spec.dtype
        flat = unpack_nibbles(memory) if dtype in FP4 else memory.view(STORAGE[dtype])
        return flat[self.offsets].reshape(self.spec.shape)

    def elements_among(self, marked: np.ndarray) -> np.ndarray:
        """Turns a mark on each byte into a mark on each element that has such a byte."""
        if not marked.any():
            return np.zeros(self.spec.shape, bool)
        dtype = self.spec.dtype
        flat = marked.repeat(2) if dtype in FP4 else marked.reshape(-1, size_of(dtype)).max(axis=1)
        return flat[self.offsets].reshape(self.spec.shape)

    def gaps(self) -> np.ndarray:
        """Marks the bytes that belong to no element."""
        ones = np.full(self.rows * self.columns * size_of(self.spec.dtype), 0xF, np.uint8)
        return self.pack(ones.view(STORAGE[self.spec.dtype])) == 0

    def byte_of(self, index: tuple[int, ...]) -> int:
        spec = self.spec
        offset = index[0] if len(index) == 1 else element_offset(spec.layout, spec.dtype, spec.pitch, *index)
        return offset // 2 if spec.dtype in FP4 else offset * size_of(spec.dtype)
