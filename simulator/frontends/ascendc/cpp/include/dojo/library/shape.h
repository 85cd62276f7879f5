// The shape that the vector library's host functions take.
#pragma once

#include <vector>

#include "dojo/operators/types.h"

namespace ge {

class Shape {
  public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const {
        int64_t size = !dims_.empty();
        for (int64_t each : dims_) size *= each;
        return size;
    }

  private:
    std::vector<int64_t> dims_;
};

}  // namespace ge
