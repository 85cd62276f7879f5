"""What a large C++ program shows while it runs, and the memory that it takes."""

import re

import numpy as np

from simulator.frontends.host import progress

FUNCTIONS = """
#include <unistd.h>
__simt_vf__ void count(__gm__ int32_t* x) {
    for (int round = 0; round < 200; ++round) x[threadIdx.x] += 1, asc_syncthreads();
}
"""
BODY = """
    LocalTensor<int32_t> tile(TPosition::VECOUT, 0, 8);
    if (how == 1) for (int round = 0; round < 100; ++round) Duplicate(tile, round, 8);
    if (how == 2) asc_vf_call<count>(dim3(64), (__gm__ int32_t*)x_at);
"""
HOST = """
    for (int how : {1, 2}) kernel<<<1, nullptr, nullptr>>>(x.device, how);
    usleep(200000);
"""


def test_a_log_shows_progress_in_a_block_in_threads_and_on_the_host(kernel, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    x = np.zeros(64, np.int32)
    outcome = kernel(BODY, before=FUNCTIONS, host=HOST, more=("int how", "0"), arch="dav-3510", x=x)
    assert not outcome.diagnostics and (x == 200).all()
    log = capsys.readouterr().err
    for start in ("", "launch 2, "):
        steps = re.findall(rf"(?m)^{start}kernel: 0 of 1 blocks done, ([\d,]+) steps", log)
        steps = [int(each.replace(",", "")) for each in steps]
        assert len(set(steps)) > 3 and steps == sorted(steps)
    assert log.count("Launches so far: 2.") > 3 and "launch 3, kernel: 1 of 1 blocks done" in log
    assert "\r" not in log


LARGE = """
#include <stdlib.h>
constexpr int kPages = 4096, kStep = 16384;  // 256 MiB of int32_t
__simt_vf__ void mark(__gm__ int32_t* large, int part) { large[(part * 1024 + threadIdx.x) * kStep] += 1; }
"""
LARGE_HOST = """
    size_t bytes = size_t{kPages} * kStep * 4;
    int32_t *device, *host = (int32_t*)calloc(bytes, 1), result[2] = {};
    aclrtMalloc((void**)&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    for (int page = 0; page < kPages; ++page) host[page * kStep] = page;
    aclrtMemcpy(device, bytes, host, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    free(host);
    kernel<<<1, nullptr, nullptr>>>(x.device, (uint8_t*)device);
    FILE* status = fopen("/proc/self/status", "r");
    for (char line[200]; fgets(line, sizeof(line), status);) sscanf(line, "VmHWM: %d", result);
    host = (int32_t*)calloc(bytes, 1);
    aclrtMemcpy(host, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    for (int page = 0; page < kPages; ++page) result[1] += host[page * kStep] == page + 2;
    aclrtMemcpy(x.device, 8, result, 8, ACL_MEMCPY_HOST_TO_DEVICE);
"""


def test_a_program_holds_no_whole_copy_of_a_large_tensor(kernel):
    body = """
        for (int part = 0; large && part < 8; ++part)
            asc_vf_call<mark>(dim3(1024), (__gm__ int32_t*)large, part % 4), PipeBarrier<PIPE_ALL>();
    """
    x, more = np.zeros(2, np.int32), ("GM_ADDR large", "nullptr")
    outcome = kernel(body, before=LARGE, host=LARGE_HOST, more=more, arch="dav-3510", x=x)
    assert not outcome.diagnostics, outcome.text
    assert x[1] == 4096 and 0 < x[0] < 240 << 10  # KiB
