// Functions that reduce, sort or rearrange the rows of a matrix. See `dojo/library.h`.
namespace AscendC {

template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>
void Sum(dojo::Local<T> dst, dojo::Local<T> src, DOJO_SCRATCH const SumParams& params, DOJO_HERE) {
    if (reduceDim != -1) dojo::lacks("Sum with reduceDim", here);
    dojo::call("adv.Sum", here, dst, src, dojo_scratch, dojo::sizes(params.outter, params.inner, params.n),
               false);
}
template <class T, class Sums = T, bool isReuseSource = false, bool isBasicBlock = false,
          int32_t reduceDim = -1>
void Mean(dojo::Local<T> dst, dojo::Local<T> src, DOJO_SCRATCH const MeanParams& params, DOJO_HERE) {
    if (reduceDim != -1) dojo::lacks("Mean with reduceDim", here);
    dojo::call("adv.Mean", here, dst, src, dojo_scratch, dojo::sizes(params.outter, params.inner, params.n),
               sizeof(Sums) > sizeof(T));
}

#define DOJO_REDUCE(Name)                                                                                    \
    template <class T, class Axes, bool isReuseSource = false>                                               \
    void Name(dojo::Local<T> dst, dojo::Local<T> src, DOJO_SCRATCH const uint32_t shape[], bool srcInnerPad, \
              DOJO_HERE) {                                                                                   \
        if (!srcInnerPad && shape[1] * sizeof(T) % ONE_BLK_SIZE) {                                           \
            dojo::lacks(#Name " with srcInnerPad = false", here);                                            \
        }                                                                                                    \
        dojo::call("adv." #Name, here, dst, src, dojo_scratch, dojo::sizes(shape[0], shape[1]),              \
                   std::is_same_v<Axes, Pattern::Reduce::AR>);                                               \
    }
DOJO_REDUCE(ReduceSum)
DOJO_REDUCE(ReduceMean)
DOJO_REDUCE(ReduceMax)
DOJO_REDUCE(ReduceMin)
DOJO_REDUCE(ReduceProd)
DOJO_REDUCE(ReduceAny)
DOJO_REDUCE(ReduceAll)
#undef DOJO_REDUCE

template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(dojo::Local<T> dst, dojo::Local<T> lastRow, dojo::Local<T> src,
            DOJO_SCRATCH const CumSumInfo& info, DOJO_HERE) {
    dojo::call("adv.CumSum", here, dst, lastRow, src, dojo_scratch, dojo::sizes(info.outter, info.inner),
               config.isLastAxis, config.outputLastRow);
}

template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
          TopKMode mode = TopKMode::TOPK_NORMAL>
void TopK(dojo::Local<T> values, dojo::Local<int32_t> places, dojo::Local<T> src,
          dojo::Local<int32_t> indices, dojo::Local<bool> finished, DOJO_SCRATCH int32_t k, const TopkTiling&,
          const TopKInfo& info, bool isLargest = true, DOJO_HERE) {
    constexpr bool isSmall = mode == TopKMode::TOPK_NSMALL;
    dojo::call("adv.TopK", here, values, places, src, indices, finished, dojo_scratch, k,
               dojo::sizes(info.outter, info.inner, info.n), isLargest, isInitIndex, isHasfinish && !isSmall,
               isSmall);
}

// Here the scratch tensor comes last. One dimension counts as a row.
#define DOJO_BROADCAST(Name)                                                                                \
    template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>                               \
    void Name(dojo::Local<T> dst, dojo::Local<T> src, const uint32_t dstShape[], const uint32_t srcShape[], \
              DOJO_SCRATCH DOJO_HERE) {                                                                     \
        if (dim != 1 && dim != 2) dojo::lacks(#Name " of more than two dimensions", here);                  \
        dojo::call("adv.Broadcast", here, dst, src,                                                         \
                   dojo::sizes(dim == 2 ? dstShape[0] : 1, dstShape[dim - 1]),                              \
                   dojo::sizes(dim == 2 ? srcShape[0] : 1, srcShape[dim - 1]), dojo_scratch,                \
                   dojo::Fixed{dim == 2 ? axis : 1});                                                       \
    }
DOJO_BROADCAST(Broadcast)
DOJO_BROADCAST(BroadCast)
#undef DOJO_BROADCAST

template <class T>
void Pad(dojo::Local<T> dst, dojo::Local<T> src, const PadParams& params,
         DOJO_SCRATCH const PadTiling& tiling, DOJO_HERE) {
    dojo::call("adv.Pad", here, dst, src, dojo::sizes(params.leftPad, params.rightPad), dojo_scratch,
               dojo::sizes(tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth),
               dojo::Element{static_cast<T>(params.padValue)});
}
// The vendor documents that `leftPad` has no effect.
template <class T>
void UnPad(dojo::Local<T> dst, dojo::Local<T> src, const UnPadParams& params,
           DOJO_SCRATCH const UnPadTiling& tiling, DOJO_HERE) {
    dojo::call("adv.UnPad", here, dst, src, params.rightPad, dojo_scratch,
               dojo::sizes(tiling.srcHeight, tiling.srcWidth));
}

#define DOJO_TRANSPOSE(Name)                                                                \
    template <class T>                                                                      \
    void Name(dojo::Local<T> dst, dojo::Local<T> src, DOJO_SCRATCH TransposeType type,      \
              const ConfusionTransposeTiling& tiling, DOJO_HERE) {                          \
        dojo::call("adv.Transpose", here, dst, src, dojo_scratch, type,                     \
                   dojo::sizes(tiling.batches, tiling.heads, tiling.rows, tiling.columns)); \
    }
DOJO_TRANSPOSE(Transpose)
DOJO_TRANSPOSE(ConfusionTranspose)
#undef DOJO_TRANSPOSE

}  // namespace AscendC
