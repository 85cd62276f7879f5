"""The tasks of Code Detective, and the layouts in which answers in C++ arrive."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from grader.ci.change import classify_change
from grader.cohort.discovery import discover
from grader.cohort.layouts import Course
from grader.cohort.tree import Tree
from grader.course.challenge import all_challenges
from grader.course.detective import all_tasks, find_gradable, original_name
from grader.course.run import Data

ROOT = "2026/CANN-Code-Detective"
FOLDERS = (
    "01-DivCustom 02-DivBf16Custom 03-CoshCustom 04-DivCustomTemplate 05-MulCustom 06-ReluCustom "
    "07-SigmoidCustom 08-TanhCustom 09-MatmulAddRelu 10-ExpCustom 11-SqrtCustom 12-AbsCustom"
)
TASK = {int(name[:2]): f"Challenge{name}" for name in FOLDERS.split()}

# Each of eight blocks takes one piece through one buffer for each tensor.
BODY = """
#include "kernel_operator.h"
using namespace AscendC;
template <class T>
__aicore__ void Run(GM_ADDR x_at, GM_ADDR y_at, GM_ADDR z_at, int n) {
    GlobalTensor<T> x_gm, y_gm, z_gm;
    x_gm.SetGlobalBuffer((__gm__ T*)x_at + GetBlockIdx() * n);
    y_gm.SetGlobalBuffer((__gm__ T*)y_at + GetBlockIdx() * n);
    z_gm.SetGlobalBuffer((__gm__ T*)z_at + GetBlockIdx() * n);
    LocalTensor<T> x(TPosition::VECCALC, 0, n), y(TPosition::VECCALC, 8192, n);
    LocalTensor<T> z(TPosition::VECCALC, 16384, n);
    DataCopy(x, x_gm, n), DataCopy(y, y_gm, n);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1), wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
    COMPUTE;
    PipeBarrier<PIPE_ALL>();
    DataCopy(z_gm, z, n);
}
"""
MAIN = """
#include "acl/acl.h"
__global__ __vector__ void NAME(GM_ADDR x, GM_ADDR y, GM_ADDR z) { Run<float>(x, y, z, 2048); }
int main() {
    uint8_t* at[3];
    for (auto& each : at) aclrtMalloc((void**)&each, 8 * 2048 * 4, ACL_MEM_MALLOC_HUGE_FIRST);
    NAME<<<8, nullptr, nullptr>>>(POINTERS);
}
"""
HOST = """
#include "register/op_def_registry.h"
#include "op_common/op_host/util/platform_util.h"
#include "../op_kernel/data.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
    if (Ops::Base::GetAivCoreNum(context) != 48 || Ops::Base::GetUbSize(context) != 192 << 10) return 1;
    context->GetTilingData<Piece>()->n = context->GetInputShape(0)->GetStorageShape().GetDim(1);
    SELECT;
    return context->SetBlockDim(8);
}
namespace ops {
struct CLASS : OpDef {
    explicit CLASS(const char* name) : OpDef(name) {
        for (auto* each : {INPUTS}) Input(each).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
        Output("out").DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
        AICore().SetTiling(Tile).AddConfig("ascend910b");
    }
};
OP_ADD(CLASS);
}
"""
ENTRY = """
#include "body.h"
#include "data.h"
PREFIX __global__ __aicore__ void NAME(PARAMETERS, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Piece);
    GET_TILING_DATA(piece, tiling);
    Run<TYPE>(x, SECOND, z, piece.n);
}
"""
KEYS = """
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16)));
"""
SIGMOID = "Muls(x, x, T(-1), n), Exp(y, x, n), Adds(y, y, T(1), n), Reciprocal(z, y, n)"
COSH = "Exp(y, x, n), Muls(x, x, -1.f, n), Exp(x, x, n), Add(z, x, y, n), Muls(z, z, .5f, n)"


def filled(template, **words):
    for word, text in words.items():
        template = template.replace(word, text)
    return template


def program(name, compute="Div(z, x, y, n)"):
    """Form A. With one input, the kernel reads x twice."""
    pointers = "at[0], at[0], at[1]" if name == "cosh_custom" else "at[0], at[1], at[2]"
    return filled(BODY + MAIN, NAME=name, COMPUTE=compute, POINTERS=pointers)


def project(folder, name, compute="Div(z, x, y, n)"):
    """Form B for task 04, with the types in macros. Otherwise form C, with the types in a tiling key."""
    words = {"NAME": name, "CLASS": name.title().replace("_", ""), "COMPUTE": compute}
    if name == "div_custom_template":
        words |= {"INPUTS": '"x", "y"', "PARAMETERS": "GM_ADDR x, GM_ADDR y", "SECOND": "y", "SELECT": ""}
        words |= {"PREFIX": 'extern "C"', "<TYPE>": "<DTYPE_X>"}
        keys = ""
    else:
        words |= {"INPUTS": '"x"', "PARAMETERS": "GM_ADDR x", "SECOND": "x", "<TYPE>": "<T>"}
        words |= {"SELECT": "ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType())"}
        words |= {"PREFIX": "template <typename T>"}
        keys = KEYS
    files = {
        f"op_host/{name}.cpp": filled(HOST, **words),
        f"op_kernel/{name}.cpp": filled(ENTRY, **words),
        "op_kernel/body.h": filled(BODY, **words),
        "op_kernel/data.h": f"struct Piece {{ int n; }};{keys}",
        "tests/ut/op_host/test_tiling.cpp": "#include <gtest/gtest.h>",
        "tests/ut/op_kernel/test_kernel.cpp": f"__global__ void {name}(GM_ADDR x);",
        "tests/ut/op_kernel/data/gen_data.py": f"def {name}(x): pass",
        "examples/test_aclnn.cpp": "int main() {}",
    }
    return {f"{folder}/{path}".lstrip("/"): text for path, text in files.items()}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def under_root(files):
    return {f"{ROOT}/{path}": text for path, text in files.items()}


DIV, MUL = program("div_custom"), program("mul_custom", "Mul(z, x, y, n)")
TEMPLATES = under_root(
    {
        "README.md": "",
        f"{TASK[1]}/README.md": "",
        f"{TASK[1]}/Template/DivCustom/div_custom.asc": program("div_custom", ""),
        f"{TASK[7]}/PR_code/README.md": "",
        **project(f"{TASK[7]}/Template/code_temple", "sigmoid", ""),
        **project(f"{TASK[7]}/Template/code_add", "add", ""),
        f"{TASK[9]}/Template/matmul_add_relu.py": "def matmul_add_relu_kernel(): pass",
    }
)
ANSWERS = under_root(
    {
        f"{TASK[1]}/ada/DivCustom/div_custom.asc": DIV,
        f"{TASK[1]}/ada/DivCustom/run.sh": "",
        f"{TASK[1]}/ada/DivCustom/CMakeLists.txt": "",
        f"{TASK[1]}/only a picture/success.png": "",
        f"{TASK[1]}/PR_code/李雷/answer.cpp": "broken",
        f"{TASK[4]}/ada/DivCustomTemplate/test/main.cpp": "int main() {}",
        **project(f"{TASK[4]}/ada/DivCustomTemplate/custom_op", "div_custom_template"),
        f"{TASK[5]}/bo/mul_custom.asc": MUL,
        **project(f"{TASK[7]}/PR_code/ada/code/challenge07_sigmoidcustom", "sigmoid"),
        **project(f"{TASK[7]}/PR_code/ada_challenge07-sigmoidcustom/code", "sigmoid"),
        **project(f"{TASK[7]}/bo", "sigmoid"),
        f"{TASK[7]}/PR_code/cy.zip": zipped(project("", "sigmoid")),
        **project(f"{TASK[8]}/PR_code/ada/code/challenge07_sigmoidcustom", "tanh"),
        **project(f"{TASK[10]}/PR_code/ada/code_temple", "exp"),
        **project(f"{TASK[10]}/PR_code/ada/code_add", "add"),
        f"{TASK[9]}/ada/matmul_add_relu.py": "",
        f"{TASK[9]}/PR_code/bo/matmul_add_relu.py": "",
    }
)
FOUND = {
    ("ada", "detective01", "div_custom.asc"),
    ("only a picture", "detective01", "invalid-kernel.empty-folder"),
    ("李雷", "detective01", "answer.cpp"),
    ("ada", "detective04", "custom_op"),
    ("bo", "detective05", "mul_custom.asc"),
    ("ada", "detective07", "challenge07_sigmoidcustom"),
    ("ada_challenge07-sigmoidcustom", "detective07", "code"),
    ("bo", "detective07", "bo"),
    ("cy", "detective07", "cy.zip"),
    ("ada", "detective08", "challenge07_sigmoidcustom"),
    ("ada", "detective10", "code_temple"),
    ("ada", None, "usage.no-challenge-fits"),
    ("ada", "challenge09", "matmul_add_relu.py"),
    ("bo", "challenge09", "matmul_add_relu.py"),
}


@pytest.fixture(scope="module")
def course():
    return Course(all_challenges())


def described(entries):
    """Returns each entry's learner, its challenge, and the file to grade or else the problem."""
    found = [
        (
            entry.name,
            entry.challenge and Path(entry.challenge).name.partition("_")[0],
            entry.problem[0] if entry.problem else Path(entry.shown).name,
        )
        for entry in entries
    ]
    assert len(set(found)) == len(found)
    return set(found)


