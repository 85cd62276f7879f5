#pragma once

#include "dojo/operators/helpers.h"
