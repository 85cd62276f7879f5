"""Real vocabulary that the simulator lacks. Naming it is harmless, and using it is `unsupported`."""

from typing import Any

from simulator.frontends.ascendc.python.state import unsupported

NAMES = """
AippChannelPaddingParams AippColorSpaceConvParams AippDataTypeConvParams AippInputFormat AippPaddingParams
AippParams AippSingleLineParams AippSwapParams AtomicDtype AtomicOp BatchMode CheckLocalMemoryIAParam
CodegenOptions CompileOptions GatherMaskMode GatherMaskParams GatherRepeatParams IterateMode IterateOrder
LaunchOptions LayoutMode ListTensorDesc LoadData2DParamsV2 LoadData2dTransposeParamsV2 LoadData3DParamsV1
LoadData3DParamsV2Pro LoadDataRepeatParam LoadImageToLocalParams MatmulConfigMode MemDsbT MrgSort4Info
MrgSortSrcList ScheduleType ShapeInfo SliceInfo TBufPool TensorDesc VdeqInfo add_deq_relu add_relu_cast array
bilinear_interpolation cast_deq check_local_memory_ia count_bits_cnt_same_as_sign_bit
data_cache_clean_and_invalid data_sync_barrier dump_acc_chk_point gather_mask gatherb get_arch_version
get_cmp_mask get_gather_mask_remain_count get_hccl_context get_icache_preload_status get_mrg_sort_result
get_program_counter get_shape_size get_sort_len get_sort_offset get_store_atomic_config get_sys_workspace
get_system_cycle ib_set ib_wait inline load_data_with_sparse load_image_to_local mmad_with_sparse mrg_sort
mrg_sort4 mul_cast notify_next_block print_time_stamp proposal_concat proposal_extract rp_sort16 scalar_cast
scalar_count_leading_zero scalar_get_count_of_value scalar_get_sff_value scatter set_aipp_functions
set_atomic_type set_cmp_mask set_deq_scale set_fix_pipe_pre_quant_flag set_hccl_context set_hf32_mode
set_hf32_trans_mode set_load_data_boundary set_load_data_padding_value set_load_data_repeat
set_mm_layout_transform set_pad_value set_store_atomic_config set_sys_workspace sort sort32 sub_relu_cast trap
wait_pre_block
""".split()  # noqa: SIM905


class Missing:
    """It may stand in an annotation, and have members, as `asc.adv.TCubeTiling` does."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> "Missing":
        if name.startswith("_"):
            raise AttributeError(name)
        return Missing(f"{self._name}.{name}")

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        raise unsupported(self._name)

    def __mro_entries__(self, bases: Any) -> Any:
        raise unsupported(self._name)

    def __repr__(self) -> str:
        return self._name


class Incomplete:
    """A class of which the vendor's has more methods."""

    lacking = ""

    def __getattr__(self, name: str) -> Any:
        if name in self.lacking.split():
            return Missing(f"{type(self).__name__}.{name}")
        raise AttributeError(name, name=name, obj=self)
