// The Ascend 950's Fixpipe, which also writes by columns, and into UB.
#pragma once

#include "dojo/cube.h"

namespace AscendC {

struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    constexpr Nz2NdParams() {}
    constexpr Nz2NdParams(uint16_t count, uint16_t src, uint32_t dst)
        : ndNum(count), srcNdStride(src), dstNdStride(dst) {}
};

struct Nz2DnParams {
    uint16_t dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
    constexpr Nz2DnParams() {}
    constexpr Nz2DnParams(uint16_t count, uint16_t src, uint32_t dst, uint16_t row)
        : dnNum(count), srcNzMatrixStride(src), dstDnMatrixStride(dst), srcNzC0Stride(row) {}
};

template <CO2Layout format>
struct TransformParams {
    using PARAMS =
        std::conditional_t<format == CO2Layout::NZ, uint8_t,
                           std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>;
};

#define DOJO_OWN(F) \
    F(uint16_t, nSize, 0) F(uint16_t, mSize, 0) F(uint16_t, srcStride, 0) F(uint32_t, dstStride, 0) \
    F(QuantMode_t, quantPre, NoQuant) F(uint64_t, deqScalar, 0) F(bool, reluEn, false) F(uint8_t, unitFlag, 0) \
    F(bool, subBlockId, false) F(bool, isChannelSplit, false)
template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    DOJO_OWN(DOJO_MEMBER_)
    uint8_t dualDstCtl = 0;
    typename TransformParams<format>::PARAMS params{};

    constexpr FixpipeParamsArch3510() {}
    constexpr FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t srcStride, uint32_t dstStride)
        : nSize(n), mSize(m), srcStride(srcStride), dstStride(dstStride) {}

    void send() const {
        Nz2DnParams batch(1, 0, 0, 1);
        if constexpr (format == CO2Layout::COLUMN_MAJOR) batch = params;
        if constexpr (format == CO2Layout::ROW_MAJOR)
            batch = {params.ndNum, params.srcNdStride, params.dstNdStride, 1};
        dojo::open_list("struct", "FixpipeParamsArch3510");
        DOJO_OWN(DOJO_SEND_)
        field("\"dualDstCtl\"", dojo::Fixed{dualDstCtl});
        field("\"matrices\"", batch.dnNum);
        field("\"srcMatrixStride\"", batch.srcNzMatrixStride);
        field("\"dstMatrixStride\"", batch.dstDnMatrixStride);
        field("\"srcRowStride\"", batch.srcNzC0Stride);
        dojo::close_list();
    }

  private:
    template <class T>
    static void field(const char* name, const T& value) {
        dojo::put_text(name), dojo::put(value);
    }
};
#undef DOJO_OWN

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src,
             const FixpipeParamsArch3510<config.format>& params, DOJO_HERE) {
    dojo::call("Fixpipe950", here, dst, src, params, config.format, config.isToUB);
}
template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, template <class> class Target>
void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsArch3510<config.format>& params, DOJO_HERE) {
    dojo::call("Fixpipe950", here, dst, src, params, config.format, config.isToUB, scales);
}

}  // namespace AscendC
