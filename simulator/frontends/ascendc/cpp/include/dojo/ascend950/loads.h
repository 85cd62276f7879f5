// The Ascend 950's loads into L0A and L0B, and the mmad with MX scales.
#pragma once

#include "dojo/core.h"
#include "dojo/cube.h"
#include "dojo/vector.h"

namespace AscendC {

#define DOJO_OWN(F) \
    F(uint32_t, mStartPosition, 0) F(uint32_t, kStartPosition, 0) F(uint16_t, mStep, 0) F(uint16_t, kStep, 0) \
    F(int32_t, srcStride, 0) F(uint16_t, dstStride, 0) F(bool, ifTranspose, false) F(uint8_t, sid, 0)
struct LoadData2DParamsV2 {
    DOJO_FIELDS(LoadData2DParamsV2, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, xStartPosition, 0) F(uint16_t, yStartPosition, 0) F(uint8_t, xStep, 0) F(uint8_t, yStep, 0) \
    F(uint16_t, srcStride, 0) F(uint16_t, dstStride, 0)
struct LoadData2DMxParams {
    DOJO_FIELDS(LoadData2DMxParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, startIndex, 0) F(uint8_t, repeatTimes, 0) F(uint16_t, srcStride, 0) F(uint16_t, dstGap, 0) \
    F(uint16_t, dstFracGap, 0) F(uint16_t, srcFracGap, 0) F(uint8_t, addrMode, 0)
struct LoadData2dTransposeParamsV2 {
    DOJO_FIELDS(LoadData2dTransposeParamsV2, DOJO_OWN, DOJO_NO_FIELDS)
    constexpr LoadData2dTransposeParamsV2(uint16_t start, uint8_t repeats, uint16_t stride, uint16_t gap,
                                          uint16_t dstFractalGap, uint16_t srcFractalGap)
        : LoadData2dTransposeParamsV2(start, repeats, stride, gap, dstFractalGap, srcFractalGap, 0) {}
};
#undef DOJO_OWN

using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

template <class T, template <class> class Source>
void LoadData(const LocalTensor<T>& dst, const Source<T>& src, const LoadData2DParamsV2& params, DOJO_HERE) {
    dojo::call("LoadFractals", here, dst, src, params);
}
template <class T, class U>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& scaleParams, DOJO_HERE) {
    static_assert(dojo::in_a_byte<T> > 0, "only FP8 and FP4 have MX scales");
    dojo::call("LoadFractals", here, dst, src, params);
    dojo::call("LoadScales", here, dst, scales, scaleParams);
}
template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParamsV2& params, DOJO_HERE) {
    dojo::call("LoadWithTransposeV2", here, dst, src, params);
}

inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params, DOJO_HERE) {
    SetLoadDataRepeat(params, here);
    dojo::core().load_stride = params.dstStride;
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        const LoadData3DParamsV2<T>& params, DOJO_HERE) {
    if (!dojo::core().load_stride) dojo::lacks("LoadDataWithStride with a dstStride of 0", here);
    dojo::call("SetLoadStride", here, dojo::core().load_stride);
    dojo::call("LoadData3D", here, dst, src, params, config.isSetFMatrix, config.isSetPadding,
               dojo::bits_of(params.padValue));
}

template <class T, class U, class S>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
            MmadParams params, DOJO_HERE) {
    params.cmatrixInitVal &= !params.isBias;
    dojo::call("MmadMx", here, dst, left, right, params);
}
template <class T, class U, class S, class V>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right,
            const LocalTensor<V>& bias, MmadParams params, DOJO_HERE) {
    params.cmatrixInitVal &= !params.isBias;
    dojo::call("MmadMx", here, dst, left, right, params, bias);
}

}  // namespace AscendC

namespace dojo {

// Returns the tensor that starts where GetPhyAddr has pointed.
template <class T>
AscendC::LocalTensor<T> tensor_at(AscendC::TPosition position, const void* pointer) {
    return AscendC::LocalTensor<T>::Of(position, kAtAddress, 0, address_on_chip((uint64_t)pointer));
}

}  // namespace dojo

// The compiler's own names for the two halves of a load with scales. Scales lie at a sixteenth of an address.
#define DOJO_RAW_LOADS(prefix, target)                                                                         \
    template <class T>                                                                                         \
    void prefix##_s4(T* dst, T* src, uint32_t mStart, uint32_t kStart, uint16_t mStep, uint16_t kStep,         \
                     int32_t srcStride, uint16_t dstStride, bool transposes, DOJO_HERE) {                      \
        AscendC::LoadData2DParamsV2 params(mStart, kStart, mStep, kStep, srcStride, dstStride, transposes, 0); \
        auto source = dojo::tensor_at<T>(AscendC::TPosition::A1, src);      \
        AscendC::LoadData(dojo::tensor_at<T>(target, dst), source, params, here);      \
    }                                                                                                          \
    inline void prefix##_mx(uint64_t dst, const void* src, uint16_t xStart, uint16_t yStart, uint8_t xStep,    \
                            uint8_t yStep, uint16_t srcStride, uint16_t dstStride, DOJO_HERE) {                \
        auto operand = dojo::tensor_at<uint8_t>(target, (void*)(dst * 16));      \
        auto scales = dojo::tensor_at<uint8_t>(AscendC::TPosition::A1, src);      \
        dojo::call("LoadScales", here, operand, scales,                                                        \
                   AscendC::LoadData2DMxParams(xStart, yStart, xStep, yStep, srcStride, dstStride));           \
    }
DOJO_RAW_LOADS(load_cbuf_to_ca, AscendC::TPosition::A2)
DOJO_RAW_LOADS(load_cbuf_to_cb, AscendC::TPosition::B2)
#undef DOJO_RAW_LOADS
