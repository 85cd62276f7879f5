"""The cube core's calls that only C++ has."""

import numpy as np

HELPERS = """
void settle() { PipeBarrier<PIPE_ALL>(); }
constexpr IsResetLoad3dConfig kKeep{false, false};
"""


def test_registers_drive_load3d_and_the_copy_out_of_l0c(kernel):
    rng = np.random.default_rng(3)
    image, b = rng.integers(-4, 5, (15, 16)).astype("f2"), rng.integers(-4, 5, (16, 16)).astype("f2")
    factor = np.arange(1, 17, dtype="f4") / 8
    scales, z, wrapped = (
        factor.view("u4").astype("u8") | 1 << 46,
        np.zeros((16, 16), "i1"),
        np.zeros((48, 16), "f4"),
    )
    body = """
    LocalTensor<half> a1(TPosition::A1, 0, 512), b1(TPosition::B1, 4096, 256);
    LocalTensor<half> a2(TPosition::A2, 0, 768), b2(TPosition::B2, 0, 256);
    LocalTensor<uint64_t> s1(TPosition::C1, 8192, 16), s2(TPosition::C2PIPE2GM, 128, 16);
    LocalTensor<float> c(TPosition::CO1, 0, 768);
    Fill(a1, InitConstValueParams<half>(1, 32, 0, 1)); settle();
    DataCopy(a1, image, 240); DataCopy(b1, b, 256); DataCopy(s1, scales, 16); settle();
    const uint8_t top[4] = {0, 0, 1, 0}, none[4] = {};
    SetFmatrix(15, 1, top, FmatrixMode::FMATRIX_LEFT); SetLoadDataPaddingValue(half(3));
    LoadData3DParamsV2<half> window;
    window.channelSize = window.kExtension = window.mExtension = 16;
    LoadData<half, kKeep>(a2, a1, window);
    LoadData(b2, b1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    settle();
    Mmad(c, a2, b2, {16, 16, 16, 0, false, true}); settle();
    DataCopy(s2, s1, DataCopyParams(1, 1, 0, 0));
    SetFixPipeConfig(s2); SetFixpipeNz2ndFlag(1, 0, 0);
    DataCopy(z, c, DataCopyCO12DstParams(16, 16, 16, 16, VQF322B8_PRE, 0, false, true)); settle();

    LoadData3DParamsV2Pro packed;
    packed.channelSize = 16, packed.extConfig = 48 << 16 | 16;
    SetFmatrix(48, 1, none, FmatrixMode::FMATRIX_LEFT); SetLoadDataBoundary(1024);
    LoadData(a2, a1, packed); settle();
    Mmad(c, a2, b2, {48, 16, 16, 0, false, true}); settle();
    Fixpipe(wrapped, c, FixpipeParamsV220(16, 48, 48, 16, false));
    """
    arrays = {"image": image, "b": b, "scales": scales, "z": z, "wrapped": wrapped}
    assert not kernel(body, kind="__cube__", before=HELPERS, **arrays).text
    exact = np.vstack([np.full((1, 16), 3.0), image]) @ b.T
    np.testing.assert_array_equal(z, np.clip(np.rint(exact * factor), -128, 127))
    np.testing.assert_array_equal(
        wrapped, np.vstack([image, np.ones((17, 16)), image, np.ones((1, 16))]) @ b.T
    )


def test_int4_on_the_cube_core_of_a_1_1_kernel(kernel):
    rng = np.random.default_rng(4)
    left, right = rng.integers(-8, 8, (16, 64)), rng.integers(-8, 8, (64, 64))
    a, b = ((each[:, ::2] & 15 | each[:, 1::2] << 4).astype("i1") for each in (left, right))
    z, copy = np.zeros((16, 64), "i4"), np.zeros((16, 64), "i4")
    body = """
    if ASCEND_IS_AIC {
        LocalTensor<int4b_t> a1(TPosition::A1, 0, 1024), b1(TPosition::B1, 512, 4096);
        LocalTensor<int4b_t> a2(TPosition::A2, 0, 1024), b2(TPosition::B2, 0, 4096);
        LocalTensor<int32_t> c(TPosition::CO1, 0, 1024);
        auto packed = b.ReinterpretCast<int4b_t>();
        DataCopy(a1, a.ReinterpretCast<int4b_t>(), 1024);
        DataCopy(b1, packed, 2048); DataCopy(b1[2048], packed[2048], 2048); settle();
        LoadData(a2, a1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
        LoadDataWithTranspose(b2, b1, LoadData2dTransposeParams(0, 1, 1, 0, 0)); settle();
        Mmad(c, a2, b2, {16, 64, 61, 0, false, true}); settle();
        Fixpipe(z, c, FixpipeParamsV220(64, 16, 16, 64, false));
        CrossCoreSetFlag<2, PIPE_FIX>(0);
    } else {
        LocalTensor<int32_t> ub(TPosition::VECCALC, 0, 1024);
        CrossCoreWaitFlag(0);
        DataCopy(ub, z, 1024); settle();
        asc_dump_ubuf((__ubuf__ int32_t*)ub.GetPhyAddr(1), 0, 2);
        DataCopy(copy, ub, 1024 * GetTaskRatio());
    }
    """
    before = '#include "utils/debug/asc_dump.h"' + HELPERS
    outcome = kernel(body, kind="__mix__(1, 1)", before=before, a=a, b=b, z=z, copy=copy)
    assert not outcome.text
    np.testing.assert_array_equal(copy, left[:, :61] @ right[:61])
    assert f"[{copy[0, 1]}, {copy[0, 2]}]" in str(outcome.traces[0].printed)
