"""What staging may know about a kernel's arguments: types and shapes, never contents."""

from typing import Any, NamedTuple

from simulator.isa.dtypes import BITS
from simulator.isa.layouts import LINEAR, dense_pitch, round_up


class TensorSpec(NamedTuple):
    dtype: str
    layout: str
    shape: tuple[int, ...]  # logical, with one or two axes
    pitch: int
    dynamic_axes: tuple[int, ...] = ()
    dynamic_pitch: bool = False

    def launch_values(self) -> list[int]:
        """Returns the sizes that reach the kernel at launch instead of being compiled in."""
        return [self.shape[axis] for axis in self.dynamic_axes] + [self.pitch] * self.dynamic_pitch

    def fully_dynamic(self) -> "TensorSpec":
        rank = len(self.shape)
        return self._replace(dynamic_axes=tuple(range(rank)), dynamic_pitch=rank == 2)

    def compiled_form(self) -> "TensorSpec":
        """Returns the part that a program is specialised on, with each run-time size blanked."""
        shape = tuple(0 if axis in self.dynamic_axes else size for axis, size in enumerate(self.shape))
        return self._replace(shape=shape, pitch=0 if self.dynamic_pitch or len(shape) == 1 else self.pitch)


class ScalarSpec(NamedTuple):
    dtype: str


class ConstantSpec(NamedTuple):
    """A value that the kernel is specialised on. It must be something that JSON can hold."""

    value: Any


class GroupSpec(NamedTuple):
    """A dataclass, tuple or list of arguments. Only a host script passes one, so it is never serialised."""

    kind: type
    keys: tuple[str, ...]  # how Python reaches each member: ".bias" or "[0]"
    members: tuple[Any, ...]  # their specs

    def build(self, values: list[Any]) -> Any:
        if issubclass(self.kind, tuple | list) and not hasattr(self.kind, "_fields"):
            return self.kind(values)
        return self.kind(**{key[1:]: value for key, value in zip(self.keys, values, strict=True)})


ArgumentSpec = TensorSpec | ScalarSpec | ConstantSpec | GroupSpec


def dense_tensor(dtype: str, layout: str, shape: tuple[int, ...]) -> TensorSpec:
    rows, cols = (1, *shape)[-2:]
    pitch = dense_pitch(layout, dtype, rows, cols)
    starts_on_bytes = BITS[dtype] == 4 and layout in LINEAR
    return TensorSpec(dtype, layout, tuple(shape), round_up(pitch, 2) if starts_on_bytes else pitch)


def spec_to_data(spec: ArgumentSpec) -> list[Any]:
    return [type(spec).__name__, *spec]


def spec_from_data(data: list[Any]) -> ArgumentSpec:
    kind: Any = {cls.__name__: cls for cls in (TensorSpec, ScalarSpec, ConstantSpec)}[data[0]]
    return kind(*(tuple(field) if isinstance(field, list) else field for field in data[1:]))