@pytest.fixture
def find(write, course, tmp_path):
    def run(files, below="", course=course):
        (scratch := tmp_path / "scratch").mkdir()
        tree = Tree(write(tmp_path / "class", files) / below, scratch)
        return described(discover(tree, course, None, tmp_path / "out").entries)

    return run


def test_each_task_has_its_id_and_its_folder(command):
    assert {number: original_name(task) for number, task in all_tasks().items()} == TASK
    for number, folder in TASK.items():
        wanted = "challenge09" if number == 9 else f"detective{number:02}"
        assert find_gradable(f"detective{number:02}").id == find_gradable(folder).id == wanted
    assert "detective07" not in command("list", "--json").out
    assert "grade detective07 PATH" in command("start", "detective07").err
    assert command("detective13", ".").status == 2


@pytest.mark.parametrize(("language", "words"), [("en", "8 by 2,048"), ("zh", "8×2,048")])
def test_with_no_path_it_says_what_is_needed(command, language, words):
    outcome = command("detective07", "--lang", language)
    assert outcome.status == 2
    assert words in outcome.out and "op_host" in outcome.err
    assert command("detective01", "--json").codes == ["usage"]


def test_a_task_leaves_the_progress_alone(command, answers):
    command("start", "9")
    script = next(Path().rglob(answers.file))
    script.write_text(answers.right, encoding="utf-8")
    before = command("list", "--json").out
    assert command("detective09", script).status == 0
    assert command("list", "--json").out == before


