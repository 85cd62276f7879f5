// Operations from registers to registers. Lanes that a mask leaves out become zero, unless MERGING keeps
// them.
#pragma once

#include "dojo/registers/types.h"

namespace dojo {

constexpr bool merges(AscendC::Reg::MaskMergeMode mode) {
    return mode == AscendC::Reg::MaskMergeMode::MERGING;
}
constexpr bool is_exact(AscendC::Reg::MaskMergeMode) { return false; }
template <class Mode>
constexpr bool merges(const Mode* mode) {
    return merges(mode->mrgMode);
}
template <class Mode>
constexpr bool is_exact(const Mode* mode) {
    return mode->dojo_is_exact();
}

// The register that an operation writes. For MERGING it is a spare one, whose lanes then go to `dst`.
template <bool merging, class U>
struct Target {
    Declared line;
    U& dst;
    const void* mask;
    Here here;
    const void* address() const { return merging ? (const void*)this : &dst; }
    ~Target() {
        if constexpr (merging) record(here, {"Select", kLaneType<U>, "", kMasked}, {&dst, this, &dst, mask});
    }
};

// A global switch in CTRL overrides the mode of a cast, and it is on at the start.
template <class T>
bool cast_saturates(AscendC::Reg::SatMode own) {
    uint64_t control = core().control;
    if (!(control >> 60 & 1)) return own == AscendC::Reg::SatMode::SAT;
    return !(control >> (std::is_integral_v<T> ? 59 : 48) & 1);
}

}  // namespace dojo

