"""Sorting, merging and picking in C++, against NumPy."""

import numpy as np

RANDOM = np.random.default_rng(0)
BODY = """
LocalMemAllocator<> ub;
auto scores = ub.Alloc<float>(256), runs = ub.Alloc<float>(512), merged = ub.Alloc<float>(512);
auto numbers = ub.Alloc<int32_t>(256);
DataCopy(scores, x, 256);
CreateVecIndex(numbers, 1000, 256);
PipeBarrier<PIPE_ALL>();
Sort32(runs, scores, numbers.ReinterpretCast<uint32_t>(), 8);
uint16_t lengths[4] = {32, 32, 32, 32}, taken[4];
MrgSort(merged, {runs, runs[64], runs[128], runs[192]}, {lengths, false, 15, 2});
MrgSort4Info two;
two.elementLengths[0] = two.elementLengths[1] = 128, two.validBit = 3;
MrgSortSrcList<float> halves;
halves.src1 = merged, halves.src2 = merged[256];
MrgSort(runs, halves, two);
uint64_t kept;
GatherMask(scores, runs, 1, false, 0, {1, 8, 8, 0}, kept);
counts.SetValue(0, kept);
GatherMask(numbers, runs.ReinterpretCast<int32_t>(), 2, true, 512, {1, 1, 8, 0}, kept);
two.ifExhaustedSuspension = true;
MrgSort(runs, halves, two);
GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
counts.SetValue(1, taken[0]), counts.SetValue(2, taken[1]);
PipeBarrier<PIPE_ALL>();
DataCopy(x, scores, 256);
DataCopy(order, numbers, 256);

auto bits = ub.Alloc<uint32_t>(8);
auto picked = ub.Alloc<int32_t>(128);
Duplicate(bits, 0x80000001u, 8);
GatherMask(picked, numbers, bits, true, 70, {1, 2, 9, 0}, kept);
counts.SetValue(3, kept);
for (int i = 0; i < 8; ++i) bits.SetValue(i, (7 - i) * 64);
Gatherb(picked[64].ReinterpretCast<uint32_t>(), numbers.ReinterpretCast<uint32_t>(), bits, 1, {1, 8});
PipeBarrier<PIPE_ALL>();
DataCopy(picks, picked, 8);
DataCopy(picks[8], picked[64], 64);
"""


def test_sorts_merges_and_picks(kernel):
    given = RANDOM.integers(-40, 40, 256).astype(np.float32)
    x, order, counts, picks = given.copy(), *(np.zeros(size, np.int32) for size in (256, 4, 72))
    assert not kernel(BODY, x=x, order=order, counts=counts, picks=picks).text
    expected = np.argsort(-given, kind="stable")
    assert (x == given[expected]).all() and (order == expected + 1000).all()
    from_first = expected < 128
    until = min(np.flatnonzero(from_first)[-1], np.flatnonzero(~from_first)[-1]) + 1
    assert list(counts) == [256, from_first[:until].sum(), (~from_first[:until]).sum(), 10]
    assert (picks[:8] == order[[0, 31, 32, 63, 64, 72, 103, 104]]).all()
    assert (picks[8:] == order.reshape(-1, 16)[7::-1, :8].ravel()).all()
