// Vector instructions that compute lane by lane. Each takes a count, or a mask with repeats and strides.
#pragma once

#include "dojo/tensors.h"

namespace AscendC {

#define DOJO_OWN(F) \
    F(uint8_t, dstBlkStride, 1) F(uint8_t, src0BlkStride, 1) F(uint8_t, src1BlkStride, 1) \
    F(uint8_t, dstRepStride, 8) F(uint8_t, src0RepStride, 8) F(uint8_t, src1RepStride, 8)
struct BinaryRepeatParams {
    DOJO_FIELDS(BinaryRepeatParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

#define DOJO_OWN(F) \
    F(uint16_t, dstBlkStride, 1) F(uint16_t, srcBlkStride, 1) F(uint8_t, dstRepStride, 8) \
    F(uint8_t, srcRepStride, 8)
struct UnaryRepeatParams {
    DOJO_FIELDS(UnaryRepeatParams, DOJO_OWN, DOJO_NO_FIELDS)
};
#undef DOJO_OWN

// `S` is the type of the sources, and `TYPES` declares it where it is not `T`.
#define DOJO_BINARY(Name, TYPES, S)                                                               \
    template <TYPES>                                                                              \
    void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src0, const LocalTensor<S>& src1,  \
              int32_t count, DOJO_HERE) {                                                         \
        dojo::call(#Name, here, dst, src0, src1, count);                                          \
    }                                                                                             \
    template <TYPES, bool isSetMask = true>                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src0, const LocalTensor<S>& src1,  \
              dojo::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params, DOJO_HERE) { \
        dojo::call(#Name, here, dst, src0, src1, mask, repeatTime, params, isSetMask);            \
    }
#define DOJO_WITH_SCALAR(Name, TYPES, S)                                                               \
    template <TYPES, bool isSetMask = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src, const S& scalar, int32_t count,    \
              DOJO_HERE) {                                                                             \
        dojo::call(#Name, here, dst, src, dojo::Element{scalar}, count, isSetMask);                    \
    }                                                                                                  \
    template <TYPES, bool isSetMask = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<S>& src, const S& scalar, dojo::Mask mask,  \
              uint8_t repeatTime, const UnaryRepeatParams& params, DOJO_HERE) {                        \
        dojo::call(#Name, here, dst, src, dojo::Element{scalar}, mask, repeatTime, params, isSetMask); \
    }
#define DOJO_UNARY(Name)                                                                                 \
    template <class T>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, DOJO_HERE) {          \
        dojo::call(#Name, here, dst, src, count);                                                        \
    }                                                                                                    \
    template <class T, bool isSetMask = true>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, dojo::Mask mask, uint8_t repeatTime, \
              const UnaryRepeatParams& params, DOJO_HERE) {                                              \
        dojo::call(#Name, here, dst, src, mask, repeatTime, params, isSetMask);                          \
    }
#define DOJO_TWO_TYPES class T, class U

DOJO_BINARY(Add, class T, T)
DOJO_BINARY(Sub, class T, T)
DOJO_BINARY(Mul, class T, T)
DOJO_BINARY(Div, class T, T)
DOJO_BINARY(Max, class T, T)
DOJO_BINARY(Min, class T, T)
DOJO_BINARY(And, class T, T)
DOJO_BINARY(Or, class T, T)
DOJO_BINARY(AddRelu, class T, T)
DOJO_BINARY(SubRelu, class T, T)
DOJO_BINARY(FusedMulAdd, class T, T)
DOJO_BINARY(FusedMulAddRelu, class T, T)
DOJO_BINARY(MulAddRelu, class T, T)
DOJO_BINARY(MulAddDst, DOJO_TWO_TYPES, U)
DOJO_WITH_SCALAR(Adds, class T, T)
DOJO_WITH_SCALAR(Muls, class T, T)
DOJO_WITH_SCALAR(Maxs, class T, T)
DOJO_WITH_SCALAR(Mins, class T, T)
DOJO_WITH_SCALAR(LeakyRelu, class T, T)
DOJO_WITH_SCALAR(ShiftLeft, class T, T)
DOJO_WITH_SCALAR(ShiftRight, class T, T)
DOJO_WITH_SCALAR(Axpy, DOJO_TWO_TYPES, U)
DOJO_UNARY(Abs)
DOJO_UNARY(Exp)
DOJO_UNARY(Ln)
DOJO_UNARY(Sqrt)
DOJO_UNARY(Rsqrt)
DOJO_UNARY(Reciprocal)
DOJO_UNARY(Relu)
DOJO_UNARY(Not)

}  // namespace AscendC
