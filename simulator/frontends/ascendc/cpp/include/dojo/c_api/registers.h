// The C API's registers, which the Ascend 950 has. They are those of the namespace `Reg`.
#pragma once

#include "dojo/c_api/pointers.h"

namespace dojo {
namespace Reg = AscendC::Reg;
template <class T>
using Register = Reg::RegTensor<T>;
}  // namespace dojo

using vector_bool = dojo::Reg::MaskReg;
using vector_int8_t = dojo::Register<int8_t>;
using vector_uint8_t = dojo::Register<uint8_t>;
using vector_int16_t = dojo::Register<int16_t>;
using vector_uint16_t = dojo::Register<uint16_t>;
using vector_int32_t = dojo::Register<int32_t>;
using vector_uint32_t = dojo::Register<uint32_t>;
using vector_half = dojo::Register<half>;
using vector_bfloat16_t = dojo::Register<bfloat16_t>;
using vector_float = dojo::Register<float>;

constexpr int64_t asc_get_vf_len() { return AscendC::VECTOR_REG_WIDTH; }

#define DOJO_PATTERN(name) \
    inline constexpr std::integral_constant<dojo::Reg::MaskPattern, dojo::Reg::MaskPattern::name> PAT_##name;
DOJO_PATTERN(ALL)
DOJO_PATTERN(ALLF)
DOJO_PATTERN(H)
DOJO_PATTERN(Q)
DOJO_PATTERN(M3)
DOJO_PATTERN(M4)
DOJO_PATTERN(VL1)
DOJO_PATTERN(VL2)
DOJO_PATTERN(VL3)
DOJO_PATTERN(VL4)
DOJO_PATTERN(VL8)
DOJO_PATTERN(VL16)
DOJO_PATTERN(VL32)
DOJO_PATTERN(VL64)
DOJO_PATTERN(VL128)
#undef DOJO_PATTERN

#define DOJO_MASKS(bits)                                                            \
    inline vector_bool asc_update_mask_b##bits(uint32_t& remaining, DOJO_HERE) {    \
        return dojo::Reg::UpdateMask<uint##bits##_t>(remaining, here);              \
    }                                                                               \
    template <class Pattern>                                                        \
    vector_bool asc_create_mask_b##bits(Pattern, DOJO_HERE) {                       \
        return dojo::Reg::CreateMask<uint##bits##_t, Pattern::value>(here);         \
    }
DOJO_MASKS(8)
DOJO_MASKS(16)
DOJO_MASKS(32)
#undef DOJO_MASKS

struct MEM_TYPE {
    dojo::Reg::MemType before, after;
};
#define DOJO_BARRIER(name, before, after) \
    inline constexpr MEM_TYPE name = {dojo::Reg::MemType::before, dojo::Reg::MemType::after};
DOJO_BARRIER(VV_ALL, VEC_ALL, VEC_ALL)
DOJO_BARRIER(VS_ALL, VEC_ALL, SCALAR_ALL)
DOJO_BARRIER(SV_ALL, SCALAR_ALL, VEC_ALL)
DOJO_BARRIER(SS_ALL, SCALAR_ALL, SCALAR_ALL)
DOJO_BARRIER(VLD_VST, VEC_LOAD, VEC_STORE)
DOJO_BARRIER(VLD_ST, VEC_LOAD, SCALAR_STORE)
DOJO_BARRIER(VST_VLD, VEC_STORE, VEC_LOAD)
DOJO_BARRIER(VST_VST, VEC_STORE, VEC_STORE)
DOJO_BARRIER(VST_LD, VEC_STORE, SCALAR_LOAD)
DOJO_BARRIER(VST_ST, VEC_STORE, SCALAR_STORE)
DOJO_BARRIER(LD_VST, SCALAR_LOAD, VEC_STORE)
DOJO_BARRIER(LD_ST, SCALAR_LOAD, SCALAR_STORE)
DOJO_BARRIER(ST_VLD, SCALAR_STORE, VEC_LOAD)
DOJO_BARRIER(ST_VST, SCALAR_STORE, VEC_STORE)
DOJO_BARRIER(ST_LD, SCALAR_STORE, SCALAR_LOAD)
DOJO_BARRIER(ST_ST, SCALAR_STORE, SCALAR_STORE)
#undef DOJO_BARRIER

inline void asc_mem_bar(MEM_TYPE streams, DOJO_HERE) {
    dojo::record(here, {"LocalMemBar", "", "", 0, {int(streams.before), int(streams.after)}}, {});
}

#define DOJO_RESULT dojo::Register<T>& dst
#define DOJO_GIVEN const dojo::Register<T>&
#define DOJO_MASK const vector_bool& mask, DOJO_HERE

