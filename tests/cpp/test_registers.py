"""Registers on the Ascend 950: each operation against NumPy, and the checks in a vector function."""

import ml_dtypes
import numpy as np
import pytest

from grader.cli.native import cpp_messages
from simulator.frontends.ascendc.cpp.build import Settings, build
from simulator.frontends.ascendc.cpp.session import run_command
from simulator.frontends.host.observer import as_plain_text, observing
from tests.cpp.conftest import Watcher
from tests.tla.harness import simulate

RNG = np.random.default_rng(0)
X = (RNG.standard_normal(512) * 4).astype(np.float32)
A, B, LANES = X[:64], X[64:128], np.arange(64)
HALVES, BYTES = X.view(np.uint16), X.view(np.uint8)
FIRST = LANES < 40


def spread(lanes, step, dtype=None):
    register = np.zeros(len(lanes) * step, dtype or lanes.dtype)
    register[::step] = lanes
    return register


def padded(lanes):
    return np.pad(np.asarray(lanes).view(np.uint8), (0, 256))[:256]


def tree_sum(lanes):
    while lanes.shape[-1] > 1:
        lanes = lanes[..., ::2] + lanes[..., 1::2]
    return lanes.ravel()


def nearest(function, *lanes):
    return function(*(each.astype(np.float64) for each in lanes)).astype(np.float32)


def under(mask):
    return np.where(mask, A, 0)


