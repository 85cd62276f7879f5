// The C API's path through the Ascend 950's cube core.
#pragma once

#include "dojo/c_api/pointers.h"

enum QuantMode_post { NoConv };

inline void asc_set_gm2l1_nz_para(uint64_t config) { dojo::core().nz_layout = config; }
inline void asc_set_l0c_copy_prequant(uint64_t scale, DOJO_HERE) {
    AscendC::SetFixpipePreQuantFlag(scale, here);
}
inline void asc_set_l0c2gm_nz2nd(uint64_t matrices, uint64_t src_stride, uint64_t dst_stride, DOJO_HERE) {
    dojo::call("SetFixpipeNz2ndFlag", here, matrices, src_stride, dst_stride);
}
// Addresses count units of 128 bytes.
inline void asc_set_l0c2gm_config(uint64_t relu, uint64_t scales, bool clears_unit_flags, DOJO_HERE) {
    if (relu) dojo::lacks("asc_set_l0c2gm_config with a relu_pre", here);
    AscendC::SetFixPipeConfig(DOJO_IN(kScales, (uint64_t*)(scales * 128)), clears_unit_flags, here);
}
// The order in which the Cube takes its fractals changes no result.
inline void asc_set_mmad_direction_m() {}
inline void asc_set_mmad_direction_n() {}

// The vendor's pages do not say whether a stride between bursts starts at the head or at the tail.
inline void asc_copy_gm2l1(void* dst, const void* src, uint32_t bursts, uint32_t blocks, uint8_t padding,
                           uint64_t, uint32_t, DOJO_HERE) {
    if (bursts > 1 || padding) dojo::lacks("asc_copy_gm2l1 with padding or several bursts", here);
    AscendC::DataCopy(DOJO_IN(kL1, dst), dojo::in_gm(src), bursts * blocks * 32, here);
}

// Strides in GM count bytes. Those in L1 are in a register, and count blocks.
#define DOJO_TO_FRACTALS(name, Params)                                                                     \
    DOJO_WITH_SYNC((class T, class CacheMode), name,                                                       \
                   (T* dst, T* src, uint64_t row_stride, CacheMode mode, uint16_t n, uint32_t d,           \
                    uint64_t matrix_stride, bool small_c0),                                                \
                   if (small_c0) dojo::lacks("smallc0_en", here);                                          \
                   uint64_t layout = dojo::core().nz_layout;                                               \
                   AscendC::DataCopy(DOJO_IN(kL1, dst), dojo::in_gm(src, mode),                            \
                                     AscendC::Params(uint16_t(layout), n, d, matrix_stride / sizeof(T),    \
                                                     row_stride / sizeof(T), uint16_t(layout >> 32),       \
                                                     uint16_t(layout >> 16), (layout >> 48) * 32 / sizeof(T)), \
                                     here))
DOJO_TO_FRACTALS(asc_copy_gm2l1_nd2nz, Nd2NzParams)
DOJO_TO_FRACTALS(asc_copy_gm2l1_dn2nz, Dn2NzParams)
#undef DOJO_TO_FRACTALS

#define DOJO_LOAD(name, memory, transposes)                                                                \
    DOJO_WITH_SYNC((class T), name,                                                                        \
                   (T* dst, T* src, uint16_t m_start, uint16_t k_start, uint8_t m_step, uint8_t k_step,    \
                    int16_t src_stride, uint16_t dst_stride),                                              \
                   AscendC::LoadData(DOJO_IN(memory, dst), DOJO_IN(kL1, src),                              \
                                     AscendC::LoadData2DParamsV2(m_start, k_start, m_step, k_step,         \
                                                                 src_stride, dst_stride, transposes, 0),   \
                                     here))
DOJO_LOAD(asc_copy_l12l0a, kL0a, false)
DOJO_LOAD(asc_copy_l12l0b, kL0b, false)
DOJO_LOAD(asc_copy_l12l0a_transpose, kL0a, true)
DOJO_LOAD(asc_copy_l12l0b_transpose, kL0b, true)
#undef DOJO_LOAD

