// The functions whose scratch tensor is optional. See `dojo/library.h`.
#include "dojo/library/elementwise.h"
#include "dojo/library/matrices.h"
#include "dojo/library/norms.h"
#include "dojo/library/quantization.h"
#include "dojo/library/softmax.h"
