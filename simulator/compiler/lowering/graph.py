"""Collects tasks in order, fuses them where it may, and protects each tensor's value from later writes."""

from dataclasses import replace
from typing import Any

from simulator.compiler.lowering.tasks import Formula, Shape, Storage, Task, Window, loaded
from simulator.diagnostics import Context, Location
from simulator.isa.dtypes import size_of

_MAX_LOADS, _MAX_NODES = 4, 96  # of one fused formula
_COPY_TILE = (64, 128)


class Graph:
    """`location`, `context`, `tile` and `scope` describe the tensor op that is being planned."""

    def __init__(self) -> None:
        self._tasks: list[Task] = []
        self.location: Location = ()
        self.context: Context = ()
        self.tile: Shape = ()
        self.scope = -1

    def tasks(self) -> list[Task]:
        """Returns the tasks in order, without those whose result is fused into another or never used."""
        kept: list[Task] = []
        read: set[Storage] = set()
        for last in reversed(self._tasks):
            for task in (last, *reversed(last.before)):
                if 0 not in task.space and (task.out.storage in read or task.out.storage.is_argument):
                    kept.append(task)
                    read.update(window.storage for window in task.inputs)
        return kept[::-1]

    def temporary(self, name: str, dtype: str, shape: Shape, valid: Shape | None = None) -> Window:
        return Storage(name, dtype, shape, self.location).whole(valid)

    def add(self, kind: str, out: Window, inputs: list[Window], space: Shape, **more: Any) -> Window:
        return self._append(self._task(kind, out, inputs, space, **more))

    def compute(self, out: Window, formula: Formula) -> Window:
        return self.add("map", out, [*formula.loads.values()], out.valid, formula=formula)

    def operands(self, windows: list[Window], space: Shape, width: int = 8) -> tuple[Formula, ...]:
        """Returns a formula for each window: the one that computes it where fusion can, or else a load."""
        formulas = [loaded(self.in_rows(window).broadcast_to(space)) for window in windows]
        for position, window in enumerate(windows):
            producer = self._producer(window)
            if not (producer and producer.kind == "map" and producer.formula):
                continue
            fused = producer.formula
            trial = Formula("", "", (*formulas[:position], fused, *formulas[position + 1 :]))
            if fused.function == "fill" or (
                (producer.out.place, producer.space) == (window.place, space)
                and producer.tile == self._tile_for(space)
                and all(size_of(node.dtype) <= width for node in fused.nodes)
                and len(trial.loads) <= _MAX_LOADS
                and len(trial.nodes) <= _MAX_NODES
            ):
                formulas[position] = fused
        return tuple(formulas)

    def write(self, target: Window, source: Window) -> None:
        """Fills a window from one of the same valid shape, if possible by making its producer write there."""
        producer = self._producer(source)
        if producer and producer.out.place == source.place and self._may_write(producer, target):
            target = target._replace(location=self.location)
            self._append(replace(producer, out=target, before=[], context=self.context))
            return
        source = self.unchanged(source)
        if source.overlaps(target):
            source = self.copy(source)
        self._append(self._copy_task(target, source))

    def copy(self, window: Window) -> Window:
        """Returns the same values in a dense storage of their own."""
        out = self.temporary(window.name, window.storage.dtype, window.shape, window.valid)
        return self._append(self._copy_task(out, self.unchanged(window)))

    def in_rows(self, window: Window) -> Window:
        """Returns the same values with a last axis that a DMA can move."""
        return self.copy(window) if window.is_scattered else self.unchanged(window)

    def unchanged(self, window: Window) -> Window:
        """Returns the window or, if it has been overwritten since it was taken, a copy made before that."""
        if not (overwriter := _overwriter(window)):
            return window
        out = self.temporary(window.name, window.storage.dtype, window.shape, window.valid)
        overwriter.before.append(self._copy_task(out, window))
        out.storage.writes.append(overwriter.before[-1])
        return out._replace(version=1)

    def _producer(self, window: Window) -> Task | None:
        """Returns the one task that made a temporary, if running it now would give the same."""
        storage = window.storage
        if storage.is_argument or not window.version == len(storage.writes) == 1:
            return None
        return None if any(map(_overwriter, storage.writes[0].inputs)) else storage.writes[0]

    @staticmethod
    def _may_write(task: Task, target: Window) -> bool:
        in_place = task.kind == "map"
        return not any(w.overlaps(target) and not (in_place and w.place == target.place) for w in task.inputs)

    def _copy_task(self, out: Window, source: Window) -> Task:
        if source.is_scattered:
            return self._task("shuffle", out, [source], out.valid)
        task = self._task("map", out, [source], out.valid, formula=loaded(source))
        return replace(task, tile=self._tile_for(out.valid))

    def _task(self, kind: str, out: Window, inputs: list[Window], space: Shape, **more: Any) -> Task:
        tile = self.tile if kind == "matmul" else self._tile_for(space)
        return Task(kind, out, inputs, space, tile, self.location, self.context, self.scope, **more)

    def _tile_for(self, space: Shape) -> Shape:
        rank = len(space)
        return self.tile[:rank] if len(self.tile) >= rank else (*(1,) * rank, *_COPY_TILE)[-rank:]

    def _append(self, task: Task) -> Window:
        self._tasks.append(task)
        task.out.storage.writes.append(task)
        return task.out._replace(version=len(task.out.storage.writes), location=())


def _overwriter(window: Window) -> Task | None:
    return next((t for t in window.storage.writes[window.version :] if t.out.overlaps(window)), None)
