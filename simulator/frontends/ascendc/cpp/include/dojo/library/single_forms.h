// The vector library's functions that always take a scratch tensor, or never do.
#pragma once

#include "dojo/library/parameters.h"
#include "dojo/sorting.h"
#include "dojo/system.h"
#include "dojo/vector.h"

namespace AscendC {

template <class T, bool isReuseSource = false>
void Silu(dojo::Local<T> dst, dojo::Local<T> src, uint32_t count, DOJO_HERE) {
    dojo::call("adv.Silu", here, dst, src, dojo_scratch, count);
}
template <class T, bool isReuseSource = false>
void Swish(dojo::Local<T> dst, dojo::Local<T> src, uint32_t count, dojo::Given<T> beta, DOJO_HERE) {
    dojo::call("adv.Swish", here, dst, src, beta, dojo_scratch, count);
}
template <class T, class U, bool isReuseSource = false>
void Axpy(dojo::Local<T> dst, dojo::Local<U> src, dojo::Given<U> scalar, dojo::Scratch scratch,
          uint32_t count, DOJO_HERE) {
    dojo::call("adv.Axpy", here, dst, src, scalar, scratch, count);
}
template <class T>
void Arange(dojo::Local<T> dst, dojo::Given<T> first, dojo::Given<T> step, int32_t count, DOJO_HERE) {
    dojo::call("adv.Arange", here, dst, first, step, count);
}
template <class T>
void ArithProgression(dojo::Local<T> dst, dojo::Given<T> first, dojo::Given<T> step, int32_t count,
                      DOJO_HERE) {
    Arange(dst, first, step, count, here);
}

#define DOJO_SELECT(Name, First, Second)                                                          \
    template <class T, class U, bool isReuseMask = true>                                          \
    void Name(dojo::Local<T> dst, dojo::First<T> src0, dojo::Second<T> src1, dojo::Local<U> mask, \
              dojo::Scratch scratch, const SelectWithBytesMaskShapeInfo& info, DOJO_HERE) {       \
        dojo::call("adv.Select", here, dst, src0, src1, mask, scratch,                            \
                   dojo::sizes(info.firstAxis, info.srcLastAxis, info.maskLastAxis));             \
    }
DOJO_SELECT(Select, Local, Given)
DOJO_SELECT(Select, Given, Local)
DOJO_SELECT(SelectWithBytesMask, Local, Given)
DOJO_SELECT(SelectWithBytesMask, Given, Local)
#undef DOJO_SELECT

// The library reads each row's maximum on the scalar unit, to say whether it changed any row.
template <class T, class U, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(dojo::Local<T> result, dojo::Local<U> max, uint32_t from, dojo::Given<T> to,
                      const SoftMaxShapeInfo& shape, DOJO_HERE) {
    if (isDataFormatNZ) dojo::lacks("isDataFormatNZ", here);
    int32_t id = __builtin_ctz(~dojo::core().event_ids[static_cast<int>(HardEvent::V_S)]);
    dojo::call("SetFlag", here, HardEvent::V_S, id);
    dojo::call("WaitFlag", here, HardEvent::V_S, id);
    auto bits = max.template ReinterpretCast<std::conditional_t<sizeof(U) == 2, uint16_t, uint32_t>>();
    bool changed = false;
    for (uint32_t row = 0; row < shape.srcM; ++row) {
        if (bits.GetValue(row * (stepSizeMode ? 1 : ONE_BLK_SIZE / sizeof(U)), here) != from) continue;
        Duplicate(result[row * shape.srcK], to, shape.srcK, here);
        changed = true;
    }
    return changed;
}

// On this chip a sort takes the values as they lie, so `concat` becomes another name for them.
template <class T>
void Concat(LocalTensor<T>& concat, dojo::Local<T> src, dojo::Local<T>, int32_t) {
    concat = src;
}
template <class T, bool isFullSort>
void Sort(dojo::Local<T> dst, dojo::Local<T> concat, dojo::Local<uint32_t> index, dojo::Local<T> scratch,
          int32_t repeatTime, DOJO_HERE) {
    dojo::call("adv.Sort", here, dst, concat, index,
               dojo::Scratch(scratch.template ReinterpretCast<uint8_t>()), repeatTime, isFullSort);
}
template <class T, bool isExhaustedSuspension = false>
void MrgSort(dojo::Local<T> dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[], uint32_t taken[],
             uint16_t validBit, int32_t repeatTime, DOJO_HERE) {
    MrgSort(dst, lists, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime), here);
    if (!isExhaustedSuspension) return;
    uint16_t counts[4];
    GetMrgSortResult(counts[0], counts[1], counts[2], counts[3], here);
    for (int list = 0; list < 4; ++list) taken[list] = counts[list];
}
template <class T>
void Extract(dojo::Local<T> values, dojo::Local<uint32_t> indices, dojo::Local<T> sorted, int32_t repeatTime,
             DOJO_HERE) {
    dojo::call("adv.Extract", here, values, indices, sorted, repeatTime);
}
template <class T>
constexpr uint32_t GetSortLen(uint32_t count) {
    return count * 8 / sizeof(T);
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t offset) {
    return GetSortLen<T>(offset);
}

template <class T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, dojo::Given<T> value, DOJO_HERE) {
    dojo::call("adv.Fill", here, dst, count, dojo::Element{value});
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, dojo::Given<T> value, DOJO_HERE) {
    Fill(dst, count, value, here);
}

// Gives what `InitBuffer` has left of UB, below the 8 KiB that some instructions use.
template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, DOJO_HERE) {
    if (position != TPosition::LCM) dojo::lacks("PopStackBuffer outside TPosition::LCM", here);
    int64_t start = dojo::ask<int64_t>("adv.PopStackBuffer", here), bytes = TOTAL_UB_SIZE - (8 << 10) - start;
    tensor = LocalTensor<T>(position, start, bytes > 0 ? bytes / sizeof(T) : 0, here);
    return true;
}

struct AscendCUtils {
    static void SetOverflow(uint64_t keepsInfinity, DOJO_HERE) {
        SetSaturationFlag<SaturationMode::FLOAT>(!keepsInfinity, here);
    }
};

}  // namespace AscendC
