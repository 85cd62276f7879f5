"""`pypto.Tensor`: an annotation, or a variable of the kernel."""

from collections.abc import Callable, Collection, Sequence
from math import prod
from numbers import Integral
from typing import Any

from simulator.compiler.ir.verify_tensors import MAX_ELEMENTS, MAX_RANK
from simulator.compiler.staging.builder import Scope, active
from simulator.compiler.staging.errors import describe, here
from simulator.compiler.staging.folding import Value
from simulator.frontends.pypto.settings import fusion_scope, setting
from simulator.frontends.pypto.state import refuse, state, unsupported
from simulator.frontends.pypto.symbolic import SymbolicScalar, SymInt, static_size
from simulator.frontends.pypto.types import IR_TYPES, VENDOR_TYPES, DataType, TileOpFormat

__all__ = ["Tensor", "tensor"]

Shape = tuple[int, ...]


class Tensor:
    def __init__(
        self, shape: Any = None, dtype: DataType | None = None, name: str = "", format: Any = None, *_: Any
    ) -> None:
        self.declared: list[Any] = list(shape or ())
        self.declared_dtype, self.format = dtype, format or TileOpFormat.TILEOP_ND
        self.number: int | None = None
        self.sizes: Shape = ()
        self.type = "f32"
        self.is_argument = False
        self._argument: dict[str, Any] = {}  # the attributes of the op that made it one
        self.data: Any = None  # what `from_torch` was given
        self.unrounded: tuple[Scope, Tensor] | None = None  # see `elementwise.widened`
        self._name, self._named = name, list[dict[str, Any]]()
        if active.get() and shape and all(isinstance(size, SymInt) for size in shape):
            self.define("declare", [], checked_shape(shape), ir_type(self.dtype), label=name or "tensor")

    def __class_getitem__(cls, parts: Any) -> "Tensor":
        parts = parts if isinstance(parts, tuple) else (parts,)

        def given(kind: Any) -> Any:
            return next((part for part in parts if isinstance(part, kind)), None)

        return cls(given(list | tuple), given(DataType), "", given(TileOpFormat))

    def define(
        self, op: str, inputs: Sequence["Tensor"], sizes: Shape, type: str, /, **attrs: Any
    ) -> "Tensor":
        kernel = state()
        self.number, self.sizes, self.type = kernel.tensors, checked_shape(sizes), type
        self._name = attrs.pop("label", op)
        kernel.tensors += 1
        self._named = [self.emit(op, inputs, **attrs)]
        return self

    def become_argument(self, name: str, sizes: Shape, type: str) -> "Tensor":
        buffer = state().add_tensor_argument(name, here())
        self.define("argument", [], sizes, type, buffer=buffer, bypasses_l2=False, label=name)
        self._argument = self._named[0]
        self.is_argument, self.declared = True, list(self.sizes)
        return self

    def require_fit(self, name: str, shape: Shape, type: str) -> None:
        """Refuses an argument that contradicts this annotation."""
        if self.format is not TileOpFormat.TILEOP_ND or type not in VENDOR_TYPES:
            raise unsupported(str(self.format) if type in VENDOR_TYPES else type)
        is_open = not self.declared or self.declared[-1] is ...
        sizes = [size for size in self.declared if size is not ...]
        fits = (len(sizes) <= len(shape) if is_open else len(sizes) == len(shape)) and all(
            size in (actual, -1) for size, actual in zip(sizes, shape, strict=False) if isinstance(size, int)
        )
        if not fits or (self.declared_dtype and ir_type(self.declared_dtype) != type):
            written = ", ".join(
                str(getattr(size, "name", "..." if size is ... else size)) for size in self.declared
            )
            wanted = f"[{written}] {self.dtype.name if self.declared_dtype else ''}".strip()
            raise refuse("argument", name=name, wanted=wanted, got=f"{[*shape]} {VENDOR_TYPES[type].name}")

    def emit(
        self, op: str, inputs: Sequence["Tensor"], args: Sequence[Value] = (), **attrs: Any
    ) -> dict[str, Any]:
        """Emits an op that sets this tensor, and returns its attributes."""
        tile, self.unrounded = setting("vec").sizes, None
        result = {"result": self.number, "label": self._name, "shape": self.sizes, "dtype": self.type}
        how = {"tile": tile if all(size > 0 for size in tile) else (), "scope": fusion_scope()}
        numbers = tuple(each.number for each in inputs)
        state().emit(f"tensor_{op}", args, inputs=numbers, **(result | how | attrs))
        return state().scopes[-1].block.ops[-1].attrs

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = name
        while self._named:  # Only its first name is shown.
            self._named.pop()["label"] = name

    @property
    def shape(self) -> list[Any]:
        return list(self.declared or self.sizes)

    @property
    def valid_shape(self) -> list[SymbolicScalar]:
        names = [f"{self.name}.valid_shape[{axis}]" for axis in range(self.dim)]
        return [SymbolicScalar.of(("extent", name, self.number, axis)) for axis, name in enumerate(names)]

    @property
    def dim(self) -> int:
        return len(self.shape)

    @property
    def id(self) -> int:
        return id(self)

    @property
    def dtype(self) -> DataType:
        return self.declared_dtype or VENDOR_TYPES[self.type]

    def __repr__(self) -> str:
        return f"Tensor({self.shape}, {self.dtype.name}, {self.name!r})"

    def set_cache_policy(self, policy: Any, value: bool) -> None:
        """Changes only the cycles of an argument's copies, in the whole kernel."""
        if self._argument:
            self._argument["bypasses_l2"] = bool(value)

    # `methods.py` sets these, the operators and the other methods, since their modules import this one.
    move: Callable[["Tensor"], None]
    assemble: Callable[["Tensor", Sequence[SymInt]], None]
    fill_: Callable[[float], "Tensor"]
    triu_: Callable[..., "Tensor"]
    tril_: Callable[..., "Tensor"]
    __hash__: Any = None  # because `==` compares elements

    def __pos__(self) -> "Tensor":
        return self

    def __bool__(self) -> bool:
        """`max(a, b)` or `a if a > b else b` would otherwise choose without looking at any element."""
        if self.type == "i1":
            raise refuse("condition", got="Tensor")
        return True

    def __iter__(self) -> Any:
        """Without this, Python would index for ever, since a view may lie past the end."""
        raise refuse("tensor-iteration")


