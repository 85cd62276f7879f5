// Tensors. Each is a start and an element type.
#pragma once

#include "dojo/enums.h"

namespace dojo {
// Returns where the running core's raw pointers reach an address of one of its memories.
uint8_t* window_of(AscendC::TPosition position, int64_t address);
// In place of a buffer's handle: the tensor starts at an address, in whichever buffer lies there.
constexpr int32_t kAtAddress = -1;
// The same for UB, by a pointer that remembers its buffer. So a register load knows when it has left that.
uint8_t* window_of_buffer(int32_t handle, int64_t start, int64_t stop, int64_t address);
struct InBuffer {
    int64_t buffer, offset;  // A handle. With 0, the offset is from the start of UB, and -1 is not UB.
};
InBuffer locate_in_ub(const void* address);
// Returns the number of the position that a pointer reaches. A larger one means that it is not on the chip.
uint64_t position_of(const void* pointer);
}  // namespace dojo

namespace AscendC {

struct ShapeInfo {
    uint8_t shapeDim = 0, originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {}, originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() {}
    ShapeInfo(uint8_t dim, const uint32_t* sizes, DataFormat format = DataFormat::ND)
        : ShapeInfo(dim, sizes, dim, sizes, format) {}
    ShapeInfo(uint8_t dim, const uint32_t* sizes, uint8_t originalDim, const uint32_t* originalSizes,
              DataFormat format)
        : shapeDim(dim), originalShapeDim(originalDim), dataFormat(format) {
        for (int axis = 0; axis < dim; ++axis) shape[axis] = sizes[axis];
        for (int axis = 0; axis < originalDim; ++axis) originalShape[axis] = originalSizes[axis];
    }
};

template <class T>
using PrimT = T;

template <class T>
class GlobalTensor {
  public:
    using PrimType = T;

    void SetGlobalBuffer(T* buffer, uint64_t size = 0) { start_ = address_ = buffer, size_ = size; }
    T* GetPhyAddr(uint64_t offset = 0) const { return address_ + offset / dojo::packing<T>; }
    uint64_t GetSize() const { return size_; }
    T GetValue(uint64_t offset, DOJO_HERE) const { return dojo::ask<T>(".GetValue", here, *this, offset); }
    void SetValue(uint64_t offset, T value, DOJO_HERE) const {
        dojo::call(".SetValue", here, *this, offset, dojo::Element{value});
    }
    T& operator()(uint64_t offset) const { return address_[offset]; }
    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor moved = *this;
        moved.address_ += offset / dojo::packing<T>;
        moved.size_ = size_ > offset ? size_ - offset : 0;
        return moved;
    }
    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.SetGlobalBuffer((U*)address_,
                              size_ * sizeof(T) * dojo::packing<U> / sizeof(U) / dojo::packing<T>);
        if (bypasses_l2_) other.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
        return other;
    }
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        bypasses_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
    }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    ShapeInfo GetShapeInfo() const { return shape_; }

    void send() const {
        dojo::open_list("global", dojo::type_name<T>());
        dojo::put_address(start_);
        dojo::put_word((const char*)address_ - (const char*)start_);
        if (bypasses_l2_) dojo::put_fixed(1);
        dojo::close_list();
    }

  private:
    T *start_ = nullptr, *address_ = nullptr;  // The first says which allocation is meant.
    uint64_t size_ = 0;
    ShapeInfo shape_;
    bool bypasses_l2_ = false;
};

template <class T>
class LocalTensor {
  public:
    using PrimType = T;

    LocalTensor() {}
    LocalTensor(TPosition position, uint32_t address, uint32_t count, DOJO_HERE)
        : position_(position), bytes_(Bytes(count)) {
        using Stored = std::conditional_t<dojo::packing<T> == 1, T, int8_t>;
        buffer_ =
            dojo::make("LocalTensor", here, position, address, bytes_ / sizeof(T), dojo::Type<Stored>());
    }
    static int64_t Bytes(int64_t count) {
        return (count + dojo::packing<T> - 1) / dojo::packing<T> * sizeof(T);
    }
    static LocalTensor Of(TPosition position, int32_t buffer, int64_t bytes, int64_t offset = 0) {
        LocalTensor tensor;
        tensor.position_ = position, tensor.buffer_ = buffer, tensor.bytes_ = bytes, tensor.offset_ = offset;
        return tensor;
    }

