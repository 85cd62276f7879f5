"""The instructions that place a buffer while the kernel runs, or ask for its address."""

from simulator.diagnostics import Context
from simulator.errors import fault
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


class BufferAt(Decoded):
    """An address in no buffer belongs to the nearest one below it, whose bounds then refuse it."""

    def issue(self, core: Core, context: Context, address: int) -> int:
        space = self.attrs["space"]
        below = [
            each for each in core.pool.buffers if each.allocation.space == space and each.start <= address
        ]
        if not below:
            raise fault("out-of-bounds.no-buffer", self.location, space=space, address=address)
        return max(reversed(below), key=lambda each: min(each.stop, address + 1)).number


DECODERS = {"buffer_at": BufferAt, "reserve": Reserve, "reserve_once": ReserveOnce, "address_of": AddressOf}
