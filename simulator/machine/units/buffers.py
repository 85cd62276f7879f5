"""The instructions that place a buffer while the kernel runs, or ask for its address."""

from simulator.diagnostics import Context
from simulator.machine.core import Core
from simulator.machine.decoded import Decoded


def _reserve(core: Core, instruction: Decoded, address: int, size: int) -> int:
    name, space, location = instruction.attrs["name"], instruction.attrs["space"], instruction.location
    if address < 0:
        return core.pool.append(name, space, size, location, "outside-placed")
    return core.pool.place(name, space, address, size, location, "outside-placed")


class Reserve(Decoded):
    def issue(self, core: Core, context: Context, address: int, size: int) -> int:
        return _reserve(core, self, address, size)


class ReserveOnce(Decoded):
    """Gives the same buffer in every round of a loop."""

    def issue(self, core: Core, context: Context, size: int) -> int:
        if (self, size) not in core.pool.known:
            core.pool.known[self, size] = _reserve(core, self, -1, size)
        return core.pool.known[self, size]


class AddressOf(Decoded):
    def issue(self, core: Core, context: Context, buffer: int) -> int:
        return core.region(buffer, self.attrs["view"], self).start


DECODERS = {"reserve": Reserve, "reserve_once": ReserveOnce, "address_of": AddressOf}
