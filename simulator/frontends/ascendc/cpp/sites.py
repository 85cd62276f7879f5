"""Stages one call of a C++ kernel, once for its place and the types of its operands.

The semantics see the call as they see one in Python, with run-time numbers. What they emit is compiled like
any scalar code, and runs whenever the program sends the site's number.
"""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from simulator.compiler.codegen import Generated, generate
from simulator.compiler.ir.program import Program
from simulator.compiler.ir.verify import verify
from simulator.compiler.staging.errors import call_at_stack_root, reject, statement
from simulator.compiler.staging.scalars import Scalar, as_value
from simulator.diagnostics import Location
from simulator.frontends.ascendc.cpp import sources, vector_functions
from simulator.frontends.ascendc.cpp.flags import CallState, KernelFacts
from simulator.frontends.ascendc.cpp.vocabulary import meaning_of
from simulator.frontends.ascendc.semantics.ascend950.params import STRUCTURES as STRUCTURES_950
from simulator.frontends.ascendc.semantics.enums import ENUMS, RoundMode, TPosition
from simulator.frontends.ascendc.semantics.matmul import Matmul
from simulator.frontends.ascendc.semantics.params import STRUCTURES, Params
from simulator.frontends.ascendc.semantics.queues import storage_at
from simulator.frontends.ascendc.semantics.state import on_950, unsupported
from simulator.frontends.ascendc.semantics.tensors import GlobalTensor, LocalTensor, space_of, tensor_at
from simulator.frontends.ascendc.semantics.values import DATA_TYPES, NARROW_FLOATS, PlainValue
from simulator.isa import dtypes
from simulator.isa.code import Op
from simulator.isa.declarations import require
from simulator.isa.formats import STORAGE
from simulator.machine import Kernel

_ENUMS = {name.lower(): enum for name, enum in ENUMS.items()}
_KINDS = (
    "type",
    "enum",
    "list",
    "element",
    "struct",
    "global",
    "unset",
    "local",
    "pointer",
    "matmul",
    "queue",
)


class Staged(NamedTuple):
    run: Generated
    words: int
    # The positions of the words that name an earlier result or an allocation, or hold an element's bits.
    handles: list[int]
    allocations: list[int]
    elements: list[tuple[int, Callable[[int], Any]]]
    result: str  # "nothing", "handle" or "reply"
    location: Location
    ops: list[Op]


class Site(NamedTuple):
    name: str
    description: str  # JSON: the operands, and what the call gives
    location: Location
    parts: tuple["Site", ...] = ()  # the steps of a vector function

    def staged(self, facts: KernelFacts, kernel: Kernel, core: str) -> Staged:
        program, operands, result = _staged(self, facts, core, sources.text_of(self.location[0].file))
        words = len(program.scalars), operands.handles, operands.allocations, operands.elements
        return Staged(generate(program, kernel, core), *words, result, self.location, program.body.ops)


@lru_cache(maxsize=1024)
def _staged(site: Site, facts: KernelFacts, core: str, text: str) -> tuple[Program, "_Operands", str]:
    """Each case runs the program anew. `text` is in the key, because names are read from the source."""
    state, token = CallState(facts), statement.set(site.location)
    operands, (tokens, result) = _Operands(state), json.loads(site.description)
    try:
        with state.activated():
            call_at_stack_root(_stage, site, operands, core, tokens, result != "nothing")
    finally:
        statement.reset(token)
    program = state.finish()
    verify(program._replace(body=program.body._replace(yields=[])))
    return program, operands, result


def _stage(site: Site, operands: "_Operands", core: str, tokens: list[Any], gives: bool) -> None:
    state, names = operands.state, sources.operand_names(site.name, site.location[0])
    with state.block(core) as body:
        if site.name == vector_functions.CALL:
            vector_functions.stage(tokens, site.parts, operands.handles)
        else:
            given = [
                operands.of(token, "".join(names[position : position + 1]))
                for position, token in enumerate(tokens)
            ]
            result = meaning_of(site.name)(*given)
            if gives:
                value = result.parts()[0] if hasattr(result, "parts") else as_value(result)
                state.scopes[0].block.yields.append(value.id)
    state.emit("on_core", [], [], [body], core=core)


