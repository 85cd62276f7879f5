// Matmul. With ASCENDC_CUBE_ONLY the cube core makes the calls. Otherwise the vector cores do, and it serves
// them.
#pragma once

#include "dojo/matmul_config.h"
#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

namespace dojo {

#ifdef ASCENDC_CUBE_ONLY
constexpr int32_t kMatmulCaller = AscendC::AIC;
#else
constexpr int32_t kMatmulCaller = AscendC::AIV;
#endif

constexpr MatmulApiStaticTiling static_tiling(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling static_tiling(const MatmulConfig& config) {
    MatmulApiStaticTiling made;
    made.cfg = config;
    return made;
}

}  // namespace dojo

namespace AscendC {

template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

// `caller` is the kind of core that makes the calls. The other kind skips them.
template <int32_t caller, class A, class B, class C, class Bias, const auto& config, class CallBacks,
          template <const auto&, class...> class Policy>
class MatmulOn {
    using Result = typename C::T;
    using Here = dojo::Here;
    static constexpr MatmulApiStaticTiling kStatic = dojo::static_tiling(config);
    static constexpr bool kPacked = dojo::packing<typename A::T> == 2;
    template <class Kind>
    using Stored = std::conditional_t<std::is_same_v<typename Kind::T, int4b_t>, int8_t, typename Kind::T>;

  public:
    static constexpr bool dojo_is_dual_master = kStatic.cfg.enableMixDualMaster;

    void Init(const TCubeTiling* given, TPipe* = nullptr, DOJO_HERE) {
        if (g_coreType != caller) return;
        if (!handle_) declare(here);
        TCubeTiling tiling = given ? *given : TCubeTiling();
#define DOJO_CONSTANT_(name) \
    if (kStatic.name != -1) tiling.name = kStatic.name;
        DOJO_CUBE_TILING(DOJO_CONSTANT_)
#undef DOJO_CONSTANT_
        if (!given) {
            tiling.M = tiling.singleCoreM, tiling.N = tiling.singleCoreN,
            tiling.Ka = tiling.Kb = tiling.singleCoreK;
        }
        if (kStatic.cfg.iterateOrder != IterateOrder::UNDEF && !given)
            tiling.iterateOrder = int(kStatic.cfg.iterateOrder);
        dojo::call("MatmulTiling", here, *this,
                   reinterpret_cast<const int32_t (&)[sizeof(tiling) / 4]>(tiling));
    }
    void dojo_register(void* workspace, Here here) {
        if (g_coreType != caller) return;
        declare(here);
        GlobalTensor<uint8_t> system;
        system.SetGlobalBuffer(static_cast<uint8_t*>(workspace));
        if (workspace && caller == AIV) dojo::call("MatmulWorkspace", here, *this, system);
    }

    template <class Tensor>
    void SetTensorA(const Tensor& a, bool transposed = false, DOJO_HERE) {
        input(".SetTensorA", here, a, transposed);
    }
    template <class Tensor>
    void SetTensorB(const Tensor& b, bool transposed = false, DOJO_HERE) {
        input(".SetTensorB", here, b, transposed);
    }
    template <class Tensor>
    void SetTensorScaleA(const Tensor& scales, bool transposed = false, DOJO_HERE) {
        input(".SetTensorScaleA", here, scales, transposed, A::scaleFormat == CubeFormat::NZ);
    }
    template <class Tensor>
    void SetTensorScaleB(const Tensor& scales, bool transposed = true, DOJO_HERE) {
        input(".SetTensorScaleB", here, scales, transposed, B::scaleFormat == CubeFormat::NZ);
    }
    template <class Tensor>
    void SetBias(const Tensor& bias, DOJO_HERE) {
        input(".SetBias", here, bias);
    }
    void DisableBias(DOJO_HERE) { call(".DisableBias", here); }
    void ClearBias(DOJO_HERE) { DisableBias(here); }
    void SetQuantScalar(uint64_t scale, DOJO_HERE) { call(".SetQuantScalar", here, scale); }
    void SetQuantVector(const GlobalTensor<uint64_t>& scales, DOJO_HERE) {
        call(".SetQuantVector", here, scales);
    }
    void SetSparseIndex(const GlobalTensor<uint8_t>& index, DOJO_HERE) {
        call(".SetSparseIndex", here, index);
    }
    void SetHF32(bool on = false, int32_t mode = 0, DOJO_HERE) { call(".SetHF32", here, on, mode); }
    void SetTail(int m = -1, int n = -1, int k = -1, DOJO_HERE) { call(".SetTail", here, m, n, k); }
    void SetSingleShape(int m, int n, int k, DOJO_HERE) { SetTail(m, n, k, here); }
    void SetOrgShape(int m, int n, int k, DOJO_HERE) { SetOrgShape(m, n, k, k, 0, here); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0, DOJO_HERE) {
        call(".SetOrgShape", here, m, n, ka, kb, kc);
    }
    void SetBatchNum(int32_t a, int32_t b) { batch_a_ = a, batch_b_ = b; }
    template <class T>
    void SetWorkspace(const GlobalTensor<T>& workspace, DOJO_HERE) {
        call(".SetWorkspace", here, workspace_ = workspace.template ReinterpretCast<Result>());
    }
    template <class T>
    void SetWorkspace(T* address, int, DOJO_HERE) {
        workspace_.SetGlobalBuffer((Result*)address);
        SetWorkspace(workspace_, here);
    }
    void SetLocalWorkspace(const LocalTensor<uint8_t>&) {}  // Only older chips use it.
    void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
    uint8_t GetSubBlockIdx() const { return caller == AIV ? AscendC::GetSubBlockIdx() : sub_block_; }
    void SetUserDefInfo(uint64_t) {}  // These two serve callbacks, which `declare` refuses.
    void SetSelfDefineData(uint64_t) {}

