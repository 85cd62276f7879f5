"""Draws the pictures of docs/distributions.md. Each comes from a kernel that the simulator runs."""

import colorsys
from typing import NamedTuple

import numpy as np

from simulator.frontends.tla.access import LOADS, STORES
from tests.generated import DOCS
from tests.tla.harness import NUMPY, runs

FOLDER = DOCS / "images/distributions"
ZERO, UNTOUCHED = -1, -2
_BYTES = 512  # the most that any pictured access spans
_KERNEL = """
T = x.element_type
with tla.vector():
    a, b = moved(x, S.ub, A.RowMajor), moved(y, S.ub, A.RowMajor)
    layout = tla.make_layout(tla.make_shape({lanes}), tla.make_stride(1))
    source = tla.make_tensor(a.ptr + {skip_source}, layout)
    target = tla.make_tensor(b.ptr + {skip_target}, layout)
    with tla.vec.func():
        {code}
    settle()
    tla.copy(y, b)
"""


class Grid(NamedTuple):
    title: str
    cells: np.ndarray  # in rows; each is the number of an element of the source, ZERO or UNTOUCHED


def _result(code, x, y, skip_source=0, skip_target=0):
    lanes = 256 // x.itemsize
    runs(_KERNEL.format(code=code, lanes=lanes, skip_source=skip_source, skip_target=skip_target), x=x, y=y)
    return y