@lru_cache(maxsize=4096)
def _element(dtype: str, bits: int) -> Any:
    """Returns a number as the scalar unit holds it."""
    if dtype in dtypes.INTEGERS:
        return dtypes.wrap(bits, dtype)
    return np.array([bits], np.int64).view(STORAGE[dtype])[:1]


def _type(name: str) -> Any:
    if name not in DATA_TYPES:
        raise unsupported({"f64": "double"}.get(name, name))
    return DATA_TYPES[name]


class _Operands:
    """Makes the operands that `include/dojo/call.h` describes. Each of their words is a launch value."""

    def __init__(self, state: CallState) -> None:
        self.state = state
        self.handles: list[int] = []
        self.allocations: list[int] = []
        self.elements: list[tuple[int, Callable[[int], Any]]] = []

    def of(self, token: Any, name: str = "") -> Any:
        if isinstance(token, list):
            require(token and token[0] in _KINDS, "it sent an unknown operand")
            return getattr(self, f"_{token[0]}")(name, *token[1:])
        return PlainValue(self.state.launch_value("i64")) if token == "int" else token

    def _word(self, dtype: str, positions: list[int] | None = None) -> Scalar:
        if positions is not None:
            positions.append(len(self.state.scalars))
        return Scalar(self.state.launch_value(dtype))

    def _type(self, name: str, dtype: str) -> Any:
        return _type(dtype)

    def _enum(self, name: str, kind: str, number: int) -> Any:
        if kind == "QuantModes":
            return number
        if (kind, number) == ("RoundMode", len(RoundMode)):
            raise unsupported("CAST_HYBRID")
        return _ENUMS[kind.lower()](number) if kind.lower() in _ENUMS else number

    def _list(self, name: str, _: str, *items: Any) -> list[Any]:
        return [self.of(item, name) for item in items]

    def _element(self, name: str, dtype: str) -> PlainValue:
        _type(dtype)
        dtype = "u8" if dtype in NARROW_FLOATS else dtype  # Nothing computes with such a number.
        self.elements.append((len(self.state.scalars), partial(_element, dtype)))
        return PlainValue(self.state.launch_value(dtype))

    def _struct(self, name: str, kind: str, *rest: Any) -> Params:
        known = STRUCTURES | STRUCTURES_950 if on_950() else STRUCTURES
        structure: Any = known.get(kind) or type(kind, (Params,), {"fields": {}})
        return structure.of(dict(self._fields(structure, rest)))

    def _fields(self, structure: type[Params], rest: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
        known = {field.replace("_", ""): field for field in structure.fields}
        for field, token in zip(rest[::2], rest[1::2], strict=True):
            yield (
                known.get(field.lower()) or re.sub(r"(?<=.)(?=[A-Z])", "_", field).lower(),
                self.of(token, field),
            )

    def _global(self, name: str, dtype: str, memory: str, bypasses_l2: int = 0) -> GlobalTensor:
        _type(dtype)
        tensor = GlobalTensor().changed(name=name or GlobalTensor.name, element=dtype)
        tensor.bypasses_l2 = bool(bypasses_l2)
        buffer = self._word("i32", self.allocations if memory == "device" else None)
        offset = self._word("i64") + self._word("i64")
        if memory == "host":
            raise reject("invalid-kernel.cpp-host-pointer", name=tensor.name)
        return tensor if memory == "null" else tensor.changed(buffer=buffer, offset=offset)

    def _unset(self, name: str, dtype: str) -> LocalTensor:
        return LocalTensor(_type(dtype)).changed(name=name or LocalTensor.name)

    def _local(self, name: str, dtype: str, position: int) -> LocalTensor:
        place = {"position": TPosition(position), "space": space_of(TPosition(position))}
        return self._unset(name, dtype).changed(
            **place, buffer=self._word("i32", self.handles), offset=self._word("i64")
        )

    def _pointer(self, name: str, dtype: str, position: int) -> LocalTensor:
        tensor = tensor_at(TPosition(position), self._word("i64"), _type(dtype))
        return tensor.changed(name=name or tensor.name)

    def _matmul(self, name: str, _: str) -> Matmul:
        return Matmul.at(self._word("i32", self.handles))

    def _queue(self, name: str, _: str, source: int, target: int, depth: int) -> Any:
        return storage_at(TPosition(source), TPosition(target), depth, name, self._word("i32", self.handles))
