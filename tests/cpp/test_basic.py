"""Result registers, narrowing, transposes, slices, pools and signals in C++, against NumPy."""

import numpy as np

RANDOM = np.random.default_rng(0)
SETTLE = "#define SETTLED(call) PipeBarrier<PIPE_ALL>(); call; PipeBarrier<PIPE_ALL>()"
VECTORS = """
LocalMemAllocator<> ub;
auto f = ub.Alloc<float>(128), g = ub.Alloc<float>(128);
auto i = ub.Alloc<int32_t>(128);
auto h = ub.Alloc<half>(256);
auto b = ub.Alloc<int8_t>(512), t = ub.Alloc<int8_t>(512);
SETTLED((DataCopy(f, x, 128), DataCopy(i, whole, 128), DataCopy(b, bytes, 512)));

ReduceSum(g, f, g[64], 100);
numbers.SetValue(0, GetReduceRepeatSumSpr<float>());
WholeReduceMin(g, f, 64, 2, 1, 1, 8);
float least, where;
GetReduceRepeatMaxMinSpr(least, where);
numbers.SetValue(1, least), numbers.SetValue(2, __builtin_bit_cast(uint32_t, where));
int64_t scalars[] = {GetBitCount<0>(0xF0), GetSFFValue<0>(7), GetSFFValue<1>(0), CountLeadingZero(1 << 20),
                     CountBitsCntSameAsSignBit(-256), Cast<float, int32_t, RoundMode::CAST_ROUND>(-2.5f),
                     int64_t(Cast<float, half, RoundMode::CAST_ODD>(4097.f)), GetSystemCycle() > 0};
for (int each = 0; each < 8; ++each) numbers.SetValue(3 + each, scalars[each]);

Compare(f, f[64], CMPMODE::LT, 64, {});
Select<float, SELMODE::VSEL_CMPMASK_SPR>(g, f, f[64], 1, {});
SETTLED(DataCopy(lesser, g, 64));

SetDeqScale(half(0.25));
Cast(h, i, RoundMode::CAST_NONE, 64);
AddDeqRelu(h[64], i, i[64], 64);
SubReluCast(h[128], f, f[64], 64);
Cast(h[192], f, RoundMode::CAST_ODD, 64);
SETTLED(DataCopy(halves, h, 256));
MulCast(t, h[192], h[192], 64);
SETTLED(DataCopy(squares, t, 64));

uint64_t to[16], from[16];
for (int row = 0; row < 16; ++row) to[row] = g[8 * row].GetPhyAddr(), from[row] = f[8 * row].GetPhyAddr();
TransDataTo5HD<float>(to, from, {});
for (int row = 0; row < 16; ++row) to[row] = t[32 * row].GetPhyAddr(), from[row] = b[32 * row].GetPhyAddr();
TransDataTo5HD<int8_t>(to, from, {false, true, 1, 0, 0});
TransDataTo5HD<int8_t>(to, from, {true, false, 1, 0, 0});
SETTLED((DataCopy(x, g, 128), DataCopy(bytes, t, 512)));

SliceInfo cut[] = {{1, 19, 3, 1, 21}, {1, 5, 1, 1, 6}}, dense[] = {{0, 15, 0, 1, 16}, {0, 2, 0, 1, 3}};
DataCopy(i, whole, dense, cut, 2);
SetPadValue(-7);
DataCopyPad(i[48], whole, {1, 20, 0, 0, 0}, {false, 0, 3, 0});
SETTLED(DataCopy(whole, i, 56));
"""


