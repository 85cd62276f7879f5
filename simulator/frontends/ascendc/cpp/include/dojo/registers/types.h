// The registers of the Ascend 950's vector unit, and the modes of their operations.
#pragma once

#include "dojo/core.h"
#include "dojo/registers/recording.h"

// `__simd_vf__` is left for the build, which starts each such function with a `dojo::VectorFunction`.
#define __VEC_SCOPE__ if (::dojo::VectorFunction dojo_function; true)

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = 256, VECTOR_REG_WIDTH_2XVL = 512;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
enum class SpecialPurposeReg { AR = 74 };

namespace Reg {

// Members have the order of `register_steps.py`.
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HighLowPart { LOWEST, HIGHEST };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class MemType { VEC_LOAD, VEC_STORE, SCALAR_LOAD, SCALAR_STORE, VEC_ALL, SCALAR_ALL };
DOJO_ENUM(MaskPattern, ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF)
DOJO_ENUM(LoadDist, DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_US_B8, DIST_US_B16, DIST_DS_B8,
          DIST_DS_B16, DIST_UNPACK_B8, DIST_UNPACK_B16, DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_BLK,
          DIST_E2B_B16, DIST_E2B_B32, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32)
DOJO_ENUM(StoreDist, DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8,
          DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64,
          DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32)
using AscendC::ReduceType;

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};
inline constexpr CastTrait castTrait = {};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne = {1}, RegTraitNumTwo = {2};
struct DefaultType {};

// The simulator holds a register's value. The object here only names it.
template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
    using ActualT = T;
    static constexpr RegTrait trait = regTrait;
    static constexpr int REG_NUM = regTrait.REG_NUM;

    RegTensor(DOJO_HERE) : line_(here.line) {
        if constexpr (REG_NUM != 1) dojo::lacks("RegTraitNumTwo", here);
    }
    RegTensor(const RegTensor& other, DOJO_HERE) : line_(here.line) {
        dojo::record(here, {"Assign"}, {this, &other});
    }
    RegTensor& operator=(const RegTensor& other) {
        dojo::record(dojo::Here(nullptr, 0), {"Assign"}, {this, &other});
        return *this;
    }

  private:
    dojo::Declared line_;
};

struct MaskReg {
    MaskReg(DOJO_HERE) : line_(here.line) {}
    MaskReg(const MaskReg& other, DOJO_HERE) : line_(here.line) { *this = other; }
    MaskReg(dojo::Here here, const dojo::Form& form, int64_t number) : line_(here.line) {
        dojo::record(here, form, {this}, number);
    }
    MaskReg& operator=(const MaskReg& other) {
        dojo::record(dojo::Here(nullptr, 0), {"AssignMask", "", "", dojo::kCopiesMask}, {this, &other});
        return *this;
    }

  private:
    [[maybe_unused]] dojo::Declared line_;
};

struct UnalignReg {
    bool dojo_is_prepared = false;  // for a load
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
    int64_t dojo_bytes;
};

}  // namespace Reg

namespace MicroAPI = Reg;

// Each of these says whether a function keeps subnormal numbers.
#define DOJO_ALGORITHM(Name, PRECISION_FIELD, ...)                                                 \
    enum class Name##Algo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, __VA_ARGS__ };                     \
    namespace Reg {                                                                                \
    using AscendC::Name##Algo;                                                                     \
    struct Name##SpecificMode {                                                                    \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                                            \
        PRECISION_FIELD Name##Algo algo = Name##Algo::INTRINSIC;                                   \
        constexpr bool dojo_is_exact() const { return algo >= Name##Algo::PRECISION_1ULP_FTZ_FALSE; } \
    };                                                                                             \
    }
DOJO_ALGORITHM(Exp, , PRECISION_1ULP_FTZ_FALSE)
DOJO_ALGORITHM(Ln, , PRECISION_1ULP_FTZ_FALSE)
DOJO_ALGORITHM(Log, , PRECISION_1ULP_FTZ_FALSE)
DOJO_ALGORITHM(Log2, , PRECISION_1ULP_FTZ_FALSE)
DOJO_ALGORITHM(Log10, , PRECISION_1ULP_FTZ_FALSE)
DOJO_ALGORITHM(Div, bool precisionMode = false;, DIFF_COMPENSATION, PRECISION_0ULP_FTZ_TRUE,
                                               PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_FALSE)
DOJO_ALGORITHM(Sqrt, bool precisionMode = false;
               , FAST_INVERSE, PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_FALSE)
#undef DOJO_ALGORITHM

}  // namespace AscendC

namespace dojo {

template <class Register>
constexpr const char* kLaneType = kTypeName<typename Register::ActualT>;

// Records an operation whose number is an element of a register.
template <class Register, class Scalar>
void record_with(Here here, Form form, std::initializer_list<const void*> registers, Scalar scalar) {
    using T = typename Register::ActualT;
    T element = static_cast<T>(scalar);
    int64_t bits = 0;
    __builtin_memcpy(&bits, &element, sizeof(T));
    form.traits |= std::is_integral_v<T> ? kNumber : kNumber | kFloatBits;
    record(here, form, registers, bits);
}

}  // namespace dojo
