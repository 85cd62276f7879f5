"""`--vendor`: the real compiler's verdict on our solutions, on submissions and on live kernels."""

import json
import runpy
import sys
from importlib import metadata

import pytest

from grader.cli import main
from grader.course.challenge import all_challenges, find_challenge
from grader.runners.vendor import Job, live_job, submission_jobs
from simulator.compiler.ir.arguments import ConstantSpec, ScalarSpec, dense_tensor
from simulator.frontends.host import names

MATMUL = find_challenge("9")
SCRIPT = """\
import dataclasses
import catlass.tla as tla
from catlass.params import MemType
import tiling_helpers

@dataclasses.dataclass(frozen=True)
class Tiling:
    length: int

TILING, PIPE, ONE = Tiling(4), tla.arch.MTE2, tla.Int32(1)

def build(space):
    @tla.kernel
    def kernel(out: tla.Tensor, n: int, dtype: tla.Constexpr):
        tla.allocate(tiling_helpers.SIZE, dtype, space, 32)
        with tla.vector():
            tiling_helpers.count(out, TILING.length + n + ONE)
            tla.pipe_barrier(PIPE)
            with tla.vec.func():
                tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
    return kernel

kernel = build(tla.AddressSpace.ub)
"""
HELPERS = """\
import catlass.tla as tla
SIZE = 64

@tla.jit
def count(out, n):
    for i in range(n):
        out[i] = i
"""


def test_the_vendor_compiles_every_solution(vendor):
    challenges = [challenge for challenge in all_challenges() if challenge.dialect == "tla"]
    jobs = [job for challenge in challenges for job in submission_jobs(challenge, challenge.solution())]
    assert len(jobs) >= len(challenges) > 0
    answers = zip(jobs, vendor(jobs), strict=True)
    assert not [(job.file, job.cases, answer) for job, answer in answers if answer]


def test_a_kernel_that_only_the_vendor_rejects_fails(vendor, tmp_path, capsys):
    file = tmp_path / "我的 kernel.py"
    first = "import catlass.tla\nassert not hasattr(catlass.tla, 'BaseDSL'), 'the real one'\n"
    file.write_text(first + MATMUL.solution().text.replace("from __future__", "#"), encoding="utf-8")
    assert main(["9", str(file), "--vendor", "--json"]) == 1
    verdict = json.loads(capsys.readouterr().out)
    (diagnostic,) = verdict["diagnostics"]
    assert not verdict["passed"]
    assert diagnostic["code"] == "invalid-kernel"
    assert "the real one" in diagnostic["message"]


def test_each_stage_is_named_and_a_crash_spoils_no_other_job(vendor):
    def job(line, before=""):
        text = f"import catlass.tla as tla\n{before}\n@tla.kernel\ndef k(o: tla.Tensor):\n    {line}\n"
        return Job("k", (dense_tensor("i32", "RowMajor", (8,)),), "k.py", text)

    traced, passed, crashed, fine = vendor(
        [
            job("o[0] = o[1] / 2"),
            job("tla.allocate(249 * 1024, tla.Int8, tla.AddressSpace.ub, 32)"),
            job("pass", "import os; os._exit(7)"),
            job("o[0] = 1", "print('noise')"),
        ]
    )
    assert (traced.key, traced.location) == ("invalid-kernel.vendor-tracer", (("k.py", 5),))
    assert passed.key == "invalid-kernel.vendor-passes"
    assert (crashed.key, crashed.fields) == ("invalid-kernel.vendor-crashed", {"status": 7})
    assert fine is None


def test_a_live_kernel_travels_with_what_the_script_has_set(vendor, tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    (tmp_path / "tiling_helpers.py").write_text(HELPERS, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    names.install()
    script = runpy.run_path(str(tmp_path / "script.py"))
    specs = [dense_tensor("i32", "RowMajor", (16,)), ScalarSpec("i32"), ConstantSpec(script["tla"].Float32)]
    small = live_job(script["kernel"], specs)
    sys.modules["tiling_helpers"].SIZE = 64 * 1024
    large = live_job(script["kernel"], specs)
    del sys.modules["tiling_helpers"]
    fits, overflows = vendor([small, large])
    assert fits is None
    assert overflows.key == "invalid-kernel.vendor-passes"


@pytest.mark.parametrize(("found", "words"), [(None, "not installed"), ("1.0.0", "version 1.0.0")])
def test_without_the_package_the_message_says_how_to_get_it(monkeypatch, capsys, found, words):
    def version(name):
        if found is None:
            raise metadata.PackageNotFoundError(name)
        return found

    monkeypatch.setattr(metadata, "version", version)
    assert main(["9", str(MATMUL.solution_folder), "--vendor"]) == 2
    message = " ".join(capsys.readouterr().err.split())
    assert words in message
    assert "pip install ascend-catlass-dsl==2.1.0" in message
