"""The high-level vector library, against NumPy. Each case is a line of one kernel."""

import math

import numpy as np
import pytest

ROWS, COLS, WIDTH = 8, 64, 59  # WIDTH leaves five columns of padding
SIZE = ROWS * COLS
_random = np.random.default_rng(4)
A, B = (
    _random.uniform(low, 3, (ROWS, COLS)).astype(np.float16).astype(np.float64) for low in (-3, 0.25)
)  # exact as half too
X, GAMMA, BETA = A[:, :WIDTH], B[0, :WIDTH], B[1, :WIDTH]
MEAN, VARIANCE, TOP = (each(X, axis=1, keepdims=True) for each in (np.mean, np.var, np.max))
POWERS = np.exp(X - TOP)
TOTAL, NORMAL = POWERS.sum(1, keepdims=True), (X - MEAN) / np.sqrt(VARIANCE + 0.5)
OLD_SUM, OLD_TOP = 2.0, 2.9375
NEW_TOP = np.maximum(TOP, OLD_TOP)
ORDER = np.argsort(-A.ravel()[:64], kind="stable")
PULL = B[:, :WIDTH] * GAMMA
SET_UP = """
TPipe pipe; TBuf<> memory; pipe.InitBuffer(memory, 12 * 2048);
LocalTensor<float> a = memory.Get<float>(), b = a[512], y = a[1024], s = a[1536], m = a[2048], t = a[2560];
auto h = a[3072].ReinterpretCast<half>(), g = a[3584].ReinterpretCast<half>();
auto tmp = a[4096].ReinterpretCast<uint8_t>(), bytes = a[4608].ReinterpretCast<uint8_t>();
auto i = a[5120].ReinterpretCast<int32_t>(), j = a[5632].ReinterpretCast<int32_t>();
auto q = bytes.ReinterpretCast<int8_t>();
SoftMaxTiling soft; SoftMaxShapeInfo shape{8, 64, 8, 59}; uint32_t matrix[] = {8, 59};
DataCopy(a, first, 512); DataCopy(b, second, 512); PipeBarrier<PIPE_ALL>();
a.SetSize(512); b.SetSize(512); q.SetSize(512); Cast(h, a, RoundMode::CAST_NONE, 512);
"""
BEFORE = """
#include "tiling/tiling_api.h"
using namespace std;
static_assert(min(2u, 3u) == 2 && max(2u, 3) == 3);
constexpr CumSumConfig along{true, false, false}, down{false, false, true};
constexpr LayerNormConfig bare{true, true};
constexpr WelfordUpdateConfig keeping{true};
"""
HOST = """
ge::Shape rows({2, 4, 64}), original({2, 4, 59});
SoftMaxTiling soft; RmsNormTiling rms;
SoftMaxTilingFunc(rows, 4, GetSoftMaxMinTmpSize(rows, 4, false), soft);
GetRmsNormTilingInfo(rows, original, 1024, 4, rms);
if (soft.srcM != 8 || soft.get_srcK() != 64) abort();
if (rms.sLength != 4 || rms.reciprocalOfHLength != 1.0f / 59) abort();
"""


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def padded(values, stride=COLS):
    """NaN marks what is not compared."""
    return np.pad(values.astype(float), ((0, 0), (0, stride - values.shape[1])), constant_values=np.nan)


def lgamma(x):
    return np.vectorize(math.lgamma)(x)


WIDEN = "Cast(y, g, RoundMode::CAST_NONE, 512);"
MASK = "Maxs(g, h, half(0), 512); Cast(bytes, g, RoundMode::CAST_CEIL, 512);"
ROUNDED = "Cast(q, h, RoundMode::CAST_RINT, 512);"
FLASH = f"Duplicate(s, {OLD_SUM}f, 64); Duplicate(m, {OLD_TOP}f, 64);"
NORM = "LayerNorm(t, m, s, a, b, b[64], 0.5f, LayerNormTiling{2, 4, 64, 59});"
PAIRS = """Arange(i, 0, 1, 64); LocalTensor<float> joined; Concat(joined, a, m, 4);
    Sort<float, true>(t, joined, i.ReinterpretCast<uint32_t>(), m, 2);
    Extract(y, j.ReinterpretCast<uint32_t>(), t, 2);"""
