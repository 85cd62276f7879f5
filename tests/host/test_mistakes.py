"""Kinds of mistake that people make: each kernel gives the right values, and each slip its diagnostic."""

import catlass.tla as tla
import numpy as np
import pytest

from simulator.frontends.host.launching import LaunchError
from tests.host import cube_kernels as cube
from tests.host import vector_kernels as vector

RNG = np.random.default_rng(4)
X = RNG.integers(-99, 99, (6, 64)).astype(np.float32)
ORDER = RNG.permutation(64).astype(np.int32)
A, B = RNG.integers(-4, 5, (2, 32, 32)).astype(np.float16)
PRODUCTS = np.tile(A.astype(np.float32) @ B.astype(np.float32), (17, 1))

# The inputs, the expected output and the number of blocks.
PROBLEMS = {
    vector.triple: ([X], 3 * X, 2),
    vector.triple_locked: ([X], 3 * X, 1),
    vector.triple_by_branch: ([X], 3 * X, 1),
    vector.running_sum: ([X], X.cumsum(0), 1),
    vector.row_maximum: ([X[:1, :40]], X[:1, :40].max(1), 1),
    vector.column_sums: ([X], X.sum(0, keepdims=True), 6),
    vector.by_way_of_gm: ([X[:1], X[1:2]], X[:1], 1),
    vector.permute: ([X[0], ORDER], X[0, ::-1][np.argsort(ORDER)], 1),
    cube.repeated_product: ([A, B], PRODUCTS, 1),
    cube.through_ub: ([A, B], PRODUCTS, 1),
}
SLIPS = {
    vector.triple: {
        "unprimed": "deadlock",
        "primed-twice": "unbalanced-sync",
        "undrained": "unbalanced-sync",
        "flag-backwards": "race",
        "no-wait-for-input": "race",
        "no-wait-for-result": "race",
        "no-wait-for-reuse": "race",
        "two-fills": "race",
        "same-rows": "race",
        "odd-start": "misaligned",
        "buffer-too-small": "out-of-bounds",
        "one-row-too-many": "out-of-bounds",
        "no-copy-in": "uninitialized-read",
    },
    vector.triple_locked: {
        "shared-id": "unbalanced-sync",
        "never-unlocked": "unbalanced-sync",
        "wrong-pipe": "race",
        "unlocked-early": "race",
    },
    vector.running_sum: {"no-barrier": "race", "barrier-backwards": "race"},
    vector.row_maximum: {"mask-too-wide": "uninitialized-read", "scalar-does-not-wait": "race"},
    vector.column_sums: {
        "no-barrier": "race",
        "barrier-on-wrong-pipe": "race",
        "not-atomic": "race",
        "one-block-stays-away": "deadlock",
    },
    vector.by_way_of_gm: {"read-back-at-once": "race"},
    vector.permute: {
        "no-barrier": "race",
        "shared-element": "race",
        "barrier-in-a-branch": "deadlock",
        "spare-threads": "out-of-bounds",
        "index-minus-one": "out-of-bounds",
        "slot-left-empty": "uninitialized-read",
    },
    cube.repeated_product: {
        "copy-does-not-wait": "race",
        "l0c-reused-early": "race",
        "never-initialised": "uninitialized-read",
        "unit-flag-never-full": "deadlock",
        "l0c-too-large": "over-capacity",
    },
    cube.through_ub: {
        "no-answer": "race",
        "signal-on-wrong-pipe": "race",
        "wait-on-wrong-pipe": "race",
        "both-take-one-half": "race",
        "runs-far-ahead": "unbalanced-sync",
        "one-core-answers": "deadlock",
    },
}


def launch(kernel, slip=None, blocks=None):
    inputs, expected, usual_blocks = PROBLEMS[kernel]
    output = np.full_like(expected, np.nan)
    arrays = [*(each.copy() for each in inputs), output]
    tensors = [tla.from_dlpack(each, layout_tag=tla.arch.RowMajor) for each in arrays]
    trace = tla.compile(kernel, *tensors, slip)(*tensors, block_num=blocks or usual_blocks)
    return output, trace


def name_of(value):
    return getattr(value, "__name__", None)


@pytest.mark.parametrize(
    ("kernel", "way"),
    [*((each, None) for each in PROBLEMS), (cube.repeated_product, "unit-flag")],
    ids=name_of,
)
def test_a_right_kernel_gives_the_right_values_and_no_warning(kernel, way):
    output, trace = launch(kernel, way)
    np.testing.assert_array_equal(output, PROBLEMS[kernel][1])
    assert trace.diagnostics == []


@pytest.mark.parametrize(
    ("kernel", "slip"), [(kernel, slip) for kernel in SLIPS for slip in SLIPS[kernel]], ids=name_of
)
def test_a_slip_is_found_at_the_kernels_own_line(kernel, slip):
    with pytest.raises(LaunchError) as caught:
        launch(kernel, slip)
    found = {each.code: each for each in caught.value.trace.diagnostics}
    assert found[SLIPS[kernel][slip]].location[0].file.endswith("_kernels.py")


def test_a_barrier_over_more_blocks_than_cores_hangs():
    with pytest.raises(LaunchError, match=r"error\[deadlock\]"):
        launch(vector.column_sums, blocks=65)


def test_blocks_that_repeat_each_other_get_a_warning_and_the_right_values(capsys):
    output, _ = launch(vector.triple_locked, blocks=3)
    np.testing.assert_array_equal(output, 3 * X)
    assert "all 3 blocks of triple_locked do the same work" in capsys.readouterr().err


@pytest.mark.parametrize("case", ["in place", "part of the output"])
def test_other_blocks_that_ignore_their_index_race(case):
    data = X.copy()
    arrays = (data, data) if case == "in place" else (X[:2].copy(), data)
    tensors = [tla.from_dlpack(each, layout_tag=tla.arch.RowMajor) for each in arrays]
    with pytest.raises(LaunchError, match=r"error\[race\]"):
        tla.compile(vector.triple_locked, *tensors, None)(*tensors, block_num=2)


def test_repeating_blocks_hide_no_other_fault():
    with pytest.raises(LaunchError, match=r"error\[uninitialized-read\]"):
        launch(cube.repeated_product, "never-initialised", blocks=2)
