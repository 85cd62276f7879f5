"""Copies and the Cube's loads, against index formulas."""

import numpy as np
import pytest

UB = "local = asc.LocalTensor(x.dtype, P.VECIN, 0, 2048)\nasc.duplicate(local, -1, 2048)\nsettle()\n"
OUT = "\nsettle()\nasc.data_copy(y, local, 2048)"


def arrays(dtype="f4"):
    return {"x": np.arange(2048).astype(dtype), "y": np.zeros(2048, dtype)}


def test_strides_are_the_gaps_between_blocks(run):
    given, expected = arrays(), np.full(2048, -1.0)
    run(UB + "asc.data_copy(local, x, asc.DataCopyParams(3, 2, 1, 4))" + OUT, **given)
    for block in range(3):
        expected[block * 48 :][:16] = given["x"][block * 24 :][:16]
    np.testing.assert_array_equal(given["y"], expected)


def test_a_ragged_count_is_rounded_down_with_a_warning(run):
    given = arrays()
    trace = run(UB + "asc.data_copy(local, x, count)" + OUT, **given, count=21)
    assert given["y"][15:17].tolist() == [15, -1]
    assert [(each.code, each.severity) for each in trace.diagnostics] == [("misaligned", "warning")]


@pytest.mark.parametrize(
    ("padding", "first", "second"),
    [
        ("True, 1, 1, 9.0", [9, 1, 2, 3, 9, 9, 9, 9], [9, 6, 7, 8, 9, 9, 9, 9]),
        ("False, 0, 0, 9.0", [1, 2, 3, 1, 1, 1, 1, 1], [6, 7, 8, 6, 6, 6, 6, 6]),
    ],
)
def test_padded_rows(run, padding, first, second):
    given = arrays()
    pad = f"asc.DataCopyPadExtParams(float32, {padding})"
    line = f"asc.data_copy_pad(local, x[1:], asc.DataCopyExtParams(2, 12, 8, 1), {pad})"
    run(UB + line + OUT, **given)
    assert given["y"][:25].tolist() == [*first, *[-1] * 8, *second, -1]


