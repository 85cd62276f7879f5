"""Builds kernels from text, so that a test shows only the lines that it is about."""

import runpy
import textwrap
from itertools import count

import pytest

import grader
from simulator.errors import KernelError
from simulator.frontends.host.observer import Observer, observing

HEAD = """
import asc
from asc.runtime import config
from asc import HardEvent as E, PipeID, TPosition as P, float16, float32, int32, uint8

@asc.jit
def settle():
    asc.pipe_barrier(PipeID.PIPE_ALL)
"""


class Watcher(Observer):
    def launched(self, trace):
        self.trace = trace


@pytest.fixture
def build(tmp_path):
    """Returns a kernel with this body. `arrays` are GlobalTensors in it, and `numbers` are run-time."""
    grader.use_simulator()
    numbering = count()

    def make(body, arrays=(), numbers=(), options="", before=""):
        lines = [f"{name} = asc.GlobalTensor()\n{name}.set_global_buffer({name}_at)" for name in arrays]
        lines.append(textwrap.dedent(body))
        parameters = ", ".join([*(f"{name}_at" for name in arrays), *numbers])
        path = tmp_path / f"kernel{next(numbering)}.py"
        definition = f"@asc.jit({options})\ndef kernel({parameters}):\n" + textwrap.indent(
            "\n".join(lines), "    "
        )
        path.write_text(f"{HEAD}\n{textwrap.dedent(before)}\n{definition}\n", encoding="utf-8")
        return runpy.run_path(str(path))["kernel"]

    return make


@pytest.fixture
def run(build):
    """Launches a body on arrays and numbers, given by name, and returns the trace."""

    def launch(body, /, *, blocks=1, on=None, options="", before="", **arguments):
        arrays = {name: value for name, value in arguments.items() if hasattr(value, "shape") and value.shape}
        numbers = {name: value for name, value in arguments.items() if name not in arrays}
        options = f"kernel_type=config.KernelType.{on}" if on else options
        kernel = build(body, arrays, numbers, options, before)
        with observing(watcher := Watcher()):
            kernel[blocks](*arrays.values(), *numbers.values())
        return watcher.trace

    return launch


@pytest.fixture
def fault(run):
    """Like `run`, for a kernel that must fail. Returns the error, whose text is `error[code]: ...`."""

    def launch(*args, **keywords):
        with pytest.raises(KernelError) as caught:
            run(*args, **keywords)
        return str(caught.value)

    return launch
