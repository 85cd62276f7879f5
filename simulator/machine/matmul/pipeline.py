"""The cube core's work for one block of C: GM to L1 to L0, the mmads, and Fixpipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from simulator.isa.code import View
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.layouts import FRACTAL_ROWS, ceil_div, round_up
from simulator.isa.modes import ATOMIC_TYPES
from simulator.machine.matmul.issuing import Issuer, Matrix
from simulator.machine.matmul.mx_scales import K_PER_PAIR, Scales
from simulator.machine.matmul.planning import INT4_SQUARE, Block, Factor, Product, Ring
from simulator.trace.events import Event

_FRACTAL = FRACTAL_ROWS * BLOCK
_FROM_THE_START = ("l0a", "l0b", "l0b_index", "bt", "fb")  # The others are shared with the kernel's queues.


@dataclass(slots=True)
class Slot:
    name: str
    space: str
    buffer: int
    freed: Event | None = None  # follows its last reader
    holds: object = None
    overlap: int = 0  # the cycles for which a unit flag lets an mmad and Fixpipe work on it together

    def as_matrix(self, dtype: str) -> Matrix:
        return Matrix(View(self.name, self.space, dtype, "RowMajor"), self.buffer, 0)


class _Step(NamedTuple):
    """One factor's part in one mmad, before it goes to L0."""

    factor: Factor
    tile: Matrix
    mx: Scales | None
    outer: int
    k: int
    used_up: list[Slot]  # the buffers of L1 that it is the last to read


