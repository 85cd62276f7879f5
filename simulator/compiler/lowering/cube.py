"""Matrix products: tiles go from GM to L1 and on to L0, and each sum leaves L0C through Fixpipe."""

from math import lcm, prod
from typing import NamedTuple

from simulator.compiler.lowering.emitter import Channel, Emitter, Operand, extent, in_memory, split_index
from simulator.compiler.lowering.tasks import Task, Window
from simulator.compiler.staging.scalars import Index, as_value
from simulator.isa.chips import KIB
from simulator.isa.code import View
from simulator.isa.dtypes import size_of
from simulator.isa.layouts import FRACTAL_ROWS, c0_of, ceil_div, dense_pitch, round_up

_L1_OPERAND_BYTES = 128 * KIB  # so that half of L1 stays free for what the vector cores hand over


class _Axis(NamedTuple):
    size: int
    l0: int
    l1: int

    def extent(self, start: Index, step: int) -> Index:
        return extent(self.size, start, step)

    def count(self, step: int) -> int:
        return ceil_div(self.size, step)


def _axes(task: Task) -> list[_Axis]:
    """Returns M, K and N, with the tile shapes rounded to whole fractals and cut to what exists."""
    dtype = task.inputs[0].storage.dtype
    block = lcm(FRACTAL_ROWS, c0_of(dtype))
    multiples = block if task.inputs[0].is_scattered else FRACTAL_ROWS, block, block
    axes = []
    for size, l0, l1, multiple in zip(
        task.space[-3:], task.tile[::2], task.tile[1::2], multiples, strict=True
    ):
        step = round_up(min(l0, size), multiple)
        axes.append(_Axis(size, step, step * max(1, min(l1 // l0, ceil_div(size, step)))))
    m, k, n = axes
    most = _L1_OPERAND_BYTES // size_of(dtype)
    k = k._replace(l1=k.l0 * max(1, min(k.l1, most // max(m.l0, n.l0)) // k.l0))
    if k.l1 < k.size:  # L0C holds one sum until K ends, so L1 loads only that sum's tile.
        most = 0
    m, n = (axis._replace(l1=axis.l0 * max(1, min(axis.l1, most // k.l1) // axis.l0)) for axis in (m, n))
    return [m, k, n]


def _buffer_sizes(task: Task) -> dict[str, int]:
    m, k, n = _axes(task)
    size = size_of(task.inputs[0].storage.dtype)
    left, right = (size * (window.storage.space == "gm") for window in task.inputs)
    return {
        "l1_a": m.l1 * k.l1 * left,
        "l1_b": k.l1 * n.l1 * right,
        "l0_a": round_up(m.l0, 32 // size) * k.l0 * size,
        "l0_b": k.l0 * n.l0 * size,
        "l0_c": m.l0 * n.l0 * 4,
    }


class CubeCore:
    def __init__(self, out: Emitter, tasks: list[Task]) -> None:
        self.out = out
        needs = list(map(_buffer_sizes, tasks))

        def channel(name: str, spaces: dict[str, str], *pipes: str) -> Channel:
            """Returns a channel, double-buffered if its memory has room."""
            room = {space: out.spaces[space].capacity for space in spaces.values()}
            sizes = {part: max(need[part] for need in needs) for part in spaces}
            spaces = {part: space for part, space in spaces.items() if sizes[part]}
            for buffer in out.buffers:
                room[buffer.space] = room.get(buffer.space, 0) - round_up(buffer.size, 32)
            for part, space in spaces.items():
                room[space] -= 2 * sizes[part]
            slots = 2 if all(room[space] >= 0 for space in spaces.values()) else 1
            made = Channel(out, name, spaces, (pipes[0], pipes[1]), slots)
            for part in spaces:
                made.reserve(part, sizes[part])
            return made

        self.l1 = channel("l1", {"l1_a": "l1", "l1_b": "l1"}, "MTE2", "MTE1")
        self.l0 = channel("l0", {"l0_a": "l0a", "l0_b": "l0b"}, "MTE1", "CUBE")
        self.sums = channel("l0_c", {"l0_c": "l0c"}, "CUBE", "FIX")
        self.channels = self.l1, self.l0, self.sums

    def run(self, task: Task) -> None:
        out, (m, k, n) = self.out, _axes(task)
        batches = task.space[:-3]
        counts = (*batches, m.count(m.l1), n.count(n.l1))
        for number in out.loop("tile", 0, prod(counts)):
            *batch, down, across = split_index(number, counts)
            row, col = down * m.l1, across * n.l1
            for depth in out.loop("k_l1", 0, k.size, k.l1):
                loads = k.count(k.l1)
                slot = self.l1.slot(number * loads + depth // k.l1, prod(counts) * loads)
                self.l1.claim(slot)
                left = self._into_l1(task.inputs[0], "l1_a", slot, [*batch, row, depth], m, k)
                right = self._into_l1(task.inputs[1], "l1_b", slot, [*batch, depth, col], k, n)
                self.l1.hand_over(slot)
                inner = (m.l1 // m.l0) * (n.l1 // n.l0)
                for i in out.loop("m_l0", 0, m.extent(row, m.l1), m.l0):
                    for j in out.loop("n_l0", 0, n.extent(col, n.l1), n.l0):
                        turn = number * inner + i // m.l0 * (n.l1 // n.l0) + j // n.l0
                        operands = left._replace(row=left.row + i), right._replace(col=right.col + j)
                        at = [*batch, row + i, col + j]
                        self._multiply(task, operands, at, depth, turn, prod(counts) * inner)
                self.l1.release(slot)

    def _into_l1(
        self, window: Window, part: str, slot: Index, at: list[Index], rows: _Axis, cols: _Axis
    ) -> Operand:
        storage, transposed = window.storage, window.is_scattered
        layout = "nZ" if transposed else "zN"
        if storage.space == "l1":  # The vector cores have put all of it there.
            pitch = dense_pitch("zN", storage.dtype, *storage.shape)
            return in_memory(window, (), pitch, layout)._replace(row=at[-2], col=at[-1])
        view = View(part, "l1", storage.dtype, layout)
        pitch = dense_pitch(layout, storage.dtype, rows.l1, cols.l1)
        tile = Operand(view, self.l1.buffers[part] + slot, 0, pitch)
        source = in_memory(
            window, at, window.strides[-1 if transposed else -2], ("RowMajor", "ColumnMajor")[transposed]
        )
        with self.out.at(window.location):
            self.out.copy(tile, source, rows.extent(at[-2], rows.l1), cols.extent(at[-1], cols.l1))
        return tile

    def _multiply(
        self,
        task: Task,
        operands: tuple[Operand, Operand],
        at: list[Index],
        depth: Index,
        turn: Index,
        turns: int,
    ) -> None:
        """Adds what L1 holds of K to one tile of the result, and sends the tile out after the last of K."""
        out, (m, k, n), (left, right) = self.out, _axes(task), operands
        rows, cols = m.extent(at[-2], m.l0), n.extent(at[-1], n.l0)
        slot = self.sums.slot(turn, turns)
        summed = "i32" if left.view.dtype == "i8" else "f32"
        total = self._dense(self.sums, View("l0_c", "l0c", summed, "L0Clayout"), slot, rows, cols)
        out.when(depth == 0, lambda: self.sums.claim(slot))
        for step in out.loop("k_l0", 0, k.extent(depth, k.l1), k.l0):
            deep, steps = k.extent(depth + step, k.l0), k.count(k.l0)
            near = self.l0.slot(turn * steps + (depth + step) // k.l0, turns * steps)
            a = self._dense(self.l0, View("l0_a", "l0a", left.view.dtype, "zN"), near, rows, deep)
            b = self._dense(self.l0, View("l0_b", "l0b", right.view.dtype, "nZ"), near, deep, cols)
            self.l0.claim(near)
            out.copy(a, left._replace(col=left.col + step), rows, deep)
            out.copy(b, right._replace(row=right.row + step), deep, cols)
            self.l0.hand_over(near)
            sizes = [*map(as_value, (rows, cols, deep)), as_value(depth + step == 0), as_value(0)]
            views = {"acc": total.view, "lhs": a.view, "rhs": b.view}
            args = [*total.address(), *a.address(), *b.address(), *sizes]
            out.emit("mmad", args, **views, scaled=False, hf32=task.function)
            self.l0.release(near)

        def send() -> None:
            self.sums.hand_over(slot)
            with out.at(task.out.location):
                out.copy(in_memory(task.out, at, task.out.strides[-2]), total, rows, cols)
            self.sums.release(slot)

        out.when(depth + k.l1 >= k.size, send)

    @staticmethod
    def _dense(channel: Channel, view: View, slot: Index, rows: Index, cols: Index) -> Operand:
        pitch = dense_pitch(view.layout, view.dtype, rows, cols)
        return Operand(view, channel.buffers[view.name] + slot, 0, pitch)
