// Loads into L0A and L0B, the mmad, and Fixpipe.
#pragma once

#include "dojo/cube_registers.h"

namespace AscendC {

#define DOJO_OWN(F) \
    F(uint16_t, startIndex, 0) F(uint8_t, repeatTimes, 0) F(uint16_t, srcStride, 0) F(uint8_t, sid, 0) \
    F(uint16_t, dstGap, 0) F(bool, ifTranspose, false) F(uint8_t, addrMode, 0)
struct LoadData2DParams {
    DOJO_FIELDS(LoadData2DParams, DOJO_OWN, DOJO_NO_FIELDS)
};
using LoadData2dParams = LoadData2DParams;
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, startIndex, 0) F(uint8_t, repeatTimes, 0) F(uint16_t, srcStride, 0) F(uint16_t, dstGap, 0) \
    F(uint16_t, dstFracGap, 0) F(uint8_t, addrMode, 0)
struct LoadData2dTransposeParams {
    DOJO_FIELDS(LoadData2dTransposeParams, DOJO_OWN, DOJO_NO_FIELDS)
    constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                        uint16_t fractalGap)
        : LoadData2dTransposeParams(start, repeats, stride, gap, fractalGap, 0) {}
};
#undef DOJO_OWN

// Left, right, top and bottom.
struct PadList {
    uint8_t sides[PAD_SIZE] = {};
    constexpr PadList() {}
    constexpr PadList(const uint8_t* given) : sides{given[0], given[1], given[2], given[3]} {}
    constexpr uint8_t& operator[](int side) { return sides[side]; }
    constexpr operator const uint8_t*() const { return sides; }
    void send() const { dojo::put(sides); }
};

#define DOJO_OWN(F) \
    F(PadList, padList, {}) F(uint16_t, l1H, 0) F(uint16_t, l1W, 0) F(uint16_t, channelSize, 0) \
    F(uint16_t, kExtension, 0) F(uint16_t, mExtension, 0) F(uint16_t, kStartPt, 0) \
    F(uint16_t, mStartPt, 0) F(uint8_t, strideW, 1) F(uint8_t, strideH, 1) F(uint8_t, filterW, 1) \
    F(uint8_t, filterH, 1) F(uint8_t, dilationFilterW, 1) F(uint8_t, dilationFilterH, 1) \
    F(bool, enTranspose, false) F(bool, enSmallK, false) F(T, padValue, {})
#define DOJO_MORE(F) F(bool, filterSizeW, false) F(bool, filterSizeH, false) F(bool, fMatrixCtrl, false)
template <class T>
struct LoadData3DParamsV2 {
    DOJO_FIELDS(LoadData3DParamsV2, DOJO_OWN, DOJO_MORE)
};
#undef DOJO_OWN
#undef DOJO_MORE

