"""The vendor's names that we lack. Each can be looked up, and is `unsupported` once it is called."""

from simulator.frontends.missing import MissingName, module_getattr

__all__ = """
AtomicType ConvTile CubeTile Function OpType OutType PassConfigKey ReduceMode ScatterMode conv gathermask
get_cache_policy get_conv_tile_shapes get_current_function get_current_scope get_global_config
get_last_function get_options_tree get_pass_config get_pass_configs get_pass_default_config mrgsort
pass_verify_print pass_verify_save scaled_mm set_conv_tile_shapes set_global_config set_pass_config
set_pass_default_config set_print_options set_verify_golden_data sort32 verify
""".split()  # noqa: SIM905
# Of later releases
__all__ += """
AtomicRMWMode DequantScaleRoundingMode ROUND_DOWN ROUND_UP acos acosh asin asinh atan atan2 atanh atomic_add
axpy axpy_ deinterleave dequantize index_add__ub index_add_ub interleave normal pack quant_mx quantize
uniform unpack
""".split()  # noqa: SIM905

__getattr__ = module_getattr({name: MissingName(f"pypto.{name}", "unsupported.pypto") for name in __all__})
