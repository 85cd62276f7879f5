"""Vector instructions that sort and merge records of a score and an index, greatest first."""

from collections.abc import Sequence
from typing import Any

from simulator.compiler.staging.scalars import Scalar, as_value
from simulator.frontends.ascendc.semantics.lanes import require_type, require_ub
from simulator.frontends.ascendc.semantics.overloads import type_checked
from simulator.frontends.ascendc.semantics.params import BYTE
from simulator.frontends.ascendc.semantics.results import read_result
from simulator.frontends.ascendc.semantics.state import (
    check_range,
    emit,
    index,
    pick,
    runs_on,
    state,
    unsupported_if,
)
from simulator.frontends.ascendc.semantics.tensors import LocalTensor as Tensor
from simulator.frontends.ascendc.semantics.values import Integer, PlainValue

_LONGEST_LIST = 4095


@type_checked
def sort32(dst: Tensor, src0: Tensor, src1: Tensor, repeat_time: Integer) -> None:
    require_type("sort32", dst, src0)
    require_type("sort32", src1, legal=("u32",))
    if runs_on("vector", "sort32"):
        check_range("sort32", "repeat_time", index(repeat_time), 0, BYTE)
        operands = [*dst.at(), *src0.at(), *src1.at(), index(repeat_time)]
        emit("sort", operands, dst=dst.view(), scores=src0.name, indices=src1.name, name="sort32")


def mrg_sort(
    dst: Tensor,
    lists: Sequence[Tensor],
    lengths: Sequence[Any],
    valid_bit: Any = 15,
    repeat_times: Any = 1,
    stops_when_exhausted: Any = False,
) -> None:
    """Takes four lists, and their lengths in records. A list that `valid_bit` leaves out needs no memory."""
    valid, repeats, stops = index(valid_bit), index(repeat_times), index(stops_when_exhausted) != 0
    require_type("mrg_sort", dst)
    require_ub("mrg_sort", *lists[:2])
    if not runs_on("vector", "mrg_sort"):
        return
    check_range("mrg_sort", "repeat_times", repeats, 0, BYTE)
    given = 2 if lists[2].buffer is None else 3 if lists[3].buffer is None else 4
    check_range("mrg_sort", "valid_bit", valid, 3, (1 << given) - 1)
    check_range("mrg_sort", "valid_bit", valid, *[pick(valid > 7, 15, pick(valid > 3, 7, 3))] * 2)
    lists = [*lists[:given], *lists[: 4 - given]]
    lengths = [pick(valid >= 1 << position, index(each), 0) for position, each in enumerate(lengths)]
    for position, length in enumerate(lengths):
        check_range("mrg_sort", f"element_lengths[{position}]", length, 0, _LONGEST_LIST)
        unsupported_if(
            "MrgSort(ifExhaustedSuspension, elementLengths = 0)",
            stops & (valid >= 1 << position) & (length == 0),
        )
    unsupported_if(
        "MrgSort(repeatTimes > 1, ifExhaustedSuspension | validBit < 15)",
        (repeats > 1) & (stops | (valid != 15)),
    )
    operands = [*dst.at(), *(part for each in lists for part in each.at()), *lengths, stops, repeats]
    names = "|".join(each.name for each in lists)

    def merge() -> None:
        emit("merge", operands, dst=dst.view(), sources=names, name="mrg_sort")

    if isinstance(has_work := (repeats > 0) & (sum(lengths) > 0), Scalar):
        state().emit_if(as_value(has_work, "i1"), merge)
    elif has_work:
        merge()


def get_mrg_sort_result() -> PlainValue:
    """Returns how many records each list gave, in 16 bits each from the lowest on."""
    return read_result("GetMrgSortResult", "merged")


VOCABULARY: dict[str, Any] = {"sort32": sort32}
CPP_ONLY: dict[str, Any] = {"mrg_sort": mrg_sort, "get_mrg_sort_result": get_mrg_sort_result}