# Each starts with `a` and `b` loaded from x, and leaves its result in `r` or at `out`, which holds zeros.
OPERATIONS = {
    "Add(r, a, b, first);": np.where(FIRST, A + B, 0),
    "r = b; Max<float, MaskMergeMode::MERGING>(r, a, r, first);": np.where(FIRST, np.maximum(A, B), B),
    "Muls(r, a, 3, all); Adds(r, r, 0.5f, all); Div(r, r, b, all);": (A * 3 + 0.5) / B,
    "ExpSub(r, a, b, all);": nearest(np.exp, A - B),
    "Abs(r, a, all); Log2(r, r, all);": nearest(np.log2, abs(A)),
    "Duplicate(r, -100.0f); Exp(r, r, all);": np.zeros(64, np.float32),
    "Duplicate(r, -100.0f); Exp<float, &kExact>(r, r, all);": np.full(64, np.exp(-100.0), np.float32),
    "r = a; MulDstAdd(r, b, a, all);": nearest(lambda a, b: a * b + a, A, B),
    "r = b; Axpy(r, a, 0.25f, all);": nearest(lambda a, b: a / 4 + b, A, B),
    "LeakyRelu(r, a, 0.5f, all);": np.where(A > 0, A, A / 2),
    "Truncate<float, RoundMode::CAST_FLOOR>(r, a, all);": np.floor(A),
    "Arange(r, Side(1.0f));": (LANES + 2).astype(np.float32),
    "ReduceSum(r, a, first); Duplicate(r, r, all);": tree_sum(under(FIRST)).repeat(64),
    "Reduce<ReduceType::MIN>(r, a, all);": padded([A.min(), A.argmin().astype(np.int32).view(np.float32)]),
    "ReduceDataBlock<ReduceType::MAX>(r, a, all);": padded(A.reshape(8, 8).max(1)),
    "PairReduceElem(r, a, first);": padded(tree_sum(under(FIRST).reshape(32, 2))),
    "Compare<float, CMPMODE::LT>(m, a, b, all); Select(r, a, b, m);": np.minimum(A, B),
    "Compares<float, CMPMODE::GE>(m, a, 0, all); Not(m, m, first); Adds(r, a, 0, m);": under(FIRST & (A < 0)),
    "m = CreateMask<float, MaskPattern::M3>(); Squeeze(r, a, m);": padded(A[::3].copy()),
    "m = CreateMask<half, MaskPattern::VL16>(); Adds(r, a, 0, m);": under(LANES < 8),
    "m = CreateMask<half, MaskPattern::VL16>(); UnPack(m, m); Adds(r, a, 0, m);": under(LANES < 16),
    "MaskReg n; Interleave<float>(m, n, first, all); Adds(r, a, 0, n);": under((LANES < 16) | LANES % 2),
    "MaskGenWithRegTensor<float, 1>(m, b); Adds(r, a, 0, m);": under(
        np.unpackbits(BYTES[264:272], bitorder="little")
    ),
    "LoadAlign(m, (uint8_t*)x); Adds(r, a, 0, m);": under(np.unpackbits(BYTES[:32], bitorder="little")[::4]),
    "Unsqueeze(i, first); r = (RegTensor<float>&)i;": np.minimum(LANES, 40).astype(np.int32),
    "ShiftRights((RegTensor<uint32_t>&)r, (RegTensor<uint32_t>&)a, 4, all);": A.view(np.uint32) >> 4,
    "DeInterleave(b, r, a, b);": X[1:128:2],
    "Pack<uint16_t, uint32_t>((RegTensor<uint16_t>&)r, (RegTensor<uint32_t>&)a);": padded(
        HALVES[:128:2].copy()
    ),
    "UnPack<int32_t, int16_t, HighLowPart::HIGHEST>((RegTensor<int32_t>&)r, (RegTensor<int16_t>&)a);": (
        A.view(np.int16)[64:].astype(np.int32)
    ),
    "Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 0); Gather(r, a, (RegTensor<uint32_t>&)i);": A[::-1],
    "Arange(i, 0); Muls(i, i, 5, all); Gather(r, x, (RegTensor<uint32_t>&)i, first);": np.where(
        FIRST, X[:320:5], 0
    ),
    "Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 0); Scatter(out, a, (RegTensor<uint32_t>&)i, first);": (
        under(FIRST)[::-1]
    ),
    "auto& h = (RegTensor<uint16_t>&)r; Duplicate(h, 1); m = CreateMask<uint8_t>();"
    "Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::FREQUENCY>"
    "(h, (RegTensor<uint8_t>&)a, m);": (np.bincount(BYTES[:256], minlength=256)[128:] + 1).astype(np.uint16),
    "RegTensor<half> h; Cast<half, float, kNearest>(h, a, all);"
    "StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)out, h, first);": padded(A[:40].astype(np.float16)),
    "RegTensor<int8_t> c; RegTensor<half> h; Muls(r, a, 99, all); Cast<half, float, kNearest>(h, r, all);"
    "Cast<int8_t, half, kNearest>(c, h, all);"
    "StoreAlign<int8_t, StoreDist::DIST_PACK4_B32>((int8_t*)out, c, all);": (
        padded(np.rint((A * 99).astype(np.float16)).clip(-128, 127).astype(np.int8))
    ),
    "RegTensor<fp8_e5m2_t> f; Cast<fp8_e5m2_t, float, kNearest>(f, a, all);"
    "Cast<float, fp8_e5m2_t, kNearest>(r, f, all);": (A.astype(ml_dtypes.float8_e5m2).astype(np.float32)),
    "LoadAlign<uint8_t, LoadDist::DIST_UNPACK4_B8>((RegTensor<uint8_t>&)r, (uint8_t*)x);": spread(
        BYTES[:64], 4
    ),
    "LoadAlign<float, LoadDist::DIST_BRC_B32>(r, x + 3);": X[3].repeat(64),
    "LoadAlign<float, LoadDist::DIST_DINTLV_B32>(r, b, x);": X[:128:2],
    "LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(r, x, 2, first);": np.where(
        FIRST, X[:128].reshape(8, 16)[:, :8].ravel(), 0
    ),
    "LoadAlign(r, x, CreateAddrReg<float>(2, 64, 1, 8));": X[136:200],
    "Duplicate(r, x[7]);": X[7].repeat(64),
    "out[2] = 1.5f;": padded(np.float32([0, 0, 1.5])),
    "UnalignReg u, v; float *from = x + 3, *to = out; LoadUnAlignPre(u, from);"
    "for (int n = 0; n < 5; ++n) { LoadUnAlign(a, u, from, 50); StoreUnAlign(to, a, v, 7); }"
    "StoreUnAlignPost(to, v, 0);": padded(X[3:253].reshape(5, 50)[:, :7].ravel()),
    "UnalignReg v; ClearSpr<SpecialPurposeReg::AR>(); for (int n = 0; n < 8; ++n) { LoadAlign(a, x + n * 64);"
    "Compares<float, CMPMODE::GT>(m, a, 6, all); Squeeze<float, Reg::GatherMaskMode::STORE_REG>(b, a, m);"
    "StoreUnAlign(out, b, v); } StoreUnAlignPost(out, v);": padded(X[X > 6]),
    # Loops: nested, with a tail, with a scalar that changes, triangular, and with registers that swap.
    "r = b; for (int n = 0; n < 2; ++n) { uint32_t left = 150; for (int k = 0; k < 3; ++k) {"
    "LoadAlign(a, x + n * 256 + k * 64); m = UpdateMask<float>(left);"
    "Max<float, MaskMergeMode::MERGING>(r, r, a, m); } }": np.maximum(
        B, np.where(np.arange(256) < 150, X.reshape(2, 256), -np.inf).reshape(8, 64).max(0)
    ),
    "r = a; for (int n = 0; n < 5; ++n) Muls(r, r, float(1 << n), all);": A * 1024,
    "Duplicate(i, 0); for (int n = 0; n < 9; ++n) for (int k = 0; k < n; ++k) Adds(i, i, k * k, all);"
    "r = (RegTensor<float>&)i;": np.full(64, sum(k * k for n in range(9) for k in range(n)), np.int32),
    "for (int n = 0; n < 7; ++n) { r = a; a = b; b = r; } r = a;": B,
}
PRELUDE = """
    #include <stdlib.h>
    #include "c_api/asc_simd.h"
    using namespace Reg;
    auto Put = [](auto& from, float* at, auto& all) { RegTensor<float> c; c = from; StoreAlign(at, c, all); };
    constexpr CastTrait kNearest = {
        RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
    constexpr ExpSpecificMode kExact = {MaskMergeMode::ZEROING, ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
    #define START RegTensor<float> a, b, r; RegTensor<int32_t> i; uint32_t count = 40; \\
        MaskReg m, all = CreateMask<float>(), first = UpdateMask<float>(count); \\
        LoadAlign(a, x); LoadAlign(b, x + 64);
"""
TWO_SIDES = """
    float Side(float number) { return number; }  // The device must not call the host's.
    __aicore__ inline float Side(float number) { return number + 1; }
"""
AROUND = """
    LocalMemAllocator<Hardware::UB> ub;
    auto from = ub.Alloc<float>(512);
    auto to = ub.Alloc<float>({size});
    auto spare = ub.Alloc<float>(64);
    DataCopy(from, x, 512);
    Duplicate(to, 0.0f, {size});
    SetFlag<HardEvent::MTE2_V>(0), WaitFlag<HardEvent::MTE2_V>(0);
    auto *in = (float*)from.GetPhyAddr(), *out = (float*)to.GetPhyAddr(), *blank = (float*)spare.GetPhyAddr();
    {calls}
    SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(y[GetBlockIdx() * {size}], to, {size});
"""