CASES = {
    "Tanh(y, a, tmp);": np.tanh(A),
    "Power(y, 2.0f, a, 512);": 2**A,
    "Log2(y, b);": np.log2(B),
    "Lgamma(y, b, tmp, 512);": lgamma(B),
    "Digamma(y, b);": (lgamma(B + 1e-6) - lgamma(B - 1e-6)) / 2e-6,
    "Fmod(y, a, b);": A - np.trunc(A / B) * B,
    "Exp<float, 12>(y, a, tmp, 512);": np.exp(A),
    "ClampMin(y, a, tmp, 1.0f, 512);": A.clip(1),
    "Adds(y, b, 0.0f, 512); Axpy(y, h, half(2), tmp, 512);": 2 * A + B,
    "Arange(y, 1.5f, -2.0f, 70);": 1.5 - 2 * np.arange(70),
    "Sigmoid(y, a);": sigmoid(A),
    "Swish(y, a, 512, 1.5f);": A * sigmoid(1.5 * A),
    "Silu(y, a, 512);": A * sigmoid(A),
    "Gelu(y, a, 512);": gelu(A),
    "FasterGelu(y, a, 512);": A * np.exp(0.851 * (A - abs(A))) / (1 + np.exp(-1.702 * abs(A))),
    "GeGLU(y, b, a);": B * gelu(A),
    "SwiGLU(y, b, a, 2.0f);": B * A * sigmoid(2 * A),
    "ReGlu(y, b, a, 512);": B * A.clip(0),
    "SoftMax(y, a, soft, shape);": padded(POWERS / TOTAL),
    "SoftMax<half>(g, y, m, h, tmp, soft, shape);": TOTAL.repeat(8),
    "SoftMax(t, s, m, a, soft, shape); SimpleSoftMax(y, s, m, a, soft, shape);": padded(POWERS / TOTAL),
    "LogSoftMax(y, s, m, a, tmp, LogSoftMaxTiling{}, shape);": padded(np.log10(POWERS / TOTAL)),
    FLASH + "SoftmaxFlashV2<float, true>(t, y, m, a, s[64], s, m, soft, shape);": (
        np.exp(OLD_TOP - NEW_TOP) * OLD_SUM + np.exp(X - NEW_TOP).sum(1, keepdims=True)
    ).repeat(8),
    "SoftmaxFlashV3(g, t, y, m, h, g, t, s, m, soft, {1, 512, 1, 512, 1, 8, 0.0f});": np.exp(
        A - A.max()
    ).sum(),
    "SoftmaxGrad(y, a, b, soft, false, shape);": padded(
        (X - (X * B[:, :WIDTH]).sum(1, keepdims=True)) * B[:, :WIDTH]
    ),
    "Adds(y, a, 0.0f, 512); Duplicate(m, 0.0f, 64); Duplicate(m[8], 1.0f, 8);"
    "AdjustSoftMaxRes(y, m, 0x3f800000, 7.0f, shape);": np.where(np.arange(ROWS)[:, None] == 1, 7, A),
    "RmsNorm(y, a, b, 0.5f, RmsNormTiling{2, 4, 64, 59, 1.0f / 59});": padded(
        X / np.sqrt((X**2).mean(1, keepdims=True) + 0.5) * GAMMA
    ),
    NORM + "Adds(y, t, 0.0f, 512);": padded(NORMAL * GAMMA + BETA),
    "LayerNorm<float, float, false, bare>(t, m, y, a, b, b, 0.5f, LayerNormPara{8, 59, 64}, {});": (
        (VARIANCE + 0.5) ** -0.5
    ),
    NORM + "Normalize(y, t, m, s, a, b, b[64], 0.5f, {8, 59, 64});": padded(NORMAL * GAMMA + BETA),
    "DeepNorm(t, y, s, a, b, b, b, 2.0f, 0.5f, DeepNormTiling{2, 4, 64, 64});": (2 * A + B).mean(1),
    NORM + "LayerNormGrad(y, t, b, a, s, m, b, 0.5f, LayerNormGradTiling{2, 4, 64, 59});": padded(
        (PULL - PULL.mean(1, keepdims=True) - NORMAL * (PULL * NORMAL).mean(1, keepdims=True))
        / np.sqrt(VARIANCE + 0.5)
    ),
    "LayerNormGradBeta(y, t, a, b, LayerNormGradBetaTiling{2, 4, 64, 64});": (A * B).sum(0),
    "Duplicate(m, 0.0f, 64); Duplicate(s, 0.0f, 64); for (int row = 0; row < 8; ++row)"
    " WelfordUpdate(m, s, m, s, a[64 * row], {1, 64, 64, 1.0f / (row + 1)});"
    "WelfordFinalize(t, y, m, s, {8, 64, 8, 64, 0, 0, 1.0f / 64, 1.0f / 512});": A.var(),
    "WelfordUpdate<float, float, false, keeping>(y, s, b, b, a, {1, 16, 5, 1.0f});": [
        *A[0, :5],
        *B[0, 5:16],
    ],
    "Sum(y, a, tmp, {8, 64, 59});": X.sum(1),
    "Mean(y, a, {8, 64, 59});": MEAN,
    "ReduceMax<float, Pattern::Reduce::AR>(y, a, tmp, matrix, true);": TOP,
    "ReduceSum<float, Pattern::Reduce::RA>(y, a, matrix, true);": X.sum(0),
    "CumSum<float, along>(y, t, a, {8, 64});": A.cumsum(1),
    "CumSum<float, down>(t, y, a, {8, 64});": A.sum(0),
    "TopK(y, i, a, j, {}, 5, {}, {8, 64, 59}, false);": padded(np.sort(X)[:, :5], 8),
    "TopK(t, i, a, j, {}, 8, {}, {8, 64, 59}); Cast(y, i, RoundMode::CAST_NONE, 64);": np.argsort(
        -X, kind="stable"
    )[:, :8],
    """Arange(i, 0, 1, 64); Sort<float, false>(s, a, i.ReinterpretCast<uint32_t>(), m, 2);
    uint16_t lengths[] = {32, 32, 0, 0}; uint32_t taken[4];
    MrgSort<float, true>(t, {s, s[64], s, s}, lengths, taken, 3, 1);
    Duplicate(y, float(taken[0] + taken[1]), 8);""": (A[0] >= A[0].reshape(2, 32).min(1).max()).sum(),
    PAIRS: A.ravel()[ORDER],
    PAIRS + "Cast(y, j, RoundMode::CAST_NONE, 64);": ORDER,
    "uint32_t to[] = {8, 20}, from[] = {8, 1}; Broadcast<float, 2, 1>(y, a, to, from);": A[0, :8].repeat(20),
    "uint32_t to[] = {3, 16}, from[] = {1, 16}; Broadcast<float, 2, 0>(y, a, to, from);": [A[0, :16]] * 3,
    "Pad(y, a, {1, 2, 9}, PadTiling{8, 5, 5});": np.pad(
        A.ravel()[:40].reshape(8, 5), ((0, 0), (1, 2)), constant_values=9
    ),
    "UnPad(y, a, {0, 5}, UnPadTiling{8, 64});": X,
    "Transpose(y, a, TransposeType::TRANSPOSE_ND2ND_ONLY, {1, 1, 16, 32});": A.reshape(16, 32).T,
    "Transpose(y, a, TransposeType::TRANSPOSE_NZ2ND_0213, {1, 2, 16, 16});": A.reshape(2, 16, 16).swapaxes(
        0, 1
    ),
    MASK + "DropOut(y, b, bytes, 0.5f, {8, 64, 64});": np.where(A > 0, 2 * B, 0),
    "Duplicate(i, 0x01010101, 16); DropOut(y, b, i.ReinterpretCast<uint8_t>(), 0.5f, {8, 64, 8});": (
        2 * B * (np.arange(COLS) % 8 == 0)
    ),
    MASK + "Select(y, b, 9.0f, bytes, tmp, {8, 64, 64});": np.where(A > 0, 9, B),
    "AscendQuant(q, a, 64.0f, 0.0f); Cast(g, q, RoundMode::CAST_NONE, 512);" + WIDEN: np.rint(64 * A).clip(
        -128, 127
    ),
    "Arange(i, -3, 1, 64); AscendDequant(y, i, b, {1, 64, 16});": np.arange(-3, 61).reshape(4, 16)
    * B[0, :16],
    ROUNDED + "AscendAntiQuant<int8_t, half, false>(g, q, half(1), half(0.5), 8);" + WIDEN: (np.rint(A) + 1)
    / 2,
}


