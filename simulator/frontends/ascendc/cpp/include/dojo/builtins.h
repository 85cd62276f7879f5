// What the vendor's compiler knows with no header. Every source starts with this file.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "dojo/launch.h"
#include "dojo/twins.h"
#if __NPU_ARCH__ == 3510
#include "dojo/narrow_floats.h"
#include "dojo/threads.h"
#endif

// A pointer's memory is found from its address, so the qualifiers say nothing here.
#ifndef __aicore__  // `device_overloads.py` may want to see it.
#define __aicore__
#endif
#define __host__
#define __host_aicore__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __local_mem__
#define __gm__
#define __schedmode__(mode)
#define __forceinline__ inline
#define GM_ADDR uint8_t*
#define ASCEND_IS_AIC (::g_coreType == 1)
#define ASCEND_IS_AIV (::g_coreType == 2)

// A build reads these from the preprocessed text, and erases them afterwards.
#ifndef DOJO_BUILD
#define __ubuf__
#define __cbuf__
#define __fbuf__
#define __ca__
#define __cb__
#define __cc__
#define __global__
#define __simd_vf__
#define __launch_bounds__(...)
#define __vector__
#define __cube__
#define __mix__(cubes, vectors)
#define __kfc_workspace__
#define KERNEL_TASK_TYPE_DEFAULT(type)
#endif

using half = _Float16;
using bfloat16_t = __bf16;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum QuantMode_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
#if __NPU_ARCH__ == 3510
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID
#endif
};

// Of the core that is running.
extern int64_t block_idx, block_num;
extern int32_t g_coreType;

inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }
