"""Reductions, running sums and sorting, along the rows or the columns of a matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simulator.frontends.ascendc.semantics.high_level.tables import (
    Scratch,
    Size,
    Table,
    check_rows,
    padded,
    run,
)
from simulator.frontends.ascendc.semantics.lanes import require_type
from simulator.frontends.ascendc.semantics.params import BYTE
from simulator.frontends.ascendc.semantics.state import check_range, index
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.isa.constraints import FLOATS

_GROUP = 32  # the elements that a repeat sorts
_LONGEST_TOP_K = 4096
# On zeros and ones, "any" is the greatest and "all" is the least.
_FOLDS = {
    "Sum": "sum",
    "Mean": "mean",
    "Max": "max",
    "Min": "min",
    "Prod": "prod",
    "Any": "max",
    "All": "min",
}


def _of_rows(name: str, dst: Tensor, src: Tensor, scratch: Scratch, shape: list[Size], widens: bool) -> None:
    rows, stride, cols = shape
    check_rows(name, "inner", src, stride)
    check_range(f"adv.{name}", "n", index(cols), 1, index(stride))
    function = f"{'wide ' * widens}{_FOLDS[name]} of rows"
    run(name, function, [Table(dst, rows, 1)], [Table(src, rows, cols, stride)], [cols], scratch)


def _reduce(kind: str, dst: Tensor, src: Tensor, scratch: Scratch, shape: list[Size], of_rows: bool) -> None:
    rows, cols = shape
    function = f"{_FOLDS[kind]} of {'rows' if of_rows else 'columns'}"
    result = Table(dst, rows, 1) if of_rows else Table(dst, 1, cols)
    run(f"Reduce{kind}", function, [result], [Table(src, rows, cols, padded(src, cols))], [cols], scratch)


def cumulative_sum(dst: Tensor, last: Tensor, src: Tensor, scratch: Scratch, *rest: Any) -> None:
    (rows, cols), of_rows, gives_last = rest
    check_rows("CumSum", "inner", src, cols)
    results = [Table(dst, rows, cols), *[Table(last, 1, cols)] * gives_last]
    function = f"cumsum of {'rows' if of_rows else 'columns'}"
    run("CumSum", function, results, [Table(src, rows, cols)], (), scratch)


def sort(dst: Tensor, src: Tensor, indices: Tensor, scratch: Tensor, repeats: Size, is_full: bool) -> None:
    require_type("adv.Sort", dst, src, legal=FLOATS)
    check_range("adv.Sort", "repeatTime", index(repeats), 0, BYTE)
    rows, cols = (1, index(repeats) * _GROUP) if is_full else (repeats, _GROUP)
    sources = [Table(src, rows, cols), Table(indices, rows, cols)]
    result = Table(dst.changed(element="u32"), rows, 2 * cols)
    run("Sort", "sort", [result], sources, [cols], scratch if is_full else None)


def extract(values: Tensor, indices: Tensor, pairs: Tensor, repeats: Size) -> None:
    require_type("adv.Extract", values, pairs)
    check_range("adv.Extract", "repeatTime", index(repeats), 0, BYTE)
    count = index(repeats) * _GROUP
    source = Table(pairs.changed(element="u32"), count, 2)
    run("Extract", "extract", [Table(values, count, 1), Table(indices, count, 1)], [source], [2, values.size])


def top_k(values: Tensor, places: Tensor, src: Tensor, indices: Tensor, finished: Tensor, *rest: Any) -> None:
    scratch, k, (rows, stride, cols), largest, has_indices, has_finished, is_small = rest
    check_range("adv.TopK", "inner", index(stride), _GROUP, _GROUP if is_small else _LONGEST_TOP_K, _GROUP)
    check_range("adv.TopK", "n", index(cols), 1, index(stride))
    check_range("adv.TopK", "k", index(k), 1, index(cols))
    results = [Table(each, rows, k, k if is_small else padded(each, k)) for each in (values, places)]
    sources = [Table(src, rows, cols, stride)]
    sources += [Table(indices, rows if is_small else 1, cols, stride)] * has_indices
    sources += [Table(finished, rows, 1)] * has_finished
    numbers = [cols, k, int(largest), int(has_indices), int(has_finished)]
    run("TopK", "top_k", results, sources, numbers, scratch)


CALLS: dict[str, Callable[..., Any]] = {
    **{name: partial(_of_rows, name) for name in ("Sum", "Mean")},
    **{f"Reduce{kind}": partial(_reduce, kind) for kind in _FOLDS},
    **{"CumSum": cumulative_sum, "Sort": sort, "Extract": extract, "TopK": top_k},
}
