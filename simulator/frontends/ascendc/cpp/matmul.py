"""The calls of `lib/matmul_intf.h` that are no method of `Matmul`."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from simulator.compiler.staging.errors import reject
from simulator.frontends.ascendc.semantics.matmul import Matmul, MatmulType
from simulator.frontends.ascendc.semantics.matmul_tiling import ENUMS, FIELDS
from simulator.frontends.ascendc.semantics.state import WRONG_CORE, state, unsupported
from simulator.frontends.ascendc.semantics.vocabulary import FUNCTIONS

_CONFIGURED = (
    "relu",
    "triangle",
    "partial_output",
    "channel_split",
    "shares_bias",
    "shares_product",
    "packed",
    "has_mx_scales",
    "splits_rows",
    "unit_flag",
    "loads_many",
)
_FORMATS = [*ENUMS["CubeFormat"].__members__, "COLUMN_MAJOR"]


def _new(position_of_c: Any, *kinds: Any) -> Matmul:
    """`kinds` are the format, the type and the layout of A, then those of B and of C."""
    if "cube" not in state().cores:
        raise reject(WRONG_CORE, function="Matmul", kind="cube-core")
    triples = zip(kinds[::3], kinds[1::3], kinds[2::3], strict=True)
    types = [
        MatmulType(position_of_c, _FORMATS[form], dtype, layout=layout) for form, dtype, layout in triples
    ]
    return Matmul().declare(*types)


def _init(matmul: Matmul, values: Any) -> None:
    matmul.init(tiling := SimpleNamespace(**dict(zip(FIELDS, values, strict=True))))
    matmul.configure(mx_type_para=tiling.mx_type_para)  # The Python dialect has no such field.


def _serve(is_dual_master: bool) -> None:
    """The cube core leaves the kernel here. Its vector cores issue its work."""
    if is_dual_master:
        raise unsupported("MatmulConfig::enableMixDualMaster")
    if "vector" not in state().cores:
        raise reject("invalid-kernel.matmul-cube-only")


def _set_mx(step: str, matmul: Matmul, tensor: Any, transposed: Any, is_nz: bool, size: Any) -> None:
    matmul.step(step, tensor, transposed=transposed, is_nz=is_nz, size=size)


def _served_copy(*operands: Any) -> None:
    state().is_served = True
    FUNCTIONS["data_copy"](*operands)


VOCABULARY: dict[str, Any] = {
    "ServedCopy": _served_copy,
    "Matmul": _new,
    **{f".SetTensorScale{role.upper()}": partial(_set_mx, f"set_mx_{role}") for role in "ab"},
    "MatmulServe": _serve,
    "MatmulConfig": lambda matmul, *values: matmul.configure(**dict(zip(_CONFIGURED, values, strict=True))),
    "MatmulTiling": _init,
    "MatmulWorkspace": lambda matmul, tensor: matmul.step("set_system", tensor.changed(name="workspace")),
}
