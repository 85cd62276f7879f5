// Vector instructions that number lanes, or pick elements or blocks.
#pragma once

#include "dojo/tensors.h"

namespace AscendC {

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

#define DOJO_OWN(F) \
    F(uint8_t, src0BlockStride, 1) F(uint16_t, repeatTimes, 0) F(uint16_t, src0RepeatStride, 8) \
    F(uint8_t, src1RepeatStride, 8)
struct GatherMaskParams {
    DOJO_FIELDS(GatherMaskParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) F(uint8_t, dstBlkStride, 1) F(uint8_t, dstRepStride, 8)
#define DOJO_UNUSED(F) \
    F(uint32_t, blockNumber, 8) F(uint8_t, src0BlkStride, 1) F(uint8_t, src1BlkStride, 1) \
    F(uint8_t, src0RepStride, 8) F(uint8_t, src1RepStride, 8) F(bool, repeatStrideMode, false) \
    F(bool, strideSizeMode, false)
struct GatherRepeatParams {
    DOJO_FIELDS(GatherRepeatParams, DOJO_OWN, DOJO_UNUSED)
};
#undef DOJO_OWN
#undef DOJO_UNUSED

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count, DOJO_HERE) {
    dojo::call("CreateVecIndex", here, dst, dojo::Element{first}, count);
}
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, dojo::Mask mask, uint8_t repeatTime,
                    uint16_t dstBlkStride, uint8_t dstRepStride, DOJO_HERE) {
    dojo::call("CreateVecIndex", here, dst, dojo::Element{first}, mask, repeatTime, dstBlkStride,
               dstRepStride);
}

template <class T, class U, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& kept, DOJO_HERE) {
    kept = !params.repeatTimes ? 0
                               : dojo::ask<uint64_t>("GatherMask", here, dst, src, pattern, reduceMode, mask,
                                                     params.src0BlockStride, params.repeatTimes,
                                                     params.src0RepeatStride, params.src1RepeatStride);
}
template <class T, GatherMaskMode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool reduceMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept, DOJO_HERE) {
    kept = !params.repeatTimes
               ? 0
               : dojo::ask<uint64_t>("GatherMask", here, dst, src, pattern, reduceMode, mask,
                                     params.src0BlockStride, params.repeatTimes, params.src0RepeatStride);
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             uint8_t repeatTime, const GatherRepeatParams& params, DOJO_HERE) {
    dojo::call("Gatherb", here, dst, src, offsets, repeatTime, params.dstBlkStride, params.dstRepStride);
}

}  // namespace AscendC
