"""The meaning of Ascend C's calls does not depend on the Python front end."""

import subprocess
import sys

IMPORT_ALL = """
import importlib, pkgutil, sys
from simulator.frontends.ascendc import semantics
for module in pkgutil.iter_modules(semantics.__path__, f"{semantics.__name__}."):
    importlib.import_module(module.name)
print(*sys.modules)
"""


def test_the_semantics_load_without_the_python_front_end():
    done = subprocess.run([sys.executable, "-c", IMPORT_ALL], capture_output=True, text=True, check=True)
    loaded = done.stdout.split()
    assert "simulator.frontends.ascendc.semantics.queues" in loaded
    assert "simulator.frontends.ascendc.python" not in loaded
    assert "simulator.compiler.staging.interpreter" not in loaded