tensor = Tensor


def new_tensor(op: str, inputs: Sequence[Tensor], sizes: Shape, type: str, /, **attrs: Any) -> Tensor:
    return Tensor().define(op, inputs, sizes, type, **attrs)


def operand(op: str, value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        raise refuse("not-a-tensor", op=op, got=describe(value))
    state()
    if value.number is None:
        raise refuse("empty-tensor", op=op)
    if value.format is not TileOpFormat.TILEOP_ND:
        raise unsupported(str(value.format))
    return value


def ir_type(dtype: Any) -> str:
    if not isinstance(dtype, DataType):
        raise refuse("not-a-dtype", got=describe(dtype))
    if not (short := IR_TYPES.get(dtype)):
        raise unsupported(dtype.name)
    return short


def checked_shape(shape: Sequence[SymInt]) -> Shape:
    sizes = tuple(map(static_size, shape))
    if not (0 < len(sizes) <= MAX_RANK and min(sizes) > 0 and prod(sizes) <= MAX_ELEMENTS):
        raise refuse("shape", shape=str(list(sizes))[:100], rank=MAX_RANK)
    return sizes


def axis_of(op: str, dim: int, rank: int) -> int:
    if not isinstance(dim, Integral) or not -rank <= dim < rank:
        raise refuse("axis", op=op, dim=describe(dim), rank=rank)
    return int(dim % rank)


def require_type(op: str, tensor: Tensor, types: Collection[str]) -> None:
    if operand(op, tensor).type not in types:
        raise refuse(
            "operand-type", op=op, got=tensor.dtype.name, types=[VENDOR_TYPES[t].name for t in types]
        )


def require_same_type(op: str, first: Tensor, *others: Tensor) -> None:
    for other in others:
        if other.type != first.type:
            raise refuse("types-differ", op=op, first=first.dtype.name, second=other.dtype.name)
