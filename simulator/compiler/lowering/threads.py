"""Tasks whose addresses are too irregular for a DMA. SIMT threads move their elements from GM to GM."""

from collections.abc import Sequence
from math import prod

from simulator.compiler.lowering.emitter import Emitter, in_memory, split_index
from simulator.compiler.lowering.tasks import Task, Window
from simulator.compiler.lowering.vector import VectorCores
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Scalar, as_value
from simulator.isa.code import View

_THREADS = 1024


def run_threads(cores: VectorCores, task: Task) -> None:
    out = cores.out
    # A scatter gives each thread whole lines, so that duplicate indices are applied in order.
    walked = task.axis if task.kind == "scatter" else None
    counts = tuple(1 if axis == walked else size for axis, size in enumerate(task.space))
    threads = min(prod(counts), _THREADS)
    for _ in cores.tiles(1):
        with cores.between_load_and_store(), out.region("simt", "simt", x=threads, y=1, z=1):
            thread = Scalar(out.compute("thread_idx", (), "i32", axis=0))
            for number in out.loop("element", thread, prod(counts), threads):
                at = split_index(number, counts)
                if walked is None:
                    source = (
                        at if task.kind == "shuffle" else _indexed_position(out, task, task.inputs[1], at)
                    )
                    _store(out, task.out, at, _load(out, task.inputs[0], source))
                else:
                    for step in out.loop("step", 0, task.space[walked]):
                        _scatter(out, task, [*at[:walked], step, *at[walked + 1 :]])


def _scatter(out: Emitter, task: Task, at: list[Index]) -> None:
    target, value = _indexed_position(out, task, task.inputs[0], at), _load(out, task.inputs[1], at)
    if task.function != "copy":
        value = out.binary(task.function, _load(out, task.out, target), value)
    _store(out, task.out, target, value)


def _indexed_position(out: Emitter, task: Task, indices: Window, at: list[Index]) -> list[Index]:
    index = Scalar(_load(out, indices, at))
    return [index if axis == task.axis else other for axis, other in enumerate(at)]


def _load(out: Emitter, window: Window, at: Sequence[Index]) -> Value:
    address, view = _element(window, at)
    return out.compute("load", address, view.dtype, view=view)


def _store(out: Emitter, window: Window, at: Sequence[Index], value: Value) -> None:
    address, view = _element(window, at)
    out.emit("store", [*address, value], view=view)


def _element(window: Window, at: Sequence[Index]) -> tuple[list[Value], View]:
    element = in_memory(window, at, 0)
    return [*element._replace(offset=0).address(), as_value(element.offset)], element.view