struct LoadData3DParamsV2Pro {
    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

#define DOJO_OWN(F) \
    F(uint16_t, repeatTimes, 0) F(uint16_t, blockNum, 0) F(uint16_t, dstGap, 0) F(T, initValue, {})
template <class T>
struct InitConstValueParams {
    DOJO_FIELDS(InitConstValueParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, m, 0) F(uint16_t, n, 0) F(uint16_t, k, 0) F(uint8_t, unitFlag, 0) \
    F(bool, cmatrixSource, false) F(bool, cmatrixInitVal, true)
#define DOJO_MORE(F) F(bool, isBias, false) F(bool, kDirectionAlign, false) F(bool, disableGemv, false)
struct MmadParams {
    DOJO_FIELDS(MmadParams, DOJO_OWN, DOJO_MORE)
    constexpr MmadParams(uint16_t m, uint16_t n, uint16_t k, bool adds, int32_t, bool, bool, bool)
        : m(m), n(n), k(k), isBias(adds) {}
};
#undef DOJO_OWN
#undef DOJO_MORE

#define DOJO_OWN(F) \
    F(uint16_t, nSize, 0) F(uint16_t, mSize, 0) F(uint16_t, srcStride, 0) F(uint32_t, dstStride, 0) \
    F(bool, reluEn, false) F(QuantMode_t, quantPre, NoQuant) F(uint64_t, deqScalar, 0) \
    F(uint16_t, ndNum, 1) F(uint16_t, srcNdStride, 0) F(uint16_t, dstNdStride, 0) F(uint8_t, unitFlag, 0)
#define DOJO_MORE(F) F(bool, isChannelSplit, false)
struct FixpipeParamsV220 {
    DOJO_FIELDS(FixpipeParamsV220, DOJO_OWN, DOJO_MORE)
    constexpr FixpipeParamsV220(uint16_t n, uint16_t m, uint16_t srcStride, uint32_t dstStride, bool relu)
        : nSize(n), mSize(m), srcStride(srcStride), dstStride(dstStride), reluEn(relu) {}
};
#undef DOJO_OWN
#undef DOJO_MORE

#define DOJO_OWN(F) \
    F(uint16_t, nSize, 0) F(uint16_t, mSize, 0) F(uint32_t, dstStride, 0) F(uint16_t, srcStride, 0) \
    F(QuantMode_t, quantPre, NoQuant) F(uint8_t, reluPre, 0) F(bool, channelSplit, false) \
    F(bool, nz2ndEn, false)
#define DOJO_MORE(F) F(uint8_t, unitFlag, 0) F(uint8_t, sid, 0)
struct DataCopyCO12DstParams {
    DOJO_FIELDS(DataCopyCO12DstParams, DOJO_OWN, DOJO_MORE)
};
#undef DOJO_OWN
#undef DOJO_MORE

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

template <class T, template <class> class Source>
void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const LoadData2DParams& params, DOJO_HERE) {
    dojo::call("LoadData", here, dst, src, params);
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& params,
              DOJO_HERE) {
    if (dojo::kOn950) {
        dojo::call("SetLoadStride", here,
                   ((params.enTranspose ? params.kExtension : params.mExtension) + 15) / 16);
    }
    dojo::call("LoadData3D", here, dst, src, params, config.isSetFMatrix, config.isSetPadding,
               dojo::bits_of(params.padValue));
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& packed,
              DOJO_HERE) {
    static constexpr IsResetLoad3dConfig kFromRegisters{false, false};
    uint64_t window = packed.extConfig, filter = packed.filterConfig;
    LoadData3DParamsV2<T> params({}, 0, 0, packed.channelSize, window, window >> 16, window >> 32,
                                 window >> 48, filter, filter >> 8, filter >> 16, filter >> 24, filter >> 32,
                                 filter >> 40, packed.enTranspose, packed.enSmallK, T());
    params.filterSizeW = packed.filterSizeW, params.filterSizeH = packed.filterSizeH;
    params.fMatrixCtrl = packed.fMatrixCtrl;
    LoadData<T, kFromRegisters>(dst, src, params, here);
}
template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& index,
                        const LoadData2DParams& params, DOJO_HERE) {
    dojo::call("LoadDataWithSparse", here, dst, src, index, params);
}
template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params, DOJO_HERE) {
    dojo::call("LoadDataWithTranspose", here, dst, src, params);
}
template <class T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, DOJO_HERE) {
    dojo::call("InitConstValue", here, dst, params);
}
template <class T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<T>& params, DOJO_HERE) {
    InitConstValue(dst, params, here);
}

template <class T, class U, class S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          MmadParams params, DOJO_HERE) {
    params.cmatrixInitVal &= !params.isBias;
    dojo::call(dojo::has_scales<U> ? "MmadMx" : "Mmad", here, dst, left, right, params);
}
template <class T, class U, class S, class V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
          const LocalTensor<V>& bias, MmadParams params, DOJO_HERE) {
    params.cmatrixInitVal &= !params.isBias;
    if constexpr (dojo::has_scales<U>) {
        dojo::call("MmadMx", here, dst, left, right, params, bias);
    } else {
        dojo::call("Mmad", here, dst, left, right, bias, params);
    }
}
template <class T = int32_t, class U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<U>& right,
                    MmadParams params, DOJO_HERE) {
    params.cmatrixInitVal &= !params.isBias;
    dojo::call("MmadWithSparse", here, dst, left, right, params);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params, DOJO_HERE) {
    dojo::call("Fixpipe", here, dst, src, params, config.format);
}
template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsV220& params, DOJO_HERE) {
    dojo::call("Fixpipe", here, dst, src, scales, params, config.format);
}
template <class T, class U, template <class> class Target>
void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,
              DOJO_HERE) {
    dojo::call("DataCopy", here, dst, src, params);
}

// The order in which the Cube takes its fractals changes no result.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

}  // namespace AscendC
