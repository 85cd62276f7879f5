"""Bias, quantisation, HF32, sparse factors and 1:1 kernels, against NumPy."""

import numpy as np
import pytest

M, N, K = 32, 48, 64
SIGNED = 1 << 46


def product(element, result, steps, mmad="asc.mmad(c, a2, b2, params)", init=True, source=False):
    """A kernel that multiplies `a` by the transpose of `b`, after `steps` have run. The sum is in `c`."""
    c0 = {"int8": 32, "float16": 16, "float32": 8}[element]
    return f"""
a1, a2 = asc.LocalTensor(asc.{element}, P.A1, 0, {M * K}), asc.LocalTensor(asc.{element}, P.A2, 0, {M * K})
b1 = asc.LocalTensor(asc.{element}, P.B1, 16384, {N * K})
b2 = asc.LocalTensor(asc.{element}, P.B2, 0, {N * K})
c = asc.LocalTensor(asc.{result}, P.CO1, 0, {M * N})
asc.data_copy(a1, a, asc.Nd2NzParams(1, {M}, {K}, 0, {K}, {M}, 1, 0))
asc.data_copy(b1, b, asc.Nd2NzParams(1, {N}, {K}, 0, {K}, {N}, 1, 0))
settle()
for i in range(2):
    asc.load_data(a2[i * {16 * K}:], a1[i * {16 * c0}:], asc.LoadData2DParams(0, {K // c0}, 2))
asc.load_data(b2, b1, asc.LoadData2DParams(0, {3 * K // c0}, 1))
settle()
{steps}
settle()
params = asc.MmadParams({M}, {N}, {K}, unit_flag=0, cmatrix_source={source}, cmatrix_init_val={init})
{mmad}
settle()
"""


def out(mode="NoQuant", stride=N, more="", scales="", config=""):
    params = f"asc.FixpipeParamsV220({N}, {M}, {M}, {stride}, asc.QuantModes.{mode}, {more})"
    return f"asc.fixpipe(z, c, {scales}{params}, {config})\n"


def factors(dtype):
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-4, 5, (rows, K)).astype(dtype) for rows in (M, N))
    return {"a": a, "b": b}, a.astype(np.int64) @ b.T.astype(np.int64)


def words(scales, offset=0):
    return np.asarray(scales, "f4").view("u4").astype("u8") | np.uint64(offset % 512 << 37)


BIAS = """
bias1, bias2 = asc.LocalTensor(float16, P.C1, 65536, 64), asc.LocalTensor(float32, P.C2, 0, 64)
asc.data_copy(bias1, bias, 64)
settle()
asc.data_copy(bias2, bias1, asc.DataCopyParams(1, {blocks}, 0, 0))
"""
WITH_BIAS = "asc.mmad(c, a2, b2, bias2, params)"
SCALES = f"scales1 = asc.LocalTensor(asc.uint64, P.C1, 65536, {N})\nasc.data_copy(scales1, scales, {N})\n"


@pytest.mark.parametrize("form", [{"mmad": WITH_BIAS}, {"source": True}])
def test_a_bias_widens_and_starts_every_row(run, form):
    (given, exact), bias, z = factors("f2"), np.arange(64, dtype="f2") / 4, np.zeros((M, N), "f4")
    body = product("float16", "float32", BIAS.format(blocks=2), init=False, **form) + out()
    assert not run(body, on="AIC_ONLY", **given, bias=bias, z=z).diagnostics
    np.testing.assert_array_equal(z, exact + bias[:N])


def test_faults_of_a_bias(run, fault):
    (given, exact), z = factors("f2"), np.zeros((M, N), "f4")
    given |= {"bias": np.ones(64, "f2"), "z": z, "on": "AIC_ONLY"}
    short = product("float16", "float32", BIAS.format(blocks=1), WITH_BIAS, init=False) + out()
    assert "uninitialized-read" in fault(short, **given)
    whole = product("float16", "float32", BIAS.format(blocks=2), WITH_BIAS, init=False) + out()
    assert "error[race]" in fault(whole.replace("settle()\nparams", "params"), **given)
    ignored = run(whole.replace("init_val=False", "init_val=True"), **given)
    assert [each.key for each in ignored.diagnostics] == ["invalid-kernel.caveat-bias"]
    np.testing.assert_array_equal(z, exact)


