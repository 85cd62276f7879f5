// The copies that the Ascend 950 adds.
#pragma once

#include "dojo/copies.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };

#define DOJO_OWN(F) \
    F(uint16_t, dnNum, 0) F(uint16_t, nValue, 0) F(uint32_t, dValue, 0) F(uint64_t, srcDnMatrixStride, 0) \
    F(uint64_t, srcDValue, 0) F(uint16_t, dstNzC0Stride, 0) F(uint16_t, dstNzNStride, 0) \
    F(uint32_t, dstNzMatrixStride, 0)
struct Dn2NzParams {
    DOJO_FIELDS(Dn2NzParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& params, DOJO_HERE) {
    if (enableSmallC0) dojo::lacks("enableSmallC0", here);
    dojo::call("CopyColumns", here, dst, src, params);
}
template <class T, bool enableSmallC0>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params, DOJO_HERE) {
    if (enableSmallC0) dojo::lacks("enableSmallC0", here);
    dojo::copy("DataCopy", here, dst, src, params);
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                    DOJO_HERE) {
    dojo::call("DataCopyL1ToUB", here, dst, src, params, dojo::Fixed{subBlockId});
}
template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, DOJO_HERE) {
    DataCopyL1ToUB<T, subBlockId>(dst, src, DataCopyParams(1, dst.Bytes(count) / ONE_BLK_SIZE, 0, 0), here);
}

template <class T, PaddingMode mode>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padding, DOJO_HERE) {
    dojo::copy(mode == PaddingMode::Compact ? "CopyCompact" : "DataCopyPad", here, dst, src, params,
               padding.in_effect());
}
template <class T, PaddingMode mode>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 DOJO_HERE) {
    dojo::copy(mode == PaddingMode::Compact ? "CopyCompact" : "DataCopyPad", here, dst, src, params);
}

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };
struct LoopModeParams : dojo::CopyLoops {
    constexpr LoopModeParams() : CopyLoops{0, 0} {}
    constexpr LoopModeParams(uint32_t inner, uint32_t outer, uint64_t src1, uint64_t dst1, uint64_t src2,
                             uint64_t dst2)
        : CopyLoops{inner, outer, src1, dst1, src2, dst2} {}
};
inline void SetLoopModePara(const LoopModeParams& loops, DataCopyMVType way) {
    dojo::core().copy_loops[int(way)] = loops;
}
inline void ResetLoopModePara(DataCopyMVType way) { dojo::core().copy_loops[int(way)] = {}; }

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, DOJO_HERE) {
    dojo::call("CopyCount", here, dst, src, count, isSetMask);
}

}  // namespace AscendC
