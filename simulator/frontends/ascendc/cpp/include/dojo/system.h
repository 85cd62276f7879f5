// A core's place in the launch, its modes, and printing.
#pragma once

#include <stdio.h>

#include "dojo/core.h"
#include "dojo/tensors.h"
#include "dojo/tiling_data.h"

namespace dojo {
template <class T>
auto printable(T value) {
    if constexpr (std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>) {
        return static_cast<double>(value);
    } else {
        return value;
    }
}
}  // namespace dojo

inline uint8_t* GetSysWorkSpacePtr() {
    return dojo::whole_workspace ? dojo::whole_workspace : dojo::core().workspace;
}

namespace AscendC {

using ::GetSysWorkSpacePtr;
constexpr uint32_t RESERVED_WORKSPACE = 16 << 20;

inline int64_t GetSubBlockIdx() { return dojo::core().sub_block; }
inline int64_t GetSubBlockNum() { return dojo::core().vectors_per_block; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetBlockIdx() { return block_idx * GetSubBlockNum() + GetSubBlockIdx(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void SetSysWorkspace(uint8_t* workspace) { dojo::core().workspace = workspace; }
inline void SetSysWorkSpace(uint8_t* workspace) { dojo::core().workspace = workspace; }
inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    return (dojo::whole_workspace ? dojo::whole_workspace : workspace) + RESERVED_WORKSPACE;
}

inline void InitSocState(DOJO_HERE) { dojo::call("InitSocState", here); }
inline void SetMaskCount(DOJO_HERE) { dojo::call("SetMaskCount", here); }
inline void SetMaskNorm(DOJO_HERE) { dojo::call("SetMaskNorm", here); }
inline void ResetMask(DOJO_HERE) { dojo::call("ResetMask", here); }
inline void SetAtomicNone(DOJO_HERE) { dojo::call("SetAtomicNone", here); }
inline void DisableDmaAtomic(DOJO_HERE) { SetAtomicNone(here); }

#define DOJO_ATOMIC(Name)                         \
    template <class T>                            \
    void Name(DOJO_HERE) {                        \
        dojo::call(#Name, here, dojo::Type<T>()); \
    }
DOJO_ATOMIC(SetAtomicAdd)
DOJO_ATOMIC(SetAtomicMax)
DOJO_ATOMIC(SetAtomicMin)
DOJO_ATOMIC(SetAtomicType)
#undef DOJO_ATOMIC

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, DOJO_HERE) {
    dojo::call("SetVectorMask", here, high, low);
}
template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes, DOJO_HERE) {
    auto ones = [](int32_t count) { return count <= 0 ? 0 : count >= 64 ? ~0ULL : (1ULL << count) - 1; };
    bool counts = mode == MaskMode::COUNTER;
    SetVectorMask<T>(counts ? 0 : ones(lanes - 64), counts ? lanes : ones(lanes), here);
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
    dojo::core().pads = true;
    __builtin_memcpy(&dojo::core().pad_bits, &value, sizeof(T));
}

template <SaturationMode mode>
void SetSaturationFlag(bool on, DOJO_HERE) {
    if (mode == SaturationMode::CAST && !on) dojo::lacks("SetSaturationFlag<CAST>(false)", here);
    if (mode != SaturationMode::FLOAT) return;
    dojo::core().control = (dojo::core().control & ~(uint64_t{1} << 48)) | uint64_t{!on} << 48;
    dojo::call("SetSaturationFlag", here, dojo::core().saturates = on);
}
template <SaturationMode mode>
bool GetSaturationFlag() {
    return mode == SaturationMode::CAST || dojo::core().saturates;
}
#if __NPU_ARCH__ != 3510
template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t value, DOJO_HERE) {
    static_assert(first == 48 && last == 48, "Atlas A2 has only bit 48 of CTRL");
    SetSaturationFlag<SaturationMode::FLOAT>(!value, here);
}
#endif

template <class... Values>
int printf(const char* format, Values... values) {
    return ::fprintf(stdout, format, dojo::printable(values)...);
}
template <class... Values>
int PRINTF(const char* format, Values... values) {
    return AscendC::printf(format, values...);
}

template <class Tensor>
void DumpTensor(const Tensor& tensor, uint32_t description, uint32_t count, const ShapeInfo& = {},
                DOJO_HERE) {
    dojo::call("DumpTensor", here, tensor, description, count);
}

[[noreturn]] inline void Trap(DOJO_HERE) { dojo::stop("invalid-kernel.cpp-assert", "Trap()", here); }

inline int64_t GetSystemCycle(DOJO_HERE) { return dojo::ask<int64_t>("GetSystemCycle", here); }

// Launches run one after another, so these have nothing to order.
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

// Hints and marks for profilers change no result.
inline void ICachePreLoad(int64_t) {}
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
inline void PrintTimeStamp(uint32_t) {}

}  // namespace AscendC

#define ascendc_assert(holds, ...)            \
    ((holds) ? void()                         \
             : (DOJO_PRINT_ANY_(__VA_ARGS__), \
                ::dojo::stop("invalid-kernel.cpp-assert", #holds, ::dojo::Here())))
#define DOJO_PRINT_ANY_(...) (void)(0 __VA_OPT__(+::AscendC::printf(__VA_ARGS__)))
#define ASCENDC_ASSERT(holds, ...) ascendc_assert(holds)
#ifndef ASSERT
#define ASSERT(holds) ascendc_assert(holds)
#endif
