// A kernel's printf.
#pragma once

#include "dojo/system.h"
