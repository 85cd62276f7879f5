#pragma once

#include "dojo/operators/contexts.h"
