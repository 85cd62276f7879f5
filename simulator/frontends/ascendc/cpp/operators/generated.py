"""The C++ that a build writes for an operator: its aclnn header, and a source around each kernel instance."""

import re
from collections.abc import Iterator
from pathlib import Path

from simulator.errors import fault
from simulator.frontends.ascendc.cpp.kernel_text import Kernel, including, placed_at
from simulator.frontends.ascendc.cpp.operators.definitions import Definitions, Operator

_ATTRIBUTES = {
    **{"int": "int64_t", "float": "double", "bool": "bool", "string": "const char*"},
    **{"ints": "const aclIntArray*", "floats": "const aclFloatArray*", "bools": "const aclBoolArray*"},
}
# By the number in `ge::DataType`.
_TYPES = {
    **{0: ("FLOAT", "float"), 1: ("FLOAT16", "half"), 27: ("BF16", "bfloat16_t"), 11: ("DOUBLE", "double")},
    **{2: ("INT8", "int8_t"), 6: ("INT16", "int16_t"), 3: ("INT32", "int32_t"), 9: ("INT64", "int64_t")},
    **{4: ("UINT8", "uint8_t"), 7: ("UINT16", "uint16_t"), 8: ("UINT32", "uint32_t")},
    **{10: ("UINT64", "uint64_t"), 12: ("BOOL", "bool")},
}
_FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def aclnn_header(op: Operator) -> str:
    """An output with an input's name is that input, and has no parameter of its own."""
    parameters = [f"const aclTensor* tensor_{name}" for name in op.inputs]
    parameters += [f"{_ATTRIBUTES[kind]} attribute{index}" for index, kind in enumerate(op.attributes)]
    parameters += [f"const aclTensor* tensor_{name}" for name in op.outputs if name not in op.inputs]
    tensors = ", ".join(f"tensor_{name}" for name in op.inputs + op.outputs)
    attributes = ", ".join(
        f"dojo::Attribute(attribute{index}).address" for index in range(len(op.attributes))
    )
    return f"""\
#pragma once
#include "aclnn/acl_meta.h"
inline aclnnStatus aclnn{op.name}GetWorkspaceSize({", ".join(parameters)},
        uint64_t* workspaceSize, aclOpExecutor** executor, DOJO_HERE) {{
    return dojo::prepare_operator("{op.name}", {{{tensors}}}, {{{attributes}}},
        workspaceSize, executor, here);
}}
inline aclnnStatus aclnn{op.name}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
        aclrtStream, DOJO_HERE) {{
    return dojo::run_operator(workspace, workspaceSize, executor, here);
}}
"""


def kernel_sources(op: Operator, found: Definitions, kernel: Kernel, code: str) -> Iterator[str]:
    """Yields a source for each set of types, and for each key that must be a constant.

    `code` is all of the kernel's own text.
    """
    expected = [*op.inputs, *op.outputs, "workspace", "tiling"]
    if len(kernel.parameters) != len(expected):
        raise fault("invalid-kernel.operator-parameters", (kernel.line,), text=", ".join(expected))
    # Token pasting can make a macro's name, so one use of any means that all are needed.
    is_typed = re.search(r"\b(ORIG_)?DTYPE_|\bFORMAT_", code)
    rows: dict[str, list[int]] = {}
    for index, row in enumerate(op.rows):
        rows.setdefault(_type_macros(op, row, code) if is_typed else "", []).append(index)
    keys = [] if kernel.template_parameters else _keys_in(code)
    is_constant = re.search(r"\bTILING_KEY_VAR\b|\bconstexpr\b[^;{]*\bTILING_KEY_IS\b", code)
    apart = keys and (is_constant or any(f"{op.name}_{key}" in found.tiling_classes for key in keys))
    for macros, indices in rows.items():
        for group in [[key] for key in keys] if apart else [keys or ["dojo::kAnyTilingKey"]]:
            yield "".join(
                [
                    '#include "kernel_operator.h"\n#include "dojo/operators/kernels.h"\n',
                    f"#undef TILING_KEY_VAR\n#define TILING_KEY_VAR {group[0]}\n" if apart else "",
                    _tiling_structs(found, found.tiling_classes.get(f"{op.name}_{group[0]}"), op, code),
                    macros,
                    including(Path(kernel.line.file)),
                    placed_at(kernel.line),
                    _registration(op, kernel, indices, group, code).replace("\n", " ") + "\n",
                ]
            )


