"""The Ascend 950's cube core in C++: narrow floats, MX scales, and the paths between L1, L0C and UB."""

import ml_dtypes
import numpy as np
import pytest

E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, 0, -0.5, -1, -1.5, -2, -3, -4, -6])
TOOLS = """
    #include <stdlib.h>
    constexpr FixpipeConfig ROWS_IN_UB{CO2Layout::ROW_MAJOR, true};
    template <class T, class Tensor>
    auto as(const Tensor& tensor) { return tensor.template ReinterpretCast<T>(); }
    void settle() { PipeBarrier<PIPE_ALL>(); }
"""


def paired(codes):
    return (codes[:, ::2] | codes[:, 1::2] << 4).astype(np.uint8)


def test_fp4_with_scales_goes_half_to_each_vector_core(kernel):
    rng = np.random.default_rng(1)
    a, b = rng.integers(0, 16, (32, 128)), rng.integers(0, 16, (128, 64))
    sa, sb = (rng.integers(125, 130, (outer, 4)).astype(np.uint8) for outer in (32, 64))
    bias = rng.integers(-9, 9, 64).astype(np.float32)
    by_rows, by_columns, second = (np.zeros((2, 16 * 64), np.float32) for _ in range(3))
    body = """
        using F4 = fp4x2_e2m1_t;
        TPipe pipe;
        TBuf<TPosition::VECCALC> ub;
        pipe.InitBuffer(ub, 3 * 4096);
        auto halves = ub.Get<float>();
        if ASCEND_IS_AIC {
            LocalTensor<F4> a1(TPosition::A1, 0, 32 * 128), b1(TPosition::B1, 4096, 128 * 64);
            LocalTensor<half> sa1(TPosition::A1, 8192, 64), sb1(TPosition::B1, 9216, 128);
            LocalTensor<float> bias1(TPosition::C1, 10240, 64), bias2(TPosition::C2, 0, 64);
            LocalTensor<F4> l0a(TPosition::A2, 1024, 4 * 32 * 128), b2(TPosition::B2, 2048, 128 * 64);
            LocalTensor<float> sum(TPosition::CO1, 0, 32 * 64);
            auto a2 = l0a[2 * 32 * 128];
            Mutex::Lock<PIPE_MTE2>(3);
            DataCopy(a1, as<F4>(a), Nd2NzParams(1, 32, 64, 0, 64, 32, 1, 0));
            DataCopy(b1, as<F4>(b), Nd2NzParams(1, 128, 32, 0, 32, 128, 1, 0));
            DataCopy(sa1, as<half>(sa), Dn2NzParams(1, 2, 32, 0, 2, 2, 1, 0));
            DataCopy(sb1, as<half>(sb), Dn2NzParams(1, 2, 64, 0, 2, 2, 1, 0));
            DataCopy(bias1, bias, 64);
            Mutex::Unlock<PIPE_MTE2>(3);
            Mutex::Lock<PIPE_MTE1>(3);
            LoadData(a2, a1, as<fp8_e8m0_t>(sa1), {0, 0, 2, 2, 2, 2, false, 0}, {0, 0, 2, 2, 2, 2});
            load_cbuf_to_cb_s4((F4*)b2.GetPhyAddr(), (F4*)b1.GetPhyAddr(), 0, 0, 8, 1, 8, 4, true);
            load_cbuf_to_cb_mx(b2.GetPhyAddr() / 16, (void*)sb1.GetPhyAddr(), 0, 0, 4, 2, 2, 2);
            DataCopy(bias2, bias1, DataCopyParams(1, 8, 0, 0));
            Mutex::Unlock<PIPE_MTE1>(3);
            settle();
            MmadMx(sum, a2, b2, bias2, MmadParams(32, 64, 128, 3, false, false));
            FixpipeParamsArch3510<CO2Layout::ROW_MAJOR> out(64, 32, 32, 64);
            out.dualDstCtl = 1, out.unitFlag = 2;
            Fixpipe<float, float, ROWS_IN_UB>(halves, sum, out);
            out.dualDstCtl = 2, out.dstStride = 32, out.unitFlag = 3;
            Fixpipe<float, float, ROWS_IN_UB>(halves[1024], sum, out);
            out = {64, 16, 32, 64}, out.subBlockId = true, settle();
            Fixpipe<float, float, ROWS_IN_UB>(halves[2048], sum, out);
            CrossCoreSetFlag<4, PIPE_FIX>(5);
            if (ordered) CrossCoreSetFlag<4, PIPE_FIX>(16 + 5);
        } else {
            int own = GetSubBlockIdx();
            if (ordered || !own) CrossCoreWaitFlag<4, PIPE_MTE3>(5);
            DataCopy(by_rows[own * 1024], halves, 1024);
            DataCopy(by_columns[own * 1024], halves[1024], 1024);
            if (own) DataCopy(second, halves[2048], 1024);
        }
    """
    arrays = {"a": paired(a), "b": paired(b), "sa": sa, "sb": sb, "bias": bias}
    arrays |= {"by_rows": by_rows, "by_columns": by_columns, "second": second}
    options = {"kind": "__mix__(1, 2)", "arch": "dav-3510", "before": TOOLS}
    options["more"] = "bool ordered", '!getenv("UNORDERED")'
    assert kernel(body, **options, **arrays).text == ""
    scaled_a, scaled_b = (
        E2M1[a] * 2.0 ** (sa.repeat(32, 1) - 127.0),
        E2M1[b.T] * 2.0 ** (sb.repeat(32, 1) - 127.0),
    )
    product = scaled_a @ scaled_b.T + bias
    assert (by_rows.reshape(32, 64) == product).all()
    assert (np.hstack(by_columns.reshape(2, 32, 32)) == product).all()
    assert (second[0].reshape(16, 64) == product[:16]).all()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNORDERED", "1")
        assert "race" in {
            each.key.partition(".")[0] for each in kernel(body, **options, **arrays).diagnostics
        }


