// What an operator's host functions are given.
#pragma once

#include <string>
#include <vector>

#include "dojo/launch.h"
#include "dojo/operators/types.h"
#include "tiling/platform/platform_ascendc.h"

namespace gert {

struct ContinuousVector {
    const void* data;
    size_t size;
    size_t GetSize() const { return size; }
    const void* GetData() const { return data; }
};
template <class T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(data); }
};

struct RuntimeAttrs {
    std::vector<const void*> values;

    size_t GetAttrNum() const { return values.size(); }
    template <class T>
    const T* GetAttrPointer(size_t index) const {
        return index < values.size() ? static_cast<const T*>(values[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
};

class TilingData {
  public:
    void* GetData() { return bytes_; }
    size_t GetCapacity() const { return sizeof(bytes_); }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    template <class T>
    ge::graphStatus Append(const T& value) {
        if (size_ + sizeof(T) > GetCapacity()) return ge::GRAPH_FAILED;
        __builtin_memcpy(bytes_ + size_, &value, sizeof(T));
        return size_ += sizeof(T), ge::GRAPH_SUCCESS;
    }

  private:
    alignas(8) uint8_t bytes_[64 << 10] = {};
    size_t size_ = 0;
};

// A plain index counts only the inputs that were given. That of "Optional" and "Required" counts all.
struct ExtendedKernelContext {
    const char* name = "";
    std::vector<const Tensor*> declared_inputs, inputs;
    std::vector<Tensor*> outputs;
    RuntimeAttrs attributes;

    const char* GetNodeName() const { return name; }
    const char* GetNodeType() const { return name; }
    const RuntimeAttrs* GetAttrs() const { return &attributes; }
    size_t GetComputeNodeInputNum() const { return inputs.size(); }
    size_t GetComputeNodeOutputNum() const { return outputs.size(); }
    const Tensor* GetInputDesc(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
    const Tensor* GetOutputDesc(size_t index) const {
        return index < outputs.size() ? outputs[index] : nullptr;
    }
    const Tensor* GetOptionalInputDesc(size_t index) const {
        return index < declared_inputs.size() ? declared_inputs[index] : nullptr;
    }
    const Tensor* GetRequiredInputDesc(size_t index) const { return GetOptionalInputDesc(index); }
    const Tensor* GetInputTensor(size_t index) const { return GetInputDesc(index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return GetOptionalInputDesc(index); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return GetOptionalInputDesc(index); }
    fe::PlatFormInfos* GetPlatformInfo() const {
        static fe::PlatFormInfos platform;
        return &platform;
    }
};

struct InferShapeContext : ExtendedKernelContext {
    const Shape* GetInputShape(size_t index) const { return shape_of(GetInputDesc(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return shape_of(GetOptionalInputDesc(index)); }
    const Shape* GetRequiredInputShape(size_t index) const { return GetOptionalInputShape(index); }
    Shape* GetOutputShape(size_t index) { return const_cast<Shape*>(shape_of(GetOutputDesc(index))); }

  private:
    static const Shape* shape_of(const Tensor* tensor) {
        return tensor ? &tensor->GetOriginShape() : nullptr;
    }
};

struct InferDataTypeContext : ExtendedKernelContext {
    ge::DataType GetInputDataType(size_t index) const { return type_of(GetInputDesc(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return type_of(GetOptionalInputDesc(index)); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return GetOptionalInputDataType(index); }
    ge::DataType GetOutputDataType(size_t index) const { return type_of(GetOutputDesc(index)); }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        return index < outputs.size() ? (outputs[index]->type = type, ge::GRAPH_SUCCESS) : ge::GRAPH_FAILED;
    }

  private:
    static ge::DataType type_of(const Tensor* tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }
};

struct TilingParseContext : ExtendedKernelContext {
    void* compile_info = nullptr;
    template <class T>
    T* GetCompiledInfo() {
        return static_cast<T*>(compile_info);
    }
};

class TilingContext : public ExtendedKernelContext {
  public:
    const void* compile_info = nullptr;
    dojo::Here key_line{nullptr, 0};

    const StorageShape* GetInputShape(size_t index) const { return shape_of(GetInputDesc(index)); }
    const StorageShape* GetOptionalInputShape(size_t index) const {
        return shape_of(GetOptionalInputDesc(index));
    }
    const StorageShape* GetRequiredInputShape(size_t index) const { return GetOptionalInputShape(index); }
    const StorageShape* GetOutputShape(size_t index) const { return shape_of(GetOutputDesc(index)); }
    template <class T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(compile_info);
    }

    uint32_t GetBlockDim() const { return blocks_; }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return blocks_ = blocks, ge::GRAPH_SUCCESS; }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    uint64_t GetTilingKey() const { return key_; }
    ge::graphStatus SetTilingKey(uint64_t key, DOJO_HERE) {
        return key_ = key, key_line = here, ge::GRAPH_SUCCESS;
    }
    // A launch always has the chip to itself.
    ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }

    TilingData* GetRawTilingData() { return &data_; }
    template <class T>
    T* GetTilingData() {
        if (sizeof(T) > data_.GetCapacity()) return nullptr;
        return data_.SetDataSize(sizeof(T)), static_cast<T*>(data_.GetData());
    }
    size_t* GetWorkspaceSizes(size_t count) { return count <= kWorkspaces ? workspaces_ : nullptr; }

  private:
    static constexpr size_t kWorkspaces = 16;
    static const StorageShape* shape_of(const Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
    uint32_t blocks_ = 0;
    uint64_t key_ = 0;
    size_t workspaces_[kWorkspaces] = {};
    TilingData data_;
};

}  // namespace gert
