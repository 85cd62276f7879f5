// Linked into each operator project: the registry, and the two steps of an aclnn call.
#include <stdio.h>

#include "../runtime/runtime.h"
#include "aclnn/acl_meta.h"
#include "dojo/operators/kernels.h"
#include "dojo/tiling_data.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

struct aclOpExecutor {
    gert::TilingContext context;
    std::vector<void*> addresses;
    void (*kernel)(void*);
};

namespace ops {
namespace {

template <class T>
T& named(std::deque<T>& all, const char* name) {
    for (T& each : all) {
        if (each.name == name) return each;
    }
    all.emplace_back().name = name;
    return all.back();
}

OpParamDef& at(OpParamDef& tensor, dojo::Here here) { return tensor.line = here, tensor; }

}  // namespace

OpParamDef& OpParamDef::DataType(Values<ge::DataType> given) {
    return types.assign(given.first, given.last), *this;
}
OpParamDef& OpParamDef::Format(Values<ge::Format> given) {
    return formats.assign(given.first, given.last), *this;
}
OpDef::OpDef(const char* name) { dojo_core.op = name; }
OpDef::~OpDef() = default;
OpParamDef& OpDef::Input(const char* name, dojo::Here here) { return at(named(dojo_inputs, name), here); }
OpParamDef& OpDef::Output(const char* name, dojo::Here here) { return at(named(dojo_outputs, name), here); }
OpAttrDef& OpDef::Attr(const char* name) { return named(dojo_attributes, name); }

}  // namespace ops

