// The tiling structures that the host fills in and kernels read.
#pragma once

#include "dojo/cube_tiling.h"
#include "dojo/library/tilings.h"