template <class T>
void asc_copy_l12l0b_trans(T* dst, T* src, uint16_t first, uint8_t repeats, uint16_t src_stride,
                           uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap, DOJO_HERE) {
    AscendC::LoadData2dTransposeParamsV2 params(first, repeats, src_stride, dst_gap, dst_fractal_gap,
                                                src_fractal_gap);
    AscendC::LoadDataWithTranspose(DOJO_IN(kL0b, dst), DOJO_IN(kL1, src), params, here);
}

inline void asc_copy_l12fb(void* dst, void* src, uint32_t bytes, DOJO_HERE) {
    AscendC::DataCopy(DOJO_IN(kScales, (uint64_t*)dst), DOJO_IN(kL1, (uint64_t*)src), bytes / 8, here);
}
inline void asc_copy_l12fb(void* dst, void* src, uint16_t bursts, uint16_t length, uint16_t, uint16_t,
                           DOJO_HERE) {
    if (bursts > 1) dojo::lacks("asc_copy_l12fb with several bursts", here);
    asc_copy_l12fb(dst, src, bursts * length * 64, here);
}
inline void asc_copy_l12bt(uint64_t dst, void* src, uint32_t bytes, DOJO_HERE) {
    AscendC::DataCopy(DOJO_IN(kBias, (int32_t*)dst), DOJO_IN(kL1, (int32_t*)src), bytes / 4, here);
}
inline void asc_copy_l12bt(uint64_t dst, void* src, uint16_t converts, uint16_t bursts, uint16_t blocks,
                           uint16_t, uint16_t, DOJO_HERE) {
    if (bursts > 1 || converts) dojo::lacks("asc_copy_l12bt with conv_control or several bursts", here);
    asc_copy_l12bt(dst, src, bursts * blocks * 32, here);
}

// A bias lies at the start of its table.
DOJO_WITH_SYNC((class T, class U, class V), asc_mmad,
               (T * c, U* a, V* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool disables_gemv,
                bool from_bias, bool from_zero),
               AscendC::MmadParams params(m, n, k, unit_flag, from_bias, from_zero);
               params.disableGemv = disables_gemv; if (from_bias && !from_zero)
                   AscendC::Mmad(DOJO_IN(kL0c, c), DOJO_IN(kL0a, a), DOJO_IN(kL0b, b), DOJO_IN(kBias, (T*)0),
                                 params, here);
               else AscendC::Mmad(DOJO_IN(kL0c, c), DOJO_IN(kL0a, a), DOJO_IN(kL0b, b), params, here))

template <class T, class U, class CacheMode>
void asc_copy_l0c2gm(T* dst, U* src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride,
                     CacheMode cache_mode, uint8_t clips, uint8_t unit_flag, uint64_t mode, uint8_t relu,
                     bool splits, bool by_rows, uint64_t later_mode, uint8_t later_relu, bool later_clip,
                     uint8_t elementwise, bool elementwise_scale, bool pads, bool broadcasts, bool by_columns,
                     DOJO_HERE) {
    if (clips || later_mode || later_relu || later_clip || elementwise || elementwise_scale || pads ||
        broadcasts || by_columns) {
        dojo::lacks("asc_copy_l0c2gm with clip_relu_pre, or a parameter after nz2nd_en", here);
    }
    if (!by_rows && dst_stride * sizeof(T) % 32) dojo::lacks("a loop_dst_stride that splits a block", here);
    AscendC::DataCopyCO12DstParams params(n, m, by_rows ? dst_stride : dst_stride * sizeof(T) / 32,
                                          src_stride, QuantMode_t(mode), relu, splits, by_rows);
    params.unitFlag = unit_flag;
    AscendC::DataCopy(dojo::in_gm(dst, cache_mode), DOJO_IN(kL0c, src), params, here);
}
