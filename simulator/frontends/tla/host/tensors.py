"""`catlass.tla` on the host: a buffer together with the layout in which a kernel will see it."""

from numbers import Integral
from typing import TYPE_CHECKING, Any

from simulator.compiler.ir.arguments import TensorSpec, dense_tensor
from simulator.compiler.staging import trees
from simulator.compiler.staging.errors import describe, here
from simulator.frontends.host.observer import refusal
from simulator.frontends.tla import layout as shapes
from simulator.frontends.tla.numeric import TYPES, element_type, type_name
from simulator.frontends.tla.spaces import AddressSpace, LayoutTag
from simulator.isa.dtypes import storage_bits
from simulator.isa.layouts import LAYOUTS, LINEAR, SCALES

if TYPE_CHECKING:
    from simulator.frontends.host.arrays import HostArray

__all__ = ["from_dlpack", "make_fake_tensor"]

_element_type = element_type  # `from_dlpack` has a parameter of this name.


class HostTensor:
    """What `from_dlpack` and `make_fake_tensor` return. Only the first has an array behind it."""

    addrspace = "gm"

    def __init__(self, spec: TensorSpec, array: "HostArray | None" = None) -> None:
        self.spec, self.array, self.made_at = spec, array, here()[:1]
        self.dtype, self.layout_tag, self.origin_shape = spec.dtype, spec.layout, spec.shape
        self.element_type, self.coord = TYPES[spec.dtype], (0,) * len(spec.shape)
        size = shapes.as_pair(spec.shape, 1)
        geometry = shapes.Geometry(spec.layout, len(spec.shape), size, size, (0, 0), spec.pitch)
        self.shape = shapes.shape_tree(geometry, spec.dtype)
        self.stride = shapes.stride_tree(geometry, spec.dtype)

    @property
    def data_ptr(self) -> int:
        return self.array.data.ctypes.data if self.array else 0

    def mark_layout_dynamic(self, leading_dim: int | None = None) -> "HostTensor":
        """Leaves every size and the pitch to the launch, so that one compilation serves all shapes."""
        strides = list(trees.leaves(self.stride))
        if leading_dim is not None and (leading_dim, 1) not in enumerate(strides):
            raise refusal("usage.tla-leading-dim", got=describe(leading_dim), strides=str(self.stride))
        self.spec = self.spec.fully_dynamic()
        return self

    def mark_compact_shape_dynamic(self, mode: int, stride_order: Any = None) -> "HostTensor":
        """Leaves one size to the launch, and the pitch too if that size is part of it."""
        spec, modes = self.spec, list(range(len(list(trees.leaves(self.shape)))))
        if mode not in modes or stride_order is not None and sorted(stride_order) != modes:
            raise refusal("usage.tla-mode", modes=modes, shape=str(self.shape))
        axis = mode * len(spec.shape) // len(modes)
        in_pitch = len(spec.shape) == 2 and axis != LAYOUTS[spec.layout].pitch_axis
        self.spec = spec._replace(
            dynamic_axes=tuple(sorted({*spec.dynamic_axes, axis})),
            dynamic_pitch=spec.dynamic_pitch or in_pitch,
        )
        return self

    def __repr__(self) -> str:
        return f"Tensor({type_name(self.dtype)}, {self.layout_tag}, shape={self.shape}, stride={self.stride})"


def from_dlpack(
    tensor_dlpack: object,
    *,
    layout_tag: LayoutTag,
    origin_shape: Any = None,
    assumed_align: int | None = None,
    stream: int | None = -1,
    element_type: type | None = None,
) -> HostTensor:
    """Shares the memory of a torch tensor or a NumPy array. ColumnMajor reads it as its transpose."""
    from simulator.frontends.host.arrays import host_array

    array = host_array(tensor_dlpack, "tla.from_dlpack(...)")
    layout, dtype = _layout(layout_tag, "tla.from_dlpack"), array.dtype
    if element_type is not None:
        dtype = _element_type(element_type, "tla.from_dlpack", "element_type")
        if storage_bits(array.dtype) % storage_bits(dtype):  # Narrower elements may be packed in wider ones.
            raise refusal("usage.tla-element-width", given=type_name(array.dtype), wanted=type_name(dtype))
    if layout in SCALES and dtype != "f8e8m0":
        raise refusal("usage.tla-scale-type", layout=layout, type=type_name(dtype))
    if origin_shape is None:
        shape = array.shape[:: -1 if layout == "ColumnMajor" else 1]
    else:
        shape = _sizes(origin_shape, "origin_shape")
        if layout == "ColumnMajor" and shape == array.shape and array.strides == (1, shape[0]):
            array = array._replace(contiguous=True)  # a transposed view, which is what the tag describes
    return HostTensor(dense_tensor(dtype, layout, _require_rank(shape, layout)), array)


def make_fake_tensor(
    dtype: Any,
    shape: Any,
    stride: Any,
    *,
    layout_tag: LayoutTag | None = None,
    addrspace: Any = AddressSpace.gm,
    origin_shape: Any = None,
    coord: Any = None,
    assumed_align: int | None = None,
) -> HostTensor:
    """Describes a tensor for `tla.compile`, with no memory behind it."""
    layout = "RowMajor" if layout_tag is None else _layout(layout_tag, "tla.make_fake_tensor")
    size = _require_rank(_sizes(shape if origin_shape is None else origin_shape, "origin_shape"), layout)
    strides = _sizes(tuple(trees.leaves(stride)), "stride")
    if len(strides) != len(size) * (1 if layout in LINEAR else 2):
        raise refusal("usage.tla-strides", layout=layout, stride=str(stride), shape=str(shape))
    if str(addrspace) != "gm" or any(trees.leaves(coord or 0)):
        raise refusal("usage.tla-not-a-root")
    spec = dense_tensor(element_type(dtype, "tla.make_fake_tensor"), layout, size)
    if len(size) == 2:
        axis = LAYOUTS[layout].pitch_axis
        spec = spec._replace(pitch=strides[axis if layout in LINEAR else 2 * axis + 1])
    return HostTensor(spec)


def _layout(tag: object, function: str) -> str:
    if not isinstance(tag, LayoutTag):
        raise refusal("usage.tla-layout-tag", function=function, got=describe(tag))
    return tag.name


def _sizes(value: Any, parameter: str) -> tuple[int, ...]:
    parts = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(part, Integral) and 0 <= int(part) < 2**31 for part in parts):
        raise refusal("usage.tla-sizes", parameter=parameter, got=repr(value)[:60])
    return tuple(map(int, parts))


def _require_rank(shape: tuple[int, ...], layout: str) -> tuple[int, ...]:
    if len(shape) != 2 and (len(shape), layout) != (1, "RowMajor"):
        raise refusal("usage.tla-rank", shape=str(shape), layout=layout)
    return shape
