// The arguments of an operator's aclnn calls.
#pragma once

#include <vector>

#include "acl/acl.h"
#include "dojo/operators/types.h"

using aclnnStatus = int32_t;
constexpr aclnnStatus ACLNN_SUCCESS = 0;

struct aclOpExecutor;
struct aclTensor {
    gert::Tensor description;
    void* data;
    bool is_contiguous;
};

inline aclTensor* aclCreateTensor(const int64_t* dims, uint64_t rank, aclDataType type,
                                  const int64_t* strides, int64_t offset, aclFormat format,
                                  const int64_t* storage_dims, uint64_t storage_rank, void* data) {
    auto* tensor = new aclTensor{{{}, ge::DataType(type), {ge::Format(format)}}, data, true};
    gert::Shape &view = tensor->description.shape.MutableOriginShape(),
                &storage = tensor->description.shape.MutableStorageShape();
    for (uint64_t axis = 0; axis < rank; ++axis) view.AppendDim(dims[axis]);
    for (int64_t axis = rank, step = 1; strides && axis--; step *= dims[axis]) {
        tensor->is_contiguous &= dims[axis] == 1 || strides[axis] == step;
    }
    // Only a tiled format has a storage shape that says more than the view's.
    if (format == ACL_FORMAT_FRACTAL_NZ || format == ACL_FORMAT_FRACTAL_Z || format == ACL_FORMAT_NC1HWC0) {
        for (uint64_t axis = 0; axis < storage_rank; ++axis) storage.AppendDim(storage_dims[axis]);
    } else {
        storage = view;
    }
    tensor->data = static_cast<char*>(data) + offset * aclDataTypeSize(type);
    return tensor;
}
inline aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return delete tensor, ACLNN_SUCCESS; }

#define DOJO_ARRAY(Kind, Value, Kept)                                                      \
    struct acl##Kind##Array {                                                              \
        std::vector<Kept> values;                                                          \
    };                                                                                     \
    inline acl##Kind##Array* aclCreate##Kind##Array(const Value* values, uint64_t count) { \
        return new acl##Kind##Array{{values, values + count}};                             \
    }                                                                                      \
    inline aclnnStatus aclDestroy##Kind##Array(const acl##Kind##Array* array) {            \
        return delete array, ACLNN_SUCCESS;                                                \
    }
DOJO_ARRAY(Int, int64_t, int64_t)
DOJO_ARRAY(Float, float, float)
DOJO_ARRAY(Bool, bool, uint8_t)
#undef DOJO_ARRAY

inline aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }
inline aclnnStatus aclnnFinalize() { return ACLNN_SUCCESS; }

namespace dojo {

// The two steps of every operator. `tensors` has the inputs, and then the outputs.
aclnnStatus prepare_operator(const char* op, std::vector<const aclTensor*> tensors,
                             std::vector<const void*> attributes, uint64_t* workspace_size,
                             aclOpExecutor** executor, Here here);
aclnnStatus run_operator(void* workspace, uint64_t workspace_size, aclOpExecutor* executor, Here here);

// An attribute as the tiling function reads it. It lives until the end of the call's expression.
struct Attribute {
    union {
        int64_t integer;
        float real;
        struct {
            const void* data;
            size_t size;
        } list;
    };
    const void* address = this;
    explicit Attribute(int64_t value) : integer(value) {}
    explicit Attribute(bool value) : integer(value) {}
    explicit Attribute(double value) : integer(0) { real = value; }
    explicit Attribute(const char* text) : address(text) {}
    template <class Array>
    explicit Attribute(const Array* array) : list{} {
        if (array) list = {array->values.data(), array->values.size()};
    }
};

}  // namespace dojo
