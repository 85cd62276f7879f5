"""The registers in which vector instructions leave a result for the scalar unit or for a later one."""

from typing import Any

from simulator.diagnostics import Context
from simulator.errors import fault
from simulator.machine.core import Core
from simulator.machine.decoded import Decoded
from simulator.machine.sync.signals import receive, send


class Results(dict[str, Any]):
    """By the names in `RESULT_REGISTERS`: bits, or `Junk`. An instruction sets them when it executes."""


class ReadResult(Decoded):
    def issue(self, core: Core, context: Context) -> Any:
        pipe, scalar, register = core.pipes["VECTOR"], core.scalar, self.attrs["register"]
        if pipe.queue:
            raise fault("unsupported.at-run-time", self.location, feature=f"WaitFlag → {self.attrs['name']}")
        if register not in core.state[Results]:
            raise fault("uninitialized-read.result-register", self.location, name=self.attrs["name"])
        if self.attrs["waits"]:
            send(core, pipe, signal := core.issue(pipe, "set_flag", register, self.location, context))
            receive(core, scalar, core.issue(scalar, "wait_flag", register, self.location, context), signal)
        return core.state[Results][register]


DECODERS = {"read_result": ReadResult}
