"""What each call of the C++ headers means. Most are the semantics' function of the same name."""

from collections.abc import Callable
from typing import Any

from simulator.compiler.staging.errors import statement
from simulator.frontends.ascendc.cpp import matmul
from simulator.frontends.ascendc.cpp.sources import declared_name
from simulator.frontends.ascendc.semantics import params, queues, system
from simulator.frontends.ascendc.semantics.high_level import CALLS as LIBRARY
from simulator.frontends.ascendc.semantics.state import emit, index
from simulator.frontends.ascendc.semantics.tensors import LocalTensor, tensor_at
from simulator.frontends.ascendc.semantics.vocabulary import CPP_ONLY, FUNCTIONS

_SHARED = FUNCTIONS | CPP_ONLY


def _named(thing: Any) -> Any:
    """Gives a new buffer or queue the name that its line gives it."""
    if name := declared_name(statement.get()[0]):
        thing.adopt_name(name)
    return thing


def _init_buffer(queue: Any, count: Any, size: Any) -> None:
    queue.give_memory(count, size)


def _reset() -> None:
    emit("queue_reset")
    system.init_soc_state()


def _fixpipe(*operands: Any) -> None:
    _SHARED["fixpipe"](*operands[:-1], params.FixpipeConfig(operands[-1]))


def _local_tensor(position: Any, address: Any, count: Any, dtype: Any) -> LocalTensor:
    return _named(LocalTensor(dtype, position, address, count))


def _on_chip(position: Any, address: Any, dtype: Any) -> LocalTensor:
    return tensor_at(position, index(address), dtype)


# The calls that differ from their function in name or in operands.
_OWN: dict[str, Callable[..., Any]] = {
    "LocalTensor": _local_tensor,
    "TQueBind": lambda source, target, depth: _named(queues.storage_at(source, target, depth)),
    "InitBuffer": _init_buffer,
    "Reset": _reset,
    "Fixpipe": _fixpipe,
    "SetVectorMask": lambda high, low: system.set_vector_mask(high, low, dtype=None, mode=None),
    "DataCacheCleanAndInvalid": lambda tensor, lines, memory: _SHARED["data_cache_clean_and_invalid"](
        lines, tensor, memory
    ),
    "Compares": _SHARED["compare_scalar"],
    "MulAddRelu": _SHARED["fused_mul_add_relu"],
    **{name: _SHARED[f"bitwise_{name.lower()}"] for name in ("And", "Or", "Not")},
    **LIBRARY,
    **matmul.VOCABULARY,
    # Raw pointers.
    "Load": lambda tensor: tensor.changed(name="*pointer").get_value(0),
    "Store": lambda tensor, value: tensor.changed(name="*pointer").set_value(0, value),
    "LoadOnChip": lambda position, address, dtype: _on_chip(position, address, dtype).get_value(0),
    "StoreOnChip": lambda position, address, value: _on_chip(
        position, address, value.element_type()
    ).set_value(0, value),
    "DumpOnChip": lambda position, address, dtype, *rest: system.dump_tensor(
        _on_chip(position, address, dtype), *rest
    ),
    "Wait": lambda: 0,
}
_BY_LETTERS = {name.replace("_", "").replace("adv.", ""): function for name, function in _SHARED.items()}


def meaning_of(name: str) -> Callable[..., Any]:
    """A name that starts with a dot is a method of its first operand."""
    if not name.startswith("."):
        return _OWN.get(name) or _BY_LETTERS[name.lower()]

    def method(owner: Any, *operands: Any) -> Any:
        (found,) = (
            each for each in dir(owner) if each.replace("_", "") == name[1:].lower() and each[0] != "_"
        )
        return getattr(owner, found)(*operands)

    return method