def functions(bodies):
    ending = "StoreAlign(out, r, all);"
    return PRELUDE + "".join(
        f"__simd_vf__ void f{n}(float* x, float* out, float* blank) {{ START {body} "
        f"{ending * ('out' not in body)} }}\n"
        for n, body in enumerate(bodies)
    )


def test_each_operation_agrees_with_numpy(kernel):
    y = np.zeros((len(OPERATIONS), 64), np.float32)
    calls = " ".join(f"asc_vf_call<f{n}>(in, out + {n * 64}, blank);" for n in range(len(y)))
    body = AROUND.format(size=y.size, calls=calls)
    outcome = kernel(body, before=TWO_SIDES + functions(OPERATIONS), arch="dav-3510", x=X.copy(), y=y)
    assert not outcome.text
    pairs = zip(OPERATIONS.items(), y, strict=True)
    assert [code for (code, expected), row in pairs if expected.tobytes() != row.tobytes()] == []


FAULTS = {
    "for (int n = 0; n < 9; ++n) { LoadAlign(a, x + n * 64); Add(b, b, a, all); } r = b;": (
        "out-of-bounds.register-read"  # The next buffer follows at once.
    ),
    "StoreAlign(out + 32, a, all);": "out-of-bounds.register-write",
    "LoadAlign(r, x + 1);": "misaligned.start",
    "LoadAlign(r, blank);": "uninitialized-read.read",
    "for (int n = 0; n < 3; ++n) Add(r, r, a, all);": "uninitialized-read.register",
    "StoreAlign(blank, a, all); LoadAlign(r, blank);": "race.load-after-store",
    "StoreAlign(blank, a, all); LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();"
    "LoadAlign(r, blank);": None,
    "StoreAlign(blank, a, all); LoadAlign(a, blank); r = a;": None,  # One register keeps them in order.
    # The locals of two functions may have one address, and are two registers all the same.
    "Put(a, blank, all); [](auto& to, float* at, auto&) { RegTensor<float> c; LoadAlign(c, at); to = c; }"
    "(r, blank, all);": "race.load-after-store",
    "LocalMemBar<MemType::VEC_ALL, MemType::VEC_LOAD>(); r = a;": "invalid-kernel.cpp-barrier-streams",
    "StoreAlign(blank, a, all); asc_mem_bar(VST_VLD); asc_loadalign(r, blank);": None,
    "Adds(r, a, 1, m);": "uninitialized-read.register",
    "LoadAlign(a, x + 472); Adds(r, a, 1, first);": None,  # The mask leaves out what lies past the buffer.
    "UnalignReg v; StoreUnAlign(out, a, v, 3);": "invalid-kernel.cpp-unfinished-store",
    "UnalignReg u; LoadUnAlign(r, u, x + 1);": "invalid-kernel.cpp-unprepared-load",
    "float local[64]; LoadAlign(r, local);": "invalid-kernel.cpp-not-in-ub",
    "StoreAlign(blank, a, all); Duplicate(r, blank[0]);": "unsupported.cpp-vf-scalar",
    "PipeBarrier<PIPE_V>();": "unsupported.cpp-in-vf",
    "Arange(i, 0); Exp(i, i, all);": "unsupported.asc-feature",
    "for (int n = 0; n < 9999; ++n) Adds(r, a, float(n), all);": "limit-exceeded.cpp-vf-steps",
}


