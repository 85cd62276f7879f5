// Copies of slices of a tensor of several dimensions. They are made of padded copies.
#pragma once

#include "dojo/copies.h"

namespace AscendC {
struct SliceInfo {
    uint32_t startIndex = 0, endIndex = ONE_BLK_SIZE - 1, stride = 0, burstLen = ONE_BLK_SIZE, shapeValue = 0;

    SliceInfo() {}
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t length = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(length) {}
};
}  // namespace AscendC

namespace dojo {

// The bursts of a slice, in elements. The first dimension is the innermost.
struct Bursts {
    int64_t length, dimensions, total = 1;
    int64_t first = 0, counts[AscendC::K_MAX_DIM], steps[AscendC::K_MAX_DIM];

    Bursts(const AscendC::SliceInfo* slices, uint32_t dimensions, int64_t size, Here here)
        : length(slices[0].burstLen * 32 / size), dimensions(dimensions) {
        if (dimensions < 1 || dimensions > AscendC::K_MAX_DIM)
            stop("invalid-kernel.slice", "1 <= dimValue <= 8", here);
        int64_t pitch = 1;
        for (uint32_t axis = 0; axis < dimensions; pitch *= slices[axis++].shapeValue) {
            const AscendC::SliceInfo& slice = slices[axis];
            int64_t step = (axis ? 1 : length) + slice.stride;
            int64_t span = int64_t{slice.endIndex} - slice.startIndex + 1 + slice.stride;
            if (!slice.shapeValue && axis + 1 < dimensions) lacks("SliceInfo with no shapeValue", here);
            if (axis ? slice.burstLen != 1 : !length)
                stop("invalid-kernel.slice", "burstLen[0] > 0, burstLen[1...] == 1", here);
            if (span < step || span % step) {
                stop("invalid-kernel.slice", "endIndex - startIndex + 1 == n * burst + (n - 1) * stride",
                     here);
            }
            first += slice.startIndex * pitch, steps[axis] = step * pitch,
                                               total *= counts[axis] = span / step;
        }
    }
    int64_t start_of(int64_t burst) const {
        int64_t start = first;
        for (int axis = 0; axis < dimensions; burst /= counts[axis++])
            start += burst % counts[axis] * steps[axis];
        return start;
    }
};

// Calls `copy(in_ub, in_gm, params)` for each row, or where the rows differ for each burst.
template <class T, bool loads, class Copy>
void copy_slices(const AscendC::SliceInfo* in_ub, const AscendC::SliceInfo* in_gm, uint32_t dimensions,
                 Here here, Copy copy) {
    Bursts ub(in_ub, dimensions, sizeof(T), here), gm(in_gm, dimensions, sizeof(T), here);
    if (ub.length != gm.length) stop("invalid-kernel.slice", "dst.burstLen == src.burstLen", here);
    if (ub.total != gm.total) lacks("DataCopy between slices of different sizes", here);
    uint32_t ub_gap = in_ub->stride * sizeof(T), gm_gap = in_gm->stride * sizeof(T);
    uint16_t together =
        ub.counts[0] == gm.counts[0] && ub.counts[0] < 4096 && ub_gap % 32 == 0 ? ub.counts[0] : 1;
    AscendC::DataCopyExtParams params(together, ub.length * sizeof(T), loads ? gm_gap : ub_gap / 32,
                                      loads ? ub_gap / 32 : gm_gap, 0);
    for (int64_t burst = 0; burst < ub.total; burst += together)
        copy(ub.start_of(burst), gm.start_of(burst), params);
}

}  // namespace dojo

namespace AscendC {

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo* dstSlices,
              const SliceInfo* srcSlices, uint32_t dimensions = 1, DOJO_HERE) {
    dojo::copy_slices<T, true>(dstSlices, srcSlices, dimensions, here,
                               [&](int64_t ub, int64_t gm, auto params) {
                                   DataCopyPad(dst[ub], src[gm], params, DataCopyPadExtParams<T>(), here);
                               });
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo* dstSlices,
              const SliceInfo* srcSlices, uint32_t dimensions = 1, DOJO_HERE) {
    dojo::copy_slices<T, false>(
        srcSlices, dstSlices, dimensions, here,
        [&](int64_t ub, int64_t gm, auto params) { DataCopyPad(dst[gm], src[ub], params, here); });
}

}  // namespace AscendC
