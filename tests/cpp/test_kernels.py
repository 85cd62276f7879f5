"""Kernels in C++, through the headers, against NumPy."""

import numpy as np
from ml_dtypes import bfloat16

RANDOM = np.random.default_rng(0)
QUEUES = """
TPipe pipe;
TQue<TPosition::VECIN, 1> in;
TQue<TPosition::VECOUT, 1> out;
TBuf<> wide;
pipe.InitBuffer(in, 2, 256);
pipe.InitBuffer(out, 2, 256);
pipe.InitBuffer(wide, 512);
for (int i = GetBlockIdx(); i < 6; i += GetBlockNum()) {
    auto loaded = in.AllocTensor<bfloat16_t>();
    DataCopy(loaded, x[i * 128], 128);
    in.EnQue(loaded);
    auto a = in.DeQue<bfloat16_t>(), b = out.AllocTensor<bfloat16_t>();
    auto f = wide.Get<float>();
    Cast(f, a, RoundMode::CAST_NONE, 128);
    Muls(f, f, float(i), 64, 2, {1, 1, 8, 8});
    Cast(b, f, RoundMode::CAST_RINT, 128);
    in.FreeTensor(a);
    out.EnQue(b);
    b = out.DeQue<bfloat16_t>();
    DataCopy(y[i * 128], b, 128);
    out.FreeTensor(b);
}
"""


def test_queues_casts_and_blocks(kernel):
    x, y = RANDOM.standard_normal((6, 128)).astype(bfloat16), np.zeros((6, 128), bfloat16)
    outcome = kernel(QUEUES, blocks=4, x=x, y=y)
    assert not outcome.text
    assert (y == (x.astype(np.float32) * np.arange(6, dtype=np.float32)[:, None]).astype(bfloat16)).all()
    assert {"in[0]", "out[1]", "wide", "x_at"} <= {each.name for each in outcome.traces[0].allocations}


def test_raw_pointers_reach_gm_and_ub(kernel):
    body = """
    struct Pair { int32_t a, b, c; } pair = *(__gm__ Pair*)x_at;
    LocalTensor<int32_t> t(TPosition::VECCALC, 64, 8);
    Duplicate(t, pair.a + pair.c, 8);
    auto* raw = (__ubuf__ int32_t*)t.GetPhyAddr();
    raw[1] += 5;
    t(2) = x(3);
    Adds(t, t, 100, 8);
    for (int i = 0; i < 4; ++i) ((__gm__ int32_t*)y_at)[i] += t.GetValue(i);
    """
    y = np.ones(4, np.int32)
    assert not kernel(body, x=np.int32([1, 2, 3, 9]), y=y).text
    assert y.tolist() == [105, 110, 110, 105]


def test_the_slack_of_an_allocation_is_a_warning(kernel):
    body = "LocalTensor<float> t(TPosition::VECIN, 0, 24); DataCopy(t, x, {});"
    assert kernel(body.format(16), x=np.ones(3, np.float32)).text.startswith("warning[out-of-bounds]")
    assert kernel(body.format(24), x=np.ones(3, np.float32)).text.startswith("error[out-of-bounds]")


def test_the_saturation_bit_governs_sums_and_arithmetic(kernel):
    body = """
    LocalTensor<half> a(TPosition::VECIN, 0, 16), b(TPosition::VECOUT, 32, 64);
    DataCopy(a, x, 16);
    PipeBarrier<PIPE_ALL>();
    for (int on = 0; on < 2; ++on) {
        SetSaturationFlag<SaturationMode::FLOAT>(on);
        Add(b[32 * on], a, a, 16);
        WholeReduceSum(b[32 * on + 1], a, 4, 1, 1, 1, 8);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, b, {2, 1, 1, 0});
    """
    x, y = np.float16([60000, 60000, -30000, 100] * 4), np.zeros((2, 16), np.float16)
    assert {each.code for each in kernel(body, x=x, y=y).diagnostics} == {"non-finite"}
    assert y[:, :2].tolist() == [[np.inf, np.inf], [65504, np.float16(65504) + np.float16(-29900)]]


def test_blocks_meet_in_sync_all(kernel):
    body = """
    LocalTensor<float> t(TPosition::VECCALC, 0, 8);
    Duplicate(t, float(block_idx), 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(x[8 * block_idx], t, 8);
    SyncAll();
    DataCopy(t, x[8 * ((block_idx + 1) % block_num)], 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y[8 * block_idx], t, 8);
    """
    x, y = np.zeros((2, 3, 8), np.float32)
    assert not kernel(body, kind="__mix__(0, 1)", blocks=3, x=x, y=y).text
    assert y[:, 0].tolist() == [1, 2, 0]


def test_host_threads_and_many_allocations(kernel):
    host = """
    auto churn = [] {
        for (int i = 0, j = 0; i < 2500; ++i) {
            void* at;
            aclrtMalloc(&at, 4, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemcpy(at, 4, &i, 4, ACL_MEMCPY_HOST_TO_DEVICE);
            aclrtMemcpy(&j, 4, at, 4, ACL_MEMCPY_DEVICE_TO_HOST);
            if (i != j) abort();
            if (i % 2) aclrtFree(at);
            else std::unique_ptr<void, aclError (*)(void*)>(at, aclrtFree);
        }
    };
    std::thread other(churn);
    churn(), other.join();
    """
    x = np.int32([20])
    before = "#include <memory>\n#include <thread>\nstatic_assert(sizeof(BLOCK_CUBE) == 4);"
    assert not kernel("x.SetValue(0, x.GetValue(0) + 1);", before=before, host=host, x=x).text
    assert x[0] == 21


def test_a_fill_with_no_vector_core_is_a_warning_and_does_nothing(kernel):
    x = np.ones(8, np.float32)
    assert "does nothing here" in kernel("Fill(x, 8, 0.0f);", kind="__cube__", x=x).text and x.all()
