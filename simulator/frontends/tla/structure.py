"""Regions, ranges and the indices of cores and threads."""

import builtins
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from simulator.compiler.staging.interpreter import RunTimeRange
from simulator.compiler.staging.scalars import as_value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.tla import pointer
from simulator.frontends.tla.numeric import Int32, Integer, Numeric, as_index
from simulator.frontends.tla.spaces import AddressSpace, LayoutTag, pipes
from simulator.frontends.tla.state import inside, is_int, one_of, refuse, state, wrong_argument
from simulator.isa.chips import ASCEND_950, KIB
from simulator.isa.rules import MAX_THREADS

_MAX_BLOCKS = 2**16


class Region:
    """What `cube`, `vector` and `vec.func` return. Only the interpreter can enter it."""

    def __init__(self, place: str, threads: tuple[int, ...] = ()) -> None:
        self.place, self.threads = place, threads

    def __enter__(self) -> None:
        raise refuse("region-form")

    def __exit__(self, *exception: object) -> None:
        """Never runs, because `__enter__` raises."""

    def staged(self) -> Any:
        return self._core() if self.place in ("cube", "vector") else self._function()

    @contextmanager
    def _core(self) -> Iterator[None]:
        kernel = state()
        if kernel.place not in ("top", self.place):
            raise refuse("nested-regions", inner=self.place, outer=kernel.core)
        with kernel.block(self.place) as block:
            yield
        kernel.emit("on_core", [], [], [block], core=self.place)

    @contextmanager
    def _function(self) -> Iterator[None]:
        kernel = inside("vector", "tla.vec.func")
        if kernel.place != "vector":
            raise refuse("nested-functions")
        kernel.function, kernel.function_buffers, kernel.threads = self, [], self.threads
        with kernel.block(self.place) as block:
            yield
        kernel.function = None
        buffers = kernel.function_buffers
        if kernel.auto_sync and not all(kernel.is_in_scope(as_value(buffer)) for buffer in buffers):
            raise refuse("auto-sync-choice")
        with kernel.instruction("VECTOR", buffers):
            kernel.emit(self.place, [], [], [block], **dict(zip("xyz", self.threads, strict=False)))


def cube() -> Region:
    """In a `with`, marks the code that the cube core runs."""
    return Region("cube")


def vector() -> Region:
    """In a `with`, marks the code that each vector core runs."""
    return Region("vector")


class vec:
    """Holds `func`."""

    @staticmethod
    def func(*, mode: str = "simd", thread_block_dim: int | tuple[int, int, int] | None = None) -> Region:
        """In a `with`, marks one instruction of the VECTOR pipe, on registers ("simd") or threads."""
        function, threads = "tla.vec.func", thread_block_dim
        if one_of(mode, ("simd", "simt", "SIMD", "SIMT"), function, "mode").lower() == "simd":
            if threads is not None:
                raise wrong_argument(function, "thread_block_dim", "none", threads)
            return Region("simd")
        sizes: Any = (threads, 1, 1) if is_int(threads) else threads
        if (
            not isinstance(sizes, tuple | list)
            or len(sizes) != 3
            or not all(is_int(n) and n > 0 for n in sizes)
        ):
            raise wrong_argument(function, "thread_block_dim", "threads", threads)
        if math.prod(sizes) > MAX_THREADS:
            raise refuse("thread-count", count=math.prod(sizes), limit=MAX_THREADS)
        return Region("simt", tuple(sizes))


def range(start: int | Numeric, end: int | Numeric | None = None, step: int | Numeric | None = None) -> Any:
    """Makes a `for` a run-time loop: its body is traced once, with an Int32 variable."""
    bounds = _bounds("tla.range", start, end, step)
    return RunTimeRange(*(as_index(bound, "tla.range", name) for name, bound in bounds.items()))


