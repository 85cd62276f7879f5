"""The high-level library's functions that take more than lanes, as pyasc names them."""

import numpy as np
import pytest

from simulator.host.launch import LaunchError
from tests.asc.test_conveniences import through

X = np.random.default_rng(0).uniform(-3, 3, (4, 16)).astype(np.float32)
POWERS = np.exp(X.astype(float))
SOFTMAX = "asc.adv.softmax(b, tmp, tmp[32:], a, asc.adv.SoftmaxTiling(src_m=4, src_k=16))"
RMS = "b_length=2, s_length=2, h_length=16, original_h_length=16, reciprocal_of_h_length=1 / 16"
QUANT = """asc.adv.quant(tmp.reinterpret_cast(asc.int8), a, 2.0, 1.0)
asc.cast(a.reinterpret_cast(asc.half), tmp.reinterpret_cast(asc.int8), asc.RoundMode.CAST_NONE, 64)
asc.cast(b, a.reinterpret_cast(asc.half), asc.RoundMode.CAST_NONE, 64)"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (SOFTMAX, POWERS / POWERS.sum(1, keepdims=True)),
        (
            f"asc.adv.rmsnorm(b, a, a, 0.5, asc.adv.RmsNormTiling({RMS}))",
            X / np.sqrt((X**2).mean(1, keepdims=True) + 0.5) * X[0],
        ),
        ("asc.adv.exp(b, a, 64, 1, tmp)", np.exp(np.floor(X)) * (1 + X - np.floor(X))),
        ("asc.duplicate(b, 1, 64); asc.adv.axpy(b, a, 2.0)", 2 * X + 1),
        (QUANT, np.rint(X.astype(np.float16) * 2 + 1)),
    ],
)
def test_a_function_gives_what_numpy_does(run, line, expected):
    y, _ = through(run, line, X)
    np.testing.assert_allclose(y, expected.ravel(), rtol=1e-5, atol=1e-6)


def test_junk_spoils_its_own_row_and_no_other(run):
    spoiled = f"asc.adds(a[16:], tmp, 0, 8); {SOFTMAX}"
    with pytest.raises(LaunchError, match="uninitialized-read"):
        through(run, f"{spoiled}; asc.duplicate(b[16:], 0, 8)", X)
    y, _ = through(run, f"{spoiled}; asc.duplicate(b[16:], 0, 16)", X)
    np.testing.assert_allclose(y.reshape(X.shape).sum(1), [1, 0, 1, 1], rtol=1e-5)
