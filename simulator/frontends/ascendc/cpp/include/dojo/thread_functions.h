// What SIMT threads do together: barriers, fences, atomics, and exchanges within a warp.
#pragma once

#include <time.h>

#include <type_traits>

#include "dojo/builtins.h"
#include "dojo/threads.h"

// Such a function leaves no lines of its own, so its accesses stand on the learner's.
#define DOJO_IN_THREAD __attribute__((always_inline, nodebug)) inline

namespace dojo {

void sync_threads();
void fence_threads(bool reaches_other_blocks);
int32_t lane_of_thread();
// No other thread runs between these two.
uint64_t begin_atomic(const volatile void* address, size_t size, bool exchanges);
void end_atomic(uint64_t bits);
uint32_t vote(bool yes);
enum class Shuffle { Index, Up, Down, Xor };
uint64_t shuffle(uint64_t bits, Shuffle how, int64_t lanes, int32_t width);
uint64_t reduce(uint64_t bits, uint64_t (*combine)(uint64_t, uint64_t));

template <class T>
union Packed {
    static_assert(sizeof(T) <= 8, "threads exchange at most 8 bytes");
    uint64_t bits;
    T value;
};
template <class T>
DOJO_IN_THREAD uint64_t packed(T value) {
    Packed<T> both = {0};
    both.value = value;
    return both.bits;
}
template <class T>
DOJO_IN_THREAD T unpacked(uint64_t bits) {
    return Packed<T>{bits}.value;
}

template <class T>
using Pointee = std::remove_volatile_t<T>;  // also keeps the value's type out of deduction

// A NaN loses against a number.
template <class T>
T larger(T a, T b) {
    return a < b || a != a ? b : a;
}
template <class T>
T smaller(T a, T b) {
    return b < a || a != a ? b : a;
}

}  // namespace dojo

DOJO_IN_THREAD void asc_syncthreads() { dojo::sync_threads(); }
DOJO_IN_THREAD void asc_threadfence() { dojo::fence_threads(true); }
DOJO_IN_THREAD void asc_threadfence_block() { dojo::fence_threads(false); }

#define DOJO_ATOMIC(name, exchanges, result)                                                   \
    template <class T, class V = dojo::Pointee<T>>                                             \
    DOJO_IN_THREAD V asc_atomic_##name(T* address, dojo::Pointee<T> value) {                   \
        V old = dojo::unpacked<V>(dojo::begin_atomic(address, sizeof(T), exchanges));         \
        dojo::end_atomic(dojo::packed<V>(result));                                            \
        return old;                                                                            \
    }
DOJO_ATOMIC(add, false, old + value)
DOJO_ATOMIC(sub, false, old - value)
DOJO_ATOMIC(max, false, dojo::larger(old, value))
DOJO_ATOMIC(min, false, dojo::smaller(old, value))
DOJO_ATOMIC(and, false, old& value)
DOJO_ATOMIC(or, false, old | value)
DOJO_ATOMIC(xor, false, old ^ value)
DOJO_ATOMIC(inc, false, old >= value ? 0 : old + 1)
DOJO_ATOMIC(dec, false, old == 0 || old > value ? value : old - 1)
DOJO_ATOMIC(exch, true, value)
#undef DOJO_ATOMIC

template <class T, class V = dojo::Pointee<T>>
DOJO_IN_THREAD V asc_atomic_cas(T* address, dojo::Pointee<T> expected, dojo::Pointee<T> value) {
    uint64_t old = dojo::begin_atomic(address, sizeof(T), false);
    dojo::end_atomic(old == dojo::packed(expected) ? dojo::packed(value) : old);
    return dojo::unpacked<V>(old);
}

DOJO_IN_THREAD int32_t laneid() { return dojo::lane_of_thread(); }
DOJO_IN_THREAD int32_t lanemask_eq() { return 1U << laneid(); }
DOJO_IN_THREAD int32_t lanemask_lt() { return (1U << laneid()) - 1; }
DOJO_IN_THREAD int32_t lanemask_le() { return lanemask_lt() | lanemask_eq(); }
DOJO_IN_THREAD int32_t lanemask_gt() { return ~lanemask_le(); }
DOJO_IN_THREAD int32_t lanemask_ge() { return ~lanemask_lt(); }

