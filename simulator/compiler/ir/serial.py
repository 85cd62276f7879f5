"""A `Program` as JSON, and back. Reading checks the shape of untrusted data; `verify` checks its sense."""

from typing import Any

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.program import FORMAT_VERSION, Program
from simulator.diagnostics import Line, Location
from simulator.errors import fault
from simulator.isa.code import Block, Op, View
from simulator.isa.declarations import Buffer, CrossFlag, Flag, Mutex, malformed

MAX_DEPTH = 32
MAX_OPS = 100_000
MAX_TEXT = 1000


def to_data(program: Program) -> dict[str, Any]:
    """Returns what `json.dumps` can write. Named tuples become lists."""
    return {"version": FORMAT_VERSION, **program._asdict(), "constants": list(program.constants.items())}


def from_data(data: Any) -> Program:
    try:
        return _Reader().program(data)
    except (KeyError, TypeError, ValueError) as error:
        raise malformed(f"{type(error).__name__}: {error}"[:200]) from None


def _exact(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise TypeError(f"expected {kinds[0].__name__}, got {type(value).__name__}")
    if (type(value) is int and abs(value) >> 64) or (type(value) is str and len(value) > MAX_TEXT):
        raise ValueError("a number or a text is too long")
    return value


def _all(values: Any, kind: type) -> list[Any]:
    return [_exact(value, kind) for value in _exact(values, list)]


def _record(values: Any, *kinds: type) -> list[Any]:
    return [_exact(value, kind) for value, kind in zip(_exact(values, list), kinds, strict=True)]


def read_location(data: Any) -> Location:
    return tuple(Line(*_record(line, str, int)) for line in _exact(data, list)[:MAX_DEPTH])


class _Reader:
    def __init__(self) -> None:
        self.ops = 0

    def program(self, data: Any) -> Program:
        if _exact(data, dict)["version"] != FORMAT_VERSION:
            raise ValueError("unknown format version")
        buffers = [_record(buffer, str, str, str, int, int, list) for buffer in _all(data["buffers"], list)]
        return Program(
            name=_exact(data["name"], str),
            dialect=_exact(data["dialect"], str),
            chip=_exact(data["chip"], str),
            types=_all(data["types"], str),
            constants={_exact(k, int): _exact(v, int, float) for k, v in _all(data["constants"], list)},
            scalars=_all(data["scalars"], int),
            buffers=[Buffer._make([*fields, read_location(location)]) for *fields, location in buffers],
            mutexes=[Mutex(*_record(mutex, str, int)) for mutex in _all(data["mutexes"], list)],
            flags=[Flag(*_record(flag, str, str, str)) for flag in _all(data["flags"], list)],
            cross_flags=[
                CrossFlag(*_record(flag, str, int, bool)) for flag in _all(data["cross_flags"], list)
            ],
            body=self.block(data["body"], 0),
            paired_vectors=_exact(data.get("paired_vectors", 2), int),
        )

    def block(self, data: Any, depth: int) -> Block:
        if depth > MAX_DEPTH:
            raise fault("limit-exceeded.nesting", limit=MAX_DEPTH)
        params, ops, yields = _record(data, list, list, list)
        return Block(_all(params, int), [self.op(op, depth) for op in ops], _all(yields, int))

    def op(self, data: Any, depth: int) -> Op:
        self.ops += 1
        if self.ops > MAX_OPS:
            raise fault("limit-exceeded.ops", limit=MAX_OPS)
        name, args, results, attrs, blocks, location = _record(data, str, list, list, dict, list, list)
        return Op(
            name,
            _all(args, int),
            _all(results, int),
            {key: self.attribute(attrs[key], legal) for key, legal in OPS[name].attrs.items()},
            [self.block(block, depth + 1) for block in blocks],
            read_location(location),
        )

    @staticmethod
    def attribute(value: Any, legal: Any) -> Any:
        if legal is View:
            return View(*_record(value, str, str, str, str, bool))
        if legal is tuple:
            return tuple(_all(value, int))
        if isinstance(legal, type):
            return _exact(value, legal)
        return legal[legal.index(_exact(value, int, str, type(None)))]
