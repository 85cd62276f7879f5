"""What only the C++ side of Matmul has. `tests/asc/test_matmul.py` tests the pipeline and the tiler."""

import numpy as np

HEADERS = """
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"
template <class T, TPosition at = TPosition::GM, bool turned = false>
using Rows = MatmulType<at, CubeFormat::ND, T, turned>;
"""
WORKSPACE = "GM_ADDR workspace, TCubeTiling tiling", "(uint8_t*)workspace, tiling"


def numbers(*shape, dtype="float16"):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


def test_a_mixed_kernel_with_the_hosts_tiling(kernel):
    a, b, bias = numbers(64, 40), numbers(40, 48), numbers(48, dtype="float32")
    c, upper = np.zeros((2, 2, 3, 16, 16), "float32"), np.zeros((64, 48), "float32")
    outcome = kernel(
        """
        TPipe pipe;
        Matmul<Rows<half>, Rows<half>, Rows<float, TPosition::VECIN>, Rows<float>, CFG_MDL> mm;
        Matmul<Rows<half>, Rows<half>, Rows<float>, Rows<float>, CFG_NORM, MatmulCallBackFunc<>,
               Impl::Detail::TrianUpperMatmulPolicy> triangle;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling, triangle, &tiling);
        TQue<TPosition::VECOUT, 1> queue;
        pipe.InitBuffer(queue, 1, 1024);
        GlobalTensor<float> kept;
        kept.SetGlobalBuffer((float*)GetUserWorkspace(workspace) + GetBlockIdx() * 32 * 48);
        mm.SetWorkspace(kept);
        mm.SetTensorA(a[GetBlockIdx() * tiling.singleCoreM * 40]), mm.SetTensorB(b), mm.SetBias(bias);
        mm.Iterate<false>();
        for (int count = 0; count < 6; ++count) {
            auto block = queue.AllocTensor<float>();
            mm.GetTensorC<false>(block);
            block = block + block;
            queue.EnQue(block), block = queue.DeQue<float>();
            DataCopy(c[(GetBlockIdx() * 6 + count) * 256], block, 256);
            queue.FreeTensor(block);
        }
        mm.End();
        if (GetBlockIdx()) return;
        triangle.SetTensorA(a), triangle.SetTensorB(b), triangle.SetSingleShape(64, 48, 40);
        while (triangle.Iterate()) triangle.GetTensorC(upper);
        """,
        kind="__aicore__",
        before=HEADERS,
        more=WORKSPACE,
        host="""
        matmul_tiling::MultiCoreMatmulTiling tiler;
        tiler.SetDim(2), tiler.SetOrgShape(64, 48, 40), tiler.SetShape(64, 48, 40), tiler.EnableBias(true);
        tiler.SetFixSplit(16, 16), tiler.SetTraverse(matmul_tiling::MatrixTraverse::FIRSTN);
        optiling::TCubeTiling made;
        TCubeTiling tiling;
        if (tiler.GetTiling(made) == 0) made.SaveToBuffer(&tiling, made.GetDataSize());
        void* workspace;
        aclrtMalloc(&workspace, 17 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
        """,
        **{"a": a, "b": b, "bias": bias, "c": c, "upper": upper},
    )
    whole, (rows, cols) = a.astype(float) @ b, np.indices(upper.shape) // 16
    assert not outcome.diagnostics, outcome.text
    assert (c.swapaxes(2, 3).reshape(64, 48) == 2 * (whole + bias)).all()
    assert (upper == whole * (rows <= cols)).all()


def test_constant_tilings_with_int4_and_a_sparse_b(kernel):
    def packed(x):
        return (x[:, ::2] & 15) | (x[:, 1::2] << 4)

    a, b, kept = numbers(20, 192, dtype="int8"), numbers(192, 80, dtype="int8"), numbers(80, 96, dtype="int8")
    choices = np.random.default_rng(1).integers(0, 2, (80, 48)).repeat(2, axis=1)
    sparse, (n, k) = np.zeros((80, 192)), np.indices(kept.shape)
    sparse[n, k // 2 * 4 + choices + k % 2] = kept
    index = (
        (choices.reshape(80, 3, 8, 4) << np.arange(0, 8, 2)).sum(axis=3).swapaxes(0, 1).astype("uint8", "C")
    )
    c, bias = np.zeros((2, 20, 80), "int32"), numbers(80, dtype="int32")
    outcome = kernel(
        """
        TPipe pipe;
        constexpr MatmulShapeParams shape{20, 80, 192, 16, 64, 128};
        constexpr auto config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(shape);
        static constexpr auto tiling =
            GetMatmulApiTiling<Rows<int8_t>, Rows<int8_t>, Rows<int>, Rows<int>>(config);
        Matmul<Rows<int4b_t>, Rows<int4b_t>, Rows<int>, Rows<int>, tiling> narrow;
        Matmul<Rows<int8_t>, SparseMatmulType<TPosition::GM, TPosition::GM, CubeFormat::ND, int8_t, true>,
               Rows<int>, Rows<int>, tiling> sparse;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), narrow, nullptr, sparse, nullptr);
        narrow.SetTensorA(a4.ReinterpretCast<int4b_t>()), narrow.SetTensorB(b4.ReinterpretCast<int4b_t>());
        narrow.SetBias(bias), narrow.IterateAll(c);
        sparse.SetTensorA(a), sparse.SetTensorB(kept, true), sparse.SetSparseIndex(index);
        sparse.IterateAll(c[20 * 80]);
        """,
        kind="__cube__",
        before="#define ASCENDC_CUBE_ONLY" + HEADERS,
        **{"a4": packed(a), "b4": packed(b), "a": a, "kept": kept, "index": index, "bias": bias, "c": c},
    )
    assert not outcome.diagnostics, outcome.text
    assert (c == [a.astype(float) @ b + bias, a @ sparse.T]).all()
