// Vector instructions that sum lanes, or find the greatest or the least. Most have an older and a newer name.
#pragma once

#include "dojo/tensors.h"

namespace AscendC {

#define DOJO_REDUCTIONS(Kind)                                                                              \
    template <class T, bool isSetMask = true>                                                              \
    void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      int32_t count, bool withIndex = false, DOJO_HERE) {                                  \
        dojo::call("Reduce" #Kind, here, dst, src, scratch, count, withIndex);                             \
    }                                                                                                      \
    template <class T>                                                                                     \
    void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, \
                      dojo::Mask mask, int32_t repeatTime, int32_t srcRepStride, bool withIndex = false,   \
                      DOJO_HERE) {                                                                         \
        dojo::call("Reduce" #Kind, here, dst, src, scratch, mask, repeatTime, srcRepStride, withIndex);    \
    }                                                                                                      \
    template <class T, bool isSetMask = true>                                                              \
    void WholeReduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, dojo::Mask mask,          \
                           int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride,                 \
                           int32_t srcRepStride, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX,       \
                           DOJO_HERE) {                                                                    \
        dojo::call("WholeReduce" #Kind, here, dst, src, mask, repeatTime, dstRepStride, srcBlkStride,      \
                   srcRepStride, order, isSetMask);                                                        \
    }                                                                                                      \
    template <class T, bool isSetMask = true>                                                              \
    void BlockReduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,       \
                           dojo::Mask mask, int32_t dstRepStride, int32_t srcBlkStride,                    \
                           int32_t srcRepStride, DOJO_HERE) {                                              \
        dojo::call("BlockReduce" #Kind, here, dst, src, repeatTime, mask, dstRepStride, srcBlkStride,      \
                   srcRepStride, isSetMask);                                                               \
    }
DOJO_REDUCTIONS(Sum)
DOJO_REDUCTIONS(Max)
DOJO_REDUCTIONS(Min)
#undef DOJO_REDUCTIONS

template <class T, bool isSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, dojo::Mask mask,
                   int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, DOJO_HERE) {
    dojo::call("PairReduceSum", here, dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride,
               isSetMask);
}
template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, int32_t mask,
                     int32_t dstBlkStride, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride,
                     DOJO_HERE) {
    dojo::call("RepeatReduceSum", here, dst, src, repeatTime, mask, dstBlkStride, srcBlkStride, dstRepStride,
               srcRepStride, isSetMask);
}

template <ReduceType kind, class T, class U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, dojo::Mask mask, int32_t repeatTime,
                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, DOJO_HERE) {
    constexpr const char* names[] = {"WholeReduceSum", "WholeReduceMax", "WholeReduceMin"};
    dojo::call(names[static_cast<int>(kind)], here, dst, src, mask, repeatTime, dstRepStride, srcBlkStride,
               srcRepStride, order, isSetMask);
}
template <ReduceType kind, class T, class U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, dojo::Mask mask,
                     int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                     DOJO_HERE) {
    constexpr const char* names[] = {"BlockReduceSum", "BlockReduceMax", "BlockReduceMin"};
    dojo::call(names[static_cast<int>(kind)], here, dst, src, repeatTime, mask, dstRepStride, srcBlkStride,
               srcRepStride, isSetMask);
}
template <ReduceType kind, class T, class U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, dojo::Mask mask, int32_t repeatTime,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, DOJO_HERE) {
    static_assert(kind == ReduceType::SUM, "pairs can only be summed");
    PairReduceSum<T, isSetMask>(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, here);
}

}  // namespace AscendC
