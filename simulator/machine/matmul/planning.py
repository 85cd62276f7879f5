"""How one product is cut into tiles, and which buffers they take."""

from typing import Any, NamedTuple

from simulator.isa.chips import Chip
from simulator.isa.dtypes import BLOCK_BYTES as BLOCK
from simulator.isa.layouts import FRACTAL_ROWS, ceil_div, round_up
from simulator.machine.matmul.issuing import Matrix
from simulator.machine.matmul.mx_scales import Scales, size_of_tile

INT4_SQUARE = 2 * BLOCK  # Only squares of this side can be transposed.
_INTO_L0 = {"A": "l0a", "B": "l0b", "index": "l0b_index"}


class Factor(NamedTuple):
    """A or B, or the index of a sparse B."""

    name: str
    stored: Matrix
    k_in_rows: bool  # Each stored row runs along K.
    k_per_element: int = 1
    packed: bool = False  # int4 or FP4, two to a byte
    mx: Scales | None = None

    @property
    def width(self) -> int:
        """The stored columns of a fractal."""
        return 8 if self.name == "index" else BLOCK // self.stored.size

    def as_stored(self, outer: int, k: int) -> tuple[int, int]:
        """Turns a position or a size, along M or N and along K, into stored rows and columns."""
        if self.k_in_rows:
            return outer, ceil_div(k, self.k_per_element)
        return k, ceil_div(outer, 1 + self.packed)

    def size(self, outer: int, k: int) -> int:
        """Returns the bytes of a tile, with room for whole fractals in L1 and in L0."""
        if self.packed:
            return round_up(outer, FRACTAL_ROWS if self.k_in_rows else INT4_SQUARE) * round_up(k, 64) // 2
        unit = max(self.width, FRACTAL_ROWS)
        if self.k_in_rows:
            return (
                round_up(outer, FRACTAL_ROWS)
                * round_up(self.as_stored(0, k)[1], self.width)
                * self.stored.size
            )
        return round_up(outer, unit) * round_up(k, unit) * self.stored.size


class Block(NamedTuple):
    row: int
    col: int
    m: int
    n: int
    k_start: int
    k_stop: int


class Ring(NamedTuple):
    """Buffers that are used in turn."""

    name: str
    space: str
    size: int
    buffers: int


class Product(NamedTuple):
    factors: tuple[Factor, ...]
    bias: Matrix | None
    sum_type: str
    base_k: int
    k_in_l1: tuple[int, ...]  # of each factor's tiles
    scale_k_in_l1: tuple[int, ...]  # likewise for its MX scales
    rings: tuple[Ring, ...]
    hf32: str
    version: object  # Tiles in L1 serve only the product that loaded them.


def planned(
    factors: tuple[Factor, ...],
    bias: Matrix | None,
    scaled: bool,
    sum_type: str,
    given: Any,
    chip: Chip,
    l1: int,
) -> Product:
    """A tiling that asks for more than these bytes of L1 gets fewer or smaller tiles there."""
    m, n, k = given.base_m, given.base_n, given.base_k
    outers, rings = (m, n, n), list[Ring]()

    def in_l0(name: str, space: str, size: int, wanted: int) -> None:
        rings.append(
            Ring(name, space, size, 2 if wanted > 1 and 2 * size <= chip.spaces[space].capacity else 1)
        )

    for factor, outer, wanted in zip(
        factors, outers, (given.db_l0a, given.db_l0b, given.db_l0b), strict=False
    ):
        in_l0(f"{factor.name}2", _INTO_L0[factor.name], factor.size(outer, k), wanted)
    in_l0("CO1", "l0c", m * round_up(n, INT4_SQUARE if factors[1].packed else 1) * 4, given.db_l0c)
    for name, space, size, used in (
        ("bias", "bt", 4 * round_up(n, INT4_SQUARE if factors[1].packed else 1), bias),
        ("scales", "fb", 8 * n, scaled),
    ):
        if used:
            in_l0(f"{name}2", space, size, 2)
            rings.append(Ring(f"{name}1", "l1", size, 1))
    room = l1 - sum(ring.size for ring in rings if ring.space == "l1")
    # Only the MDL template brings several base tiles into L1 with one copy.
    steps = [max(step * given.loads_many, 1) for step in (given.step_k_a, given.step_k_b, given.step_k_b)]
    depths = given.depth_a1, given.depth_b1, given.depth_b1
    counts = [min(max(depth // step, 1), 64) for depth, step in zip(depths, steps, strict=True)]
    # The tiles of A and of B that one copy of scales serves.
    served = [max(given.mx_type_para >> shift & 0x7F, 1) for shift in (0, 8, 8)]
    while True:
        in_l1 = [
            Ring(f"{factor.name}1", "l1", factor.size(outer, step * k), count)
            for factor, outer, step, count in zip(factors, outers, steps, counts, strict=False)
            if factor.stored.view.space == "gm"
        ]
        in_l1 += [
            Ring(f"Scale{factor.name}1", "l1", size_of_tile(outer, tiles * step * k), 2)
            for factor, outer, step, tiles in zip(factors, outers, steps, served, strict=False)
            if factor.mx and factor.mx.words.view.space == "gm"
        ]
        if sum(ring.size * ring.buffers for ring in in_l1) <= room or max(steps + counts + served) == 1:
            break
        halved = served if max(served) > 1 else counts if max(counts) > 2 or max(steps) == 1 else steps
        halved[:] = [ceil_div(each, 2) for each in halved]
    hf32 = (
        "off"
        if not given.hf32 or factors[0].stored.view.dtype != "f32"
        else "away"
        if given.hf32_away
        else "even"
    )
    spans = tuple(step * k for step in steps)
    scale_spans = tuple(span * tiles for span, tiles in zip(spans, served, strict=True))
    return Product(factors, bias, sum_type, k, spans, scale_spans, (*rings, *in_l1), hf32, object())
