// Conversions to bfloat16, which the compiler calls and not every compiler's library has.
#include <stdint.h>

extern "C" __attribute__((weak)) __bf16 __truncsfbf2(float value) {
    uint32_t bits = __builtin_bit_cast(uint32_t, value);
    uint16_t nearest = value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    return __builtin_bit_cast(__bf16, nearest);
}

extern "C" __attribute__((weak)) __bf16 __truncdfbf2(double value) {
    return __truncsfbf2(static_cast<float>(value));
}
