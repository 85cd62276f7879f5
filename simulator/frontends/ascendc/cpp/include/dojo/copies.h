// DataCopy and DataCopyPad.
#pragma once

#include "dojo/core.h"
#include "dojo/tensors.h"

namespace dojo {

template <class Tensor>
Tensor moved_by_bytes(const Tensor& tensor, uint64_t bytes) {
    return tensor.template ReinterpretCast<uint8_t>()[bytes]
        .template ReinterpretCast<typename Tensor::PrimType>();
}

// Makes a call once for each round of the copy loops. Only a vector core's copies to or from GM obey those.
template <class Target, class Source, class... Rest>
void copy(const char* name, Here here, const Target& dst, const Source& src, const Rest&... rest) {
    if constexpr (kOn950 && !std::is_same_v<Target, Source>) {
        constexpr bool kLeavesGm = std::is_same_v<Target, AscendC::LocalTensor<typename Target::PrimType>>;
        if constexpr (kLeavesGm) {
            if (core().is_served && dst.GetPosition() == int(AscendC::TPosition::TSCM)) {
                if (__builtin_strcmp(name, "DataCopy")) lacks("DataCopyPad into TSCM", here);
                return call("ServedCopy", here, dst, src, rest...);
            }
        }
        const CopyLoops& loops = core().copy_loops[kLeavesGm];
        if (g_coreType == AscendC::AIV && (loops.loop1Size != 1 || loops.loop2Size != 1)) {
            for (uint64_t outer = 0; outer < loops.loop2Size; ++outer) {
                for (uint64_t inner = 0; inner < loops.loop1Size; ++inner) {
                    call(name, here,
                         moved_by_bytes(dst, outer * loops.loop2DstStride + inner * loops.loop1DstStride),
                         moved_by_bytes(src, outer * loops.loop2SrcStride + inner * loops.loop1SrcStride),
                         rest...);
                }
            }
            return;
        }
    }
    call(name, here, dst, src, rest...);
}

}  // namespace dojo

namespace AscendC {

#define DOJO_OWN(F) \
    F(uint16_t, blockCount, 1) F(uint16_t, blockLen, 0) F(uint16_t, srcStride, 0) \
    F(uint16_t, dstStride, 0)
struct DataCopyParams {
    uint16_t blockCount = 1, blockLen = 0;
    // Each gap has an older and a newer name.
    union {
        uint16_t srcStride = 0, srcGap;
    };
    union {
        uint16_t dstStride = 0, dstGap;
    };
    DOJO_METHODS(DataCopyParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

using CopyGap = std::conditional_t<dojo::kOn950, int64_t, uint32_t>;
using MatrixSize = std::conditional_t<dojo::kOn950, uint64_t, uint16_t>;

#define DOJO_OWN(F) \
    F(uint16_t, blockCount, 1) F(uint32_t, blockLen, 0) F(CopyGap, srcStride, 0) \
    F(CopyGap, dstStride, 0) F(uint32_t, rsv, 0)
struct DataCopyExtParams {
    DOJO_FIELDS(DataCopyExtParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(bool, isPad, false) F(uint8_t, leftPadding, 0) F(uint8_t, rightPadding, 0) F(T, paddingValue, {})
template <class T>
struct DataCopyPadExtParams {
    DOJO_FIELDS(DataCopyPadExtParams, DOJO_OWN, DOJO_NO_FIELDS)

    // Falls back on the value of SetPadValue.
    DataCopyPadExtParams in_effect() const {
        DataCopyPadExtParams held(true, leftPadding, rightPadding, paddingValue);
        __builtin_memcpy(&held.paddingValue, &dojo::core().pad_bits, sizeof(T));
        return !isPad && dojo::core().pads ? held : *this;
    }
};
struct DataCopyPadParams {
    using T = uint64_t;
    DOJO_FIELDS(DataCopyPadParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, ndNum, 0) F(uint16_t, nValue, 0) F(MatrixSize, dValue, 0) F(MatrixSize, srcNdMatrixStride, 0) \
    F(MatrixSize, srcDValue, 0) F(uint16_t, dstNzC0Stride, 0) F(uint16_t, dstNzNStride, 0) \
    F(MatrixSize, dstNzMatrixStride, 0)
struct Nd2NzParams {
    DOJO_FIELDS(Nd2NzParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, ndNum, 1) F(uint16_t, nValue, 0) F(uint16_t, dValue, 0) F(uint16_t, srcNdMatrixStride, 1) \
    F(uint16_t, srcNStride, 0) F(uint16_t, dstDStride, 0) F(uint16_t, dstNdMatrixStride, 1)
struct Nz2NdParamsFull {
    DOJO_FIELDS(Nz2NdParamsFull, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_COPY(Name, Target, Source, Extent)                                              \
    template <class T>                                                                       \
    void Name(const Target<T>& dst, const Source<T>& src, const Extent& extent, DOJO_HERE) { \
        dojo::copy(#Name, here, dst, src, extent);                                           \
    }
DOJO_COPY(DataCopy, LocalTensor, GlobalTensor, uint32_t)
DOJO_COPY(DataCopy, GlobalTensor, LocalTensor, uint32_t)
DOJO_COPY(DataCopy, LocalTensor, LocalTensor, uint32_t)
DOJO_COPY(DataCopy, LocalTensor, GlobalTensor, DataCopyParams)
DOJO_COPY(DataCopy, GlobalTensor, LocalTensor, DataCopyParams)
DOJO_COPY(DataCopy, LocalTensor, LocalTensor, DataCopyParams)
DOJO_COPY(DataCopy, LocalTensor, GlobalTensor, Nd2NzParams)
DOJO_COPY(DataCopy, LocalTensor, LocalTensor, Nd2NzParams)
DOJO_COPY(DataCopy, GlobalTensor, LocalTensor, Nz2NdParamsFull)
DOJO_COPY(DataCopyPad, GlobalTensor, LocalTensor, DataCopyParams)
DOJO_COPY(DataCopyPad, GlobalTensor, LocalTensor, DataCopyExtParams)
#undef DOJO_COPY

// A bias widens on its way into the bias table.
template <
    class T, class U,
    class = std::enable_if_t<std::is_same_v<T, float> &&
                             (std::is_same_v<U, half> || (dojo::kOn950 && std::is_same_v<U, bfloat16_t>))>>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params, DOJO_HERE) {
    dojo::call("DataCopy", here, dst, src, params);
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padding, DOJO_HERE) {
    dojo::copy("DataCopyPad", here, dst, src, params, padding.in_effect());
}
// This structure holds the bits of the padding's value.
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padding, DOJO_HERE) {
    DataCopyPadExtParams<T> typed(padding.isPad, padding.leftPadding, padding.rightPadding, T());
    __builtin_memcpy(&typed.paddingValue, &padding.paddingValue, sizeof(T));
    dojo::copy("DataCopyPad", here, dst, src, params, typed.in_effect());
}

}  // namespace AscendC
