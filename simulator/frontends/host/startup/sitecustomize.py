"""Python imports this as it starts, in each process that a script under `grade run` starts."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.append(str(Path(__file__).parents[4]))
import_module("simulator.frontends.host.script").install()
