"""`asc.adv.Matmul` and its tiling."""

from types import SimpleNamespace
from typing import Any

from simulator.compiler.staging.errors import reject
from simulator.frontends.ascendc.python.structs import Field, Struct
from simulator.frontends.ascendc.semantics import matmul
from simulator.frontends.ascendc.semantics.matmul import MatmulType
from simulator.frontends.ascendc.semantics.matmul_tiling import FIELDS
from simulator.frontends.ascendc.semantics.state import refuse, state, unsupported
from simulator.frontends.ascendc.semantics.tensors import BaseTensor, GlobalAddress
from simulator.frontends.ascendc.semantics.values import DATA_TYPES, Integer

SUMMARY = "[The matrix product](../matmul.md), with its tiling."
NEEDS_CUBE = "invalid-kernel.matmul-no-cube"
TCubeTiling = type("TCubeTiling", (Struct,), {name: Field(DATA_TYPES["i32"], 0) for name in FIELDS[:-1]})
TCubeTiling.__doc__ = "How a matrix product is cut up. A tiler of `asc.lib.host` fills it in."


_TUNING = """
do_norm do_basic_block do_multi_data_load basic_m basic_n basic_k intrinsics_check is_n_batch en_vec_nd2nz
do_special_basic_block do_mte2_preload single_core_m single_core_n single_core_k step_m step_n base_mn
single_core_mn en_unit_flag is_per_tensor has_anti_quant_offset do_ib_share_norm do_special_mdl enable_init
batch_mode enable_end enable_get_tensor_c enable_set_org_shape enable_set_bias enable_set_tail
enable_quant_vector enable_set_define_data iterate_mode enable_reuse enable_ub_reuse enable_l1_cache_ub
enable_double_cache enable_static_pad_zeros is_a2b2_shared enable_kdim_reorder_load is_co1_shared
shared_co1_buffer_size
""".split()  # noqa: SIM905
_LACKING = (
    "intra_block_part_sum",
    "iterate_order",
    "schedule_type",
    "enable_mix_dual_master",
    "batch_out_mode",
)


class MatmulConfig:
    """Most fields only tune the vendor's code, and change no result."""

    def __init__(
        self,
        *unnamed: Any,
        is_partial_output: bool = False,
        is_enable_channel_split: bool = False,
        is_bias_batch: bool = True,
        **others: Any,
    ) -> None:
        for name in others.keys() - {*_TUNING, *_LACKING}:
            raise refuse("field", owner="MatmulConfig", name=name, names=_TUNING)
        if used := ["..."] * bool(unnamed) + [name for name in _LACKING if others.get(name)]:
            raise unsupported(f"asc.adv.MatmulConfig({used[0]})")
        self.is_partial_output, self.is_bias_batch = is_partial_output, is_bias_batch
        self.is_enable_channel_split = is_enable_channel_split
        self.en_unit_flag = others.get("en_unit_flag", True)
        self.loads_many = bool(others.get("do_multi_data_load") or others.get("do_special_mdl"))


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
        config = matmul_config or MatmulConfig()
        if matmul_policy:
            raise unsupported("asc.adv.Matmul(matmul_policy)")
        if "cube" not in kernel.cores:
            raise reject(NEEDS_CUBE)
        if kernel.cores == ("cube",) and not kernel.matmul_cube_only:
            raise reject("invalid-kernel.matmul-cube-only")
        self._runs = (kernel.place == "cube") == kernel.matmul_cube_only
        self.declare(a, b, c).configure(
            partial_output=config.is_partial_output,
            channel_split=config.is_enable_channel_split,
            shares_bias=not config.is_bias_batch,
            unit_flag=config.en_unit_flag,
            loads_many=config.loads_many,
        )

    def init(self, tiling: Any) -> None:
        """A tiling that a kernel makes for itself may leave fields out."""
        super().init(SimpleNamespace(**dict.fromkeys(FIELDS, 0) | tiling._values))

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


VOCABULARY = {
    each.__name__: each for each in (Matmul, MatmulConfig, MatmulType, TCubeTiling, register_matmul)
}
