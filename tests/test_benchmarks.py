"""The benchmarks' kernels still follow the languages' rules. Nothing is timed here."""

from importlib import import_module
from pathlib import Path

import pytest

from simulator.compiler.ir.verify import verify
from simulator.frontends import stage


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # so that their setting it is undone
    return import_module


def test_the_kernel_of_every_published_timing_compiles(benchmark_module):
    rows = [row for family in benchmark_module("cycles").FAMILIES.values() for row in family]
    assert rows
    for row in rows:
        verify(stage(*row.ours[:3]))


@pytest.mark.parametrize(("name", "size"), [("matmul_add_relu", 256), ("gather", 5000), ("doubling", 3)])
def test_a_timed_workload_is_right(benchmark_module, name, size):
    workload = getattr(benchmark_module("workloads"), name)(size)
    assert not workload.launch().diagnostics
    assert workload.is_right()