namespace AscendC::Reg {

#define DOJO_MODE auto mode = MaskMergeMode::ZEROING
#define DOJO_TYPE class = DefaultType
#define DOJO_IS_REGISTER(U) class U, class = typename U::ActualT
#define DOJO_TARGET dojo::Target<dojo::merges(mode), U>{0, dst, &mask, here}.address()
#define DOJO_FORM(meaning) {meaning, dojo::kLaneType<U>, "", dojo::kMasked, {dojo::is_exact(mode)}}

#define DOJO_REG_UNARY(Name, meaning)                                             \
    template <DOJO_TYPE, DOJO_MODE, DOJO_IS_REGISTER(U)>                      \
    void Name(U& dst, const U& src, const MaskReg& mask, DOJO_HERE) {         \
        dojo::record(here, DOJO_FORM(meaning), {DOJO_TARGET, &src, &mask});   \
    }
#define DOJO_REG_BINARY(Name, meaning)                                                       \
    template <DOJO_TYPE, DOJO_MODE, DOJO_IS_REGISTER(U)>                                 \
    void Name(U& dst, const U& first, const U& second, const MaskReg& mask, DOJO_HERE) { \
        dojo::record(here, DOJO_FORM(meaning), {DOJO_TARGET, &first, &second, &mask});   \
    }
#define DOJO_SHIFT(Name)                                                               \
    template <DOJO_TYPE, DOJO_TYPE, DOJO_MODE, DOJO_IS_REGISTER(U), class V>           \
    void Name(U& dst, const U& src, const V& counts, const MaskReg& mask, DOJO_HERE) { \
        dojo::record(here, DOJO_FORM(#Name), {DOJO_TARGET, &src, &counts, &mask});     \
    }
#define DOJO_REG_WITH_SCALAR(Name)                                                                \
    template <DOJO_TYPE, class S, DOJO_MODE, DOJO_IS_REGISTER(U)>                             \
    void Name(U& dst, const U& src, S scalar, const MaskReg& mask, DOJO_HERE) {               \
        dojo::record_with<U>(here, DOJO_FORM(#Name), {DOJO_TARGET, &src, &mask}, scalar);     \
    }
// The list has the two factors, and then what is added to their product.
#define DOJO_FUSED(Name, ...)                                                            \
    template <DOJO_TYPE, DOJO_MODE, DOJO_IS_REGISTER(U)>                                 \
    void Name(U& dst, const U& first, const U& second, const MaskReg& mask, DOJO_HERE) { \
        dojo::record(here, DOJO_FORM("MulAddDst"), {DOJO_TARGET, __VA_ARGS__, &mask});   \
    }

DOJO_REG_UNARY(Abs, "Abs")
DOJO_REG_UNARY(Neg, "Neg")
DOJO_REG_UNARY(Not, "Not")
DOJO_REG_UNARY(Relu, "Relu")
DOJO_REG_UNARY(Exp, "Exp")
DOJO_REG_UNARY(Sqrt, "Sqrt")
DOJO_REG_UNARY(Ln, "Ln")
DOJO_REG_UNARY(Log, "Ln")
DOJO_REG_UNARY(Log2, "Log2")
DOJO_REG_UNARY(Log10, "Log10")
DOJO_REG_BINARY(Add, "Add")
DOJO_REG_BINARY(Sub, "Sub")
DOJO_REG_BINARY(Mul, "Mul")
DOJO_REG_BINARY(Div, "Div")
DOJO_REG_BINARY(Max, "Max")
DOJO_REG_BINARY(Min, "Min")
DOJO_REG_BINARY(And, "And")
DOJO_REG_BINARY(Or, "Or")
DOJO_REG_BINARY(Xor, "Xor")
DOJO_REG_BINARY(Prelu, "Prelu")
DOJO_REG_BINARY(AbsSub, "AbsSub")
DOJO_REG_BINARY(FusedAbsSub, "AbsSub")
DOJO_REG_BINARY(Select, "Select")
DOJO_SHIFT(ShiftLeft)
DOJO_SHIFT(ShiftRight)
DOJO_REG_WITH_SCALAR(Adds)
DOJO_REG_WITH_SCALAR(Muls)
DOJO_REG_WITH_SCALAR(Maxs)
DOJO_REG_WITH_SCALAR(Mins)
DOJO_REG_WITH_SCALAR(ShiftLefts)
DOJO_REG_WITH_SCALAR(ShiftRights)
DOJO_REG_WITH_SCALAR(LeakyRelu)
DOJO_FUSED(MulAddDst, &first, &second, &dst)
DOJO_FUSED(Mula, &first, &second, &dst)
DOJO_FUSED(MulDstAdd, &dst, &first, &second)
DOJO_FUSED(FusedMulDstAdd, &dst, &first, &second)

template <DOJO_TYPE, DOJO_IS_REGISTER(U)>
void Add(MaskReg&, U&, const U&, const U&, const MaskReg&, DOJO_HERE) {
    dojo::lacks("Reg::Add(carry)", here);
}
template <DOJO_TYPE, DOJO_IS_REGISTER(U)>
void Sub(MaskReg&, U&, const U&, const U&, const MaskReg&, DOJO_HERE) {
    dojo::lacks("Reg::Sub(carry)", here);
}

template <DOJO_TYPE, class S, DOJO_MODE, DOJO_IS_REGISTER(U)>
void Axpy(U& dst, const U& src, S scalar, const MaskReg& mask, DOJO_HERE) {
    dojo::record_with<U>(here, DOJO_FORM("Axpy"), {DOJO_TARGET, &src, &dst, &mask}, scalar);
}

template <DOJO_TYPE, class S, DOJO_IS_REGISTER(U)>
void Duplicate(U& dst, S scalar, DOJO_HERE) {
    dojo::record_with<U>(here, {"Fill", dojo::kLaneType<U>}, {&dst}, scalar);
}

template <DOJO_TYPE, DOJO_MODE, class S, DOJO_IS_REGISTER(U), class = std::enable_if_t<!std::is_same_v<S, U>>>
void Duplicate(U& dst, const S& scalar, const MaskReg& mask, DOJO_HERE) {
    dojo::record_with<U>(here, DOJO_FORM("Duplicate"), {DOJO_TARGET, &mask}, scalar);
}

template <DOJO_TYPE, HighLowPart lane = HighLowPart::LOWEST, DOJO_MODE, DOJO_IS_REGISTER(U)>
void Duplicate(U& dst, const U& src, const MaskReg& mask, DOJO_HERE) {
    if constexpr (lane == HighLowPart::HIGHEST) dojo::lacks("Duplicate<HighLowPart::HIGHEST>", here);
    dojo::record(here, DOJO_FORM("Broadcast"), {DOJO_TARGET, &src, &mask});
}

template <DOJO_TYPE, IndexOrder order = IndexOrder::INCREASE_ORDER, class S, DOJO_IS_REGISTER(U)>
void Arange(U& dst, S first, DOJO_HERE) {
    dojo::record_with<U>(here, {"Arange", dojo::kLaneType<U>, "", 0, {int(order)}}, {&dst}, first);
}

template <DOJO_TYPE, CMPMODE test = CMPMODE::EQ, DOJO_IS_REGISTER(U)>
void Compare(MaskReg& dst, const U& first, const U& second, const MaskReg& mask, DOJO_HERE) {
    dojo::record(here, {"Compare", dojo::kLaneType<U>, "", dojo::kMasked, {int(test)}},
                 {&dst, &first, &second, &mask});
}

template <DOJO_TYPE, DOJO_TYPE, const CastTrait& trait = castTrait, DOJO_IS_REGISTER(U), class V>
void Cast(U& dst, const V& src, const MaskReg& mask, DOJO_HERE) {
    if constexpr (dojo::merges(trait.mrgMode)) dojo::lacks("Cast<MaskMergeMode::MERGING>", here);
    bool saturates = dojo::cast_saturates<typename U::ActualT>(trait.satMode);
    dojo::record(here,
                 {"Cast",
                  dojo::kLaneType<V>,
                  dojo::kLaneType<U>,
                  dojo::kMasked,
                  {int(trait.layoutMode), saturates, int(trait.roundMode)}},
                 {&dst, &src, &mask});
}

template <DOJO_TYPE, RoundMode rounding = RoundMode::CAST_NONE, DOJO_MODE, DOJO_IS_REGISTER(U)>
void Truncate(U& dst, const U& src, const MaskReg& mask, DOJO_HERE) {
    dojo::record(here, {"Truncate", dojo::kLaneType<U>, "", dojo::kMasked, {0, 0, int(rounding)}},
                 {DOJO_TARGET, &src, &mask});
}

// The second list has the older names.
#define DOJO_RENAMED(Move, Compares, ExpSub, MulsCast, Squeeze)                                             \
    template <DOJO_TYPE, auto mode = MaskMergeMode::MERGING, DOJO_IS_REGISTER(U)>                           \
    void Move(U& dst, const U& src, const MaskReg& mask, DOJO_HERE) {                                       \
        static_assert(dojo::merges(mode), "Move takes only MaskMergeMode::MERGING");                        \
        Select(dst, src, dst, mask, here);                                                                  \
    }                                                                                                       \
    template <DOJO_TYPE, DOJO_IS_REGISTER(U)>                                                               \
    void Move(U& dst, const U& src) {                                                                       \
        dst = src;                                                                                          \
    }                                                                                                       \
    template <DOJO_TYPE, CMPMODE test = CMPMODE::EQ, DOJO_IS_REGISTER(U), class S>                          \
    void Compares(MaskReg& dst, const U& src, S scalar, const MaskReg& mask, DOJO_HERE) {                   \
        dojo::record_with<U>(here, {"Compares", dojo::kLaneType<U>, "", dojo::kMasked, {int(test)}},        \
                             {&dst, &src, &mask}, scalar);                                                  \
    }                                                                                                       \
    template <DOJO_TYPE, DOJO_TYPE, RegLayout slot = RegLayout::ZERO, DOJO_MODE, DOJO_IS_REGISTER(U),       \
              class V>                                                                                      \
    void ExpSub(U& dst, const V& first, const V& second, const MaskReg& mask, DOJO_HERE) {                  \
        dojo::record(here, {"ExpSub", dojo::kLaneType<V>, dojo::kLaneType<U>, dojo::kMasked, {int(slot)}},  \
                     {DOJO_TARGET, &first, &second, &mask});                                                \
    }                                                                                                       \
    template <DOJO_TYPE, DOJO_TYPE, class S, RegLayout slot = RegLayout::ZERO, DOJO_IS_REGISTER(U), class V> \
    void MulsCast(U& dst, const V& src, S scalar, const MaskReg& mask, DOJO_HERE) {                         \
        int32_t saturates = dojo::cast_saturates<half>(SatMode::UNKNOWN);                                   \
        dojo::record_with<V>(here,                                                                          \
                             {"MulsCast", dojo::kLaneType<V>, dojo::kLaneType<U>, dojo::kMasked,            \
                              {int(slot), saturates, int(RoundMode::CAST_ROUND)}},                          \
                             {&dst, &src, &mask}, scalar);                                                  \
    }                                                                                                       \
    template <DOJO_TYPE, GatherMaskMode counts = GatherMaskMode::NO_STORE_REG, DOJO_IS_REGISTER(U)>         \
    void Squeeze(U& dst, const U& src, const MaskReg& mask, DOJO_HERE) {                                    \
        dojo::record(here, {"Squeeze", dojo::kLaneType<U>, "", dojo::kMasked}, {&dst, &src, &mask});        \
        if constexpr (counts == GatherMaskMode::STORE_REG)                                                  \
            dojo::record(here, {"CountLanes", dojo::kLaneType<U>}, {&dojo::squeezed(here).kept, &mask});    \
    }
DOJO_RENAMED(Move, Compares, ExpSub, MulsCast, Squeeze)
DOJO_RENAMED(Copy, CompareScalar, FusedExpSub, FusedMulsCast, GatherMask)

#define DOJO_REDUCTION(Name, meaning, kind, ...)                                                          \
    template <__VA_ARGS__, DOJO_MODE, DOJO_IS_REGISTER(U), class V>                                       \
    void Name(U& dst, const V& src, const MaskReg& mask, DOJO_HERE) {                                     \
        if constexpr (dojo::merges(mode)) dojo::lacks(#Name "<MaskMergeMode::MERGING>", here);            \
        dojo::record(here, {meaning, dojo::kLaneType<V>, dojo::kLaneType<U>, dojo::kMasked, {int(kind)}}, \
                     {&dst, &src, &mask});                                                                \
    }
DOJO_REDUCTION(Reduce, "Reduce", kind, ReduceType kind = ReduceType::SUM, DOJO_TYPE, DOJO_TYPE)
DOJO_REDUCTION(ReduceSum, "Reduce", ReduceType::SUM, DOJO_TYPE, DOJO_TYPE)
DOJO_REDUCTION(ReduceMax, "Reduce", ReduceType::MAX, DOJO_TYPE)
DOJO_REDUCTION(ReduceMin, "Reduce", ReduceType::MIN, DOJO_TYPE)
DOJO_REDUCTION(ReduceDataBlock, "ReduceDataBlock", kind, ReduceType kind = ReduceType::SUM, DOJO_TYPE)
DOJO_REDUCTION(ReduceSumWithDataBlock, "ReduceDataBlock", ReduceType::SUM, DOJO_TYPE)
DOJO_REDUCTION(ReduceMaxWithDataBlock, "ReduceDataBlock", ReduceType::MAX, DOJO_TYPE)
DOJO_REDUCTION(ReduceMinWithDataBlock, "ReduceDataBlock", ReduceType::MIN, DOJO_TYPE)
DOJO_REDUCTION(PairReduceElem, "PairReduceElem", kind, PairReduce kind = PairReduce::SUM, DOJO_TYPE)

#define DOJO_MIX(Name)                                                                       \
    template <DOJO_TYPE, DOJO_IS_REGISTER(U)>                                                \
    void Name(U& low, U& high, const U& first, const U& second, DOJO_HERE) {                 \
        dojo::record(here, {#Name, dojo::kLaneType<U>}, {&low, &high, &first, &second});     \
    }
#define DOJO_RESIZE(Name)                                                                                   \
    template <DOJO_TYPE, DOJO_TYPE, HighLowPart part = HighLowPart::LOWEST, DOJO_IS_REGISTER(U), class V>   \
    void Name(U& dst, const V& src, DOJO_HERE) {                                                            \
        dojo::record(here, {#Name, dojo::kLaneType<V>, dojo::kLaneType<U>, 0, {int(part)}}, {&dst, &src}); \
    }
DOJO_MIX(Interleave)
DOJO_MIX(DeInterleave)
DOJO_RESIZE(Pack)
DOJO_RESIZE(UnPack)

template <DOJO_TYPE, DOJO_TYPE, DOJO_IS_REGISTER(U), DOJO_IS_REGISTER(V)>
void Gather(U& dst, const U& src, const V& indices, DOJO_HERE) {
    dojo::record(here, {"Permute", dojo::kLaneType<U>}, {&dst, &src, &indices});
}

template <DOJO_TYPE, DOJO_IS_REGISTER(U)>
void Unsqueeze(U& dst, const MaskReg& mask, DOJO_HERE) {
    dojo::record(here, {"Unsqueeze", dojo::kLaneType<U>}, {&dst, &mask});
}

template <class, class, HistogramsBinType bins, HistogramsType kind, class U, class V>
void Histograms(U& dst, const V& src, const MaskReg& mask, DOJO_HERE) {
    dojo::record(here, {"Histograms", "u8", "", dojo::kMasked, {int(bins), int(kind)}},
                 {&dst, &dst, &src, &mask});
}

#undef DOJO_MODE
#undef DOJO_TYPE
#undef DOJO_IS_REGISTER
#undef DOJO_TARGET
#undef DOJO_FORM
#undef DOJO_REG_UNARY
#undef DOJO_REG_BINARY
#undef DOJO_SHIFT
#undef DOJO_REG_WITH_SCALAR
#undef DOJO_FUSED
#undef DOJO_RENAMED
#undef DOJO_REDUCTION
#undef DOJO_MIX
#undef DOJO_RESIZE

}  // namespace AscendC::Reg
