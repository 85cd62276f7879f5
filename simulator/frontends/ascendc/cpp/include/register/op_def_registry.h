// An operator's definition. A build runs it, to learn which aclnn calls and kernels to make.
// What uses a container is defined in `operators/aclnn.cpp`, so that each build need not compile it.
#pragma once

#include <deque>

#include "dojo/call.h"
#include "register/op_impl_registry.h"

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC };

// A list in braces, or a vector. It lives until the end of the call's expression.
template <class T>
struct Values {
    const T *first, *last;
    Values(std::initializer_list<T> list) : first(list.begin()), last(list.end()) {}
    Values(const std::vector<T>& list) : first(list.data()), last(list.data() + list.size()) {}
};

struct OpParamDef {
    std::string name;
    Option option = REQUIRED;
    std::vector<ge::DataType> types;
    std::vector<ge::Format> formats;
    bool types_combine = false, formats_combine = false;  // with every entry of the other tensors

    OpParamDef& ParamType(Option given, DOJO_HERE) {
        if (given == DYNAMIC) dojo::lacks("ParamType(DYNAMIC)", here);
        return option = given, *this;
    }
    OpParamDef& DataType(Values<ge::DataType> given);
    OpParamDef& Format(Values<ge::Format> given);
    OpParamDef& DataTypeList(Values<ge::DataType> given) { return types_combine = true, DataType(given); }
    OpParamDef& FormatList(Values<ge::Format> given) { return formats_combine = true, Format(given); }
    OpParamDef& UnknownShapeFormat(Values<ge::Format>) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& Comment(const char*) { return *this; }
#define DOJO_LACKS(Name)                         \
    template <class... Any>                      \
    OpParamDef& Name(Any...) {                   \
        dojo::lacks("OpParamDef::" #Name, line); \
    }
    DOJO_LACKS(ValueDepend)
    DOJO_LACKS(Scalar)
    DOJO_LACKS(ScalarList)
    DOJO_LACKS(Follow)
    DOJO_LACKS(InitValue)
    DOJO_LACKS(OutputShapeDependOnCompute)
#undef DOJO_LACKS
    dojo::Here line{nullptr, 0};
};

// aclnn takes every attribute as an argument, so a default value is never used.
struct OpAttrDef {
    std::string name, kind;

    OpAttrDef& AttrType(Option) { return *this; }
    OpAttrDef& Comment(const char*) { return *this; }
    OpAttrDef& Bool(bool = false) { return kind = "bool", *this; }
    OpAttrDef& Int(int64_t = 0) { return kind = "int", *this; }
    OpAttrDef& Float(float = 0) { return kind = "float", *this; }
    OpAttrDef& String(const char* = "") { return kind = "string", *this; }
    OpAttrDef& ListBool(std::vector<bool> = {}) { return kind = "bools", *this; }
    OpAttrDef& ListInt(std::vector<int64_t> = {}) { return kind = "ints", *this; }
    OpAttrDef& ListFloat(std::vector<float> = {}) { return kind = "floats", *this; }
};

// These settings concern graphs.
struct OpAICoreConfig {
    explicit OpAICoreConfig(const char* = nullptr) {}
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
        if (!strcmp(key, "opInterface.value")) kernel = value;
        return *this;
    }
    std::string kernel;
};

struct OpAICoreDef {
    std::string op, kernel;

    OpAICoreDef& SetTiling(ge::graphStatus (*function)(gert::TilingContext*), DOJO_HERE) {
        return dojo::host_functions(op.c_str()).Tiling(function, 0, here), *this;
    }
    OpAICoreDef& AddConfig(const char* chip, const OpAICoreConfig& config = OpAICoreConfig()) {
#if __NPU_ARCH__ == 3510
        if (!strcmp(chip, "ascend950") || !strcmp(chip, "ascend910_95")) kernel = config.kernel;
#else
        if (!strcmp(chip, "ascend910b")) kernel = config.kernel;
#endif
        return *this;
    }
};

class OpDef {
  public:
    explicit OpDef(const char* name);
    ~OpDef();
    OpParamDef& Input(const char* name, DOJO_HERE);
    OpParamDef& Output(const char* name, DOJO_HERE);
    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return dojo_core; }
    OpDef& SetInferShape(ge::graphStatus (*)(gert::InferShapeContext*)) { return *this; }
    OpDef& SetInferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) { return *this; }

    std::deque<OpParamDef> dojo_inputs, dojo_outputs;
    std::deque<OpAttrDef> dojo_attributes;
    OpAICoreDef dojo_core;
};

}  // namespace ops

namespace dojo {
bool add_operator(const ops::OpDef* definition, Here here);
}

#define OP_ADD(Op, ...) \
    [[maybe_unused]] static const bool dojo_added_##Op = ::dojo::add_operator(new Op(#Op), ::dojo::Here())
