// The types and shapes of an operator's tensors. The numbers are those of `aclDataType` and `aclFormat`.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>

#include "acl/acl.h"
#include "dojo/call.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, FAILED = GRAPH_FAILED,
                      GRAPH_PARAM_INVALID = 50331649;

enum DataType {
    DT_FLOAT,
    DT_FLOAT16,
    DT_INT8,
    DT_INT32,
    DT_UINT8,
    DT_INT16 = 6,
    DT_UINT16,
    DT_UINT32,
    DT_INT64,
    DT_UINT64,
    DT_DOUBLE,
    DT_BOOL,
    DT_BF16 = 27,
    DT_UNDEFINED
};
enum Format {
    FORMAT_NCHW,
    FORMAT_NHWC,
    FORMAT_ND,
    FORMAT_NC1HWC0,
    FORMAT_FRACTAL_Z,
    FORMAT_HWCN = 16,
    FORMAT_NDHWC = 27,
    FORMAT_FRACTAL_NZ = 29,
    FORMAT_NCDHW,
    FORMAT_NCL = 47
};

inline int GetSizeByDataType(DataType type) {
    int bytes = aclDataTypeSize(aclDataType(type));
    return bytes ? bytes : -1;
}

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t& bytes) {
        return GetSizeByDataType(type) > 0 && (bytes = GetSizeByDataType(type));
    }
};

}  // namespace ge

namespace gert {

class Shape {
  public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(std::initializer_list<int64_t> dims) {
        for (int64_t each : dims) AppendDim(each);
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return !rank_; }
    void SetScalar() { rank_ = 0; }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t size) {
        if (axis >= kMaxDimNum) return;
        dims_[axis] = size;
        if (axis >= rank_) rank_ = axis + 1;
    }
    Shape& AppendDim(int64_t size) { return SetDim(rank_, size), *this; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    int64_t GetShapeSize() const {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) size *= dims_[axis];
        return size;
    }
    bool operator==(const Shape& other) const {
        return rank_ == other.rank_ && !__builtin_memcmp(dims_, other.dims_, rank_ * sizeof(int64_t));
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

  private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class StorageShape {
  public:
    StorageShape() = default;
    StorageShape(std::initializer_list<int64_t> origin, std::initializer_list<int64_t> storage)
        : origin_(origin), storage_(storage) {}
    const Shape& GetShape() const { return origin_; }
    const Shape& GetOriginShape() const { return origin_; }
    const Shape& GetStorageShape() const { return storage_; }
    Shape& MutableOriginShape() { return origin_; }
    Shape& MutableStorageShape() { return storage_; }

  private:
    Shape origin_, storage_;
};

struct StorageFormat {
    ge::Format format;
    ge::Format GetOriginFormat() const { return format; }
    ge::Format GetStorageFormat() const { return format; }
};

struct Tensor {
    StorageShape shape;
    ge::DataType type = ge::DT_UNDEFINED;
    StorageFormat format = {ge::FORMAT_ND};

    const StorageShape& GetShape() const { return shape; }
    const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
    const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    template <class T>
    const T* GetData(DOJO_HERE) const {
        dojo::lacks("gert::Tensor::GetData", here);
    }
    size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }
    ge::DataType GetDataType() const { return type; }
    const StorageFormat& GetFormat() const { return format; }
    ge::Format GetOriginFormat() const { return format.format; }
    ge::Format GetStorageFormat() const { return format.format; }
};
using CompileTimeTensorDesc = Tensor;

}  // namespace gert
