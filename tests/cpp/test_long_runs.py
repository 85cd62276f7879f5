"""What a large C++ program shows while it runs."""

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
