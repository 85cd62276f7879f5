"""The functions of the high-level vector library, as formulas on tables.

The vendor documents each one's result but not its steps, so each is one instruction. A formula takes the
sources as two-dimensional arrays, and then the numbers. A result is stretched to its table's shape.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from simulator.isa import formulas_950

Table = np.ndarray
_MOST_TERMS = 255
_MOST_LANES = 1 << 18  # more than any UB holds


class Routine(NamedTuple):
    formula: Callable[..., Any]
    # The elements that a result depends on: those of its "lane", "row" or "column", those "before" it in its
    # row or "above" it in its column, or "all". A "row" ends after as many columns as the first number says.
    reach: str = "lane"
    stepwise: bool = False  # It computes in the sources' own types. Others round once.
    uses_first: Callable[..., Table] | None = None  # which lanes of the first source reach the result


def stretched(table: Table, shape: tuple[int, ...]) -> Table:
    """Repeats each row and column to fill a shape. Where the table is larger, a group gives its last."""
    for axis, size in enumerate(shape):
        if table.shape[axis] != size:
            table = table.take(((np.arange(size) + 1) * table.shape[axis] - 1) // size, axis)
    return table


def _swish(x: Table, beta: float = 1) -> Table:
    return x / (1 + np.exp(-beta * x))


def _gelu(x: Table) -> Table:
    return x / (1 + np.exp(-math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))


def _faster_gelu_v2(x: Table) -> Table:
    bend = 0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2
    return x * (np.sign(x) * bend + 0.5)


def _exp(x: Table, terms: int) -> Table:
    if not terms:
        return np.exp(x)
    whole, series = np.floor(x), np.ones_like(x)
    fraction = np.where(np.isfinite(x), x - whole, 0)
    for term in range(min(terms, _MOST_TERMS), 0, -1):
        series = 1 + series * fraction / term
    return np.exp(whole) * series


def _lgamma(x: float) -> float:
    return math.inf if x <= 0 and x.is_integer() else math.lgamma(x)


def _digamma(x: Table) -> Table:
    """Reflects a negative number, steps up by ten, and uses the asymptotic series there."""
    near = np.where(x < 0, 1 - x, x)
    far = near + 10
    series = np.log(far) - 1 / (2 * far) - 1 / (12 * far**2) + 1 / (120 * far**4) - 1 / (252 * far**6)
    value = series - sum(1 / (near + step) for step in range(10))
    return np.where(x < 0, np.where(x == np.floor(x), np.nan, value - np.pi / np.tan(np.pi * x)), value)


def _sum(x: Table, width: int | None = None) -> Table:
    return x[:, :width].sum(axis=1, keepdims=True)


def _max(x: Table, width: int | None = None) -> Table:
    return x[:, :width].max(axis=1, keepdims=True)


def _tree_sum(x: Table) -> Table:
    x = np.pad(x, ((0, 0), (0, (1 << (x.shape[1] - 1).bit_length()) - x.shape[1])))
    while x.shape[1] > 1:
        x = x[:, ::2] + x[:, 1::2]
    return x


def _exponentials(x: Table, width: int) -> tuple[Table, Table, Table]:
    top = _max(x, width)
    powers = np.exp(x - top)
    return powers, _sum(powers, width), top


def _softmax(x: Table, width: int) -> tuple[Table, ...]:
    powers, total, top = _exponentials(x, width)
    return powers / total, total, top


def _log_softmax(x: Table, width: int) -> tuple[Table, ...]:
    shares, total, top = _softmax(x, width)
    return np.log10(shares), total, top  # The vendor's logarithm has base 10.


def _flash_update(x: Table, old_sum: Table, old_top: Table, width: int) -> tuple[Table, ...]:
    top = np.maximum(_max(x, width), old_top[:, :1])
    powers, decay = np.exp(x - top), np.exp(old_top[:, :1] - top)
    return powers, decay * old_sum[:, :1] + _sum(powers, width), top, decay


def _shifted(x: Table, gain: float) -> tuple[Table, Table]:
    """Moves each eighth of a row by how far a partial mean lies from the row's. Also returns the latter."""
    rows, width = x.shape
    lanes = x[:, :512].reshape(rows, 64, 8).sum(axis=2) + x[:, 512:].reshape(rows, width // 64 - 8, 64).sum(
        axis=1
    )
    partial, mean = lanes.reshape(rows, 8, 8).sum(axis=2) / (width // 8), _sum(x) / width
    return x - stretched((mean - partial) * gain, x.shape), mean


def _shifted_flash(x: Table, width: int, _: int, alpha: float) -> tuple[Table, ...]:
    x, mean = _shifted(x, alpha / (1 - alpha))
    powers, total, top = _exponentials(x, width)
    return powers, mean, total, top


def _shifted_flash_update(
    x: Table, old_mean: Table, old_sum: Table, old_top: Table, width: int, rounds: int, alpha: float
) -> tuple[Table, ...]:
    gain, old_mean = alpha / (1 - alpha), old_mean[:, :1]
    x, own_mean = _shifted(x, gain)
    mean = (own_mean + old_mean * (rounds - 1)) / rounds
    old_top = old_top[:, :1] + (old_mean - mean) * gain
    powers, total, top, decay = _flash_update(x + (own_mean - mean) * gain, old_sum, old_top, width)
    return powers, mean, total, top, decay


def _normalize(
    x: Table, mean: Table, variance: Table, *rest: Any
) -> tuple[Table, Table]:  # `rest` is the tables of gamma and beta that exist, and then the numbers.
    *weights, _, epsilon, has_gamma, has_beta = rest
    scale = 1 / np.sqrt(variance + epsilon)
    return (x - mean) * scale * (weights[0] if has_gamma else 1) + (weights[-1] if has_beta else 0), scale


def _layer_norm(x: Table, *rest: Any) -> tuple[Table, ...]:
    """Returns the result, the mean, the variance and the reciprocal of the deviation."""
    width = rest[-4]
    mean = _sum(x, width) / width
    variance = _sum((x - mean) ** 2, width) / width
    result, scale = _normalize(x, mean, variance, *rest)
    return result, mean, variance, scale


def _layer_norm_rstd(x: Table, *rest: Any) -> tuple[Table, ...]:
    result, mean, _, scale = _layer_norm(x, *rest)
    return result, mean, scale


def _layer_norm_grad(
    dy: Table, x: Table, variance: Table, mean: Table, gamma: Table, width: int, epsilon: float
) -> tuple[Table, Table]:
    scale, centred, pull = 1 / np.sqrt(variance + epsilon), x - mean, dy * gamma
    of_variance = _sum(-0.5 * pull * centred * scale**3, width)
    of_mean = _sum(-pull * scale, width) + of_variance * _sum(-2 * centred, width) / width
    return pull * scale + (2 * of_variance * centred + of_mean) / width, centred * scale


def _welford_update(x: Table, mean: Table, squares: Table, count: int, weight: float) -> Any:
    x = np.where(np.arange(x.shape[1]) < count, x, mean)
    new_mean = mean + (x - mean) * weight
    return new_mean, squares + (x - mean) * (x - new_mean)


def _welford_merge(means: Table, squares: Table, counts: Any, of_mean: float, of_variance: float) -> Any:
    mean = _sum(means * counts) * of_mean
    return mean, _sum(squares + counts * (means - mean) ** 2) * of_variance


def _welford_parts(means: Table, squares: Table, head: int, length: int, tail: int, *weights: float) -> Any:
    return _welford_merge(means, squares, np.where(np.arange(means.shape[1]) < length, head, tail), *weights)


def _quantize(x: Table, scale: Any, offset: Any) -> Table:
    x, scale, offset = (np.asarray(each, np.float16) for each in (x, scale, offset))
    return np.clip(np.nan_to_num(np.rint(x * scale + offset)), -128, 127)


def _dequantize(x: Table, scale: Any) -> Table:
    if np.asarray(scale).dtype == np.uint64:  # The low half holds a float.
        scale = scale.astype(np.uint32).view(np.float32)
    return x.astype(np.float32) * scale


def _antiquantize(x: Table, scale: Any, offset: Any) -> Table:
    scale, offset = (stretched(each, x.shape) if np.ndim(each) else each for each in (scale, offset))
    return (x + offset) * scale


def _kept(x: Table, mask: Table, _: float, has_bits: int) -> Table:
    return (np.unpackbits(mask, axis=1, bitorder="little") if has_bits else mask) != 0


def _drop_out(x: Table, mask: Table, share: float, has_bits: int) -> Table:
    return np.where(_kept(x, mask, share, has_bits), x * (1 / np.float32(share)).astype(x.dtype), 0)


def _order(x: Table, largest: int) -> Table:
    """Equal values keep their order, and NaN comes first."""
    return np.lexsort((-x if largest else x, ~np.isnan(x)))


def _sort(x: Table, indices: Table, _: int) -> Table:
    order = _order(x, True)
    pairs = [np.take_along_axis(each, order, 1) for each in (x.view(f"u{x.itemsize}"), indices)]
    return np.stack(pairs, axis=2).reshape(len(x), -1)


def _top_k(x: Table, *rest: Any) -> tuple[Table, Table]:
    *tables, width, k, largest, has_indices, has_finished = rest
    order = _order(x, largest)[:, :k]
    indices = np.take_along_axis(stretched(tables[0], x.shape), order, 1) if has_indices else order
    return np.take_along_axis(x, order, 1), np.where(tables[-1] if has_finished else 0, width, indices)


def _along_both(name: str, fold: Callable[[Table], Table]) -> dict[str, Routine]:
    return {
        f"{name} of rows": Routine(lambda x, _: fold(x), "row", True),
        f"{name} of columns": Routine(lambda x, _: fold(x.T).T, "column", True),
    }


def _running(axis: int) -> Callable[[Table], tuple[Table, Table]]:
    return lambda x: (np.cumsum(x.astype(np.float32), axis),) * 2


ROUTINES = {
    "log2": Routine(np.log2),
    "log10": Routine(np.log10),
    "lgamma": Routine(np.vectorize(_lgamma)),
    "digamma": Routine(_digamma),
    "fmod": Routine(np.fmod),
    "exp_series": Routine(_exp),
    "at_least": Routine(np.maximum),
    "at_most": Routine(np.minimum),
    "axpy": Routine(lambda x, y, a: a * x + y),
    "arange": Routine(lambda count, first, step: first + step * np.arange(min(count, _MOST_LANES))[None]),
    "sigmoid": Routine(lambda x: 1 / (1 + np.exp(-x))),
    "swish": Routine(_swish),
    "gelu": Routine(_gelu),
    "faster_gelu": Routine(lambda x: _swish(x, 1.702)),
    "faster_gelu_v2": Routine(_faster_gelu_v2),
    "geglu": Routine(lambda a, b: a * _gelu(b)),
    "swiglu": Routine(lambda a, b, beta: a * _swish(b, beta)),
    "reglu": Routine(lambda a, b: a * np.maximum(b, 0)),
    "softmax": Routine(_softmax, "row"),
    "log_softmax": Routine(_log_softmax, "row"),
    "simple_softmax": Routine(lambda x, total, top, _: np.exp(x - top[:, :1]) / total[:, :1], "row"),
    "flash": Routine(_exponentials, "row"),
    "flash_update": Routine(_flash_update, "row"),
    "shifted_flash": Routine(_shifted_flash, "row"),
    "shifted_flash_update": Routine(_shifted_flash_update, "row"),
    "softmax_grad": Routine(lambda grad, y, width: (grad - _sum(grad * y, width)) * y, "row"),
    "softmax_grad_front": Routine(lambda grad, y, width: _sum(grad * y, width), "row"),
    "rms_norm": Routine(
        lambda x, gamma, width, epsilon, share: x / np.sqrt(_sum(x * x, width) * share + epsilon) * gamma,
        "row",
    ),
    "layer_norm": Routine(_layer_norm, "row"),
    "layer_norm_rstd": Routine(_layer_norm_rstd, "row"),
    "normalize": Routine(_normalize, "row"),
    "deep_norm": Routine(
        lambda x, gx, gamma, beta, width, epsilon, alpha: _layer_norm(
            alpha * x + gx, gamma, beta, width, epsilon, True, True
        ),
        "row",
    ),
    "layer_norm_grad": Routine(_layer_norm_grad, "row"),
    "layer_norm_grad_beta": Routine(lambda y, dy: (_sum((y * dy).T).T, _sum(dy.T).T), "column"),
    "welford_update": Routine(
        _welford_update, stepwise=True, uses_first=lambda x, *rest: np.arange(x.shape[1]) < rest[2]
    ),
    "welford_merge": Routine(_welford_merge, "all"),
    "welford_parts": Routine(_welford_parts, "all"),
    **_along_both("sum", _tree_sum),
    **_along_both("mean", lambda x: _tree_sum(x) * x.dtype.type(1 / x.shape[1])),
    **_along_both("wide mean", lambda x: _tree_sum(x.astype(np.float32)) / x.shape[1]),
    **_along_both("max", _max),
    **_along_both("min", lambda x: x.min(axis=1, keepdims=True)),
    **_along_both("prod", lambda x: x.prod(axis=1, keepdims=True)),
    "cumsum of rows": Routine(_running(1), "before", True),
    "cumsum of columns": Routine(_running(0), "above", True),
    "quantize": Routine(_quantize, stepwise=True),
    "dequantize": Routine(_dequantize, stepwise=True),
    "antiquantize": Routine(_antiquantize, stepwise=True),
    "drop_out": Routine(_drop_out, stepwise=True, uses_first=_kept),
    "select": Routine(
        lambda x, mask, other, where_set: np.where((mask != 0) == where_set, x, other),
        uses_first=lambda x, mask, _, where_set: (mask != 0) == where_set,
    ),
    "sort": Routine(_sort, "row", True),
    "extract": Routine(
        lambda pairs, _, size: (pairs[:, :1].astype(f"u{size}").view(f"f{size}"), pairs[:, 1:]),
        "row",
        True,
    ),
    "top_k": Routine(_top_k, "row", True),
    **{name: Routine(formula) for name, formula in formulas_950.FORMULAS.items()},
}