namespace dojo {
namespace {

constexpr uint64_t kSystemWorkspace = 16 << 20;

struct TensorKind {
    ge::DataType type;
    ge::Format format;
};
using Row = std::vector<TensorKind>;

struct Operator {
    const ops::OpDef* definition = nullptr;
    Here line{nullptr, 0};
    std::vector<const ops::OpParamDef*> tensors;  // the inputs, and then the outputs
    std::vector<Row> rows;                        // each combination of types that it takes
    HostFunctions functions;
    std::string tiling_class;
    std::map<std::pair<int, uint64_t>, void (*)(void*)> kernels;  // by row and tiling key
};

// Static objects register in no fixed order.
std::map<std::string, Operator>& operators() {
    static auto* all = new std::map<std::string, Operator>;
    return *all;
}

// The lists of DataType and Format are read side by side. Those of DataTypeList and FormatList multiply.
template <class Value>
void spread(std::vector<Row>& rows, size_t position, Value TensorKind::* field,
            const std::vector<Value>& values) {
    std::vector<Row> all;
    for (Value value : values) {
        for (Row row : rows) row[position].*field = value, all.push_back(row);
    }
    rows = all;
}

std::vector<Row> rows_of(const std::vector<const ops::OpParamDef*>& tensors) {
    size_t count = 1;
    for (auto* each : tensors) {
        count = std::max({count, each->types_combine ? 1 : each->types.size(),
                          each->formats_combine ? 1 : each->formats.size()});
    }
    std::vector<Row> rows(count);
    for (auto* each : tensors) {
        if (each->types.empty() || (!each->types_combine && each->types.size() != count) ||
            (!each->formats_combine && !each->formats.empty() && each->formats.size() != count)) {
            stop("invalid-kernel.operator-lists", each->name.c_str(), each->line);
        }
        for (size_t row = 0; row < count; ++row) {
            rows[row].push_back(
                {each->types[row % each->types.size()],
                 each->formats.empty() ? ge::FORMAT_ND : each->formats[row % each->formats.size()]});
        }
    }
    for (size_t position = 0; position < tensors.size(); ++position) {
        const auto& tensor = *tensors[position];
        if (tensor.types_combine) spread(rows, position, &TensorKind::type, tensor.types);
        if (tensor.formats_combine) spread(rows, position, &TensorKind::format, tensor.formats);
    }
    return rows;
}

// Prefers a row whose formats fit too.
int row_for(const Operator& op, const std::vector<const aclTensor*>& tensors, Here here) {
    for (bool exact : {true, false}) {
        for (size_t row = 0; row < op.rows.size(); ++row) {
            auto fits = [&](const aclTensor* tensor, TensorKind kind) {
                return !tensor || (tensor->description.type == kind.type &&
                                   (!exact || tensor->description.format.format == kind.format));
            };
            if (std::equal(tensors.begin(), tensors.end(), op.rows[row].begin(), fits)) return row;
        }
    }
    const char* names[] = {"FLOAT",  "FLOAT16", "INT8",  "INT32",  "UINT8",  "?",   "INT16",
                           "UINT16", "UINT32",  "INT64", "UINT64", "DOUBLE", "BOOL"};
    std::string given;
    for (size_t position = 0; position < tensors.size(); ++position) {
        if (!tensors[position]) continue;
        ge::DataType type = tensors[position]->description.type;
        given += (given.empty() ? "" : ", ") + op.tensors[position]->name + " DT_" +
                 (type == ge::DT_BF16             ? "BF16"
                  : unsigned(type) <= ge::DT_BOOL ? names[type]
                                                  : "UNDEFINED");
    }
    stop("invalid-kernel.operator-types", given.c_str(), here);
}

void run_tiling(const Operator& op, gert::TilingContext& context) {
    const HostFunctions& functions = op.functions;
    if (!functions.tiling) stop("invalid-kernel.operator-no-tiling", context.name, op.line);
    gert::TilingParseContext parsing;
    parsing.name = context.name, context.compile_info = parsing.compile_info = functions.compile_info;
    if ((functions.parse && functions.parse(&parsing)) || functions.tiling(&context)) {
        stop("invalid-kernel.operator-tiling-failed", context.name, functions.tiling_line);
    }
    if (!context.GetBlockDim())
        stop("invalid-kernel.operator-no-blocks", context.name, functions.tiling_line);
    size_t size = context.GetRawTilingData()->GetDataSize();
    if (size > context.GetRawTilingData()->GetCapacity()) {
        stop("limit-exceeded.operator-tiling", std::to_string(size).c_str(), functions.tiling_line);
    }
}

}  // namespace

HostFunctions& host_functions(const char* op) { return operators()[op].functions; }

bool add_tiling_class(const char* op, const char* name) { return operators()[op].tiling_class = name, true; }

void add_kernel(const char* op, int row, uint64_t key, void (*run)(void*)) {
    operators()[op].kernels[{row, key}] = run;
}

bool add_operator(const ops::OpDef* definition, Here here) {
    Operator& op = operators()[definition->dojo_core.op];
    op.definition = definition, op.line = here;
    op.tensors.clear();
    for (const auto& each : definition->dojo_inputs) op.tensors.push_back(&each);
    for (const auto& each : definition->dojo_outputs) op.tensors.push_back(&each);
    op.rows = rows_of(op.tensors);
    return true;
}

// Writes a fact on each line, with tabs between its parts. `definitions.py` reads them.
void describe_operators() {
    char* text;
    size_t size;
    FILE* file = open_memstream(&text, &size);
    for (auto* field = TilingField::last; field; field = field->previous) {
        fprintf(file, "field\t%s\t%s\t%s\t%zu\n", field->owner, field->type, field->name, field->count);
    }
    for (const auto& [name, op] : operators()) {
        if (!op.tiling_class.empty()) fprintf(file, "class\t%s\t%s\n", name.c_str(), op.tiling_class.c_str());
        if (!op.definition) continue;
        fprintf(file, "operator\t%s\t%s\n", name.c_str(), op.definition->dojo_core.kernel.c_str());
        for (const auto& each : op.definition->dojo_inputs) fprintf(file, "input\t%s\n", each.name.c_str());
        for (const auto& each : op.definition->dojo_outputs) fprintf(file, "output\t%s\n", each.name.c_str());
        for (const auto& each : op.definition->dojo_attributes)
            fprintf(file, "attribute\t%s\n", each.kind.c_str());
        for (const Row& row : op.rows) {
            fprintf(file, "row");
            for (TensorKind kind : row) fprintf(file, "\t%d\t%d", kind.type, kind.format);
            fprintf(file, "\n");
        }
    }
    fclose(file);
    send(Message::Describe, text, size);
}

aclnnStatus prepare_operator(const char* name, std::vector<const aclTensor*> tensors,
                             std::vector<const void*> attributes, uint64_t* workspace_size,
                             aclOpExecutor** executor, Here here) {
    const Operator& op = operators()[name];
    auto* made = new aclOpExecutor;
    gert::TilingContext& context = made->context;
    context.name = name, context.attributes.values = attributes;
    for (size_t position = 0; position < tensors.size(); ++position) {
        auto* tensor = const_cast<aclTensor*>(tensors[position]);
        if (!tensor && op.tensors[position]->option == ops::REQUIRED) {
            stop("invalid-kernel.operator-no-tensor", op.tensors[position]->name.c_str(), here);
        }
        if (tensor && !tensor->is_contiguous) lacks("aclCreateTensor(strides)", here);
        gert::Tensor* description = tensor ? &tensor->description : nullptr;
        made->addresses.push_back(tensor ? tensor->data : nullptr);
        if (position >= op.definition->dojo_inputs.size()) {
            context.outputs.push_back(description);
        } else {
            context.declared_inputs.push_back(description);
            if (tensor) context.inputs.push_back(description);
        }
    }
    int row = row_for(op, tensors, here);
    run_tiling(op, context);
    auto found = op.kernels.find({row, context.GetTilingKey()});
    if (found == op.kernels.end()) found = op.kernels.find({row, kAnyTilingKey});
    if (found == op.kernels.end()) {
        stop("invalid-kernel.operator-key", std::to_string(int64_t(context.GetTilingKey())).c_str(),
             context.key_line.file ? context.key_line : op.functions.tiling_line);
    }
    made->kernel = found->second;
    *workspace_size = *context.GetWorkspaceSizes(1), *executor = made;
    return ACLNN_SUCCESS;
}

aclnnStatus run_operator(void* workspace, uint64_t workspace_size, aclOpExecutor* executor, Here here) {
    if (!executor) stop("invalid-kernel.operator-no-executor", "", here);
    gert::TilingContext& context = executor->context;
    uint64_t needed = *context.GetWorkspaceSizes(1);
    if (needed && (!workspace || workspace_size < needed)) {
        stop("invalid-kernel.operator-workspace", std::to_string(needed).c_str(), here);
    }
    void* tiling = nullptr;
    size_t size = context.GetRawTilingData()->GetDataSize();
    aclrtMalloc(&tiling, size ? size : 1, ACL_MEM_MALLOC_HUGE_FIRST, here);
    aclrtMemcpy(tiling, size, context.GetRawTilingData()->GetData(), size, ACL_MEMCPY_HOST_TO_DEVICE, here);
    whole_workspace = static_cast<uint8_t*>(workspace), tiling_key = context.GetTilingKey();
    std::vector<void*> addresses = executor->addresses;
    addresses.push_back(whole_workspace + (needed < kSystemWorkspace ? 0 : kSystemWorkspace));
    addresses.push_back(tiling);
    run_kernel(context.GetBlockDim(), executor->kernel, addresses.data(), addresses.data(), addresses.size(),
               here);
    whole_workspace = nullptr;
    dojo_free(tiling, here);
    delete executor;
    return ACLNN_SUCCESS;
}

}  // namespace dojo