class Pipeline:
    """The buffers of one cube core. All its `Matmul` objects share them, as the vendor's do."""

    def __init__(self) -> None:
        self._rings: tuple[Ring, ...] = ()
        self._slots: dict[str, list[Slot]] = {}  # by ring; the next to be filled comes first
        self._starts: dict[str, int] = {}
        self._ends: dict[str, int] = {}
        self._step_cycles = 0  # of an mmad of the last block

    def arrange(self, cube: Issuer, rings: tuple[Ring, ...]) -> None:
        if not set(rings) <= set(self._rings):
            if self._slots:
                cube.issue("barrier", pipe="ALL")
            for slot in self._slots.get("CO1", ()):
                slot.holds = None
            self._rings, self._slots, self._ends = rings, {}, {}

    def _ring(self, cube: Issuer, name: str) -> list[Slot]:
        if name not in self._slots:
            pool, (_, space, size, count) = cube.core.pool, next(r for r in self._rings if r.name == name)
            first = self._starts.setdefault(space, 0 if space in _FROM_THE_START else pool.used.get(space, 0))
            start, label = (
                round_up(self._ends.get(space, first), 1024 if space == "l0c" else 1),
                f"Matmul.{name}",
            )
            names = [f"{label}[{each}]" if count > 1 else label for each in range(count)]
            self._slots[name] = [
                Slot(
                    label,
                    space,
                    pool.place(own, space, start + each * size, size, cube.location, "outside-placed"),
                )
                for each, own in enumerate(names)
            ]
            self._ends[space] = start + count * size
            if space not in _FROM_THE_START:
                pool.used[space] = max(pool.used.get(space, 0), self._ends[space])
        return self._slots[name]

    def take(self, cube: Issuer, name: str, filler: str) -> Slot:
        ring = self._ring(cube, name)
        ring.append(slot := ring.pop(0))
        cube.wait(filler, slot.freed, slot.overlap)
        if slot.holds is not None and slot.freed is None:  # Nothing has read what it holds.
            cube.issue("barrier", pipe=filler)
        slot.freed = slot.holds = None
        return slot

    def _in_l1(
        self, cube: Issuer, factor: Factor, version: object, start: Any, extent: Any
    ) -> tuple[Slot, Matrix]:
        """Returns a tile of a factor, which it loads unless L1 still holds it."""
        key, name, (rows, cols) = (version, start, extent), f"{factor.name}1", factor.as_stored(*extent)
        kept = next((slot for slot in self._ring(cube, name) if slot.holds == key), None)
        slot = kept or self.take(cube, name, "MTE2")
        tile = slot.as_matrix(factor.stored.view.dtype).by_fractals(
            round_up(rows, FRACTAL_ROWS), factor.width
        )
        if not kept:
            slot.holds = key
            cube.core.compute(cube.core.launch.chip.scalar.matmul_load)
            cube.move(tile, factor.stored.at(*factor.as_stored(*start)), (1, rows, cols))
            cube.order("MTE2", "MTE1", "MTE2_MTE1")
        return slot, tile

    def _steps(self, cube: Issuer, product: Product, position: int, block: Block) -> Iterator[_Step]:
        """Brings a factor and its scales into L1, as far as each step of K needs them."""
        factor, span, step = product.factors[position], product.k_in_l1[position], product.base_k
        first, outer = (block.col, block.n) if position else (block.row, block.m)
        scale_span, source, staging, mx = product.scale_k_in_l1[position], None, None, None
        for start in range(block.k_start, block.k_stop, step):
            left, done = block.k_stop - start, start - block.k_start
            if not done % span:
                tile = factor.stored.at(*factor.as_stored(first, start))
                if factor.stored.view.space == "gm":
                    extent = outer, min(span, left)
                    source, tile = self._in_l1(cube, factor, product.version, (first, start), extent)
            if factor.mx and not done % scale_span:
                mx = factor.mx.from_place(first, start)
                if mx.words.view.space == "gm":
                    staging = self.take(cube, f"Scale{factor.name}1", "MTE2")
                    mx = mx.copy(cube, staging.as_matrix("u16"), outer, min(scale_span, left))
                    cube.order("MTE2", "MTE1", "MTE2_MTE1")
            yield _Step(
                factor,
                tile.at(*factor.as_stored(0, done % span)),
                mx and mx.from_place(0, done % scale_span),
                outer,
                min(step, left),
                [
                    slot
                    for slot, held in ((source, span), (staging, scale_span))
                    if slot and (left <= step or not (done + step) % held)
                ],
            )

    def _into_l0(self, cube: Issuer, steps: tuple[_Step, ...]) -> list[tuple[Slot, Matrix]]:
        """As in the vendor's library, L1 is freed only when all factors have left it."""
        loaded = []
        for factor, tile, mx, outer, k, _ in steps:
            cube.core.compute(cube.core.launch.chip.scalar.matmul_load * (2 if mx else 1))
            slot = self.take(cube, f"{factor.name}2", "MTE1")
            _load(cube, factor, target := slot.as_matrix(tile.view.dtype), tile, outer, k)
            if mx:
                mx.copy(cube, target._replace(view=target.view._replace(space=f"{slot.space}_mx")), outer, k)
            loaded.append((slot, target))
        for step in steps:
            for slot in step.used_up:
                slot.freed = cube.signal("MTE1", "MTE1_MTE2")
        return loaded

    def _table(
        self, cube: Issuer, name: str, source: Matrix, n: int, dtype: str, pipe: str
    ) -> tuple[Slot, Matrix]:
        """Brings a row of biases or scales through L1 into its own small memory."""
        staging = self.take(cube, f"{name}1", "MTE2")
        cube.move(row := staging.as_matrix(source.view.dtype), source, (1, 1, n))
        cube.order("MTE2", pipe, f"MTE2_{pipe}")
        slot = self.take(cube, f"{name}2", pipe)
        cube.move(table := slot.as_matrix(dtype), row, (1, 1, n))
        staging.freed = cube.signal(pipe, f"{pipe}_MTE2")
        return slot, table

    def multiply(self, cube: Issuer, product: Product, block: Block, total: Matrix, adds: bool) -> None:
        """Leaves the block's sum in `total`, which lies in L0C."""
        b, chip = product.factors[1], cube.core.launch.chip
        ordered, is_int4 = chip.ordered_mmad_fractals, b.packed and not b.mx
        m = FRACTAL_ROWS if block.m == 1 else block.m  # One row would make it a product with a vector.
        n = round_up(block.n, INT4_SQUARE) if b.packed and not b.k_in_rows else block.n
        bias = product.bias if not adds and not block.k_start else None

        def mmad(op: str, used: list[tuple[Slot, Matrix]], k: int, init: bool, **attrs: View) -> None:
            cube.order("MTE1", "CUBE", "MTE1_M")
            if not init and (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) < ordered:
                cube.issue("barrier", pipe="CUBE")
            lhs, rhs, *extra = [(tile.buffer, tile.offset) for _, tile in used]
            cube.issue(
                op,
                *(
                    (total.buffer, total.offset),
                    lhs,
                    rhs,
                    m,
                    n,
                    round_up(k, K_PER_PAIR if b.mx else 1),
                    init,
                    0,
                    *extra,
                ),
                acc=total.view._replace(layout="L0Clayout"),
                lhs=used[0][1].view._replace(layout=chip.l0a_layout),
                rhs=used[1][1].view._replace(layout="nZ"),
                scaled=b.mx is not None,
                hf32=product.hf32,
                **attrs,
            )
            freed = cube.signal("CUBE", "M_MTE1")
            for slot, _ in used:
                slot.freed = freed

        def onto_bias(biases: Matrix, used: list[tuple[Slot, Matrix]], k: int) -> None:
            table = self._table(cube, "bias", biases.moved(block.col), block.n, product.sum_type, "MTE1")
            mmad("mmad_bias", [*used, table], k, False, bias=table[1].view)

        if bias and (is_int4 or len(product.factors) > 2):  # Their mmads take no bias, so add it to zero.
            onto_bias(bias, [self._zeros(cube, "A2", m), self._zeros(cube, "B2", n)], BLOCK)
            bias, adds = None, True
        step = min(product.base_k, block.k_stop - block.k_start) // b.k_per_element
        self._step_cycles = m * n * step * b.stored.size // (2 * chip.macs_per_cycle["f16"])
        streams = [self._steps(cube, product, position, block) for position in range(len(product.factors))]
        for steps in zip(*streams, strict=True):
            used, k = self._into_l0(cube, steps), steps[0].k
            if bias:
                onto_bias(bias, used, k)
            elif len(used) > 2:
                mmad("mmad_sparse", used, k, not adds, index=used[2][1].view)
            else:
                mmad("mmad_int4" if is_int4 else "mmad", used, k, not adds)
            bias, adds = None, True

    def _zeros(self, cube: Issuer, name: str, outer: int) -> tuple[Slot, Matrix]:
        tile = (slot := self.take(cube, name, "MTE1")).as_matrix("i8")
        nothing = tile._replace(view=View("0", "l1", "i8", "RowMajor"))
        cube.move(tile, nothing, (1, 1, 0), zeros=round_up(outer, FRACTAL_ROWS) * BLOCK)
        return slot, tile

    def write(
        self,
        cube: Issuer,
        slot: Slot,
        dtype: str,
        block: Block,
        target: Matrix,
        scales: Any,
        given: Any,
        zeros: int,
    ) -> None:
        """`scales` is a row of words in GM, one word for all columns, or None."""
        total = slot.as_matrix(dtype).by_fractals(round_up(block.m, FRACTAL_ROWS), FRACTAL_ROWS)
        more: tuple[Any, ...] = ()
        attrs: dict[str, Any] = {"relu": given.relu, "zeros": zeros, "transpose": target.by_columns}
        if scales is not None:
            table, per_column = total, isinstance(scales, Matrix)
            if per_column:
                cube.issue("barrier", pipe="FIX")
                table = self._table(cube, "scales", scales.moved(block.col), block.n, "u64", "FIX")[1]
                cube.issue("barrier", pipe="FIX")
            more = (table.buffer, 0), 0 if per_column else scales
            attrs |= {"op": "move_scaled", "scales": table.view, "per_column": per_column}
        slot.overlap = 0
        if given.unit_flag:
            emptying = (
                block.m
                * block.n
                * target.size
                // cube.core.launch.chip.routes["l0c", target.view.space].bytes_per_cycle
            )
            slot.overlap = min(self._step_cycles, emptying)
        cube.order("CUBE", "FIX", "M_FIX", slot.overlap)
        before = cube.core.settings
        if given.atomic and target.view.dtype in ATOMIC_TYPES:
            cube.core.settings = before | {
                "atomic": given.atomic,
                "atomic_type": ATOMIC_TYPES.index(target.view.dtype),
            }
        cube.move(target, total, (1, block.m, block.n), *more, **attrs)
        cube.core.settings = before
        slot.freed = cube.signal("FIX", "FIX_M")