def test_fp8_goes_from_ub_to_l1_and_leaves_by_columns(kernel):
    rng = np.random.default_rng(2)
    a = rng.integers(-8, 8, (16, 64)).astype(ml_dtypes.float8_e4m3fn)
    b = rng.integers(-4, 4, (64, 32)).astype(ml_dtypes.float8_e5m2)
    turned, row, scaled = (
        np.zeros((32, 16), np.float32),
        np.zeros(32, np.float32),
        np.zeros((16, 32), np.uint8),
    )
    body = """
        using A = fp8_e4m3fn_t;
        using B = fp8_e5m2_t;
        LocalTensor<A> a0(TPosition::VECIN, 0, 1024), a1(TPosition::A1, 0, 1024), a2(TPosition::A2, 0, 1024);
        LocalTensor<B> b1(TPosition::B1, 1024, 2048), b2(TPosition::B2, 0, 2048);
        LocalTensor<A> first_row(TPosition::A1, 4096, 512);
        LocalTensor<float> sum(TPosition::CO1, 0, 512);
        if ASCEND_IS_AIV {
            DataCopy(a0, as<A>(a), 1024), settle();
            DataCopy(a1, a0, Nd2NzParams(1, 16, 64, 0, 64, 16, 1, 0));
            CrossCoreSetFlag<2, PIPE_MTE3>(0);
        } else {
            DataCopy(b1, as<B>(b), Nd2NzParams(1, 64, 32, 0, 32, 64, 1, 0));
            DataCopy(first_row, as<A>(a), 512), settle();
            CrossCoreWaitFlag<2, PIPE_MTE1>(0);
            LoadData(a2, a1, LoadData2DParamsV2(0, 0, 1, 2, 1, 1, false, 0));
            LoadData(b2, b1, LoadData2DParamsV2(0, 0, 4, 1, 4, 2, true, 0)), settle();
            Mmad(sum, a2, b2, MmadParams(16, 32, 64, 0, false, true)), settle();
            FixpipeParamsArch3510<CO2Layout::COLUMN_MAJOR> columns(32, 16, 16, 16);
            columns.params.srcNzC0Stride = 1;
            Fixpipe<float, float, CFG_COLUMN_MAJOR>(turned, sum, columns);
            FixpipeParamsC310<> rows(32, 16, 16, 32);
            rows.quantPre = QF322FP8_PRE, rows.deqScalar = __builtin_bit_cast(uint32_t, 0.25f);
            Fixpipe(as<A>(scaled), sum, rows), settle();
            LoadData(a2, first_row, LoadData2DParamsV2(0, 0, 1, 1, 1, 1, false, 0)), settle();
            Mmad(sum, a2, b2, MmadParams(1, 32, 64, 0, false, true)), settle();
            Fixpipe(row, sum, FixpipeParamsV220(32, 1, 16, 32, false));
        }
    """
    arrays = {"a": a.view(np.uint8), "b": b.view(np.uint8), "turned": turned, "row": row, "scaled": scaled}
    assert kernel(body, kind="__mix__(1, 1)", arch="dav-3510", before=TOOLS, **arrays).text == ""
    product = a.astype(np.float32) @ b.astype(np.float32)
    assert (turned == product.T).all() and (row == product[0]).all()
    assert (scaled.view(a.dtype) == (product / 4).astype(a.dtype)).all()


