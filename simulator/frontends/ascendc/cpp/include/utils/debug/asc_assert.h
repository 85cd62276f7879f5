// A kernel's assert.
#pragma once

#include <assert.h>
