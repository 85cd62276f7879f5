"""What the instructions of the `Matmul` library take. The machine turns each step into basic instructions."""

FORMATS = ("ND", "NZ", "ND_ALIGN", "VECTOR", "COLUMN_MAJOR")
BATCH_LAYOUTS = ("NONE", "NORMAL", "BSNGD", "SBNGD", "BNGS1S2")
TRIANGLES = ("", "upper", "lower")  # by the setting "triangle"
# The types that C may have, by the type of the sum.
_RESULTS: dict[str | None, tuple[str, ...]] = {
    "f32": ("f32", "f16", "bf16", "i8", "u8"),
    "i32": ("i32", "f16", "i8", "u8"),
}

_MORE_ON_950: dict[str | None, tuple[str, ...]] = {"f32": ("f8e4m3fn", "hif8"), "i32": ("bf16",)}
LAYOUT_AXES = {"a": "b s n g d", "b": "b s n g d", "c": "b s1 n g s2"}
# The fields of a `TCubeTiling` that a kernel obeys.
TILING = (
    *("m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k"),
    *("base_m", "base_n", "base_k", "depth_a1", "depth_b1", "step_m", "step_n", "step_k_a", "step_k_b"),
    *("is_bias", "iterate_order", "db_l0a", "db_l0b", "db_l0c"),
    *(f"{matrix}_layout_info_{axis}" for matrix, axes in LAYOUT_AXES.items() for axis in axes.split()),
)
# Each is a number that starts as 0, and lasts until it is set again.
SETTINGS = (
    *TILING,
    *("k_c", "hf32", "hf32_away", "relu", "triangle", "partial_output", "channel_split", "shares_bias"),
    *("shares_product", "scale", "packed", "has_mx_scales", "splits_rows", "unit_flag"),
    *("mx_type_para", "loads_many"),
    # The arguments of the next step.
    *("transposed", "size", "atomic", "sequential", "partial_sum", "batch_a", "batch_b", "loops", "is_nz"),
)
# After a step: whether it found another block, or the element of the workspace at which a result starts.
ANSWERS = ("found", "position")
STEPS = (
    *("set_a", "set_b", "set_bias", "set_scales", "set_scale", "set_index", "set_workspace", "set_system"),
    *("disable_bias", "end", "wait", "iterate", "iterate_into", "iterate_ahead", "get_c", "next_ahead"),
    *("iterate_all", "iterate_batch", "iterate_batches", "next_batch", "set_mx_a", "set_mx_b"),
)


def results_of(sum_type: str | None, on_950: bool) -> tuple[str, ...]:
    return _RESULTS.get(sum_type, ()) + _MORE_ON_950.get(sum_type, ()) * on_950
