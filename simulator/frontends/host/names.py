"""Makes the vendor's import names resolve to our modules, inside this process only."""

import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from simulator.compiler.staging.errors import here
from simulator.diagnostics import Diagnostic
from simulator.errors import KernelError
from simulator.frontends import vendor_names
from simulator.frontends.missing import stand_in_for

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
# the earlier ones lack a name, so those that need NumPy come last. `vendor_names` has the other modules.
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
    "pypto.experimental": ("simulator.frontends.pypto.experimental",),
    "pypto.frontend": ("simulator.frontends.pypto.host.jit", "simulator.frontends.pypto.frontend"),
    "pypto.runtime": ("simulator.frontends.pypto.host.runtime",),
    "torch_npu": ("simulator.frontends.host.torch_npu",),
    "torch_npu.npu": ("simulator.frontends.host.npu",),
}
# The attribute of this name is a class, so the module is reached only by an import.
_SOURCES = MODULES | {"pypto.tensor": ("simulator.frontends.pypto.annotation",)}
# Where the kernels of hw-native-sys/pypto start, and the modules that releases after 0.2.0 add.
_REFUSED = {
    "pypto.language": "unsupported.pypto-other-project",
    **dict.fromkeys(
        ("pypto_pro", "pypto.error", "pypto.ir", "pypto.logging", "pypto.pil"), "unsupported.pypto"
    ),
}


class RefusedImportError(KernelError, ImportError):
    """It is an `ImportError` too, for a script that has another way to go on."""


def _offered(module: str, name: str) -> Iterator[Any]:
    sources = map(import_module, _SOURCES.get(module, ()))
    return (getattr(source, name) for source in sources if name in source.__all__)


def _meanings(module: str, name: str) -> Iterator[Any]:
    """Yields what a name stands for, best first. It yields nothing if the vendor has no such name."""
    dotted = f"{module}.{name}"
    if dotted in MODULES or dotted in _REFUSED:
        yield import_module(dotted)
    yield from _offered(module, name)
    if home := vendor_names.names_in(module).get(name):
        for other in MODULES:  # `pypto.op.relu` is `pypto.relu`.
            if other.startswith(module.partition(".")[0]) and vendor_names.names_in(other).get(name) == home:
                yield from _offered(other, name)
        yield stand_in_for(module, name, home)
    for owner in (module, vendor_names.alias_of(module)):
        if owner and name in vendor_names.submodules(owner):
            yield import_module(vendor_names.alias_of(f"{owner}.{name}") or f"{owner}.{name}")


class _VendorModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [*dict.fromkeys([*self._implemented(), *vendor_names.starred(self.__name__)])]
        if not name.startswith("__") or name == "__version__":
            for meaning in _meanings(self.__name__, name):
                vars(self)[name] = meaning
                return meaning
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}", name=name, obj=self)

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing the module `pypto.tensor` must not replace the class of the same name."""
        is_listed = isinstance(value, _VendorModule) and value.__name__ not in MODULES
        if not (is_listed and name in vendor_names.names_in(self.__name__)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return self._implemented() or [*vendor_names.names_in(self.__name__)]

    def _implemented(self) -> list[str]:
        sources = map(import_module, MODULES.get(self.__name__, ()))
        return [name for source in sources for name in source.__all__]


class _Finder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        is_known = name in MODULES or name in _REFUSED or vendor_names.is_module(name)
        return ModuleSpec(name, self, is_package=True) if is_known else None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        if spec.name in _REFUSED:
            lines = tuple(line for line in here() if "importlib" not in line.file)
            raise RefusedImportError(Diagnostic(_REFUSED[spec.name], {"feature": spec.name}, lines[:1]))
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
