"""Copies, vector instructions and the scalar unit on the Ascend 950."""

import ml_dtypes
import numpy as np
import pytest

from simulator.frontends.ascendc.cpp.build import Settings, build
from simulator.frontends.ascendc.cpp.first_launch import first_launch
from simulator.frontends.ascendc.cpp.process import Image, running, start_here
from simulator.frontends.host.observer import as_plain_text
from simulator.isa.chips import ASCEND_950, ATLAS_A2
from simulator.isa.formats import decode, encode
from simulator.machine import Options

BUFFERS = """
    LocalMemAllocator ub;
    ub.Alloc<uint8_t>(200 << 10);
    auto fetch = [&](auto from, int count) {
        auto local = ub.Alloc<typename decltype(from)::PrimType>(count);
        DataCopy(local, from, count), PipeBarrier<PIPE_ALL>();
        return local;
    };
    auto put = [](auto to, auto local, int count) {
        PipeBarrier<PIPE_ALL>(), DataCopy(to, local, count), PipeBarrier<PIPE_ALL>();
    };
"""


def test_hifloat8_has_the_documented_numbers():
    codes = np.arange(256, dtype=np.uint8)
    values = decode(codes, "hif8")
    assert values[[0x00, 0x01, 0x08, 0x2E, 0x6E, 0x6F, 0xEF]].tolist() == [
        0,
        2**-22,
        1,
        14,
        2**15,
        np.inf,
        -np.inf,
    ]
    assert len(np.unique(values)) == 256 and (encode(values, "hif8") == codes).all()
    rounded = decode(encode(np.float32([1.0625, -1.0625, 17, 40959, 40960, 1e-9]), "hif8"), "hif8")
    assert rounded.tolist() == [1.125, -1.125, 16, 2**15, np.inf, 0]


def test_the_950s_own_vector_functions(kernel):
    x = np.linspace(-500, 500, 64, dtype=np.float32)
    floats, narrow, random = (
        np.zeros((10, 64), np.float32),
        np.zeros((3, 64), np.uint8),
        np.zeros(8, np.uint32),
    )
    body = """
        auto a = fetch(x, 64), b = ub.Alloc<float>(640);
        auto bytes = ub.Alloc<uint8_t>(192);
        auto truths = ub.Alloc<bool>(64);
        auto brain = ub.Alloc<bfloat16_t>(64);
        auto words = ub.Alloc<uint32_t>(8);
        Subs(b, 1, a, 64);
        Clamp(b[64], a, -3.0f, b, 64);
        LogicalNot(truths, b[64], 64), LogicalNot(truths, truths, 64);
        Where(b[128], a, 7, truths, 64);
        Interleave(b[192], b[256], a, b, 64);
        DeInterleave(b[320], b[352], a, 64);
        Duplicate(bytes, uint8_t(0), 192);
        Cast(bytes.ReinterpretCast<fp8_e4m3fn_t>(), a, RoundMode::CAST_RINT, 64);
        Cast(b[384], bytes.ReinterpretCast<fp8_e4m3fn_t>(), RoundMode::CAST_NONE, 64);
        Divs(b[448], a, 100, 64), Cast(brain, b[448], RoundMode::CAST_RINT, 64);
        Cast(bytes[64].ReinterpretCast<fp4x2_e2m1_t>(), brain, RoundMode::CAST_RINT, 64);
        Cast(brain, bytes[64].ReinterpretCast<fp4x2_e2m1_t>(), RoundMode::CAST_NONE, 64);
        Cast(b[448], brain, RoundMode::CAST_NONE, 64);
        SetCtrlSpr<48, 48>(1);
        Cast(bytes[128].ReinterpretCast<fp8_e4m3fn_t>(), a, RoundMode::CAST_RINT, 64);
        PhiloxRandom<10>(words, {0, 0}, {0, 0, 0, 0}, 8);
        auto places = ub.Alloc<uint32_t>(64);
        for (uint32_t lane = 0; lane < 64; ++lane) places.SetValue(lane, 4 * (63 - lane));
        Scatter(b, a, places, 512 * 4, 64);
        static constexpr QuantizeConfig by_rows{QuantizePolicy::PER_TOKEN, true, RoundMode::CAST_FLOOR};
        static constexpr AntiQuantizeConfig by_groups{QuantizePolicy::PER_GROUP, false, 1};
        auto small = ub.Alloc<int8_t>(64);
        Quantize<by_rows>(small, a, a[32], 3.0f, {2, 32});
        AntiQuantize<by_groups>(b[576], small, a, 0, {1, 64, 32});
        put(floats, b, 640), put(narrow, bytes, 192), put(random, words, 8);
    """
    outcome = kernel(BUFFERS + body, arch="dav-3510", x=x, floats=floats, narrow=narrow, random=random)
    assert (outcome.text, outcome.traces[0].chip) == ("", "ascend950")
    fp8 = x.clip(-448, 448).astype(ml_dtypes.float8_e4m3fn)
    fp4 = (x / 100).astype(ml_dtypes.bfloat16).astype(ml_dtypes.float4_e2m1fn)
    woven, apart = np.stack([x, 1 - x], 1).reshape(2, 64), np.concatenate([x[::2], x[1::2]])
    whole = np.floor(x * x[32:34].repeat(32) + 3).clip(-128, 127)
    expected = [
        1 - x,
        np.minimum(np.maximum(x, -3), 1 - x),
        x,
        *woven,
        apart,
        fp8,
        fp4,
        x[::-1],
        whole * x[:2].repeat(32),
    ]
    np.testing.assert_array_equal(floats, [each.astype(np.float32) for each in expected])
    assert (narrow[0] == fp8.view(np.uint8)).all()
    assert (narrow[2] == x.astype(ml_dtypes.float8_e4m3fn).view(np.uint8)).all()
    assert random[:4].tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]  # Random123's known answer


