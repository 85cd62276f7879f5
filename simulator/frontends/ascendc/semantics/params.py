"""The parameter structures: their fields in order, each default, and the documented ranges."""

from collections.abc import Iterator
from inspect import Parameter, Signature
from types import SimpleNamespace
from typing import Any, ClassVar

from simulator.compiler.staging.errors import describe, suggestion
from simulator.compiler.staging.folding import Value
from simulator.compiler.staging.trees import Staged
from simulator.frontends.ascendc.semantics.enums import CO2Layout, TransposeType
from simulator.frontends.ascendc.semantics.overloads import type_checked
from simulator.frontends.ascendc.semantics.state import check_range, index, refuse
from simulator.frontends.ascendc.semantics.values import DataType, Numeric, PlainValue

BYTE, SHORT, WORD = 0xFF, 0xFFFF, 0xFFFF_FFFF
NEEDED = ...  # marks a field that has no default
_NUMBERS = ("padding_value", "pad_value", "init_value")  # They hold elements. Other numbers are integers.
_FIELD_TYPES: dict[str, Any] = {"dtype": DataType, "pad_list": tuple | list}


class Params(Staged):
    """Each entry of `fields` is a default, `(default, highest)` or `(default, lowest, highest)`."""

    fields: ClassVar[dict[str, Any]]

    def __init__(self, *args: Any, **keywords: Any) -> None:
        owner, names = type(self).__name__, list(self.fields)
        for name in keywords.keys() - names[len(args) :]:
            raise refuse("field", help=suggestion(name, names), owner=owner, name=name, names=names)
        defaults = self._defaults()
        values = defaults | dict(zip(names, args, strict=False)) | keywords
        if len(args) > len(names) or any(value is NEEDED for value in values.values()):
            raise refuse("fields", owner=owner, names=names)
        for name, value in values.items():
            if value is not defaults[name] and not isinstance(value, _FIELD_TYPES.get(name, Numeric)):
                raise refuse("field-type", owner=owner, name=name, got=describe(value))
        vars(self)["_values"] = values

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Params":
        """Takes fields that a C++ compiler has checked. They may be more than pyasc has."""
        made = cls.__new__(cls)
        vars(made)["_values"] = cls._defaults() | values
        return made

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: spec[0] if isinstance(spec, tuple) else spec for name, spec in cls.fields.items()}

    def __setattr__(self, name: str, value: Any) -> None:
        raise refuse("field-assignment", owner=type(self).__name__, name=name)

    def read(self) -> Any:
        """Returns the fields as attributes, and checks their ranges at this point of the run."""
        found = SimpleNamespace(**vars(self)["_values"])
        for name, spec in self.fields.items():
            if name not in _NUMBERS and isinstance(value := getattr(found, name), Numeric):
                setattr(found, name, value := index(value))
                if isinstance(spec, tuple):
                    check_range(type(self).__name__, name, value, *(0, *spec[1:])[-2:])
        return found

    def _numbers(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self)["_values"].items() if isinstance(value, Numeric)}

    def parts(self) -> list[Value]:
        return [PlainValue.of(value).ir_value() for value in self._numbers().values()]

    def with_parts(self, parts: Iterator[Value]) -> "Params":
        return type(self)(
            **vars(self)["_values"] | {name: PlainValue(next(parts)) for name in self._numbers()}
        )


STRUCTURES: dict[str, Any] = {}


def _structure(name: str, /, **fields: Any) -> Any:
    signature = Signature(
        [Parameter(field, Parameter.POSITIONAL_OR_KEYWORD, default=...) for field in fields]
    )
    STRUCTURES[name] = type(name, (Params,), {"fields": fields, "__signature__": signature})  # for editors
    return STRUCTURES[name]


def _each(names: str, *spec: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), spec if len(spec) > 1 else spec[0])


