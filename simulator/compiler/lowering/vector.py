"""Elementwise tasks and reductions: each tile goes from GM to UB, through a SIMD function, and out again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod

from simulator.compiler.lowering.emitter import Channel, Emitter, Operand, extent, in_memory, split_index
from simulator.compiler.lowering.registers import Registers
from simulator.compiler.lowering.tasks import Formula, Task, Window
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.scalars import Index, Scalar, as_value, smaller
from simulator.isa.chips import KIB
from simulator.isa.code import View
from simulator.isa.dtypes import INTEGERS, limits_of, size_of
from simulator.isa.layouts import c0_of, ceil_div, dense_pitch, round_up

# Two slots of each fill the UB that remains when a SIMT function has taken its share.
_INPUT_BYTES, _OUTPUT_BYTES = 64 * KIB, 44 * KIB
_L1_COLUMNS = 32  # a whole number of fractals, for any type


class VectorCores:
    def __init__(self, out: Emitter, count: int) -> None:
        self.out, self.count, self.next_core = out, count, 0
        self.inputs = Channel(out, "ub_in", {"ub_in": "ub"}, ("MTE2", "VECTOR"), 2)
        self.outputs = Channel(out, "ub_out", {"ub_out": "ub"}, ("VECTOR", "MTE3"), 2)
        self.channels = self.inputs, self.outputs

    def tiles(self, total: int) -> Iterator[Index]:
        """Gives tiles to the cores in turn, continuing after the core that the last task ended on."""
        first: Index = 0
        if self.count > 1:
            first = (Scalar(self.out.compute("sub_block_idx", (), "i32")) + self.next_core) % self.count
        self.next_core = (self.next_core + total) % self.count
        return self.out.loop("tile", first, total, self.count)

    @contextmanager
    def between_load_and_store(self) -> Iterator[None]:
        """Puts work that needs no buffer after MTE2 and before MTE3, where tasks wait and signal."""
        self.inputs.claim(0)
        self.inputs.hand_over(0)
        self.outputs.claim(0)
        yield
        self.inputs.release(0)
        self.outputs.hand_over(0)
        self.outputs.release(0)

    def run(self, task: Task) -> None:
        _Tiling(self, task).emit()


class _Tiling:
    """A step covers rows along one axis and columns along another. Other axes go one index at a time."""

    def __init__(self, cores: VectorCores, task: Task) -> None:
        assert task.formula
        self.cores, self.out, self.task = cores, cores.out, task
        self.registers = Registers(self.out, task.formula)
        self.result = task.out
        if task.axis is not None:
            strides = [0 if axis == task.axis else stride for axis, stride in enumerate(task.out.strides)]
            self.result = task.out._replace(strides=tuple(strides))
        self.row_axis, self.col_axis = self._choose_axes()
        self.rows, self.cols = (
            1 if axis is None else min(task.tile[axis], task.space[axis])
            for axis in (self.row_axis, self.col_axis)
        )
        self._fit()
        sizes = {self.row_axis: self.rows, self.col_axis: self.cols}
        self.steps = [sizes.get(axis, 1) for axis in range(len(task.space))]

    def _choose_axes(self) -> tuple[int | None, int | None]:
        task, col_axis = self.task, None
        axes = [axis for axis, size in enumerate(task.space) if size > 1 or axis == task.axis]
        if axes and all(window.strides[axes[-1]] <= 1 for window in (*task.inputs, self.result)):
            has_no_instruction = axes[-1] == task.axis and task.function == "mul"
            col_axis = None if has_no_instruction else axes.pop()
        if task.axis in axes:
            return task.axis, col_axis
        return max(
            axes[::-1], key=lambda axis: min(task.tile[axis], task.space[axis]), default=None
        ), col_axis

    def _steps_of(self, window: Window) -> tuple[int, bool]:
        """Returns a window's distance between rows, and whether it changes from column to column."""
        along_rows, along_cols = (
            0 if a is None else window.strides[a] for a in (self.row_axis, self.col_axis)
        )
        return along_rows, bool(along_cols)

    def _size_in_ub(self, window: Window) -> tuple[int, int]:
        """Returns the pitch and the bytes of a window's tile in UB."""
        stride, has_cols = self._steps_of(window)
        pitch = round_up(self.cols if has_cols else 1, c0_of(window.storage.dtype))
        return pitch, (self.rows if stride else 1) * pitch * size_of(window.storage.dtype)

    def _fit(self) -> None:
        """Cuts the tile until all operands of the fused formula fit twice."""
        multiple = _L1_COLUMNS if self.result.storage.space == "l1" else 1
        self.cols = round_up(self.cols, multiple)
        while True:
            taken, given = (
                sum(self._size_in_ub(w)[1] for w in self.task.inputs),
                self._size_in_ub(self.result)[1],
            )
            if taken <= _INPUT_BYTES and given <= _OUTPUT_BYTES:
                break
            if self.rows > 1:
                self.rows = ceil_div(self.rows, 2)
            else:
                self.cols = round_up(self.cols // 2, _L1_COLUMNS)
        self.cores.inputs.reserve("ub_in", taken)
        self.cores.outputs.reserve("ub_out", given)

    def _in_ub(self, window: Window, buffer: Index, byte: int) -> Operand:
        dtype = window.storage.dtype
        view = View(f"ub_{window.name}", "ub", dtype, "RowMajor")
        return Operand(view, buffer, byte // size_of(dtype), self._size_in_ub(window)[0])

    def _extent(self, starts: list[Index], axis: int | None) -> Index:
        return 1 if axis is None else extent(self.task.space[axis], starts[axis], self.steps[axis])

    def _size(self, window: Window, starts: list[Index]) -> tuple[Index, Index]:
        stride, has_cols = self._steps_of(window)
        rows = self._extent(starts, self.row_axis) if stride else 1
        return rows, self._extent(starts, self.col_axis) if has_cols else 1

    def emit(self) -> None:
        task, cores, out = self.task, self.cores, self.out
        counts = [ceil_div(size, step) for size, step in zip(task.space, self.steps, strict=True)]
        parts = 1
        if task.axis is not None:
            parts, counts[task.axis] = counts[task.axis], 1
        rounds = ceil_div(prod(counts), cores.count)
        for number in cores.tiles(prod(counts)):
            indices = split_index(number, tuple(counts))
            starts = [index * step for index, step in zip(indices, self.steps, strict=True)]
            turn = number // cores.count
            slot = cores.outputs.slot(turn, rounds)
            result = self._in_ub(self.result, cores.outputs.buffers["ub_out"] + slot, 0)
            cores.outputs.claim(slot)
            for part in out.loop("part", 0, parts):
                at = [part * self.steps[a] if a == task.axis else start for a, start in enumerate(starts)]
                self._step(at, part, cores.inputs.slot(turn * parts + part, rounds * parts), result)
            cores.outputs.hand_over(slot)
            with out.at(self.result.location):
                out.copy(self._destination(starts), result, *self._size(self.result, starts))
            cores.outputs.release(slot)

    def _destination(self, starts: list[Index]) -> Operand:
        storage = self.result.storage
        if storage.space == "gm":
            return in_memory(self.result, starts, self._steps_of(self.result)[0])
        pitch = dense_pitch("zN", storage.dtype, *storage.shape)
        return in_memory(self.result, (), pitch, "zN")._replace(row=starts[0], col=starts[1])

    def _step(self, starts: list[Index], part: Index, slot: Index, result: Operand) -> None:
        out, channel, byte = self.out, self.cores.inputs, 0
        tiles = {}
        channel.claim(slot)
        for window in self.task.inputs:
            tiles[window.place] = tile = self._in_ub(window, channel.buffers["ub_in"] + slot, byte)
            with out.at(window.location):
                out.copy(
                    tile, in_memory(window, starts, self._steps_of(window)[0]), *self._size(window, starts)
                )
            byte += self._size_in_ub(window)[1]
        channel.hand_over(slot)

        def compute(row: Index, col: Index, count: Index) -> Value:
            def leaf(node: Formula) -> Value:
                if node.function == "index":
                    first = starts[node.detail] + (row if node.detail == self.row_axis else 0)
                    along = node.detail == self.col_axis
                    return (
                        self.registers.count_from(first + col)
                        if along
                        else self.registers.splat(first, "i32")
                    )
                tile, (stride, has_cols) = tiles[node.detail.place], self._steps_of(node.detail)
                index = (row * tile.pitch if stride else 0) + (col if has_cols else 0)
                return self.registers.load(tile, index, count, repeated=not has_cols)

            return self.registers.evaluate(leaf)

        rows, cols = (self._extent(starts, axis) for axis in (self.row_axis, self.col_axis))
        with out.region("simd", "simd"):
            self._function(compute, rows, cols, part, result)
        channel.release(slot)

    def _function(
        self, compute: Callable[..., Value], rows: Index, cols: Index, part: Index, result: Operand
    ) -> None:
        out, registers, lanes, dtype = self.out, self.registers, self.registers.lanes, result.view.dtype
        if self.task.axis is None:
            for row in out.loop("row", 0, rows):
                for col in out.loop("col", 0, cols, lanes):
                    count = smaller(cols - col, lanes)
                    registers.store(result, row * result.pitch + col, count, compute(row, col, count))
        elif self.task.axis == self.row_axis:
            for col in out.loop("col", 0, cols, lanes):
                count = smaller(cols - col, lanes)
                total = self._fold("row", rows, 1, lambda row, c=col, n=count: (compute(row, c, n), n))
                self._accumulate(result, col, count, part, total)
        else:
            for row in out.loop("row", 0, rows):

                def chunk(col: Index, row: Index = row) -> tuple[Value, Index]:
                    return compute(row, col, smaller(cols - col, lanes)), smaller(cols - col, lanes)

                args = [self._fold("col", cols, lanes, chunk), registers.mask(lanes, dtype)]
                total = out.compute("vreduce", args, f"v:{dtype}", kind=self.task.function)
                self._accumulate(result, row * result.pitch, 1, part, total)

    def _combined(self, total: Value, register: Value, count: Index) -> Value:
        """Combines the first `count` lanes, and leaves the others as they are in `total`."""
        both = self.out.compute(f"v{self.task.function}", [total, register], total.type)
        return self.registers.select(self.registers.mask(count, total.type[2:]), both, total)

    def _fold(self, variable: str, stop: Index, step: int, term: Callable[..., tuple[Value, Index]]) -> Value:
        out, dtype = self.out, self.result.storage.dtype
        low, high = limits_of(dtype) if dtype in INTEGERS else (-float("inf"), float("inf"))
        neutral = {"add": 0, "mul": 1, "max": low, "min": high}[self.task.function]
        args = [*(as_value(bound, "i32") for bound in (0, stop, step)), self.registers.splat(neutral, dtype)]
        with out.block() as body:
            index, total = Scalar(out.parameter("i32")), out.parameter(f"v:{dtype}")
            body.yields.append(self._combined(total, *term(index)).id)
        return out.emit("for", args, [total.type], [body], variable=variable)[0]

    def _accumulate(self, result: Operand, index: Index, count: Index, part: Index, total: Value) -> None:
        if isinstance(part, Scalar):  # The result is unwritten in part 0, so that part uses 0 lanes of it.
            total = self._combined(total, self.registers.load(result, index, count), smaller(part, 1) * count)
        self.registers.store(result, index, count, total)
