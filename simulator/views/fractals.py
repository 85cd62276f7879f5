"""Follows each element of a matrix from GM through L1 into L0, and draws where it lies at each stop."""

import struct
import zlib
from base64 import b64encode
from collections import defaultdict
from html import escape
from typing import Any, NamedTuple

import numpy as np

from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import FRACTAL_ROWS, round_up
from simulator.trace.events import Rearrangement, Trace
from simulator.views.words import Words, clip

__all__ = ["fractal_data", "fractal_picture"]

_FRACTAL_BYTES = FRACTAL_ROWS * BLOCK_BYTES
_MOST_MATRICES, _MOST_STOPS = 4, 5
_PER_MATRIX = 1 << 16  # An element's label is its matrix times this, plus its index. Padding has -1.
_PADDING = (228, 230, 235)
# The corners of a matrix. They differ in lightness too, so a transpose shows without colour vision.
_CORNERS = np.array([[(255, 244, 170), (240, 130, 40)], [(90, 200, 230), (70, 40, 140)]])


class Stop(NamedTuple):
    move: Rearrangement
    place: str  # a space, or "cube" for what an mmad reads
    name: str
    labels: np.ndarray
    offsets: np.ndarray  # in bytes from the start of the buffer, or -1


def matrix_routes(trace: Trace) -> list[list[Stop]]:
    """Returns the stops of the first few matrices. A line that runs many times shows its first."""
    largest = max((each.capacity for each in trace.allocations if each.space != "gm"), default=0)
    held: dict[str, np.ndarray] = defaultdict(lambda: np.full(largest, -1, np.int32))  # labels by address
    stops: dict[int, list[Stop]] = {}
    seen = set()
    for number, move in enumerate(trace.rearrangements):
        origin = move.source.name if move.source.space == "gm" else move.source.space
        first = (key := (move.location, origin, move.target and move.target.space)) not in seen
        seen.add(key)
        if move.source.space == "gm":
            labels = number * _PER_MATRIX + np.arange(move.sources.size).reshape(move.sources.shape)
            if first:
                offsets = move.sources - move.source.address
                stops[number] = [_in_memory_order(Stop(move, "gm", move.source.name, labels, offsets), 0)]
        else:
            labels = np.where(move.sources < 0, -1, held[move.source.memory][move.sources])
        buffer, addresses = move.target or move.source, move.sources if move.targets is None else move.targets
        if move.target:
            held[buffer.memory][addresses] = labels
        route = stops.get(int(labels.max()) // _PER_MATRIX)
        if first and route:
            place = buffer.space if move.target else "cube"
            stop = Stop(move, place, buffer.name, labels, addresses - buffer.address)
            route.append(_in_memory_order(stop, len(route[-1].labels)))
    return [route[:_MOST_STOPS] for route in stops.values()][:_MOST_MATRICES]


def _in_memory_order(stop: Stop, height: int) -> Stop:
    """Turns a stop so that neighbours in memory lie side by side, and fills it up to whole fractals."""
    labels, offsets, c0 = stop.labels, stop.offsets, BLOCK_BYTES // stop.move.size
    if len(labels) == 1 and labels.size % c0 == 0 and labels.size > 8 * c0:  # a plain copy has no rows
        labels, offsets = labels.reshape(-1, c0), offsets.reshape(-1, c0)
    if stop.place == "gm":
        return stop._replace(labels=labels, offsets=offsets)
    if len(labels) > 1 and offsets[1, 0] - offsets[0, 0] == stop.move.size:
        labels, offsets = labels.T, offsets.T
    rows, cols = labels.shape
    height = min(round_up(height, FRACTAL_ROWS), 8 * FRACTAL_ROWS) if cols == c0 and rows > height else 0
    margins = (0, round_up(rows, height or FRACTAL_ROWS) - rows), (0, round_up(cols, c0) - cols)
    labels, offsets = (np.pad(each, margins, constant_values=-1) for each in (labels, offsets))
    if height:  # a single column of fractals, cut up to fit the page
        labels, offsets = (np.hstack(np.split(each, len(each) // height)) for each in (labels, offsets))
    return stop._replace(labels=labels, offsets=offsets)


def _indices(stop: Stop, matrix: Stop) -> np.ndarray:
    """Returns each element's index in the matrix, or -1 if it is none of its elements."""
    indices = stop.labels - matrix.labels.flat[0]
    return np.where((indices >= 0) & (indices < matrix.labels.size), indices, -1)


def _png(stop: Stop, matrix: Stop) -> str:
    indices, (rows, cols) = _indices(stop, matrix), matrix.labels.shape
    down, across = indices // cols / max(rows - 1, 1), indices % cols / max(cols - 1, 1)
    weights = np.stack([1 - down, down], -1)[..., None] * np.stack([1 - across, across], -1)[..., None, :]
    # Every fourth row of the matrix is darker, so that its direction shows.
    colours = np.tensordot(weights, _CORNERS, 2) * np.where(indices // cols % 4, 1, 0.86)[..., None]
    pixels = np.where(indices[..., None] < 0, _PADDING, colours.round()).astype(np.uint8)
    lines = np.pad(pixels.reshape(len(pixels), -1), ((0, 0), (1, 0)))  # each starts with its filter, 0
    header = struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(lines.tobytes()), b"IEND")
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return "data:image/png;base64," + b64encode(b"\x89PNG\r\n\x1a\n" + body).decode()


def _described(stop: Stop, matrix: Stop, words: Words) -> dict[str, Any]:
    c0, (rows, cols) = BLOCK_BYTES // stop.move.size, stop.labels.shape
    numbers = (stop.offsets[::FRACTAL_ROWS, ::c0] // _FRACTAL_BYTES).tolist() if stop.place != "gm" else []
    kind = stop.place if stop.place in ("gm", "cube") else "chip"
    return {
        "title": words(f"fractal-{kind}", name=stop.name, space=stop.place, rows=rows, columns=cols),
        "rows": rows,
        "columns": cols,
        "c0": c0,
        "numbers": numbers,
        "image": _png(stop, matrix),
    }


def fractal_data(trace: Trace, words: Words) -> list[dict[str, Any]]:
    """Returns what the page's panel draws. Indices and offsets are little-endian int32, in base 64."""

    def packed(array: np.ndarray) -> str:
        return b64encode(array.astype("<i4").tobytes()).decode()

    return [
        {
            "name": route[0].name,
            "stops": [
                _described(stop, route[0], words)
                | {"indices": packed(_indices(stop, route[0])), "offsets": packed(stop.offsets)}
                for stop in route
            ],
        }
        for route in matrix_routes(trace)
    ]


def fractal_picture(trace: Trace, matrix: int = 0, language: str = "en") -> str:
    """Returns an SVG of one matrix's stops, for a document."""
    words, route = Words(language), matrix_routes(trace)[matrix]
    stops = [_described(stop, route[0], words) for stop in route]
    scale = 200 / max(max(stop["rows"], stop["columns"]) for stop in stops)
    parts = []
    for position, stop in enumerate(stops):
        left, width, height = 16 + 226 * position, stop["c0"] * scale, FRACTAL_ROWS * scale
        parts.append(f'<text x="{left}" y="22" font-weight="600">{escape(clip(stop["title"], 34))}</text>')
        size = f'width="{stop["columns"] * scale:.1f}" height="{stop["rows"] * scale:.1f}"'
        parts.append(f'<image x="{left}" y="32" {size} image-rendering="pixelated" href="{stop["image"]}"/>')
        for (row, col), number in np.ndenumerate(stop["numbers"]):
            x, y = left + col * width, 32 + row * height
            box = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
            parts.append(f'<rect {box} fill="none" stroke="#1a2030"/>')
            halo = 'stroke="#fff" stroke-width="3" paint-order="stroke"'
            parts.append(f'<text x="{x + 4:.1f}" y="{y + 14:.1f}" {halo}>{number}</text>' * int(number >= 0))
    whole = f'width="{6 + 226 * len(stops)}" height="248"'
    font = 'font-family="system-ui, sans-serif" font-size="12" fill="#1a2030"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {whole} {font}>', f'<rect {whole} fill="#fff"/>']
    return "\n".join([*lines, *filter(None, parts), "</svg>\n"])
