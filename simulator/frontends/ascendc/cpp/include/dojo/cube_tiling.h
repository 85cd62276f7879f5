// How one matrix product is cut up: over cores, in L1, and in L0.
#pragma once

#include <stdint.h>

// In the order of `semantics/matmul_tiling.py`.
// clang-format off
#define DOJO_CUBE_TILING(F) \
    F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) \
    F(baseK) F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) \
    F(shareL1Size) F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) \
    F(stepKa) F(stepKb) F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C) F(ALayoutInfoB) \
    F(ALayoutInfoS) F(ALayoutInfoN) F(ALayoutInfoG) F(ALayoutInfoD) F(BLayoutInfoB) F(BLayoutInfoS) \
    F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD) F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) \
    F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)
// clang-format on

namespace AscendC::tiling {

struct TCubeTiling {
#define DOJO_FIELD_(name) int32_t name = 0;
    DOJO_CUBE_TILING(DOJO_FIELD_)
#undef DOJO_FIELD_
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;
