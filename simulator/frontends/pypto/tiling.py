"""The vendor's rules for tile shapes. A tile is checked when an op uses it, cropped to that op's size."""

from collections.abc import Sequence
from math import prod
from typing import Any

from simulator.compiler.staging.errors import here
from simulator.diagnostics import Diagnostic, Note
from simulator.errors import KernelError
from simulator.frontends.pypto.settings import Tiles, setting
from simulator.frontends.pypto.state import CHIP, refuse
from simulator.frontends.pypto.tensor import Shape
from simulator.isa.chips import CHIPS
from simulator.isa.dtypes import BLOCK_BYTES, size_of
from simulator.isa.layouts import FRACTAL_ROWS, round_up

Operand = tuple[Shape, str]  # and its type

_SPACES = CHIPS[CHIP].spaces


def _fault(key: str, tiles: Tiles, **fields: Any) -> KernelError:
    """Returns an error at the line that set the shapes, with a note at the op that they do not suit."""
    note = Note("pypto-tile-used", fields, here())
    return KernelError(Diagnostic(key, fields, tiles.location or here(), (note,)))


def check_vector_tile(op: str, operands: Sequence[Operand], result: Operand) -> None:
    tiles, rank = setting("vec"), len(result[0])
    fields = {"op": op, "tile": str(list(tiles.sizes))}
    if not tiles.sizes:
        raise refuse("no-vec-tile", op=op)
    if min(tiles.sizes) <= 0:
        raise _fault("invalid-kernel.pypto-tile-positive", tiles, **fields)
    if len(tiles.sizes) < rank:
        raise _fault("invalid-kernel.pypto-vec-tile-rank", tiles, rank=rank, **fields)

    def room(shape: Shape, dtype: str) -> int:
        *outer, last = map(min, tiles.sizes[rank - len(shape) :], shape)
        return prod(outer) * round_up(last * size_of(dtype), BLOCK_BYTES)

    # The result may take the place of an operand of its own kind.
    total = sum(room(*each) for each in (operands if result in operands else (*operands, result)))
    if total > _SPACES["ub"].capacity:
        raise _fault(
            "over-capacity.pypto-vec-tile", tiles, total=total, capacity=_SPACES["ub"].capacity, **fields
        )


def check_reduction_tile(op: str, source: Operand, axis: int) -> None:
    check_vector_tile(op, [source], source)
    tiles, (shape, dtype) = setting("vec"), source
    if axis == len(shape) - 1 and tiles.sizes[axis] * size_of(dtype) % BLOCK_BYTES:
        fields = {"op": op, "size": tiles.sizes[axis], "multiple": BLOCK_BYTES // size_of(dtype)}
        raise _fault("invalid-kernel.pypto-reduce-tile", tiles, **fields)


def cube_tile(sizes: Shape, dtype: str, a_trans: bool) -> Shape:
    """Returns M, K and N in L0 and in L1, if they suit a product of these sizes."""
    tiles, element = setting("cube"), size_of(dtype)
    m, k, n, _ = tiles.sizes
    if not any(m + k + n):
        raise refuse("no-cube-tile")
    if min(m + k + n) <= 0:
        raise _fault("invalid-kernel.pypto-tile-positive", tiles, op="matmul", tile=str([m, k, n]))
    block = BLOCK_BYTES // element
    fractal = max(FRACTAL_ROWS, block)
    for axis, (l0, *l1s), multiple in (
        ("m", m, block if a_trans else 1),
        ("k", k, fractal),
        ("n", n, fractal),
    ):
        fields = {"op": "matmul", "axis": axis, "l0": l0}
        if l0 % multiple:
            variant = "cube-tile-transposed" if axis == "m" else "cube-tile-multiple"
            raise _fault(
                f"invalid-kernel.pypto-{variant}", tiles, multiple=multiple, element=element, **fields
            )
        for l1 in (l1 for l1 in l1s if l1 % l0):
            raise _fault("invalid-kernel.pypto-cube-tile-levels", tiles, l1=l1, **fields)
    rows, deep, cols = (
        round_up(min(tile[0], size), fractal) for tile, size in zip((m, k, n), sizes, strict=True)
    )
    needs = {"l0a": (rows, deep, element), "l0b": (deep, cols, element), "l0c": (rows, cols, 4)}
    for space, (height, width, each) in needs.items():
        if (total := height * width * each) > _SPACES[space].capacity:
            numbers = {"rows": height, "cols": width, "total": total, "capacity": _SPACES[space].capacity}
            raise _fault(f"over-capacity.pypto-{space}", tiles, op="matmul", **numbers)
    in_l1 = zip((m[1], *k[1:], n[1]), (sizes[0], sizes[1], *sizes[1:]), strict=True)
    rows, left, right, cols = (round_up(min(pair), fractal) for pair in in_l1)
    if (total := (rows * left + cols * right) * element) > _SPACES["l1"].capacity:
        raise _fault(
            "over-capacity.pypto-l1", tiles, op="matmul", total=total, capacity=_SPACES["l1"].capacity
        )
    return (*m, k[0], min(k[1:]), *n)
