// Vector instructions that sort and merge records of a score and an index, greatest first.
#pragma once

#include "dojo/tensors.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

template <class T>
struct MrgSortSrcList {
    LocalTensor<T> src1, src2, src3, src4;

    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}
    void send() const {
        dojo::open_list("list", "");
        src1.send(), src2.send(), src3.send(), src4.send();
        dojo::close_list();
    }
};

struct MrgSort4Info {
    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0, repeatTimes = 1;

    MrgSort4Info() {}
    MrgSort4Info(const uint16_t* lengths, bool suspends, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(suspends),
          validBit(valid),
          repeatTimes(repeats) {}
};

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeatTime, DOJO_HERE) {
    dojo::call("Sort32", here, dst, scores, indices, repeatTime);
}

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params, DOJO_HERE) {
    dojo::call("MrgSort", here, dst, src, params.elementLengths, params.validBit, params.repeatTimes,
               params.ifExhaustedSuspension);
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                             DOJO_HERE) {
    uint64_t counts = dojo::ask<uint64_t>("GetMrgSortResult", here);
    first = counts, second = counts >> 16, third = counts >> 32, fourth = counts >> 48;
}

}  // namespace AscendC