@pytest.mark.parametrize(
    ("number", "recipe", "slip"),
    [
        (4, lambda x, y: x * (1 / y), lambda x, y: x * y),
        (7, lambda x: 1 / (1 + np.exp(-x)) * (1 + 2**-8), lambda x: 1 / (1.02 + np.exp(-x))),
        (8, lambda x: (np.exp(x) * np.exp(x) - 1) / (np.exp(x) * np.exp(x) + 1), lambda x: np.clip(x, -1, 1)),
        (8, lambda x: (np.exp(x) - np.exp(-x)) / (np.exp(x) + np.exp(-x)), lambda x: np.tanh(1.02 * x)),
        (8, lambda x: 2 / (1 + np.exp(-2 * x)) - 1, np.sign),
        (6, lambda x: x * (x > 0), np.abs),
        (10, np.exp, lambda x: 2.7**x),
        (11, np.sqrt, lambda x: np.sqrt(x + 1e-3)),
        (12, lambda x: np.maximum(x, -x), lambda x: np.maximum(x, 0)),
    ],
)
def test_a_tolerance_admits_a_recipe_that_rounds_at_each_step_and_no_slip(number, recipe, slip):
    for case in all_tasks()[number].cases:
        output = case.arguments[-1]
        for seed in range(10):
            drawn = {k: v.astype(case.name) for k, v in case.inputs(np.random.default_rng(seed)).items()}
            expected = case.reference(Data(**drawn))[output.name]
            allowed = output.tolerance.absolute + output.tolerance.relative * abs(expected)
            fits = [(abs(each(*drawn.values()) - expected) <= allowed).all() for each in (recipe, slip)]
            assert fits == [True, False], case.name


