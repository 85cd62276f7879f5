"""Generates what ACLRT_LAUNCH_KERNEL calls: a header for each kernel, and a source that defines them."""

import re
from pathlib import Path

from simulator.frontends.ascendc.cpp.kernel_text import Kernel, including, kernels_in, placed_at

_NUMBER = re.compile(
    r"(const\s+)?((u?int\d+_t|size_t|unsigned|int|long|short|char|bool|float|double|half)\s+)+"
)


def _kernels(source: Path) -> list[Kernel]:
    return [kernel for kernel in kernels_in(source) if not kernel.template_parameters]


def _forms(kernel: Kernel) -> list[tuple[str, str]]:
    """Returns the launcher's parameter and the kernel's argument. The host passes a struct by its address."""
    forms = []
    for index, text in enumerate(kernel.parameters):
        name, kind = f"argument{index}", re.sub(r"\w+$", "", text)
        if "*" in text or "GM_ADDR" in text:
            forms.append((f"void* {name}", f"dojo::Address{{{name}}}"))
        elif _NUMBER.fullmatch(kind):
            forms.append((kind + name, name))
        else:
            forms.append((f"const void* {name}", f"*({kind.replace('&', '')}*){name}"))
    return forms


def _signature(kernel: Kernel, last: str) -> str:
    parameters = ", ".join(["uint32_t blocks", "void* stream", *(each for each, _ in _forms(kernel)), last])
    return f'extern "C" uint32_t aclrtlaunch_{kernel.name}({parameters})'


def launch_headers(source: Path) -> dict[str, str]:
    start = '#pragma once\n#include "acl/acl.h"\n#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel\n'
    return {
        f"aclrtlaunch_{kernel.name}.h": f"{start}{_signature(kernel, 'DOJO_HERE')};\n"
        for kernel in _kernels(source)
    }


def with_launchers(source: Path) -> str:
    """With HAVE_WORKSPACE, the launcher keeps the system's part of the workspace from the kernel."""
    text = including(source) + '#include "kernel_operator.h"\n#include "dojo/operators/kernels.h"\n'
    for kernel in _kernels(source):
        forms = _forms(kernel)
        text += f"{_signature(kernel, 'dojo::Here here')} {{\n"
        for condition, back in (("!defined(HAVE_TILING)", 1), ("defined(HAVE_TILING)", 2)):
            if len(forms) >= back and forms[-back][0].startswith("void*"):
                name = f"argument{len(forms) - back}"
                text += f"#if defined(HAVE_WORKSPACE) && {condition}\n"
                text += f"dojo::whole_workspace = (uint8_t*){name};\n"
                text += f"if ({name}) {name} = AscendC::GetUserWorkspace(dojo::whole_workspace);\n#endif\n"
        pointers = "".join(
            f"argument{index}, " if each.startswith("void*") else "nullptr, "
            for index, (each, _) in enumerate(forms)
        )
        text += placed_at(kernel.line)
        text += f"auto body = [&] {{ {kernel.name}({', '.join(argument for _, argument in forms)}); }};\n"
        text += f"""const void* pointers[] = {{{pointers}nullptr}};
            auto call = [](void* closure) {{ (*static_cast<decltype(body)*>(closure))(); }};
            dojo::run_kernel(blocks, call, &body, pointers, {len(forms)}, here);
            dojo::whole_workspace = nullptr;
            return 0;
        }}\n"""
    return text
