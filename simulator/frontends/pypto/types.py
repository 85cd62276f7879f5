"""PyPTO's enumerations, and the numbers that carry a type."""

from enum import Enum, IntEnum
from typing import NamedTuple

from simulator.isa.dtypes import size_of


class DataType(Enum):
    DT_INT4 = 0
    DT_INT8 = 1
    DT_INT16 = 2
    DT_INT32 = 3
    DT_INT64 = 4
    DT_FP8 = 5
    DT_FP16 = 6
    DT_FP32 = 7
    DT_BF16 = 8
    DT_HF4 = 9
    DT_HF8 = 10
    DT_UINT8 = 11
    DT_UINT16 = 12
    DT_UINT32 = 13
    DT_UINT64 = 14
    DT_BOOL = 15
    DT_DOUBLE = 16
    DT_FP8E5M2 = 17
    DT_FP8E4M3 = 18
    DT_FP8E8M0 = 19
    DT_FP4_E2M1X2 = 20
    DT_FP4_E1M2X2 = 21
    DT_BOTTOM = 22
    DT_FP4_E2M1 = 23
    DT_FP4_E1M2 = 24


globals().update(DataType.__members__)  # `pypto.DT_FP32` is `pypto.DataType.DT_FP32`.

# The types that the simulator has, by their names in the IR.
VENDOR_TYPES = {
    "i8": DataType.DT_INT8,
    "i16": DataType.DT_INT16,
    "i32": DataType.DT_INT32,
    "i64": DataType.DT_INT64,
    "f16": DataType.DT_FP16,
    "f32": DataType.DT_FP32,
    "bf16": DataType.DT_BF16,
    "u8": DataType.DT_UINT8,
    "u16": DataType.DT_UINT16,
    "u32": DataType.DT_UINT32,
    "u64": DataType.DT_UINT64,
    "i1": DataType.DT_BOOL,
    "f8e5m2": DataType.DT_FP8E5M2,
    "f8e4m3fn": DataType.DT_FP8E4M3,
    "f8e8m0": DataType.DT_FP8E8M0,
}
IR_TYPES = {dtype: short for short, dtype in VENDOR_TYPES.items()}

CastMode = Enum(
    "CastMode", "CAST_NONE CAST_RINT CAST_ROUND CAST_FLOOR CAST_CEIL CAST_TRUNC CAST_ODD", start=0
)
SaturationMode = Enum("SaturationMode", "OFF ON", start=0)
TransMode = Enum("TransMode", "CAST_NONE CAST_RINT CAST_ROUND", start=0)
ReLuType = Enum("ReLuType", "NO_RELU RELU", start=0)
TileOpFormat = Enum("TileOpFormat", "TILEOP_ND TILEOP_NZ", start=0)
CachePolicy = Enum("CachePolicy", "NONE_CACHEABLE", start=0)
# Hints of later releases. Our results are the same for each.
PrecisionType = Enum("PrecisionType", "INTRINSIC HIGH_PRECISION", start=0)
TopKAlgo = Enum("TopKAlgo", "MERGE_SORT RADIX_SELECT", start=0)
StatusType = Enum("StatusType", "DYN DYNAMIC STATIC")
RunMode = IntEnum("RunMode", "NPU SIM", start=0)
CompStage = Enum(
    "CompStage",
    "ALL_COMPLETE TENSOR_GRAPH TILE_GRAPH EXECUTE_GRAPH CODEGEN_INSTRUCTION CODEGEN_BINARY",
    start=0,
)

DYN, DYNAMIC, STATIC = StatusType.DYN, StatusType.DYNAMIC, StatusType.STATIC


class Element(NamedTuple):
    dtype: DataType
    value: int | float


element = Element


class Platform(NamedTuple):
    npuarch: str


platform = Platform("DAV_3510")  # Ascend 950


def bytes_of(dtype: DataType) -> int:
    """Returns the size of one element, rounded up to a byte."""
    return 8 if dtype is DataType.DT_DOUBLE else size_of(IR_TYPES.get(dtype, "u8"))


__all__ = [
    "CachePolicy",
    "CastMode",
    "CompStage",
    "DataType",
    "Element",
    "PrecisionType",
    "ReLuType",
    "RunMode",
    "SaturationMode",
    "StatusType",
    "TileOpFormat",
    "TopKAlgo",
    "TransMode",
    "bytes_of",
    "element",
    "platform",
]
__all__ += [*DataType.__members__, *StatusType.__members__]
