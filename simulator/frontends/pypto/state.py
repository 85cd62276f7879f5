"""The kernel that is being traced, and the ways to refuse one."""

from typing import Any

from simulator.compiler.staging.builder import Builder, current_of
from simulator.compiler.staging.errors import reject
from simulator.errors import KernelError

CHIP = "ascend950"


class BranchPaths:
    """The branches of one loop's body. As with the vendor, the body is traced once for each path."""

    def __init__(self) -> None:
        self.taken: dict[Any, bool] = {}  # by condition, in the order met

    def advance(self) -> bool:
        """Moves to the next path, and says whether there is one."""
        while self.taken:
            condition, truth = self.taken.popitem()
            if truth:
                self.taken[condition] = False
                return True
        return False


class KernelState(Builder):
    def __init__(self, name: str) -> None:
        super().__init__(name, "pypto", CHIP)
        self.tensors = 0
        self.sizes: dict[str, int] = {}  # of the dynamic axes: each launch is compiled for its own shapes
        self.loops: list[BranchPaths] = []


def state() -> KernelState:
    return current_of(KernelState, "invalid-kernel.staging-outside-kernel")


def refuse(variant: str, /, **fields: Any) -> KernelError:
    return reject(f"invalid-kernel.pypto-{variant}", **fields)


def unsupported(feature: str) -> KernelError:
    return reject("unsupported.pypto", feature=feature)