    template <bool sync = true>
    bool Iterate(bool partialSum = false, DOJO_HERE) {
        return advance(here, partialSum, sync);
    }
    template <bool sync = true, class T>
    bool Iterate(bool partialSum, const LocalTensor<T>& c, DOJO_HERE) {
        return advance(here, partialSum, sync, c);
    }

    template <bool sync = true, template <class> class Tensor>
    void GetTensorC(const Tensor<Result>& c, uint8_t atomic = 0, bool sequential = false, DOJO_HERE) {
        call(".GetTensorC", here, c, atomic, sequential, sync);
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Result>& c, const LocalTensor<Result>& local, uint8_t atomic = 0,
                    bool sequential = false, DOJO_HERE) {
        if (C::format != CubeFormat::NZ || !sync)
            dojo::lacks("GetTensorC(gm, co2Local) of ND, or with sync=false", here);
        call(".GetTensorC", here, c, atomic, sequential, sync, local);
    }
    template <bool sync = true>
    GlobalTensor<Result> GetTensorC(uint8_t = 0, bool = false, DOJO_HERE) {
        return workspace_[ask(".NextInWorkspace", here)];
    }

    template <bool sync = true, template <class> class Tensor>
    void IterateAll(const Tensor<Result>& c, uint8_t atomic = 0, bool sequential = false, bool waits = false,
                    bool fake = false, DOJO_HERE) {
        call(".IterateAll", here, c, atomic, sync, sequential, waits, fake);
    }
    void WaitIterateAll(DOJO_HERE) { call(".WaitIterateAll", here); }

    // A cube core's own calls take the batches from `SetBatchNum`.
    template <bool sync = true, bool waits = false, template <class> class Tensor>
    void IterateBatch(const Tensor<Result>& c, uint32_t a, uint32_t b, bool sequential, uint32_t strideA = 0,
                      uint32_t strideB = 0, uint32_t strideC = 0, bool partialSum = false, uint8_t atomic = 0,
                      DOJO_HERE) {
        if (caller == AIC) partialSum = a, atomic = b, a = batch_a_, b = batch_b_;
        call(".IterateBatch", here, c, a, b, sequential, strideA, strideB, strideC, partialSum, atomic, sync);
    }
    template <bool sync = true, bool waits = false>
    void IterateNBatch(uint32_t loops, uint32_t a, uint32_t b, bool sequential, uint32_t strideA = 0,
                       uint32_t strideB = 0, uint32_t strideC = 0, DOJO_HERE) {
        call(".IterateNBatch", here, loops, a, b, sequential, strideA, strideB, strideC, sync);
    }
    template <bool sync = true>
    GlobalTensor<Result> GetBatchTensorC(uint32_t a, uint32_t b, bool = false, DOJO_HERE) {
        return workspace_[ask(".NextBatchInWorkspace", here, a, b)];
    }
    template <bool sync = true>
    void GetBatchTensorC(const LocalTensor<Result>&, uint32_t, uint32_t, bool = false, DOJO_HERE) {
        dojo::lacks("GetBatchTensorC(LocalTensor)", here);
    }
    void WaitIterateBatch(DOJO_HERE) { WaitIterateAll(here); }
    void End(DOJO_HERE) {
        if (handle_) call(".End", here);
    }

    void send() const {
        dojo::open_list("matmul", "");
        dojo::put_word(handle_);
        dojo::close_list();
    }

