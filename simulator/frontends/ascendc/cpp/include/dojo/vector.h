// Vector instructions that convert, compare, choose and rearrange lanes.
#pragma once

#include "dojo/arithmetic.h"

namespace dojo {
// Undoes `window_of`. A small number is an address already.
inline int64_t address_on_chip(uint64_t pointer) {
    uint8_t* first = window_of(AscendC::TPosition(0), 0);
    uint64_t size = window_of(AscendC::TPosition(1), 0) - first;
    return pointer < size ? pointer : (pointer - (uint64_t)first) % size;
}
}  // namespace dojo

namespace AscendC {

#define DOJO_OWN(F) \
    F(uint16_t, dstStride, 1) F(uint16_t, srcStride, 1) F(uint16_t, dstRepeatSize, 8) \
    F(uint16_t, srcRepeatSize, 8)
struct CopyRepeatParams {
    DOJO_FIELDS(CopyRepeatParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) F(uint16_t, dstBlkStride, 1) F(uint16_t, dstRepStride, 8)
struct BrcbRepeatParams {
    DOJO_FIELDS(BrcbRepeatParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, nSize, 0) F(uint16_t, cSize, 0) F(uint16_t, hSize, 0) F(uint16_t, wSize, 0) \
    F(TransposeType, transposeType, TransposeType::TRANSPOSE_ND2ND_B16)
struct TransposeParamsExt {
    DOJO_FIELDS(TransposeParamsExt, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(bool, dstHighHalf, false) F(bool, srcHighHalf, false) F(uint8_t, repeatTimes, 1) \
    F(uint16_t, dstRepStride, 0) F(uint16_t, srcRepStride, 0)
struct TransDataTo5HDParams {
    DOJO_FIELDS(TransDataTo5HDParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count, DOJO_HERE) {
    dojo::call("Cast", here, dst, src, mode, count);
}
template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, dojo::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params, DOJO_HERE) {
    dojo::call("Cast", here, dst, src, mode, mask, repeatTime, params, isSetMask);
}

#define DOJO_COMPARE(Name, Second, SECOND, Params)                                                     \
    template <class T, class U>                                                                        \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second& src1, CMPMODE mode, \
              uint32_t count, DOJO_HERE) {                                                             \
        dojo::call(#Name, here, dst, src0, SECOND, mode, count);                                       \
    }                                                                                                  \
    template <class T, class U, bool isSetMask = true>                                                 \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const Second& src1, CMPMODE mode, \
              dojo::Mask mask, uint8_t repeatTime, const Params& params, DOJO_HERE) {                  \
        dojo::call(#Name, here, dst, src0, SECOND, mode, mask, repeatTime, params, isSetMask);         \
    }
DOJO_COMPARE(Compare, LocalTensor<T>, src1, BinaryRepeatParams)
DOJO_COMPARE(Compares, T, dojo::Element{src1}, UnaryRepeatParams)
DOJO_COMPARE(CompareScalar, T, dojo::Element{src1}, UnaryRepeatParams)
#undef DOJO_COMPARE

#define DOJO_SELECT(Second, SECOND)                                                                     \
    template <class T, class U>                                                                         \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,      \
                const Second& src1, SELMODE mode, uint32_t count, DOJO_HERE) {                          \
        dojo::call("Select", here, dst, bits, src0, SECOND, mode, count);                               \
    }                                                                                                   \
    template <class T, class U, bool isSetMask = true>                                                  \
    void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,      \
                const Second& src1, SELMODE mode, dojo::Mask mask, uint8_t repeatTime,                  \
                const BinaryRepeatParams& params, DOJO_HERE) {                                          \
        dojo::call("Select", here, dst, bits, src0, SECOND, mode, mask, repeatTime, params, isSetMask); \
    }
DOJO_SELECT(LocalTensor<T>, src1)
DOJO_SELECT(T, dojo::Element{src1})
#undef DOJO_SELECT

template <class T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, int32_t count, DOJO_HERE) {
    dojo::call("Duplicate", here, dst, dojo::Element{scalar}, count);
}
template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, dojo::Mask mask, uint8_t repeatTime,
               uint16_t blockStride, uint8_t repeatStride, DOJO_HERE) {
    dojo::call("Duplicate", here, dst, dojo::Element{scalar}, mask, repeatTime, blockStride, repeatStride,
               isSetMask);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            uint32_t base, uint32_t count, DOJO_HERE) {
    dojo::call("Gather", here, dst, src, offsets, base, count);
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
            uint32_t base, dojo::Mask mask, uint8_t repeatTime, uint16_t dstRepStride, DOJO_HERE) {
    dojo::call("Gather", here, dst, src, offsets, base, mask, repeatTime, dstRepStride);
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, dojo::Mask mask, uint8_t repeatTime,
          const CopyRepeatParams& params, DOJO_HERE) {
    dojo::call("Copy", here, dst, src, mask, repeatTime, params, isSetMask);
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime,
          const BrcbRepeatParams& params, DOJO_HERE) {
    dojo::call("Brcb", here, dst, src, repeatTime, params);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, DOJO_HERE) {
    dojo::call("Transpose", here, dst, src);
}
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch,
               const TransposeParamsExt& params, DOJO_HERE) {
    dojo::call("Transpose", here, dst, src, scratch, params);
}
template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&src)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    DOJO_HERE) {
    dojo::call("TransDataTo5HD", here, dst, src, params);
}
// These take what GetPhyAddr returns.
template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params, DOJO_HERE) {
    int64_t targets[NCHW_CONV_ADDR_LIST_SIZE], sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int block = 0; block < NCHW_CONV_ADDR_LIST_SIZE; ++block) {
        targets[block] = dojo::address_on_chip(dst[block]),
        sources[block] = dojo::address_on_chip(src[block]);
    }
    dojo::call("TransposeAt", here, targets, sources, params, dojo::Type<T>());
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, DOJO_HERE) {
    uint64_t targets[NCHW_CONV_ADDR_LIST_SIZE], sources[NCHW_CONV_ADDR_LIST_SIZE];
    for (int block = 0; block < NCHW_CONV_ADDR_LIST_SIZE; ++block) {
        targets[block] = dst.GetValue(block, here), sources[block] = src.GetValue(block, here);
    }
    TransDataTo5HD<T>(targets, sources, params, here);
}

}  // namespace AscendC