def _load(cube: Issuer, factor: Factor, target: Matrix, source: Matrix, outer: int, k: int) -> None:
    """L0A takes zZ or NZ, as the chip says. L0B takes nZ, which is NZ with N along the rows."""
    if factor.packed and not factor.k_in_rows:
        squares, rows = ceil_div(k, INT4_SQUARE), round_up(outer, INT4_SQUARE)
        target = target._replace(row=BLOCK, rows=FRACTAL_ROWS, row_block=_FRACTAL, matrix=rows * BLOCK)
        for first in range(0, rows, INT4_SQUARE):
            part = source.at(0, first // 2).by_rows(BLOCK)._replace(matrix=INT4_SQUARE * BLOCK)
            cube.move(target.moved(first * BLOCK), part, (squares, INT4_SQUARE, BLOCK), op="transpose_int4")
        return
    if factor.name == "A" and cube.core.launch.chip.l0a_layout == "zZ":
        fractals = ceil_div(ceil_div(k, factor.k_per_element), factor.width)
        target = target.by_fractals(FRACTAL_ROWS, factor.width)._replace(
            rows=FRACTAL_ROWS, row_block=fractals * _FRACTAL
        )
    else:
        target = target.by_fractals(round_up(outer, FRACTAL_ROWS), factor.width)
    zeros = -k % K_PER_PAIR // factor.k_per_element if factor.mx else 0  # A pair of scales needs all its K.
    cube.move(target, source, (1, *factor.as_stored(outer, k)), transpose=not factor.k_in_rows, zeros=zeros)
