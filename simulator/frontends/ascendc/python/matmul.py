"""`asc.adv.Matmul` and its tiling."""

from typing import Any

from simulator.compiler.staging.errors import reject
from simulator.frontends.ascendc.python.structs import Field, Struct
from simulator.frontends.ascendc.semantics import matmul
from simulator.frontends.ascendc.semantics.matmul import MatmulType
from simulator.frontends.ascendc.semantics.matmul_tiling import FIELDS
from simulator.frontends.ascendc.semantics.state import state, unsupported
from simulator.frontends.ascendc.semantics.tensors import BaseTensor, GlobalAddress
from simulator.frontends.ascendc.semantics.values import DATA_TYPES, Integer

SUMMARY = "[The matrix product](../matmul.md), with its tiling."
NEEDS_CUBE = "invalid-kernel.matmul-no-cube"
TCubeTiling = type("TCubeTiling", (Struct,), {name: Field(DATA_TYPES["i32"], 0) for name in FIELDS[:-1]})
TCubeTiling.__doc__ = "How a matrix product is cut up. A tiler of `asc.lib.host` fills it in."


class Rounds:
    """`with matmul.iterate() as count:` is a loop, whose body runs once for each block."""

    def __init__(self, owner: "Matmul", partial_sum: Integer, into: BaseTensor | None) -> None:
        self.advance = lambda: owner.advance(partial_sum, True, into)


class Matmul(matmul.Matmul):
    """Computes C = A × B + bias, block by block. On a vector core, the block's cube core does the work."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: Any = None,
        matmul_policy: int = 0,
    ) -> None:
        kernel = state()
        if matmul_config is not None or matmul_policy:
            raise unsupported("asc.adv.Matmul(matmul_config, matmul_policy)")
        if "cube" not in kernel.cores:
            raise reject(NEEDS_CUBE)
        if kernel.cores == ("cube",) and not kernel.matmul_cube_only:
            raise reject("invalid-kernel.matmul-cube-only")
        self._runs = (kernel.place == "cube") == kernel.matmul_cube_only
        self.declare(a, b, c)

    def iterate(
        self, en_partial_sum: Integer = False, sync: bool = True, local_c_matrix: BaseTensor | None = None
    ) -> Rounds:
        if sync is not True:
            raise unsupported("Matmul.iterate(sync=False)")
        return Rounds(self, en_partial_sum, local_c_matrix)


class CubeCoreLeaves(BaseException):
    """Ends the cube core's code. From there on, it serves its vector cores."""


def register_matmul(pipe: Any, workspace: GlobalAddress, matmul: Matmul, tiling: Any = None) -> None:
    """Gives a `Matmul` its tiling. Without `matmul_cube_only`, only the vector cores go on from here."""
    kernel = state()
    if kernel.place == "cube" and not kernel.matmul_cube_only:
        if len(kernel.scopes) > 2:
            raise unsupported("register_matmul (if, for, while)")
        raise CubeCoreLeaves
    matmul.step("set_system", workspace)
    if tiling is not None:
        matmul.init(tiling)


VOCABULARY = {each.__name__: each for each in (Matmul, MatmulType, TCubeTiling, register_matmul)}
