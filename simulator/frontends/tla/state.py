"""What staging remembers about one kernel, and the checks that the whole vocabulary shares."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

from simulator.compiler.staging import builder
from simulator.compiler.staging.errors import describe, reject
from simulator.compiler.staging.scalars import Index, as_value
from simulator.diagnostics import Location
from simulator.errors import KernelError

T = TypeVar("T")

REGIONS = {
    "cube": ("cube",),
    "vector": ("vector", "simd", "simt"),
    "core": ("cube", "vector", "simd", "simt"),
    "simd": ("simd",),
    "simt": ("simt",),
}


class KernelState(builder.Builder):
    def __init__(self, name: str, auto_sync: bool, vocabulary: ModuleType) -> None:
        super().__init__(name, "tla", "ascend950")
        self.auto_sync = auto_sync
        self.vocabulary = vocabulary  # the module `tla`, from which hints for a misspelt name are taken
        self.unnamed: set[tuple[int, int]] = set()  # the table's id and the index of each declaration
        self.cross_flag_labels: dict[str, int] = {}
        self.flags_used: dict[str, tuple[int, str]] = {}  # by label: the flag and the kind of core
        self.cross_flags_used: dict[tuple[str, str], object] = {}  # by label and kind of core
        self.flags_set: set[int] = set()
        self.flags_awaited: dict[int, Location] = {}
        self.gm_copies: dict[tuple[str, ...], tuple[str, str, Location]] = {}  # the first of each routine
        self.guarded_pipes: list[set[str]] = []  # of each open `mutex_guard`
        self.function_buffers: list[Index] = []  # that the open `vec.func` touches
        self.function: object = None  # identifies the open `vec.func`
        self.threads: tuple[int, ...] = ()  # of the open SIMT function

    def declare(self, table: list[Any], entry: Any) -> int:
        """Adds a buffer, mutex or flag, whose name is temporary until `rename`."""
        table.append(entry)
        self.unnamed.add((id(table), len(table) - 1))
        return len(table) - 1

    def rename(self, table: list[Any], index: Index, name: str) -> None:
        if isinstance(index, int) and (id(table), index) in self.unnamed:
            self.unnamed.remove((id(table), index))
            table[index] = table[index]._replace(name=name)

    @contextmanager
    def instruction(self, pipe: str, buffers: list[Index], guarded: bool = True) -> Iterator[None]:
        """Surrounds the ops of one instruction with the locks that `auto_sync` gives its buffers."""
        for pipes in self.guarded_pipes if guarded else ():
            pipes.add(pipe)
        locked = list(dict.fromkeys(as_value(buffer, "i32") for buffer in buffers)) if self.auto_sync else []
        for entry in [self.buffers[value.known] for value in locked if value.known is not None]:
            if entry.kind != "static":
                raise refuse("auto-sync-buffer", name=entry.name)
        if locked:
            self.emit("lock_buffers", locked, pipe=pipe)
        yield
        if locked:
            self.emit("unlock_buffers", locked, pipe=pipe)


def state() -> KernelState:
    return builder.current_of(KernelState, "invalid-kernel.tla-other-dialect")


def refuse(variant: str, /, **fields: Any) -> KernelError:
    return reject(f"invalid-kernel.tla-{variant}", **fields)


def inside(region: str, function: str) -> KernelState:
    """Returns the state, if the kernel is in the kind of region that a function needs."""
    kernel = state()
    if kernel.place not in REGIONS[region]:
        raise refuse(f"needs-{region}", function=function)
    return kernel


def wrong_argument(function: str, parameter: str, expected: str, value: object) -> KernelError:
    return refuse(
        "argument", function=function, parameter=parameter, expected=f"tla-{expected}", got=describe(value)
    )


def instance(value: object, kind: type[T], function: str, parameter: str) -> T:
    if not isinstance(value, kind):
        raise wrong_argument(function, parameter, kind.__name__, value)
    return value


def one_of(value: T, choices: Collection[Any], function: str, parameter: str) -> T:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        got = str(value) if hasattr(value, "name") else describe(value)
        raise refuse(
            "choice", function=function, parameter=parameter, choices=list(map(str, choices)), got=got
        )
    return value


def is_int(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def is_ours(value: object) -> bool:
    """Returns whether a value, function or class belongs to the language."""
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return str(name).startswith(("simulator.", "catlass"))
