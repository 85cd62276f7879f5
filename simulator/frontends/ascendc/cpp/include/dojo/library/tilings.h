// The vector library's tiling structures. The simulator reads only the shapes in them.
#pragma once

#include <stdint.h>

#define DOJO_FIELD(type, name)               \
    type name = 0;                           \
    type get_##name() const { return name; } \
    void set_##name(type value) { name = value; }
#define DOJO_SIZE(name) DOJO_FIELD(uint32_t, name)
#define DOJO_SIZES(a, b, c) DOJO_SIZE(a) DOJO_SIZE(b) DOJO_SIZE(c)
#define DOJO_SOFTMAX_FIELDS                  \
    DOJO_SIZES(srcM, srcK, srcSize)          \
    DOJO_SIZES(outMaxM, outMaxK, outMaxSize) \
    DOJO_SIZES(splitM, splitK, splitSize)    \
    DOJO_SIZES(reduceM, reduceK, reduceSize) \
    DOJO_SIZE(rangeM) DOJO_SIZES(tailM, tailSplitSize, tailReduceSize)
#define DOJO_NORM_FIELDS DOJO_SIZES(bLength, sLength, hLength) DOJO_SIZE(originalHLength)
#define DOJO_RMS_FIELDS                                                                 \
    DOJO_NORM_FIELDS DOJO_FIELD(float, reciprocalOfHLength)                             \
        DOJO_SIZES(mainBshLength, mainBsLength, mainBsLengthAlign) DOJO_SIZE(loopRound) \
            DOJO_SIZES(inputTailPos, tailBshLength, tailBsLength)

// Programs find each structure in three namespaces.
#define DOJO_TILING(Name, FIELDS) \
    namespace AscendC::tiling {   \
    struct Name {                 \
        FIELDS                    \
    };                            \
    }                             \
    using AscendC::tiling::Name;  \
    namespace optiling {          \
    using AscendC::tiling::Name;  \
    }

DOJO_TILING(SoftMaxTiling, DOJO_SOFTMAX_FIELDS)
DOJO_TILING(LogSoftMaxTiling, DOJO_SOFTMAX_FIELDS)
DOJO_TILING(RmsNormTiling, DOJO_RMS_FIELDS)
DOJO_TILING(LayerNormTiling, DOJO_NORM_FIELDS)
DOJO_TILING(LayerNormGradTiling, DOJO_NORM_FIELDS)
DOJO_TILING(LayerNormGradBetaTiling, DOJO_NORM_FIELDS)
DOJO_TILING(DeepNormTiling, DOJO_NORM_FIELDS)
DOJO_TILING(LayerNormSeparateTiling, DOJO_SIZE(aLength) DOJO_SIZE(rLength))
DOJO_TILING(PadTiling, DOJO_SIZES(srcHeight, srcWidth, srcOriWidth) DOJO_SIZE(reserved))
DOJO_TILING(UnPadTiling, DOJO_SIZE(srcHeight) DOJO_SIZE(srcWidth))
DOJO_TILING(TopkTiling, DOJO_SIZE(tmpLocalSize) DOJO_SIZE(allDataSize))
DOJO_TILING(ConfusionTransposeTiling, DOJO_SIZES(batches, heads, rows) DOJO_SIZE(columns))

#undef DOJO_TILING
#undef DOJO_RMS_FIELDS
#undef DOJO_NORM_FIELDS
#undef DOJO_SOFTMAX_FIELDS
#undef DOJO_SIZES
#undef DOJO_SIZE
#undef DOJO_FIELD

namespace AscendC {
enum class ReducePattern : uint32_t { AR, RA };
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };
}  // namespace AscendC
