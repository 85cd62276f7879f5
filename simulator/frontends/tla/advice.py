"""Hints for the Python exceptions that a slightly wrong name or keyword of `tla` raises."""

import inspect
import re
from types import ModuleType
from typing import Any

from simulator.compiler.staging.errors import suggestion
from simulator.diagnostics import Note
from simulator.errors import KernelError
from simulator.frontends.tla.state import is_ours, refuse, state

# What other array languages have, and how it is written here.
_EQUIVALENTS = {
    "relu": "tla.max(v, 0.0)",
    "clamp": "tla.min(tla.max(v, low), high)",
    "clip": "tla.min(tla.max(v, low), high)",
    "zeros": "tla.full(0.0, tla.Float32)",
    "zeros_like": "tla.full(0.0, tla.Float32)",
    "sum": "v.reduce(tla.ReductionOp.ADD, mask=mask)",
    "select": "tla.where(mask, a, b)",
    "matmul": "tla.mmad(acc, lhs, rhs)",
    "dot": "tla.mmad(acc, lhs, rhs)",
    "astype": "v.to(dtype, tla.params.CastParams())",
    "program_id": "tla.arch.block_idx()",
}
_KEYWORD = re.compile(r"([\w.]+?)(?:\.__init__)?\(\) got an unexpected keyword argument '(\w+)'")


def with_vocabulary_hint(error: BaseException, plain: KernelError) -> KernelError:
    """Returns the plain diagnostic, or a more helpful one that names the right `tla` spelling."""
    at = plain.diagnostic.location
    if isinstance(error, AttributeError) and error.name and is_ours(error.obj):
        name, fields = error.name, plain.diagnostic.fields
        owner = fields["owner"].removeprefix("simulator.frontends.")
        spellings = [_EQUIVALENTS[name]] if name in _EQUIVALENTS else []
        if isinstance(error.obj, ModuleType | type):
            spellings += [path for path, _ in _vocabulary(name) if not path.startswith("tla.Tensor.")]
        hint = Note("staging-did-you-mean", {"name": spellings[0]}) if spellings else plain.diagnostic.help
        return KernelError(plain.diagnostic._replace(fields=fields | {"owner": owner}, help=hint))
    if isinstance(error, TypeError) and "'method'" in str(error):
        return refuse("uncalled-method", at=at)
    if isinstance(error, TypeError) and (found := _KEYWORD.match(str(error))):
        for path, function in _vocabulary(found[1]):
            known = [name for name in inspect.signature(function).parameters if name != "self"]
            hint = suggestion(found[2], known)
            return refuse("keyword", at=at, help=hint, function=path, name=found[2], known=known or ["-"])
    return plain


def _vocabulary(name: str) -> list[tuple[str, Any]]:
    """Returns each public thing whose dotted path ends in this name, the shortest path first."""
    tla = state().vocabulary
    words = {f"tla.{word}": getattr(tla, word) for word in tla.__all__}
    words |= {f"tla.params.{word}": getattr(tla.params, word) for word in tla.params.__all__}
    for path, owner in list(words.items()):
        if isinstance(owner, type):
            words |= {f"{path}.{word}": getattr(owner, word) for word in vars(owner) if word[0] != "_"}
    return [(path, value) for path, value in words.items() if path.endswith(f".{name}")]
