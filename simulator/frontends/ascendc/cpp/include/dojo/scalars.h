// Functions of single numbers. Most have an older and a newer name.
#pragma once

#include "dojo/enums.h"

namespace AscendC {

template <int bit>
int64_t GetBitCount(uint64_t word) {
    return __builtin_popcountll(bit ? word : ~word);
}
template <int bit>
int64_t GetSFFValue(uint64_t word) {
    return __builtin_ffsll(bit ? word : ~word) - 1;
}
inline int64_t CountLeadingZero(uint64_t word) { return word ? __builtin_clzll(word) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t word) {
    return word == 0 || word == -1 ? -1 : __builtin_clrsbll(word);
}

template <class T, class U, RoundMode mode>
U Cast(T value) {
    static_assert(std::is_same_v<T, float>, "a scalar Cast takes a float");
    if constexpr (std::is_same_v<U, half>) {
        static_assert(mode == RoundMode::CAST_ODD, "a scalar Cast to half takes CAST_ODD");
        half nearest = value;
        uint16_t bits = __builtin_bit_cast(uint16_t, nearest);
        if (float(nearest) == value || value != value) return nearest;
        bits -= __builtin_fabsf(nearest) > __builtin_fabsf(value);
        return __builtin_bit_cast(half, uint16_t(bits | 1));
    } else {
        static_assert(
            std::is_same_v<U, int32_t> && mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_ROUND,
            "a scalar Cast gives half, or int32_t by CAST_RINT, CAST_FLOOR, CAST_CEIL or CAST_ROUND");
        float whole = mode == RoundMode::CAST_RINT    ? __builtin_rintf(value)
                      : mode == RoundMode::CAST_FLOOR ? __builtin_floorf(value)
                      : mode == RoundMode::CAST_CEIL  ? __builtin_ceilf(value)
                                                      : __builtin_roundf(value);
        return whole != whole     ? 0
               : whole >= 0x1p31f ? INT32_MAX
               : whole < -0x1p31f ? INT32_MIN
                                  : int32_t(whole);
    }
}
inline bfloat16_t Cast(float value) { return static_cast<bfloat16_t>(value); }
inline float Cast(bfloat16_t value) { return static_cast<float>(value); }

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t word) {
    return GetBitCount<bit>(word);
}
template <int bit>
int64_t ScalarGetSFFValue(uint64_t word) {
    return GetSFFValue<bit>(word);
}
inline int64_t ScalarCountLeadingZero(uint64_t word) { return CountLeadingZero(word); }
template <class T, class U, RoundMode mode>
U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}

}  // namespace AscendC
