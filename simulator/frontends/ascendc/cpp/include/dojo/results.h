// The registers in which vector instructions leave their results.
#pragma once

#include "dojo/vector.h"

namespace AscendC {

template <class T>
T GetReduceRepeatSumSpr(DOJO_HERE) {
    return dojo::ask<T>("GetReduceRepeatSumSpr", here);
}
template <class T>
T GetAccVal(DOJO_HERE) {
    return GetReduceRepeatSumSpr<T>(here);
}
template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, DOJO_HERE) {
    uint64_t both = dojo::ask<uint64_t>("GetReduceRepeatMaxMinSpr", here), high = both >> 32;
    __builtin_memcpy(&value, &both, sizeof(T));
    __builtin_memcpy(&index, &high, sizeof(T));
}
template <class T>
void GetReduceMaxMinCount(T& value, T& index, DOJO_HERE) {
    GetReduceRepeatMaxMinSpr(value, index, here);
}

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, DOJO_HERE) {
    dojo::call("GetCmpMask", here, dst);
}
template <class T>
void SetCmpMask(const LocalTensor<T>& src, DOJO_HERE) {
    dojo::call("SetCmpMask", here, src);
}
template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, dojo::Mask mask,
             const BinaryRepeatParams& params, DOJO_HERE) {
    dojo::call("CompareToRegister", here, src0, src1, mode, mask, params, isSetMask);
}

// The register holds the bits.
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            uint8_t repeatTime, const BinaryRepeatParams& params, DOJO_HERE) {
    if (mode != SELMODE::VSEL_CMPMASK_SPR) dojo::lacks("Select<T, VSEL_TENSOR_TENSOR_MODE>", here);
    dojo::call("SelectByRegister", here, dst, src0, src1, repeatTime, params);
}
// The register holds the number.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            uint8_t repeatTime, const BinaryRepeatParams& params, DOJO_HERE) {
    Select<T, U, false>(dst, bits, src0, dojo::ask<T>("GetCmpMaskBits", here),
                        SELMODE::VSEL_TENSOR_SCALAR_MODE, MASK_PLACEHOLDER, repeatTime, params, here);
}

}  // namespace AscendC
