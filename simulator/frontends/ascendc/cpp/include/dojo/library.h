// The high-level vector library. `semantics/high_level/` gives each call its meaning.
#pragma once

#include "dojo/library/parameters.h"
#include "dojo/library/single_forms.h"

// Most functions exist with a scratch tensor and without. So their files have no guard, and are read twice.
#define DOJO_SCRATCH ::dojo::Scratch dojo_scratch,
#include "dojo/library/families.h"
#undef DOJO_SCRATCH
#define DOJO_SCRATCH
#include "dojo/library/families.h"
#undef DOJO_SCRATCH
