"""The C API, which works on raw pointers, and the arrays on the chip that they point into."""

import numpy as np

HEADER = '#include "c_api/asc_simd.h"'
RANDOM = np.random.default_rng(7)


def test_vector_instructions_on_the_a2_match_numpy(kernel):
    x, y = RANDOM.uniform(1, 9, (2, 128)).astype(np.float32)
    # Each call leaves its result in `r`, which holds x before it.
    calls = {
        "asc_sub(r, a, b, 128)": x - y,
        "asc_div_sync(r, a, b, 128)": x / y,
        "asc_fma(r, b, b, 128)": y * y + x,
        "asc_mul_add(r, b, b, 128)": y * x + y,
        "asc_sub_scalar(r, b, 2, 128)": y - 2,
        "asc_axpy(r, b, 3, 128)": 3 * y + x,
        "asc_log(r, b, 128)": np.log(y),
        "asc_duplicate(r, 5, 100)": np.r_[[5] * 100, x[100:]],
        "asc_float2float_rd(r, b, 128)": np.floor(y),
        "asc_float2int32_ru(whole, b, 128); asc_int322float(r, whole, 128)": np.ceil(y),
        "asc_max(r, a, b, 2, 1, 1, 1, 8, 8, 0)": np.maximum(x, np.tile(y[:64], 2)),
        "asc_mul_scalar(r, b, 2, 2, 1, 1, 8, 0)": 2 * np.tile(y[:64], 2),
        "asc_repeat_reduce_max_only_value(r, b, 2, 1, 1, 8)": np.r_[y.reshape(2, 64).max(1), x[2:]],
        "asc_datablock_reduce_sum(r, b, 2, 1, 1, 8)": np.r_[y.reshape(16, 8).sum(1), x[16:]],
        "asc_brcb(r, b, 1, 8, 2)": y[:16].repeat(8),
        "asc_set_vector_mask(0, 3); asc_sqrt(r, b, 1, 1, 1, 8, 8)": np.r_[np.sqrt(y[:2]), x[2:]],
    }
    body = """
        asc_init();
        assert(clz(7) == 61 && clz(0) == 64 && bcnt1(7) == 3);
        __ubuf__ float a[128], both[2][128];
        __ubuf__ int32_t
            whole[128];
        __ubuf__ float *b = both[0], *r = both[1];
        static_assert(sizeof(both) == 1024);
        asc_copy_gm2ub(a, x_at, sizeof(a));
        asc_copy_gm2ub(b, (__gm__ float*)y_at, 2, 8, 0, 0);
        asc_sync_notify(PIPE_MTE2, PIPE_V, EVENT_ID0), asc_sync_wait(PIPE_MTE2, PIPE_V, EVENT_ID0);
    """
    for row, call in enumerate(calls):
        body += f"asc_copy_ub2ub(r, a, 512); {call}; asc_sync();\n"
        body += f"asc_copy_ub2gm_align_sync((__gm__ float*)out_at + 128 * {row}, r, 512);\n"
    out = np.zeros((len(calls), 128), np.float32)
    assert kernel(body, before=HEADER, x=x, y=y, out=out).text == ""
    for got, (call, expected) in zip(out, calls.items(), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-6, err_msg=call)


def test_faults_name_the_arrays_and_the_lines(grade):
    source = """\
        #include <stdlib.h>
        #include "acl/acl.h"
        #include "c_api/asc_simd.h"
        __aicore__ void fetch(__gm__ float* x) {
            __ubuf__ float big[30000];  // Twice would not fit.
            asc_copy_gm2ub_sync(big, x, 256);
        }
        __global__ __vector__ void kernel(__gm__ float* x, int fault) {
            __ubuf__ float first[64];
            extern __ubuf__ float rest[];
            fetch(x), fetch(x);
            asc_copy_gm2ub(first, x, 256);
            if (fault == 1) asc_abs(rest, first, 64);
            asc_sync();
            if (fault == 2) asc_abs(rest + 8, first, 64);
            if (fault == 3) asc_copy_gm2ub(x, first, 256);
            if (fault == 4) asc_select(rest, first, first, 64);
            if (fault == 5) asc_abs(first + 64, first, 64);  // `rest` begins there.
            if (fault == 6) first[65] = 1;
        }
        int main(int, char** words) {
            float *x, host[64] = {};
            aclrtMalloc((void**)&x, 256, ACL_MEM_MALLOC_HUGE_FIRST);
            aclrtMemcpy(x, 256, host, 256, ACL_MEMCPY_HOST_TO_DEVICE);
            kernel<<<1, 256, nullptr>>>(x, atoi(words[1]));
        }
    """
    assert grade("build", "-o", "faults", "faults.asc", files={"faults.asc": source}).returncode == 0
    expected = [("[race]", "first", "13 |"), ("[out-of-bounds]", "rest", "15 |"), ("into UB", "16 |")]
    expected += [("[unsupported]", "asc_select", "17 |"), ("[out-of-bounds]", "first", "18 |")]
    expected += [("[out-of-bounds]", "first", "19 |")]
    for fault, words in enumerate(expected, 1):
        printed = grade("run", "faults", str(fault)).stderr
        assert all(word in printed for word in words), printed


