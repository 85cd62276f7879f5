// Softmax and its relatives. The statistics of half data may be float. See `dojo/library.h`.
namespace AscendC {

#define DOJO_SOFTMAX(Name)                                                                               \
    template <class = void, bool isReuseSource = false, bool isBasicBlock = false, bool isNZ = false,    \
              const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class T, class U>                       \
    void Name(dojo::Local<T> dst, dojo::Local<U> sum, dojo::Local<U> max, dojo::Local<T> src,            \
              DOJO_SCRATCH const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, DOJO_HERE) { \
        if (config.mode != SoftmaxMode::SOFTMAX_NORMAL)                                                  \
            dojo::lacks(#Name " with SoftmaxConfig::mode", here);                                        \
        dojo::call("adv." #Name, here, dst, sum, max, src, dojo_scratch,                                 \
                   dojo::softmax_shape(src, tiling, shape, isNZ, here, config));                         \
    }
DOJO_SOFTMAX(SoftMax)
DOJO_SOFTMAX(SimpleSoftMax)
#undef DOJO_SOFTMAX

template <class T, bool isReuseSource = false, bool isBasicBlock = false,
          const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftMax(dojo::Local<T> dst, dojo::Local<T> src, DOJO_SCRATCH const SoftMaxTiling& tiling,
             const SoftMaxShapeInfo& shape = {}, DOJO_HERE) {
    dojo::call("adv.SoftMax", here, dst, src, dojo_scratch,
               dojo::softmax_shape(src, tiling, shape, false, here, config));
}

template <class T, bool isReuseSource = false, bool isNZ = false>
void LogSoftMax(dojo::Local<T> dst, dojo::Local<T> sum, dojo::Local<T> max, dojo::Local<T> src,
                DOJO_SCRATCH const LogSoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, DOJO_HERE) {
    dojo::call("adv.LogSoftMax", here, dst, sum, max, src, dojo_scratch,
               dojo::softmax_shape(src, tiling, shape, isNZ, here));
}

template <class = void, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,
          bool isNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG, class T, class U>
void SoftmaxFlashV2(dojo::Local<T> dst, dojo::Local<U> sum, dojo::Local<U> max, dojo::Local<T> src,
                    dojo::Local<T> expMax, dojo::Local<U> inSum, dojo::Local<U> inMax,
                    DOJO_SCRATCH const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {}, DOJO_HERE) {
    dojo::call("adv.SoftmaxFlashV2", here, dst, sum, max, src, expMax, inSum, inMax, dojo_scratch,
               dojo::softmax_shape(src, tiling, shape, isNZ, here, config), isUpdate,
               config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC);
}
template <class T, bool = false, bool = false, bool = false, bool = false,
          const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV2(dojo::Local<T>, dojo::Local<T>, dojo::Local<T>, dojo::Local<T>, dojo::Local<T>,
                    dojo::Local<T>, dojo::Local<T>, dojo::Local<T>,
                    DOJO_SCRATCH [[maybe_unused]] const SoftMaxTiling& tiling, const SoftMaxShapeInfo& = {},
                    DOJO_HERE) {
    (void)dojo_scratch;
    dojo::lacks("SoftmaxFlashV2 with outReduceMax", here);
}

template <class T, class U, bool isUpdate = false, bool isReuseSource = false, bool isBasicBlock = false,
          bool isNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG>
void SoftmaxFlashV3(dojo::Local<T> dst, dojo::Local<U> mean, dojo::Local<U> sum, dojo::Local<U> max,
                    dojo::Local<T> src, dojo::Local<T> expMax, dojo::Local<U> inMean, dojo::Local<U> inSum,
                    dojo::Local<U> inMax, DOJO_SCRATCH const SoftMaxTiling& tiling,
                    const SoftMaxParams& params, DOJO_HERE) {
    SoftMaxShapeInfo shape{params.srcM, params.srcK, params.oriSrcM, params.oriSrcK};
    dojo::call("adv.SoftmaxFlashV3", here, dst, mean, sum, max, src, expMax, inMean, inSum, inMax,
               dojo_scratch, dojo::softmax_shape(src, tiling, shape, isNZ, here), isUpdate, params.loopCnt,
               params.splitMeanCnt, params.alpha);
}

template <class T, bool isReuseSource = false, bool isNZ = false>
void SoftmaxGrad(dojo::Local<T> dst, dojo::Local<T> grad, dojo::Local<T> src,
                 DOJO_SCRATCH const SoftMaxTiling& tiling, bool isFront = false,
                 const SoftMaxShapeInfo& shape = {}, DOJO_HERE) {
    dojo::call("adv.SoftmaxGrad", here, dst, grad, src, dojo_scratch, isFront,
               dojo::softmax_shape(src, tiling, shape, isNZ, here));
}
template <class T, bool isBasicBlock = false, bool isNZ = false>
void SoftmaxGradFront(dojo::Local<T> dst, dojo::Local<T> grad, dojo::Local<T> src,
                      DOJO_SCRATCH const SoftMaxTiling& tiling, const SoftMaxShapeInfo& shape = {},
                      DOJO_HERE) {
    dojo::call("adv.SoftmaxGrad", here, dst, grad, src, dojo_scratch, true,
               dojo::softmax_shape(src, tiling, shape, isNZ, here));
}

}  // namespace AscendC
