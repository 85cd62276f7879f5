// The vendor's CPU debugging. Here it is one more way to launch on the simulator.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "kernel_operator.h"

// The kernel's own source decides its cores, as on a card.
enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {
using ::KernelMode;
inline void SetKernelMode(KernelMode) {}
// The host may use this memory directly.
void* GmAlloc(size_t bytes, DOJO_HERE);
void GmFree(void* address, DOJO_HERE);
}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) (::dojo::tiling_key = (key))
#define ICPU_RUN_KF(kernel, blocks, ...) \
    ::dojo::launch(                      \
        ::dojo::Here(), [&](auto&... dojo_arguments) { kernel(dojo_arguments...); }, blocks)(__VA_ARGS__)