def test_each_fault_is_found_on_its_line(kernel, tmp_path):
    calls = " ".join(f"if (which == {n}) f{n}(in, out, blank);" for n in range(len(FAULTS)))
    body, before = AROUND.format(size=64, calls=calls), functions(FAULTS)
    host, arrays = (
        'int which = atoi(getenv("WHICH") ?: "-1");',
        {"x": X.copy(), "y": np.zeros(64, np.float32)},
    )
    assert not kernel(
        body, before=before, host=host, more=("int which", "which"), arch="dav-3510", **arrays
    ).text
    source, found, texts = tmp_path / "kernel0.asc", {}, []
    program, lines = build([source], Settings("dav-3510")), source.read_text(encoding="utf-8").splitlines()
    for number, code in enumerate(FAULTS):
        with observing(watcher := Watcher()), cpp_messages():
            run_command(["env", f"WHICH={number}", str(program)])
            texts += map(as_plain_text, watcher.found)
        found[code] = [
            (each.key, [code in lines[at.number - 1] for at in each.location]) for each in watcher.found
        ]
    assert found == {code: [(key, [True])] if key else [] for code, key in FAULTS.items()}
    assert "round = 8" in texts[0] and "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>" in texts[5]


# One softmax in both languages. With fault 1 it lacks its barrier, and with 2 its stores start too late.
IN_CPP = """
    int fault = GetBlockIdx();
    RegTensor<float> sums;
    Duplicate(sums, 0.0f);
    uint32_t left = 500;
    for (int n = 0; n < 8; ++n) {
        m = UpdateMask<float>(left);
        LoadAlign(a, x + n * 64);
        Exp(b, a, m);
        Add(sums, sums, b, all);
        StoreAlign(out + (n + (fault == 2)) * 64, b, all);
    }
    if (fault != 1) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    ReduceSum(sums, sums, all);
    Duplicate(sums, sums, all);
    for (int n = 0; n < 8; ++n) {
        LoadAlign(r, out + n * 64);
        Div(r, r, sums, all);
        StoreAlign(out + n * 64, r, all);
    }
"""
IN_TLA = """
    whole = tla.make_layout(tla.make_shape(512), tla.make_stride(1))
    source = tla.make_tensor(tla.allocate(512, tla.Float32, S.ub, 256), whole)
    to = tla.make_tensor(tla.allocate(512, tla.Float32, S.ub, 256), whole)
    fault = A.block_idx()
    with tla.vector():
        tla.copy(source, x)
        settle()
        with tla.vec.func(mode="simd"):
            every = tla.create_mask(pattern=tla.mask.ALL, dtype=tla.Float32)
            sums = tla.full(0.0, tla.Float32)
            for n in tla.range(8):
                mask, _ = tla.update_mask(500 - n * 64, tla.Float32)
                powers = tla.exp(tile(source, 64, n).load(), mask=mask)
                sums = sums + powers
                tile(to, 64, n + fault // 2).store(powers, mask=every)
            if fault != 1:
                tla.local_mem_bar(MemType.VEC_STORE, MemType.VEC_LOAD)
            total = tla.full(sums.reduce(tla.ReductionOp.ADD, mask=every), tla.Float32)
            for k in tla.range(8):
                tile(to, 64, k).store(tile(to, 64, k).load() / total)
        settle()
        tla.copy(tile(y, 512, fault), to)
"""


def findings(trace):
    """Returns all of each diagnostic but its lines, and the names of its variables."""
    return [
        (
            each.key,
            each.severity,
            each.fields.get("buffer"),
            each.span,
            [[n for _, n in note.context] for note in each.notes],
        )
        for each in trace.diagnostics
    ]


@pytest.mark.parametrize(
    ("blocks", "keys"), [(1, set()), (3, {"race.load-after-store", "out-of-bounds.register-write"})]
)
def test_cpp_and_tla_give_the_same_bytes_and_diagnostics(kernel, blocks, keys):
    in_cpp, in_tla = np.zeros((2, blocks * 512), np.float32)
    body, before = AROUND.format(size=512, calls="f0(in, out, blank);"), functions([IN_CPP])
    (trace,) = kernel(body, before=before, blocks=blocks, arch="dav-3510", x=X.copy(), y=in_cpp).traces
    assert findings(trace) == findings(simulate(IN_TLA, blocks=blocks, x=X.copy(), y=in_tla))
    assert {each.key for each in trace.diagnostics} == keys
    if not keys:
        assert np.allclose(in_cpp[:500], np.exp(X[:500]) / np.exp(X[:500]).sum(), 1e-5, 0)
        assert in_cpp.tobytes() == in_tla.tobytes()
