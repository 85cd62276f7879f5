"""`grade run` and `grade build` on C++, with sources as people save them and programs that go wrong."""

import subprocess
import sys

import psutil
import pytest

from simulator.errors import KernelError
from simulator.frontends.ascendc.cpp.toolchain import compiler
from simulator.messages import catalogue

PROGRAM = """\
#include <assert.h>
#include <stdlib.h>
#include <unistd.h>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
int deeper(int n) { return deeper(n + 1) + 1; }  // 7
template <int N>
__global__ __vector__ void fill(GM_ADDR out, int how) {
    GlobalTensor<int32_t> result;
    result.SetGlobalBuffer((__gm__ int32_t*)out);
    LocalTensor<int32_t> tile(TPosition::VECOUT, 0, 8);
    Duplicate(tile, N, 8);  // 13 填充 <<<
    if (how != 1) PipeBarrier<PIPE_ALL>();
    DataCopy(
        result, tile, 8);  // 16
    if (how == 2) *(volatile int*)nullptr = 1;  // 17
    if (how == 3) assert(N < 0);  // 18
    if (how == 4) while (how) continue;  // 19
    if (how == 5) how /= how - 5;  // 20
    if (how == 6) deeper(0);
    if (how == 7) exit(0);
    AscendC::printf("block %d of %d, %.1f\\n", int(GetBlockIdx()), int(GetBlockNum()), half(1.5));
}
int main(int count, char** words) {
    int how = count > 1 ? atoi(words[1]) : 0, host[8];
    uint8_t* device;
    aclrtMalloc((void**)&device, 32, ACL_MEM_MALLOC_HUGE_FIRST);
    if (how == 8 && !fork()) pause();
    fill<VALUE>
        <<<1, nullptr, nullptr>>>(how == 9 ? (uint8_t*)host : device, how);
    if (how == 10) return device[0];  // 32
    if (how == 11) aclrtFree(device);
    aclrtMemcpy(host, 32, device, 32, ACL_MEMCPY_DEVICE_TO_HOST);  // 34
    if (how == 12) throw 1;  // 35
    printf("got %d <<<1>>>(\\n", host[7]);
    return how == 13 ? 42 : 0;
}
"""
NAME = "我的 算子/加 法.asc"
OUTPUT = "block 0 of 1, 1.5\ngot 5 <<<1>>>(\n"


@pytest.fixture
def program(grade):
    text = PROGRAM.replace("\n", "\r\n")
    built = grade(
        "build", "-D", "VALUE=5", "-o", "out/demo.py.bin", NAME, files={NAME: text.encode("utf-8-sig")}
    )
    assert built.returncode == 0, built.stderr
    return lambda *words: grade("run", *words[:-1], "out/demo.py.bin", words[-1])


def test_an_executable_runs_by_itself_and_keeps_its_status(grade, program, tmp_path):
    done = program("--report", "report.html", "13")
    assert (done.returncode, done.stdout) == (42, OUTPUT)
    assert "Duplicate(tile, N, 8)" in (tmp_path / "report.html").read_text(encoding="utf-8")
    alone = grade(
        "run", "run.sh", files={"run.sh": b"\xef\xbb\xbfunset NPU_DOJO_SOCKET\r\nout/demo.py.bin\r\n"}
    )
    assert (alone.returncode, alone.stdout) == (0, OUTPUT) and "No fault found" in alone.stderr
    saved = grade("run", "run.sh", files={"run.sh": "out/demo.py.bin > run.log"})
    assert (saved.stdout, (tmp_path / "run.log").read_text(encoding="utf-8")) == ("", OUTPUT)


def test_every_way_to_go_wrong_has_a_message_and_its_line(grade, program):
    expected = {
        1: ("error[race]", "13 | Duplicate(tile, N, 8);  // 13 填充", "15 | DataCopy(", "SetFlag"),
        2: ("crashed here", "17 |"),
        3: ("assertion failed: N < 0", "18 |"),
        4: ("error[limit-exceeded]", "19 |"),
        5: ("dividing an integer by zero", "20 |"),
        6: ("recursion", " 7 |"),
        7: ("ended in the middle", "30 |"),
        9: ("result does not point to device memory", "15 |"),
        10: ("host uses device memory", "32 |"),
        11: ("not allocated", "34 |"),
        12: ("aborted", "35 |"),
    }
    for how, texts in expected.items():
        done = program(str(how))
        assert done.returncode == 1 and done.stderr.count("error[") == 1, done.stderr
        assert all(text in done.stderr for text in texts), done.stderr
    allowed = program("--allow", "race", "--lang", "zh", "1")
    assert (allowed.returncode, allowed.stdout) == (0, OUTPUT)