def test_a_matmul_with_a_bias_on_the_950_matches_numpy(kernel):
    a, b = (RANDOM.integers(-4, 5, shape).astype(np.float16) for shape in ((32, 48), (48, 32)))
    bias, scales = RANDOM.integers(-9, 9, 32).astype(np.float32), 2 ** RANDOM.integers(-3, 0, 32).astype("f4")
    body = """
        __cbuf__ half a1[32 * 48], b1[48 * 32];
        __cbuf__ float bias1[32];
        __cbuf__ uint64_t scales1[32];
        __fbuf__ uint64_t before[16], table[32];
        __ca__ half a0[32 * 48];
        __cb__ half b0[48 * 32];
        __cc__ float c0[32 * 32];
        asc_lock(PIPE_MTE2, 3);
        asc_set_gm2l1_nz_para(1 | 1 << 16 | 32L << 32);
        asc_copy_gm2l1_dn2nz(a1, (__gm__ half*)columns_at, 32 * 2, 0, 32, 48, 0, false);
        asc_set_gm2l1_nz_para(1 | 1 << 16 | 48L << 32);
        asc_copy_gm2l1_nd2nz(b1, (__gm__ half*)b_at, 32 * 2, 0, 48, 32, 0, false);
        asc_copy_gm2l1(bias1, bias_at, 1, 4, 0, 0, 0);
        asc_copy_gm2l1(scales1, words_at, 1, 8, 0, 0, 0);
        asc_unlock(PIPE_MTE2, 3), asc_lock(PIPE_MTE1, 3);
        asc_copy_l12l0a(a0, a1, 0, 0, 2, 3, 2, 2);
        asc_copy_l12l0b_transpose(b0, b1, 0, 0, 3, 2, 3, 2);
        asc_copy_l12bt(0, bias1, 0, 1, 4, 0, 0);
        asc_unlock(PIPE_MTE1, 3), asc_sync();
        asc_mmad_sync(c0, a0, b0, 32, 48, 32, 0, true, true, false);
        asc_copy_l12fb(table, scales1, 1, 4, 0, 0);
        asc_set_l0c2gm_config(0, (uint64_t)table / 128, false);
        asc_set_l0c2gm_nz2nd(1, 0, 0);
        #define UNUSED NoConv, 0, false, 0, false, false, false, false
        asc_copy_l0c2gm((__gm__ float*)rows_at, c0, 32, 32, 32, 32, 0, 0, 0, NoQuant, 1, false, true, UNUSED);
        asc_copy_l0c2gm((__gm__ half*)nz_at, c0, 32, 32, 512, 32, 0, 0, 0, VQF322F16_PRE, 0, 0, 0, UNUSED);
    """
    rows, nz = np.zeros((32, 32), np.float32), np.zeros((2, 32, 16), np.float16)
    given = {"columns": a.T.copy(), "b": b, "bias": bias, "words": scales.view("u4").astype("u8")}
    assert kernel(body, kind="__cube__", arch="dav-3510", before=HEADER, rows=rows, nz=nz, **given).text == ""
    product = a.astype("f4") @ b.astype("f4") + bias
    assert (rows == product.clip(0)).all()
    assert (np.hstack(nz) == product * scales).all()


def test_registers_and_strided_copies_on_the_950_match_numpy(kernel):
    x = RANDOM.uniform(-4, 4, (4, 40)).astype(np.float32)
    before = """
        #include "c_api/asc_simd.h"
        __simd_vf__ inline void leak(__ubuf__ float* data, uint32_t count) {
            vector_float value, scaled, limit;
            vector_bool low, high, all = asc_create_mask_b32(PAT_ALL);
            asc_duplicate_scalar(limit, 3);
            for (uint16_t part = 0; part < 2; ++part) {
                vector_bool mask = asc_update_mask_b32(count);
                asc_loadalign(value, data, 64 * part);
                asc_lt_scalar(low, value, 0, all), asc_gt(high, value, limit, all);
                asc_or(low, low, high, all);
                asc_mul_scalar(scaled, value, 0.5f, mask), asc_sub(scaled, scaled, limit, mask);
                asc_select(value, scaled, value, low);
                asc_storealign(data + 64 * part, value, mask);
            }
        }
    """
    body = """
        __ubuf__ float rows[4][32], packed[12];
        asc_set_copy_pad_val(7.0f);
        asc_copy_gm2ub_align(rows[0], (__gm__ float*)x_at, 4, 27 * 4, 2, 3, true, 0, 160, 128);
        asc_copy_gm2ub(packed, (__gm__ float*)x_at, 4, 12, 160, 12);
        asc_sync();
        leak(rows[0], 100);
        asc_sync();
        auto past_l2 = asc_store_l2_cache_mode::NOTALLOC_CLEAN;
        asc_copy_ub2gm_align((__gm__ float*)y_at, rows[0], 4, 128, past_l2, 132, 128);
        asc_copy_ub2gm(z_at, packed, 48);
    """
    y, z = np.zeros((4, 33), np.float32), np.zeros((4, 3), np.float32)
    outcome = kernel(body, arch="dav-3510", before=before, x=x, y=y, z=z)
    stores = next(usage for usage in reversed(outcome.traces[0].usage) if usage.hbm_bytes)
    assert outcome.text == "" and (stores.hbm_bytes, stores.l2_bytes) == (4 * 128, 48)  # y bypasses L2
    rows = np.pad(x[:, :27], ((0, 0), (2, 3)), constant_values=7)
    changes = ((rows < 0) | (rows > 3)) & (np.arange(128).reshape(4, 32) < 100)
    assert (y[:, :32] == np.where(changes, rows / 2 - 3, rows)).all() and not y[:, 32].any()
    assert (z == x[:, :3]).all()
