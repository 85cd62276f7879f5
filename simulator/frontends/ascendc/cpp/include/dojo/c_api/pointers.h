// Turns raw pointers into tensors.
#pragma once

#include "kernel_operator.h"

namespace dojo {

struct Memory {
    TPosition position;
    const char* name;
    uint32_t bytes;
};
inline constexpr Memory kUb{TPosition::VECCALC, "UB", AscendC::TOTAL_UB_SIZE},
    kL1{TPosition::A1, "L1", AscendC::TOTAL_L1_SIZE}, kL0a{TPosition::A2, "L0A", AscendC::TOTAL_L0A_SIZE},
    kL0b{TPosition::B2, "L0B", AscendC::TOTAL_L0B_SIZE}, kL0c{TPosition::CO1, "L0C", AscendC::TOTAL_L0C_SIZE},
    kScales{TPosition::C2PIPE2GM, "FB", kScaleBytes}, kBias{TPosition::C2, "BT", kOn950 ? 4096 : 1024};

constexpr TPosition memory_of(TPosition position) {
    if (position == TPosition::VECIN || position == TPosition::VECOUT) return TPosition::VECCALC;
    return position == TPosition::B1 || position == TPosition::C1 ? TPosition::A1 : position;
}

// A `void*` points to bytes.
template <class T>
using ElementOf = std::conditional_t<std::is_void_v<T>, uint8_t, std::remove_cv_t<T>>;

// A small number is an address in the memory, and is checked only against the memory's end.
template <class T>
AscendC::LocalTensor<ElementOf<T>> in(const Memory& memory, T* pointer, Here here) {
    uint8_t* first = window_of(TPosition(0), 0);
    uint64_t step = window_of(TPosition(1), 0) - first, number = (uint64_t)pointer;
    if (number < step) {
        AscendC::LocalTensor<uint8_t> whole(memory.position, 0, memory.bytes, here);
        return whole[number].template ReinterpretCast<ElementOf<T>>();
    }
    if (InBuffer at = locate_in_ub((const void*)pointer); at.buffer > 0 && memory.position == kUb.position)
        return AscendC::LocalTensor<ElementOf<T>>::Of(memory.position, at.buffer, 0, at.offset);
    uint64_t position = position_of((const void*)pointer);
    if (position > uint64_t(TPosition::C2PIPE2GM) || memory_of(TPosition(position)) != memory.position)
        stop("invalid-kernel.cpp-pointer-memory", memory.name, here);
    return AscendC::LocalTensor<ElementOf<T>>::Of(memory.position, kAtAddress, 0, address_on_chip(number));
}

// The cache modes from 4 on bypass L2.
template <class T, class CacheMode = int>
AscendC::GlobalTensor<ElementOf<T>> in_gm(T* pointer, CacheMode cache_mode = 0) {
    auto tensor = tensor_from((ElementOf<T>*)pointer);
    if (int(cache_mode) >= 4) tensor.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
    return tensor;
}

// A copy between pointers of two types moves bytes.
template <class T, class U>
using Common = std::conditional_t<std::is_same_v<ElementOf<T>, ElementOf<U>>, ElementOf<T>, uint8_t>;

template <class T>
struct Exactly {
    using type = T;
};
// Takes its type from another argument.
template <class T>
using Like = typename Exactly<T>::type;

}  // namespace dojo

#define DOJO_LIST(...) __VA_ARGS__
// Declares a function, and its form with `_sync`, which then waits for every pipe.
#define DOJO_WITH_SYNC(TYPES, name, PARAMETERS, ...)       \
    template <DOJO_LIST TYPES>                             \
    void name(DOJO_LIST PARAMETERS, DOJO_HERE) {           \
        __VA_ARGS__;                                       \
    }                                                      \
    template <DOJO_LIST TYPES>                             \
    void name##_sync(DOJO_LIST PARAMETERS, DOJO_HERE) {    \
        __VA_ARGS__;                                       \
        pipe_barrier(PIPE_ALL, here);                      \
    }
#define DOJO_IN(memory, pointer) dojo::in(dojo::memory, pointer, here)
