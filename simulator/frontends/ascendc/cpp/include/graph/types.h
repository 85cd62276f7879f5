#pragma once

#include "dojo/operators/types.h"
