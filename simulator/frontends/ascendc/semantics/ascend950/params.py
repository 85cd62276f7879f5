"""The parameter structures that the Ascend 950 adds, or gives other ranges."""

from typing import Any

from simulator.frontends.ascendc.semantics import params as p
from simulator.frontends.ascendc.semantics.params import BYTE, SHORT, WORD

_IN_GM, _ON_CHIP = 2**40 - 1, 2**21 - 1  # the longest strides
_INTO_NZ = {"d_value": (0, _ON_CHIP), "src_d_value": (0, _IN_GM), "dst_nz_matrix_stride": (0, WORD)}
_FIELDS: dict[str, dict[str, Any]] = {
    "Nd2NzParams": p.Nd2NzParams.fields | _INTO_NZ | {"src_nd_matrix_stride": (0, _IN_GM)},
    "Dn2NzParams": {
        **{name: p.Nd2NzParams.fields[name] for name in ("n_value", "dst_nz_c0_stride")},
        "dst_nz_n_stride": (0, 1, 16384),
        **{"dn_num": (0, 4095), "src_dn_matrix_stride": (0, _IN_GM), **_INTO_NZ},
    },
    "DataCopyExtParams": p.DataCopyExtParams.fields
    | dict.fromkeys(("src_stride", "dst_stride"), (0, -_ON_CHIP, _IN_GM)),
    "LoadData2DParamsV2": {
        **dict.fromkeys(("m_start_position", "k_start_position", "dst_stride"), (0, SHORT)),
        **{"m_step": (0, BYTE), "k_step": (0, BYTE), "src_stride": 0, "if_transpose": 0},
    },
    "LoadData2DMxParams": dict.fromkeys(
        ("x_start_position", "y_start_position", "x_step", "y_step", "src_stride", "dst_stride"), 0
    ),
    "LoadData2dTransposeParamsV2": p.LoadData2dTransposeParams.fields | {"src_frac_gap": 0},
    "FixpipeParamsArch3510": {
        **{"n_size": (0, 4095), "dst_stride": (0, 1, WORD)},
        **dict.fromkeys(("m_size", "src_stride", "quant_pre", "deq_scalar", "relu_en", "unit_flag"), 0),
        **dict.fromkeys(("dual_dst_ctl", "sub_block_id", "is_channel_split"), 0),
        **dict.fromkeys(("matrices", "src_matrix_stride", "dst_matrix_stride", "src_row_stride"), 0),
    },
}
STRUCTURES: dict[str, Any] = {
    name: type(name, (p.STRUCTURES.get(name, p.Params),), {"fields": fields})
    for name, fields in _FIELDS.items()
}