def _keys_in(code: str) -> list[str]:
    """Returns none if one of them is not a plain constant. The kernel then takes any key."""
    found = re.findall(r"\bTILING_KEY_IS\s*\(\s*([^)]*?)\s*\)|\bTILING_KEY_VAR\s*==\s*(\w+)", code)
    keys = list(dict.fromkeys(map("".join, found)))
    constants = {*re.findall(r"#\s*define\s+(\w+)\s", code)}
    return keys if all(key in constants or re.fullmatch(r"\d\w*", key) for key in keys) else []


def _type_macros(op: Operator, row: list[tuple[int, int]], code: str) -> str:
    macros: dict[str, object] = {}
    if re.search(r"\bORIG_DTYPE_", code):
        macros |= {f"DT_{name}": number for number, (name, _) in _TYPES.items()}
    if re.search(r"\bFORMAT_", code):
        macros |= {f"FORMAT_{name}": number for name, number in _FORMATS.items()}
    for name, (kind, layout) in zip(map(str.upper, op.inputs + op.outputs), row, strict=True):
        macros |= {f"DTYPE_{name}": _TYPES[kind][1], f"ORIG_DTYPE_{name}": kind, f"FORMAT_{name}": layout}
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def _tiling_structs(found: Definitions, of_key: str | None, op: Operator, code: str) -> str:
    """The kernel gets a plain struct for each class that the host declared with macros."""
    registered = set(re.findall(r"\bREGISTER_TILING_DEFAULT\s*\(\s*([\w:]+)\s*\)", code))
    if len(registered) == 1:  # It holds in the kernel's other functions too.
        return (
            "#undef REGISTER_TILING_DEFAULT\n#define REGISTER_TILING_DEFAULT(Type) static_assert(true)\n"
            f"#define RegisteredTilingData {registered.pop()}\n"
        )
    if not (default := of_key or found.tiling_classes.get(op.name)):
        return ""
    header = '"kernel_tiling/kernel_tiling.h"'
    text = f"#if __has_include({header})\n#include {header}\n#endif\n"
    for name, fields in found.tiling_fields.items():
        text += f"struct {name} {{ {' '.join(fields)} }};\n"
    return text + ("" if "REGISTER_TILING_DEFAULT" in code else f"using RegisteredTilingData = {default};\n")


def _registration(op: Operator, kernel: Kernel, rows: list[int], keys: list[str], code: str) -> str:
    addresses = ", ".join(f"dojo::address_at(all, {index})" for index in range(len(kernel.parameters)))

    def adding(key: str, function: str) -> str:
        return f"""for (int row : {{{", ".join(map(str, rows))}}})
            dojo::add_kernel("{op.name}", row, {key}, [](void* all) {{ {function}({addresses}); }});"""

    if not kernel.template_parameters:
        added = "".join(adding(key, kernel.name) for key in keys)
        return f"static const bool dojo_added = [] {{ {added} return true; }}();"
    if "ASCENDC_TPL_SEL" not in code:
        raise fault("invalid-kernel.operator-template", (kernel.line,), text=kernel.name)
    types = set(re.findall(r"ASCENDC_TPL_KERNEL_TYPE_SEL\s*\(\s*ASCENDC_TPL_(\w+)", code))
    if len(types) > 1:
        raise fault("unsupported.cpp-name", (kernel.line,), text="ASCENDC_TPL_KERNEL_TYPE_SEL")
    declared = "".join(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{each});" for each in types)
    values, arguments = [], []
    for index, parameter in enumerate(kernel.template_parameters):
        values.append(
            f"dojo_template_selections[decltype(selection)::value].value("
            f"dojo_template_list.each[{index}].name, decltype(combination)::value)"
        )
        kind = re.sub(r"\w+$", "", parameter).strip()
        is_type = kind in ("typename", "class")
        arguments.append(
            f"dojo::TypeOfCode<{values[-1]}>" if is_type else f"static_cast<{kind}>({values[-1]})"
        )
    return f"""static const bool dojo_added = [] {{ {declared}
        dojo::for_each_number<std::extent_v<decltype(dojo_template_selections)>>([](auto selection) {{
            constexpr int count = dojo_template_selections[decltype(selection)::value].combinations();
            dojo::for_each_number<count>([](auto combination) {{
                constexpr uint64_t key = dojo_template_list.key({", ".join(values)});
                if (key != dojo::kNoTilingKey) {adding("key", f"{kernel.name}<{', '.join(arguments)}>")}
            }});
        }});
        return true;
    }}();"""
