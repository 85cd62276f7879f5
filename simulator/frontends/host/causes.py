"""Turns a host script's Python exception into a diagnostic, when its cause is a known one."""

import re
from traceback import walk_tb
from types import CodeType

from simulator.compiler.execution import run
from simulator.diagnostics import Diagnostic
from simulator.frontends.missing import failed_lookup, lack_behind

__all__ = ["cause_of"]

_STAND_INS = ("torch_npu", "torch_npu.npu", "simulator.frontends.host.npu")
_REMOVED_FROM_TLA = ("initialize", "finalize", "get_aicore_num", "utils")  # as of 2.1.0
_DECODING_ERROR = re.compile("can't decode|Non-UTF-8 code")  # up to Python 3.13, and after
_VENDOR_FILES = ("merged_swimlane.json", "CostModelSimulationOutput")  # PyPTO's


def _vendor_file(error: Exception) -> str | None:
    """Returns the vendor's output file that the error or the failing function mentions, if any."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    texts = [str(each) for each in (error, *frames[-1].f_code.co_consts) if not isinstance(each, CodeType)]
    paths = [text for text in texts if "\n" not in text]  # not a docstring
    return next((name for name in _VENDOR_FILES if any(name in path for path in paths)), None)


def cause_of(error: Exception) -> Diagnostic | None:
    if any(frame.f_code is run.__code__ for frame, _ in walk_tb(error.__traceback__)):
        return Diagnostic("internal-error.exception", {"error": repr(error)})
    if isinstance(error, ModuleNotFoundError) and error.name == "torch":
        return Diagnostic("usage.run-needs-torch", {})
    if isinstance(error, SyntaxError) and _DECODING_ERROR.search(str(error)):
        return Diagnostic("usage.run-encoding", {"file": error.filename})
    if isinstance(error, AssertionError | FileNotFoundError) and (name := _vendor_file(error)):
        return Diagnostic("unsupported.pypto-files", {"name": name})
    return lack_behind(error) or _absent_name(*failed_lookup(error))


def _absent_name(owner: str, name: str) -> Diagnostic | None:
    if owner in _STAND_INS:
        return Diagnostic("unsupported.run-torch-npu", {"name": name})
    if owner == "catlass" or owner == "catlass.tla" and name in _REMOVED_FROM_TLA:
        return Diagnostic("usage.run-older-tla", {"owner": owner, "name": name})
    return None
