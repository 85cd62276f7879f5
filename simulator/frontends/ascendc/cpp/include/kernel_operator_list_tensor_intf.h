// Reads a list of tensors from GM: the offset of the pointers, each tensor's shape, and then the pointers.
#pragma once

#include "dojo/tensors.h"

namespace AscendC {

template <class T>
class TensorDesc {
  public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dimensions_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }
    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint32_t axis = 0; axis < dimensions_; ++axis) size *= shape_[axis];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

  private:
    friend class ListTensorDesc;
    uint32_t dimensions_ = 0, index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
  public:
    ListTensorDesc() {}
    ListTensorDesc(void* data, uint32_t = ~0u, uint32_t = ~0u) { Init(data); }
    void Init(void* data, uint32_t = ~0u, uint32_t = ~0u) { words_.SetGlobalBuffer((uint64_t*)data); }

    uint32_t GetSize(DOJO_HERE) const { return (words_.GetValue(0, here) / 8 - 1) / words_of_a_shape(here); }
    template <class T>
    T* GetDataPtr(uint32_t index, DOJO_HERE) const {
        return (T*)words_.GetValue(words_.GetValue(0, here) / 8 + index, here);
    }
    template <class T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, DOJO_HERE) const {
        uint64_t start = 1 + index * words_of_a_shape(here), head = words_.GetValue(start, here);
        desc.dimensions_ = head, desc.index_ = head >> 32, desc.data_ = GetDataPtr<T>(index, here);
        for (uint32_t axis = 0; axis < desc.dimensions_; ++axis)
            desc.shape_[axis] = words_.GetValue(start + 1 + axis, here);
    }

  private:
    // A shape of no dimensions still has one word after its head.
    uint64_t words_of_a_shape(dojo::Here here) const {
        uint32_t dimensions = words_.GetValue(1, here);
        return 1 + (dimensions ? dimensions : 1);
    }

    GlobalTensor<uint64_t> words_;
};

}  // namespace AscendC