def test_each_function_gives_what_numpy_does(kernel):
    body = SET_UP + "\n".join(
        f"{{ Duplicate(y, 0.0f, 512); {code} PipeBarrier<PIPE_ALL>();"
        f" DataCopy(out[{number * SIZE}], y, 512); PipeBarrier<PIPE_ALL>(); }}"
        for number, code in enumerate(CASES)
    )
    out, filled = np.zeros((len(CASES), SIZE), np.float32), np.zeros(40, np.int32)
    sources = {"first": np.float32(A), "second": np.float32(B)}
    outcome = kernel(
        "Fill(filled, 33, 7);" + body, before=BEFORE, host=HOST, out=out, filled=filled, **sources
    )
    assert not outcome.diagnostics, outcome.text
    assert filled.tolist() == [7] * 33 + [0] * 7
    for (code, expected), row in zip(CASES.items(), out, strict=True):
        wanted = np.ravel(expected)
        compared = ~np.isnan(wanted)
        np.testing.assert_allclose(row[: len(wanted)][compared], wanted[compared], 2e-5, 2e-6, err_msg=code)


@pytest.mark.parametrize(
    ("code", "expected", "word"),
    [
        ("SoftMax<float, false, false, true>(y, s, m, a, soft, shape);", "unsupported", "isDataFormatNZ"),
        ("SoftMax(y, a, soft, {8, 59, 8, 59});", "invalid-kernel", "srcK"),
        ("Sum(y, a, {200, 64, 64});", "out-of-bounds", "a"),
    ],
)
def test_a_wrong_or_lacking_form_is_named(kernel, code, expected, word):
    outcome = kernel(SET_UP + code, first=np.float32(A), second=np.float32(B))
    assert [found.code for found in outcome.diagnostics] == [expected]
    assert word in outcome.text
