// Registers an operator's host functions apart from its definition.
#pragma once

// Host code counts on the vendor's headers to bring these in.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>

#include "dojo/operators/contexts.h"
#include "securec.h"

namespace dojo {

struct HostFunctions {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    Here tiling_line{nullptr, 0};
    ge::graphStatus (*parse)(gert::TilingParseContext*) = nullptr;
    void* compile_info = nullptr;

    HostFunctions& Tiling(decltype(tiling) function, size_t = 0, DOJO_HERE) {
        return tiling = function, tiling_line = here, *this;
    }
    template <class CompileInfo>
    HostFunctions& TilingParse(decltype(parse) function) {
        return parse = function, compile_info = new CompileInfo(), *this;
    }
    // Only a graph infers. The caller of aclnn gives the outputs' shapes and types.
    HostFunctions& InferShape(ge::graphStatus (*)(gert::InferShapeContext*)) { return *this; }
    HostFunctions& InferDataType(ge::graphStatus (*)(gert::InferDataTypeContext*)) { return *this; }
};

HostFunctions& host_functions(const char* op);

}  // namespace dojo

#define DOJO_JOIN_(first, second) first##second
#define DOJO_JOIN(first, second) DOJO_JOIN_(first, second)
#define IMPL_OP(Op) \
    [[maybe_unused]] static auto& DOJO_JOIN(dojo_functions, __COUNTER__) = ::dojo::host_functions(#Op)
#define IMPL_OP_OPTILING(Op) IMPL_OP(Op)
#define IMPL_OP_INFERSHAPE(Op) IMPL_OP(Op)
