"""Imports point down, and what the child process loads stays light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = [
    ("grader",),
    ("simulator.host", "simulator.ir"),  # released import paths
    ("simulator.views",),
    ("simulator.frontends",),
    ("simulator.compiler",),
    ("simulator.machine",),
    ("simulator.trace",),
    ("simulator.isa",),
    ("simulator.errors",),
    ("simulator.messages",),
    ("simulator.diagnostics",),
]
SOURCES = sorted(path for package in ("grader", "simulator") for path in (ROOT / package).rglob("*.py"))


def layer_of(module):
    return next(
        (
            depth
            for depth, names in enumerate(LAYERS)
            for name in names
            if f"{module}.".startswith(f"{name}.")
        ),
        None,
    )


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            yield from (".".join(filter(None, (*base, node.module, alias.name))) for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in SOURCES:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        own = layer_of(module)
        assert own is not None or module == "simulator.__init__", f"{module} is in no layer"
        depths = {name: layer_of(name) for name in imports_of(path)}
        upward += [
            (module, name) for name, depth in depths.items() if depth is not None and depth < (own or 0)
        ]
    assert not upward


def test_no_modules_import_each_other_even_for_types():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in SOURCES
    }
    graph = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imports_of(path)} - {module}
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= set(paths)  # It raises on a cycle, and names it.


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import grader.runners.child; grader.runners.child.preload('tla')", {"numpy"}),
        # The child must be under way before the parent pays for NumPy.
        ("import grader.cli.commands.grade", {"numpy"}),
        (
            "from grader.cli import main; assert main(['9', 'solutions/challenge09_matmul_add_relu']) == 0",
            {"ml_dtypes", "torch", "IPython", "nbformat"},
        ),
    ],
)
def test_slow_modules_load_only_when_needed(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert "grader" in loaded
    assert not unwanted.intersection(loaded)