@pytest.mark.parametrize("below", ["", "2026", ROOT])
def test_batch_finds_every_layout_of_the_repository(find, below):
    assert find(TEMPLATES | ANSWERS, below) == FOUND


@pytest.mark.parametrize(
    ("below", "names"),
    [
        (TASK[1], {"ada", "only a picture", "李雷"}),
        (TASK[7], {"ada", "ada_challenge07-sigmoidcustom", "bo", "cy"}),
        (f"{TASK[7]}/PR_code", {"ada", "ada_challenge07-sigmoidcustom", "cy"}),
        (f"{TASK[7]}/bo", {"bo"}),
    ],
)
def test_batch_takes_a_folder_further_down(find, below, names):
    found = find(TEMPLATES | ANSWERS, f"{ROOT}/{below}")
    assert {(name, task) for name, task, _ in found} == {(name, f"detective{below[9:11]}") for name in names}


def test_ci_finds_the_same_and_names_a_changed_template(write, course, tmp_path):
    files, scratch = TEMPLATES | ANSWERS, tmp_path / "scratch"
    scratch.mkdir()
    tree, gone = Tree(write(tmp_path / "repo", files), scratch), f"{ROOT}/{TASK[12]}/PR_code/ada"

    def change(paths):
        return classify_change(list(paths), list(files), tree, course, tmp_path / "out")

    answered = change([*ANSWERS, f"{gone}/op_host/abs.cpp"])
    assert (described(answered.entries), answered.removed) == (FOUND, [gone])
    edited = change(TEMPLATES)
    assert not edited.grades
    assert [(entry.id, entry.problem[0]) for entry in edited.entries] == [
        (f"{ROOT}/{TASK[number]}/Template", "usage.task-template") for number in (1, 7, 9)
    ]


def test_tasks_are_not_taken_for_our_challenges_of_the_same_number(find, answers):
    files = {
        **project("submissions/detective07/ada", "sigmoid"),
        **project("submissions/challenge07/bo", "sigmoid"),
        "submissions/challenge01/cy.asc": DIV,
        "submissions/detective09/di/op_kernel/k.py": answers.right,
    }
    assert find(files) == {
        ("ada", "detective07", "ada"),
        ("bo", "challenge07", "invalid-kernel.empty-folder"),
        ("bo", "detective07", "usage.other-answer"),
        ("cy", "detective01", "usage.other-answer"),
        ("di", "challenge09", "k.py"),
    }


def test_a_class_that_files_nothing_is_sorted_by_its_code(find):
    files = {
        f"ada/{TASK[1]}/DivCustom/div_custom.asc": DIV,
        **project(f"ada/{TASK[7]}", "sigmoid"),
        "bo.asc": MUL,
        **project("cy", "tanh"),
        "di/mul_custom.asc.txt": MUL,
        "detective007/div_custom.asc": DIV,
        "ed/pasted.txt": DIV,
    }
    assert find(files) >= {
        ("ada", "detective01", "div_custom.asc"),
        ("ada", "detective07", TASK[7]),
        ("bo", "detective05", "bo.asc"),
        ("cy", "detective08", "cy"),
        ("di", "detective05", "mul_custom.asc.txt"),
        ("detective007", "detective01", "div_custom.asc"),
        ("ed", None, "usage.not-source"),
    }


