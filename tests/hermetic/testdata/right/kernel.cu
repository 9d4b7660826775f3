// The same name and text in two packages, with nothing that has external linkage to tell them apart.
#include <cstdlib>

#include "scale.h"

namespace {
__constant__ float offset = 1;
__global__ void apply(float* x) { *x = scale(*x) + offset; }
const bool launched = std::getenv("LAUNCH") && (apply<<<1, 1>>>(nullptr), true);
}  // namespace
