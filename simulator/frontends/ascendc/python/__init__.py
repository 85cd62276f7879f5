"""Ascend C in Python: the vocabulary of pyasc 1.1.1, for Atlas A2."""

from typing import Any

from simulator.frontends.ascendc.python import compile_time, missing
from simulator.frontends.ascendc.python.summaries import SUMMARIES, TYPE_SUMMARIES
from simulator.frontends.ascendc.semantics import params, queues, tensors, values, vocabulary
from simulator.frontends.ascendc.semantics.enums import ENUMS
from simulator.frontends.ascendc.semantics.missing import Missing
from simulator.frontends.missing import module_getattr


def _named(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


# By the heading under which the manual lists them.
GROUPS: dict[str, dict[str, Any]] = {
    "values": {
        **_named(values, "DataType number ceildiv"),
        **_named(compile_time, "ConstExpr static_assert static_range"),
        "range": compile_time.run_time_range,
        **values.TYPE_NAMES,
    },
    "memory": _named(tensors, "GlobalAddress GlobalTensor LocalTensor LocalTensorAuto LocalMemAllocator")
    | _named(queues, "TPipe TQue TQueBind TBuf get_tpipe_ptr"),
    **vocabulary.GROUPS,
    "parameters": params.STRUCTURES | {"FixpipeConfig": params.FixpipeConfig},
    "enumerations": ENUMS,
    "unsupported": {name: Missing(f"asc.{name}") for name in missing.NAMES},
}
_VOCABULARY = {name: thing for group in GROUPS.values() for name, thing in group.items()}
for _name, _summary in (SUMMARIES | TYPE_SUMMARIES).items():
    _VOCABULARY[_name].__doc__ = _summary

__all__ = list(_VOCABULARY)
__getattr__ = module_getattr(_VOCABULARY)