def test_a_scale_keeps_ten_bits_of_its_mantissa(run):
    (given, exact), z = factors("i1"), np.zeros((M, N), "f2")
    body = product("int8", "int32", "") + out("DEQF16", more=f"{words(0.1)}, relu_en=True")
    run(body, on="AIC_ONLY", **given, z=z)
    np.testing.assert_array_equal(z, (np.maximum(exact, 0) * (1638 / 16384)).astype("f2"))


@pytest.mark.parametrize(("dtype", "sign"), [("i1", SIGNED), ("u1", 0)])
def test_each_column_has_its_scale_and_nz_merges_bytes(run, dtype, sign):
    (given, exact), z, factor = factors("i1"), np.zeros(M * N, dtype), np.arange(1, N + 1) / 16
    body = product("int8", "int32", SCALES)
    body += out("VREQ8", M, scales="scales1, ", config="asc.FixpipeConfig.cfg_nz()")
    run(body, on="AIC_ONLY", **given, scales=words(factor, -3) | np.uint64(sign), z=z)
    wanted = np.rint(np.clip(exact * factor, -256, 255)) - 3
    wanted = np.clip(wanted, np.iinfo(dtype).min, np.iinfo(dtype).max)
    np.testing.assert_array_equal(z, np.concatenate([wanted[:, :32].ravel(), wanted[:, 32:].ravel()]))


def test_a_vector_mode_needs_its_scales(fault):
    body = product("int8", "int32", "") + out("VDEQF16")
    assert "scale for each column" in fault(body, on="AIC_ONLY", **factors("i1")[0], z=np.zeros(M * N, "f2"))


def test_channel_split_makes_fractals_of_eight_columns(run):
    (given, exact), z = factors("f2"), np.zeros((N // 8, M, 8), "f4")
    body = product("float16", "float32", "")
    body += out(stride=M, more="is_channel_split=True", config="asc.FixpipeConfig.cfg_nz()")
    run(body, on="AIC_ONLY", **given, z=z)
    np.testing.assert_array_equal(z.swapaxes(0, 1).reshape(M, N), exact)


def test_hf32_drops_low_bits_and_is_faster(run):
    (given, exact), cycles = factors("f4"), []
    given["a"] *= 1 + 2**-14
    for on in (False, True):
        body, z = product("float32", "float32", f"asc.set_hf32_mode({on})") + out(), np.zeros((M, N), "f4")
        cycles.append(run(body, on="AIC_ONLY", **given, z=z).cycles)
        np.testing.assert_array_equal(z, exact if on else exact * (1 + 2**-14))
    assert cycles[1] < cycles[0]


def test_a_sparse_b_picks_two_of_every_four_columns_of_a(run):
    (given, _), rng, z = factors("i1"), np.random.default_rng(2), np.zeros((M, N), "i4")
    kept = np.sort(rng.random((N, K // 4, 4)).argsort()[..., :2])
    stored, whole = given["b"][:, : K // 2], np.zeros((N, K // 4, 4), "i8")
    np.put_along_axis(whole, kept, stored.reshape(kept.shape), -1)
    index = ((kept - [0, 1]).reshape(N, -1, 4) << [0, 2, 4, 6]).sum(-1).astype("u1")
    steps = f"""
index1 = asc.LocalTensor(uint8, P.B1, 65536, {index.size})
asc.data_copy(index1, index, {index.size})
settle()
asc.load_data_with_sparse(b2, b1, index1, asc.LoadData2DParams(0, 3))
"""
    body = product("int8", "int32", steps, "asc.mmad_with_sparse(c, a2, b2, params)") + out()
    run(body, on="AIC_ONLY", **given, index=index, z=z)
    np.testing.assert_array_equal(z, given["a"] @ whole.reshape(N, K).T)


def test_one_vector_core_answers_the_cube_core_of_a_1_1_kernel(run):
    body = """
    if asc.ascend_is_aiv():
        z.set_value(asc.get_block_idx() * 16, asc.get_sub_block_num())
        asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, z, asc.DcciDst.CACHELINE_OUT)
        asc.cross_core_set_flag(flag_id=1, mode_id=2, pipe=PipeID.PIPE_MTE3)
    else:
        asc.cross_core_wait_flag(flag_id=1, mode_id=2, pipe=PipeID.PIPE_S)
    asc.sync_all(is_aiv_only=False)
    """
    trace = run(body, on="MIX_AIC_1_1", blocks=2, z=(z := np.zeros((4, 16), "i4")))
    assert z[:, 0].tolist() == [1, 1, 0, 0]
    assert {lane.core.split()[-1] for lane in trace.lanes} == {"AIC", "AIV0"}
