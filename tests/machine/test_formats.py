import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from simulator.isa.formats import STORAGE, convert, decode, encode, pack_nibbles, unpack_nibbles

REFERENCES = {
    "f16": (np.float16, 16),
    "bf16": (ml_dtypes.bfloat16, 16),
    "f8e4m3fn": (ml_dtypes.float8_e4m3fn, 8),
    "f8e5m2": (ml_dtypes.float8_e5m2, 8),
    "f8e8m0": (ml_dtypes.float8_e8m0fnu, 8),
    "f4e2m1": (ml_dtypes.float4_e2m1fn, 4),
}


def every_code(dtype):
    reference, bits = REFERENCES[dtype]
    codes = np.arange(1 << bits).astype(f"u{max(1, bits // 8)}")
    with np.errstate(invalid="ignore"):
        return codes, codes.view(reference).astype(np.float32)


def around_every_code(dtype):
    """Every finite number of a format, every tie between two, and the floats on either side of those."""
    values = every_code(dtype)[1]
    values = np.unique(values[np.isfinite(values)]).astype(np.float64)
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(np.float32)
    return values, np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])


@pytest.mark.parametrize("dtype", REFERENCES)
def test_every_code_decodes_as_the_reference_says_and_encodes_back(dtype):
    codes, expected = every_code(dtype)
    decoded = decode(codes.view(STORAGE[dtype]), dtype)
    np.testing.assert_array_equal(decoded, expected)
    real = ~np.isnan(expected)
    np.testing.assert_array_equal(encode(decoded[real], dtype).view(codes.dtype), codes[real])


@pytest.mark.parametrize("dtype", sorted(set(REFERENCES) - {"f8e8m0"}))
def test_rounding_to_nearest_even_matches_the_reference(dtype):
    points = np.append(around_every_code(dtype)[1], np.float32([3.4e38, -3.4e38, np.inf, -np.inf]))
    with np.errstate(over="ignore"):
        expected = points.astype(REFERENCES[dtype][0]).astype(np.float32)
    np.testing.assert_array_equal(decode(encode(points, dtype), dtype), expected)


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
@pytest.mark.parametrize("rounding", ["away", "floor", "ceil", "trunc"])
def test_other_roundings_pick_the_right_neighbour(dtype, rounding):
    values, points = around_every_code(dtype)
    points = points[np.abs(points) <= values[-1]]
    below = values[np.searchsorted(values, points, side="right") - 1]
    above = values[np.searchsorted(values, points, side="left")]
    gap = (above - points) - (points - below)
    up = {"floor": False, "ceil": True, "trunc": points < 0, "away": (gap < 0) | (gap == 0) & (points > 0)}
    expected = np.where(up[rounding], above, below)
    np.testing.assert_array_equal(decode(encode(points, dtype, rounding), dtype), expected)


def test_e1m2_counts_in_quarters():
    expected = np.concatenate([np.arange(8) / 4, -np.arange(8) / 4])
    np.testing.assert_array_equal(decode(np.arange(16, dtype=np.uint8), "f4e1m2"), expected)
    np.testing.assert_array_equal(decode(encode(expected, "f4e1m2"), "f4e1m2"), expected)


@pytest.mark.parametrize(
    ("values", "source", "target", "saturate", "expected"),
    [
        ([2.5, -2.5, 300, np.inf, -np.inf, np.nan], "f16", "i8", False, [3, -3, 44, 127, -128, 0]),
        ([300, -300, np.nan], "f16", "i8", True, [127, -128, 0]),
        ([1e6, -np.inf, np.nan], "f32", "f16", True, [65504, -65504, 0]),
        ([1e6, np.nan], "f32", "f16", False, [np.inf, np.nan]),
        ([300, -129], "i32", "i8", False, [44, 127]),
        ([300, -129], "i32", "i8", True, [127, -128]),
        ([2**24 + 1], "i32", "f32", False, [2**24 + 2]),
    ],
)
def test_casts_round_away_and_saturate_as_documented(values, source, target, saturate, expected):
    with np.errstate(invalid="ignore"):
        result = convert(encode(np.array(values), source), source, target, "away", saturate)
    np.testing.assert_array_equal(decode(result, target), expected)


def test_the_even_element_is_the_low_nibble():
    packed = pack_nibbles(np.array([[1, 2, 3]], np.uint8))
    assert packed.tolist() == [[0x21, 0x03]]
    assert unpack_nibbles(packed).tolist() == [[1, 2, 3, 0]]


@pytest.mark.parametrize("storage", [np.int64, np.uint64])
def test_a_64_bit_integer_is_rounded_once(storage):
    limits = np.iinfo(storage)
    near_ties = [
        sign * ((1 << top) + (halves << (top - 24)) + nudge)
        for sign in (1, -1)
        for top in (30, 52, 53, 54, 62, 63)
        for halves in range(4)
        for nudge in (-2048, -1, 0, 1, 2048)
    ]
    numbers = [n for n in (*near_ties, limits.min, limits.max) if limits.min <= n <= limits.max]
    units = [1 << max(abs(number).bit_length() - 24, 0) for number in numbers]
    for rounding, whole in {
        "even": round,
        "floor": math.floor,
        "ceil": math.ceil,
        "trunc": math.trunc,
    }.items():
        expected = [whole(Fraction(number, unit)) * unit for number, unit in zip(numbers, units, strict=True)]
        assert list(map(int, encode(np.array(numbers, storage), "f32", rounding))) == expected
