"""Issues basic instructions on behalf of a library call, at the line of that call."""

from typing import Any, NamedTuple

from simulator.diagnostics import Context, Location
from simulator.errors import KernelError, fault
from simulator.isa.code import View
from simulator.isa.dtypes import NARROW, size_of
from simulator.isa.instructions import Instruction
from simulator.isa.modes import PAD_JUNK, PAD_VALUE
from simulator.machine.core import Core, Place
from simulator.machine.decoded import Decoded
from simulator.machine.port import decoder_of
from simulator.machine.sync.signals import receive, send
from simulator.machine.units.scalar import held
from simulator.trace.events import Event


class Matrix(NamedTuple):
    """A matrix as it is stored. Strides are in bytes, and a block size of 0 leaves that axis uncut."""

    view: View
    buffer: int
    offset: int
    row: int = 0
    cols: int = 0
    col_block: int = 0
    rows: int = 0
    row_block: int = 0
    matrix: int = 0
    by_columns: bool = False  # `row` is then the stride of a column

    @property
    def size(self) -> int:
        return size_of(self.view.dtype)

    def by_rows(self, length: int) -> "Matrix":
        return self._replace(row=length * self.size, cols=0, col_block=0)

    def by_fractals(self, rows: int, width: int) -> "Matrix":
        """NZ: blocks of `width` columns, one after another."""
        return self._replace(row=width * self.size, cols=width, col_block=rows * width * self.size)

    def moved(self, elements: int) -> "Matrix":
        return self._replace(offset=self.offset + elements * self.size)

    def at(self, row: int, col: int) -> "Matrix":
        row, col = (col, row) if self.by_columns else (row, col)
        across = col // self.cols * self.col_block if self.cols else col * self.size
        return self._replace(offset=self.offset + row * self.row + across)

    def retyped(self, dtype: str) -> "Matrix":
        return self._replace(view=self.view._replace(dtype=dtype))

    def place(self) -> Place:
        return self.buffer, self.offset, self.matrix, self.row_block, self.row, self.col_block


class Issuer(NamedTuple):
    core: Core
    context: Context
    location: Location
    decoded: dict[tuple[Any, ...], Decoded]  # of this call, by name and attributes

    def issue(self, op: str, /, *operands: Any, **attrs: Any) -> None:
        if (found := self.decoded.get(key := (op, *attrs.values()))) is None:
            instruction = Instruction(op, attrs, self.location)
            found = self.decoded[key] = decoder_of(op)(instruction, self.core.launch.chip)
        found.issue(self.core, self.context, *operands)

    def move(
        self,
        dst: Matrix,
        src: Matrix,
        shape: tuple[int, int, int],
        *more: Any,
        op: str = "move",
        transpose: bool = False,
        relu: int = 0,
        zeros: int = 0,
        **attrs: Any,
    ) -> None:
        """`zeros` columns follow the data. `more` and `attrs` are those that a variant of `move` adds."""
        if src.view.dtype in NARROW:
            dst, src = dst.retyped("u8"), src.retyped("u8")
        padding, value = (0, zeros, PAD_VALUE if zeros else PAD_JUNK), held(0, dst.view.dtype)
        self.issue(
            op,
            *(dst.place(), src.place(), *shape, padding, 0, relu, value, *more),
            dst=dst.view,
            src=src.view,
            name="data_copy_pad" if "ub" in (dst.view.space, src.view.space) else "data_copy",
            transpose=transpose,
            dst_rows=dst.rows,
            dst_cols=dst.cols,
            src_rows=src.rows,
            src_cols=src.cols,
            **attrs,
        )

    def signal(self, pipe: str, label: str, kind: str = "set_flag") -> Event:
        event = self.core.issue(self.core.pipes[pipe], kind, label, self.location, self.context)
        send(self.core, self.core.pipes[pipe], event)
        return event

    def wait(self, pipe: str, signal: Event | None, early: int = 0) -> None:
        if signal is not None:
            kind = "wait_flag" if signal.kind == "set_flag" else "cross_wait"
            if kind == "cross_wait":
                early -= self.core.launch.chip.matmul_message_latency
            event = self.core.issue(self.core.pipes[pipe], kind, signal.label, self.location, self.context)
            receive(self.core, self.core.pipes[pipe], event, signal, early=early)

    def order(self, first: str, second: str, label: str, early: int = 0) -> None:
        self.wait(second, self.signal(first, label), early)

    def refusal(self, variant: str, /, **fields: object) -> KernelError:
        return fault(f"invalid-kernel.matmul-{variant}", self.location, **fields)

    def lacks(self, feature: str) -> KernelError:
        return fault("unsupported.asc-feature", self.location, feature=f"Matmul: {feature}")
