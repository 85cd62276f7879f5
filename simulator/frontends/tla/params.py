"""Options of copies, matrix multiplies, register loads and stores, and casts."""

from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Any

__all__ = [
    *("AtomicMode", "ComputeOrder", "HF32Mode", "L0C2UBMode", "MemType", "QuantMode"),
    *("CopyParams", "CopyL0C2DstParams", "CopyUbToGmParams"),
    *("CastParams", "RegSlot", "RoundMode", "SatMode"),
    *("LoadDist", "MaskLoadDist", "MaskStoreDist", "PostMode", "StoreDist"),
    *("LoadParams", "NormalLoadParams", "UnalignLoadParams", "BlockLoadParams", "MaskLoadParams"),
    *("StoreParams", "NormalStoreParams", "UnalignStoreParams", "BlockStoreParams", "MaskStoreParams"),
]


class _Named(IntEnum):
    def __str__(self) -> str:
        return self.name


class QuantMode(_Named):
    """Scaling on the way out of L0C. Version 2.1.0 compiles only `NO_QUANT`."""

    NO_QUANT, PER_TENSOR, PER_CHANNEL = range(3)


class L0C2UBMode(_Named):
    """Which vector core receives a copy from L0C: one of them, or each a half of the rows or columns."""

    NO_SPLIT_VEC_0, NO_SPLIT_VEC_1, SPLIT_M, SPLIT_N = range(4)


class ComputeOrder(_Named):
    """The order in which the Cube walks the result. It does not change the numbers."""

    M_FIRST, N_FIRST = range(2)


class HF32Mode(_Named):
    """Whether the Cube rounds Float32 operands to a shorter mantissa, which is faster."""

    HF32_DISABLE, HF32_NEAREST_ZERO, HF32_NEAREST_EVEN = range(3)


class MemType(_Named):
    """The streams of UB accesses that `local_mem_bar` orders."""

    VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL = range(6)


class AtomicMode(Enum):
    """Whether a copy to GM overwrites or adds."""

    NONE, ADD = "none", "add"


class RegSlot(Enum):
    """Which of the narrow lanes that share a wide lane takes part in a cast."""

    ZERO, ONE, TWO, THREE = "zero", "one", "two", "three"


class SatMode(Enum):
    """Whether a cast clamps what does not fit."""

    UNKNOWN, SAT, NOSAT = "unknown", "sat", "nosat"


class RoundMode(Enum):
    """How a cast rounds. `CAST_ROUND` takes ties away from zero, unlike NumPy."""

    CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC = "cast_round", "cast_floor", "cast_ceil", "cast_trunc"


class PostMode:
    """Whether an access advances its address. Version 2.1.0 compiles only the normal mode."""

    POST_MODE_NORMAL, POST_MODE_UPDATE = "norm", "update"


class LoadDist:
    """How a load spreads elements over the lanes."""

    DIST_NORM = "norm"
    DIST_BRC_B16, DIST_BRC_B32 = "brc_b16", "brc_b32"  # the first element in every lane
    DIST_DINTLV_B32 = "dintlv_b32"  # two registers: the even and the odd elements
    DIST_US_B8, DIST_US_B16 = "us_b8", "us_b16"  # each element twice
    DIST_UNPACK_B16 = "unpack_b16"  # each element in the low half of a 32-bit lane
    DIST_E2B_B16, DIST_E2B_B32 = "e2b_b16", "e2b_b32"  # each of eight elements fills 32 bytes
    DIST_BLK = "blk"  # 32 bytes, eight times


class StoreDist:
    """Which lanes a store writes: all, the low half of each packed together, or the first."""

    DIST_NORM = "norm"
    DIST_PACK_B16, DIST_PACK_B32 = "pack_b16", "pack_b32"
    DIST_FIRST_ELEMENT_B8 = "first_element_b8"
    DIST_FIRST_ELEMENT_B16 = "first_element_b16"
    DIST_FIRST_ELEMENT_B32 = "first_element_b32"


class MaskLoadDist:
    DIST_NORM = "norm"


class MaskStoreDist:
    DIST_NORM = "norm"


class CopyParams:
    """The base of the options that `copy` takes."""


class LoadParams:
    """The base of the options that `Tensor.load` takes."""


class StoreParams:
    """The base of the options that `Tensor.store` takes."""


if TYPE_CHECKING:  # An editor completes the fields only if it sees `dataclass` itself.
    from dataclasses import dataclass as _options
else:
    _options = dataclass(repr=False, eq=False)  # Generating these methods would slow each start.


@_options
class CopyUbToGmParams(CopyParams):
    """Options of a copy from UB to GM."""

    atomic_mode: AtomicMode = AtomicMode.NONE


@_options
class CopyL0C2DstParams(CopyParams):
    """Options of a copy out of L0C. `unit_flag` is 0, or 0b11 to wait for the matching `mmad`."""

    unit_flag: int = 0
    relu_enable: bool = False
    quant_mode: QuantMode = QuantMode.NO_QUANT
    quant_scale: float | None = None
    quant_tensor: Any = None
    l0c2ub_mode: L0C2UBMode = L0C2UBMode.NO_SPLIT_VEC_0
    atomic_mode: AtomicMode = AtomicMode.NONE


@_options
class CastParams:
    """Options of `VectorSSA.to`."""

    reg_slot: RegSlot = RegSlot.ZERO
    sat_mode: SatMode = SatMode.NOSAT
    round_mode: RoundMode = RoundMode.CAST_ROUND


@_options
class NormalLoadParams(LoadParams):
    """A load from an address that is a multiple of 32 bytes."""

    load_dist: str = LoadDist.DIST_NORM
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class UnalignLoadParams(LoadParams):
    """A load that may start at any element."""

    is_pre: bool = False
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class BlockLoadParams(LoadParams):
    """A load of eight 32-byte blocks that lie `block_stride` blocks apart."""

    block_stride: int = 0
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class MaskLoadParams(LoadParams):
    """Loads a mask instead of a vector."""

    load_dist: str = MaskLoadDist.DIST_NORM


@_options
class NormalStoreParams(StoreParams):
    """A store to an address that is a multiple of 32 bytes."""

    store_dist: str = StoreDist.DIST_NORM
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class UnalignStoreParams(StoreParams):
    """A store that may start at any element."""

    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class BlockStoreParams(StoreParams):
    """A store of eight 32-byte blocks, `block_stride` blocks apart."""

    block_stride: int = 0
    post_mode: str = PostMode.POST_MODE_NORMAL
    post_update_stride: int = 0


@_options
class MaskStoreParams(StoreParams):
    """Stores a mask instead of a vector."""

    store_dist: str = MaskStoreDist.DIST_NORM