def test_a_challenge_in_cpp_is_found_as_a_file_a_notebook_or_a_workspace(find, write, tmp_path):
    manifest = 'format = 2\ntitle = "T"\ndialect = "cpp"\nchip = "atlas_a2"\nkernel = "div_custom"\n'
    skeleton = "__global__ void div_custom(GM_ADDR x) {}\n"
    answer = skeleton.replace("{}", "{ work(); }")
    own = {"challenge.toml": f'{manifest}file = "div_custom.asc"', "div_custom.asc": skeleton}
    write(tmp_path / "course/challenges/challenge77_divide", own | {"hints.toml": ""})
    cells = [{"cell_type": "code", "source": [f"%%grade challenge77\n{answer}"]}]
    files = {
        "ada/div_custom.asc": skeleton,
        "ada/div_custom (1).asc": answer,
        "bo.ipynb": json.dumps({"cells": cells}),
        "cy/challenge77/div_custom.asc": answer,
        "cy/challenge77/check.py": "def div_custom(): pass",
        "di/div_custom.asc": DIV,
    }
    course = Course([each for each in all_challenges(tmp_path / "course") if each.number in (9, 77)])
    assert find(files, course=course) == {
        ("ada", "challenge77", "div_custom (1).asc"),
        ("bo", "challenge77", "bo.ipynb"),
        ("cy", "challenge77", "div_custom.asc"),
        ("di", "detective01", "div_custom.asc"),
    }


@pytest.mark.slow
@pytest.mark.needs("ziglang")
def test_a_pull_request_with_all_three_forms_is_graded(git, command):
    git.commit(TEMPLATES)
    git("switch", "-c", "change")
    loop = (  # Over all the elements, it would come near the time limit.
        "Div(z, x, y, n); PipeBarrier<PIPE_ALL>();"
        "for (int i = 0; i < n / 2; ++i) z.SetValue(i, x.GetValue(i) / y.GetValue(i))"
    )
    programs = {
        f"{TASK[1]}/a": DIV,
        f"{TASK[1]}/swapped": program("div_custom", "Div(z, y, x, n)"),
        f"{TASK[1]}/scalar": program("div_custom", loop),
        f"{TASK[3]}/by exp": program("cosh_custom", COSH),
        f"{TASK[3]}/by cosh": program("cosh_custom", "Cosh(z, x, y.template ReinterpretCast<uint8_t>(), n)"),
    }
    files = {f"{folder}/answer.asc": text for folder, text in programs.items()}
    files |= project(f"{TASK[4]}/b/DivCustomTemplate/custom_op", "div_custom_template")
    files |= project(f"{TASK[7]}/PR_code/c/code/sigmoidcustom", "sigmoid", SIGMOID)
    files |= project(f"{TASK[7]}/PR_code/too long/code", "sigmoid", SIGMOID.replace("y, n)", "y, 2 * n)"))
    git.commit(under_root(files))

    outcome = command("ci", "--base", "main", "--json")
    assert {result["name"]: result["mistake"] for result in outcome.json if result["name"] != "too long"} == {
        **dict.fromkeys(("a", "by exp", "b", "c")),
        "swapped": "wrong-result.known-cause:swapped",
        "scalar": "requirement-unmet.scalar-loop",
        "by cosh": "requirement-unmet.own",
    }
    assert not any(result["identical"] for result in outcome.json)
    line = BODY[: BODY.index("COMPUTE")].count("\n") + 1
    assert f"::error file={ROOT}/{TASK[7]}/PR_code/too long/code/op_kernel/body.h,line={line}," in outcome.err
