"""`Struct`: numbers that the host fills in and a kernel reads at run time, such as its tiling."""

from collections.abc import Iterator
from operator import index
from typing import Any, ClassVar, Self

from simulator.compiler.staging import builder
from simulator.compiler.staging.errors import describe, suggestion
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.ascendc.semantics.state import refuse, require_same_block, state
from simulator.frontends.ascendc.semantics.values import DataType, Numeric, plain_value, short_name
from simulator.isa.dtypes import INTEGERS, wrap

__all__ = ["Field", "Struct", "StructField"]


class _Member:
    default: Any

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, struct: "Struct | None", owner: type) -> Any:
        if struct is None:
            return self
        if self.name not in struct._values:
            raise refuse("field-unset", owner=owner.__name__, name=self.name)
        value = struct._values[self.name]
        return value.create_local() if isinstance(value, Struct) and builder.active.get() else value


class Field(_Member):
    """A number in a `Struct`."""

    def __init__(
        self, dtype: DataType, default: Any = None, name: str | None = None, enum: str | None = None
    ) -> None:
        if dtype.name == "float16":
            raise refuse("field-type", owner="Field", name="dtype", got=dtype.name)
        self.element, self.default = short_name(dtype), default

    def convert(self, value: Any) -> Any:
        """Raises `TypeError` for what the field cannot hold."""
        if not builder.active.get():
            return wrap(index(value), self.element) if self.element in INTEGERS else float(value)
        if not isinstance(value, Numeric):
            raise TypeError
        return plain_value(value, self.element)


class StructField(_Member):
    """One `Struct` inside another. A kernel that reads it gets a copy."""

    def __init__(self, struct_cls: type["Struct"], default: Any = None, name: str | None = None) -> None:
        self.kind, self.default = struct_cls, struct_cls() if default is None else default

    def convert(self, value: Any) -> "Struct":
        if not isinstance(value, self.kind):
            raise TypeError
        return value.create_local()


class Struct(Staged):
    """Subclass it with a `Field` for each number, and pass an instance as one argument of a kernel."""

    struct_fields: ClassVar[dict[str, Field | StructField]] = {}
    _values: dict[str, Any]
    _home: builder.Scope | None

    def __init_subclass__(cls, pack: int = 8) -> None:
        cls.struct_fields = {name: f for name, f in vars(cls).items() if isinstance(f, Field | StructField)}

    def __init__(self, **fields: Any) -> None:
        in_kernel = builder.active.get()
        vars(self).update(_values={}, _home=state().scopes[-1] if in_kernel else None)
        defaults = {} if in_kernel else {name: field.default for name, field in self.struct_fields.items()}
        for name, value in (defaults | fields).items():
            if value is None:
                raise refuse("fields", owner=type(self).__name__, names=list(self.struct_fields))
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        owner, names = type(self).__name__, list(self.struct_fields)
        if name not in names:
            raise refuse("field", help=suggestion(name, names), owner=owner, name=name, names=names)
        if builder.active.get():
            require_same_block(self._home, f"{owner}.{name} = …")
        try:
            self._values[name] = self.struct_fields[name].convert(value)
        except (TypeError, ValueError):
            raise refuse("field-type", owner=owner, name=name, got=describe(value)) from None

    def _members(self) -> dict[str, Any]:
        return dict(sorted(self._values.items()))

    def create_local(self) -> Self:
        """Returns a copy."""
        return type(self)(**self._members())

    def signature(self) -> str:
        return f"{type(self).__name__}({', '.join(self._members())})"

    def parts(self) -> list[Value]:
        return [part for member in self._members().values() for part in member.parts()]

    def with_parts(self, parts: Iterator[Value]) -> Self:
        return type(self)(**{name: member.with_parts(parts) for name, member in self._members().items()})
