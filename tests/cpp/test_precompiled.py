"""Grading starts from precompiled headers. A source must mean the same as without them."""

import pytest

from simulator.frontends.ascendc.cpp.build import Settings, build
from simulator.frontends.ascendc.cpp.precompiling import headers_for
from simulator.frontends.ascendc.cpp.prepared import precompiled_for
from simulator.frontends.ascendc.cpp.session import run_command

OURS = '#include "kernel_operator.h"\n'
HEADERS = {
    "data.h": "#ifndef DATA_H\n#define DATA_H\n#include <cstdint>\nstruct Data {\n int n;\n};\n#endif // x\n",
    "body.h": f'#pragma once\n#include "body.h"\n{OURS}using namespace AscendC;\n',
    "release.h": "#ifndef NDEBUG\n#define NDEBUG\n#endif\n",
    "pipe.h": "AscendC::TPipe* pipe;\n",
}


@pytest.mark.parametrize(
    ("text", "is_precompiled"),
    [
        (f'// #define NDEBUG\n#include <vector>\n#include "acl/acl.h"\n{OURS}#define NDEBUG', True),
        (f'#include "data.h"\n{OURS}', True),
        ('#include "body.h"', True),
        (f'#include "kernel_tiling/kernel_tiling.h"\nAscendC::tiling::TCubeTiling cube;\n{OURS}', True),
        (f"/*\n{OURS}*/", False),
        (f"#define NDEBUG\n{OURS}", False),
        (f"#undef likely\n{OURS}", False),
        (f"#if 0\n{OURS}#endif", False),
        (f'extern "C" {{\n{OURS}}}', False),
        (f"using namespace AscendC;\n{OURS}", False),
        *((f'#include "{name}"\n{OURS}', False) for name in ("release.h", "pipe.h", "elsewhere.h")),
    ],
)
def test_headers_are_precompiled_only_if_nothing_before_them_could_tell(tmp_path, text, is_precompiled):
    for name, content in {**HEADERS, "a.asc": text}.items():
        (tmp_path / name).write_text(content)
    assert bool(headers_for(tmp_path / "a.asc")) == is_precompiled


@pytest.mark.slow
@pytest.mark.needs("ziglang")
def test_macros_before_the_include_keep_their_meaning_when_graded(tmp_path):
    (source := tmp_path / "a.asc").write_text(
        "#define NDEBUG\n#define ASSERT(x)\n#define UNUSED(x) (void)x\n#define FIELDS 3\n#define MORE 4\n"
        f"{OURS}int main() {{ assert(false); ASSERT(false); UNUSED(0); return FIELDS + MORE; }}\n"
    )
    assert run_command([str(build([source], Settings(precompiled=precompiled_for)))]) == 7