  private:
    void declare(Here here) {
        using dojo::Fixed, dojo::Type;
        constexpr MatmulConfig cfg = kStatic.cfg;
        if (CallBacks::is_used) dojo::lacks("MatmulCallBackFunc", here);
        if (cfg.intraBlockPartSum) dojo::lacks("MatmulConfig::intraBlockPartSum", here);
        if (cfg.bmmOutMode != BatchOutMode::SINGLE_BATCH) dojo::lacks("MatmulConfig::bmmOutMode", here);
        handle_ =
            dojo::make("Matmul", here, C::pos, Fixed{int(A::format)}, Type<Stored<A>>(),
                       Fixed{int(A::layout)}, Fixed{int(B::format)}, Type<Stored<B>>(), Fixed{int(B::layout)},
                       Fixed{int(C::format)}, Type<Result>(), Fixed{int(C::layout)});
        using Rules = Policy<config, MatmulOn, A, B, C, Bias>;
        dojo::call("MatmulConfig", here, *this, cfg.enableRelu, Rules::dojo_triangle, cfg.isPartialOutput,
                   cfg.isEnableChannelSplit, !cfg.isBiasBatch, A::ibShare && B::ibShare, kPacked,
                   Rules::dojo_scaled, Rules::dojo_split, cfg.enUnitFlag,
                   cfg.doMultiDataLoad || cfg.doSpecialMDL);
    }
    bool runs(const char* name, Here here) const {
        if (g_coreType == caller && !handle_)
            dojo::stop("invalid-kernel.matmul-unregistered", name + 1, here);
        return g_coreType == caller;
    }
    template <class... Operands>
    void call(const char* name, Here here, const Operands&... operands) const {
        if (runs(name, here)) dojo::call(name, here, *this, operands...);
    }
    template <class... Operands>
    int64_t ask(const char* name, Here here, const Operands&... operands) const {
        return runs(name, here) ? dojo::ask<int64_t>(name, here, *this, operands...) : 0;
    }
    template <class... Operands>
    bool advance(Here here, const Operands&... operands) const {
        if (kStatic.cfg.scheduleType == ScheduleType::OUTER_PRODUCT)
            dojo::lacks("Iterate with OUTER_PRODUCT", here);
        return runs(".Iterate", here) && dojo::ask<bool>(".Advance", here, *this, operands...);
    }
    template <class Tensor, class... More>
    void input(const char* name, Here here, const Tensor& tensor, More... more) const {
        if constexpr (!std::is_class_v<Tensor>) {
            dojo::lacks("CubeFormat::SCALAR", here);
        } else if constexpr (std::is_class_v<typename Tensor::PrimType>) {
            input(name, here, tensor.template ReinterpretCast<int8_t>(), more...);
        } else {
            call(name, here, tensor, more..., tensor.GetSize());
        }
    }

    int32_t handle_ = 0, batch_a_ = 1, batch_b_ = 1;
    uint8_t sub_block_ = 0;
    GlobalTensor<Result> workspace_;
};

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class CallBacks = MatmulCallBackFunc<>,
          template <const auto&, class...> class Policy = Impl::Detail::MatmulPolicy>
using Matmul = MatmulOn<dojo::kMatmulCaller, A, B, C, Bias, config, CallBacks, Policy>;

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM,
          class CallBacks = MatmulCallBackFunc<>,
          template <const auto&, class...> class Policy = Impl::Detail::MatmulPolicy>
using MatmulImpl = MatmulOn<AIC, A, B, C, Bias, config, CallBacks, Policy>;

}  // namespace AscendC

namespace matmul = AscendC;

namespace dojo {

// Each object may be followed by its tiling.
template <class Object, class... Rest>
void register_matmuls(Here here, void* workspace, Object& object, Rest&&... rest) {
    object.dojo_register(workspace, here);
    if constexpr (sizeof...(rest) > 0) {
        [&](auto&& next, auto&&... others) {
            if constexpr (std::is_convertible_v<decltype(next), const TCubeTiling*>) {
                object.Init(next, nullptr, here);
                if constexpr (sizeof...(others) > 0) register_matmuls(here, workspace, others...);
            } else {
                register_matmuls(here, workspace, next, others...);
            }
        }(rest...);
    }
}

// Returns false on the cube core, which only serves from here on.
template <class Object, class... Rest>
bool RegisterMatmul(Here here, void* workspace, Object& object, Rest&&... rest) {
    if (ASCEND_IS_AIC) call("MatmulServe", here, Object::dojo_is_dual_master);
    core().is_served = ASCEND_IS_AIV;
    if (ASCEND_IS_AIV) register_matmuls(here, workspace, object, rest...);
    return ASCEND_IS_AIV;
}

}  // namespace dojo

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    ::dojo::register_matmuls(::dojo::Here(), (void*)(workspace), __VA_ARGS__)
#else
// A build sees the name `RegisterMatmul`, and gives a kernel of no declared type both kinds of core.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
    if (!::dojo::RegisterMatmul(::dojo::Here(), (void*)(workspace), __VA_ARGS__)) return
#endif
