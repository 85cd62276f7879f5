"""Every way to simulate limits BLAS to one thread, and then restores the caller's setting."""

import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import grader
from grader.files.paths import CONTENT
from grader.testing import assert_passes
from simulator.compiler import execution
from simulator.frontends import tla
from simulator.frontends.host.blas import one_blas_thread
from simulator.frontends.tla.host.compiling import compile as compile_tla
from simulator.frontends.tla.host.tensors import from_dlpack

BLAS = ThreadpoolController().select(user_api="blas")
SOLUTION = CONTENT / "solutions/challenge01_vector_add"
pytestmark = pytest.mark.skipif(not BLAS.info(), reason="threadpoolctl cannot control this NumPy's BLAS")


def threads():
    return {library["num_threads"] for library in BLAS.info()}


@pytest.fixture
def seen(monkeypatch):
    """The numbers of threads with which the machine ran, for a caller who has asked for three."""
    seen = set()

    def run(*arguments, **options):
        seen.update(threads())
        return execution.run(*arguments, **options)

    for module in ("grader.judging.case_runner", "simulator.frontends.host.launching"):
        monkeypatch.setattr(f"{module}.run", run)
    with BLAS.limit(limits=3):
        yield seen


@tla.kernel
def store(gm_x: tla.Tensor, index: tla.Int32):
    gm_x[index] = 1.0


def host_launch():
    arguments = (from_dlpack(np.zeros(8, np.float32), layout_tag=tla.arch.RowMajor), tla.Int32(0))
    compile_tla(store, *arguments)(*arguments, block_num=1)


CALLS = {
    "simulate": lambda: grader.simulate(store, np.zeros(8, np.float32), 0),
    "a launch that raises": lambda: grader.simulate(store, np.zeros(8, np.float32), 99),
    "host launch": host_launch,
    "grade": lambda: grader.grade(1, SOLUTION),
    "assert_passes": lambda: assert_passes(1, SOLUTION),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_uses_one_thread_and_restores_the_setting(seen, name):
    CALLS[name]()
    assert (seen, threads()) == ({1}, {3})


def test_the_limit_lasts_until_the_last_of_two_overlapping_simulations_ends(seen):
    first, second = one_blas_thread(), one_blas_thread()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert threads() == {1}
    assert threads() == {3}


def test_the_command_gets_one_thread_without_loading_threadpoolctl(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    code = f"""if True:
        import sys
        from grader.cli import main
        assert main(["1", {str(SOLUTION)!r}]) == 0 and "threadpoolctl" not in sys.modules
        from threadpoolctl import threadpool_info
        for each in threadpool_info():
            assert each["num_threads"] == 1 or each["internal_api"] != "openblas"
    """
    subprocess.run([sys.executable, "-c", code], cwd=CONTENT, check=True)
