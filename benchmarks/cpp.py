"""Times C++: an edit against clang on the host code alone, and a long loop against the same loop in `asc`.

Times are processor seconds of whole commands, their children included. Each figure is a median of turns.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from simulator.frontends.ascendc.cpp.toolchain import compiler

GRADE_RUN = [sys.executable, "-m", "grader", "run"]
TURNS, SHORT, LONG = 5, 100, 5100
KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void twice(GM_ADDR at, int tiles) {
    GlobalTensor<float> x;
    x.SetGlobalBuffer((__gm__ float*)at);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> first;
    TQue<TPosition::VECOUT, 2> second;
    pipe.InitBuffer(first, 2, 1024);
    pipe.InitBuffer(second, 2, 1024);
    for (int i = 0; i < tiles; ++i) {
        auto a = first.AllocTensor<float>();
        DataCopy(a, x[i * 256], 256);
        first.EnQue(a);
        a = first.DeQue<float>();
        auto b = second.AllocTensor<float>();
        Add(b, a, a, 256);
        second.EnQue(b);
        first.FreeTensor(a);
        b = second.DeQue<float>();
        DataCopy(x[i * 256], b, 256);
        second.FreeTensor(b);
    }
}
"""
HOST = """
#include <iostream>
#include <string>
#include <vector>
int main(int, char** words) {
    int tiles = std::stoi(words[1]);
    std::vector<float> x(tiles * 256, EDIT);
    WORK
    std::cout << x.back() << std::endl;
    return x.back() != 2 * EDIT;
}
"""
WORK = """
    uint8_t* at;
    aclrtMalloc((void**)&at, tiles * 1024, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(at, tiles * 1024, x.data(), tiles * 1024, ACL_MEMCPY_HOST_TO_DEVICE);
    twice<<<1, nullptr, nullptr>>>(at, tiles);
    aclrtMemcpy(x.data(), tiles * 1024, at, tiles * 1024, ACL_MEMCPY_DEVICE_TO_HOST);
"""
IN_PYTHON = """
import sys
import asc
import numpy as np

@asc.jit
def twice(at: asc.GlobalAddress, tiles: int):
    x = asc.GlobalTensor()
    x.set_global_buffer(at)
    pipe, first, second = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(first, 2, 1024)
    pipe.init_buffer(second, 2, 1024)
    for i in range(tiles):
        a = first.alloc_tensor(asc.float32)
        asc.data_copy(a, x[i * 256 :], 256)
        first.enque(a)
        a = first.deque(asc.float32)
        b = second.alloc_tensor(asc.float32)
        asc.add(b, a, a, 256)
        second.enque(b)
        first.free_tensor(a)
        b = second.deque(asc.float32)
        asc.data_copy(x[i * 256 :], b, 256)
        second.free_tensor(b)

x = np.ones(int(sys.argv[1]) * 256, np.float32)
twice[1](x, int(sys.argv[1]))
assert (x == 2).all()
"""
CALLS_IN_A_ROUND = 11


def seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(folder: Path) -> bool:
    whole, host, script = folder / "whole.asc", folder / "host.cpp", folder / "twice.py"
    script.write_text(IN_PYTHON, encoding="utf-8")
    edits, loops = [], []
    for turn in range(TURNS + 1):
        edited = f"// {folder}\n" + HOST.replace("EDIT", str(turn + 1))
        whole.write_text(f'#include "acl/acl.h"\n{KERNEL}{edited.replace("WORK", WORK)}', encoding="utf-8")
        host.write_text(edited.replace("WORK", ""), encoding="utf-8")
        ours = seconds(*GRADE_RUN, whole, 8)
        edits.append((ours, seconds(*compiler(), "-fno-sanitize=undefined", host, "-o", folder / "host")))
        loops.append(
            [seconds(*GRADE_RUN, each, LONG) - seconds(*GRADE_RUN, each, SHORT) for each in (whole, script)]
        )
    del edits[0], loops[0]  # The first turn may have built the libraries.
    ours, clang = (median(each) for each in zip(*edits, strict=True))
    share, ratio = median(a / (2 * b + 1) for a, b in edits), median(a / b for a, b in loops)
    cpp, asc = (median(each) * 1e6 / (LONG - SHORT) / CALLS_IN_A_ROUND for each in zip(*loops, strict=True))
    print(f"After an edit: {ours:.2f} s; clang alone: {clang:.2f} s; over twice that plus 1 s: {share:.2f}")
    print(f"Each call of a long loop: {cpp:.1f} µs; in asc: {asc:.1f} µs; ratio {ratio:.2f}")
    return share <= 1 and ratio <= 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
