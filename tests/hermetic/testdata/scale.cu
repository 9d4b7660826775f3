#include "scale.h"

namespace {
__device__ float factor = 2;
}

__device__ float scale(float x) { return factor * x; }
