"""Makes the vendor's import names resolve to our modules, inside this process only."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

__all__ = ["install"]

_TLA = "simulator.frontends.tla"
_TLA_HOST = ("simulator.frontends.tla.host.tensors", "simulator.frontends.tla.host.compiling")
_ASC, _ASC_HOST = "simulator.frontends.ascendc.python", "simulator.frontends.ascendc.python.host"
_PYPTO = tuple(
    f"simulator.frontends.pypto.{name}"
    for name in ("types", "tensor", "symbolic", "settings", "control", "shaping", "indexing", "sorting")
    + ("elementwise", "functions", "division", "reductions", "matmul", "recording")
)

# Each vendor module offers the `__all__` of these modules of ours. A later one is imported only when
# the earlier ones lack a name, so those that need NumPy come last.
MODULES: dict[str, tuple[str, ...]] = {
    "catlass": (f"{_TLA}.spaces",),
    "catlass.tla": (_TLA, *_TLA_HOST),
    "catlass.tla.runtime": _TLA_HOST[:1],
    "catlass.tla.tensor": (f"{_TLA}.tensor",),
    "catlass.tla.typing": (f"{_TLA}.tensor",),
    "catlass.address_space": (f"{_TLA}.spaces",),
    "catlass.base_dsl": (),
    "catlass.base_dsl.typing": (_TLA,),
    "catlass.core_api": (_TLA,),
    "catlass.dsl": (_TLA, _TLA_HOST[1]),
    "catlass.execution": _TLA_HOST[1:],
    "catlass.params": (f"{_TLA}.params",),
    "catlass.runtime": (_TLA, _TLA_HOST[1]),
    "catlass.types": (_TLA, _TLA_HOST[1]),
    "asc": (_ASC, _ASC_HOST),
    **dict.fromkeys(("asc.language", "asc.language.core"), (_ASC,)),
    "asc.language.core.dtype": ("simulator.frontends.ascendc.semantics.values", f"{_ASC}.compile_time"),
    "asc.language.core.struct": (f"{_ASC}.structs",),
    **dict.fromkeys(("asc.adv", "asc.language.adv"), (f"{_ASC}.adv",)),
    "asc.lib": (),
    "asc.lib.host": (f"{_ASC_HOST}.tiling",),
    "asc.lib.runtime": (f"{_ASC_HOST}.runtime",),
    "asc.runtime": (),
    "asc.runtime.config": (f"{_ASC_HOST}.config",),
    "pypto": (*_PYPTO, "simulator.frontends.pypto.host.jit", "simulator.frontends.pypto.missing"),
    "pypto.frontend": ("simulator.frontends.pypto.host.jit", "simulator.frontends.pypto.frontend"),
    "pypto.runtime": ("simulator.frontends.pypto.host.runtime",),
    "torch_npu": ("simulator.frontends.host.torch_npu",),
    "torch_npu.npu": ("simulator.frontends.host.npu",),
}


class _VendorModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__") or name == "__version__":
            if f"{self.__name__}.{name}" in MODULES:
                return import_module(f"{self.__name__}.{name}")
            for source in map(import_module, MODULES[self.__name__]):
                if name in source.__all__:
                    setattr(self, name, getattr(source, name))
                    return getattr(source, name)
        if name == "__all__":
            return dir(self)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)

    def __dir__(self) -> list[str]:
        return [name for source in map(import_module, MODULES[self.__name__]) for name in source.__all__]


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MODULES else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _VendorModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """Names are looked up on first use, but `torch_npu` is imported for its effect on PyTorch."""
        if module.__name__ == "torch_npu":
            import_module(*MODULES["torch_npu"])


def install() -> None:
    """From now on, `import catlass.tla` and its like give our implementation, even beside the vendor's."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        for name in [name for name in sys.modules if name.partition(".")[0] in MODULES]:
            del sys.modules[name]
        sys.meta_path.insert(0, _Finder())