def _origins(code, dtype, **skips):
    """Returns where each element of the target came from. Two runs give the two digits of each number."""
    bits = np.dtype(f"u{NUMPY[dtype].itemsize}")
    numbers, before = np.arange(_BYTES // bits.itemsize), 255
    low, high = (
        _result(
            code, *(a.astype(bits).view(NUMPY[dtype]) for a in (digit + 1, numbers * 0 + before)), **skips
        )
        .view(bits)
        .astype(int)
        for digit in (numbers % 32, numbers // 32)
    )
    origins = np.select([low == 0, low == before], [ZERO, UNTOUCHED], (high - 1) * 32 + low - 1)
    return origins.reshape(-1, 32 // bits.itemsize)


def _source(title, targets, columns):
    used = np.concatenate([grid.cells.ravel() for grid in targets])
    numbers = np.arange(max(8, used.max() // columns + 1) * columns)
    return Grid(title, np.where(np.isin(numbers, used), numbers, UNTOUCHED).reshape(-1, columns))


def load(params, dtype, registers=1, skip=0):
    picks = {"v": ""} if registers == 1 else {f"v{i}": f"[{i}]" for i in range(registers)}
    targets = [
        Grid(name, _origins(f"target.store(source.load({params}){pick})", dtype, skip_source=skip)[:8])
        for name, pick in picks.items()
    ]
    return [_source("UB", targets, targets[0].cells.shape[1]), *targets]


def store(params, dtype, skip=0):
    cells = _origins(f"target.store(source.load(), {params})", dtype, skip_target=skip)
    target = Grid("UB", cells[: max(8, np.nonzero(cells >= 0)[0].max() + 1)])
    return [_source("v", [target], cells.shape[1]), target]


def _bit_origins(run, count):
    """`run` takes `count` bits to other bits. Each run gives one binary digit of where those came from."""
    numbers = np.arange(1, count + 1)
    return sum(run(numbers >> digit & 1).astype(int) << digit for digit in range(count.bit_length())) - 1


def mask_load():
    def run(bits):
        x = np.resize(np.packbits(bits, bitorder="little").view("i4"), 128)
        code = "target.store(tla.full(1, T), mask=source.load(MaskLoadParams()))"
        return _result(code, x, np.zeros(128, "i4"))[:64]

    target = Grid("mask", _bit_origins(run, 256).reshape(8, 8))
    return [_source("UB (bit)", [target], 32), target]


def mask_store():
    def run(bits):
        code = 'target.store(tla.cmp(source.load(), 0, "ne"), MaskStoreParams())'
        y = _result(code, np.resize(bits, 128).astype("i4"), np.full(128, -1, "i4"))
        return np.unpackbits(y[:8].view("u1"), bitorder="little")

    target = Grid("UB (bit)", _bit_origins(run, 64).reshape(8, 32))
    return [_source("mask", [target], 8), target]


def _type_of(name):
    """A packing store is drawn in lanes of the width that it stores."""
    special = {"pack_b16": "i8", "pack_b32": "i16", "dintlv_b32": "f32"}
    return special.get(name) or {"b8": "i8", "b16": "i16"}.get(name.rpartition("_")[2], "i32")


def measured():
    """Returns the source and the targets of each way to load and to store, by the name of its picture."""
    found = {}
    for name, (patterns, _) in LOADS.items():
        params = f"NormalLoadParams(LoadDist.DIST_{name.upper()})"
        found[f"load-{name}"] = load(params, _type_of(name), len(patterns))
    for name in STORES:
        found[f"store-{name}"] = store(f"NormalStoreParams(StoreDist.DIST_{name.upper()})", _type_of(name))
    return found | {
        "load-unalign": load("UnalignLoadParams()", "i32", skip=3),
        "load-block": load("BlockLoadParams(block_stride=2)", "i32"),
        "load-mask": mask_load(),
        "store-unalign": store("UnalignStoreParams()", "i32", skip=3),
        "store-block": store("BlockStoreParams(block_stride=2)", "f32"),
        "store-mask": mask_store(),
    }


_WIDTH, _ROW, _MARGIN, _TITLE, _ARROW = 720, 17, 8, 20, 32


def _drawn(grid, x, y, width, colours):
    yield f'<text x="{x}" y="{y + 13}" class="title">{grid.title}</text>'
    step = width // grid.cells.shape[1]
    for row, cells in enumerate(grid.cells.tolist()):
        parts = []
        for column, cell in enumerate(cells):
            left, top = x + column * step, y + _TITLE + row * _ROW
            parts.append(f'<path d="M{left} {top}h{step}v{_ROW}h-{step}z" fill="{colours[cell]}"/>')
            if cell != UNTOUCHED:
                parts.append(
                    f'<text x="{left + step // 2}" y="{top + 12}">{"–" if cell == ZERO else cell}</text>'
                )
        yield "".join(parts)


def picture(source, *targets):
    """Puts the targets to the right of the source, or below it if rows have too many cells for that."""
    used = source.cells[source.cells >= 0].tolist()
    colours = {ZERO: "#fff", UNTOUCHED: "#e8e8e8"}
    for rank, cell in enumerate(used):
        channels = colorsys.hls_to_rgb((0.6 - 0.75 * rank / len(used)) % 1, 0.8, 0.8)
        colours[cell] = "#" + bytes(round(255 * channel) for channel in channels).hex()
    stacked = max(grid.cells.shape[1] for grid in (source, *targets)) > 16
    width = _WIDTH - 2 * _MARGIN if stacked else (_WIDTH - 2 * _MARGIN - _ARROW) // 2
    parts = list(_drawn(source, _MARGIN, _MARGIN, width, colours))
    bottom = _MARGIN + _TITLE + _ROW * len(source.cells)
    x, y = (_MARGIN, bottom + _MARGIN) if stacked else (_MARGIN + width + _ARROW, _MARGIN)
    place = (
        f"{_WIDTH // 2} {bottom + 14}) rotate(90"
        if stacked
        else f"{_WIDTH // 2} {_MARGIN + _TITLE + 4 * _ROW}"
    )
    parts.append(f'<path transform="translate({place})" d="M-10 -3h10v-5l10 8l-10 8v-5h-10z" fill="#333"/>')
    for grid in targets:
        parts += _drawn(grid, x, y, width, colours)
        y += _TITLE + _ROW * len(grid.cells) + _MARGIN
    height = max(y, bottom + _MARGIN)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}">',
            "<style>text{font:10px sans-serif;text-anchor:middle;fill:#111}path{stroke:#999;stroke-width:.5}"
            ".title{font:bold 14px monospace;text-anchor:start}</style>",
            '<rect width="100%" height="100%" rx="4" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def pictures(found):
    return {f"{name}.svg": picture(*grids) for name, grids in found.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, text in pictures(measured()).items():
        (FOLDER / name).write_text(text, encoding="utf-8")