def test_copies_with_more_dimensions_and_atomics(kernel):
    x, y, cells = np.arange(96, dtype=np.float32), np.zeros((4, 48), np.float32), np.zeros(16, np.uint32)
    body = """
        AtomicAdd(cells.GetPhyAddr(), 5u), AtomicMax(cells.GetPhyAddr(1), uint32_t(GetBlockIdx()));
        if (AtomicCas(cells.GetPhyAddr(2), 0u, 9u)) return;
        auto b = ub.Alloc<float>(192);
        NdDmaParams<float, 2> turned{{{8, 1}, {1, 8}, {5, 4}, {1, 2}, {2, 0}}, -1};
        static constexpr NdDmaConfig nearest{true};
        DataCopy(b, x, turned), DataCopy<float, 2, nearest>(b[48], x, turned);
        DataCopyPad<float, PaddingMode::Compact>(b[96], x, {9, 20, 12, 0, 0}, {true, 0, 0, -2});
        SetLoopModePara({2, 3, 64, 32, 128, 64}, DataCopyMVType::OUT_TO_UB);
        DataCopy(b[144], x, 8);
        ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
        put(y, b, 192);
    """
    assert kernel(BUFFERS + body, arch="dav-3510", blocks=3, x=x, y=y, cells=cells).text == ""
    rows, pads = x.reshape(12, 8), ((2, 0), (1, 2))
    assert (y[0] == np.pad(rows[:5, :4].T, pads, constant_values=-1).ravel()).all()
    assert (y[1] == np.pad(rows[:5, :4].T, pads, "edge").ravel()).all()
    assert (y[2] == np.append(rows[:9, :5], [-2] * 3)).all() and (y[3] == rows[::2].ravel()).all()
    assert cells[:3].tolist() == [15, 2, 9]


@pytest.mark.slow
@pytest.mark.needs("ziglang")
def test_a_graded_launch_must_be_built_for_the_challenges_chip(tmp_path):
    text = "__global__ __vector__ void idle() {}\nint main() { idle<<<1, nullptr, nullptr>>>(); }"
    (source := tmp_path / "idle.asc").write_text(f'#include "kernel_operator.h"\n{text}', encoding="utf-8")
    image = Image(build([source], Settings("dav-3510")).read_bytes())

    def launched(chip):
        with running(image, [], start_here) as process:
            return first_launch(process, [], Options(), False, chip.name).trace

    assert launched(ASCEND_950).passed
    (refusal,) = launched(ATLAS_A2).diagnostics
    assert refusal.code == "invalid-kernel" and "another chip" in as_plain_text(refusal)


@pytest.mark.parametrize(
    ("allowed", "end", "passes"),
    [("", 256, False), ("over-capacity", 256, True), ("over-capacity", 257, False)],
)
def test_only_the_reserved_end_of_ub_can_be_allowed(kernel, monkeypatch, allowed, end, passes):
    monkeypatch.setenv("NPU_DOJO_ALLOW", allowed)
    x = np.int32([end, *range(7)])
    body = """
        LocalTensor<int32_t> last(TPosition::VECCALC, (x.GetValue(0) << 10) - 32, 8);
        Duplicate(last, 7, 8), PipeBarrier<PIPE_ALL>(), DataCopy(x, last, 8);
    """
    outcome = kernel(body, arch="dav-3510", x=x)
    assert [(each.code, each.is_error) for each in outcome.diagnostics] == [("over-capacity", not passes)]
    assert (x == 7).all() == passes
    assert ("over-capacity" in outcome.traces[0].survivable) == (not allowed)


def test_instructions_share_a_loop_unless_a_barrier_parts_them_and_so_do_the_steps_of_the_library(kernel):
    body = """
    LocalTensor<float> a(TPosition::VECCALC, 0, 1024), b(TPosition::VECCALC, 4096, 1024);
    Duplicate(a, 1.0f, 1024);
    for (int waits = 0; waits < 2; waits++) {
        PipeBarrier<PIPE_V>();
        Muls(b, a, -1.0f, 1024);
        if (waits) PipeBarrier<PIPE_V>();
        Exp(b, b, 1024);
        if (waits) PipeBarrier<PIPE_V>();
        Adds(b, b, 1.0f, 1024);
        if (waits) PipeBarrier<PIPE_V>();
        Div(b, a, b, 1024);
    }
    Silu(b, a, 1024);
    __VEC_SCOPE__ {
        Reg::RegTensor<int64_t> wide;
        Reg::MaskReg all = Reg::CreateMask<int64_t>();
        Reg::Duplicate(wide, 7), Reg::Div(wide, wide, wide, all);
        Reg::StoreAlign((__ubuf__ int64_t*)a.GetPhyAddr(), wide, all);
    }
    """
    (trace,) = kernel(body, arch="dav-3510", x=np.zeros(8, np.float32)).traces
    assert not trace.diagnostics
    cycles = [event.end - event.start for event in trace.events if event.kind == "simd"]
    fused, parted, library, wide_division = sum(cycles[1:5]), sum(cycles[5:9]), *cycles[-2:]
    assert wide_division > 2 * library
    assert 16 * 4 < library <= 1.1 * fused < 0.7 * parted  # `exp` and the division take 2 cycles each