    T GetValue(uint32_t index, DOJO_HERE) const { return dojo::ask<T>(".GetValue", here, *this, index); }
    template <class S>
    void SetValue(uint32_t index, S value, DOJO_HERE) const {
        dojo::call(".SetValue", here, *this, index, dojo::Element{static_cast<T>(value)});
    }
    uint64_t GetPhyAddr(uint32_t offset = 0, DOJO_HERE) const {
        int64_t address = dojo::ask<int64_t>(".GetPhyAddr", here, *this, offset);
#if __NPU_ARCH__ == 3510
        if (buffer_ > 0 && position_ >= TPosition::VECIN && position_ <= TPosition::VECCALC) {
            int64_t own = address - int64_t{offset} * int64_t(sizeof(T));
            return (uint64_t)dojo::window_of_buffer(buffer_, own - offset_, own + bytes_, address);
        }
#endif
        return (uint64_t)dojo::window_of(position_, address);
    }
    T& operator()(uint32_t offset, DOJO_HERE) const { return *(T*)GetPhyAddr(offset, here); }
    template <class Pending, class = decltype(Pending::dojo_store)>
    LocalTensor& operator=(const Pending& result) {
        result.dojo_store(*this);
        return *this;
    }
    LocalTensor operator[](uint32_t offset) const {
        LocalTensor moved = *this;
        int64_t step = int64_t{offset} / dojo::packing<T> * sizeof(T);
        moved.offset_ += step, moved.bytes_ -= step;
        return moved;
    }
    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>::Of(position_, buffer_, bytes_, offset_);
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
        *this = source[offset].template ReinterpretCast<T>();
    }
    uint32_t GetSize() const { return bytes_ / sizeof(T) * dojo::packing<T>; }
    uint32_t GetLength() const { return bytes_; }
    void SetSize(uint32_t count) { bytes_ = Bytes(count); }
    void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    int32_t GetPosition() const { return static_cast<int32_t>(position_); }
    void SetUserTag(int32_t tag) { tag_ = tag; }
    int32_t GetUserTag() const { return tag_; }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }
    ShapeInfo GetShapeInfo() const { return shape_; }

    void send() const {
        dojo::open_list(buffer_ == dojo::kAtAddress ? "pointer"
                        : buffer_                   ? "local"
                                                    : "unset",
                        dojo::type_name<T>());
        if (buffer_) {
            dojo::put_fixed(static_cast<int64_t>(position_));
            if (buffer_ != dojo::kAtAddress) dojo::put_word(buffer_);
            dojo::put_word(offset_);
        }
        dojo::close_list();
    }

  private:
    TPosition position_ = TPosition::VECCALC;
    int32_t buffer_ = 0, tag_ = 0;  // The buffer is a handle. 0 means that there is none.
    int64_t offset_ = 0, bytes_ = 0;
    ShapeInfo shape_;
};

template <Hardware memory = Hardware::UB>
class LocalMemAllocator {
    static constexpr TPosition kPositions[] = {TPosition::GM, TPosition::VECCALC,  TPosition::A1,
                                               TPosition::A2, TPosition::B2,       TPosition::CO1,
                                               TPosition::C2, TPosition::C2PIPE2GM};

  public:
    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t count, DOJO_HERE) {
        LocalTensor<T> tensor(position, next_, count, here);
        next_ += (tensor.GetLength() + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
        return tensor;
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t count, DOJO_HERE) {
        return Alloc<kPositions[static_cast<int>(memory)], T>(count, here);
    }
    template <TPosition position, class T, uint32_t count>
    LocalTensor<T> Alloc(DOJO_HERE) {
        return Alloc<position, T>(count, here);
    }
    template <class T, uint32_t count>
    LocalTensor<T> Alloc(DOJO_HERE) {
        return Alloc<T>(count, here);
    }
    uint32_t GetCurAddr() const { return next_; }

  private:
    uint32_t next_ = 0;
};

}  // namespace AscendC
