"""What each call of the C++ headers means. Most are the semantics' function of the same name."""

from collections.abc import Callable
from typing import Any

from simulator.compiler.staging.errors import statement
from simulator.frontends.ascendc.cpp import matmul
from simulator.frontends.ascendc.cpp.sources import declared_name, is_in_open_loop
from simulator.frontends.ascendc.semantics import params, queues, system
from simulator.frontends.ascendc.semantics.ascend950.vocabulary import CALLS as ASCEND_950
from simulator.frontends.ascendc.semantics.enums import Hardware, TPosition
from simulator.frontends.ascendc.semantics.high_level import CALLS as LIBRARY
from simulator.frontends.ascendc.semantics.sharing import load_shared
from simulator.frontends.ascendc.semantics.state import caveat, emit, index, runs_on
from simulator.frontends.ascendc.semantics.tensors import LocalMemAllocator, LocalTensor, space_of, tensor_at
from simulator.frontends.ascendc.semantics.values import DATA_TYPES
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


def _get_value(tensor: Any, position: Any) -> Any:
    if tensor.space == "gm" and is_in_open_loop(statement.get()[0]):
        return load_shared(tensor, position, uncached=False, in_loop=True)
    return tensor.get_value(position)


def _reserve_pool(position: Any, size: Any) -> Any:
    pool = LocalMemAllocator(Hardware[space_of(position).upper()]).alloc(position, DATA_TYPES["u8"], size)
    pool.adopt_name("TBufPool")
    return pool.get_phy_addr()


def _transpose_at(dst: Any, src: Any, parameters: Any, dtype: Any) -> None:
    sides = ([_on_chip(TPosition.VECCALC, address, dtype) for address in side] for side in (dst, src))
    _SHARED["trans_data_to_5hd"](*sides, parameters)


def _threads(job: Any, count: Any) -> None:
    if runs_on("vector", "asc_vf_call"):
        emit("native_simt", [index(job), index(count)])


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
    **ASCEND_950,
    **matmul.VOCABULARY,
    "InitBufHandle": lambda queue, *place: queue.place_buffer(*place),
    "InitBufPool": _reserve_pool,
    "DeQueInPlace": lambda queue, tensor: queue.deque_in_place(tensor),
    "TransposeAt": _transpose_at,
    ".GetValue": _get_value,
    "Poll": lambda tensor: load_shared(tensor, 0, uncached=True, in_loop=True),
    "ReadGmByPassDCache": lambda tensor: load_shared(tensor, 0, True, is_in_open_loop(statement.get()[0])),
    # Raw pointers.
    "Load": lambda tensor: _get_value(tensor.changed(name="*pointer"), 0),
    "Store": lambda tensor, value: tensor.changed(name="*pointer").set_value(0, value),
    "DumpOnChip": lambda position, address, dtype, *rest: system.dump_tensor(
        _on_chip(position, address, dtype), *rest
    ),
    "Wait": lambda: 0,
    "UnsetEventId": lambda: caveat("uninitialized-read.cpp-event-id", "eventID"),
    "Threads": _threads,
}
_BY_LETTERS = {name.replace("_", "").replace("adv.", ""): function for name, function in _SHARED.items()}


def meaning_of(name: str) -> Callable[..., Any]:
    """A name that starts with a dot is a method of its first operand."""
    if name in _OWN or not name.startswith("."):
        return _OWN.get(name) or _BY_LETTERS[name.lower()]

    def method(owner: Any, *operands: Any) -> Any:
        (found,) = (
            each for each in dir(owner) if each.replace("_", "") == name[1:].lower() and each[0] != "_"
        )
        return getattr(owner, found)(*operands)

    return method
