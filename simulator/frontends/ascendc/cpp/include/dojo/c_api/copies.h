// The C API's copies between GM and UB. The two chips give the same names other parameters.
#pragma once

#include "dojo/c_api/pointers.h"

#define DOJO_TWO (class T, class U)
#define DOJO_AS(pointer) (dojo::Common<T, U>*)pointer
#define DOJO_INWARDS DOJO_IN(kUb, DOJO_AS(dst)), dojo::in_gm(DOJO_AS(src))
#define DOJO_OUTWARDS dojo::in_gm(DOJO_AS(dst)), DOJO_IN(kUb, DOJO_AS(src))
#define DOJO_WITHIN DOJO_IN(kUb, DOJO_AS(dst)), DOJO_IN(kUb, DOJO_AS(src))
// Lengths and gaps count blocks of 32 bytes.
#define DOJO_BY_BLOCKS(name, ENDS)                                                                         \
    DOJO_WITH_SYNC(DOJO_TWO, name, (T* dst, U* src, uint32_t bytes),                                       \
                   AscendC::DataCopy(ENDS, uint32_t(bytes / sizeof(dojo::Common<T, U>)), here))            \
    template <class T, class U>                                                                            \
    void name(T* dst, U* src, uint16_t bursts, uint16_t blocks, uint16_t src_gap, uint16_t dst_gap,        \
              DOJO_HERE) {                                                                                 \
        AscendC::DataCopy(ENDS, AscendC::DataCopyParams(bursts, blocks, src_gap, dst_gap), here);          \
    }
DOJO_BY_BLOCKS(asc_copy_ub2ub, DOJO_WITHIN)

template <class T>
void asc_set_copy_pad_val(T value) {
    AscendC::SetPadValue(value);
}

#if __NPU_ARCH__ == 3510

enum class asc_load_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_KEEP = 4,
    NOTALLOC_CLEAN,
    NOTALLOC_DROP
};
enum class asc_store_l2_cache_mode : uint8_t {
    NORMAL_FIRST_VICTIM,
    NORMAL_LAST_VICTIM,
    NORMAL_PERSISTENT,
    NOTALLOC_CLEAN = 4
};

namespace dojo {
template <class T>
struct BurstPadding {
    uint8_t left, right;
    bool has_value;
    void send() const {
        T value;
        __builtin_memcpy(&value, &core().pad_bits, sizeof(T));
        open_list("list", "");
        put(left), put(right), put(int{has_value}), put(Element<T>{value});
        close_list();
    }
};
}  // namespace dojo

// Lengths and strides count bytes.
template <class T, class U, class CacheMode>
void asc_copy_gm2ub_align(T* dst, U* src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                          bool has_value, CacheMode mode, uint64_t src_stride, uint32_t dst_stride,
                          DOJO_HERE) {
    auto source = dojo::in_gm(DOJO_AS(src), mode);
    const uint64_t strides[] = {dst_stride, src_stride};
    if (bursts == 1 || dst_stride != bytes) {
        return dojo::call("CopyBursts", here, DOJO_IN(kUb, DOJO_AS(dst)), source, bursts, bytes, strides,
                          dojo::BurstPadding<dojo::Common<T, U>>{left, right, has_value});
    }
    if (left || right) dojo::lacks("padding when dst_stride equals len_burst", here);
    dojo::call("CopyBursts", here, DOJO_IN(kUb, DOJO_AS(dst)), source, bursts, bytes, strides);
}
template <class T, class U, class CacheMode>
void asc_copy_ub2gm_align(T* dst, U* src, uint16_t bursts, uint32_t bytes, CacheMode mode,
                          uint64_t dst_stride, uint32_t src_stride, DOJO_HERE) {
    const uint64_t strides[] = {dst_stride, src_stride};
    dojo::call("CopyBursts", here, dojo::in_gm(DOJO_AS(dst), mode), DOJO_IN(kUb, DOJO_AS(src)), bursts, bytes,
               strides);
}
template <class T, class U>
void asc_copy_gm2ub(T* dst, U* src, uint16_t bursts, uint16_t bytes, uint16_t src_stride, uint16_t dst_stride,
                    DOJO_HERE) {
    asc_copy_gm2ub_align(dst, src, bursts, bytes, 0, 0, false, 0, src_stride, dst_stride, here);
}
template <class T, class U>
void asc_copy_ub2gm(T* dst, U* src, uint16_t bursts, uint16_t bytes, uint16_t dst_stride, uint16_t src_stride,
                    DOJO_HERE) {
    asc_copy_ub2gm_align(dst, src, bursts, bytes, 0, dst_stride, src_stride, here);
}
#define DOJO_ONE_BURST(name, ...) DOJO_WITH_SYNC(DOJO_TWO, name, (T* dst, U* src, uint32_t bytes), __VA_ARGS__)
DOJO_ONE_BURST(asc_copy_gm2ub, asc_copy_gm2ub_align(dst, src, 1, bytes, 0, 0, false, 0, 0, 0, here))
DOJO_ONE_BURST(asc_copy_gm2ub_align, asc_copy_gm2ub(dst, src, bytes, here))
DOJO_ONE_BURST(asc_copy_ub2gm, asc_copy_ub2gm_align(dst, src, 1, bytes, 0, 0, 0, here))
DOJO_ONE_BURST(asc_copy_ub2gm_align, asc_copy_ub2gm(dst, src, bytes, here))
#undef DOJO_ONE_BURST

#else

DOJO_BY_BLOCKS(asc_copy_gm2ub, DOJO_INWARDS)
DOJO_BY_BLOCKS(asc_copy_ub2gm, DOJO_OUTWARDS)

// The vendor's pages give the gap in GM in blocks here, and in bytes for the same instruction in DataCopyPad.
template <class T, class U>
void asc_copy_gm2ub_align(T* dst, U* src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                          uint32_t src_gap, uint32_t dst_gap, DOJO_HERE) {
    if (bursts > 1 && src_gap) dojo::lacks("asc_copy_gm2ub_align with a src_gap", here);
    AscendC::DataCopyPad(DOJO_INWARDS, AscendC::DataCopyExtParams(bursts, bytes, 0, dst_gap, 0),
                         {false, left, right, 0}, here);
}
template <class T, class U>
void asc_copy_ub2gm_align(T* dst, U* src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                          uint32_t src_gap, uint32_t dst_gap, DOJO_HERE) {
    if (left || right) dojo::lacks("asc_copy_ub2gm_align with padding", here);
    if (bursts > 1 && dst_gap) dojo::lacks("asc_copy_ub2gm_align with a dst_gap", here);
    AscendC::DataCopyPad(DOJO_OUTWARDS, AscendC::DataCopyExtParams(bursts, bytes, src_gap, 0, 0), here);
}
DOJO_WITH_SYNC(DOJO_TWO, asc_copy_gm2ub_align, (T * dst, U* src, uint32_t bytes),
               asc_copy_gm2ub_align(dst, src, 1, bytes, 0, 0, 0, 0, here))
DOJO_WITH_SYNC(DOJO_TWO, asc_copy_ub2gm_align, (T * dst, U* src, uint32_t bytes),
               asc_copy_ub2gm_align(dst, src, 1, bytes, 0, 0, 0, 0, here))

#endif

#undef DOJO_BY_BLOCKS
#undef DOJO_WITHIN
#undef DOJO_OUTWARDS
#undef DOJO_INWARDS
#undef DOJO_AS
#undef DOJO_TWO
