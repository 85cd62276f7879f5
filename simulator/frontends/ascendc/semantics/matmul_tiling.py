"""The host's tilers for `Matmul`. A tiling keeps the documented constraints, but need not be the vendor's."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from types import SimpleNamespace
from typing import Any

from simulator.isa.chips import ASCEND_950, ATLAS_A2
from simulator.isa.layouts import FRACTAL_ROWS, SCALE_GROUP, ceil_div, round_up
from simulator.isa.matmul import LAYOUT_AXES

FIELDS = (
    *"""used_core_num m n k_a k_b single_core_m single_core_n single_core_k base_m base_n base_k depth_a1
    depth_b1 step_m step_n is_bias trans_length iterate_order share_mode share_l1_size share_l0c_size
    share_ub_size batch_m batch_n single_batch_m single_batch_n step_k_a step_k_b depth_a_l1_cache_ub
    depth_b_l1_cache_ub db_l0a db_l0b db_l0c""".split(),  # noqa: SIM905
    *(f"{matrix}_layout_info_{axis}" for matrix, axes in LAYOUT_AXES.items() for axis in axes.split()),
    *("batch_num", "mx_type_para"),
)
_make: Any = IntEnum
_POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC SPM TSCM MAX"
_TYPES = {"FLOAT": 0, "FLOAT16": 1, "INT8": 2, "INT32": 3, "UINT8": 4, "INT16": 6, "UINT16": 7, "UINT32": 8}
_TYPES |= {"INT64": 9, "UINT64": 10, "DOUBLE": 11, "BOOL": 12, "BF16": 27, "INT4": 29, "BFLOAT16": 33}
ENUMS = {
    "TPosition": _make("TPosition", _POSITIONS, start=0),
    "CubeFormat": _make("CubeFormat", "ND NZ ZN ZZ NN ND_ALIGN SCALAR VECTOR", start=0),
    "DataType": _make("DataType", {f"DT_{name}": number for name, number in _TYPES.items()}),
    "MatrixTraverse": _make("MatrixTraverse", "NOSET FIRSTM FIRSTN", start=0),
    "MatrixMadType": _make("MatrixMadType", "NORMAL HF32 MXMODE", start=0),
    "DequantType": _make("DequantType", "SCALAR TENSOR", start=0),
    "ScheduleType": _make("ScheduleType", "INNER_PRODUCT OUTER_PRODUCT N_BUFFER_33", start=0),
}
_BITS = {_TYPES[name]: bits for name, bits in (("FLOAT", 32), ("INT32", 32), ("INT8", 8), ("INT4", 4))}
_BITS |= {34: 8, 35: 8, 36: 8, 37: 4, 39: 4}  # The narrow floats, which only C++ has names for.
_IN_UB = [ENUMS["TPosition"][name] for name in ("VECIN", "VECOUT", "VECCALC")]
_BEST_BASE = 128, 256  # the documented advice
_KEPT_IN_L1 = 4096  # for a bias and scales
_UNSET = -1, -1, -1

Sizes = tuple[int, ...]  # along M, N and K


def MatmulConfigParams(  # noqa: N802
    mm_config_type: int = 1,
    enable_l1_cache_ub: bool = False,
    schedule_type: int = 0,
    traverse: int = 0,
    en_vec_nd2nz: bool = False,
) -> SimpleNamespace:
    return SimpleNamespace(**locals())


def _given(wanted: Sizes, defaults: Sizes) -> Sizes:
    return tuple(each if each > 0 else default for each, default in zip(wanted, defaults, strict=True))


def _base(extent: int, least: int, most: int, unit: int) -> int:
    """Prefers a size that leaves no tail, unless that halves it."""
    most = max(min(most // unit * unit, round_up(extent, unit)), unit)
    even = (size for size in range(most, max(most // 2, least) - 1, -unit) if extent % size == 0)
    return next(even, most)


class MatmulApiTiling:
    """Tiles a product for one core. Each setter returns 0, and -1 leaves a size to the tiler."""

    _chip, _has_mx_scales = ATLAS_A2, False

    def __init__(self, platform: Any = None) -> None:
        self._fields = dict.fromkeys(FIELDS, 0)
        self._bits, self._c_in_ub, self._transposes = {"a": 16, "b": 16, "c": 32}, False, False
        self._in_tscm = [False] * 3  # whether the matrix that has this axis to itself lies there
        self._shape = self._fixed = self._most_base = self._least_base = self._space = _UNSET

    def _set(self, **fields: int) -> int:
        self._fields.update({name: int(value) for name, value in fields.items()})
        return 0

    def _keep(self, **members: Any) -> int:
        vars(self).update({f"_{name}": value for name, value in members.items()})
        return 0

    def set_a_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        self._in_tscm[0] = pos == ENUMS["TPosition"].TSCM
        return self._keep(bits=self._bits | {"a": _BITS.get(data_type, 16)}, transposes=is_trans)

    def set_b_type(self, pos: int, type: int, data_type: int, is_trans: bool = False) -> int:
        self._in_tscm[1] = pos == ENUMS["TPosition"].TSCM
        return self._keep(bits=self._bits | {"b": _BITS.get(data_type, 16)})

    def set_c_type(self, pos: int, type: int, data_type: int) -> int:
        return self._keep(bits=self._bits | {"c": _BITS.get(data_type, 16)}, c_in_ub=pos in _IN_UB)

    def set_shape(self, m: int, n: int, k: int) -> int:
        return self._keep(shape=(m, n, k))

    def set_org_shape(self, org_m_in: int, org_n_in: int, org_ka_in: int, org_kb_in: int = 0) -> int:
        return self._set(m=org_m_in, n=org_n_in, k_a=org_ka_in, k_b=org_kb_in or org_ka_in)

    def _set_layout(self, matrix: str, *sizes: int) -> int:
        names = [f"{matrix}_layout_info_{axis}" for axis in LAYOUT_AXES[matrix].split()]
        return self._set(**dict(zip(names, sizes, strict=True)))

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("a", b, s, n, g, d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("b", b, s, n, g, d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        return self._set_layout("c", b, s, n, g, d)

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        return self.set_c_layout(max(batch_a, batch_b), m, 1, 1, n)

    def set_batch_num(self, batch: int) -> int:
        return self._set(batch_num=batch)

    def enable_bias(self, is_bias_in: bool = False) -> int:
        return self._set(is_bias=is_bias_in)

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        return self._keep(fixed=(base_m_in, base_n_in, base_k_in))

    def set_split_range(
        self,
        max_base_m: int = -1,
        max_base_n: int = -1,
        max_base_k: int = -1,
        min_base_m: int = -1,
        min_base_n: int = -1,
        min_base_k: int = -1,
    ) -> int:
        most, least = (max_base_m, max_base_n, max_base_k), (min_base_m, min_base_n, min_base_k)
        return self._keep(most_base=most, least_base=least)

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        return self._keep(space=(l1_size, l0_c_size, ub_size))

    def set_traverse(self, traverse: int) -> int:
        return self._set(iterate_order=traverse == ENUMS["MatrixTraverse"].FIRSTN)

    def set_matmul_config_params(self, *args: Any, **keywords: Any) -> None:
        named = {name.removesuffix("_in"): value for name, value in keywords.items()}
        whole = named.get("config_params", args[0] if args else None)
        params = whole if isinstance(whole, SimpleNamespace) else MatmulConfigParams(*args, **named)
        if params.traverse:
            self.set_traverse(params.traverse)

    def _suits_any(self, *args: Any, **keywords: Any) -> int:
        """Our tiling suits every value of these settings."""
        return 0

    def set_mad_type(self, mad_type: int) -> int:
        return self._keep(has_mx_scales=mad_type == ENUMS["MatrixMadType"].MXMODE)

    def _use_950(self) -> None:
        self._keep(chip=ASCEND_950, dim=2 * ASCEND_950.ai_cores)

    set_bias_type = set_dequant_type = set_sparse = set_double_buffer = _suits_any

    def get_base_m(self) -> int:
        return self._fields["base_m"]

    def get_base_n(self) -> int:
        return self._fields["base_n"]

    def get_base_k(self) -> int:
        return self._fields["base_k"]

    def get_tiling(self, tiling: Any) -> int:
        """Fills in a `TCubeTiling`. Returns -1 if no tiling fits."""
        fields = self._fields
        shape = _given(self._shape, (fields["m"], fields["n"], fields["k_a"]))
        if min(shape) <= 0 or not (split := self._over_cores(shape)) or not self._within_core(split[1]):
            return -1
        whole = _given((fields["m"], fields["n"], fields["k_a"], fields["k_b"]), (*shape, shape[2]))
        self.set_org_shape(*whole)
        self._set(**{f"single_core_{axis}": size for axis, size in zip("mnk", split[1], strict=True)})
        self._set(used_core_num=split[0], batch_m=1, batch_n=1, single_batch_m=1, single_batch_n=1)
        for name in FIELDS[:-1]:
            setattr(tiling, name, fields[name])
        return 0

    def _over_cores(self, shape: Sizes) -> tuple[int, Sizes] | None:
        """Returns how many cores work, and the share of each."""
        return 1, shape

    def _unit(self) -> int:
        """Sizes that are multiples of this cut no fractal of A or B."""
        return max(FRACTAL_ROWS, 256 // self._bits["a"])

    def _within_core(self, single: Sizes) -> bool:
        capacities = [self._chip.spaces[space].capacity for space in ("l1", "l0c", "ub", "l0a")]
        l1, l0c, ub = map(min, _given(self._space, tuple(capacities[:3])), capacities)
        l0, bits, unit = capacities[3], self._bits["a"], self._unit()
        # A kernel that takes C into UB needs room for its own results too.
        elements = min(l0c // 4, ub // 3 * 8 // self._bits["c"]) if self._c_in_ub else l0c // 4
        least, most = _given(self._least_base, (1, 1, 1)), _given(self._most_base, (*_BEST_BASE, single[2]))
        m, n, k = (min(each, round_up(size, unit)) for each, size in zip(self._fixed, single, strict=True))
        if any(each > 0 and each % FRACTAL_ROWS for each in (m, n)):
            return False
        if m <= 0:
            limit = min(max(most[0], least[0]), elements // max(n, unit))
            m = _base(single[0], least[0], limit, unit if self._transposes else FRACTAL_ROWS)
        if n <= 0:
            n = _base(single[1], least[1], min(max(most[1], least[1]), elements // m), unit)
        if self._has_mx_scales:
            unit = 2 * SCALE_GROUP
            k = round_up(k, unit)
        if k <= 0:
            limit = min(round_up(most[2], unit), l0 * 4 // bits // max(m, n))
            k = _base(single[2], least[2], max(limit, least[2]), unit)
        a, b, c = m * k * bits // 8, n * k * bits // 8, m * n * 4
        if max(a, b) > l0 or c > l0c or a + b > l1:
            return False
        pairs = max((l1 - _KEPT_IN_L1) // (a + b), 1)
        # A power of two keeps the rows of each copy aligned in GM.
        step = min(1 << max(pairs // 2, 1).bit_length() - 1, ceil_div(single[2], k))
        depth = step * min(pairs, 2)
        self._set(base_m=m, base_n=n, base_k=k, step_m=1, step_n=1, step_k_a=step, step_k_b=step)
        self._set(depth_a1=depth, depth_b1=depth, share_l1_size=depth * (a + b), share_l0c_size=c)
        self._set(db_l0a=min(l0 // a, 2), db_l0b=min(l0 // b, 2), db_l0c=min(l0c // c, 2))
        return True


class BatchMatmulTiling(MatmulApiTiling):
    def get_core_num(self) -> Sizes:
        return 1, 1, 1, 1, 1


class MultiCoreMatmulTiling(MatmulApiTiling):
    """Also shares the product out among `set_dim` cores."""

    _dim, _splits_k = 2 * ATLAS_A2.ai_cores, False
    _single: Sizes = _UNSET
    _most_single: Sizes = _UNSET
    _least_single: Sizes = _UNSET
    _align: Sizes = _UNSET

    def set_dim(self, dim: int) -> int:
        return self._keep(dim=dim)

    def set_single_shape(self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1) -> int:
        return self._keep(single=(single_m_in, single_n_in, single_k_in))

    def set_single_range(
        self,
        max_m: int = -1,
        max_n: int = -1,
        max_k: int = -1,
        min_m: int = -1,
        min_n: int = -1,
        min_k: int = -1,
    ) -> int:
        return self._keep(most_single=(max_m, max_n, max_k), least_single=(min_m, min_n, min_k))

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        return self._keep(align=(align_m, align_n, align_k))

    def enable_multi_core_split_k(self, flag: bool) -> None:
        self._splits_k = flag

    def get_single_shape(self) -> Sizes:
        return tuple(self._fields[f"single_core_{axis}"] for axis in "mnk")

    def get_core_num(self) -> Sizes:
        along = (ceil_div(self._fields[axis], self._fields[f"single_core_{axis}"] or 1) for axis in "mn")
        return self._fields["used_core_num"], *along

    def _shares(self, axis: int, extent: int) -> set[int]:
        """Returns the sizes that one core might take along an axis."""
        stays_whole = not self._splits_k if axis == 2 else self._in_tscm[axis] and self._chip is ASCEND_950
        if self._single[axis] > 0 or stays_whole:
            return {self._single[axis] if self._single[axis] > 0 else extent}
        unit = next(each for each in (self._align[axis], self._fixed[axis], self._unit()) if each > 0)
        most = self._most_single[axis] if self._most_single[axis] > 0 else extent
        least = self._least_single[axis]
        if self._has_mx_scales and axis == 1:  # Kernels rely on the vendor's tiler to leave a small N whole.
            least = max(least, _BEST_BASE[1])
        parts = range(1, min(self._dim, 1024) + 1)
        return {min(max(round_up(ceil_div(extent, each), unit), least), most, extent) for each in parts}

    def _splits(self, shape: Sizes) -> Iterator[tuple[int, float, int, Sizes]]:
        """Yields each with what ranks it: the cores that are missing, and an estimate of the time."""
        along_m, along_n, along_k = (self._shares(axis, extent) for axis, extent in enumerate(shape))
        for single in ((m, n, k) for m in along_m for n in along_n for k in along_k):
            (m, n, k), cores = single, 1
            for extent, share in zip(shape, single, strict=True):
                cores *= ceil_div(extent, share)
            # Kernels that fix their blocks rely on a cut along N, wherever it is as even as one along M.
            time: float = (m * n + (n if min(self._fixed[:2]) > 0 else 32 * (m + n))) * k
            # Many kernels handle no tails, and launch one block for each pair of vector cores.
            time *= 1.5 if any(extent % share for extent, share in zip(shape, single, strict=True)) else 1
            time *= 2 if cores % 2 > self._dim % 2 else 1
            yield max(cores - self._dim, 0), time, min(cores, self._dim), single

    def _over_cores(self, shape: Sizes) -> tuple[int, Sizes] | None:
        return min(self._splits(shape))[2:] if self._dim > 0 else None


TILERS = {tiler.__name__: tiler for tiler in (MatmulApiTiling, BatchMatmulTiling, MultiCoreMatmulTiling)}


def replay(tiler: str, calls: str) -> bytes:
    """Takes the calls that a C++ tiler noted, and returns its `TCubeTiling`: all zeros if none fits."""
    made, tiling = TILERS[tiler](), SimpleNamespace()
    for name, *numbers in map(str.split, calls.splitlines()):
        getattr(made, name)(*map(int, numbers))
    made.get_tiling(tiling)
    return struct.pack(f"{len(FIELDS)}i", *(getattr(tiling, name, 0) for name in FIELDS))
