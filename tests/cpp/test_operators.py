"""Operator projects, and the other launches that have no `<<<>>>`."""

import numpy as np
import pytest

HOST = """
    #include "register/op_def_registry.h"
    #include "register/tilingdata_base.h"
    #include "../op_kernel/keys.h"
    namespace optiling {
    BEGIN_TILING_DATA_DEF(ShiftData)
    TILING_DATA_FIELD_DEF(uint8_t, unused);
    TILING_DATA_FIELD_DEF(float, shift);
    TILING_DATA_FIELD_DEF_ARR(int64_t, 2, sizes);
    END_TILING_DATA_DEF;
    REGISTER_TILING_DATA_CLASS(ShiftBy, ShiftData)
    static ge::graphStatus Shift(gert::TilingContext* context) {
        ShiftData data;
        auto* list = context->GetAttrs()->GetListInt(1);
        int64_t sizes[] = {0, context->GetInputShape(0)->GetStorageShape().GetShapeSize() / 2};
        data.set_shift(*context->GetAttrs()->GetFloat(0)), data.set_sizes(sizes);
        auto* raw = context->GetRawTilingData();
        data.SaveToBuffer(raw->GetData(), raw->GetCapacity()), raw->SetDataSize(data.GetDataSize());
        context->SetBlockDim(2);
        context->SetTilingKey(list->GetData()[list->GetSize() - 1]);  // the key
        context->GetWorkspaceSizes(1)[0] = (16 << 20) + 128;
        return ge::GRAPH_SUCCESS;
    }
    static ge::graphStatus Fill(gert::TilingContext* context) {
        context->GetTilingData<FillData>()->count = context->GetOutputShape(0)->GetOriginShape()[0];
        ASCENDC_TPL_SEL_PARAM(context, context->GetOutputDesc(0)->GetDataType(), 7, true);
        return context->SetBlockDim(1);
    }
    IMPL_OP_OPTILING(Fill).Tiling(Fill);
    }
    namespace ops {
    struct ShiftBy : OpDef {
        explicit ShiftBy(const char* name) : OpDef(name) {
            Input("x").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
            Output("y").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
            Attr("shift").Float();
            Attr("keys").ListInt();
            AICore().SetTiling(optiling::Shift).AddConfig("ascend910b");
        }
    };
    struct Fill : OpDef {
        explicit Fill(const char* name) : OpDef(name) {
            Output("y").DataTypeList({ge::DT_FLOAT16, ge::DT_FLOAT});
        }
    };
    OP_ADD(ShiftBy);
    OP_ADD(Fill);
    }
"""
KEYS = """
    #include "ascendc/host_api/tiling/template_argument.h"
    struct FillData { int count; };
    ASCENDC_TPL_ARGS_DECL(Fill, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT16, C_DT_FLOAT, ASCENDC_TPL_OUTPUT(0)),
        ASCENDC_TPL_UINT_DECL(VALUE, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 7),
        ASCENDC_TPL_BOOL_DECL(NEGATE, 0, 1),);
    ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT16, C_DT_FLOAT),
        ASCENDC_TPL_UINT_SEL(VALUE, ASCENDC_TPL_UI_LIST, 3, 7), ASCENDC_TPL_BOOL_SEL(NEGATE, 0, 1),),);
    static_assert(GET_TPL_TILING_KEY(C_DT_FLOAT16, 7, 1) == (1 | 3 << 8 | 1 << 12));
"""
FILL = """
    #include "kernel_operator.h"
    #include "keys.h"
    template <typename T, int VALUE, bool NEGATE>
    __global__ __aicore__ void fill(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
        REGISTER_TILING_DEFAULT(FillData);
        GET_TILING_DATA(data, tiling);
        for (int i = 0; i < data.count; ++i) ((__gm__ T*)y)[i] = NEGATE ? -VALUE : VALUE;
    }
"""
# The class has one name, and other members for each type.
SHIFT = """
    #include "kernel_operator.h"
    using namespace AscendC;
    struct Shifter {
        GlobalTensor<DTYPE_X> x, y, spare;
        __aicore__ void Run(GM_ADDR from, GM_ADDR to, GM_ADDR workspace, int count, float shift) {
            x.SetGlobalBuffer((__gm__ DTYPE_X*)from + GetBlockIdx() * count);
            y.SetGlobalBuffer((__gm__ DTYPE_Y*)to + GetBlockIdx() * count);
            spare.SetGlobalBuffer((__gm__ DTYPE_Y*)GetUserWorkspace(workspace) + GetBlockIdx() * count);
            LocalTensor<DTYPE_X> tile(TPosition::VECCALC, 0, count);
            DataCopy(tile, x, count), PipeBarrier<PIPE_ALL>();
            Adds(tile, tile, DTYPE_X(shift), count), PipeBarrier<PIPE_ALL>();
            DataCopy(y, tile, count), DataCopy(spare, tile, count);
        }
    };
    extern "C" __global__ __aicore__ void shift_by(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
        GET_TILING_DATA(data, tiling);
        if constexpr (TILING_KEY_IS(5)) Shifter().Run(x, y, workspace, data.sizes[1], data.shift);
    }
"""
MAIN = """
    #include <stdio.h>
    #include <stdlib.h>
    #include "aclnn_fill.h"
    #include "aclnn_shift_by.h"
    template <class T>
    void run(aclDataType type, int64_t key, const char* file) {
        T host[32];
        int64_t size = 32, few = 3, keys[] = {0, key};
        for (int i = 0; i < 32; ++i) host[i] = i;
        void *x, *y, *workspace;
        aclrtMalloc(&x, sizeof(host), {}), aclrtMalloc(&y, sizeof(host), {});
        aclrtMemcpy(x, sizeof(host), host, sizeof(host), ACL_MEMCPY_HOST_TO_DEVICE);
        auto tensor = [&](void* at, int64_t* n) {
            return aclCreateTensor(n, 1, type, nullptr, 0, ACL_FORMAT_ND, n, 1, at);
        };
        uint64_t bytes;
        aclOpExecutor* executor;
        auto* list = aclCreateIntArray(keys, 2);
        aclnnShiftByGetWorkspaceSize(tensor(x, &size), 0.5, list, tensor(y, &size), &bytes, &executor);
        aclrtMalloc(&workspace, bytes, {});
        aclnnShiftBy(workspace, bytes, executor, nullptr);
        aclnnFillGetWorkspaceSize(tensor(y, &few), &bytes, &executor);
        aclnnFill(nullptr, bytes, executor, nullptr);
        aclrtMemcpy(host, sizeof(host), y, sizeof(host), ACL_MEMCPY_DEVICE_TO_HOST);
        fwrite(host, 1, sizeof(host), fopen(file, "wb"));
    }
    int main(int, char** words) {
        run<half>(aclDataType(atoi(words[1])), atoi(words[2]), "float16.bin");
        run<float>(ACL_FLOAT, 5, "float32.bin");
    }
"""
PROJECT = {
    "op/op_host/host.cpp": HOST,
    "op/op_kernel/keys.h": KEYS,
    "op/op_kernel/fill.cpp": FILL,
    "op/op_kernel/shift_by.cpp": SHIFT,
    "main.cpp": MAIN,
    "op/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(ops)
        find_package(ASC REQUIRED)
        npu_op_package(mine TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
        npu_op_code_gen(SRC op_host/host.cpp PACKAGE mine OUT_DIR ${ASCEND_AUTOGEN_PATH})
        npu_op_library(cust_optiling TILING op_host/host.cpp)
        npu_op_kernel_sources(kernels KERNEL_DIR ./)
        npu_op_kernel_library(kernels SRC_BASE op_kernel TILING_LIBRARY cust_optiling)
        npu_op_package_add(mine LIBRARY cust_optiling kernels)
    """,
    "run.sh": """
        set -e
        cmake -S op -B build && cmake --build build --target package
        build/custom_opp*.run --install-path="$PWD"
        api=vendors/mine/op_api
        g++ -I$api/include -L$api/lib main.cpp -lcust_opapi -lnnopbase -o linked
        ./linked 1 5
    """,
}


def test_an_operator_project_runs_by_its_own_script_and_as_a_folder(grade, tmp_path):
    done = grade("run", "run.sh", files=PROJECT)
    assert done.returncode == 0, done.stdout + done.stderr
    expected = np.where(np.arange(32) < 3, -7, np.arange(32) + 0.5)
    for name in ("float16", "float32"):
        assert np.array_equal(np.fromfile(tmp_path / f"{name}.bin", name), expected)

    assert grade("build", "-o", "built", "op", "main.cpp").returncode == 0
    for words, texts in {
        ("1", "6"): ("no kernel has the tiling key 6", "// the key"),
        ("3", "5"): ("x DT_INT32, y DT_INT32", "aclnnShiftByGetWorkspaceSize("),
    }.items():
        done = grade("run", "built", *words)
        assert done.returncode and all(text in done.stdout + done.stderr for text in texts)


@pytest.mark.parametrize(
    ("units", "options", "chip"),
    [
        ("ascend950", "", "dav-3510"),
        ("ascend910b ascend950", "", "dav-2201"),
        ("ascend910b ascend950", "-DCMAKE_ASC_ARCHITECTURES=dav-3510", "dav-3510"),
    ],
)
def test_a_projects_compute_unit_picks_the_chip_and_its_options(grade, tmp_path, units, options, chip):
    lists = PROJECT["op/CMakeLists.txt"].replace(
        "project(ops)", f"project(ops)\nset(ASCEND_COMPUTE_UNIT {units})"
    )
    lists += "npu_op_kernel_options(kernels ALL COMPUTE_UNIT Ascend950 OPTIONS -DONLY_THERE)\n"
    files = PROJECT | {"op/CMakeLists.txt": lists, "run.sh": f"cmake -S op -B build {options}"}
    assert grade("run", "run.sh", files=files).returncode == 0
    recipe = (tmp_path / "build/operators.txt").read_text(encoding="utf-8")
    assert f"architecture {chip}" in recipe and ("ONLY_THERE" in recipe) == (chip == "dav-3510")


def test_a_folder_that_is_no_project_is_named(grade):
    done = grade("build", "-o", "built", "op", files={"op/op_kernel/fill.cpp": FILL})
    assert done.returncode and "op_host" in done.stderr


def test_cpu_debugging_and_generated_launchers_start_a_kernel(grade):
    kernel = """
        #include "kernel_operator.h"
        #include "step.h"
        extern "C" __global__ __aicore__ void advance(GM_ADDR x, uint32_t times, Step step) {
            *(__gm__ int*)x += times * step.size + (TILING_KEY_IS(2) ? 100 : 0);
        }
    """
    main = """
        #include "aclrtlaunch_advance.h"
        #include "step.h"
        #include "tikicpulib.h"
        extern "C" void advance(GM_ADDR x, uint32_t times, Step step);
        int main() {
            auto* x = (uint8_t*)AscendC::GmAlloc(4);
            Step step{3};
            *(int*)x = 1;
            ACLRT_LAUNCH_KERNEL(advance)(1, nullptr, x, 2, &step);
            ICPU_SET_TILING_KEY(2);
            ICPU_RUN_KF(advance, 1, x, 10, step);
            printf("x is %d\\n", *(int*)x);
        }
    """
    files = {"kernel.cpp": kernel, "main.cpp": main, "step.h": "struct Step { int size; };"}
    done = grade("build", "-o", "built", "main.cpp", "kernel.cpp", files=files)
    assert done.returncode == 0, done.stderr
    assert "x is 137" in grade("run", "built").stdout
