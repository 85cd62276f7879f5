"""Sorts, row updates and whole quotients against NumPy, and the rounding to odd against its definition."""

import numpy as np
import pytest

from simulator.errors import KernelError
from tests.pypto.harness import run
from tests.pypto.test_ops import check

RNG = np.random.default_rng(1)
TIED = RNG.integers(-4, 5, (5, 13)).astype(np.float32)
TIED[0, 3:], TIED[1, 2] = -np.inf, np.nan
UP, DOWN = (np.argsort(sign * np.nan_to_num(TIED, nan=9), kind="stable").astype(np.int32) for sign in (1, -1))
X = RNG.integers(-90, 90, (5, 13), np.int32)
Y = (RNG.integers(1, 13, X.shape) * RNG.choice([-1, 1], X.shape)).astype(np.int32)

EXPECTED = {
    "pypto.topk(a[:, 0:32], 4)[1]": DOWN[:, :4],
    "a.topk(3, -1, False)[0]": np.sort(TIED)[:, :3],
    "pypto.argsort(a)": UP,
    "pypto.argsort(a, 1, True)": DOWN,
    "pypto.argmax(x, 0)": X.argmax(0).astype(np.int32),
    "pypto.argmin(x)": X.argmin(1).astype(np.int32),
    "x // y": X // Y,
    "x % y": X % Y,
    "pypto.remainder(17, y)": 17 % Y,
    "pypto.fmod(x, y)": np.fmod(X, Y),
    "pypto.ceil_div(x, -7)": -(X // 7),
    "pypto.gcd(x, y)": np.gcd(X, Y),
    "pypto.cumprod(y, 1)": Y.cumprod(1, np.int64),
    "x.unsqueeze(0).permute([2, 0, 1])": X[None].transpose(2, 0, 1),
}


@pytest.mark.parametrize("expression", EXPECTED)
def test_each_agrees_with_numpy(expression):
    check(expression, EXPECTED[expression], 0, 0, a=TIED, x=X, y=Y)


def test_rows_are_updated_in_place():
    cache, rows = np.zeros((3, 4, 1, 13), np.int32), np.array([[7], [0], [11], [2], [5]])
    run("V(1, 1, 1, 16); pypto.scatter_update(c, -2, i, x)", c=cache, i=rows, x=X.reshape(5, 1, 1, 13))
    expected = np.zeros((12, 13), np.int32)
    expected[rows[:, 0]] = X
    assert np.array_equal(cache.reshape(12, 13), expected)
    i, j = np.array([[2, 0, 2, 1, 2], [3, 1, 3, 0, 1]], np.int32)
    run("V(8); pypto.index_put_(c, (i, j), x, True)", c=cache, i=i, j=j, x=X)
    np.add.at(expected, 4 * i + j, X)
    assert np.array_equal(cache.reshape(12, 13), expected)


def test_rounding_to_odd_truncates_and_sets_the_last_bit_if_inexact():
    a = np.concatenate([RNG.standard_normal(200) * 10.0 ** RNG.integers(-9, 4, 200), [2, -0.5, 0]]).astype(
        "f4"
    )
    nearest = a.astype(np.float16)
    bits = (nearest.view(np.uint16) - (abs(nearest) > abs(a))) | (nearest != a)
    check("pypto.cast(a, out.dtype, pypto.CastMode.CAST_ODD)", bits.view(np.float16), 0, 0, a=a)


@pytest.mark.parametrize(
    ("expression", "key"),
    [("x * 0.5", "fraction"), ("x < 2.5", "fraction"), ("max(x, -x)", "condition"), ("x.topk(14)", "choice")],
)
def test_what_would_silently_mean_something_else_is_refused(expression, key):
    with pytest.raises(KernelError) as raised:
        check(expression, X, x=X)
    assert raised.value.diagnostic.key == f"invalid-kernel.pypto-{key}"