template <class T>
void asc_load(DOJO_RESULT, T* src, DOJO_HERE) {
    dojo::Reg::Load(dst, src, here);
}
template <class T>
void asc_store(T* dst, DOJO_GIVEN src, uint32_t count = asc_get_vf_len() / sizeof(T), DOJO_HERE) {
    dojo::Reg::Store(dst, src, count, here);
}
template <class T>
void asc_loadalign(DOJO_RESULT, T* src, int32_t offset = 0, DOJO_HERE) {
    dojo::Reg::LoadAlign(dst, src + offset, {}, here);
}
template <class T>
void asc_storealign(T* dst, DOJO_GIVEN src, DOJO_MASK) {
    dojo::Reg::StoreAlign(dst, src, mask, here);
}
template <class T>
void asc_storealign(T* dst, DOJO_GIVEN src, int32_t offset, DOJO_MASK) {
    dojo::Reg::StoreAlign(dst + offset, src, mask, here);
}
template <class T>
void asc_duplicate_scalar(DOJO_RESULT, dojo::Like<T> value, DOJO_HERE) {
    dojo::Reg::Duplicate(dst, value, here);
}
template <class T>
void asc_duplicate_scalar(DOJO_RESULT, dojo::Like<T> value, DOJO_MASK) {
    dojo::Reg::Duplicate(dst, value, mask, here);
}

#define DOJO_ONE_SOURCE(name, Name)                        \
    template <class T>                                     \
    void name(DOJO_RESULT, DOJO_GIVEN src, DOJO_MASK) {    \
        dojo::Reg::Name(dst, src, mask, here);             \
    }
#define DOJO_TWO_SOURCES(name, Name, Second)                           \
    template <class T>                                                 \
    void name(DOJO_RESULT, DOJO_GIVEN src0, Second src1, DOJO_MASK) {  \
        dojo::Reg::Name(dst, src0, src1, mask, here);                  \
    }
#define DOJO_ON_MASKS(name, Name)                                                                \
    DOJO_TWO_SOURCES(name, Name, DOJO_GIVEN)                                                     \
    inline void name(vector_bool& dst, vector_bool src0, vector_bool src1, vector_bool mask, DOJO_HERE) { \
        dojo::Reg::Name(dst, src0, src1, mask, here);                                            \
    }
#define DOJO_TEST(name, test)                                                           \
    template <class T>                                                                  \
    void name(vector_bool& dst, DOJO_GIVEN src0, DOJO_GIVEN src1, DOJO_MASK) {          \
        dojo::Reg::Compare<T, AscendC::CMPMODE::test>(dst, src0, src1, mask, here);     \
    }                                                                                   \
    template <class T>                                                                  \
    void name##_scalar(vector_bool& dst, DOJO_GIVEN src, dojo::Like<T> value, DOJO_MASK) { \
        dojo::Reg::Compares<T, AscendC::CMPMODE::test>(dst, src, value, mask, here);    \
    }
DOJO_ONE_SOURCE(asc_abs, Abs)
DOJO_ONE_SOURCE(asc_neg, Neg)
DOJO_ONE_SOURCE(asc_not, Not)
DOJO_ONE_SOURCE(asc_relu, Relu)
DOJO_ONE_SOURCE(asc_exp, Exp)
DOJO_ONE_SOURCE(asc_ln, Ln)
DOJO_ONE_SOURCE(asc_sqrt, Sqrt)
DOJO_ONE_SOURCE(asc_duplicate, Duplicate)
DOJO_ONE_SOURCE(asc_reduce_sum, ReduceSum)
DOJO_ONE_SOURCE(asc_reduce_max, ReduceMax)
DOJO_ONE_SOURCE(asc_reduce_min, ReduceMin)
DOJO_TWO_SOURCES(asc_add, Add, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_sub, Sub, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_mul, Mul, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_div, Div, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_max, Max, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_min, Min, DOJO_GIVEN)
DOJO_TWO_SOURCES(asc_add_scalar, Adds, dojo::Like<T>)
DOJO_TWO_SOURCES(asc_mul_scalar, Muls, dojo::Like<T>)
DOJO_TWO_SOURCES(asc_max_scalar, Maxs, dojo::Like<T>)
DOJO_TWO_SOURCES(asc_min_scalar, Mins, dojo::Like<T>)
DOJO_TWO_SOURCES(asc_leakyrelu, LeakyRelu, dojo::Like<T>)
DOJO_TWO_SOURCES(asc_axpy, Axpy, dojo::Like<T>)
DOJO_ON_MASKS(asc_and, And)
DOJO_ON_MASKS(asc_or, Or)
DOJO_ON_MASKS(asc_xor, Xor)
DOJO_ON_MASKS(asc_select, Select)
DOJO_TEST(asc_eq, EQ)
DOJO_TEST(asc_ne, NE)
DOJO_TEST(asc_lt, LT)
DOJO_TEST(asc_le, LE)
DOJO_TEST(asc_gt, GT)
DOJO_TEST(asc_ge, GE)

inline void asc_not(vector_bool& dst, vector_bool src, vector_bool mask, DOJO_HERE) {
    dojo::Reg::Not(dst, src, mask, here);
}

#undef DOJO_TEST
#undef DOJO_ON_MASKS
#undef DOJO_TWO_SOURCES
#undef DOJO_ONE_SOURCE
#undef DOJO_MASK
#undef DOJO_GIVEN
#undef DOJO_RESULT