def test_matmul_takes_mx_scales_and_writes_by_columns_and_into_ub(kernel):
    m, n, k, rng = 40, 48, 200, np.random.default_rng(3)
    a, b = (rng.integers(-4, 4, shape).astype(ml_dtypes.float8_e5m2) for shape in ((m, k), (k, n)))
    sa, sb = (rng.integers(126, 129, (outer, 8)).astype(np.uint8) for outer in (m, n))
    turned, rows = np.zeros((n, m), np.float32), np.zeros((m, n), np.float32)
    before = """
        #include "lib/matmul_intf.h"
        #include "tiling/tiling_api.h"
        using In = MatmulTypeWithScale<TPosition::GM, TPosition::GM, CubeFormat::ND, fp8_e5m2_t>;
        template <TPosition at, CubeFormat form>
        using Scaled = Matmul<In, In, MatmulType<at, form, float>, MatmulType<at, form, float>, CFG_MDL,
                              MatmulCallBackFunc<>, Impl::Detail::MatmulWithScalePolicy>;
    """
    host = """
        namespace host = matmul_tiling;
        host::MatmulApiTiling tiler;
        tiler.SetAType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT8_E5M2);
        tiler.SetMadType(host::MatrixMadType::MXMODE);
        tiler.SetOrgShape(40, 48, 200), tiler.SetFixSplit(32, 32, 64);
        TCubeTiling tiling;
        tiler.GetTiling(tiling);
        tiling.stepKa = tiling.stepKb = 1, tiling.mxTypePara = 0x0103;
    """
    body = """
        TPipe pipe;
        Scaled<TPosition::GM, CubeFormat::COLUMN_MAJOR> to_gm;
        Scaled<TPosition::VECIN, CubeFormat::ND> to_ub;
        REGIST_MATMUL_OBJ(&pipe, nullptr, to_gm, &tiling, to_ub, &tiling);
        auto set = [&](auto& matmul) {
            matmul.SetTensorA(as<fp8_e5m2_t>(a)), matmul.SetTensorScaleA(as<fp8_e8m0_t>(sa));
            matmul.SetTensorB(as<fp8_e5m2_t>(b)), matmul.SetTensorScaleB(as<fp8_e8m0_t>(sb), false);
        };
        LocalTensor<float> local(TPosition::VECIN, 0, 40 * 48);
        if (GetSubBlockIdx() == 0) return set(to_gm), to_gm.IterateAll(turned);
        set(to_ub), to_ub.IterateAll(local);
        DataCopy(rows, local, 40 * 48);
    """
    arrays = {"a": a.view(np.uint8), "b": b.view(np.uint8), "sa": sa, "turned": turned, "rows": rows}
    arrays["sb"] = sb.reshape(n, 4, 2).swapaxes(0, 1).copy()
    options = {"before": TOOLS + before, "host": host, "more": ("TCubeTiling tiling", "tiling")}
    outcome = kernel(body, kind="__mix__(1, 2)", arch="dav-3510", **options, **arrays)
    assert outcome.text == ""
    copies = [event.label for event in outcome.traces[0].events if event.kind == "copy"]
    of_a, of_b = (sum(label.startswith(f"Matmul.Scale{name}1 ←") for label in copies) for name in "AB")
    assert (of_a, of_b) == (8 * 2, 8 * 4)  # Each block of C has four steps of K, and A's scales serve three.
    left, right = (x.astype(float) * 2.0 ** (s.repeat(32, 1)[:, :k] - 127.0) for x, s in ((a, sa), (b.T, sb)))
    assert (rows == left @ right.T).all() and (turned == rows.T).all()
