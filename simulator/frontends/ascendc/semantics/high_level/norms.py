"""Normalisation. A shape is the rows, their length, and their length without padding."""

from collections.abc import Callable
from typing import Any

from simulator.frontends.ascendc.semantics.high_level.tables import Scratch, Size, Table, check_rows, run
from simulator.frontends.ascendc.semantics.state import check_range, index, pick
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor


class _Rows:
    """Makes the tables of one call."""

    def __init__(self, name: str, tensor: Tensor, shape: list[Size]) -> None:
        self.rows, self.cols, self.width = map(index, shape)
        check_rows(name, "hLength", tensor, self.cols)
        check_range(f"adv.{name}", "originalHLength", self.width, 1, self.cols)

    def data(self, *tensors: Tensor) -> list[Table]:
        return [Table(each, self.rows, self.cols) for each in tensors]

    def by_row(self, *tensors: Tensor) -> list[Table]:
        return [Table(each, self.rows, 1) for each in tensors]

    def by_column(self, *tensors: Tensor) -> list[Table]:
        return [Table(each, 1, self.cols) for each in tensors]


def rms_norm(
    dst: Tensor, src: Tensor, gamma: Tensor, scratch: Scratch, epsilon: Any, shape: list[Size], share: Any
) -> None:
    of = _Rows("RmsNorm", src, shape)
    sources = of.data(src) + of.by_column(gamma)
    run("RmsNorm", "rms_norm", of.data(dst), sources, [of.width, epsilon, share], scratch)


def layer_norm(dst: Tensor, mean: Tensor, spread: Tensor, src: Tensor, *rest: Any) -> None:
    gamma, beta, scratch, epsilon, shape, gives_rstd, has_gamma, has_beta = rest
    of, function = _Rows("LayerNorm", src, shape), "layer_norm_rstd" if gives_rstd else "layer_norm"
    sources = of.data(src) + of.by_column(*[gamma] * has_gamma, *[beta] * has_beta)
    numbers = [of.width, epsilon, int(has_gamma), int(has_beta)]
    run("LayerNorm", function, of.data(dst) + of.by_row(mean, spread), sources, numbers, scratch)


def normalize(dst: Tensor, rstd: Tensor, mean: Tensor, variance: Tensor, src: Tensor, *rest: Any) -> None:
    gamma, beta, scratch, epsilon, shape, has_gamma, has_beta = rest
    of = _Rows("Normalize", src, shape)
    sources = (
        of.data(src) + of.by_row(mean, variance) + of.by_column(*[gamma] * has_gamma, *[beta] * has_beta)
    )
    numbers = [of.width, epsilon, int(has_gamma), int(has_beta)]
    run("Normalize", "normalize", of.data(dst) + of.by_row(rstd), sources, numbers, scratch)


def deep_norm(dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gx: Tensor, *rest: Any) -> None:
    beta, gamma, scratch, alpha, epsilon, shape = rest
    of = _Rows("DeepNorm", src, shape)
    results, sources = of.data(dst) + of.by_row(mean, variance), of.data(src, gx) + of.by_column(gamma, beta)
    run("DeepNorm", "deep_norm", results, sources, [of.width, epsilon, alpha], scratch)


def layer_norm_grad(dx: Tensor, normalized: Tensor, dy: Tensor, x: Tensor, *rest: Any) -> None:
    variance, mean, gamma, scratch, epsilon, shape = rest
    of = _Rows("LayerNormGrad", x, shape)
    sources = of.data(dy, x) + of.by_row(variance, mean) + of.by_column(gamma)
    run("LayerNormGrad", "layer_norm_grad", of.data(dx, normalized), sources, [of.width, epsilon], scratch)


def layer_norm_grad_beta(
    gamma: Tensor, beta: Tensor, normalized: Tensor, dy: Tensor, scratch: Scratch, shape: list[Size]
) -> None:
    of = _Rows("LayerNormGradBeta", dy, shape)
    results = of.by_column(gamma, beta)
    run("LayerNormGradBeta", "layer_norm_grad_beta", results, of.data(normalized, dy), (), scratch)


def welford_update(*operands: Any) -> None:
    """Past `count` and up to `kept`, the results are copies of the sources."""
    *tensors, scratch, count, kept, weight = operands
    length = pick(index(kept) > index(count), index(kept), index(count))
    tables = [Table(each, 1, length) for each in tensors[:4]]
    sources = [Table(tensors[4], 1, length), *tables[2:]]
    run("WelfordUpdate", "welford_update", tables[:2], sources, [count, weight], scratch)


def welford_finalize(mean: Tensor, variance: Tensor, *rest: Any) -> None:
    """The counts are a tensor, or numbers: those of the head, its length, and those of the tail."""
    means, squares, counts, scratch, length, *weights = rest
    results, sources = (
        [Table(mean, 1, 1), Table(variance, 1, 1)],
        [Table(means, 1, length), Table(squares, 1, length)],
    )
    if isinstance(counts, Tensor):
        run(
            "WelfordFinalize",
            "welford_merge",
            results,
            [*sources, Table(counts, 1, length)],
            weights,
            scratch,
        )
    else:
        run("WelfordFinalize", "welford_parts", results, sources, [*counts, *weights], scratch)


CALLS: dict[str, Callable[..., Any]] = {
    "RmsNorm": rms_norm,
    "LayerNorm": layer_norm,
    "Normalize": normalize,
    "DeepNorm": deep_norm,
    "LayerNormGrad": layer_norm_grad,
    "LayerNormGradBeta": layer_norm_grad_beta,
    "WelfordUpdate": welford_update,
    "WelfordFinalize": welford_finalize,
}
