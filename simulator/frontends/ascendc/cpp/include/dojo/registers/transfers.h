// Loads and stores between UB and the registers.
#pragma once

#include "dojo/registers/types.h"

namespace dojo {

template <class T>
T* moved(T* address, int64_t bytes) {
    return (T*)((const char*)address + bytes);
}

// Returns the address of this access. With POST_MODE_UPDATE, it moves the pointer on for the next one.
template <AscendC::Reg::PostLiteral mode, class T>
T* post_updated(T*& address, int64_t bytes) {
    T* before = address;
    if constexpr (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return moved(before, bytes);
    address = moved(before, bytes);
    return before;
}

template <class T>
void load_register(Here here, const char* name, int dist, std::initializer_list<const void*> dst, T* src) {
    record(here, {name, kTypeName<T>, "", kAddress | kNumber | kLoadsLanes, {dist}}, dst,
           AscendC::VECTOR_REG_WIDTH, src);
}

template <class T>
void store_register(Here here, AscendC::Reg::StoreDist dist, T* dst, const void* src, const void* mask) {
    record(here, {"StoreAlign", kTypeName<T>, "", kAddress | kMasked, {int(dist)}, 256}, {src, mask}, 0, dst);
}

template <class T>
void store_unaligned(Here here, T* dst, const void* src, uint32_t count) {
    if (count * sizeof(T) > AscendC::VECTOR_REG_WIDTH) stop("invalid-kernel.cpp-store-count", "", here);
    record(here, {"StoreUnAlign", kTypeName<T>, "", kAddress | kNumber, {}, 256}, {src}, count, dst);
}

template <class T>
void transfer_mask(Here here, bool stores, AscendC::Reg::MaskDist dist, const void* mask, T* address) {
    if (dist != AscendC::Reg::MaskDist::DIST_NORM) lacks("MaskDist::DIST_US | DIST_DS | DIST_PACK", here);
    record(here, {stores ? "StoreMask" : "LoadMask", "u8", "", kAddress, {}, stores * 32}, {mask}, 0,
           address);
}

// A barrier joins two single streams of which one stores, or two whole units. One side is the vector unit.
constexpr bool has_barrier(AscendC::Reg::MemType before, AscendC::Reg::MemType after) {
    using Stream = AscendC::Reg::MemType;
    auto either = [&](Stream stream) { return before == stream || after == stream; };
    if (before >= Stream::VEC_ALL || after >= Stream::VEC_ALL)
        return before >= Stream::VEC_ALL && after >= Stream::VEC_ALL && either(Stream::VEC_ALL);
    return either(Stream::VEC_STORE) || (either(Stream::VEC_LOAD) && either(Stream::SCALAR_STORE));
}

}  // namespace dojo

namespace AscendC::Reg {

template <class T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                      uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0, uint32_t stride3 = 0) {
    uint32_t elements = index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
    return {int64_t(int32_t(elements)) * int64_t(sizeof(T))};
}

template <MemType before, MemType after>
void LocalMemBar(DOJO_HERE) {
    if constexpr (!dojo::has_barrier(before, after))
        dojo::stop("invalid-kernel.cpp-barrier-streams", "", here);
    dojo::record(here, {"LocalMemBar", "", "", 0, {int(before), int(after)}}, {});
}

#define DOJO_STRIDE(elements) int64_t(elements) * int64_t(sizeof(T))
// `DataCopy` is the older name of all of these.
#define DOJO_ALIGNED(Load, Store)                                                                          \
    template <class T, LoadDist dist = LoadDist::DIST_NORM, class U, class = typename U::ActualT>          \
    void Load(U& dst, T* src, AddrReg offset = {}, DOJO_HERE) {                                            \
        dojo::load_register(here, "LoadAlign", int(dist), {&dst}, dojo::moved(src, offset.dojo_bytes));    \
    }                                                                                                      \
    template <class T, PostLiteral mode, LoadDist dist = LoadDist::DIST_NORM, class U,                     \
              class = typename U::ActualT>                                                                 \
    void Load(U& dst, T*& src, int32_t stride, DOJO_HERE) {                                                \
        Load<T, dist>(dst, dojo::post_updated<mode>(src, DOJO_STRIDE(stride)), {}, here);                  \
    }                                                                                                      \
    template <class T, LoadDist dist, class U>                                                             \
    void Load(U& even, U& odd, T* src, AddrReg offset = {}, DOJO_HERE) {                                   \
        dojo::load_register(here, "LoadTwo", int(dist), {&even, &odd}, dojo::moved(src, offset.dojo_bytes)); \
    }                                                                                                      \
    template <class T, PostLiteral mode, LoadDist dist, class U>                                           \
    void Load(U& even, U& odd, T*& src, int32_t stride, DOJO_HERE) {                                       \
        Load<T, dist>(even, odd, dojo::post_updated<mode>(src, DOJO_STRIDE(stride)), {}, here);            \
    }                                                                                                      \
    template <class T, DataCopyMode, class U>                                                              \
    void Load(U& dst, T* src, uint32_t blockStride, const MaskReg& mask, DOJO_HERE) {                      \
        dojo::record(here, {"LoadBlocks", dojo::kTypeName<T>, "", dojo::kAddress, {uint16_t(blockStride)}}, \
                     {&dst, &mask}, 0, src);                                                               \
    }                                                                                                      \
    template <class T, DataCopyMode blocks, PostLiteral mode, class U>                                     \
    void Load(U& dst, T*& src, uint32_t blockStride, uint32_t stride, const MaskReg& mask, DOJO_HERE) {    \
        Load<T, blocks>(dst, dojo::post_updated<mode>(src, int16_t(stride) * 32), blockStride, mask, here); \
    }                                                                                                      \
    template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                \
    void Load(MaskReg& dst, T* src, AddrReg offset = {}, DOJO_HERE) {                                      \
        dojo::transfer_mask(here, false, dist, &dst, dojo::moved(src, offset.dojo_bytes));                 \
    }                                                                                                      \
    template <class T, PostLiteral mode, MaskDist dist = MaskDist::DIST_NORM>                              \
    void Load(MaskReg& dst, T*& src, int32_t bytes, DOJO_HERE) {                                           \
        dojo::transfer_mask(here, false, dist, &dst, dojo::post_updated<mode>(src, bytes));                \
    }                                                                                                      \
    template <class T, StoreDist dist = StoreDist::DIST_NORM, class U>                                     \
    void Store(T* dst, const U& src, const MaskReg& mask, DOJO_HERE) {                                     \
        dojo::store_register(here, dist, dst, &src, &mask);                                                \
    }                                                                                                      \
    template <class T, StoreDist dist = StoreDist::DIST_NORM, class U>                                     \
    void Store(T* dst, const U& src, AddrReg offset, const MaskReg& mask, DOJO_HERE) {                     \
        dojo::store_register(here, dist, dojo::moved(dst, offset.dojo_bytes), &src, &mask);                \
    }                                                                                                      \
    template <class T, PostLiteral mode, StoreDist dist = StoreDist::DIST_NORM, class U>                   \
    void Store(T*& dst, const U& src, int32_t stride, const MaskReg& mask, DOJO_HERE) {                    \
        dojo::store_register(here, dist, dojo::post_updated<mode>(dst, DOJO_STRIDE(stride)), &src, &mask); \
    }                                                                                                      \
    template <class T, StoreDist dist, class U>                                                            \
    void Store(T* dst, const U& even, const U& odd, AddrReg offset, const MaskReg&, DOJO_HERE) {           \
        dojo::record(here, {"StoreTwo", dojo::kTypeName<T>, "", dojo::kAddress, {int(dist)}, 512},         \
                     {&even, &odd}, 0, dojo::moved(dst, offset.dojo_bytes));                               \
    }                                                                                                      \
    template <class T, StoreDist dist, class U>                                                            \
    void Store(T* dst, const U& even, const U& odd, const MaskReg& mask, DOJO_HERE) {                      \
        Store<T, dist>(dst, even, odd, {}, mask, here);                                                    \
    }                                                                                                      \
    template <class T, DataCopyMode, class U>                                                              \
    void Store(T* dst, const U& src, uint32_t blockStride, const MaskReg& mask, DOJO_HERE) {               \
        constexpr uint32_t traits = dojo::kAddress | dojo::kNumber | dojo::kMasked;                        \
        dojo::record(here, {"StoreBlocks", dojo::kTypeName<T>, "", traits, {}, dojo::kAnywhere},           \
                     {&src, &mask}, uint16_t(blockStride), dst);                                           \
    }                                                                                                      \
    template <class T, DataCopyMode blocks, PostLiteral mode, class U>                                     \
    void Store(T*& dst, const U& src, uint32_t blockStride, uint32_t stride, const MaskReg& mask,          \
               DOJO_HERE) {                                                                                \
        Store<T, blocks>(dojo::post_updated<mode>(dst, int16_t(stride) * 32), src, blockStride, mask, here); \
    }                                                                                                      \
    template <class T, MaskDist dist = MaskDist::DIST_NORM>                                                \
    void Store(T* dst, const MaskReg& src, AddrReg offset = {}, DOJO_HERE) {                               \
        dojo::transfer_mask(here, true, dist, &src, dojo::moved(dst, offset.dojo_bytes));                  \
    }                                                                                                      \
    template <class T, PostLiteral mode, MaskDist dist = MaskDist::DIST_NORM>                              \
    void Store(T*& dst, const MaskReg& src, int32_t bytes, DOJO_HERE) {                                    \
        dojo::transfer_mask(here, true, dist, &src, dojo::post_updated<mode>(dst, bytes));                 \
    }
DOJO_ALIGNED(LoadAlign, StoreAlign)
DOJO_ALIGNED(DataCopy, DataCopy)

template <class T, class U>
void Load(U& dst, T* src, DOJO_HERE) {
    dojo::load_register(here, "LoadUnAlign", 0, {&dst}, src);
}

template <class T, class U>
void Store(T* dst, const U& src, uint32_t count = VECTOR_REG_WIDTH / sizeof(T), DOJO_HERE) {
    dojo::store_unaligned(here, dst, &src, count);
}

template <SpecialPurposeReg>
void ClearSpr() {
    dojo::clear_squeezed();
}

#define DOJO_UNALIGNED(Prepare, LoadNext, StoreNext, Finish, GatherLanes, ScatterLanes)                    \
    template <class T>                                                                                     \
    void Prepare(UnalignReg& head, T*, AddrReg = {}) {                                                     \
        head.dojo_is_prepared = true;                                                                      \
    }                                                                                                      \
    template <class T, class U>                                                                            \
    void LoadNext(U& dst, UnalignReg& head, T* src, AddrReg offset = {}, uint32_t = 0, DOJO_HERE) {        \
        src = dojo::moved(src, offset.dojo_bytes);                                                         \
        if (!head.dojo_is_prepared && uint64_t(src) % 32)                                                  \
            dojo::stop("invalid-kernel.cpp-unprepared-load", "", here);                                    \
        head.dojo_is_prepared = true;                                                                      \
        Load(dst, src, here);                                                                              \
    }                                                                                                      \
    template <class T, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, class U>                          \
    void LoadNext(U& dst, UnalignReg& head, T*& src, uint32_t stride, DOJO_HERE) {                         \
        LoadNext(dst, head, dojo::post_updated<mode>(src, DOJO_STRIDE(stride)), {}, 0, here);              \
    }                                                                                                      \
    template <class T, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, class U,                          \
              class = typename U::ActualT>                                                                 \
    void StoreNext(T*& dst, const U& src, UnalignReg& tail, uint32_t count, DOJO_HERE) {                   \
        if (mode == PostLiteral::POST_MODE_NORMAL) dojo::lacks("StoreUnAlign<POST_MODE_NORMAL>", here);    \
        dojo::continue_unaligned_store(&tail, dst, dst + count, here);                                     \
        dojo::store_unaligned(here, dojo::post_updated<mode>(dst, DOJO_STRIDE(count)), &src, count);       \
    }                                                                                                      \
    template <class T, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, class U>                          \
    void StoreNext(T* dst, const U& src, UnalignReg& tail, DOJO_HERE) {                                    \
        if (mode == PostLiteral::POST_MODE_NORMAL) dojo::lacks("StoreUnAlign<POST_MODE_NORMAL>", here);    \
        const dojo::Squeezed& counts = dojo::squeezed(here);                                               \
        dojo::continue_unaligned_store(&tail, nullptr, nullptr, here);                                     \
        dojo::record(here, {"StoreSqueezed", dojo::kTypeName<T>, "", dojo::kAddress, {}, dojo::kAnywhere}, \
                     {&counts.stored, &src, &counts.kept, &counts.stored}, 0, dst);                        \
    }                                                                                                      \
    template <class T, PostLiteral mode = PostLiteral::POST_MODE_UPDATE, class U>                          \
    void StoreNext(T*&, const U&, UnalignReg&, const AddrReg&, DOJO_HERE) {                                \
        dojo::lacks("StoreUnAlign(AddrReg)", here);                                                        \
    }                                                                                                      \
    template <class T>                                                                                     \
    void StoreNext(T*&, MaskReg&, UnalignReg&, DOJO_HERE) {                                                \
        dojo::lacks("StoreUnAlign(MaskReg)", here);                                                        \
    }                                                                                                      \
    template <class T, PostLiteral mode = PostLiteral::POST_MODE_UPDATE>                                   \
    void Finish(T*& dst, UnalignReg& tail, int32_t stride, DOJO_HERE) {                                    \
        dojo::continue_unaligned_store(&tail, dst, dst, here);                                             \
        dojo::end_unaligned_store(&tail, here);                                                            \
        dojo::post_updated<mode>(dst, DOJO_STRIDE(stride));                                                \
    }                                                                                                      \
    template <class T>                                                                                     \
    void Finish(T*, UnalignReg& tail, AddrReg = {}, DOJO_HERE) {                                           \
        dojo::end_unaligned_store(&tail, here);                                                            \
    }                                                                                                      \
    template <class = DefaultType, class T, class = DefaultType, class U, class V>                         \
    void GatherLanes(U& dst, T* src, const V& indices, const MaskReg& mask, DOJO_HERE) {                   \
        if (sizeof(T) != sizeof(typename U::ActualT)) dojo::lacks("Gather(b8)", here);                     \
        dojo::record(here, {"Gather", dojo::kTypeName<T>, "", dojo::kAddress | dojo::kMasked},             \
                     {&dst, &indices, &mask}, 0, src);                                                     \
    }                                                                                                      \
    template <class T, class = DefaultType, class U, class V>                                              \
    void ScatterLanes(T* dst, const U& src, const V& indices, const MaskReg& mask, DOJO_HERE) {            \
        constexpr uint32_t traits = dojo::kAddress | dojo::kMasked;                                        \
        dojo::record(here, {"Scatter", dojo::kTypeName<T>, "", traits, {}, dojo::kAnywhere},               \
                     {&src, &indices, &mask}, 0, dst);                                                     \
    }
DOJO_UNALIGNED(LoadUnAlignPre, LoadUnAlign, StoreUnAlign, StoreUnAlignPost, Gather, Scatter)
DOJO_UNALIGNED(DataCopyUnAlignPre, DataCopyUnAlign, DataCopyUnAlign, DataCopyUnAlignPost, DataCopyGather,
               DataCopyScatter)
#undef DOJO_ALIGNED
#undef DOJO_UNALIGNED
#undef DOJO_STRIDE

}  // namespace AscendC::Reg
