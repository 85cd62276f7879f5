"""Softmax and its relatives. A shape is the rows, their length, and their length without padding."""

from collections.abc import Callable
from functools import partial
from typing import Any

from simulator.frontends.ascendc.semantics.high_level.tables import (
    MOST,
    Scratch,
    Size,
    Table,
    check_rows,
    per_block,
    run,
)
from simulator.frontends.ascendc.semantics.lanes import require_type
from simulator.frontends.ascendc.semantics.state import check_range, index
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor

Shape = list[Size]


def _data(name: str, shape: Shape, *tensors: Tensor) -> list[Table]:
    require_type(f"adv.{name}", *tensors)
    check_rows(name, "srcK", tensors[0], shape[1])
    check_range(f"adv.{name}", "oriSrcK", index(shape[2]), 1, index(shape[1]))
    return [Table(each, *shape[:2]) for each in tensors]


def _statistics(shape: Shape, *tensors: Tensor, packed: bool = False) -> list[Table]:
    """Each row's number fills a block, unless they are packed."""
    return [Table(each, shape[0], 1 if packed else per_block(each)) for each in tensors]


def _softmax(name: str, function: str, dst: Tensor, *rest: Any) -> None:
    *statistics, src, scratch, shape = rest
    result, source = _data(name, shape, dst, src)
    run(name, function, [result, *_statistics(shape, *statistics)], [source], shape[2:], scratch)


def simple(dst: Tensor, total: Tensor, top: Tensor, src: Tensor, scratch: Scratch, shape: Shape) -> None:
    result, source = _data("SimpleSoftMax", shape, dst, src)
    sources = [source, *_statistics(shape, total, top)]
    run("SimpleSoftMax", "simple_softmax", [result], sources, shape[2:], scratch)


def flash_v2(dst: Tensor, total: Tensor, top: Tensor, src: Tensor, decay: Tensor, *rest: Any) -> None:
    *old, scratch, shape, updates, packed = rest
    result, source = _data("SoftmaxFlashV2", shape, dst, src)
    results = [result, *_statistics(shape, total, top, *[decay] * updates, packed=packed)]
    sources = [source, *_statistics(shape, *old * updates, packed=packed)]
    run("SoftmaxFlashV2", "flash_update" if updates else "flash", results, sources, shape[2:], scratch)


def flash_v3(dst: Tensor, mean: Tensor, total: Tensor, top: Tensor, src: Tensor, *rest: Any) -> None:
    decay, *old, scratch, shape, updates, rounds, parts, alpha = rest
    name, function = "SoftmaxFlashV3", "shifted_flash_update" if updates else "shifted_flash"
    result, source = _data(name, shape, dst, src)
    check_range(f"adv.{name}", "srcK", index(shape[1]), 512, MOST, 64)
    check_range(f"adv.{name}", "splitMeanCnt", index(parts), 8, 8)
    check_range(f"adv.{name}", "loopCnt", index(rounds), int(updates), MOST)
    results = [result, *_statistics(shape, mean, total, top, *[decay] * updates)]
    sources = [source, *_statistics(shape, *old * updates)]
    run(name, function, results, sources, [shape[2], rounds, alpha], scratch)


def gradient(dst: Tensor, grad: Tensor, src: Tensor, scratch: Scratch, is_front: bool, shape: Shape) -> None:
    result, *sources = _data("SoftmaxGrad", shape, dst, grad, src)
    results = _statistics(shape, dst) if is_front else [result]
    run(
        "SoftmaxGrad",
        "softmax_grad_front" if is_front else "softmax_grad",
        results,
        sources,
        shape[2:],
        scratch,
    )


CALLS: dict[str, Callable[..., Any]] = {
    "SoftMax": partial(_softmax, "SoftMax", "softmax"),
    "LogSoftMax": partial(_softmax, "LogSoftMax", "log_softmax"),
    "SimpleSoftMax": simple,
    "SoftmaxFlashV2": flash_v2,
    "SoftmaxFlashV3": flash_v3,
    "SoftmaxGrad": gradient,
}
