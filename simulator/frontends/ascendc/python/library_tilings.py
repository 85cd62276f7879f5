"""The tiling structures of the high-level vector library."""

from simulator.frontends.ascendc.python.structs import Field, Struct
from simulator.frontends.ascendc.semantics.values import DATA_TYPES


def _tiling(name: str, summary: str, fields: str) -> type[Struct]:
    members = {
        field: Field(DATA_TYPES["f32" if field.startswith("reciprocal") else "i32"], default=0)
        for field in fields.split()
    }
    return type(name, (Struct,), {"__doc__": summary, **members})


TILINGS = {
    "SoftmaxTiling": _tiling(
        "SoftmaxTiling",
        "The tiling of `softmax`. The simulator reads `src_m` and `src_k`.",
        "src_m src_k src_size out_max_m out_max_k out_max_size split_m split_k split_size"
        " reduce_m reduce_k reduce_size range_m tail_m tail_split_size tail_reduce_size",
    ),
    "RmsNormTiling": _tiling(
        "RmsNormTiling",
        "The tiling of `rmsnorm`. The simulator reads its first five fields.",
        "b_length s_length h_length original_h_length reciprocal_of_h_length main_bsh_length main_bs_length"
        " main_bs_length_align loop_round input_tail_pos tail_bsh_length tail_bs_length",
    ),
}