def range_constexpr(start: int, end: int | None = None, step: int | None = None) -> builtins.range:
    """Unrolls a `for`: its body is traced once for each value, which is a Python int."""
    bounds = _bounds("tla.range_constexpr", start, end, step)
    for name, bound in bounds.items():
        if not (isinstance(bound, int) or isinstance(bound, Integer) and bound.is_static):
            raise wrong_argument("tla.range_constexpr", name, "static-int", bound)
    return builtins.range(*bounds.values())


def const_expr(value: object) -> bool:
    """Makes an `if` or a `while` static: Python decides it, and only what runs is traced."""
    if isinstance(value, Staged) and not getattr(value, "is_static", False):
        raise refuse("const-expr")
    return bool(value)


def _bounds(function: str, start: Any, end: Any, step: Any) -> dict[str, Any]:
    if end is None and step is None:
        start, end = 0, start
    return {"start": start, "end": end, "step": 1 if step is None else step}


def _launch_index(name: str, low: int, high: int) -> Int32:
    if state().place == "simd":
        raise refuse("outside-function", function=f"tla.arch.{name}")
    return Int32(state().compute_in_range(name, [], "i32", (low, high)))


class arch:
    """The chip: its pipes, its layouts, and where in the launch this code runs."""

    SCALAR, VECTOR, CUBE, FIX = pipes.SCALAR, pipes.VECTOR, pipes.CUBE, pipes.FIX
    MTE1, MTE2, MTE3 = pipes.MTE1, pipes.MTE2, pipes.MTE3
    RowMajor, ColumnMajor = LayoutTag("RowMajor"), LayoutTag("ColumnMajor")
    zN, nZ, zNUnAlign = LayoutTag("zN"), LayoutTag("nZ"), LayoutTag("zNUnAlign")
    L0Clayout = LayoutTag("L0Clayout")
    zZMxScale, nNMxScale = LayoutTag("zZMxScale"), LayoutTag("nNMxScale")
    RowMajorMxScaleA, ColMajorMxScaleA = LayoutTag("RowMajorMxScaleA"), LayoutTag("ColMajorMxScaleA")
    RowMajorMxScaleB, ColMajorMxScaleB = LayoutTag("RowMajorMxScaleB"), LayoutTag("ColMajorMxScaleB")

    get_dyn_ub = staticmethod(pointer.get_dyn_ub)

    @staticmethod
    def block_idx() -> Int32:
        """Returns the index of this block in the launch."""
        return _launch_index("block_idx", 0, _MAX_BLOCKS)

    @staticmethod
    def block_num() -> Int32:
        """Returns the number of blocks in the launch."""
        return _launch_index("block_num", 1, _MAX_BLOCKS)

    @staticmethod
    def sub_block_idx() -> Int32:
        """Returns which of a block's two vector cores this is: 0 or 1."""
        return _launch_index("sub_block_idx", 0, 1)

    @staticmethod
    def thread_idx() -> tuple[Int32, ...]:
        """Returns this thread's (x, y, z) in a SIMT function."""
        kernel = inside("simt", "tla.arch.thread_idx")
        return tuple(Int32(kernel.compute("thread_idx", [], "i32", axis=axis)) for axis in (0, 1, 2))

    @staticmethod
    def thread_block_dim() -> tuple[Int32, ...]:
        """Returns the number of threads along (x, y, z) in a SIMT function."""
        return tuple(Int32(as_value(size)) for size in inside("simt", "tla.arch.thread_block_dim").threads)

    @staticmethod
    def sync_threads() -> None:
        """Waits until every thread of the SIMT function has come here."""
        inside("simt", "tla.arch.sync_threads").emit("sync_threads")

    @staticmethod
    def get_capacity_in_bytes(mem_scope: AddressSpace) -> int:
        """Returns the size of an on-chip memory. Of the UB's 256 KiB, a kernel may allocate 248."""
        space = one_of(mem_scope, pointer.ON_CHIP, "tla.arch.get_capacity_in_bytes", "mem_scope").name
        return 256 * KIB if space == "ub" else ASCEND_950.spaces[space].capacity
