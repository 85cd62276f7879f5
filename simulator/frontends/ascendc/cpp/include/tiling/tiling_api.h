// The host side of the high-level libraries.
#pragma once

#include "dojo/library/host.h"
#include "dojo/matmul_tiling.h"
#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"
