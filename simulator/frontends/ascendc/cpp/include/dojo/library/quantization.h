// Quantisation and its two inverses. See `dojo/library.h`.
namespace AscendC {

// A count in the config takes the place of the tensor's size, or of the argument.
#define DOJO_QUANT(Scale, Offset, COUNTS, ...)                                                             \
    template <class T, bool isReuseSource = false,                                                         \
              const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>                                  \
    void AscendQuant(dojo::Local<int8_t> dst, dojo::Local<T> src, DOJO_SCRATCH Scale scale, Offset offset, \
                     COUNTS DOJO_HERE) {                                                                   \
        dojo::call("adv.AscendQuant", here, dst, src, dojo_scratch, scale, offset, __VA_ARGS__);           \
    }
#define DOJO_COUNTS(...) __VA_ARGS__,
#define DOJO_OR(field, otherwise) (config.field ? config.field : otherwise)
DOJO_QUANT(float, float, , DOJO_OR(calcCount, src.GetSize()))
DOJO_QUANT(float, float, DOJO_COUNTS(uint32_t count), DOJO_OR(calcCount, count))
DOJO_QUANT(dojo::Local<T>, dojo::Given<T>, , DOJO_OR(calcCount, src.GetSize()),
           DOJO_OR(scaleCount, scale.GetSize()))
DOJO_QUANT(dojo::Local<T>, dojo::Local<T>, , DOJO_OR(calcCount, src.GetSize()),
           DOJO_OR(scaleCount, scale.GetSize()))
DOJO_QUANT(dojo::Local<T>, dojo::Given<T>, DOJO_COUNTS(uint32_t channels, uint32_t count),
           DOJO_OR(calcCount, count), DOJO_OR(scaleCount, channels))
DOJO_QUANT(dojo::Local<T>, dojo::Local<T>, DOJO_COUNTS(uint32_t channels, uint32_t offsets, uint32_t count),
           DOJO_OR(calcCount, count), DOJO_OR(scaleCount, channels), DOJO_OR(offsetCount, offsets))
#undef DOJO_OR
#undef DOJO_COUNTS
#undef DOJO_QUANT

#define DOJO_DEQUANT(Scale, PARAMETER, ...)                                                            \
    template <class T, class U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>               \
    void AscendDequant(dojo::Local<T> dst, dojo::Local<int32_t> src, Scale scale,                      \
                       DOJO_SCRATCH PARAMETER DOJO_HERE) {                                             \
        dojo::call("adv.AscendDequant", here, dst, src, scale, dojo_scratch, dojo::sizes(__VA_ARGS__), \
                   mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW);                                      \
    }
#define DOJO_THEN(parameter) parameter,
DOJO_DEQUANT(dojo::Local<U>, DOJO_THEN(DequantParams params), params.m, params.n, params.calCount)
DOJO_DEQUANT(U, DOJO_THEN(DequantParams params), params.m, params.n, params.calCount)
DOJO_DEQUANT(dojo::Local<U>, DOJO_THEN(uint32_t count), 1, src.GetSize(), count)
DOJO_DEQUANT(dojo::Local<U>, , 1, src.GetSize(), scale.GetSize())
#undef DOJO_DEQUANT

// The source has `k` rows, or `k` columns if it is transposed.
#define DOJO_ANTIQUANT(Factor, OFFSET, offset)                                                       \
    template <class T, class U, bool isTranspose>                                                    \
    void AscendAntiQuant(dojo::Local<U> dst, dojo::Local<T> src, OFFSET dojo::Factor<U> scale,       \
                         DOJO_SCRATCH uint32_t k, const AntiQuantShapeInfo& info = {}, DOJO_HERE) {  \
        uint32_t n = k ? src.GetSize() / k : 0;                                                      \
        auto groups = dojo::groups_of(scale, info.scaleHeight, info.scaleWidth);                     \
        if (!groups.sizes[0]) groups = dojo::groups_of(offset, info.offsetHeight, info.offsetWidth); \
        dojo::call("adv.AscendAntiQuant", here, dst, src, offset, scale, dojo_scratch,               \
                   isTranspose ? dojo::sizes(n, k) : dojo::sizes(k, n), groups);                     \
    }
DOJO_ANTIQUANT(Local, DOJO_THEN(dojo::Local<U> offset), offset)
DOJO_ANTIQUANT(Given, DOJO_THEN(dojo::Given<U> offset), offset)
DOJO_ANTIQUANT(Local, , 0.0f)
DOJO_ANTIQUANT(Given, , 0.0f)
#undef DOJO_ANTIQUANT
#undef DOJO_THEN

}  // namespace AscendC
