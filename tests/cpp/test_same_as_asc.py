"""One kernel in C++ and in `asc` gives the same bytes, diagnostics and cycles."""

import numpy as np
import pytest

from simulator.frontends.host.launching import LaunchError
from tests.asc.conftest import build, run  # noqa: F401 (they are fixtures)

VECTOR = (
    """
    y.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> first;
    TQue<TPosition::VECOUT, 2> second;
    pipe.InitBuffer(first, 2, 512);
    pipe.InitBuffer(second, 2, 512);
    for (int i = GetBlockIdx(); i < 8; i += GetBlockNum()) {
        auto a = first.AllocTensor<half>();
        DataCopy(a, x[i * 256], 256);
        first.EnQue(a);
        a = first.DeQue<half>();
        auto b = second.AllocTensor<half>();
        Exp(b, a, 256);
        Muls(b, b, a.GetValue(3), 256);
        second.EnQue(b);
        first.FreeTensor(a);
        b = second.DeQue<half>();
        DataCopy(y[i * STEP], b, 256);
        second.FreeTensor(b);
    }
    """,
    """
    y.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    pipe, first, second = asc.TPipe(), asc.TQue(P.VECIN, 2), asc.TQue(P.VECOUT, 2)
    pipe.init_buffer(first, 2, 512)
    pipe.init_buffer(second, 2, 512)
    for i in range(asc.get_block_idx(), 8, asc.get_block_num()):
        a = first.alloc_tensor(float16)
        asc.data_copy(a, x[i * 256 :], 256)
        first.enque(a)
        a = first.deque(float16)
        b = second.alloc_tensor(float16)
        asc.exp(b, a, 256)
        asc.muls(b, b, a.get_value(3), 256)
        second.enque(b)
        first.free_tensor(a)
        b = second.deque(float16)
        asc.data_copy(y[i * STEP :], b, 256)
        second.free_tensor(b)
    """,
)
CUBE = (
    """
    LocalTensor<half> l1(TPosition::A1, 0, 256), a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    LocalTensor<float> c(TPosition::CO1, 0, 256);
    DataCopy(l1, x[block_idx * 256], Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0));
    SetFlag<HardEvent::MTE2_MTE1>(0);
    WaitFlag<HardEvent::MTE2_MTE1>(0);
    LoadData(a, l1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    LoadData(b, l1, LoadData2DParams(0, 1, 1, 0, 0, true, 0));
    SetFlag<HardEvent::MTE1_M>(0);
    WaitFlag<HardEvent::MTE1_M>(0);
    Mmad(c, a, b, MmadParams(16, 16, 16, 0, false, true));
    SetFlag<HardEvent::M_FIX>(0);
    WaitFlag<HardEvent::M_FIX>(0);
    Fixpipe(y[block_idx * STEP], c, FixpipeParamsV220(16, 16, 16, 16, false, F322F16, 0, 1, 0, 0, 0));
    """,
    """
    block = asc.get_block_idx() // asc.get_sub_block_num()
    l1 = asc.LocalTensor(float16, P.A1, 0, 256)
    a, b = asc.LocalTensor(float16, P.A2, 0, 256), asc.LocalTensor(float16, P.B2, 0, 256)
    c = asc.LocalTensor(float32, P.CO1, 0, 256)
    asc.data_copy(l1, x[block * 256 :], asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))
    asc.set_flag(E.MTE2_MTE1, 0)
    asc.wait_flag(E.MTE2_MTE1, 0)
    asc.load_data(a, l1, asc.LoadData2DParams(0, 1, 1, 0, 0, False, 0))
    asc.load_data(b, l1, asc.LoadData2DParams(0, 1, 1, 0, 0, True, 0))
    asc.set_flag(E.MTE1_M, 0)
    asc.wait_flag(E.MTE1_M, 0)
    asc.mmad(c, a, b, asc.MmadParams(16, 16, 16, unit_flag=0, cmatrix_source=False, cmatrix_init_val=True))
    asc.set_flag(E.M_FIX, 0)
    asc.wait_flag(E.M_FIX, 0)
    asc.fixpipe(y[block * STEP :], c, asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.F322F16))
    """,
)
MIXED = (
    CUBE[0]
    + """
    CrossCoreSetFlag<2, PIPE_FIX>(3);
    if ASCEND_IS_AIV {
        CrossCoreWaitFlag(3);
        LocalTensor<half> part(TPosition::VECCALC, 0, 128);
        DataCopy(part, y[GetBlockIdx() * 128], 128);
        PipeBarrier<PIPE_ALL>();
        Relu(part, part, 128);
        PipeBarrier<PIPE_ALL>();
        DataCopy(y[GetBlockIdx() * 128], part, 128);
    }
    """,
    CUBE[1]
    + """
    asc.cross_core_set_flag(3, 2, PipeID.PIPE_FIX)
    if asc.ascend_is_aiv():
        asc.cross_core_wait_flag(3, 2, PipeID.PIPE_S)
        part = asc.LocalTensor(float16, P.VECCALC, 0, 128)
        asc.data_copy(part, y[asc.get_block_idx() * 128 :], 128)
        settle()
        asc.relu(part, part, 128)
        settle()
        asc.data_copy(y[asc.get_block_idx() * 128 :], part, 128)
    """,
)


def summary(trace):
    events = [(trace.lanes[each.lane], each.kind, each.start, each.end) for each in trace.events]
    return (
        trace.cycles,
        sorted(events),
        [(each.key, each.span and each.span[1:]) for each in trace.diagnostics],
    )


@pytest.mark.parametrize(
    ("bodies", "qualifier", "kernel_type"),
    [
        (VECTOR, "__vector__", "AIV_ONLY"),
        (CUBE, "__cube__", "AIC_ONLY"),
        (MIXED, "__mix__(1, 2)", "MIX_AIC_1_2"),
    ],
    ids=["vector", "cube", "mixed"],
)
@pytest.mark.parametrize("step", [256, 128], ids=["sound", "racing"])
def test_both_languages_agree(kernel, run, bodies, qualifier, kernel_type, step):  # noqa: F811
    x = np.random.default_rng(0).standard_normal(2048).astype(np.float16)
    in_cpp, in_asc = np.zeros((2, 2048), np.float16)
    cpp, python = (body.replace("STEP", str(step)) for body in bodies)
    (trace,) = kernel(cpp, kind=qualifier, blocks=3, x=x, y=in_cpp).traces
    try:
        expected = run(python, on=kernel_type, blocks=3, x=x, y=in_asc)
    except LaunchError as error:
        expected = error.trace
    assert summary(trace) == summary(expected)
    assert trace.passed == (step == 256)
    if trace.passed:
        assert in_cpp.any() and in_cpp.tobytes() == in_asc.tobytes()
