// Ascend C for the Atlas A2, on the simulator.
#pragma once

#include <assert.h>

#include "dojo/arithmetic.h"
#include "dojo/copies.h"
#include "dojo/cube.h"
#include "dojo/int4.h"
#include "dojo/library.h"
#include "dojo/queues.h"
#include "dojo/reductions.h"
#include "dojo/shuffles.h"
#include "dojo/sorting.h"
#include "dojo/sync.h"
#include "dojo/system.h"
#include "dojo/utilities.h"
#include "dojo/vector.h"