DOJO_IN_THREAD uint32_t asc_ballot(int32_t predicate) { return dojo::vote(predicate); }
DOJO_IN_THREAD uint32_t asc_activemask() { return dojo::vote(true); }
DOJO_IN_THREAD int32_t asc_any(int32_t predicate) { return dojo::vote(predicate) != 0; }
DOJO_IN_THREAD int32_t asc_all(int32_t predicate) { return dojo::vote(!predicate) == 0; }

#define DOJO_SHUFFLE(name, how)                                                                          \
    template <class T>                                                                                   \
    DOJO_IN_THREAD T name(T value, int64_t lanes, int32_t width = warpSize) {                            \
        return dojo::unpacked<T>(dojo::shuffle(dojo::packed(value), dojo::Shuffle::how, lanes, width)); \
    }
DOJO_SHUFFLE(asc_shfl, Index)
DOJO_SHUFFLE(asc_shfl_up, Up)
DOJO_SHUFFLE(asc_shfl_down, Down)
DOJO_SHUFFLE(asc_shfl_xor, Xor)
#undef DOJO_SHUFFLE

#define DOJO_REDUCE(name, result)                                               \
    template <class T>                                                          \
    DOJO_IN_THREAD T name(T value) {                                            \
        auto combine = [](uint64_t first, uint64_t second) {                    \
            T a = dojo::unpacked<T>(first), b = dojo::unpacked<T>(second);    \
            return dojo::packed<T>(result);                                    \
        };                                                                      \
        return dojo::unpacked<T>(dojo::reduce(dojo::packed(value), combine)); \
    }
DOJO_REDUCE(asc_reduce_add, a + b)
DOJO_REDUCE(asc_reduce_max, dojo::larger(a, b))
DOJO_REDUCE(asc_reduce_min, dojo::smaller(a, b))
#undef DOJO_REDUCE

// Hints for the data cache change no value. `metering.py` finds them by name.
template <class T>
DOJO_IN_THREAD T asc_ldca(const T* address) {
    return *address;
}
template <class T>
DOJO_IN_THREAD T asc_ldcg(const T* address) {
    return *address;
}
template <class T>
DOJO_IN_THREAD void asc_stcg(T* address, dojo::Pointee<T> value) {
    *address = value;
}
template <class T>
DOJO_IN_THREAD void asc_stwt(T* address, dojo::Pointee<T> value) {
    *address = value;
}

inline uint32_t __umulhi(uint32_t a, uint32_t b) { return uint64_t{a} * b >> 32; }
inline int32_t __mulhi(int32_t a, int32_t b) { return int64_t{a} * b >> 32; }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return __uint128_t{a} * b >> 64; }
inline int64_t __mul64hi(int64_t a, int64_t b) { return __int128_t{a} * b >> 64; }
template <class T>
int32_t __popc(T bits) {
    return __builtin_popcountll(std::make_unsigned_t<T>(bits));
}
template <class T>
int32_t __ffs(T bits) {
    return __builtin_ffsll(bits);
}
template <class T>
int32_t __clz(T bits) {
    return bits ? __builtin_clzll(std::make_unsigned_t<T>(bits)) - (64 - 8 * sizeof(T)) : 8 * sizeof(T);
}
template <class T>
T __brev(T bits) {
    return __builtin_bitreverse64(bits) >> (64 - 8 * sizeof(T));
}
inline int32_t __float_as_int(float value) { return __builtin_bit_cast(int32_t, value); }
inline uint32_t __float_as_uint(float value) { return __builtin_bit_cast(uint32_t, value); }
inline float __int_as_float(int32_t bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(uint32_t bits) { return __builtin_bit_cast(float, bits); }