BinaryRepeatParams = _structure(
    "BinaryRepeatParams",
    **_each("dst_blk_stride src0_blk_stride src1_blk_stride", 1, BYTE),
    **_each("dst_rep_stride src0_rep_stride src1_rep_stride", 8, BYTE),
)
UnaryRepeatParams = _structure(
    "UnaryRepeatParams",
    **_each("dst_blk_stride src_blk_stride", 1, SHORT),
    **_each("dst_rep_stride src_rep_stride", 8, BYTE),
)
CopyRepeatParams = _structure(
    "CopyRepeatParams",
    **_each("dst_stride src_stride", 0, SHORT),
    **_each("dst_repeat_size src_repeat_size", 0, 4095),
)
BrcbRepeatParams = _structure("BrcbRepeatParams", dst_blk_stride=(1, SHORT), dst_rep_stride=(8, SHORT))
DataCopyParams = _structure(
    "DataCopyParams", block_count=(1, 4095), **_each("block_len src_stride dst_stride", 0, SHORT)
)
DataCopyExtParams = _structure(
    "DataCopyExtParams",
    block_count=(1, 4095),
    block_len=(0, 2**21 - 1),
    **_each("src_stride dst_stride", 0, WORD),
    rsv=0,
)
DataCopyEnhancedParams = _structure(
    "DataCopyEnhancedParams",
    **_each("block_mode deq_scale deq_value_in sid_store_mode_in is_relu_in pad_mode_in pad_value_in", 0),
)
_PADDING = _each("is_pad left_padding right_padding padding_value", 0)
DataCopyPadParams = _structure("DataCopyPadParams", **_PADDING)
DataCopyPadExtParams = _structure("DataCopyPadExtParams", dtype=NEEDED, **_PADDING)
Nd2NzParams = _structure(
    "Nd2NzParams",
    nd_num=(NEEDED, 4095),
    n_value=(NEEDED, 16384),
    **_each("d_value src_nd_matrix_stride src_d_value", NEEDED, SHORT),
    dst_nz_c0_stride=(NEEDED, 1, 16384),
    dst_nz_n_stride=(NEEDED, 16384),
    dst_nz_matrix_stride=(NEEDED, SHORT),
)
Nz2NdParamsFull = _structure(
    "Nz2NdParamsFull",
    nd_num=(NEEDED, 4095),
    **_each("n_value d_value", NEEDED, 8192),
    src_nd_matrix_stride=(NEEDED, 512),
    src_n_stride=(NEEDED, 4096),
    **_each("dst_d_stride dst_nd_matrix_stride", NEEDED, SHORT),
)
DataCopyCO12DstParams = _structure(
    "DataCopyCO12DstParams",
    n_size=(NEEDED, 4095),
    m_size=(NEEDED, SHORT),
    dst_stride=(NEEDED, 1, WORD),
    src_stride=(NEEDED, SHORT),
    **_each("quant_pre relu_pre channel_split nz2nd_en", 0),
)
FixpipeParamsV220 = _structure(
    "FixpipeParamsV220",
    n_size=(NEEDED, 4095),
    **_each("m_size src_stride", NEEDED, SHORT),
    dst_stride=(NEEDED, 1, WORD),
    **_each("quant_pre deq_scalar", 0),
    nd_num=(1, SHORT),
    src_nd_stride=(0, 512),
    dst_nd_stride=(0, SHORT),
    **_each("relu_en unit_flag is_channel_split", 0),
)
InitConstValueParams = _structure(
    "InitConstValueParams", **_each("repeat_times block_num dst_gap", 0, 32767), init_value=0
)
LoadData2DParams = _structure(
    "LoadData2DParams",
    start_index=(0, SHORT),
    repeat_times=(1, BYTE),
    src_stride=(0, SHORT),
    sid=0,
    dst_gap=(0, SHORT),
    **_each("if_transpose addr_mode", 0),
)
LoadData2dTransposeParams = _structure(
    "LoadData2dTransposeParams",
    start_index=(0, SHORT),
    repeat_times=(1, BYTE),
    **_each("src_stride dst_gap dst_frac_gap", 0, SHORT),
    addr_mode=0,
)
LoadData3DParamsV2 = _structure(
    "LoadData3DParamsV2",
    pad_list=[0, 0, 0, 0],
    **_each("l1_h l1_w", 1, 32767),
    **_each("channel_size k_extension m_extension", 1, SHORT),
    k_start_pt=(0, SHORT),
    m_start_pt=(0, 32767),
    **_each("stride_w stride_h", 1, 63),
    **_each("filter_w filter_h dilation_filter_w dilation_filter_h", 1, BYTE),
    **_each("en_transpose pad_value filter_size_w filter_size_h", 0),
    f_matrix_ctrl=(0, 0),
)
TransposeParamsExt = _structure(
    "TransposeParamsExt",
    n_size=(0, SHORT),
    **_each("c_size h_size w_size", 0, 4095),
    transpose_type=TransposeType.TRANSPOSE_ND2ND_B16,
)
TransDataTo5HDParams = _structure(
    "TransDataTo5HDParams",
    **_each("dst_high_half src_high_half", 0),
    repeat_times=(1, BYTE),
    **_each("dst_rep_stride src_rep_stride", 0, SHORT),
)
MmadParams = _structure(
    "MmadParams",
    **_each("m n k", 0, 4095),
    **_each("is_bias fm_offset en_ssparse en_winograd_a en_winograd_b", None),
    **_each("unit_flag cmatrix_source cmatrix_init_val", None),
)


class FixpipeConfig:
    @type_checked
    def __init__(self, layout: CO2Layout) -> None:
        self.layout = layout

    @classmethod
    def cfg_nz(cls) -> "FixpipeConfig":
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> "FixpipeConfig":
        return cls(CO2Layout.ROW_MAJOR)
