"""The names of memories, layouts and pipes."""

from enum import IntEnum

from simulator.frontends.tla.state import wrong_argument
from simulator.isa.chips import PIPES

__all__ = ["AddressSpace", "__version__"]
__version__ = "2.1.0"


class AddressSpace(IntEnum):
    """A memory: global memory, the Cube's L1 and L0 buffers, or a vector core's unified buffer."""

    generic = 0
    gm = 1
    l1 = 2
    l0a = 3
    l0b = 4
    l0c = 5
    ub = 6

    def __str__(self) -> str:
        return self.name


class Token:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


class LayoutTag(Token):
    """The order in which a matrix lies in memory, such as `tla.arch.zN`."""


class Pipe(Token):
    """One of a core's instruction queues, such as `tla.arch.MTE2`."""


class MaskPattern(Token):
    """A fixed choice of lanes, such as `tla.mask.VL8`."""


class pipes:
    """Every pipe, with those that `tla.arch` leaves out."""

    SCALAR, MTE2, MTE1, CUBE, FIX, VECTOR, MTE3 = map(Pipe, PIPES)
    ALL, MTE4, MTE5, V2 = map(Pipe, ("ALL", "MTE4", "MTE5", "V2"))


class mask:
    """Patterns for `create_mask`: all lanes, none, the first n, every third or fourth, a half, a quarter."""

    ALL, ALLF, M3, M4, H, Q = map(MaskPattern, ("ALL", "ALLF", "M3", "M4", "H", "Q"))
    VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128 = (
        MaskPattern(f"VL{lanes}") for lanes in (1, 2, 3, 4, 8, 16, 32, 64, 128)
    )


def pipe_name(pipe: object, function: str, parameter: str = "pipe") -> str:
    name = pipe.name if isinstance(pipe, Pipe) else pipe.strip().upper() if isinstance(pipe, str) else ""
    if not isinstance(vars(pipes).get(name), Pipe):
        raise wrong_argument(function, parameter, "Pipe", pipe)
    return name