def test_ragged_rows_leave_ub_exactly(run):
    given = arrays()
    run(
        UB
        + "asc.data_copy(local, x, 64)\nsettle()\n"
        + "asc.data_copy_pad(y[1:], local, asc.DataCopyParams(2, 12, 1, 4))",
        **given,
    )
    assert given["y"][:10].tolist() == [0, 0, 1, 2, 0, 16, 17, 18, 0, 0]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_nd_to_nz(run, dtype):
    given, expected, c0 = arrays(dtype), np.full(2048, -1.0), 32 // np.dtype(dtype).itemsize
    run(UB + "asc.data_copy(local, x, asc.Nd2NzParams(2, 5, 19, 300, 23, 12, 2, 1024))" + OUT, **given)
    for matrix, row, col in np.ndindex(2, 5, -(-19 // c0) * c0):
        value = matrix * 300 + row * 23 + col if col < 19 else 0
        expected[matrix * 1024 + (col // c0 * 12 + row * 2) * c0 + col % c0] = value
    np.testing.assert_array_equal(given["y"], expected)


def test_nd_to_nz_needs_row_strides_only_for_several_rows(run, fault):
    given, body = (
        arrays(),
        UB + "asc.data_copy(local, x, asc.Nd2NzParams(1, rows, 16, 0, {}, 2, {}, 0))" + OUT,
    )
    run(body.format(0, 0), **given, rows=1)
    assert given["y"][:24].tolist() == [*range(8), *[-1] * 8, *range(8, 16)]
    for strides, name in ((0, 1), "src_d_value"), ((16, 0), "dst_nz_n_stride"):
        assert name in fault(body.format(*strides), **given, rows=2)


def test_nz_to_nd_undoes_it(run):
    given = arrays("f2")
    there = "asc.data_copy(local, x, asc.Nd2NzParams(1, 20, 48, 0, 48, 32, 1, 0))\nsettle()\n"
    run(UB + there + "asc.data_copy(y, local, asc.Nz2NdParamsFull(1, 20, 48, 1, 32, 48, 1))", **given)
    np.testing.assert_array_equal(given["y"][:961], [*range(960), 0])


def test_atomic_adds_of_many_blocks_do_not_race(run, fault):
    body = (
        UB
        + "asc.data_copy(local, x, 2048)\nsettle()\n"
        + "asc.set_atomic_add(float32)\nasc.data_copy(y, local, 2048)"
    )
    run(body, **(given := arrays()), blocks=3)
    np.testing.assert_array_equal(given["y"], given["x"] * 3)
    assert "error[race]" in fault(
        body.replace("set_atomic_add(float32)", "set_atomic_none()"), **given, blocks=3
    )


CUBE = """
c0 = 32 // a.dtype.sizeof()
l1_a, l1_b = asc.LocalTensor(a.dtype, P.A1, 0, 4096), asc.LocalTensor(a.dtype, P.B1, 16384, 4096)
l0_a, l0_b = asc.LocalTensor(a.dtype, P.A2, 0, 4096), asc.LocalTensor(a.dtype, P.B2, 0, 4096)
l0_c = asc.LocalTensor({sum}, P.CO1, 0, 4096)
asc.data_copy(l1_a, a, asc.Nd2NzParams(1, 32, 64, 0, 64, 32, 1, 0))
asc.data_copy(l1_b, b, asc.Nd2NzParams(1, 64, 32, 0, 32, 64, 1, 0))
settle()
for i in range(2):
    asc.load_data(l0_a[i * 1024:], l1_a, asc.LoadData2DParams(i, 64 // c0, 2))
{load}
settle()
sizes = asc.MmadParams(32, 32, 64, unit_flag={flag}, cmatrix_source=False, cmatrix_init_val=True)
asc.mmad(l0_c, l0_a, l0_b, sizes)
{sync}
asc.fixpipe(c, l0_c, asc.FixpipeParamsV220(32, 32, 32, {out}, unit_flag={flag}){config})
"""
TURNS = {
    "f2": "for i in range(4):\n"
    " asc.load_data(l0_b[i * 512:], l1_b, asc.LoadData2DParams(i, 2, 4, if_transpose=True))",
    "i1": "asc.load_data_with_transpose(l0_b, l1_b, asc.LoadData2dTransposeParams(0, 2, 1, 1, 0))",
    "f4": "for i in range(4):\n"
    " asc.data_copy(l1_b[i * 512:], b[i * 512:], asc.Nd2NzParams(1, 16, 32, 0, 32, 16, 1, 0))\n settle()\n"
    " asc.load_data_with_transpose(l0_b[i * 512:], l1_b[i * 512:], "
    "asc.LoadData2dTransposeParams(0, 2, 1, 0, 1))",
}


def cube(dtype, result=None, **changes):
    rng, total = np.random.default_rng(5), "i4" if dtype == "i1" else "f4"
    a, b = (rng.integers(-9, 9, shape).astype(dtype) for shape in ((32, 64), (64, 32)))
    fields = {
        "sum": "int32" if dtype == "i1" else "float32",
        "load": TURNS[dtype],
        "flag": 0,
        "sync": "settle()",
    }
    body = CUBE.format(**fields | {"out": 32, "config": ""} | changes)
    return (
        body,
        {"a": a, "b": b, "c": np.zeros((32, 32), result or total), "on": "AIC_ONLY"},
        a.astype(int) @ b.astype(int),
    )


@pytest.mark.parametrize("dtype", TURNS)
def test_two_dimensional_loads_feed_an_mmad(run, dtype):
    body, given, product = cube(dtype)
    run(body, **given)
    np.testing.assert_array_equal(given["c"], product)


def test_fixpipe_rounds_applies_relu_and_writes_fractals(run, fault):
    body, given, product = cube("f2", "f2", out="32, asc.QuantModes.F322F16, relu_en=True")
    run(body, **given)
    np.testing.assert_array_equal(given["c"], np.maximum(product, 0).astype("f2"))
    assert "NoQuant" in fault(cube("f2")[0], **given)
    body, given, product = cube("f2", out=64, config=", asc.FixpipeConfig.cfg_nz()")
    run(body, **given)
    np.testing.assert_array_equal(given["c"].reshape(2, 32, 16), product.reshape(32, 2, 16).swapaxes(0, 1))


def test_the_unit_flag_stands_in_for_a_flag(run, fault):
    body, given, product = cube("f2", flag=3, sync="")
    run(body, **given)
    np.testing.assert_array_equal(given["c"], product)
    assert "error[race]: FIX may read l0_c" in fault(cube("f2", sync="")[0], **given)


def test_one_row_is_a_plain_vector(run):
    body, given, product = cube("f2")
    body = body.replace("MmadParams(32,", "MmadParams(1,").replace("V220(32, 32, 32", "V220(32, 1, 16")
    vector = (
        "asc.data_copy(l1_a, a, 256)\nsettle()\nasc.load_data(l0_a, l1_a, asc.LoadData2DParams())\nsettle()\n"
    )
    run(body.replace("asc.mmad", vector + "asc.mmad"), **given)
    np.testing.assert_array_equal(given["c"][0], product[0])