def test_registers_narrowing_transposes_and_slices(kernel):
    f = (RANDOM.standard_normal(128) * 8).astype(np.float32)
    i, b = RANDOM.integers(-99999, 99999, 128, np.int32), RANDOM.integers(-128, 128, (16, 32), np.int8)
    x, whole, turned = f.copy(), i.copy(), b.copy()
    numbers, lesser = np.zeros(11, np.float32), np.zeros(64, np.float32)
    halves, squares = np.zeros((4, 64), np.float16), np.zeros(64, np.int8)
    results = {"numbers": numbers, "lesser": lesser, "halves": halves, "squares": squares}
    assert not kernel(VECTORS, before=SETTLE, x=x, whole=whole, bytes=turned, **results).text
    np.testing.assert_allclose(numbers[0], f[:100].sum(), rtol=1e-5)
    assert list(numbers[1:]) == [f.min(), f.argmin(), 60, 3, -1, 43, 55, -3, 4100, 1]
    assert (lesser == np.minimum(f[:64], f[64:])).all()
    exact = [i[:64] / 4, np.maximum(i[:64] + i[64:], 0) / 4, np.maximum(f[:64] - f[64:], 0)]
    assert (halves[:3] == np.array(exact, np.float16)).all()
    assert (halves[3].view(np.uint16) & 1).all()
    assert (abs(halves[3] - f[:64]) < abs(np.spacing(halves[3]))).all()
    assert (squares == np.rint(halves[3].astype(float) ** 2).clip(0, 127)).all()
    assert (x == f.reshape(16, 8).T.ravel()).all()
    assert (turned == np.hstack([b[:, 16:].T, b[:, :16].T])).all()
    assert (whole[:48] == i[:126].reshape(6, 21)[1::2][:, np.r_[1:9, 12:20]].ravel()).all()
    assert list(whole[48:56]) == [*i[:5], -7, -7, -7]


IN_ORDER = """
TPipe pipe;
TBufPool<TPosition::VECCALC> first, second;
TQue<TPosition::VECIN, 0> in;
TQue<TPosition::VECOUT, 0> out;
TBuf<> scratch;
pipe.InitBuffer(scratch, 256);
pipe.InitBufPool(first, 128 << 10);
pipe.InitBufPool(second, 128 << 10, first);
auto spare = scratch.Get<int32_t>();
InitDetermineComputeWorkspace(turns, spare);
for (auto* pool : {&first, &second}) {
    pool->InitBuffer(in, 1, 64 << 10);
    pool->InitBuffer(out, 1, 64 << 10);
    LocalTensor<int32_t> a, b;
    WaitPreBlock(turns, spare);
    in.AllocTensor(a), DataCopy(a, x, 8), in.EnQue(a), in.DeQue(a), out.AllocTensor(b);
    Muls(b, a, 10, 8), Adds(b, b, int32_t(GetBlockIdx() + 1), 8);
    in.FreeTensor(a), out.EnQue(b), out.DeQue(b), DataCopy(x, b, 8), out.FreeTensor(b);
    NotifyNextBlock(turns, spare);
    pool->Reset();
}
if (GetBlockIdx() == 2) IBSet(flags, spare, 2, 1);
if (GetBlockIdx() == 0) IBWait(flags, spare, 2, 1), WriteGmByPassDCache(y.GetPhyAddr(), x.GetValue(0));
"""


def test_blocks_take_turns_with_pools_and_queues_in_place(kernel):
    x, y, turns, flags = (np.zeros(size, np.int32) for size in (8, 1, 24, 48))
    before = "#include <initializer_list>"
    assert not kernel(IN_ORDER, blocks=3, before=before, x=x, y=y, turns=turns + 5, flags=flags).text
    assert (x == 123123).all() and y == 123123 and not flags.any()


def test_only_a_loop_waits_for_another_core(kernel):
    body = """
    if (GetBlockIdx() == 0) {
        WriteGmByPassDCache(x.GetPhyAddr(), 1);
    } else {
        ReadGmByPassDCache(x.GetPhyAddr());
        while (ReadGmByPassDCache(x.GetPhyAddr(8)) != 1) {}
    }
    """
    found = kernel(body, blocks=2, x=np.zeros(16, np.int32)).diagnostics
    assert {each.code for each in found} == {"race", "deadlock"}


def test_a_pool_needs_memory(kernel):
    found = kernel("TBufPool<TPosition::VECIN> pool; TBuf<> part; pool.InitBuffer(part, 32);").diagnostics
    assert [each.key for each in found] == ["invalid-kernel.pool-unsized"]