def test_no_process_is_left_behind(grade, program, tmp_path):
    assert program("8").returncode == 0
    left = [each for each in psutil.process_iter(["exe"]) if str(tmp_path) in (each.info["exe"] or "")]
    assert not psutil.wait_procs(left, timeout=5)[1]


def test_comments_in_gbk_are_fine(grade):
    done = grade("run", "-DVALUE=5", "a.asc", "1", files={"a.asc": PROGRAM.encode("gbk")})
    assert done.returncode == 1 and "13 | Duplicate(tile, N, 8);" in done.stderr


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("AscendC::Adds(t, t, 1.0, 8);", 1, "conflicting types for parameter 'T' ('float' vs. 'double')"),
        ("Adds(t, 1);", 1, "no matching function for call to 'Adds'"),
        ("AscendC::Addz(t, t, t, 8);", 1, "Addz"),
        ("AscendC::SetCtrlSpr<3, 3>(0);", 1, "only bit 48"),
        ("AscendC::Reg::RegTensor<float> r;", 1, "Reg exists only on the Ascend 950"),
        ("} __simd_vf__ void g() {", 1, "__simd_vf__ exists only on the Ascend 950"),
        ("f<<<1, 32, 0, nullptr>>>(t);", 1, "stream>>> exists only on the Ascend 950"),
        ("AscendC::LoadImageToLocal(t, {});", 3, "does not have LoadImageToLocal"),
        ('#include "hccl/hccl.h"', 3, "does not have hccl/hccl.h"),
    ],
)
def test_a_compile_error_is_one_message_on_its_line(grade, line, status, says):
    text = f'#include "kernel_operator.h"\n__aicore__ void f(AscendC::LocalTensor<float> t) {{\n{line}\n}}\n'
    done = grade("run", "a.asc", files={"a.asc": text})
    assert done.returncode == status and says in done.stderr and f"3 | {line}" in done.stderr
    assert len(done.stderr.splitlines()) < 9


def test_what_is_missing_is_named(grade, tmp_path):
    assert "no source defines main" in grade("run", "a.asc", files={"a.asc": "int f() { return 1; }"}).stderr
    assert "there is no source b.asc" in grade("build", "-o", "x", "b.asc").stderr
    assert grade("build", "-o", "a.asc", "a.asc").returncode == 2 and (tmp_path / "a.asc").exists()
    assert "did not build" in grade("run", subprocess.getoutput("command -v env")).stderr
    done = grade("run", "a.asc", CXX="/no/clang++")
    assert done.returncode == 2 and "/no/clang++" in done.stderr


def test_a_missing_compiler_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(KernelError) as caught:
        compiler.__wrapped__()
    assert "[cpp]" in catalogue().help(caught.value.diagnostic)


CMAKE = """
cmake_minimum_required(VERSION 3.16)
find_package(ASC REQUIRED)
project(two LANGUAGES ASC CXX)
add_library(kernels SHARED kernels.asc)
target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
target_compile_definitions(kernels PRIVATE main=started)
ascendc_compile_definitions(kernels PRIVATE -DVALUE=5)
add_executable(demo main.cpp)
target_link_libraries(demo PRIVATE kernels tiling_api m)
"""
SCRIPT = """
set -e
source /usr/local/Ascend/ascend-toolkit/set_env.sh
source "$ASCEND_TOOLKIT_HOME/set_env.sh"
mkdir -p build && cd build && cmake .. >/dev/null && make >/dev/null
./demo "$1"
"""


def test_a_projects_own_script_and_cmake_file(grade):
    main = "int started(int, char**);\nint main(int count, char** words) { return started(count, words); }"
    files = {"CMakeLists.txt": CMAKE, "run.sh": SCRIPT, "kernels.asc": PROGRAM, "main.cpp": main}
    done = grade("run", "run.sh", "0", files=files)
    assert (done.returncode, done.stdout) == (0, OUTPUT), done.stderr
    broken = grade("run", "run.sh", "0", files={"main.cpp": "int main() {\n    return nothing;\n}"})
    assert broken.returncode == 1 and "2 | return nothing;" in broken.stderr
