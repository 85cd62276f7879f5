// Vector instructions that compute and then narrow the result, some of them with a scale.
#pragma once

#include "dojo/vector.h"

namespace AscendC {

DOJO_BINARY(AddReluCast, DOJO_TWO_TYPES, U)
DOJO_BINARY(SubReluCast, DOJO_TWO_TYPES, U)
DOJO_BINARY(MulCast, DOJO_TWO_TYPES, U)
DOJO_BINARY(AddDeqRelu, DOJO_TWO_TYPES, U)

inline void SetDeqScale(half scale, DOJO_HERE) {
    dojo::call("SetDeqScale", here, __builtin_bit_cast(uint16_t, scale));
}
inline void SetDeqScale(float, int16_t, bool, DOJO_HERE) {
    dojo::lacks("SetDeqScale(scale, offset, signMode)", here);
}

#define DOJO_DEQUANTISE(Name)                                                                            \
    template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, DOJO_HERE) {         \
        if (sizeof(T) == 1) dojo::lacks(#Name " to 8 bits", here);                                       \
        Cast(dst, src, RoundMode::CAST_NONE, count, here);                                               \
    }                                                                                                    \
    template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, dojo::Mask mask, uint8_t repeatTime, \
              const UnaryRepeatParams& params, DOJO_HERE) {                                              \
        if (sizeof(T) == 1) dojo::lacks(#Name " to 8 bits", here);                                       \
        Cast<T, U, isSetMask>(dst, src, RoundMode::CAST_NONE, mask, repeatTime, params, here);           \
    }
DOJO_DEQUANTISE(CastDequant)
DOJO_DEQUANTISE(CastDeq)
#undef DOJO_DEQUANTISE

}  // namespace AscendC
